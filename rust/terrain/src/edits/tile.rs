//! A square of edits.

use glam::{I64Vec2, Vec2};

use super::EditKinds;
use super::paint::Paint;
use crate::change::CellRect;

/// A tile has this many vertices, and as many quads, along each side.
pub const SIDE: i64 = 32;
pub const AREA: usize = (SIDE * SIDE) as usize;

/// A tile's row and then its column, so that tiles sort row by row.
pub type TileKey = [i64; 2];

pub fn key_of(cell: I64Vec2) -> TileKey {
    [cell.y.div_euclid(SIDE), cell.x.div_euclid(SIDE)]
}

pub fn first_cell([row, column]: TileKey) -> I64Vec2 {
    I64Vec2::new(column, row) * SIDE
}

pub fn corners(key: TileKey) -> CellRect {
    [first_cell(key), first_cell(key) + SIDE].map(|corner| corner.as_dvec2())
}

/// What has been done to one scattered thing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct InstanceEdit {
    /// This tells the scatters of one terrain apart.
    pub scatter: u64,
    pub id: u64,
    /// For one that was added, its place in cells from the tile's first.
    pub added_at: Option<Vec2>,
    pub is_removed: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct EditTile {
    /// The metres that are added to each vertex, row by row. This is `None` if all are zero.
    pub heights: Option<Box<[f32; AREA]>>,
    /// Each row has a bit for each quad that is a hole.
    pub holes: [u32; SIDE as usize],
    /// These are sorted by scatter and id.
    pub instances: Vec<InstanceEdit>,
    /// This is indexed by `PaintKind`.
    pub paint: [Paint; 2],
}

impl EditTile {
    pub fn is_empty(&self) -> bool {
        self.heights.is_none() && !self.has_holes() && self.instances.is_empty() && !self.has_paint()
    }

    pub fn has_paint(&self) -> bool {
        self.paint.iter().any(|paint| !paint.0.is_empty())
    }

    pub fn has_holes(&self) -> bool {
        self.holes != [0; SIDE as usize]
    }

    /// Tells in what two tiles differ.
    pub fn differences(&self, other: &Self) -> EditKinds {
        EditKinds {
            ground: self.heights != other.heights || self.holes != other.holes,
            instances: self.instances != other.instances,
            cover: self.paint != other.paint,
        }
    }

    pub fn memory_bytes(&self) -> usize {
        let paint = self.paint.iter().map(|paint| paint.0.len() * AREA).sum::<usize>();
        size_of::<Self>()
            + paint
            + self.heights.as_deref().map_or(0, size_of_val)
            + size_of_val(&*self.instances)
    }
}
