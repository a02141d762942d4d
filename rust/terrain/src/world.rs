//! Land without edges, in which any height is a pure function of the settings and its cell.
//!
//! It is worked out in tiles on a fixed lattice. Level `n` has every 2ⁿth cell. Erosion's tiles overlap and
//! are blended, and each starts from the blended level above it, so the large valleys cross the borders of the small.

use std::sync::Arc;

use glam::{DVec2, I64Vec2, USizeVec2, Vec2};
use karst_base::{Cancelled, Progress, for_each_parallel};

use crate::erosion::ErosionLayer;
use crate::layers::{Base, Canvas, Layer, LayerKind, MaskKind, Stage};
use crate::noise::Window;
use crate::raster::Workers;
use crate::tiles::{Cache, Lattice};
use crate::{ErosionMaps, Raster, Terrain};

/// All even, so that a tile's corners are cells of the level above.
const ERODED_TILES: Lattice = Lattice { pitch: 192, fade: 24, margin: 40 };
/// A large window is worked out in these, so that the tiles of one can all be kept.
const BLOCKS: Lattice = Lattice { pitch: 768, fade: 0, margin: 0 };
/// Of finished tiles, and the number of erosion's. They take up to 77 MB and 115 MB.
const KEPT_CELLS: usize = 6 << 20;
const KEPT_ERODED: usize = 128;
/// A look at the whole of the home square takes a level with about this many cells a side.
const SURVEY_SIDE: usize = 512;

pub struct World {
    base: Base,
    /// None of them depends on the window any more.
    layers: Vec<Layer>,
    /// Of the finished tiles.
    pitch: i64,
    finished: Cache,
    eroded: Cache,
    height_range: (f32, f32),
}

impl World {
    /// An island, a map and a picture lie in the home square: as large as the terrain, around cell (0, 0).
    pub fn new(terrain: &Terrain, progress: &Progress) -> Result<Self, Cancelled> {
        let workers = Workers { threads: 1, progress: &progress.silenced() };
        Ok(Self {
            height_range: Self::survey(terrain, workers)?,
            ..Self::of(terrain.base, terrain.layers.iter(), workers)?
        })
    }

    fn of<'a>(
        base: Base,
        layers: impl Iterator<Item = &'a Layer> + Clone,
        workers: Workers,
    ) -> Result<Self, Cancelled> {
        // Noise is quickest in strips of 128. Under erosion, every cell too many is dear.
        let pitch = if layers.clone().any(|layer| layer.erosion().is_some()) { 64 } else { 127 };
        let (finished, eroded) = (Cache::new(KEPT_CELLS / (pitch * pitch) as usize), Cache::new(KEPT_ERODED));
        let mut world = Self { base, layers: Vec::new(), pitch, finished, eroded, height_range: (0.0, 0.0) };
        for layer in layers {
            world.layers.push(world.fixed(layer.clone(), workers)?);
        }
        Ok(world)
    }

    /// What its kept tiles take, which has a fixed limit.
    pub fn memory_bytes(&self) -> usize {
        let cascades = self.layers.iter().filter_map(|layer| layer.cascade.as_ref());
        self.finished.bytes()
            + self.eroded.bytes()
            + cascades.map(|cascade| cascade.memory_bytes()).sum::<usize>()
    }

    /// `first` and `size` are in the level's cells.
    pub fn patch(
        &self,
        level: u32,
        first: I64Vec2,
        size: USizeVec2,
        threads: usize,
        progress: &Progress,
    ) -> Result<Stage, Cancelled> {
        let (window, quiet) = (Window { first, size }, progress.silenced());
        let block = |window| {
            self.prepare(level, [window].into_iter(), Workers { threads, progress: &quiet })?;
            // Tiles wait for each other, so each is worked out on one thread.
            self.land(self.layers.len(), level, window, Workers { threads: 1, progress: &quiet })
        };
        progress.expect(BLOCKS.tiles_in(window).len() as u64);
        if size.max_element() <= BLOCKS.pitch as usize {
            return block(window).and_then(|stage| progress.advance(1).map(|()| stage));
        }
        BLOCKS
            .assemble_parts(window, |part| block(part).and_then(|stage| progress.advance(1).map(|()| stage)))
    }

    /// The heights of a cell of level 0 and of the three after it, row by row.
    pub(crate) fn quad(&self, first: I64Vec2, threads: usize) -> [f32; 4] {
        let patch = self.patch(0, first, USizeVec2::splat(2), threads, &Progress::default());
        patch.ok().and_then(|patch| patch.heights.values.try_into().ok()).unwrap_or([f32::NAN; 4])
    }

    /// The lowest and the highest ground of the home square and around it, before erosion.
    pub fn height_range(&self) -> (f32, f32) {
        self.height_range
    }

    /// Works out the tiles that some windows need, the coarsest first and those of each level side by side.
    pub(crate) fn prepare(
        &self,
        level: u32,
        windows: impl Iterator<Item = Window>,
        workers: Workers,
    ) -> Result<(), Cancelled> {
        if workers.threads == 1 {
            return Ok(());
        }
        let (depth, alone) = (self.layers.len(), Workers { threads: 1, ..workers });
        let missing =
            |lattice: Lattice, cache: &Cache, depth, level, windows: &mut dyn Iterator<Item = Window>| {
                let all = windows.flat_map(|window| lattice.tiles_in(window));
                let mut tiles: Vec<_> = all.filter(|&place| !cache.has((depth, level, place))).collect();
                tiles.sort_by_key(I64Vec2::to_array);
                tiles.dedup();
                tiles
            };
        let lattice = self.lattice(depth);
        let finished = missing(lattice, &self.finished, depth, level, &mut { windows });
        let last_erosion =
            (1..).zip(&self.layers).filter_map(|(depth, layer)| Some((depth, layer.erosion()?))).last();
        if let Some((depth, erosion)) = last_erosion {
            let (mut windows, mut rounds): (Vec<_>, _) =
                (finished.iter().map(|&place| lattice.window_of(place)).collect(), Vec::new());
            for level in level..erosion.scales as u32 {
                let tiles = missing(ERODED_TILES, &self.eroded, depth, level, &mut windows.into_iter());
                windows = tiles.iter().map(|&place| above(ERODED_TILES.window_of(place))).collect();
                rounds.push((level, tiles));
            }
            for (level, tiles) in rounds.into_iter().rev() {
                for_each_parallel(workers.threads, tiles.into_iter(), |place| {
                    self.eroded_tile(depth, erosion, level, place, alone).map(drop)
                })?;
            }
        }
        for_each_parallel(workers.threads, finished.into_iter(), |place| {
            self.finished_tile(depth, level, place, alone).map(drop)
        })
    }

    fn canvas<'a>(&self, level: u32, window: Window, workers: Workers<'a>) -> Canvas<'a> {
        let stride = f64::from(1 << level);
        let home_cells = (self.base.window.size - 1).as_dvec2() / stride;
        Canvas {
            window,
            cell_size: self.base.cell_size * stride as f32,
            seed: self.base.seed,
            centre: -window.first.as_dvec2(),
            home_cells,
            stride,
            workers,
        }
    }

    fn lattice(&self, depth: usize) -> Lattice {
        // Each slope mask spoils one more ring of cells.
        let slope_masks =
            self.layers[..depth].iter().filter(|layer| layer.mixing.mask == MaskKind::Slope).count();
        Lattice { pitch: self.pitch, fade: 0, margin: slope_masks as i64 }
    }

    /// After the first `depth` layers.
    fn land(&self, depth: usize, level: u32, window: Window, workers: Workers) -> Result<Stage, Cancelled> {
        self.lattice(depth).assemble(window, |place| self.finished_tile(depth, level, place, workers))
    }

    fn finished_tile(
        &self,
        depth: usize,
        level: u32,
        place: I64Vec2,
        workers: Workers,
    ) -> Result<Arc<Stage>, Cancelled> {
        self.finished.get((depth, level, place), || {
            self.tile(depth, level, self.lattice(depth).window_of(place), workers)
        })
    }

    /// The same for a window that is a tile's, since its last bits and its rim depend on where that lies.
    fn tile(&self, depth: usize, level: u32, window: Window, workers: Workers) -> Result<Stage, Cancelled> {
        let canvas = self.canvas(level, window, workers);
        let mut heights = Raster::filled(window.size, 0.0);
        Base { cell_size: canvas.cell_size, ..self.base }.noise().fill(
            window,
            &mut heights.values,
            1,
            workers.progress,
        )?;
        (1..).zip(&self.layers[..depth]).try_fold(Stage { heights, maps: None }, |before, (depth, layer)| {
            let canvas = canvas.for_layer(layer.mixing.seed);
            let Some(erosion) = layer.erosion() else { return layer.apply(&canvas, &before) };
            let Stage { heights, maps } = self.eroded(depth, erosion, level, window, workers)?;
            let (heights, mask) = layer.mixed(&canvas, &before.heights, heights)?;
            let masked = |maps| {
                Arc::new(ErosionMaps::masked(
                    Arc::unwrap_or_clone(maps),
                    mask.as_ref(),
                    layer.mixing.strength,
                ))
            };
            Ok(Stage { heights, maps: maps.map(masked) })
        })
    }

    /// What the erosion layer at `depth` makes, before it is mixed in.
    fn eroded(
        &self,
        depth: usize,
        erosion: &ErosionLayer,
        level: u32,
        window: Window,
        workers: Workers,
    ) -> Result<Stage, Cancelled> {
        let coarsest = erosion.scales as u32 - 1;
        if level > coarsest + 1 {
            // From so far its valleys are too small to see, and each further level would cost four times as much.
            let none = || Raster::filled(window.size, 0.0);
            let maps = Some(Arc::new(ErosionMaps { flow: none(), sediment: none() }));
            return Ok(Stage { maps, ..self.tile(depth - 1, level, window, workers)? });
        }
        if level > coarsest {
            let finer = Window { first: window.first * 2, size: window.size * 2 - 1 };
            let Stage { heights, maps } = self.eroded(depth, erosion, level - 1, finer, workers)?;
            let thinned = |raster: &Raster| workers.cells(window.size, |x, z| raster.at(2 * x, 2 * z));
            let maps = maps.map(|maps| {
                Ok(Arc::new(ErosionMaps { flow: thinned(&maps.flow)?, sediment: thinned(&maps.sediment)? }))
            });
            return Ok(Stage { heights: thinned(&heights)?, maps: maps.transpose()? });
        }
        ERODED_TILES.assemble(window, |place| self.eroded_tile(depth, erosion, level, place, workers))
    }

    fn eroded_tile(
        &self,
        depth: usize,
        erosion: &ErosionLayer,
        level: u32,
        place: I64Vec2,
        workers: Workers,
    ) -> Result<Arc<Stage>, Cancelled> {
        self.eroded.get((depth, level, place), || {
            let (window, scale) = (ERODED_TILES.window_of(place), erosion.scales as u32 - 1 - level);
            let canvas = self.canvas(level, window, workers).for_layer(self.layers[depth - 1].mixing.seed);
            let plain = |level, window| self.tile(depth - 1, level, window, workers).map(|land| land.heights);
            let coarser = (scale > 0).then(|| {
                Ok((
                    self.eroded(depth, erosion, level + 1, above(window), workers)?,
                    plain(level + 1, above(window))?,
                ))
            });
            erosion.make_tile(&canvas, scale, coarser.transpose()?, plain(level, window)?)
        })
    }

    /// Before erosion, over about 4 and 64 times the home square.
    fn survey(terrain: &Terrain, workers: Workers) -> Result<(f32, f32), Cancelled> {
        let world =
            Self::of(terrain.base, terrain.layers.iter().filter(|layer| layer.erosion().is_none()), workers)?;
        let level = (terrain.base.window.size.max_element() / 32).max(1).ilog2();
        let window = Window { first: I64Vec2::splat(-63), size: USizeVec2::splat(127) };
        let range = |level| Ok(world.land(world.layers.len(), level, window, workers)?.heights.range());
        let (near, wide): ((f32, f32), _) = (range(level)?, range(level + 4)?);
        Ok((near.0.min(wide.0), near.1.max(wide.1)))
    }

    /// Settles what a layer would otherwise take from the whole of its terrain.
    fn fixed(&self, mut layer: Layer, workers: Workers) -> Result<Layer, Cancelled> {
        let (depth, cells) = (self.layers.len(), self.base.window.size - 1);
        let home = |level: u32| Window {
            first: -(cells >> (level + 1)).as_i64vec2() - 1,
            size: (cells >> level) + 3,
        };
        match &mut layer.kind {
            LayerKind::Curve(curve) if curve.height_range[0] == curve.height_range[1] => {
                let level = (cells.max_element() / SURVEY_SIDE).max(1).ilog2();
                let (low, high) = self.land(depth, level, home(level), workers)?.heights.range();
                // Noise seldom gets further than this from zero.
                let reach = 0.6 * self.base.noise.amplitude;
                curve.height_range = [low.min(-reach), high.max(reach)];
            }
            LayerKind::Elevation(elevation) => {
                layer.survey = elevation.survey(&self.canvas(0, home(0), workers))?
            }
            LayerKind::Learned(learned) => {
                let seed = self.canvas(0, home(0), workers).for_layer(layer.mixing.seed).seed;
                layer.cascade = Some(learned.cascade(seed));
            }
            LayerKind::Flatten(flatten) => {
                let middle = (self.base.window.first.as_dvec2() + cells.as_dvec2() / 2.0)
                    * f64::from(self.base.cell_size);
                let ground = |place: Vec2| {
                    let first = (place.as_dvec2() / f64::from(self.base.cell_size) + DVec2::splat(0.5))
                        .floor()
                        .as_i64vec2();
                    self.land(depth, 0, Window { first, size: USizeVec2::ONE }, workers)
                        .map_or(0.0, |land| land.heights.values[0])
                };
                layer.footprint = flatten.settled(layer.footprint.shifted(middle.as_vec2()), ground);
                flatten.follows_ground = false;
            }
            _ => {}
        }
        workers.progress.check().map(|()| layer)
    }
}

/// The same square on the level above.
fn above(window: Window) -> Window {
    Window { first: window.first / 2, size: window.size / 2 + 1 }
}
