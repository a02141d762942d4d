//! The one way from an evaluator to everything that reads the land.
//!
//! Meshes, colliders, scatters and queries all get their heights here, so they agree. It puts the overlay on the layers.

use std::sync::Arc;

use glam::{DVec2, I64Vec2, USizeVec2};
use karst_base::Cancelled;

use crate::channels::{Channels, Selection};
use crate::evaluator::{Evaluator, Extent};
use crate::heightfield::{Heightfield, SurfacePoint};
use crate::noise::Window;
use crate::raster::Workers;
use crate::{Overlay, Raster};

/// Transforms round a little, so a position this many cells past the rim still counts as on it.
const RIM_TOLERANCE: f64 = 1e-3;

#[derive(Clone)]
pub(crate) struct Sampler {
    evaluator: Arc<dyn Evaluator>,
    pub extent: Extent,
    pub overlay: Overlay,
    cell_size: f32,
}

impl Sampler {
    pub fn new(evaluator: Arc<dyn Evaluator>, cell_size: f32) -> Self {
        Self { extent: evaluator.extent(), evaluator, overlay: Overlay::default(), cell_size }
    }

    /// Puts the overlay on the layers' heights in a window.
    pub fn cover(&self, level: u32, window: Window, heights: &mut Arc<Raster>) {
        if self.overlay.is_empty() {
            return;
        }
        // Past the edge of bounded land the last values repeat, and only level 0 has one more.
        let padding = i64::from(level == 0);
        let [columns, rows] = [0, 1].map(|axis| {
            let [first, last] = self.extent.limits.map(|limit| limit[axis] as i64);
            let cell =
                |index: i64| ((window.first[axis] + index) << level).clamp(first - padding, last + padding);
            (0..window.size[axis] as i64)
                .map(|index| cell(index) + self.extent.origin[axis])
                .collect::<Vec<_>>()
        });
        self.overlay.apply([&columns, &rows], heights);
    }

    /// Lists the quads of a window that are holes. A coarse quad is one if the fine quad in its middle is.
    pub fn holes(&self, level: u32, window: Window) -> Vec<USizeVec2> {
        if !self.overlay.edits.has_holes() {
            return Vec::new();
        }
        let [columns, rows] = [0, 1].map(|axis| {
            let middle = |index: i64| {
                ((window.first[axis] + index) << level) + (1 << level) / 2 + self.extent.origin[axis]
            };
            (0..window.size[axis] as i64 - 1).map(middle).collect::<Vec<_>>()
        });
        self.overlay.edits.holes([&columns, &rows])
    }

    /// Reads a window, which is counted in the cells of its level.
    pub fn sample(
        &self,
        level: u32,
        window: Window,
        selection: Selection,
        workers: Workers,
    ) -> Result<Channels, Cancelled> {
        let mut land = self.evaluator.evaluate(level, window, selection, workers)?;
        self.cover(level, window, &mut land.heights);
        Ok(land)
    }

    /// Reads the same heights as [`Self::sample`], if they are cached.
    pub fn cached_heights(&self, level: u32, window: Window) -> Option<Raster> {
        let mut heights = Arc::new(self.evaluator.cached_heights(level, window)?);
        self.cover(level, window, &mut heights);
        Some(Arc::unwrap_or_clone(heights))
    }

    /// Reads the same heights as [`Self::sample`] for one quad, without the cost of a raster.
    fn quad(&self, first: I64Vec2, threads: usize) -> [f32; 4] {
        let corners = self.evaluator.quad(first, threads);
        if self.overlay.is_empty() {
            return corners;
        }
        let first = first + self.extent.origin;
        [0, 1, 2, 3].map(|index| {
            self.overlay.height_at(first + I64Vec2::new(index % 2, index / 2), corners[index as usize])
        })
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
