//! Land in squares that get coarser with distance, after Strugar's CDLOD (2009).
//!
//! A chunk of each level has the same number of cells, which are twice as wide as those of the level below. Toward
//! the end of its level's reach, a chunk's vertices slide onto the surface of the level above, so that nothing is
//! seen to change when that takes over.

mod batches;
mod collider_planner;
mod grid;
mod indices;
mod mesh;
mod replacements;
pub mod squares;
mod view_planner;

use glam::{DVec2, I64Vec2};
use karst_base::{SettingError, check_above_zero};

pub use self::batches::build_tiles;
pub use self::collider_planner::{ColliderPlanner, TrackedBody};
pub use self::mesh::{Attributes, ChunkMesh, Family, cave_surface, mesh_family};
pub use self::replacements::{Parts, Replacement, Replacements};
pub use self::view_planner::{ViewPlanner, Viewer};
use crate::{ChangedArea, Landscape};

/// The bytes of a mesh's buffer.
pub type MeshBuffer = std::sync::Arc<Vec<u32>>;

pub const MAX_LEVELS: usize = 16;
/// A level reaches this many of its own chunks far. With fewer, a level could begin to slide while it still touches the one below.
const REACH: f64 = 5.0;
const MAX_VIEW_CELLS: f32 = 1_000_000.0;

/// A square on its level's lattice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tile {
    pub level: u32,
    pub place: I64Vec2,
}

impl Tile {
    pub fn parent(self) -> Self {
        Self { level: self.level + 1, place: self.place >> 1 }
    }

    /// Lists the four tiles of the level below, row by row.
    pub fn children(self) -> [Self; 4] {
        [0, 1, 2, 3].map(|index| Self {
            level: self.level - 1,
            place: self.place * 2 + I64Vec2::new(index & 1, index >> 1),
        })
    }
}

/// Which tiles there are, and how far each level is shown. All lengths are in the land's cells.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TileLayout {
    /// The side of a tile of level 0.
    pub side: f64,
    /// The reach of level 0. It doubles with each level.
    pub reach: f64,
    pub top: u32,
    /// The reach of the top level.
    pub view: f64,
    pub limits: [DVec2; 2],
}

impl TileLayout {
    pub fn check(chunk_size: i64, view_distance: f32, cell_size: f32) -> Result<(), SettingError> {
        if ![16, 32, 64, 128].contains(&chunk_size) {
            return Err(SettingError(format!("chunk_size is {chunk_size}, but must be 16, 32, 64 or 128")));
        }
        check_above_zero("view_distance", view_distance, MAX_VIEW_CELLS * cell_size).map(drop)
    }

    /// Bounded land is seen whole, whatever the distance. The numbers must have passed [`Self::check`].
    pub fn of_chunks(land: &Landscape, chunk_size: i64, view_distance: f32) -> Self {
        let side = chunk_size as f64;
        let view = f64::from(view_distance / land.cell_size());
        let layout = Self { side, reach: REACH * side, top: 0, view, limits: land.limits() };
        if land.is_bounded() {
            Self { view: f64::INFINITY, ..layout }.stacked_to(layout.limits[1].max_element() / (2.0 * side))
        } else {
            layout.stacked_to(view / layout.reach)
        }
    }

    /// Adds as many levels as it takes for the reach to grow `times` as large.
    pub(crate) fn stacked_to(self, times: f64) -> Self {
        Self {
            top: (0..MAX_LEVELS as u32 - 1).take_while(|&level| f64::from(1 << level) < times).count() as u32,
            ..self
        }
    }

    pub fn reach_of(&self, level: u32) -> f64 {
        if level == self.top { self.view } else { self.reach * f64::from(1 << level) }
    }

    fn side_of(&self, level: u32) -> f64 {
        self.side * f64::from(1 << level)
    }

    /// A tile's first corner and its last, cut to the land.
    pub fn corners(&self, tile: Tile) -> [DVec2; 2] {
        [0, 1].map(|end| {
            ((tile.place + end).as_dvec2() * self.side_of(tile.level)).clamp(self.limits[0], self.limits[1])
        })
    }

    /// Tells whether a change outdates a tile that reads the land on `land_level`, and perhaps on the level above that.
    pub fn is_touched(&self, tile: Tile, land_level: u32, area: &ChangedArea) -> bool {
        area.touches(self.corners(tile), land_level + 1)
    }

    pub fn has_land(&self, tile: Tile) -> bool {
        let [low, high] = self.corners(tile);
        low.cmplt(high).all()
    }

    pub fn distance(&self, tile: Tile, from: DVec2) -> f64 {
        let [low, high] = self.corners(tile);
        from.distance(from.clamp(low, high))
    }

    /// Lists the tiles of a level that have land within `reach` of a place, row by row.
    pub fn tiles_near(&self, level: u32, from: DVec2, reach: f64) -> impl Iterator<Item = Tile> {
        let [low, high] = [from - reach, from + reach].map(|corner| {
            (corner.max(self.limits[0]).min(self.limits[1]) / self.side_of(level)).floor().as_i64vec2()
        });
        let all = (low.y..=high.y).flat_map(move |z| (low.x..=high.x).map(move |x| I64Vec2::new(x, z)));
        all.map(move |place| Tile { level, place })
            .filter(move |&tile| self.distance(tile, from) < reach && self.has_land(tile))
    }
}
