//! Tiles as the solver sees them.

use glam::IVec2;

use crate::Grid;

/// The column of a window's bits that is its middle.
pub(super) const MIDDLE: i32 = 32;

/// What a tile does to a body.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Surface {
    pub is_solid: bool,
    /// It carries a body that comes from above, and stops no other.
    pub is_one_way: bool,
    pub is_ladder: bool,
    /// It is neither entered nor stood on.
    pub is_hazard: bool,
}

/// A set of cells, of which 64 in a row are read at once.
pub(super) struct Bits {
    size: IVec2,
    /// Each row has a spare word at either end.
    stride: usize,
    words: Vec<u64>,
}

impl Bits {
    fn of(size: IVec2, has: impl Fn(IVec2) -> bool) -> Self {
        let stride = (size.x as usize).div_ceil(64) + 2;
        let mut words = vec![0; stride * size.y as usize];
        for (y, row) in (0..).zip(words.chunks_exact_mut(stride)) {
            (0..size.x)
                .for_each(|x| row[x as usize / 64 + 1] |= u64::from(has(IVec2::new(x, y))) << (x % 64));
        }
        Self { size, stride, words }
    }

    /// With `at` in bit `MIDDLE`. It is empty around a cell that is outside.
    pub fn window(&self, at: IVec2) -> u64 {
        if !(at.cmpge(IVec2::ZERO) & at.cmplt(self.size)).all() {
            return 0;
        }
        let first = (at.x + 64 - MIDDLE) as usize;
        let word = at.y as usize * self.stride + first / 64;
        ((u128::from(self.words[word + 1]) << 64 | u128::from(self.words[word])) >> (first % 64)) as u64
    }

    pub fn has(&self, at: IVec2) -> bool {
        self.window(at) >> MIDDLE & 1 == 1
    }
}

/// A map for a body of one height. A body is at the cell that holds its feet.
pub struct Terrain {
    pub(super) surfaces: Grid<Surface>,
    pub(super) solid: Bits,
    /// Solid or a hazard.
    pub(super) blocked: Bits,
    pub(super) one_way: Bits,
    pub(super) standing: Bits,
    /// Where it can stand or hold a ladder.
    pub(super) resting: Bits,
}

impl Terrain {
    pub(super) fn new(surfaces: Grid<Surface>, body_rows: i32) -> Self {
        let (size, at) = (surfaces.size(), |cell: IVec2| surfaces.get(cell).unwrap_or_default());
        let blocked = Bits::of(size, |cell| at(cell).is_solid || at(cell).is_hazard);
        let fits = |cell: IVec2| (0..body_rows).all(|row| !blocked.has(cell - IVec2::Y * row));
        let carries = |floor: Surface| (floor.is_solid || floor.is_one_way) && !floor.is_hazard;
        let standing = Bits::of(size, |cell| carries(at(cell + IVec2::Y)) && fits(cell));
        Self {
            solid: Bits::of(size, |cell| at(cell).is_solid && !at(cell).is_hazard),
            one_way: Bits::of(size, |cell| at(cell).is_one_way),
            resting: Bits::of(size, |cell| (at(cell).is_ladder && fits(cell)) || standing.has(cell)),
            standing,
            blocked,
            surfaces,
        }
    }

    pub(super) fn is_ladder(&self, cell: IVec2) -> bool {
        self.surfaces.get(cell).is_some_and(|surface| surface.is_ladder)
    }

    /// Where a body that is dropped here comes to rest, unless it meets a hazard or leaves the map.
    pub fn rest_below(&self, cell: IVec2) -> Option<IVec2> {
        let column = (cell.y.max(0)..self.surfaces.size().y).map(|y| IVec2::new(cell.x, y));
        column.take_while(|&at| !self.blocked.has(at)).find(|&at| self.resting.has(at))
    }
}
