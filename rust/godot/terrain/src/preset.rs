//! The `KarstTerrainPreset` resource, and loading and saving presets.

use godot::builtin::AnyArray;
use godot::classes::Script;
use godot::global::Error;
use godot::obj::NewGd;
use godot::prelude::*;
use karst_base::{SettingError, check_range};
use karst_scene::convert::shortest;
use karst_scene::files::{addon_path, read_text, write_file};
use karst_scene::last_error::Failure;
use karst_terrain::Preset;
use karst_terrain::cover::{CoverSettings, MAX_SURFACES};
use karst_terrain::fields::Fields;
use karst_terrain::layers::{Layer, LayerKind, ScriptValue};

use crate::biome::KarstBiome;
use crate::functions::attach_script;
use crate::layer::KarstLayer;
use crate::look::read_cover;
use crate::preset_nodes::{BroughtNodes, FROM_PRESET_META, read_nodes};
use crate::properties::{PropertyReader, properties, resources_of};
use crate::settings::{Layers, read_preset};
use crate::surface::KarstSurface;

macro_rules! built_in {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("../../../../addons/karst/presets/", $name, ".ron")))),*]
    };
}

pub const BUILT_IN_PRESETS: [(&str, &str); 8] =
    built_in!("plains", "hills", "alpine", "canyon", "island", "learned", "highlands", "frontier");

/// A terrain's settings, layers, surfaces, biomes, scatters, grass and water, as loaded from a `.ron` file. Give it to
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
        let mut preset = Preset::parse(text).unwrap_or_default();
        let others =
            preset.sources_beside_layers().into_iter().filter_map(|(_, path)| Some(GString::from(&path?)));
        preset.layers.into_iter().flat_map(files).chain(others).collect()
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

/// Returns the value for an array of the terrain, or `None` if that stays. It loses what an earlier preset has brought
/// only if it holds nothing else, since the indices of the designer's own would change.
fn list_value<T: Inherits<Resource> + NewGd>(
    before: Variant,
    list: Option<&mut Vec<impl Fields>>,
) -> Result<Option<Variant>, Failure> {
    let is_brought =
        |item: Variant| item.try_to::<Gd<Resource>>().is_ok_and(|item| item.has_meta(FROM_PRESET_META));
    let Some(list) = list else {
        return Ok(before
            .to::<AnyArray>()
            .iter_shared()
            .all(is_brought)
            .then(|| VarArray::new().to_variant()));
    };
    let resources = resources_of::<T>(list)?;
    for resource in resources.iter_shared() {
        resource.upcast::<Resource>().set_meta(FROM_PRESET_META, &true.to_variant());
    }
    Ok(Some(resources.to_variant()))
}

fn values_of(preset: &mut Preset, terrain: &Node) -> Result<Vec<(&'static str, Variant)>, Failure> {
    let layers = preset.layers.iter_mut().map(resource_of).collect::<Result<Array<_>, _>>()?;
    let optional = [
        ("layers", Some(layers.to_variant())),
        ("biomes", list_value::<KarstBiome>(terrain.get("biomes"), preset.biomes.as_mut())?),
        ("surfaces", list_value::<KarstSurface>(terrain.get("surfaces"), preset.surfaces.as_mut())?),
        ("endless", preset.endless.map(|endless| endless.to_variant())),
        ("view_distance", preset.view_distance.map(|metres| shortest(metres).to_variant())),
    ];
    let mut values = [properties(&mut preset.look)?, properties(&mut preset.climate)?].concat();
    values.extend(optional.into_iter().filter_map(|(name, value)| Some((name, value?))));
    values.extend(properties(&mut preset.terrain)?);
    Ok(values)
}

/// Sets all that a preset holds, or nothing on an error. `origin` names the text in an error.
pub fn apply(mut terrain: Gd<Node>, text: &str, origin: &GString) -> Result<(), Failure> {
    let mut preset = Preset::parse(text).map_err(|cause| Failure::in_file(origin, cause))?;
    let in_origin =
        |failure: Failure| Failure::new(failure.code, format!("in {origin}, {}", failure.message));
    let values = values_of(&mut preset, &terrain).map_err(in_origin)?;
    let nodes = BroughtNodes::new(&mut preset.nodes).map_err(in_origin)?;
    for (name, value) in values {
        terrain.set(name, &value);
    }
    terrain.notify_property_list_changed();
    nodes.add_to(&mut terrain);
    Ok(())
}

/// Reads all that a preset can hold from the reader's terrain.
pub fn of_terrain(
    reader: &mut PropertyReader,
    layers: &Layers,
    with_nodes: bool,
) -> Result<Preset, SettingError> {
    let (preset, _) = read_preset(reader, layers)?;
    let CoverSettings { look, surfaces, biomes, .. } = read_cover(reader)?;
    check_range("the number of surfaces", surfaces.len(), 0..=MAX_SURFACES)?;
    Ok(Preset {
        look,
        climate: biomes.climate,
        surfaces: Some(surfaces),
        biomes: Some(biomes.list),
        nodes: if with_nodes { read_nodes(reader)? } else { Vec::new() },
        ..preset
    })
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
    if let Some((name, _)) = preset.sources_beside_layers().into_iter().find(|(_, path)| path.is_none()) {
        return Err(refuse(format!(
            "the {name} of a surface or a mask is in no file of its own; save that first"
        )));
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
