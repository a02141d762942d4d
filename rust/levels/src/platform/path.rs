//! The path of rooms that leads from the top row to the bottom row.

use std::collections::BTreeSet;

use glam::IVec2;
use karst_base::Stream;

use crate::grid::{SIDES, side_mask};
use crate::random::choose_weighted;

const CHOICES: [IVec2; 3] = [IVec2::NEG_X, IVec2::X, IVec2::Y];

/// A room on the path, and how the path came to it.
#[derive(Clone, Copy, PartialEq)]
struct Walker {
    cell: IVec2,
    /// The step that led here, which is zero at the entrance.
    last_step: IVec2,
    /// The horizontal direction in this row, or 0 if that has not been decided yet.
    heading: i32,
}

impl Walker {
    fn entering(column: i32) -> Self {
        Self { cell: IVec2::new(column, 0), last_step: IVec2::ZERO, heading: 0 }
    }

    /// Takes one step, and never doubles back within a row. Returns `None` at the exit, where the path would
    /// leave the bottom of the grid.
    fn after(self, choice: IVec2, grid_size: IVec2) -> Option<Self> {
        let heading = if self.heading == 0 { choice.x } else { self.heading };
        let (step, heading) = match choice.x {
            0 => (IVec2::Y, 0),
            _ if (0..grid_size.x).contains(&(self.cell.x + heading)) => (IVec2::X * heading, heading),
            _ => (IVec2::Y, -heading),
        };
        let cell = self.cell + step;
        (cell.y < grid_size.y).then_some(Self { cell, last_step: step, heading })
    }
}

/// What a room's template must provide.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct RoomRequirements {
    pub has_entrance: bool,
    pub has_exit: bool,
    /// A side mask of the openings. It is 0 for a room off the path.
    pub openings: u8,
}

impl RoomRequirements {
    /// Derives the requirements from the steps into and out of a room, which are zero at the ends of the
    /// path.
    pub fn between(inward: IVec2, outward: IVec2) -> Self {
        let openings = side_mask(|side| [-inward, outward].contains(&SIDES[side]));
        Self { has_entrance: inward == IVec2::ZERO, has_exit: outward == IVec2::ZERO, openings }
    }
}

/// `odds` holds the weights for left, right and down. At least one must be positive.
pub(super) fn random_path(grid_size: IVec2, odds: [f32; 3], random: &mut Stream) -> Vec<IVec2> {
    let first = Walker::entering(random.below(grid_size.x as u64) as i32);
    let next =
        |walker: &Walker| walker.after(choose_weighted(random, CHOICES.into_iter().zip(odds))?, grid_size);
    std::iter::successors(Some(first), next).map(|walker| walker.cell).collect()
}

/// Returns the requirements of every room on every path that `random_path` can produce.
pub(super) fn possible_requirements(grid_size: IVec2, odds: [f32; 3]) -> BTreeSet<RoomRequirements> {
    let mut requirements = BTreeSet::new();
    let mut walkers = Vec::from_iter((0..grid_size.x).map(Walker::entering));
    let mut index = 0;
    while let Some(&walker) = walkers.get(index) {
        index += 1;
        for (choice, _) in CHOICES.into_iter().zip(odds).filter(|(_, odds)| *odds > 0.0) {
            let next = walker.after(choice, grid_size);
            requirements.insert(RoomRequirements::between(
                walker.last_step,
                next.map_or(IVec2::ZERO, |next| next.last_step),
            ));
            walkers.extend(next.filter(|next| !walkers.contains(next)));
        }
    }
    requirements
}
