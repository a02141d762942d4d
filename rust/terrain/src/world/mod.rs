//! Land without edges, in which any height is a pure function of the settings and its cell.
//!
//! It is worked out in tiles on a fixed lattice. Level `n` has every 2ⁿth cell. Erosion's tiles overlap and
//! are blended, and each starts from the blended level above it, so the large valleys cross the borders of the small.

mod cache;
mod lattice;

use std::sync::Arc;

use glam::{DVec2, I64Vec2, USizeVec2, Vec2};
use karst_base::{Cancelled, Progress, for_each_parallel};

use self::cache::Cache;
use self::lattice::Lattice;
use crate::erosion::ErosionLayer;
use crate::layers::{Base, Canvas, Layer, LayerKind, MaskKind, Stage};
use crate::noise::Window;
use crate::raster::Workers;
use crate::{ErosionMaps, Raster, Terrain};

/// All even, so that a tile's corners are cells of the level above.
const ERODED_TILES: Lattice = Lattice { pitch: 192, fade: 24, margin: 40 };
const CACHE_BYTES: usize = 160 << 20;
/// A look at the whole of the home square takes a level with about this many cells a side.
const SURVEY_SIDE: usize = 512;

pub struct World {
    base: Base,
    /// None of them depends on the window any more.
    layers: Vec<Layer>,
    cache: Cache,
}

impl World {
    /// An island, a map and a picture lie in the home square: as large as the terrain, around cell (0, 0).
    pub fn new(terrain: &Terrain, progress: &Progress) -> Result<Self, Cancelled> {
        let (base, workers) = (terrain.base, Workers { threads: 1, progress: &progress.silenced() });
        let mut world = Self { base, layers: Vec::new(), cache: Cache::new(CACHE_BYTES) };
        for layer in &terrain.layers {
            world.layers.push(world.fixed(layer.clone(), workers)?);
        }
        Ok(world)
    }

    /// What its kept tiles take, which has a fixed limit.
    pub fn memory_bytes(&self) -> usize {
        self.cache.bytes()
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
        let (window, depth) = (Window { first, size }, self.layers.len());
        // Tiles wait for each other, so each is worked out on one thread.
        let workers = Workers { threads: 1, progress: &progress.silenced() };
        let bands: Vec<_> = (0..size.y).step_by(ERODED_TILES.pitch as usize).collect();
        progress.expect(bands.len() as u64);
        let parts: Vec<_> = bands.iter().map(|_| std::sync::OnceLock::new()).collect();
        for_each_parallel(threads, bands.into_iter().zip(&parts), |(top, part)| {
            let rows = (ERODED_TILES.pitch as usize).min(size.y - top);
            let band = Window { first: window.first + I64Vec2::new(0, top as i64), size: size.with_y(rows) };
            let _ = part.set(self.land(depth, level, band, workers)?);
            progress.advance(1)
        })?;
        let parts: Vec<Stage> = parts.into_iter().filter_map(std::sync::OnceLock::into_inner).collect();
        let joined = |of: fn(&Stage) -> Option<&Raster>| {
            Some(Raster::new(
                size,
                parts.iter().map(|part| Some(&*of(part)?.values)).collect::<Option<Vec<_>>>()?.concat(),
            ))
        };
        let maps = joined(|part| Some(&part.maps.as_ref()?.flow))
            .zip(joined(|part| Some(&part.maps.as_ref()?.sediment)));
        Ok(Stage {
            heights: joined(|part| Some(&part.heights)).expect("every part has heights"),
            maps: maps.map(|(flow, sediment)| Arc::new(ErosionMaps { flow, sediment })),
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

    /// After the first `depth` layers.
    fn land(&self, depth: usize, level: u32, window: Window, workers: Workers) -> Result<Stage, Cancelled> {
        // Each slope mask spoils one more ring of cells.
        let slope_masks =
            self.layers[..depth].iter().filter(|layer| layer.mixing.mask == MaskKind::Slope).count();
        let lattice = Lattice { pitch: 64, fade: 0, margin: slope_masks as i64 };
        let tile = |place| self.tile(depth, level, lattice.window_of(place), workers);
        lattice.assemble(window, |place| {
            self.cache.get((2 * depth, level, place), bytes_of(lattice), || tile(place))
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
            let LayerKind::Erosion(erosion) = &layer.kind else { return layer.apply(&canvas, &before) };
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
        if level > coarsest {
            let finer = Window { first: window.first * 2, size: window.size * 2 - 1 };
            let Stage { heights, maps } = self.eroded(depth, erosion, level - 1, finer, workers)?;
            let thinned = |raster: &Raster| workers.cells(window.size, |x, z| raster.at(2 * x, 2 * z));
            let maps = maps.map(|maps| {
                Ok(Arc::new(ErosionMaps { flow: thinned(&maps.flow)?, sediment: thinned(&maps.sediment)? }))
            });
            return Ok(Stage { heights: thinned(&heights)?, maps: maps.transpose()? });
        }
        let tile = |place| {
            let canvas = self
                .canvas(level, ERODED_TILES.window_of(place), workers)
                .for_layer(self.layers[depth - 1].mixing.seed);
            let above = Window { first: canvas.window.first / 2, size: canvas.size() / 2 + 1 };
            let plain = |level, window| self.tile(depth - 1, level, window, workers).map(|land| land.heights);
            let coarser = (level < coarsest).then(|| {
                Ok((self.eroded(depth, erosion, level + 1, above, workers)?, plain(level + 1, above)?))
            });
            erosion.make_tile(&canvas, coarsest - level, coarser.transpose()?, plain(level, canvas.window)?)
        };
        ERODED_TILES.assemble(window, |place| {
            self.cache.get((2 * depth - 1, level, place), bytes_of(ERODED_TILES), || tile(place))
        })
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

/// With its two maps.
fn bytes_of(lattice: Lattice) -> usize {
    3 * lattice.side().pow(2) * size_of::<f32>()
}
