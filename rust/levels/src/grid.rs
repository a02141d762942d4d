//! A rectangle of cells.

use glam::{BVec2, IVec2};

/// North, east, south and west. A set of them has a bit for each.
pub const SIDES: [IVec2; 4] = [IVec2::NEG_Y, IVec2::X, IVec2::Y, IVec2::NEG_X];

#[derive(Clone, Debug, PartialEq)]
pub struct Grid<T> {
    size: IVec2,
    cells: Vec<T>,
}

impl<T: Copy> Grid<T> {
    pub fn filled(size: IVec2, value: T) -> Self {
        Self { size, cells: vec![value; size.element_product() as usize] }
    }

    pub fn size(&self) -> IVec2 {
        self.size
    }

    /// `None` outside.
    pub fn get(&self, at: IVec2) -> Option<T> {
        (at.cmpge(IVec2::ZERO) & at.cmplt(self.size))
            .all()
            .then(|| self.cells[(at.y * self.size.x + at.x) as usize])
    }

    /// It must be inside.
    pub fn set(&mut self, at: IVec2, value: T) {
        self.cells[(at.y * self.size.x + at.x) as usize] = value;
    }

    pub fn map<U>(&self, change: impl FnMut(T) -> U) -> Grid<U> {
        Grid { size: self.size, cells: self.cells.iter().copied().map(change).collect() }
    }

    /// Mirrored along some axes.
    pub fn flipped(&self, axes: BVec2) -> Self {
        let mut flipped = self.clone();
        self.cells().for_each(|(at, value)| flipped.set(IVec2::select(axes, self.size - 1 - at, at), value));
        flipped
    }

    /// Row by row.
    pub fn cells(&self) -> impl Iterator<Item = (IVec2, T)> + Clone {
        let (width, mut next) = (self.size.x, IVec2::ZERO);
        self.cells.iter().map(move |&value| {
            let at = next;
            next = if at.x + 1 == width { IVec2::new(0, at.y + 1) } else { at + IVec2::X };
            (at, value)
        })
    }

    /// The first, row by row.
    pub fn find(&self, is_it: impl Fn(IVec2, T) -> bool) -> Option<IVec2> {
        self.cells().find(|&(at, value)| is_it(at, value)).map(|(at, _)| at)
    }

    /// The cells that side-to-side steps over open ones lead to.
    pub fn reached_from(&self, start: IVec2, is_open: impl Fn(T) -> bool) -> Grid<bool> {
        let (mut reached, mut waiting) = (Grid::filled(self.size, false), vec![start]);
        while let Some(at) = waiting.pop() {
            if reached.get(at) == Some(false) && self.get(at).is_some_and(&is_open) {
                reached.set(at, true);
                waiting.extend(SIDES.map(|side| at + side));
            }
        }
        reached
    }

    /// Rectangles that together cover just the cells that count, each as its first cell and its size.
    pub fn rectangles(&self, counts: impl Fn(T) -> bool) -> Vec<(IVec2, IVec2)> {
        let (mut left, mut all) = (self.map(counts), Vec::new());
        for (first, _) in self.cells() {
            let is_left = |x: i32, y: i32| left.get(first + IVec2::new(x, y)) == Some(true);
            let width = (0..).take_while(|&x| is_left(x, 0)).count() as i32;
            if width > 0 {
                let depth = (0..).take_while(|&y| (0..width).all(|x| is_left(x, y))).count() as i32;
                (0..width * depth)
                    .for_each(|index| left.set(first + IVec2::new(index % width, index / width), false));
                all.push((first, IVec2::new(width, depth)));
            }
        }
        all
    }
}
