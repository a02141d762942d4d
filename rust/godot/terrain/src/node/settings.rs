//! A terrain's properties as settings, and as presets.

use godot::global::Error;
use godot::prelude::*;
use karst_base::{SettingError, check_range};
use karst_terrain::chunks::Layout;
use karst_terrain::fields::Fields;
use karst_terrain::{MAX_CAVE_COLUMNS, Preset, TerrainSettings};

use super::ProceduralTerrain;
use crate::KarstTerrainPreset;
use crate::fields::Reader;
use crate::layer;
use crate::preset::terrain_properties;
use karst_scene::files::{read_text, write_file};
use karst_scene::last_error::Failure;
use karst_scene::threads::threads;

macro_rules! built_in {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("../../../../../addons/karst/presets/", $name, ".ron")))),*]
    };
}

pub const BUILT_IN_PRESETS: [(&str, &str); 6] =
    built_in!("plains", "hills", "alpine", "canyon", "island", "learned");

/// With more, `LOD_AUTO` draws a terrain in chunks.
const ONE_MESH_VERTICES: usize = 1025 * 1025;
const ONE_MESH_COLUMNS: usize = 513 * 513;

/// What the properties say, once they have passed their checks.
#[derive(Clone, PartialEq)]
pub struct Described {
    pub settings: TerrainSettings,
    /// `chunk_size` and `view_distance`, unless it is one mesh.
    pub chunks: Option<(i64, f32)>,
    /// What a designer has still to fill in.
    pub lacks: Vec<String>,
}

#[threads(any)]
#[godot_api(secondary)]
impl ProceduralTerrain {
    /// Takes all settings and layers from a `.ron` file, or from a built-in preset by its name, such as
    /// `"alpine"`. On an error, nothing changes. In a game, call `generate()` afterwards.
    #[threads(main)]
    #[func(gd_self)]
    fn load_preset(mut this: Gd<Self>, path: GString) -> Error {
        let outcome = Self::preset_text(&path).and_then(|text| Self::take_preset(&mut this, &text, &path));
        Self::note(this, outcome)
    }

    /// The same as `load_preset()`, for a `.ron` file that was loaded as a resource.
    #[threads(main)]
    #[func(gd_self)]
    fn apply_preset(mut this: Gd<Self>, preset: Option<Gd<KarstTerrainPreset>>) -> Error {
        let outcome = match preset {
            Some(preset) => {
                Self::take_preset(&mut this, &preset.bind().source.to_string(), &preset.get_path())
            }
            None => Err(Failure::new(Error::ERR_INVALID_PARAMETER, "the preset is null")),
        };
        Self::note(this, outcome)
    }

    /// Writes the settings and layers as a `.ron` file. Maps and pictures are named by their paths.
    #[func(gd_self)]
    fn save_preset(this: Gd<Self>, path: GString) -> Error {
        Self::note(this.clone(), Self::write_preset(&this, &path))
    }

    /// The names of the built-in presets.
    #[func]
    fn get_preset_names() -> PackedStringArray {
        BUILT_IN_PRESETS.iter().map(|(name, _)| GString::from(*name)).collect()
    }
}

impl ProceduralTerrain {
    fn as_preset(this: &Gd<Self>) -> Result<(Preset, Vec<String>), SettingError> {
        let node = this.bind();
        let (reader, mut preset, mut lacks) = (
            Reader { pictures: &node.pictures, terrain: this.clone().upcast() },
            Preset::default(),
            Vec::new(),
        );
        reader.read(&this.clone().upcast::<Object>(), &mut preset.terrain)?;
        preset.terrain.check_ranges()?;
        // The inspector adds an empty slot before a layer is chosen.
        for (index, resource) in
            node.layers.iter_shared().enumerate().filter_map(|(index, slot)| Some((index, slot?)))
        {
            let in_layer = |cause| SettingError(format!("in layer {index}, {cause}"));
            let (layer, lack) = layer::read(&resource, &reader).map_err(in_layer)?;
            layer.iter().try_for_each(|layer| layer.check(preset.terrain.cell_size)).map_err(in_layer)?;
            preset.layers.extend(layer);
            lacks.extend(lack.map(|lack| format!("Layer {index} needs {lack}.")));
        }
        Ok((preset, lacks))
    }

    pub(super) fn describe(this: &Gd<Self>) -> Result<Described, SettingError> {
        let (preset, lacks) = Self::as_preset(this)?;
        let node = this.bind();
        let settings =
            TerrainSettings { threads: node.max_threads, endless: node.endless, ..preset.settings() };
        settings.check()?;
        let steps = settings.caves.map(|caves| caves.steps_in_cell(settings.cell_size));
        let columns =
            steps.map_or(0, |steps| settings.resolution.as_usizevec2().element_product() * steps * steps);
        let is_large = settings.resolution.as_usizevec2().element_product() > ONE_MESH_VERTICES
            || columns > ONE_MESH_COLUMNS;
        let is_chunked = karst_scene::convert::choose("lod_mode", node.lod_mode, &[is_large, true, false])?
            || node.endless;
        // Finite land is seen whole.
        let view_distance = if node.endless { node.view_distance as f32 } else { settings.cell_size };
        if is_chunked {
            Layout::check(node.chunk_size, view_distance, settings.cell_size)?;
        } else {
            check_range("the number of the caves' columns in one mesh", columns, 0..=MAX_CAVE_COLUMNS)
                .map_err(|cause| SettingError(format!("{cause}; set lod_mode to LOD_AUTO")))?;
        }
        Ok(Described { settings, chunks: is_chunked.then_some((node.chunk_size, view_distance)), lacks })
    }

    /// An `Image` does not say when it changes, so a script's request reads every picture again.
    pub(super) fn describe_afresh(this: &Gd<Self>) -> Result<Described, SettingError> {
        this.bind().pictures.doubt();
        Self::describe(this)
    }

    pub(super) fn preset_text(path: &GString) -> Result<String, Failure> {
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

    pub(super) fn take_preset(this: &mut Gd<Self>, text: &str, origin: &GString) -> Result<(), Failure> {
        terrain_properties(text, origin)?.iter().for_each(|(name, value)| this.set(*name, value));
        this.notify_property_list_changed();
        Ok(())
    }

    pub(super) fn write_preset(this: &Gd<Self>, path: &GString) -> Result<(), Failure> {
        let refuse = |cause: String| {
            Failure::new(Error::ERR_INVALID_PARAMETER, format!("cannot save {path}: {cause}"))
        };
        let (mut preset, _) = Self::as_preset(this)?;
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
        }
        write_file(path, preset.text().map_err(refuse)?.as_bytes())
    }
}
