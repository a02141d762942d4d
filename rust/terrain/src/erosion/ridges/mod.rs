//! Land in balance between uplift and rivers, after Tzathas et al., 2024, and Cordonnier et al., 2016.
//!
//! From coarse to fine, each scale keeps the large rivers of the scale above, and grows slopes up from them that are
//! gentler the more land drains through them. Where two such slopes meet there is a crest.

mod network;
mod scale;
mod strata;
mod trunks;

use std::sync::Arc;

use glam::I64Vec2;
use karst_base::Cancelled;

use self::scale::{CoarserLand, RidgeScale};
use super::breach::Basins;
use super::processes::typical_drop;
use super::{EFFORT, ErosionLayer};
use crate::Raster;
use crate::canvas::Canvas;
use crate::channels::{Channel, Channels};
use crate::noise::Window;

fn coarser_land(eroded: Channels, uneroded: Raster) -> CoarserLand {
    let flow = eroded.get(Channel::Flow).expect("erosion makes flow").clone();
    CoarserLand { heights: eroded.into_heights(), flow, uneroded }
}

impl ErosionLayer {
    pub(super) fn ridge_whole(&self, canvas: &Canvas, original: &Raster) -> Result<Channels, Cancelled> {
        let workers = canvas.workers;
        let softness = self.softness(canvas)?;
        let sizes = self.sizes(original.size());
        let all_cells: usize = sizes.iter().map(|size| size.element_product()).sum();
        let units = EFFORT * original.size().y as u64;
        let mut last = None;
        let finest = sizes.len() as u32 - 1;
        for (index, size) in (0..).zip(sizes) {
            let cell_size = canvas.cell_size * (original.size().x - 1) as f32 / (size.x - 1) as f32;
            let scale = RidgeScale {
                layer: self,
                canvas: &Canvas { window: Window { first: I64Vec2::ZERO, size }, cell_size, ..*canvas },
                index,
                finer_scales: finest - index,
                softness: softness.resized(size, workers)?.map(|soft| soft.clamp(0.0, 1.0)),
            };
            let uneroded = original.resized(size, workers)?;
            let coarser = last.map(|(eroded, uneroded)| coarser_land(eroded, uneroded));
            last = Some((scale.erode(coarser.as_ref(), &uneroded)?, uneroded));
            workers.progress.advance(units * size.element_product() as u64 / all_cells as u64)?;
        }
        let mut land = self.with_strata(canvas, last.expect("there is always a finest scale").0)?;
        if self.drains_hollows && self.fidelity < 1.0 {
            // Only strata and young uplands leave hollows, and those are small.
            let heights = Arc::make_mut(&mut land.heights);
            let fall = typical_drop(heights) * 1e-3;
            let basins = Basins::of(heights, workers)?;
            basins.fill(heights, 0.5);
            basins.carve(heights, fall);
        }
        Ok(land)
    }

    /// The result still lacks [`Self::with_strata`].
    pub(super) fn ridge_tile(
        &self,
        canvas: &Canvas,
        index: u32,
        coarser: Option<(Channels, Raster)>,
        uneroded: &Raster,
    ) -> Result<Channels, Cancelled> {
        let coarser = coarser.map(|(eroded, uneroded)| coarser_land(eroded, uneroded));
        RidgeScale {
            layer: self,
            canvas,
            index,
            finer_scales: self.scales as u32 - 1 - index,
            softness: self.softness(canvas)?,
        }
        .erode(coarser.as_ref(), uneroded)
    }
}
