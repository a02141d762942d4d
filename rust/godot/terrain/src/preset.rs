//! The `KarstTerrainPreset` resource, and turning presets into properties.

use godot::classes::Script;
use godot::global::Error;
use godot::prelude::*;
use karst_terrain::Preset;
use karst_terrain::layers::{Layer, LayerKind};

use super::fields::properties;
use super::layer::KarstLayer;
use karst_scene::files::addon_path;
use karst_scene::last_error::Failure;

/// A terrain's settings and layers, as loaded from a `.ron` file. Give it to
/// `ProceduralTerrain.apply_preset()`.
#[derive(GodotClass)]
#[class(init, tool, base = Resource)]
pub struct KarstTerrainPreset {
    /// The RON text.
    #[export(storage)]
    pub source: GString,
    base: Base<Resource>,
}

impl KarstTerrainPreset {
    pub fn of_text(text: &str) -> Gd<Self> {
        Gd::from_init_fn(|base| Self { source: text.into(), base })
    }

    /// The scripts, maps and pictures that a preset's text needs.
    pub fn files_in(text: &str) -> Vec<GString> {
        let files = |mut layer: Layer| {
            let named = layer.sources().into_iter().filter_map(|(_, path)| Some(GString::from(&path?)));
            named.chain([script_path(&layer.kind)]).collect::<Vec<_>>()
        };
        Preset::parse(text).unwrap_or_default().layers.into_iter().flat_map(files).collect()
    }
}

fn script_path(kind: &LayerKind) -> GString {
    addon_path(&format!("layers/karst_{}_layer.gd", kind.name().to_lowercase()))
}

fn resource_of(layer: &mut Layer) -> Result<Gd<KarstLayer>, Failure> {
    let path = script_path(&layer.kind);
    let script =
        try_load::<Script>(&path).map_err(|_| Failure::cannot("load", &path, Error::ERR_FILE_NOT_FOUND))?;
    let mut resource = KarstLayer::new_gd();
    resource.set_script(&script);
    for (name, value) in properties(&mut layer.mixing)?.into_iter().chain(properties(layer.kind.settings())?)
    {
        resource.set(name, &value);
    }
    Ok(resource)
}

/// All of a terrain's properties that a preset sets. `origin` names the text in an error.
pub fn terrain_properties(text: &str, origin: &GString) -> Result<Vec<(&'static str, Variant)>, Failure> {
    let mut preset = Preset::parse(text).map_err(|cause| Failure::in_file(origin, cause))?;
    let layers = preset.layers.iter_mut().map(resource_of).collect::<Result<Array<_>, _>>();
    let layers =
        layers.map_err(|failure| Failure::new(failure.code, format!("in {origin}, {}", failure.message)))?;
    let mut values = properties(&mut preset.terrain)?;
    values.push(("layers", layers.to_variant()));
    Ok(values)
}
