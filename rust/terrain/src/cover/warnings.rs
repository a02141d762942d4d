//! Finds what a designer has still to fix in the surfaces and the biomes.

use glam::{I64Vec2, USizeVec2};
use karst_base::{Cancelled, Progress};

use super::{BuiltInTexture, CoverSettings, MAX_SURFACES, describe};
use crate::masks::{self, Mask, MaskInput};
use crate::noise::Window;
use crate::raster::Workers;
use crate::{Landscape, PaintKind};

/// The land is searched for each biome at about this many places along a side.
const SURVEY_SIDE: usize = 128;
/// Endless land is searched across this many zones of its climate.
const SURVEYED_ZONES: f32 = 16.0;
/// Levels from this one up are never eroded, and so are quick to read.
const UNERODED_LEVEL: u32 = 9;

impl CoverSettings {
    /// Lists what can be told from the settings alone. `has_erosion` says whether the land has flow and sediment.
    pub fn warnings(&self, has_erosion: bool) -> Vec<String> {
        let needed = |masks: &[Mask]| {
            let reads_erosion =
                [MaskInput::Flow, MaskInput::Sediment].iter().any(|&input| masks::any_reads(masks, input));
            masks::missing_input(masks)
                .or_else(|| masks::missing_index(masks, self.biomes.list.len(), 0))
                .or_else(|| {
                    (reads_erosion && !has_erosion)
                        .then(|| "an erosion layer, for its flow or sediment mask".into())
                })
        };
        let mut warnings = Vec::new();
        for (index, surface) in self.surfaces.iter().enumerate() {
            let name = describe("Surface", index, &surface.resource_name.0);
            if index == MAX_SURFACES {
                warnings.push(format!(
                    "There are too many surfaces: a terrain takes {MAX_SURFACES}, and this one has {}. {name} and those after it are left out.",
                    self.surfaces.len()
                ));
                break;
            }
            if surface.albedo_texture.is_unset() && surface.built_in == BuiltInTexture::None {
                warnings
                    .push(format!("{name} is missing its albedo_texture, so it is drawn in its plain tint."));
            }
            warnings.extend(needed(&surface.masks).map(|input| format!("{name} needs {input}.")));
        }
        for (index, biome) in self.biomes.list.iter().enumerate() {
            let name = describe("Biome", index, &biome.resource_name.0);
            warnings.extend(needed(&biome.masks).map(|input| format!("{name} needs {input}.")));
        }
        warnings
    }

    /// Names each biome that has next to none of the land that has these settings.
    pub fn unclaimed_warnings(&self, land: &Landscape) -> Vec<String> {
        let Ok(found) = land.found_biomes() else { return Vec::new() };
        let mut warnings = Vec::new();
        for (index, (biome, _)) in
            self.biomes.list.iter().zip(found).enumerate().filter(|(_, (_, is_found))| !is_found)
        {
            // A shape may be too small or too far for the survey to meet it.
            let has_shape =
                biome.masks.iter().any(|mask| mask.reads(MaskInput::Shape) && !mask.shape.is_empty());
            if !has_shape && !land.edits().has_paint(PaintKind::Biome, index as u8) {
                let advice = if biome.paint_only {
                    "It is paint_only, so paint it somewhere"
                } else {
                    "Widen its ranges, or put it after the biomes that cover it"
                };
                warnings.push(format!(
                    "{} claims no land. {advice}.",
                    describe("Biome", index, &biome.resource_name.0)
                ));
            }
        }
        warnings
    }
}

impl Landscape {
    fn found_biomes(&self) -> Result<Vec<bool>, Cancelled> {
        let mut found = vec![false; self.cover.biome_count()];
        if found.is_empty() {
            return Ok(found);
        }
        let level_for = |cells: usize| (cells / SURVEY_SIDE).max(1).ilog2();
        let level = level_for(self.size().max_element());
        let mut surveys =
            vec![(level, Window { first: self.first >> level, size: (self.size() >> level) + 1 })];
        if !self.is_bounded() {
            let cells = SURVEYED_ZONES * self.cover.biomes.climate.climate_size / self.cell_size();
            let wide = Window {
                first: I64Vec2::splat(-(SURVEY_SIDE as i64) / 2),
                size: USizeVec2::splat(SURVEY_SIDE),
            };
            // Only the finest level of the window is sure to be cached.
            let window =
                Window { first: self.first, size: self.size().min(USizeVec2::splat(2 * SURVEY_SIDE + 1)) };
            surveys = vec![(0, window), (level_for(cells as usize).clamp(UNERODED_LEVEL, 20), wide)];
        }
        for (level, window) in surveys {
            let progress = Progress::default();
            let sample = self.sample_around(level, window, 0, Workers { threads: 1, progress: &progress })?;
            let channels = self.cover_channels(&sample);
            for (is_found, shares) in
                found.iter_mut().zip(self.with_biomes(&sample.canvas, &channels)?.biomes)
            {
                *is_found |= shares.is_some_and(|shares| shares.range().1 > 1.0 / 3.0);
            }
        }
        Ok(found)
    }
}
