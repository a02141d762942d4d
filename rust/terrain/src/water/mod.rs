//! Rivers, lakes and the sea. They are a pure function of their settings, the layers and the stamps.
//!
//! Water finds its way on a coarse grid: hollows fill, each node drains to a lower one, and a river runs where enough
//! land drains. Finite land is one such grid. Endless land has a grid for each tile, with a margin as wide as any of those
//! steps can reach, so that two tiles agree along their border.

mod drainage;
mod grid;
mod hollows;
mod lakes;
mod map;
mod mesh;
mod placed;
mod rivers;
mod settings;

use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex};

use glam::{DVec2, DVec3, I64Vec2, USizeVec2};
use karst_base::{Cancelled, lock};
use lru::LruCache;

pub(crate) use self::map::{WaterMap, WaterSample};
pub use self::mesh::{PATTERN_PERIOD, WaterMesh, WaterVertex};
use self::placed::{Bowl, CourseNode, course_of};
pub use self::settings::{DrawnRiver, PlacedLake, WaterSettings};
use crate::noise::Window;
use crate::raster::Workers;
use crate::sampler::Sampler;

/// The nodes are about this many metres apart on finite land, and on endless land.
const FINITE_SPACING: f32 = 4.0;
const ENDLESS_SPACING: f32 = 16.0;
/// Finite land has at most about this many nodes along a side.
const MAX_FINITE_NODES: f64 = 512.0;
/// A river of finite land has its full size once this share of the land drains through it.
const FULL_SHARE: f32 = 0.4;
/// On endless land that takes this many nodes, or a course of this many.
const FULL_AREA: f32 = 6000.0;
const FULL_LENGTH: u32 = 112;
/// A lake of endless land is at most this many nodes wide.
const WIDEST_LAKE: u32 = 64;
const TILE_NODES: i64 = 256;
const CACHED_TILES: NonZeroUsize = NonZeroUsize::new(36).unwrap();

/// The thread that computes a map holds its lock, so none is computed twice.
type MapSlot = Arc<Mutex<Option<Arc<WaterMap>>>>;

/// How a reader gets a map that is not cached.
#[derive(Clone, Copy)]
pub(crate) enum CacheMissPolicy<'a> {
    Computing(Workers<'a>),
    /// It gets [`Cancelled`] instead.
    Cached,
}

pub struct Water {
    pub settings: WaterSettings,
    /// The layers and the stamps.
    ground: Sampler,
    /// The nodes are the vertices of this level.
    level: u32,
    full_area: f32,
    full_length: u32,
    widest_lake: u32,
    bowls: Vec<Bowl>,
    courses: Vec<Vec<CourseNode>>,
    maps: Mutex<LruCache<I64Vec2, MapSlot>>,
}

impl Water {
    pub(crate) fn new(
        settings: &WaterSettings,
        ground: Sampler,
        workers: Workers,
    ) -> Result<Self, Cancelled> {
        let level_for = |cells: f64| ((1.4 * cells) as u64).max(2).ilog2();
        let metres_to_level = |metres: f32| level_for((metres / ground.cell_size).into());
        let cells = ground.extent.limits[1];
        let (level, full_area, full_length, widest_lake) = if ground.extent.is_bounded {
            let level =
                metres_to_level(FINITE_SPACING).min(3).max(level_for(cells.max_element() / MAX_FINITE_NODES));
            (
                level,
                FULL_SHARE * (cells / f64::from(1 << level) + 1.0).element_product() as f32,
                u32::MAX,
                u32::MAX,
            )
        } else {
            let level = metres_to_level(ENDLESS_SPACING).min(6);
            let widest = settings.lake_max_size / (ground.cell_size * (1 << level) as f32);
            (level, FULL_AREA, FULL_LENGTH, (widest as u32).clamp(4, WIDEST_LAKE))
        };
        let read_level = if ground.extent.is_bounded { 0 } else { level };
        let bowls: Vec<_> = settings
            .lakes
            .iter()
            .map(|lake| Bowl::new(lake, &ground, read_level, f64::from(1 << level), workers))
            .collect::<Result<_, _>>()?;
        let courses = settings
            .rivers
            .iter()
            .map(|river| course_of(river, &bowls, &ground, level, workers))
            .collect::<Result<_, _>>()?;
        let maps = Mutex::new(LruCache::new(CACHED_TILES));
        let water = Self {
            settings: settings.clone(),
            ground,
            level,
            full_area,
            full_length,
            widest_lake,
            bowls,
            courses,
            maps,
        };
        if water.ground.extent.is_bounded {
            water.map(I64Vec2::ZERO, CacheMissPolicy::Computing(workers))?;
        }
        Ok(water)
    }

    /// Coarser land than this has only the sea, since it spans too many tiles.
    pub(crate) fn coarsest_level(&self) -> u32 {
        if self.ground.extent.is_bounded { u32::MAX } else { self.level + 1 }
    }

    /// Returns the column or the row of the tile that a line of world cells belongs to.
    pub(crate) fn tile_of(&self, line: i64) -> i64 {
        if self.ground.extent.is_bounded {
            0
        } else {
            ((line >> self.level) + TILE_NODES / 2).div_euclid(TILE_NODES)
        }
    }

    pub(crate) fn map(&self, tile: I64Vec2, reading: CacheMissPolicy) -> Result<Arc<WaterMap>, Cancelled> {
        let slot = Arc::clone(lock(&self.maps).get_or_insert(tile, MapSlot::default));
        // Finite land has had its one map from the start, so its lock is never held for long.
        let known = if self.ground.extent.is_bounded {
            lock(&slot).clone()
        } else {
            slot.try_lock().ok().and_then(|map| map.clone())
        };
        if let Some(map) = known {
            return Ok(map);
        }
        let CacheMissPolicy::Computing(workers) = reading else { return Err(Cancelled) };
        let workers = Workers { progress: &workers.progress.uncounted(), ..workers };
        let (window, margin) = self.window_of(tile);
        // Other threads may wait for the lock, so all that runs in parallel is done before it is taken.
        self.ground.prefetch(self.level, &[window], workers)?;
        let mut map = lock(&slot);
        if map.is_none() {
            *map = Some(Arc::new(WaterMap::new(self, window, margin, Workers { threads: 1, ..workers })?));
        }
        map.clone().ok_or(Cancelled)
    }

    fn window_of(&self, tile: I64Vec2) -> (Window, usize) {
        if self.ground.extent.is_bounded {
            let last = self.ground.extent.limits[1].as_usizevec2();
            return (
                Window {
                    first: I64Vec2::ZERO,
                    size: ((last + (1 << self.level >> 1)) >> self.level) + 1_usize,
                },
                0,
            );
        }
        let margin = (self.full_length + 3 * self.widest_lake + 8) as usize;
        let own =
            Window { first: tile * TILE_NODES - TILE_NODES / 2, size: USizeVec2::splat(TILE_NODES as usize) };
        (own.grown(margin), margin)
    }

    pub(crate) fn sample(&self, map: &WaterMap, cell: I64Vec2, ground: f32) -> WaterSample {
        map.sample(cell, self.bowls.iter().fold(ground, |ground, bowl| bowl.dig(cell.as_dvec2(), ground)))
    }

    /// Lists the pieces of all rivers that begin within a rectangle of world cells. Each end has its cell in X and Z, and
    /// the height of the water in Y.
    ///
    /// Only tests use this.
    #[doc(hidden)]
    pub fn river_segments(&self, [low, high]: [DVec2; 2]) -> Vec<[DVec3; 2]> {
        let progress = karst_base::Progress::default();
        let reading = CacheMissPolicy::Computing(Workers { threads: 1, progress: &progress });
        let tile_at = |cell: DVec2| cell.floor().as_i64vec2().map(|line| self.tile_of(line));
        let [first, last] = [low, high].map(tile_at);
        let mut all = Vec::new();
        for tile in (first.y..=last.y).flat_map(|z| (first.x..=last.x).map(move |x| I64Vec2::new(x, z))) {
            let Ok(map) = self.map(tile, reading) else { continue };
            for segment in &map.segments {
                let cells = segment.ends.map(|end| end.place.as_dvec2() + map.origin.as_dvec2());
                if cells[0] == cells[0].clamp(low, high) && tile_at(cells[0]) == tile {
                    all.push(
                        [0, 1].map(|end| {
                            DVec3::new(cells[end].x, segment.ends[end].level.into(), cells[end].y)
                        }),
                    );
                }
            }
        }
        all
    }
}
