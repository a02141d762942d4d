//! Applies layers to the tiles of a fixed lattice.
//!
//! Erosion's tiles overlap and are blended. Each starts from the blended level above it, so large valleys cross the
//! borders of small ones. A `depth` is a number of layers, counted from the first.

use std::sync::Arc;

use glam::{DVec2, I64Vec2, USizeVec2, Vec2};
use karst_base::{Cancelled, for_each_parallel};

use super::interface::LandRecipe;
use crate::Raster;
use crate::canvas::{BaseTerrain, Canvas};
use crate::channels::{Channels, Selection};
use crate::erosion::{self, ErosionLayer};
use crate::layers::{LandBelow, Layer, LevelArea, PreparedLayer, rings_read, unchanged_layers};
use crate::noise::Window;
use crate::raster::Workers;
use crate::tiles::{Lattice, TileCache, TileKey};

/// These lengths are even, so that a tile's corners are cells of the level above.
const ERODED_TILES: Lattice = Lattice { pitch: 192, fade: 24, margin: 40 };
/// Finished tiles take up to 77 MB.
const CACHED_FINISHED_CELLS: usize = 6 << 20;
/// Erosion's tiles take up to 115 MB.
const CACHED_ERODED_TILES: usize = 128;
/// The home square's height range is read on a level that gives it about this many cells a side.
const HOME_SURVEY_SIDE: usize = 512;

pub struct LayerTiles {
    recipe: LandRecipe,
    prepared: Vec<Arc<PreparedLayer>>,
    reused_layers: usize,
    /// The distance from one finished tile to the next.
    pitch: i64,
    /// These tiles have been through as many layers as their step says.
    finished: TileCache,
    /// These tiles are what the erosion layer at their step makes, before it is mixed in.
    eroded: TileCache,
}

impl LayerTiles {
    /// Shares the prepared layers and the tiles that a change from `previous` leaves as they were.
    pub fn new(recipe: LandRecipe, previous: Option<&Self>, workers: Workers) -> Result<Self, Cancelled> {
        // Noise is quickest in strips of 128. Under erosion, every cell too many is costly.
        let pitch = if recipe.layers.iter().any(Layer::is_erosion) { 64 } else { 127 };
        // The last bits of a height depend on where its tile begins.
        let mut tiles = match previous
            .filter(|previous| previous.pitch == pitch && previous.recipe.base == recipe.base)
        {
            Some(previous) => previous.fork(recipe),
            None => Self {
                recipe,
                prepared: Vec::new(),
                reused_layers: 0,
                pitch,
                finished: TileCache::new(CACHED_FINISHED_CELLS / (pitch * pitch) as usize),
                eroded: TileCache::new(CACHED_ERODED_TILES),
            },
        };
        while let Some(layer) = tiles.recipe.layers.get(tiles.prepared.len()) {
            let prepared =
                PreparedLayer::new(layer, &TilesBelow { tiles: &tiles, seed: layer.mixing.seed, workers })?;
            // A layer that was cancelled while it read the ground has wrong heights.
            workers.progress.check()?;
            tiles.prepared.push(Arc::new(prepared));
        }
        Ok(tiles)
    }

    /// The result still lacks the prepared form of the layers from the first changed one on.
    fn fork(&self, recipe: LandRecipe) -> Self {
        let unchanged = unchanged_layers(&self.recipe.layers, &recipe.layers);
        let depth = self.recipe.layers.len();
        let has_same_lattice =
            depth == recipe.layers.len() && rings_read(&recipe.layers) == rings_read(&self.recipe.layers);
        let local_change =
            recipe.change_since(&self.recipe).filter(|area| has_same_lattice && !area.rounds_elsewhere);
        let finished =
            self.finished.fork(|step| step <= unchanged || step == depth && local_change.is_some());
        if let Some(area) = &local_change {
            finished.invalidate(depth, area);
        }
        Self {
            recipe,
            prepared: self.prepared[..unchanged].to_vec(),
            reused_layers: unchanged,
            pitch: self.pitch,
            finished,
            eroded: self.eroded.fork(|step| step <= unchanged),
        }
    }

    pub fn recipe(&self) -> &LandRecipe {
        &self.recipe
    }

    pub fn reused_layers(&self) -> usize {
        self.reused_layers
    }

    pub fn cache_bytes(&self) -> usize {
        let in_layers: usize = self.prepared.iter().map(|layer| layer.cache_bytes()).sum();
        self.finished.memory_bytes() + self.eroded.memory_bytes() + in_layers
    }

    /// Returns the land after all layers that have been prepared.
    pub fn assemble(
        &self,
        level: u32,
        window: Window,
        selection: Selection,
        workers: Workers,
    ) -> Result<Channels, Cancelled> {
        self.lattice(self.prepared.len())
            .assemble(window, selection, |place| self.finished_tile(level, place, workers))
    }

    /// Returns `None` unless all tiles of the window are finished.
    pub fn cached_heights(&self, level: u32, window: Window) -> Option<Raster> {
        let step = self.prepared.len();
        let lattice = self.lattice(step);
        let tile = |place| self.finished.try_get(TileKey { step, level, place }).ok_or(Cancelled);
        lattice.assemble(window, Selection::HEIGHTS, tile).ok().map(Channels::into_heights)
    }

    /// Computes the tiles that some windows need. Coarse levels come first, and the tiles of one level run side by side.
    pub fn prefetch(&self, level: u32, windows: &[Window], workers: Workers) -> Result<(), Cancelled> {
        if workers.threads == 1 {
            return Ok(());
        }
        let alone = Workers { threads: 1, ..workers };
        let lattice = self.lattice(self.prepared.len());
        let finished = missing_tiles(&self.finished, lattice, self.prepared.len(), level, windows);
        let last_erosion =
            (1..).zip(&self.prepared).filter_map(|(depth, layer)| Some((depth, layer.as_erosion()?))).last();
        if let Some((depth, erosion)) = last_erosion {
            let from_start = finished
                .iter()
                .filter(|&&place| self.cached_start(level, place).is_none_or(|(done, _)| done < depth));
            let mut windows: Vec<_> = from_start.map(|&place| lattice.window_of(place)).collect();
            let mut rounds = Vec::new();
            for level in level..erosion.scales as u32 {
                let tiles = missing_tiles(&self.eroded, ERODED_TILES, depth, level, &windows);
                windows = tiles.iter().map(|&place| on_level_above(ERODED_TILES.window_of(place))).collect();
                rounds.push((level, tiles));
            }
            for (level, tiles) in rounds.into_iter().rev() {
                for_each_parallel(workers.threads, tiles.into_iter(), |place| {
                    self.eroded_tile(erosion, TileKey { step: depth, level, place }, alone).map(drop)
                })?;
            }
        }
        for_each_parallel(workers.threads, finished.into_iter(), |place| {
            self.finished_tile(level, place, alone).map(drop)
        })
    }

    fn canvas<'a>(&self, level: u32, window: Window, workers: Workers<'a>) -> Canvas<'a> {
        let base = &self.recipe.base;
        let stride = f64::from(1 << level);
        Canvas {
            window,
            cell_size: base.cell_size * stride as f32,
            seed: base.seed,
            centre: -window.first.as_dvec2(),
            home_cells: (base.window.size - 1).as_dvec2() / stride,
            stride,
            workers,
        }
    }

    fn lattice(&self, depth: usize) -> Lattice {
        // Each ring of cells that a layer reads spoils one more at the rim.
        Lattice { pitch: self.pitch, fade: 0, margin: rings_read(&self.recipe.layers[..depth]) as i64 }
    }

    fn finished_tile(&self, level: u32, place: I64Vec2, workers: Workers) -> Result<Channels, Cancelled> {
        let depth = self.prepared.len();
        let window = self.lattice(depth).window_of(place);
        self.finished.get_or_compute(TileKey { step: depth, level, place }, window, || {
            match self.cached_start(level, place) {
                Some((done, land)) => {
                    self.apply_layers(land, done..depth, &self.canvas(level, window, workers), level)
                }
                None => self.compute(depth, level, window, workers),
            }
        })
    }

    /// Finds the same tile after fewer layers, as it is left from before a layer was appended. Also returns that depth.
    fn cached_start(&self, level: u32, place: I64Vec2) -> Option<(usize, Channels)> {
        let depth = self.prepared.len();
        let mut same_window = (0..depth).rev().take_while(|&step| self.lattice(step) == self.lattice(depth));
        same_window.find_map(|step| Some((step, self.finished.try_get(TileKey { step, level, place })?)))
    }

    /// The window must be that of a tile, since the last bits and the rim of the result depend on where it lies.
    fn compute(
        &self,
        depth: usize,
        level: u32,
        window: Window,
        workers: Workers,
    ) -> Result<Channels, Cancelled> {
        let canvas = self.canvas(level, window, workers);
        let mut heights = Raster::filled(window.size, 0.0);
        let noise = BaseTerrain { cell_size: canvas.cell_size, ..self.recipe.base }.noise();
        noise.fill(window, &mut heights.values, 1, workers.progress)?;
        self.apply_layers(heights.into(), 0..depth, &canvas, level)
    }

    fn apply_layers(
        &self,
        mut land: Channels,
        layers: std::ops::Range<usize>,
        canvas: &Canvas,
        level: u32,
    ) -> Result<Channels, Cancelled> {
        for index in layers {
            let layer = &self.prepared[index];
            let canvas = canvas.for_layer(layer.seed());
            land = match layer.as_erosion() {
                Some(erosion) => {
                    let eroded = self.erode(erosion, index + 1, level, canvas.window, canvas.workers)?;
                    layer.mix(&canvas, &land, erosion.finish_window(&canvas, eroded)?)?
                }
                None => layer.apply(&canvas, &land)?,
            };
        }
        Ok(land)
    }

    /// Returns what the erosion layer at `depth` makes, before it is mixed in.
    fn erode(
        &self,
        erosion: &ErosionLayer,
        depth: usize,
        level: u32,
        window: Window,
        workers: Workers,
    ) -> Result<Channels, Cancelled> {
        let coarsest = erosion.scales as u32 - 1;
        if level > coarsest + 1 {
            // From so far its valleys are too small to see, and each further level would cost four times as much.
            return Ok(erosion::uneroded(self.compute(depth - 1, level, window, workers)?.into_heights()));
        }
        if level > coarsest {
            let finer = Window { first: window.first * 2, size: window.size * 2 - 1 };
            let finer = self.erode(erosion, depth, level - 1, finer, workers)?;
            return finer.try_map(Selection::All, |raster| {
                workers.cells(window.size, |x, z| raster.at(2 * x, 2 * z))
            });
        }
        ERODED_TILES.assemble(window, Selection::All, |place| {
            self.eroded_tile(erosion, TileKey { step: depth, level, place }, workers)
        })
    }

    fn eroded_tile(
        &self,
        erosion: &ErosionLayer,
        key: TileKey,
        workers: Workers,
    ) -> Result<Channels, Cancelled> {
        let TileKey { step: depth, level, place } = key;
        let window = ERODED_TILES.window_of(place);
        self.eroded.get_or_compute(key, window, || {
            let scale = erosion.scales as u32 - 1 - level;
            let canvas = self.canvas(level, window, workers).for_layer(self.prepared[depth - 1].seed());
            let before =
                |level, window| self.compute(depth - 1, level, window, workers).map(Channels::into_heights);
            let above = on_level_above(window);
            let coarser = (scale > 0).then(|| {
                Ok((self.erode(erosion, depth, level + 1, above, workers)?, before(level + 1, above)?))
            });
            erosion.erode_tile(&canvas, scale, coarser.transpose()?, before(level, window)?)
        })
    }
}

fn missing_tiles(
    cache: &TileCache,
    lattice: Lattice,
    step: usize,
    level: u32,
    windows: &[Window],
) -> Vec<I64Vec2> {
    let all = windows.iter().flat_map(|&window| lattice.tiles_in(window));
    let mut tiles: Vec<_> = all.filter(|&place| !cache.contains(TileKey { step, level, place })).collect();
    tiles.sort_by_key(I64Vec2::to_array);
    tiles.dedup();
    tiles
}

fn on_level_above(window: Window) -> Window {
    Window { first: window.first / 2, size: window.size / 2 + 1 }
}

/// The land below the layer that is being prepared, of which only samples are affordable.
struct TilesBelow<'a> {
    tiles: &'a LayerTiles,
    seed: i64,
    workers: Workers<'a>,
}

impl TilesBelow<'_> {
    fn home_window(&self, level: u32) -> Window {
        let cells = self.tiles.recipe.base.window.size - 1;
        Window { first: -(cells >> (level + 1)).as_i64vec2() - 1, size: (cells >> level) + 3 }
    }
}

impl LandBelow for TilesBelow<'_> {
    fn home(&self) -> Canvas<'_> {
        self.tiles.canvas(0, self.home_window(0), self.workers).for_layer(self.seed)
    }

    fn terrain_seed(&self) -> u64 {
        self.tiles.recipe.base.seed
    }

    fn height_range(&self) -> Result<(f32, f32), Cancelled> {
        let base = &self.tiles.recipe.base;
        let level = ((base.window.size.max_element() - 1) / HOME_SURVEY_SIDE).max(1).ilog2();
        let (low, high) = self
            .tiles
            .assemble(level, self.home_window(level), Selection::HEIGHTS, self.workers)?
            .heights
            .range();
        // Beyond the home square, noise seldom gets further than this from zero.
        let reach = 0.6 * base.noise.amplitude;
        Ok((low.min(-reach), high.max(reach)))
    }

    fn height_at(&self, position: Vec2) -> f32 {
        let cell = position.as_dvec2() / f64::from(self.tiles.recipe.base.cell_size) + DVec2::splat(0.5);
        let window = Window { first: cell.floor().as_i64vec2(), size: USizeVec2::ONE };
        self.tiles
            .assemble(0, window, Selection::HEIGHTS, self.workers)
            .map_or(0.0, |land| land.heights.values[0])
    }

    /// An area may be kilometres wide, so five by five samples stand for it.
    fn mean_height(&self, area: &LevelArea) -> f32 {
        let sample = |index: i32| {
            let offset = (Vec2::new((index % 5) as f32, (index / 5) as f32) - 2.0) / 5.0 * area.size;
            self.height_at(area.middle + area.along.rotate(offset))
        };
        (0..25).map(sample).sum::<f32>() / 25.0
    }
}
