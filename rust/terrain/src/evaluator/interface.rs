//! What an evaluator is made from, and what it answers.

use glam::{DVec2, I64Vec2};
use karst_base::{Cancelled, Progress};

use crate::Raster;
use crate::canvas::BaseTerrain;
use crate::change::{CellRect, ChangedArea};
use crate::channels::{Channels, Selection};
use crate::layers::Layer;
use crate::noise::Window;
use crate::raster::Workers;

/// Everything that decides the heights. Equal recipes give equal land.
#[derive(Clone, PartialEq)]
pub struct LandRecipe {
    /// Endless land is the same wherever its window lies, so its base window has a size and starts at zero.
    pub base: BaseTerrain,
    /// Only layers that have an effect are listed. Their footprints are counted from the middle of the home square.
    pub layers: Vec<Layer>,
    pub is_endless: bool,
}

impl LandRecipe {
    /// Returns `None` if the two may differ anywhere. Cells are counted from the middle of the home square.
    pub fn change_since(&self, before: &Self) -> Option<ChangedArea> {
        let has_same_base = self.base == before.base && self.is_endless == before.is_endless;
        has_same_base.then(|| ChangedArea::between(&before.layers, &self.layers, self.base.cell_size))?
    }
}

/// Where land is. Its cells are counted from a finite terrain's first vertex, and from the middle of an endless world.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Extent {
    /// The first cell and the last.
    pub limits: CellRect,
    /// The world cell that lies at cell (0, 0). Noise, caves and scatters are functions of world cells.
    pub origin: I64Vec2,
    /// The middle of the home square, over which islands, maps and pictures are stretched.
    pub home_centre: DVec2,
    /// Bounded land is all in memory, so reading any of it is cheap. Other land is computed as it is read.
    pub is_bounded: bool,
}

/// A source of land. Level `n` has every 2ⁿth cell, and a window is counted in the cells of its level.
pub trait Evaluator: Send + Sync {
    fn extent(&self) -> Extent;

    /// Past the edge of bounded land, the last values repeat.
    fn evaluate(
        &self,
        level: u32,
        window: Window,
        selection: Selection,
        workers: Workers,
    ) -> Result<Channels, Cancelled>;

    /// The heights of the quad that begins at a cell of level 0, row by row. They equal those of [`Self::evaluate`].
    fn quad(&self, first: I64Vec2, threads: usize) -> [f32; 4];

    /// Returns the heights of [`Self::evaluate`] if that needs to compute nothing, and never waits.
    fn cached_heights(&self, level: u32, window: Window) -> Option<Raster> {
        let workers = Workers { threads: 1, progress: &Progress::default() };
        self.evaluate(level, window, Selection::HEIGHTS, workers).ok().map(Channels::into_heights)
    }

    /// Returns heights of level 0 that are quick to get, and may be far from the true ones. It never waits.
    fn guessed_heights(&self, window: Window) -> Option<Raster> {
        self.cached_heights(0, window)
    }

    /// Computes on all workers what reading the windows one by one would compute on one.
    fn prefetch(&self, _level: u32, _windows: &[Window], _workers: Workers) -> Result<(), Cancelled> {
        Ok(())
    }

    /// Estimates the lowest and the highest ground, for land that cannot be read whole.
    fn estimated_height_range(&self) -> Option<(f32, f32)> {
        None
    }

    /// The memory of the tiles that it has cached, which has a fixed limit.
    fn cache_bytes(&self) -> usize {
        0
    }
}
