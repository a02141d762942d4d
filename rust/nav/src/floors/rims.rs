//! Keeping a body's middle away from the walls at the rim of the free cells.
//!
//! A small cell has room for the body only in its middle. Paths therefore keep a margin from missing columns.

use glam::{DVec2, DVec3, IVec3, Vec3Swizzles};

use super::spans::{Neighbors, Span};
use super::{Floor, Floors};
use crate::sight_line::is_clear;

/// The steps to the eight columns around one. The first four are along the axes.
pub(crate) const AROUND: [IVec3; 8] = [
    IVec3::X,
    IVec3::NEG_X,
    IVec3::Z,
    IVec3::NEG_Z,
    IVec3::new(1, 0, 1),
    IVec3::new(-1, 0, 1),
    IVec3::new(1, 0, -1),
    IVec3::new(-1, 0, -1),
];

impl<'a> Floors<'a> {
    /// Like [`Self::beside`], but the step may be diagonal. Stairs can rise twice on such a step.
    pub(super) fn around(&self, floor: Floor<'a>, step: IVec3) -> Option<Floor<'a>> {
        let by_way_of = |first: IVec3| self.beside(self.beside(floor, first)?, step - first);
        by_way_of(step.with_z(0)).or_else(|| by_way_of(step.with_x(0)))
    }

    #[inline(always)]
    pub(super) fn neighbors(&self, floor: Floor<'a>) -> Neighbors {
        floor.span.neighbors(|| self.find_neighbors(floor))
    }

    #[cold]
    fn find_neighbors(&self, floor: Floor<'a>) -> Neighbors {
        let spans = AROUND.map(|step| self.around(floor, step).map(|other| other.span));
        let is_level = |span: &&Span| span.lowest == floor.span.lowest && span.highest == floor.span.highest;
        Neighbors {
            missing: (0..8).filter(|&index| spans[index].is_none()).fold(0, |bits, index| bits | 1 << index),
            are_level: spans.iter().flatten().all(is_level),
        }
    }

    /// Yields the steps to those missing neighbours that are in the box.
    fn steps_to_walls(&self, floor: Floor<'a>) -> impl Iterator<Item = IVec3> {
        let missing = self.neighbors(floor).missing;
        let steps = (0..8).filter(move |index| missing >> index & 1 == 1).map(|index| AROUND[index]);
        steps.filter(move |&step| self.grid.cells().contains(floor.cell + step))
    }

    /// Returns how many cells a path keeps from a missing column. A cell that is larger than the radius has room
    /// beyond its middle, because it was baked with room as far as the next columns.
    fn margin(&self) -> f64 {
        let cell = self.frame.cell.xz().max_element();
        (0.5 - (1.0 - self.radius / cell).max(0.0) * std::f64::consts::FRAC_1_SQRT_2).clamp(0.0, 0.49)
    }

    /// Moves a point over a floor toward the middle of its column, until it keeps the margin.
    pub fn within_margin(&self, floor: Floor<'a>, point: DVec3) -> DVec3 {
        let middle = floor.cell.as_dvec3() + 0.5;
        let limit = 0.499 - self.margin();
        let mut offset = point - middle;
        for step in self.steps_to_walls(floor).map(|step| step.as_dvec3()) {
            let excess = DVec3::select(step.cmpeq(DVec3::ZERO), DVec3::INFINITY, offset * step - limit);
            let axis = excess.min_position();
            offset[axis] -= step[axis] * excess[axis].max(0.0);
        }
        middle + offset
    }

    /// Whether the line between two points in free cells stays in such cells, and away from walls and drops.
    pub fn joins(&self, from: DVec3, to: DVec3) -> bool {
        let Some(first) = self.under(from.as_ivec3()) else { return false };
        let along = (to - from).with_y(0.0);
        // A line that is parallel to an axis gets a slope, so that no product below is zero times infinity.
        let inverse = DVec2::select(along.xz().cmpeq(DVec2::ZERO), DVec2::splat(1e30), along.xz().recip());
        let margin = self.margin();
        let comes_near = |column: IVec3| {
            let low = column.xz().as_dvec2() - from.xz();
            let [a, b] = [low - margin, low + (1.0 + margin)].map(|side| side * inverse);
            a.min(b).max_element().max(0.0) < a.max(b).min_element().min(1.0)
        };
        let mut is_level = true;
        let mut keeps_margin = |floor: Floor<'a>| {
            let neighbors = self.neighbors(floor);
            is_level &= neighbors.are_level;
            neighbors.missing == 0 || !self.steps_to_walls(floor).any(|step| comes_near(floor.cell + step))
        };
        let is_at_goal = |last: Floor| (last.cell.y..=last.span.highest.into()).contains(&(to.y as i32));
        keeps_margin(first)
            && self.walk(first, from, along, |floor, _| keeps_margin(floor)).is_ok_and(is_at_goal)
            // On a level floor, a line that keeps the margin is clear.
            && (is_level && margin > 0.02 || is_clear(self.grid.cells(), from, to))
    }
}
