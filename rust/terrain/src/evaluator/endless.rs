//! Endless land, in which any height is a pure function of the recipe and its cell.

use std::sync::Arc;

use glam::{DVec2, I64Vec2, USizeVec2};
use karst_base::{Cancelled, Progress};

use super::interface::{Evaluator, Extent, LandRecipe};
use super::layer_tiles::LayerTiles;
use super::stored_erosion::StoredErosion;
use crate::Raster;
use crate::channels::{Channels, Selection};
use crate::layers::HeightFunction;
use crate::noise::Window;
use crate::raster::Workers;
use crate::tiles::Lattice;

/// Endless land ends this many cells from its middle.
const FARTHEST_CELL: f64 = 3e10;
/// A large window is computed in these blocks, so that the tiles of one block all fit into the caches.
const BLOCKS: Lattice = Lattice { pitch: 768, fade: 0, margin: 0 };

pub struct EndlessLand {
    tiles: LayerTiles,
    /// The height range is estimated without erosion, which would take seconds. This is `None` if there is no erosion.
    uneroded: Option<LayerTiles>,
    height_range: (f32, f32),
}

impl EndlessLand {
    /// Takes over all of the previous land that still holds. Also returns how many layers it had to prepare.
    pub fn new(
        recipe: &LandRecipe,
        previous: Option<Arc<Self>>,
        stored: &StoredErosion,
        progress: &Progress,
    ) -> Result<(Arc<Self>, usize), Cancelled> {
        if let Some(same) = previous.as_ref().filter(|previous| previous.tiles.recipe() == recipe) {
            return Ok((Arc::clone(same), 0));
        }
        let workers = Workers { threads: 1, progress: &progress.uncounted() };
        let previous = previous.as_deref();
        let tiles =
            LayerTiles::new(recipe.clone(), previous.map(|previous| &previous.tiles), stored, workers)?;

        let mut without_erosion = recipe.clone();
        without_erosion.layers.retain(|layer| !layer.is_erosion());
        let uneroded = (without_erosion.layers.len() < recipe.layers.len())
            .then(|| LayerTiles::new(without_erosion, previous.map(Self::without_erosion), stored, workers))
            .transpose()?;
        let height_range = estimate_height_range(uneroded.as_ref().unwrap_or(&tiles), workers)?;
        let prepared_layers = recipe.layers.len() - tiles.reused_layers();
        Ok((Arc::new(Self { tiles, uneroded, height_range }), prepared_layers))
    }

    fn without_erosion(&self) -> &LayerTiles {
        self.uneroded.as_ref().unwrap_or(&self.tiles)
    }
}

/// Looks at two squares, about 4 and 64 times as wide as the home square.
fn estimate_height_range(tiles: &LayerTiles, workers: Workers) -> Result<(f32, f32), Cancelled> {
    let level = (tiles.recipe().base.window.size.max_element() / 32).max(1).ilog2();
    let window = Window { first: I64Vec2::splat(-63), size: USizeVec2::splat(127) };
    let near = tiles.assemble(level, window, Selection::HEIGHTS, workers)?.heights.range();
    let wide = tiles.assemble(level + 4, window, Selection::HEIGHTS, workers)?.heights.range();
    Ok((near.0.min(wide.0), near.1.max(wide.1)))
}

impl Evaluator for EndlessLand {
    fn extent(&self) -> Extent {
        let limits = [-FARTHEST_CELL, FARTHEST_CELL].map(DVec2::splat);
        Extent { limits, origin: I64Vec2::ZERO, home_centre: DVec2::ZERO, is_bounded: false }
    }

    fn evaluate(
        &self,
        level: u32,
        window: Window,
        selection: Selection,
        workers: Workers,
    ) -> Result<Channels, Cancelled> {
        HeightFunction::refuse_reentry()?;
        let uncounted = Workers { progress: &workers.progress.uncounted(), ..workers };
        let block = |window| {
            self.tiles.prefetch(level, &[window], uncounted)?;
            // Tiles wait for each other, so each is computed on one thread.
            let land = self.tiles.assemble(level, window, selection, Workers { threads: 1, ..uncounted })?;
            workers.progress.advance(1).map(|()| land)
        };
        workers.progress.set_total(BLOCKS.tiles_in(window).len() as u64);
        if window.size.max_element() <= BLOCKS.pitch as usize {
            block(window)
        } else {
            BLOCKS.assemble_parts(window, block)
        }
    }

    fn quad(&self, first: I64Vec2, threads: usize) -> [f32; 4] {
        let workers = Workers { threads, progress: &Progress::default() };
        let land = self.evaluate(0, Window { first, size: USizeVec2::splat(2) }, Selection::HEIGHTS, workers);
        land.map_or([f32::NAN; 4], |land| land.heights.quad(USizeVec2::ZERO))
    }

    fn cached_heights(&self, level: u32, window: Window) -> Option<Raster> {
        self.tiles.cached_heights(level, window)
    }

    fn guessed_heights(&self, window: Window) -> Option<Raster> {
        self.tiles.guessed_heights(window)
    }

    fn prefetch(&self, level: u32, windows: &[Window], workers: Workers) -> Result<(), Cancelled> {
        HeightFunction::refuse_reentry()?;
        self.tiles.prefetch(level, windows, workers)
    }

    fn estimated_height_range(&self) -> Option<(f32, f32)> {
        Some(self.height_range)
    }

    fn cache_bytes(&self) -> usize {
        self.tiles.cache_bytes() + self.uneroded.as_ref().map_or(0, LayerTiles::cache_bytes)
    }
}
