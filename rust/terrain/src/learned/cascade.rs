//! The levels of one seed's land, in tiles that are kept for their neighbours.

use std::sync::Arc;

use glam::{DVec2, I64Vec2, USizeVec2};
use karst_base::{Cancelled, derive_seed, for_each_parallel, mix};

use super::{LATENTS, MARGIN, TOP, TerrainModel, drained};
use crate::Raster;
use crate::canvas::Canvas;
use crate::channels::{Channels, Selection};
use crate::erosion::ErosionLayer;
use crate::noise::{NoiseSettings, Window};
use crate::raster::Workers;
use crate::tiles::{Lattice, TileCache, TileKey};

/// These tiles take up to 50 MB.
const CACHED_TILES: usize = 768;

#[derive(Clone, Copy)]
enum Step {
    Eroded,
    Refined,
    Drained,
}

pub struct Cascade {
    model: Arc<TerrainModel>,
    seed: u64,
    drains: bool,
    tiles: TileCache,
}

impl Step {
    /// A window grows by a tile at each step, so the coarse levels have small ones, or they would never shrink.
    /// The network's borders are even, and so lie on samples of the level above.
    fn lattice(self, level: u32) -> Lattice {
        let (pitch, fade, margin) = match (self, level) {
            (Self::Eroded, _) => (64, 8, 16),
            (Self::Refined, 0) => (128, 0, 0),
            (Self::Refined, _) => (64, 0, 0),
            (Self::Drained, 0) => (64, 6, 16),
            (Self::Drained, _) => (48, 4, 14),
        };
        Lattice { pitch, fade, margin }
    }

    /// The level and the window that a tile is made from.
    fn source(self, level: u32, place: I64Vec2) -> (u32, Window) {
        let window = self.lattice(level).window_of(place);
        match self {
            Self::Refined => {
                (level + 1, Window { first: window.first / 2, size: window.size / 2 }.grown(MARGIN))
            }
            _ => (level, window),
        }
    }
}

impl Cascade {
    /// Unless it `drains`, there is nothing but noise and the network.
    pub fn new(model: Arc<TerrainModel>, seed: u64, drains: bool) -> Self {
        Self { model, seed, drains, tiles: TileCache::new(CACHED_TILES) }
    }

    pub fn cache_bytes(&self) -> usize {
        self.tiles.memory_bytes()
    }

    /// A sample has the same value in any window that holds it.
    pub fn land(&self, level: u32, window: Window, workers: Workers) -> Result<Raster, Cancelled> {
        match (level, self.drains) {
            (..TOP, true) => self.assembled(Step::Drained, level, window, workers),
            (..TOP, false) => self.assembled(Step::Refined, level, window, workers),
            (TOP, true) => self.assembled(Step::Eroded, level, window, workers),
            (_, true) if level == TOP + 1 => {
                let top =
                    self.land(TOP, Window { first: window.first * 2, size: window.size * 2 }, workers)?;
                workers.cells(window.size, |x, z| top.at(2 * x, 2 * z))
            }
            // From so far the valleys are too small to see.
            _ => {
                Ok(self.noise(&self.canvas(level, window, workers))?.map(|height| height * self.model.relief))
            }
        }
    }

    /// A sample of the top level counts as a metre.
    fn canvas<'a>(&self, level: u32, window: Window, workers: Workers<'a>) -> Canvas<'a> {
        let stride = (1_u64 << (level - TOP)) as f64;
        let centre = -window.first.as_dvec2();
        Canvas {
            window,
            cell_size: stride as f32,
            seed: self.seed,
            centre,
            home_cells: DVec2::ONE,
            stride,
            workers,
        }
    }

    fn noise(&self, canvas: &Canvas) -> Result<Raster, Cancelled> {
        // Real ranges are nearly as high between two valleys as they are above the plain.
        canvas.noise(&NoiseSettings { persistence: 0.9, ..NoiseSettings::unit(1.0 / 48.0, 5) }, "ranges", 0)
    }

    fn assembled(
        &self,
        step: Step,
        level: u32,
        window: Window,
        workers: Workers,
    ) -> Result<Raster, Cancelled> {
        let lattice = step.lattice(level);
        let alone = Workers { threads: 1, ..workers };
        if workers.threads != 1 {
            let mut missing = lattice.tiles_in(window);
            missing.retain(|&place| !self.tiles.contains(TileKey { step: step as usize, level, place }));
            // All that they are made from comes first, so that no thread waits for another.
            let sources = missing.iter().map(|&place| step.source(level, place));
            if let Some((above, whole)) = sources.reduce(|(above, a), (_, b)| (above, a.joined(b))) {
                self.input(step, above, whole, workers)?;
            }
            for_each_parallel(workers.threads, missing.into_iter(), |place| {
                self.tile(step, level, place, alone).map(drop)
            })?;
        }
        Ok(lattice
            .assemble(window, Selection::HEIGHTS, |place| self.tile(step, level, place, alone))?
            .into_heights())
    }

    fn input(&self, step: Step, level: u32, window: Window, workers: Workers) -> Result<Raster, Cancelled> {
        match step {
            Step::Eroded => self.noise(&self.canvas(level, window, workers)),
            Step::Refined => self.land(level, window, workers),
            Step::Drained => self.assembled(Step::Refined, level, window, workers),
        }
    }

    fn tile(&self, step: Step, level: u32, place: I64Vec2, workers: Workers) -> Result<Channels, Cancelled> {
        let key = TileKey { step: step as usize, level, place };
        self.tiles.get_or_compute(key, step.lattice(level).window_of(place), || {
            workers.progress.check()?;
            let (above, window) = step.source(level, place);
            let input = self.input(step, above, window, workers)?;
            let heights = match step {
                Step::Eroded => {
                    let erosion =
                        ErosionLayer { hardness_frequency: 0.08, deposition: 0.0, ..ErosionLayer::default() };
                    let eroded = erosion.erode_tile(&self.canvas(level, window, workers), 0, None, input)?;
                    eroded.into_heights().map(|height| height * self.model.relief)
                }
                Step::Refined => {
                    let seed = derive_seed(self.seed, "latents") ^ u64::from(level);
                    let latents = |x, z| latents(seed, window.first + USizeVec2::new(x, z).as_i64vec2());
                    self.model.refine(level, &input, latents)
                }
                Step::Drained => drained(input, level, workers)?,
            };
            Ok(heights.into())
        })
    }
}

/// Draws numbers that are spread evenly from −1 to 1.
fn latents(seed: u64, sample: I64Vec2) -> [f32; LATENTS] {
    let bits = mix(mix(mix(seed) ^ sample.x as u64) ^ sample.y as u64);
    std::array::from_fn(|index| f32::from((bits >> (16 * index)) as i16) / 32_768.0)
}
