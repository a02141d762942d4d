//! Applies layers to the tiles of a fixed lattice.
//!
//! Erosion's tiles overlap and are blended. Each starts from the blended level above it, so large valleys cross the
//! borders of small ones. A `depth` is a number of layers, counted from the first.

use std::sync::Arc;

use glam::{DVec2, I64Vec2, USizeVec2, Vec2};
use karst_base::{Cancelled, Progress, for_each_parallel};

use super::erosion_plan::{ERODED_TILES, ErosionPlan, ErosionSource, cached_tile_count, on_level_above};
use super::interface::LandRecipe;
use super::stored_erosion::{ErosionInputs, StoredErosion};
use crate::Raster;
use crate::canvas::{BaseTerrain, Canvas};
use crate::channels::{Channels, Selection};
use crate::erosion::{self, ErosionLayer};
use crate::layers::{LandBelow, Layer, LevelArea, PreparedLayer, rings_read, unchanged_layers};
use crate::noise::Window;
use crate::raster::Workers;
use crate::tiles::{Lattice, TileCache, TileKey};

/// Finished tiles take up to 77 MB.
const CACHED_FINISHED_CELLS: usize = 6 << 20;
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
    stored: StoredErosion,
}

impl LayerTiles {
    /// Shares the prepared layers and the tiles that a change from `previous` leaves as they were.
    pub fn new(
        recipe: LandRecipe,
        previous: Option<&Self>,
        stored: &StoredErosion,
        workers: Workers,
    ) -> Result<Self, Cancelled> {
        // Noise is quickest in strips of 128. Under erosion, every cell too many is costly.
        let pitch = if recipe.layers.iter().any(Layer::is_erosion) { 64 } else { 127 };
        // The last bits of a height depend on where its tile begins.
        let mut tiles = match previous
            .filter(|previous| previous.pitch == pitch && previous.recipe.base == recipe.base)
        {
            Some(previous) => previous.fork(recipe),
            None => Self {
                eroded: TileCache::new(cached_tile_count(&recipe.layers)),
                stored: stored.clone(),
                recipe,
                prepared: Vec::new(),
                reused_layers: 0,
                pitch,
                finished: TileCache::new(CACHED_FINISHED_CELLS / (pitch * pitch) as usize),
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
        let eroded = self.eroded.fork(|step| step <= unchanged);
        eroded.resize(cached_tile_count(&recipe.layers));
        Self {
            recipe,
            prepared: self.prepared[..unchanged].to_vec(),
            reused_layers: unchanged,
            pitch: self.pitch,
            finished,
            eroded,
            stored: self.stored.clone(),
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

    /// Applies only the layers that are quick, and uses no cache, since another thread may hold that.
    pub fn guessed_heights(&self, window: Window) -> Option<Raster> {
        let workers = Workers { threads: 1, progress: &Progress::default() };
        let rings = rings_read(&self.recipe.layers);
        let canvas = self.canvas(0, window.grown(rings), workers);
        let mut land = self.compute(0, 0, canvas.window, workers).ok()?;
        for (layer, prepared) in self.recipe.layers.iter().zip(&self.prepared) {
            if !layer.is_slow() {
                land = prepared.apply(&canvas.for_layer(prepared.seed()), &land).ok()?;
            }
        }
        workers.cells(window.size, |x, z| land.heights.at(x + rings, z + rings)).ok()
    }

    /// Computes the tiles that some windows need. Coarse levels come first, and the tiles of one level run side by side.
    pub fn prefetch(&self, level: u32, windows: &[Window], workers: Workers) -> Result<(), Cancelled> {
        if workers.threads == 1 {
            return Ok(());
        }
        let alone = Workers { threads: 1, ..workers };
        let lattice = self.lattice(self.prepared.len());
        let finished = missing_tiles(&self.finished, lattice, self.prepared.len(), level, windows);
        let depth = self.prepared.len();
        let mut plan = ErosionPlan::new(&self.recipe.layers, |key| self.eroded.contains(key));
        for &place in &finished {
            let done = self.cached_start(level, place).map_or(0, |(done, _)| done);
            plan.add_land(done + 1..=depth, level, lattice.window_of(place));
        }
        for round in plan.rounds() {
            for_each_parallel(workers.threads, round.into_iter(), |key| {
                let erosion = self.prepared[key.step - 1].as_erosion();
                erosion.map_or(Ok(()), |erosion| self.eroded_tile(erosion, key, alone).map(drop))
            })?;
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
        match ErosionSource::of(erosion, level, window) {
            ErosionSource::LandBelow => {
                Ok(erosion::uneroded(self.compute(depth - 1, level, window, workers)?.into_heights()))
            }
            ErosionSource::FinerLevel(finer) => {
                let finer = self.erode(erosion, depth, level - 1, finer, workers)?;
                finer.try_map(Selection::All, |raster| {
                    workers.cells(window.size, |x, z| raster.at(2 * x, 2 * z))
                })
            }
            ErosionSource::CoarserLevel(coarser) => {
                let shift = (window.first - 2 * coarser.first).as_vec2();
                let place = |x: usize, z: usize| (Vec2::new(x as f32, z as f32) + shift) / 2.0;
                let coarser = self.erode(erosion, depth, level + 1, coarser, workers)?;
                coarser.try_map(Selection::All, |raster| {
                    workers.cells(window.size, |x, z| raster.bilinear(place(x, z)))
                })
            }
            ErosionSource::Tiles => ERODED_TILES.assemble(window, Selection::All, |place| {
                self.eroded_tile(erosion, TileKey { step: depth, level, place }, workers)
            }),
        }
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
            let coarser: Option<(Channels, Raster)> = coarser.transpose()?;
            let below = before(level, window)?;
            let mut rasters = vec![&below];
            if let Some((eroded, uneroded)) = &coarser {
                rasters.extend([&*eroded.heights, uneroded]);
                rasters.extend(eroded.selected(Selection::All).map(|(_, raster)| &**raster));
            }
            let slot = self.stored.slot(ErosionInputs {
                layer: erosion,
                canvas: &canvas,
                scale: Some(scale),
                rasters,
            });
            slot.get_or_compute(&canvas, || erosion.erode_tile(&canvas, scale, coarser, below))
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
