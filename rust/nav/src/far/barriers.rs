//! What a traveller has learned on its way: the sides of coarse cells that it could not cross.

use glam::{DVec3, I64Vec2, Vec3};
use rustc_hash::{FxHashMap, FxHashSet};

use super::land::{Land, cell_of};

const SIDES: [I64Vec2; 4] = [I64Vec2::X, I64Vec2::Y, I64Vec2::NEG_X, I64Vec2::NEG_Y];

/// All that a fine search could reach from where the traveller stands.
pub(super) struct Survey<F> {
    /// Each position comes with whether the search was cut off above or below it.
    pub reached: Vec<(Vec3, bool)>,
    /// Whether the search would have looked at a position, had a way led there. Its height does not count.
    pub covers: F,
    /// A goal that was covered and not reached.
    pub missed_goal: Option<Vec3>,
}

#[derive(Clone, Default)]
pub(super) struct Barriers {
    /// Routes must be searched for on this level or a finer one.
    pub level: u32,
    /// How many routes have proved impassable.
    pub count: u32,
    /// A side is named by the sum of the two cells that share it.
    closed: FxHashSet<I64Vec2>,
    /// A point that the traveller can reach, if it shares a cell with the goal and a barrier lies between them.
    pub way_out: Option<DVec3>,
}

impl Barriers {
    pub fn is_empty(&self) -> bool {
        self.closed.is_empty()
    }

    /// The two cells are on `level`, and share a side.
    pub fn separate(&self, level: u32, from: I64Vec2, to: I64Vec2) -> bool {
        !self.is_empty()
            && self.closed.contains(&((from >> (self.level - level)) + (to >> (self.level - level))))
    }

    /// Closes the border between what was reached and what was not, and opens what has turned out passable.
    /// Returns whether any side is newly closed.
    pub fn learn(&mut self, land: &Land, from: Vec3, survey: Survey<impl Fn(Vec3) -> bool>) -> bool {
        let cell_at = |position: Vec3| cell_of(land.to_land(position), self.level);
        let mut reached = FxHashMap::<I64Vec2, bool>::default();
        for &(position, is_cut_off) in &survey.reached {
            *reached.entry(cell_at(position)).or_default() |= is_cut_off;
        }
        let goal_cell = survey.missed_goal.map(cell_at);
        reached.retain(|&cell, _| Some(cell) != goal_cell);
        let outside_goal_cell =
            survey.reached.iter().map(|spot| spot.0).filter(|&spot| Some(cell_at(spot)) != goal_cell);
        let way_out = outside_goal_cell
            .filter(|_| Some(cell_at(from)) == goal_cell)
            .min_by(|a, b| a.distance_squared(from).total_cmp(&b.distance_squared(from)));
        self.way_out = way_out.map(|position| land.to_land(position));

        let is_covered = |cell: I64Vec2| {
            [I64Vec2::ZERO, I64Vec2::X, I64Vec2::Y, I64Vec2::ONE].into_iter().all(|corner| {
                let corner = ((cell + corner) << self.level).as_dvec2();
                (survey.covers)(land.to_world(DVec3::new(corner.x, 0.0, corner.y)))
            })
        };
        let mut has_closed_any = false;
        for (&cell, &is_cut_off) in &reached {
            for other in SIDES.map(|side| cell + side) {
                if reached.contains_key(&other) {
                    self.closed.remove(&(cell + other));
                } else if !is_cut_off && is_covered(cell) && is_covered(other) {
                    has_closed_any |= self.closed.insert(cell + other);
                }
            }
        }
        has_closed_any
    }

    /// Closes every side of the cell that holds a position.
    pub fn enclose(&mut self, land: &Land, position: Vec3) {
        let cell = cell_of(land.to_land(position), self.level);
        self.closed.extend(SIDES.map(|side| cell * 2 + side));
    }

    pub fn share_a_cell(&self, land: &Land, points: &[Vec3]) -> bool {
        let cell_at = |position: Vec3| cell_of(land.to_land(position), self.level);
        points.windows(2).all(|pair| cell_at(pair[0]) == cell_at(pair[1]))
    }

    /// Whether the line through some global positions crosses a closed side.
    pub fn cross(&self, land: &Land, line: &[Vec3]) -> bool {
        line.windows(2).any(|ends| {
            let cells =
                super::slope_map::cells_along([ends[0], ends[1]].map(|end| land.to_land(end)), self.level);
            cells.windows(2).any(|pair| self.separate(self.level, pair[0], pair[1]))
        })
    }
}
