//! A terrain's settings and layers as RON.

use karst_base::{RonText, TextError, Unparsed, write_ron};
use serde::{Deserialize, Serialize};

use crate::cover::Palette;
use crate::fields::{Fields, settings};
use crate::layers::Layer;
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
        shore_line: f32 = 0.29, -1.0..=2.0;
        snow_line: f32 = 0.75, -1.0..=2.0;
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Preset {
    pub terrain: PresetTerrain,
    pub layers: Vec<Layer>,
}

#[derive(Deserialize)]
#[serde(rename = "TerrainPreset")]
struct Header<'a> {
    #[serde(borrow)]
    version: Unparsed<'a>,
}

#[derive(Deserialize, Serialize)]
#[serde(rename = "TerrainPreset", deny_unknown_fields)]
struct PresetText<T, L> {
    version: u32,
    terrain: Option<T>,
    #[serde(default = "Vec::new")]
    layers: Vec<L>,
}

impl Preset {
    /// The name that a preset's text begins with.
    const TITLE: &str = "TerrainPreset";

    pub fn parse(text: &str) -> Result<Self, TextError> {
        let file = RonText::new(text).with_flat_variants();
        let version = file.parse::<Header>()?.version;
        file.check_version(version, NEWEST_VERSION)?;
        let PresetText::<Unparsed, Unparsed> { terrain, layers, .. } = file.parse()?;
        let mut preset = Self::default();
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
        let text = PresetText {
            version: NEWEST_VERSION,
            terrain: Some(&self.terrain),
            layers: self.layers.iter().collect(),
        };
        // The writer escapes a choice that is named like RON's own `None`, though the reader needs no such help.
        Ok(format!("{}{}\n", Self::TITLE, write_ron(&text, 4, true)?.replace(" r#None,\n", " None,\n")))
    }

    pub fn settings(&self) -> TerrainSettings {
        let PresetTerrain { seed, cell_size, amplitude, frequency, octaves, lacunarity, persistence, .. } =
            self.terrain;
        TerrainSettings {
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
            biomes: None,
            endless: false,
            threads: 0,
        }
    }
}
