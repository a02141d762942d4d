//! The one way from an evaluator to everything that reads the land.
//!
//! Meshes, colliders, scatters and queries all get their heights here, so they agree. It puts the overlay on the layers.

use std::sync::Arc;

use glam::{DVec2, I64Vec2, USizeVec2, Vec2};
use karst_base::{Cancelled, Progress};

use crate::channels::{Channel, Channels, Selection};
use crate::evaluator::{Evaluator, Extent};
use crate::heightfield::{Heightfield, SurfacePoint};
use crate::noise::Window;
use crate::raster::Workers;
use crate::water::{CacheMissPolicy, WaterSample};
use crate::{Overlay, Raster};

/// Transforms round a little, so a position this many cells past the rim still counts as on it.
const RIM_TOLERANCE: f64 = 1e-3;

/// Ground that is further above the water table than this many metres counts as this far.
pub(crate) const DRY_HEIGHT: f32 = 100.0;

/// The water at the vertices of a window.
pub struct WaterField {
    pub ground: Raster,
    /// The water table, which is minus infinity far from all water.
    pub levels: Raster,
    /// In metres a second.
    pub flows: Vec<Vec2>,
}

impl WaterField {
    pub fn is_wet(&self, index: usize) -> bool {
        self.levels.values[index] > self.ground.values[index]
    }
}

#[derive(Clone)]
pub(crate) struct Sampler {
    evaluator: Arc<dyn Evaluator>,
    pub extent: Extent,
    pub overlay: Overlay,
    pub cell_size: f32,
}

impl Sampler {
    pub fn new(evaluator: Arc<dyn Evaluator>, cell_size: f32) -> Self {
        Self { extent: evaluator.extent(), evaluator, overlay: Overlay::default(), cell_size }
    }

    /// Puts the overlay on the layers' heights in a window.
    pub fn cover(
        &self,
        level: u32,
        window: Window,
        heights: &mut Arc<Raster>,
        reading: CacheMissPolicy,
        visit: impl FnMut(usize, &WaterSample),
    ) -> Result<(), Cancelled> {
        if self.overlay.is_empty() {
            return Ok(());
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
        self.overlay.apply(level, [&columns, &rows], heights, reading, visit)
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
        let land = self.evaluator.evaluate(level, window, selection, workers)?;
        self.covered(land, level, window, selection, CacheMissPolicy::Computing(workers))
    }

    /// Reads the same heights and water as [`Self::sample`], if they are cached.
    pub fn cached(&self, level: u32, window: Window, selection: Selection) -> Option<Channels> {
        let land = self.evaluator.cached_heights(level, window)?.into();
        self.covered(land, level, window, selection, CacheMissPolicy::Cached).ok()
    }

    /// Guesses the heights of a window on level 0, without water and roads. It never waits.
    pub fn guessed(&self, window: Window) -> Option<Raster> {
        let mut heights = self.evaluator.guessed_heights(window)?;
        for (index, height) in (0..).zip(&mut heights.values) {
            let cell = I64Vec2::new(index % window.size.x as i64, index / window.size.x as i64);
            *height = self.overlay.height_at(window.first + self.extent.origin + cell, *height);
        }
        Some(heights)
    }

    fn covered(
        &self,
        mut land: Channels,
        level: u32,
        window: Window,
        selection: Selection,
        reading: CacheMissPolicy,
    ) -> Result<Channels, Cancelled> {
        if self.overlay.geography.water.is_none() || !selection.contains(Channel::Water) {
            return self.cover(level, window, &mut land.heights, reading, |_, _| {}).map(|()| land);
        }
        let mut levels = Raster::filled(window.size, 0.0);
        // A coarse level would miss a narrow river between its vertices.
        let slack = if level > 0 { 0.55 * (1 << level) as f32 } else { f32::MIN };
        self.cover(level, window, &mut land.heights, reading, |index, water| {
            let is_near = water.to_river < slack - 1.0;
            levels.values[index] =
                if is_near { water.level.max(water.ground + water.river_depth) } else { water.level };
        })?;
        let depths = levels.zip(&land.heights, |level, ground| (level - ground).max(-DRY_HEIGHT));
        Ok(land.with(Channel::Water, depths))
    }

    pub fn water_field(&self, level: u32, window: Window, workers: Workers) -> Result<WaterField, Cancelled> {
        let mut ground = self.evaluator.evaluate(level, window, Selection::HEIGHTS, workers)?.heights;
        let mut levels = Raster::filled(window.size, f32::NEG_INFINITY);
        let mut flows = vec![Vec2::ZERO; levels.values.len()];
        self.cover(level, window, &mut ground, CacheMissPolicy::Computing(workers), |index, water| {
            levels.values[index] = water.level;
            flows[index] = water.flow;
        })?;
        Ok(WaterField { ground: Arc::unwrap_or_clone(ground), levels, flows })
    }

    /// Reads the same heights as [`Self::sample`] for one quad, without the cost of a raster.
    fn quad(&self, first: I64Vec2, threads: usize) -> [f32; 4] {
        if !self.overlay.geography.is_empty() {
            let workers = Workers { threads, progress: &Progress::default() };
            let land =
                self.sample(0, Window { first, size: USizeVec2::splat(2) }, Selection::HEIGHTS, workers);
            return land.map_or([f32::NAN; 4], |land| land.heights.quad(USizeVec2::ZERO));
        }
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
        let (quad, within) = self.quad_at(cell)?;
        Some(SurfacePoint::on_quad(self.quad(quad, threads), within, position, self.cell_size))
    }

    /// Returns the first vertex of the quad that holds a cell, and the shares of the way across it.
    pub fn quad_at(&self, cell: DVec2) -> Option<(I64Vec2, DVec2)> {
        let [first, last] = self.extent.limits;
        let inside = cell.max(first).min(last);
        let quad = inside.floor().min(last - 1.0);
        (cell.is_finite() && cell.abs_diff_eq(inside, RIM_TOLERANCE))
            .then(|| (quad.as_i64vec2(), inside - quad))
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
