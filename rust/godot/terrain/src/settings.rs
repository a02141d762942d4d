//! Reads a terrain's properties and layers, and checks them.

use godot::prelude::*;
use karst_base::{SettingError, check_range};
use karst_scene::convert::choose;
use karst_terrain::chunks::TileLayout;
use karst_terrain::cover::{Biomes, PageLayout};
use karst_terrain::fields::Fields;
use karst_terrain::layers::Layer;
use karst_terrain::masks::{self, MaskInput};
use karst_terrain::{Landscape, MAX_CAVE_COLUMNS, Preset, Stamps, TerrainSettings};

use crate::layer::{self, KarstLayer};
use crate::look::read_biomes;
use crate::properties::PropertyReader;

pub type Layers = Array<Option<Gd<KarstLayer>>>;

#[derive(Clone, Copy, PartialEq)]
pub struct ChunkSettings {
    pub chunk_size: i64,
    pub view_distance: f32,
}

#[derive(Clone, PartialEq)]
pub struct ValidatedSettings {
    pub terrain: TerrainSettings,
    /// This is `None` for land that is drawn as one mesh.
    pub chunks: Option<ChunkSettings>,
    /// The late stamps, if water or roads are planned on them.
    pub stamps_under_geography: Stamps,
    /// These name what the designer has still to fill in.
    pub warnings: Vec<String>,
}

/// Reads the shape of the land from the reader's node. Also returns the warnings.
pub fn read_preset(
    reader: &mut PropertyReader,
    layers: &Layers,
) -> Result<(Preset, Vec<String>), SettingError> {
    let mut preset = Preset::default();
    let mut warnings = Vec::new();
    reader.read_owner(&mut preset.terrain)?;
    preset.terrain.check_ranges()?;
    // The inspector adds an empty slot before a layer is chosen.
    for (index, resource) in layers.iter_shared().enumerate().filter_map(|(index, slot)| Some((index, slot?)))
    {
        let in_layer = |cause| SettingError(format!("in layer {index}, {cause}"));
        let (layer, mut missing_input) = layer::read(&resource, reader).map_err(in_layer)?;
        if let Some(layer) = layer {
            layer.check(preset.terrain.cell_size).map_err(in_layer)?;
            let masks = if layer.mixing.enabled { &layer.mixing.masks[..] } else { &[] };
            for (input, name) in [(MaskInput::Flow, "flow"), (MaskInput::Sediment, "sediment")] {
                if masks::any_reads(masks, input) && !preset.layers.iter().any(Layer::makes_flow) {
                    missing_input
                        .get_or_insert_with(|| format!("an erosion layer before it, for its {name} mask"));
                }
            }
            if layer.reads_biomes() {
                let biomes = reader.slots(&reader.owner.clone().upcast(), "biomes")?.len();
                missing_input = missing_input.or_else(|| masks::missing_index(masks, biomes, 0));
            }
            preset.layers.push(layer);
        }
        warnings.extend(missing_input.map(|input| format!("Layer {index} needs {input}.")));
    }
    Ok((preset, warnings))
}

fn failure_in_layer(cause: &str) -> SettingError {
    SettingError(format!("in a layer, {cause}"))
}

impl ValidatedSettings {
    pub fn page_layout(&self, land: &Landscape) -> PageLayout {
        PageLayout::of_land(land, self.chunks.map_or(0.0, |chunks| chunks.view_distance))
    }

    /// Fails if the script or the noise of a layer has failed for any tile.
    pub fn check_functions(&self) -> Result<(), SettingError> {
        let failure = self.terrain.layers.iter().find_map(|layer| layer.function()?.failure());
        failure.map_or(Ok(()), |cause| Err(failure_in_layer(cause)))
    }

    /// Like [`Self::check_functions`], but it gives each failure only once.
    pub fn take_function_failure(&self) -> Option<SettingError> {
        self.terrain.layers.iter().find_map(|layer| layer.function()?.take_failure()).map(failure_in_layer)
    }

    pub fn read(reader: &mut PropertyReader, layers: &Layers) -> Result<Self, SettingError> {
        let (mut preset, warnings) = read_preset(reader, layers)?;
        preset.endless = Some(reader.value("endless")?);
        // Biomes that no layer reads are left out, so that changing them generates nothing.
        if preset.layers.iter().any(Layer::reads_biomes) {
            let Biomes { climate, list } = read_biomes(reader)?;
            preset.climate = climate;
            preset.biomes = Some(list);
        }
        let terrain = TerrainSettings { threads: reader.value("max_threads")?, ..preset.settings() };
        terrain.check()?;
        let is_chunked = choose("lod_mode", reader.value("lod_mode")?, &[terrain.is_large(), true, false])?
            || terrain.endless;
        if !is_chunked {
            check_range(
                "the number of the caves' columns in one mesh",
                terrain.cave_columns(),
                0..=MAX_CAVE_COLUMNS,
            )
            .map_err(|cause| SettingError(format!("{cause}; set lod_mode to LOD_AUTO")))?;
            return Ok(Self { terrain, chunks: None, stamps_under_geography: Stamps::default(), warnings });
        }
        // Finite land is seen whole, so any valid distance will do for it.
        let view_distance =
            if terrain.endless { reader.value::<f64>("view_distance")? as f32 } else { terrain.cell_size };
        let chunks = ChunkSettings { chunk_size: reader.value("chunk_size")?, view_distance };
        TileLayout::check(chunks.chunk_size, view_distance, terrain.cell_size)?;
        Ok(Self { terrain, chunks: Some(chunks), stamps_under_geography: Stamps::default(), warnings })
    }
}
