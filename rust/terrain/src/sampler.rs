//! The one way from an evaluator to everything that reads the land.
//!
//! Meshes, colliders, scatters and queries all get their heights here, so they agree. Whatever is to lie on top of the
//! layers belongs in [`Sampler::sample`], [`Sampler::cached_heights`] and [`Sampler::quad`].

use std::sync::Arc;

use glam::{DVec2, I64Vec2};
use karst_base::Cancelled;

use crate::Raster;
use crate::channels::{Channels, Selection};
use crate::evaluator::{Evaluator, Extent};
use crate::heightfield::{Heightfield, SurfacePoint};
use crate::noise::Window;
use crate::raster::Workers;

/// Transforms round a little, so a position this many cells past the rim still counts as on it.
const RIM_TOLERANCE: f64 = 1e-3;

pub(crate) struct Sampler {
    evaluator: Arc<dyn Evaluator>,
    pub extent: Extent,
    cell_size: f32,
}

impl Sampler {
    pub fn new(evaluator: Arc<dyn Evaluator>, cell_size: f32) -> Self {
        Self { extent: evaluator.extent(), evaluator, cell_size }
    }

    /// Reads a window, which is counted in the cells of its level.
    pub fn sample(
        &self,
        level: u32,
        window: Window,
        selection: Selection,
        workers: Workers,
    ) -> Result<Channels, Cancelled> {
        self.evaluator.evaluate(level, window, selection, workers)
    }

    /// Reads the same heights as [`Self::sample`], if they are cached.
    pub fn cached_heights(&self, level: u32, window: Window) -> Option<Raster> {
        self.evaluator.cached_heights(level, window)
    }

    /// Reads the same heights as [`Self::sample`] for one quad, without the cost of a raster.
    fn quad(&self, first: I64Vec2, threads: usize) -> [f32; 4] {
        self.evaluator.quad(first, threads)
    }

    pub fn heightfield(&self, window: Window, workers: Workers) -> Result<Heightfield, Cancelled> {
        Ok(Heightfield::from_padded(
            self.sample(0, window.grown(1), Selection::HEIGHTS, workers)?.heights,
            self.cell_size,
        ))
    }

    /// Finds the point of the drawn triangles at a cell. `position` becomes its X and Z.
    pub fn surface_at(&self, cell: DVec2, position: DVec2, threads: usize) -> Option<SurfacePoint> {
        let [first, last] = self.extent.limits;
        let inside = cell.max(first).min(last);
        if !cell.is_finite() || !cell.abs_diff_eq(inside, RIM_TOLERANCE) {
            return None;
        }
        let quad = inside.floor().min(last - 1.0);
        Some(SurfacePoint::on_quad(
            self.quad(quad.as_i64vec2(), threads),
            inside - quad,
            position,
            self.cell_size,
        ))
    }

    /// Makes later reads of the windows quick, using all workers.
    pub fn prefetch(&self, level: u32, windows: &[Window], workers: Workers) -> Result<(), Cancelled> {
        self.evaluator.prefetch(level, windows, workers)
    }

    pub fn estimated_height_range(&self) -> Option<(f32, f32)> {
        self.evaluator.estimated_height_range()
    }

    pub fn cache_bytes(&self) -> usize {
        self.evaluator.cache_bytes()
    }
}
