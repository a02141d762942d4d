//! Runs of free cells in a column. On a walking grid, each lies over one floor.

use glam::{IVec2, IVec3};

use super::{Leaf, Octree, word_and_bit};

/// The free cells of one column from layer `low` to layer `high`, both included.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Band {
    pub column: IVec2,
    pub low: i32,
    pub high: i32,
}

impl Band {
    pub fn lowest_cell(self) -> IVec3 {
        IVec3::new(self.column.x, self.low, self.column.y)
    }
}

/// Lists the whole of each band that has a cell from layer `low` to layer `high`, from the lowest up.
pub(crate) fn bands_between(tree: &Octree, column: IVec2, low: i32, high: i32) -> Vec<Band> {
    let cell = |y: i32| IVec3::new(column.x, y, column.y);
    let mut bands = Vec::new();
    let mut y = low.max(0);
    while y <= high && tree.contains(cell(y)) {
        let (word, bit) = word_and_bit(cell(y));
        match tree.leaf_at(cell(y)) {
            (cube, Leaf::Solid) => y = cube.last().y + 1,
            (_, Leaf::Mixed(brick)) if brick[word] & bit != 0 => y += 1,
            _ => {
                let is_free = |y: &i32| !tree.is_solid(cell(*y));
                let low = (0..y).rev().take_while(is_free).last().unwrap_or(y);
                let high = (y + 1..).take_while(is_free).last().unwrap_or(y);
                bands.push(Band { column, low, high });
                y = high + 2;
            }
        }
    }
    bands
}

/// Lists the bands of a tile of 8×8 columns.
pub(crate) fn bands_in_tile(tree: &Octree, tile: IVec2) -> impl Iterator<Item = Band> {
    let columns = (0..64).map(move |index| tile * 8 + IVec2::new(index & 7, index >> 3));
    columns.flat_map(|column| bands_between(tree, column, 0, i32::MAX))
}
