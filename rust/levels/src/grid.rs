//! A two-dimensional array, and the four sides of a cell.

use glam::{BVec2, IVec2};

/// The steps to the north, east, south and west. A side mask has one bit for each, in this order.
pub const SIDES: [IVec2; 4] = [IVec2::NEG_Y, IVec2::X, IVec2::Y, IVec2::NEG_X];

pub fn side_mask(has_side: impl Fn(usize) -> bool) -> u8 {
    (0..4).map(|side| u8::from(has_side(side)) << side).sum()
}

/// Returns the indices into [`SIDES`] that a side mask holds.
pub fn sides_in(mask: u8) -> impl Iterator<Item = usize> {
    (0..4).filter(move |side| mask >> side & 1 == 1)
}

/// Lists the sides of a mask for an error message.
pub(crate) fn side_names(mask: u8, names: [&str; 4]) -> String {
    sides_in(mask).map(|side| names[side]).collect::<Vec<_>>().join(" and ")
}

#[derive(Clone, Debug, PartialEq)]
pub struct Grid2D<T> {
    size: IVec2,
    cells: Vec<T>,
}

impl Grid2D<bool> {
    /// A cell outside the grid counts as not set.
    pub fn is_set(&self, at: IVec2) -> bool {
        self.get(at) == Some(true)
    }
}

impl<T: Copy> Grid2D<T> {
    pub fn filled(size: IVec2, value: T) -> Self {
        Self { size, cells: vec![value; size.element_product() as usize] }
    }

    pub fn size(&self) -> IVec2 {
        self.size
    }

    /// Returns `None` outside the grid.
    pub fn get(&self, at: IVec2) -> Option<T> {
        (at.cmpge(IVec2::ZERO) & at.cmplt(self.size))
            .all()
            .then(|| self.cells[(at.y * self.size.x + at.x) as usize])
    }

    /// The cell must be inside the grid.
    pub fn set(&mut self, at: IVec2, value: T) {
        self.cells[(at.y * self.size.x + at.x) as usize] = value;
    }

    /// Copies all of `source` into this grid, with its first cell at `first`. It must fit.
    pub fn paste(&mut self, first: IVec2, source: &Self) {
        for (at, value) in source.cells() {
            self.set(first + at, value);
        }
    }

    pub fn map<U>(&self, change: impl FnMut(T) -> U) -> Grid2D<U> {
        Grid2D { size: self.size, cells: self.cells.iter().copied().map(change).collect() }
    }

    /// Returns a copy that is mirrored along the given axes.
    pub fn flipped(&self, axes: BVec2) -> Self {
        let mut flipped = self.clone();
        for (at, value) in self.cells() {
            flipped.set(IVec2::select(axes, self.size - 1 - at, at), value);
        }
        flipped
    }

    /// Iterates over the cells and their values, row by row.
    pub fn cells(&self) -> impl Iterator<Item = (IVec2, T)> + Clone {
        let width = self.size.x;
        let mut next = IVec2::ZERO;
        self.cells.iter().map(move |&value| {
            let at = next;
            next = if at.x + 1 == width { IVec2::new(0, at.y + 1) } else { at + IVec2::X };
            (at, value)
        })
    }

    /// Iterates over the cells that hold a value, row by row.
    pub fn positions_of(&self, wanted: T) -> impl Iterator<Item = IVec2>
    where
        T: PartialEq,
    {
        self.cells().filter(move |(_, value)| *value == wanted).map(|(at, _)| at)
    }

    /// Returns the first matching cell, row by row.
    pub fn find(&self, matches: impl Fn(IVec2, T) -> bool) -> Option<IVec2> {
        self.cells().find(|&(at, value)| matches(at, value)).map(|(at, _)| at)
    }

    /// Marks the open cells that are connected to `start` by their sides.
    pub fn flood_fill(&self, start: IVec2, is_open: impl Fn(T) -> bool) -> Grid2D<bool> {
        let mut reached = Grid2D::filled(self.size, false);
        let mut pending = vec![start];
        while let Some(at) = pending.pop() {
            if reached.get(at) == Some(false) && self.get(at).is_some_and(&is_open) {
                reached.set(at, true);
                pending.extend(SIDES.map(|side| at + side));
            }
        }
        reached
    }

    /// Covers exactly the matching cells with rectangles, greedily. Each is returned as its first cell and
    /// its size.
    pub fn rectangles(&self, matches: impl Fn(T) -> bool) -> Vec<(IVec2, IVec2)> {
        let mut uncovered = self.map(matches);
        let mut rectangles = Vec::new();
        for (first, _) in self.cells() {
            let is_uncovered = |x: i32, y: i32| uncovered.get(first + IVec2::new(x, y)) == Some(true);
            let width = (0..).take_while(|&x| is_uncovered(x, 0)).count() as i32;
            if width > 0 {
                let depth = (0..).take_while(|&y| (0..width).all(|x| is_uncovered(x, y))).count() as i32;
                for index in 0..width * depth {
                    uncovered.set(first + IVec2::new(index % width, index / width), false);
                }
                rectangles.push((first, IVec2::new(width, depth)));
            }
        }
        rectangles
    }
}
