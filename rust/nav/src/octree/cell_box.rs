//! A box of whole cells.

use glam::{DVec3, IVec3};

use super::{Brick, cells_between, word_and_bit};
use crate::geometry::Bounds;

/// The cells from `low` to `high`, both included.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CellBox {
    pub low: IVec3,
    pub high: IVec3,
}

impl CellBox {
    pub fn of_cell(cell: IVec3) -> Self {
        Self { low: cell, high: cell }
    }

    /// Returns the cells that a box in frame space reaches into. It may be infinite.
    pub fn around(bounds: Bounds, cell_size: DVec3) -> Self {
        let cell = |corner: DVec3| {
            (corner / cell_size).floor().clamp(DVec3::splat(-1e6), DVec3::splat(1e6)).as_ivec3()
        };
        Self { low: cell(bounds.low), high: cell(bounds.high) }
    }

    /// Returns a box around the cells in which two bricks for one block differ.
    pub fn of_difference(block: IVec3, before: &Brick, after: &Brick) -> Option<Self> {
        let differs = |cell: &IVec3| {
            let (word, bit) = word_and_bit(*cell);
            (before[word] ^ after[word]) & bit != 0
        };
        (before != after).then(|| {
            cells_between(block * 8, block * 8 + 7).filter(differs).map(Self::of_cell).reduce(Self::merged)
        })?
    }

    pub fn merged(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    pub fn grown(self, by: IVec3) -> Self {
        Self { low: self.low - by, high: self.high + by }
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.low.cmple(other.high).all() && other.low.cmple(self.high).all()
    }
}
