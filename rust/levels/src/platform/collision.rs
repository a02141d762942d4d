//! The tiles of a level as bit sets, which is how the solver reads them.

use glam::IVec2;

use crate::grid::Grid2D;

/// The bit of a window that holds the cell at its middle.
pub(super) const WINDOW_CENTER: i32 = 32;

/// The effect that a tile has on a body.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Surface {
    pub is_solid: bool,
    /// A one-way tile supports a body that comes from above, and lets any other pass.
    pub is_one_way: bool,
    pub is_ladder: bool,
    /// A route never enters a hazard or stands on one.
    pub is_hazard: bool,
}

/// A set of cells, from which a window of 64 in a row can be read at once.
pub(super) struct BitGrid {
    size: IVec2,
    /// The number of words in a row, including one word of padding at each end.
    stride: usize,
    words: Vec<u64>,
}

impl BitGrid {
    fn from_fn(size: IVec2, has: impl Fn(IVec2) -> bool) -> Self {
        let stride = (size.x as usize).div_ceil(64) + 2;
        let mut words = vec![0; stride * size.y as usize];
        for (y, row) in (0..).zip(words.chunks_exact_mut(stride)) {
            for x in 0..size.x {
                row[x as usize / 64 + 1] |= u64::from(has(IVec2::new(x, y))) << (x % 64);
            }
        }
        Self { size, stride, words }
    }

    /// Returns the 64 cells around `at`, which is in bit `WINDOW_CENTER`. The window is empty if `at` is
    /// outside.
    pub fn window(&self, at: IVec2) -> u64 {
        if !(at.cmpge(IVec2::ZERO) & at.cmplt(self.size)).all() {
            return 0;
        }
        let first = (at.x + 64 - WINDOW_CENTER) as usize;
        let word = at.y as usize * self.stride + first / 64;
        ((u128::from(self.words[word + 1]) << 64 | u128::from(self.words[word])) >> (first % 64)) as u64
    }

    pub fn has(&self, at: IVec2) -> bool {
        self.window(at) >> WINDOW_CENTER & 1 == 1
    }
}

/// A level's collision for a body of one height. A body's cell is the one that holds its feet.
pub struct CollisionMap {
    pub(super) surfaces: Grid2D<Surface>,
    pub(super) solid: BitGrid,
    /// The cells that are solid or hazards.
    pub(super) blocked: BitGrid,
    pub(super) one_way: BitGrid,
    pub(super) standing: BitGrid,
    /// The cells in which the body can stand or hold a ladder.
    pub(super) resting: BitGrid,
}

impl CollisionMap {
    pub(super) fn new(surfaces: Grid2D<Surface>, body_rows: i32) -> Self {
        let size = surfaces.size();
        let at = |cell: IVec2| surfaces.get(cell).unwrap_or_default();
        let blocked = BitGrid::from_fn(size, |cell| at(cell).is_solid || at(cell).is_hazard);
        let fits = |cell: IVec2| (0..body_rows).all(|row| !blocked.has(cell - IVec2::Y * row));
        let supports = |floor: Surface| (floor.is_solid || floor.is_one_way) && !floor.is_hazard;
        let standing = BitGrid::from_fn(size, |cell| supports(at(cell + IVec2::Y)) && fits(cell));
        Self {
            solid: BitGrid::from_fn(size, |cell| at(cell).is_solid && !at(cell).is_hazard),
            one_way: BitGrid::from_fn(size, |cell| at(cell).is_one_way),
            resting: BitGrid::from_fn(size, |cell| (at(cell).is_ladder && fits(cell)) || standing.has(cell)),
            standing,
            blocked,
            surfaces,
        }
    }

    pub(super) fn is_ladder(&self, cell: IVec2) -> bool {
        self.surfaces.get(cell).is_some_and(|surface| surface.is_ladder)
    }

    /// Returns where a body that is dropped here comes to rest, unless it meets a hazard or leaves the map.
    pub fn rest_below(&self, cell: IVec2) -> Option<IVec2> {
        let column = (cell.y.max(0)..self.surfaces.size().y).map(|y| IVec2::new(cell.x, y));
        column.take_while(|&at| !self.blocked.has(at)).find(|&at| self.resting.has(at))
    }
}
