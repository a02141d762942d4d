//! Erosion at several scales, after Schott et al., 2024.
//!
//! From coarse to fine, each scale is cut by rivers, slumps, takes sediment, gets the height of its ridges
//! back, and is doubled in resolution. At the end, hollows are breached.

mod breach;
mod flow;
mod processes;
mod scale;
#[cfg(test)]
mod tests;

use glam::USizeVec2;
use karst_base::{Cancelled, mix};

use self::breach::{Basins, breach};
use self::flow::Flow;
use self::processes::typical_drop;
use self::scale::{Land, Scale};
use crate::Raster;
use crate::fields::{Source, settings};
use crate::layers::Canvas;
use crate::math::log2;
use crate::noise::Recipe;

/// In the time that a row of noise takes, for each row.
pub const EFFORT: u64 = 400;
/// No scale has fewer cells along a side, unless the terrain itself does.
const COARSEST_SIDE: usize = 48;
/// In cells, from wide to narrow.
const BREACH_BLURS: [f32; 2] = [4.0, 1.5];
/// The share of a hollow's depth that silts up before the rest is breached.
const SILTING: f32 = 0.7;

settings! {
    ErosionLayer {
        scales: i64 = 5, 1..=8;
        depth: f32 = 1.0, 0.0..=10.0;
        fine_effect: f32 = 0.9, 0.0..=2.0;
        talus_angle: f32 = 45.0, 1.0..=89.0;
        deposition: f32 = 0.5, 0.0..=1.0;
        keeps_peaks: bool = true;
        drains_hollows: bool = true;
        hardness: f32 = 0.3, 0.0..=1.0;
        hardness_variation: f32 = 0.3, 0.0..=1.0;
        hardness_frequency: f32 = 0.01, 0.0..=1000.0;
        hardness_image: Source<Raster> = Source::default();
    }
}

/// What erosion leaves behind, at each vertex.
pub struct ErosionMaps {
    /// The square metres that drain through it.
    pub flow: Raster,
    /// The metres of scree and silt on it.
    pub sediment: Raster,
}

impl ErosionMaps {
    /// Without the rim of the canvas, and as far as the layer counts.
    pub(crate) fn masked(self, mask: Option<&Raster>, strength: f32) -> Self {
        let apply = |map: Raster, strength: f32| match mask {
            Some(mask) => map.zip(mask, |value, share| value * share * strength),
            None => map.map(|value| value * strength),
        };
        Self {
            flow: apply(self.flow, 1.0).without_rim(),
            sediment: apply(self.sediment, strength.abs()).without_rim(),
        }
    }

    /// Two bytes for each vertex, for a material: how much of a river it is, and how deep in sediment.
    pub fn shading(&self, cell_size: f32) -> Vec<u8> {
        let whole = log2(self.flow.values.len() as f32);
        let river = |flow: f32| (log2((flow / (cell_size * cell_size)).max(1.0)) / whole * 255.0) as u8;
        let silt = |depth: f32| (depth / (depth + 0.15 * cell_size) * 255.0) as u8;
        self.flow
            .values
            .iter()
            .zip(&self.sediment.values)
            .flat_map(|(&flow, &depth)| [river(flow), silt(depth)])
            .collect()
    }
}

impl ErosionLayer {
    /// From the coarsest to the canvas's own.
    fn sizes(&self, finest: USizeVec2) -> Vec<USizeVec2> {
        let halved =
            |size: &USizeVec2| Some(*size / 2 + 1).filter(|half| half.min_element() >= COARSEST_SIDE);
        let mut sizes: Vec<_> =
            std::iter::successors(Some(finest), halved).take(self.scales as usize).collect();
        sizes.reverse();
        sizes
    }

    /// One less the hardness.
    fn softness(&self, canvas: &Canvas) -> Result<Raster, Cancelled> {
        if let Some(picture) = &self.hardness_image.data {
            return Ok(canvas.picture(picture)?.map(|hardness| 1.0 - hardness));
        }
        let noise = canvas.noise(&Recipe::plain(self.hardness_frequency, 4), "hardness", 0)?;
        Ok(noise.map(|noise| (1.0 - self.hardness - 2.0 * self.hardness_variation * noise).clamp(0.0, 1.0)))
    }

    pub(crate) fn make(
        &self,
        canvas: &Canvas,
        original: &Raster,
    ) -> Result<(Raster, ErosionMaps), Cancelled> {
        let (workers, sizes, mut flow) = (canvas.workers, self.sizes(original.size()), Flow::default());
        let (softness, units) = (self.softness(canvas)?, EFFORT * original.size().y as u64);
        let all_cells: usize = sizes.iter().map(|size| size.element_product()).sum();
        let (mut land, mut effect) = (None::<Land>, self.depth);
        for size in sizes {
            let scale = Scale {
                layer: self,
                effect,
                cell_size: canvas.cell_size * (original.size().x - 1) as f32 / (size.x - 1) as f32,
                softness: softness.resized(size, workers)?.map(|soft| soft.clamp(0.0, 1.0)),
                seed: mix(canvas.seed ^ size.x as u64),
                units: units * 4 / 5 * size.element_product() as u64 / all_cells as u64,
                workers,
            };
            land = Some(scale.erode(land, original.resized(size, workers)?, &mut flow)?);
            effect *= self.fine_effect;
        }
        let Land { mut heights, sediment, .. } = land.expect("there is always a finest scale");
        let fall = typical_drop(&heights) * 1e-3;
        if self.drains_hollows && fall > 0.0 {
            Basins::of(&heights, workers)?.fill(&mut heights, SILTING);
            heights = breach(heights, &BREACH_BLURS, fall, workers)?;
        }
        flow.route(&heights, workers)?;
        workers.progress.advance(units / 5)?;
        let flow = Raster::new(original.size(), flow.drainage)
            .map(|cells| cells * canvas.cell_size * canvas.cell_size);
        Ok((heights, ErosionMaps { flow, sediment: sediment.map(|depth| depth.max(0.0)) }))
    }
}
