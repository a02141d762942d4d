//! The rooms that lead from the top row to the bottom one.

use std::collections::BTreeSet;

use glam::IVec2;
use karst_base::Stream;

use crate::dice::weighted;
use crate::grid::SIDES;

const CHOICES: [IVec2; 3] = [IVec2::NEG_X, IVec2::X, IVec2::Y];

/// A room on the path, and how the path came to it.
#[derive(Clone, Copy, PartialEq)]
struct Walker {
    cell: IVec2,
    /// Zero at the entrance.
    came_by: IVec2,
    /// The way that it goes in this row, or 0 while that is open.
    heading: i32,
}

impl Walker {
    fn entering(column: i32) -> Self {
        Self { cell: IVec2::new(column, 0), came_by: IVec2::ZERO, heading: 0 }
    }

    /// It never doubles back in a row. `None` at the exit, which is where it would drop out of the grid.
    fn after(self, choice: IVec2, grid_size: IVec2) -> Option<Self> {
        let heading = if self.heading == 0 { choice.x } else { self.heading };
        let (step, heading) = match choice.x {
            0 => (IVec2::Y, 0),
            _ if (0..grid_size.x).contains(&(self.cell.x + heading)) => (IVec2::X * heading, heading),
            _ => (IVec2::Y, -heading),
        };
        let cell = self.cell + step;
        (cell.y < grid_size.y).then_some(Self { cell, came_by: step, heading })
    }
}

/// What a room asks of its template.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Need {
    pub has_entrance: bool,
    pub has_exit: bool,
    /// A bit for each of top, right, bottom and left. A room off the path has none, and neither door.
    pub openings: u8,
}

impl Need {
    /// By the steps into the room and out of it, which are zero at the path's ends.
    pub fn between(inward: IVec2, outward: IVec2) -> Self {
        let openings = (0..4).map(|side| u8::from([-inward, outward].contains(&SIDES[side])) << side).sum();
        Self { has_entrance: inward == IVec2::ZERO, has_exit: outward == IVec2::ZERO, openings }
    }
}

/// `odds` are for left, right and down, and one must be above 0.
pub(super) fn walk(grid_size: IVec2, odds: [f32; 3], random: &mut Stream) -> Vec<IVec2> {
    let first = Walker::entering(random.below(grid_size.x as u64) as i32);
    let next = |walker: &Walker| walker.after(weighted(random, CHOICES.into_iter().zip(odds))?, grid_size);
    std::iter::successors(Some(first), next).map(|walker| walker.cell).collect()
}

/// Those of all rooms on any path that `walk` can give.
pub(super) fn possible_needs(grid_size: IVec2, odds: [f32; 3]) -> BTreeSet<Need> {
    let (mut needs, mut walkers) = (BTreeSet::new(), Vec::from_iter((0..grid_size.x).map(Walker::entering)));
    let mut index = 0;
    while let Some(&walker) = walkers.get(index) {
        index += 1;
        for (choice, _) in CHOICES.into_iter().zip(odds).filter(|(_, odds)| *odds > 0.0) {
            let next = walker.after(choice, grid_size);
            needs.insert(Need::between(walker.came_by, next.map_or(IVec2::ZERO, |next| next.came_by)));
            walkers.extend(next.filter(|next| !walkers.contains(next)));
        }
    }
    needs
}
