//! Erosion at several scales, after Schott et al., 2024.
//!
//! From coarse to fine, each scale is cut by rivers, slumps, takes sediment, gets the height of its ridges
//! back, and is doubled in resolution. At the end, hollows are breached.

mod breach;
mod flow;
mod processes;
mod rivers;
mod scale;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use glam::USizeVec2;
use karst_base::{Cancelled, mix};

use self::breach::{Basins, breach};
use self::flow::Flow;
pub(crate) use self::processes::soften;
use self::processes::typical_drop;
use self::rivers::{inflow, riverbeds};
use self::scale::{Drainage, Land, Scale};
use crate::Raster;
use crate::fields::{Source, settings};
use crate::layers::{Canvas, Stage};
use crate::math::log2;
use crate::noise::Recipe;
use crate::raster::Workers;

/// In the time that a row of noise takes, for each row.
pub const EFFORT: u64 = 400;
/// No scale has fewer cells along a side, unless the terrain itself does.
const COARSEST_SIDE: usize = 48;
/// In cells, from wide to narrow.
const BREACH_BLURS: [f32; 2] = [4.0, 1.5];
/// The share of a hollow's depth that silts up before the rest is breached.
const SILTING: f32 = 0.7;
const WHOLE_TERRAIN: Drainage = Drainage { silting: SILTING, fall: 0.01, lowers_rim: true };
/// Far from any rim, silt would bury half of the land. Steeper rivers still run after finer tiles have been blended.
const COARSEST_TILE: Drainage = Drainage { silting: 0.5, fall: 0.02, lowers_rim: true };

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
#[derive(Clone)]
pub struct ErosionMaps {
    /// The square metres that drain through it.
    pub flow: Raster,
    /// The metres of scree and silt on it.
    pub sediment: Raster,
}

impl ErosionMaps {
    pub(crate) fn without_rim(self) -> Self {
        Self { flow: self.flow.without_rim(), sediment: self.sediment.without_rim() }
    }

    /// As far as the layer counts.
    pub(crate) fn masked(self, mask: Option<&Raster>, strength: f32) -> Self {
        let apply = |map: Raster, strength: f32| match mask {
            Some(mask) => map.zip(mask, |value, share| value * share * strength),
            None => map.map(|value| value * strength),
        };
        Self { flow: apply(self.flow, 1.0), sediment: apply(self.sediment, strength.abs()) }
    }

    /// Two bytes for each vertex, for a material: how much of a river it is, and how deep in sediment.
    pub fn shading(&self, cell_size: f32) -> Vec<u8> {
        let (cells, all) =
            (self.flow.values.iter().zip(&self.sediment.values), self.flow.values.len() as f32);
        cells.flat_map(|(&flow, &sediment)| shade(flow, sediment, cell_size, Some(all))).collect()
    }
}

/// A river is measured against `all` the cells of its terrain. An endless one counts as 1,024 by 1,024.
#[inline(always)]
pub(crate) fn shade(flow: f32, sediment: f32, cell_size: f32, all: Option<f32>) -> [u8; 2] {
    let river = log2((flow / (cell_size * cell_size)).max(1.0)) / all.map_or(20.0, log2);
    [river, sediment / (sediment + 0.15 * cell_size)].map(|share| (share * 255.0) as u8)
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
                drainage: WHOLE_TERRAIN,
                riverbeds: &[],
                numbering: [0, size.x as u64],
                units: units * 4 / 5 * size.element_product() as u64 / all_cells as u64,
                workers,
            };
            land = Some(scale.erode(land, original.resized(size, workers)?, &mut flow)?);
            effect *= self.fine_effect;
        }
        let land = land.expect("there is always a finest scale");
        let made = self.finished(canvas, land, flow, SILTING)?;
        workers.progress.advance(units / 5).map(|()| made)
    }

    /// One scale of a tile of an endless world, `scale` steps below the coarsest. `coarser` is the same square
    /// at the scale above, after erosion and before.
    pub(crate) fn make_tile(
        &self,
        canvas: &Canvas,
        scale: u32,
        coarser: Option<(Stage, Raster)>,
        plain: Raster,
    ) -> Result<Stage, Cancelled> {
        /// Odd, and so large that no two cells near each other get one number.
        const ROW: u64 = 0x9E37_79B9_7F4A_7C15;
        let (first, mut flow) = (canvas.window.first.as_u64vec2(), Flow::default());
        let coarser = coarser
            .and_then(|(Stage { heights, maps }, plain)| Some((heights, Arc::unwrap_or_clone(maps?), plain)));
        let beds = coarser
            .as_ref()
            .filter(|_| self.drains_hollows)
            .map(|(heights, maps, _)| riverbeds(heights, &maps.flow, canvas))
            .unwrap_or_default();
        let work = Scale {
            riverbeds: &beds,
            layer: self,
            effect: (0..scale).fold(self.depth, |effect, _| effect * self.fine_effect),
            cell_size: canvas.cell_size,
            softness: self.softness(canvas)?,
            seed: mix(canvas.seed ^ u64::from(scale)),
            numbering: [first.y.wrapping_mul(ROW).wrapping_add(first.x), ROW],
            units: 0,
            drainage: if scale == 0 {
                COARSEST_TILE
            } else {
                Drainage { lowers_rim: false, ..WHOLE_TERRAIN }
            },
            workers: canvas.workers,
        };
        let springs = coarser.as_ref().map(|(_, maps, _)| inflow(&maps.flow, canvas)).unwrap_or_default();
        let land = work.erode(
            coarser.map(|(heights, maps, plain)| Land { heights, sediment: maps.sediment, plain }),
            plain,
            &mut flow,
        )?;
        flow.springs = springs;
        let (heights, maps) = self.finished(canvas, land, flow, if scale == 0 { 0.0 } else { SILTING })?;
        Ok(Stage { heights, maps: Some(Arc::new(maps)) })
    }

    fn finished(
        &self,
        canvas: &Canvas,
        Land { mut heights, sediment, .. }: Land,
        mut flow: Flow,
        silting: f32,
    ) -> Result<(Raster, ErosionMaps), Cancelled> {
        let workers = canvas.workers;
        if self.drains_hollows {
            heights = drain(heights, silting, &BREACH_BLURS, workers)?;
        }
        flow.route(&heights, workers)?;
        let flow = Raster::new(heights.size(), flow.drainage)
            .map(|cells| cells * canvas.cell_size * canvas.cell_size);
        Ok((heights, ErosionMaps { flow, sediment: sediment.map(|depth| depth.max(0.0)) }))
    }
}

/// Hollows silt up by the share `silting` of their depth, and the rest is breached.
pub(crate) fn drain(
    mut heights: Raster,
    silting: f32,
    blurs: &[f32],
    workers: Workers,
) -> Result<Raster, Cancelled> {
    let fall = typical_drop(&heights) * 1e-3;
    if fall == 0.0 {
        return Ok(heights);
    }
    Basins::of(&heights, workers)?.fill(&mut heights, silting);
    breach(heights, blurs, fall, workers)
}
