//! The `KarstTerrainPreset` resource, and loading and saving presets.

use godot::classes::Script;
use godot::global::Error;
use godot::prelude::*;
use karst_terrain::Preset;
use karst_terrain::layers::{Layer, LayerKind, ScriptValue};

use crate::functions::attach_script;
use crate::layer::KarstLayer;
use crate::properties::properties;
use karst_scene::files::{addon_path, read_text, write_file};
use karst_scene::last_error::Failure;

macro_rules! built_in {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("../../../../addons/karst/presets/", $name, ".ron")))),*]
    };
}

pub const BUILT_IN_PRESETS: [(&str, &str); 6] =
    built_in!("plains", "hills", "alpine", "canyon", "island", "learned");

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
    addon_path(&format!("layers/{}", kind.script_name()))
}

fn resource_of(layer: &mut Layer) -> Result<Gd<KarstLayer>, Failure> {
    let path = script_path(&layer.kind);
    let script =
        try_load::<Script>(&path).map_err(|_| Failure::cannot("load", &path, Error::ERR_FILE_NOT_FOUND))?;
    let mut resource = KarstLayer::new_gd();
    resource.set_script(&script);
    if let LayerKind::Script(settings) = &layer.kind {
        attach_script(&mut resource, &settings.script)?;
    }
    for (name, value) in
        properties(&mut layer.mixing)?.into_iter().chain(properties(layer.kind.fields_mut())?)
    {
        resource.set(name, &value);
    }
    Ok(resource)
}

/// Sets all properties that a preset holds, or none on an error. `origin` names the text in an error.
pub fn apply(terrain: &mut Object, text: &str, origin: &GString) -> Result<(), Failure> {
    let mut preset = Preset::parse(text).map_err(|cause| Failure::in_file(origin, cause))?;
    let layers = preset.layers.iter_mut().map(resource_of).collect::<Result<Array<_>, _>>();
    let layers =
        layers.map_err(|failure| Failure::new(failure.code, format!("in {origin}, {}", failure.message)))?;
    for (name, value) in properties(&mut preset.terrain)? {
        terrain.set(name, &value);
    }
    terrain.set("layers", &layers.to_variant());
    terrain.notify_property_list_changed();
    Ok(())
}

/// Reads a file, or a built-in preset by its name.
pub fn read(path: &GString) -> Result<String, Failure> {
    match BUILT_IN_PRESETS.iter().find(|(name, _)| path.to_lower() == *name) {
        Some((_, text)) => Ok((*text).into()),
        None if path.get_extension().is_empty() => {
            let names = BUILT_IN_PRESETS.map(|(name, _)| name).join(", ");
            Err(Failure::new(
                Error::ERR_FILE_NOT_FOUND,
                format!("`{path}` is neither a .ron file nor one of {names}"),
            ))
        }
        None => read_text(path),
    }
}

pub fn write(mut preset: Preset, path: &GString) -> Result<(), Failure> {
    let refuse =
        |cause: String| Failure::new(Error::ERR_INVALID_PARAMETER, format!("cannot save {path}: {cause}"));
    preset.settings().check()?;
    if path.get_extension().to_lower() != "ron" {
        return Err(refuse("a preset's name ends in .ron".into()));
    }
    if read_text(path).is_ok_and(|text| !text.trim().is_empty() && !Preset::is_meant_by(&text)) {
        return Err(refuse("that file is no terrain preset, so it is not overwritten".into()));
    }
    for layer in &mut preset.layers {
        if let Some((name, _)) = layer.sources().into_iter().find(|(_, path)| path.is_none()) {
            let kind = layer.kind.name();
            return Err(refuse(format!(
                "the {name} of a Karst{kind}Layer is in no file of its own; save that first"
            )));
        }
        if let LayerKind::Script(settings) = &layer.kind
            && let Some((name, _)) =
                settings.script.properties.iter().find(|(_, value)| **value == ScriptValue::Other)
        {
            return Err(refuse(format!(
                "a preset cannot hold `{name}` of a KarstScriptLayer; it takes numbers, text, vectors, and resources in files of their own"
            )));
        }
    }
    write_file(path, preset.text().map_err(refuse)?.as_bytes())
}
