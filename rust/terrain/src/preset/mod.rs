//! A terrain's settings, layers, surfaces, biomes and plants as RON.

mod nodes;

use karst_base::{RonText, SettingError, TextError, Unparsed, write_ron};
use serde::{Deserialize, Serialize};

use self::nodes::MAX_NODES;
pub use self::nodes::{NodeClass, PresetNode};
use crate::cover::{
    Biome, Biomes, BuiltInLook, Climate, CoverSettings, MAX_BIOMES, MAX_SURFACES, PaintedBiomes, Palette,
    PaletteLines, SurfaceSettings,
};
use crate::fields::{Fields, settings};
use crate::layers::{Layer, sources_in};
use crate::{CaveSettings, Fractal, NoiseKind, TerrainSettings};

const NEWEST_VERSION: u32 = 1;

settings! {
    /// Named as the terrain's properties are.
    PresetTerrain {
        seed: i64 = 0;
        resolution: [i32; 2] = TerrainSettings::default().resolution.into();
        cell_size: f32 = TerrainSettings::default().cell_size;
        offset: [i32; 2] = [0; 2];
        noise_type: NoiseKind = NoiseKind::Perlin;
        fractal_type: Fractal = Fractal::Fbm;
        amplitude: f32 = TerrainSettings::default().amplitude;
        frequency: f32 = TerrainSettings::default().frequency;
        octaves: i64 = TerrainSettings::default().octaves;
        lacunarity: f32 = TerrainSettings::default().lacunarity;
        persistence: f32 = TerrainSettings::default().persistence;
        cave_enabled: bool = false;
        cave_depth_range: [f32; 2] = CaveSettings::default().depth_range;
        cave_tunnel_width: f32 = CaveSettings::default().tunnel_width;
        cave_density: f32 = CaveSettings::default().density;
        cave_mouth_share: f32 = CaveSettings::default().mouth_share;
        palette: Palette = Palette::Temperate;
        shore_line: f32 = PaletteLines::default().shore_line, -1.0..=2.0;
        snow_line: f32 = PaletteLines::default().snow_line, -1.0..=2.0;
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Preset {
    pub terrain: PresetTerrain,
    pub layers: Vec<Layer>,
    pub look: BuiltInLook,
    pub climate: Climate,
    /// Where one of these four is `None`, the terrain keeps what it has.
    pub surfaces: Option<Vec<SurfaceSettings>>,
    pub biomes: Option<Vec<Biome>>,
    pub endless: Option<bool>,
    pub view_distance: Option<f32>,
    /// The scatters and the grass that it brings along.
    pub nodes: Vec<PresetNode>,
}

#[derive(Deserialize)]
#[serde(rename = "TerrainPreset")]
struct Header<'a> {
    #[serde(borrow)]
    version: Unparsed<'a>,
}

/// Each part is read on its own, so that a mistake in it has a line.
#[derive(Deserialize)]
#[serde(rename = "TerrainPreset", deny_unknown_fields, bound = "'de: 'a")]
struct UnparsedPreset<'a> {
    #[serde(rename = "version")]
    _version: u32,
    terrain: Option<Unparsed<'a>>,
    #[serde(default)]
    layers: Vec<Unparsed<'a>>,
    look: Option<Unparsed<'a>>,
    climate: Option<Unparsed<'a>>,
    surfaces: Option<Vec<Unparsed<'a>>>,
    biomes: Option<Vec<Unparsed<'a>>>,
    endless: Option<bool>,
    view_distance: Option<Unparsed<'a>>,
    #[serde(default)]
    nodes: Vec<Unparsed<'a>>,
}

#[derive(Serialize)]
struct WrittenPreset<'a> {
    version: u32,
    terrain: &'a PresetTerrain,
    layers: &'a [Layer],
    #[serde(skip_serializing_if = "Option::is_none")]
    look: Option<&'a BuiltInLook>,
    #[serde(skip_serializing_if = "Option::is_none")]
    climate: Option<&'a Climate>,
    #[serde(skip_serializing_if = "Option::is_none")]
    surfaces: Option<&'a [SurfaceSettings]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    biomes: Option<&'a [Biome]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    endless: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    view_distance: Option<f32>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    nodes: &'a [PresetNode],
}

fn parse_checked<T: serde::de::DeserializeOwned>(
    file: &RonText,
    part: Unparsed,
    check: impl Fn(&T) -> Result<(), SettingError>,
) -> Result<T, TextError> {
    let value = file.parse_part(part)?;
    check(&value).map(|()| value).map_err(|cause| file.error_at(part, cause.0))
}

fn parse_all<T: serde::de::DeserializeOwned>(
    file: &RonText,
    (name, parts): (&str, Vec<Unparsed>),
    most: usize,
    check: impl Fn(&T) -> Result<(), SettingError>,
) -> Result<Vec<T>, TextError> {
    if let Some(&extra) = parts.get(most) {
        return Err(file.error_at(extra, format!("a preset has at most {most} {name}")));
    }
    parts.into_iter().map(|part| parse_checked(file, part, &check)).collect()
}

impl Preset {
    /// The name that a preset's text begins with.
    const TITLE: &str = "TerrainPreset";

    pub fn parse(text: &str) -> Result<Self, TextError> {
        let file = RonText::new(text).with_flat_variants();
        let version = file.parse::<Header>()?.version;
        file.check_version(version, NEWEST_VERSION)?;
        let UnparsedPreset {
            terrain,
            layers,
            look,
            climate,
            surfaces,
            biomes,
            endless,
            view_distance,
            nodes,
            ..
        } = file.parse()?;
        let is_far = |&metres: &f32| karst_base::check_above_zero("view_distance", metres, 1e9).map(drop);
        let mut preset = Self {
            look: look
                .map(|part| parse_checked(&file, part, BuiltInLook::check_ranges))
                .transpose()?
                .unwrap_or_default(),
            climate: climate
                .map(|part| parse_checked(&file, part, Climate::check_ranges))
                .transpose()?
                .unwrap_or_default(),
            surfaces: surfaces
                .map(|parts| parse_all(&file, ("surfaces", parts), MAX_SURFACES, SurfaceSettings::check))
                .transpose()?,
            biomes: biomes
                .map(|parts| parse_all(&file, ("biomes", parts), MAX_BIOMES, Biome::check))
                .transpose()?,
            view_distance: view_distance.map(|part| parse_checked(&file, part, is_far)).transpose()?,
            nodes: parse_all(&file, ("nodes", nodes), MAX_NODES, PresetNode::check)?,
            endless,
            ..Self::default()
        };
        if let Some(part) = terrain {
            preset.terrain = file.parse_part(part)?;
            let checked = preset.terrain.check_ranges().and_then(|()| preset.settings().check());
            checked.map_err(|cause| file.error_at(part, cause.0))?;
        }
        for part in layers {
            preset.layers.push(file.parse_part(part)?);
            preset.settings().check().map_err(|cause| file.error_at(part, cause.0))?;
        }
        Ok(preset)
    }

    /// Whether a file's text is meant as a preset, with mistakes or without.
    pub fn is_meant_by(text: &str) -> bool {
        RonText::new(text).title() == Self::TITLE || Self::parse(text).is_ok()
    }

    pub fn text(&self) -> Result<String, String> {
        let text = WrittenPreset {
            version: NEWEST_VERSION,
            terrain: &self.terrain,
            layers: &self.layers,
            look: Some(&self.look).filter(|look| **look != BuiltInLook::default()),
            climate: Some(&self.climate).filter(|climate| **climate != Climate::default()),
            surfaces: self.surfaces.as_deref(),
            biomes: self.biomes.as_deref(),
            endless: self.endless,
            view_distance: self.view_distance,
            nodes: &self.nodes,
        };
        // The writer escapes a choice that is named like RON's own `None`, though the reader needs no such help.
        Ok(format!("{}{}\n", Self::TITLE, write_ron(&text, 4, true)?.replace(" r#None,\n", " None,\n")))
    }

    /// Lists the name of each texture, picture or other resource of its surfaces, biomes and nodes, with its path if it
    /// is in a file.
    pub fn sources_beside_layers(&mut self) -> Vec<(&'static str, Option<String>)> {
        let surfaces = self.surfaces.iter_mut().flatten().flat_map(|surface| sources_in(surface));
        let biomes = self.biomes.iter_mut().flatten().flat_map(|biome| sources_in(biome));
        surfaces.chain(biomes).chain(self.nodes.iter_mut().flat_map(PresetNode::sources)).collect()
    }

    pub fn cover(&self) -> CoverSettings {
        let PresetTerrain { palette, shore_line, snow_line, .. } = self.terrain;
        CoverSettings {
            look: self.look.clone(),
            lines: PaletteLines { palette, shore_line, snow_line },
            surfaces: self.surfaces.clone().unwrap_or_default(),
            biomes: Biomes { climate: self.climate.clone(), list: self.biomes.clone().unwrap_or_default() },
            height_range: None,
        }
    }

    pub fn settings(&self) -> TerrainSettings {
        let PresetTerrain { seed, cell_size, amplitude, frequency, octaves, lacunarity, persistence, .. } =
            self.terrain;
        let settings = TerrainSettings {
            seed,
            resolution: self.terrain.resolution.into(),
            cell_size,
            offset: self.terrain.offset.into(),
            noise: self.terrain.noise_type,
            fractal: self.terrain.fractal_type,
            amplitude,
            frequency,
            octaves,
            lacunarity,
            persistence,
            layers: self.layers.clone(),
            caves: self.terrain.cave_enabled.then_some(CaveSettings {
                depth_range: self.terrain.cave_depth_range,
                tunnel_width: self.terrain.cave_tunnel_width,
                density: self.terrain.cave_density,
                mouth_share: self.terrain.cave_mouth_share,
            }),
            early_stamps: Default::default(),
            geography: Default::default(),
            biomes: None,
            endless: self.endless.unwrap_or(false),
            threads: 0,
            is_coarse: false,
        };
        let biomes =
            self.layers.iter().any(Layer::reads_biomes).then(|| self.cover().biomes.for_terrain(&settings));
        TerrainSettings {
            biomes: biomes.map(|biomes| PaintedBiomes { biomes, edits: Default::default() }),
            ..settings
        }
    }
}
