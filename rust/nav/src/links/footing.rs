//! Where the ends of a walker's links stand on their floors.

use glam::{DVec3, IVec3};

use crate::floors::Floors;

/// An end is moved by at most about this many metres.
pub(super) const MAX_SHIFT: f64 = 0.3;

/// Returns the safe place to stand that is nearest to a point in a free cell, on the same floor. Both points are
/// measured in cells, and the result lies in the lowest cell over its floor.
pub(super) fn safe_anchor(floors: &Floors, point: DVec3) -> Option<DVec3> {
    let own = floors.under(point.as_ivec3())?;
    let feet = point.with_y(floors.height(own) / floors.frame.cell.y);
    let (floor, safe) = floors.nearest_safe_point(feet, MAX_SHIFT)?;
    // A free cell of the other floor's column is beside this floor only if one can walk from one to the other.
    let offset: IVec3 = (floor.cell - own.cell).with_y(0);
    let is_same_floor = floors.beside(own, offset).is_some_and(|beside| beside.cell == floor.cell);
    is_same_floor.then(|| safe.with_y(f64::from(floor.cell.y) + 0.5))
}

/// Whether a walk leads from one free cell to another that gets nearer with each step. It may miss one that does.
pub(super) fn is_short_walk(floors: &Floors, from: IVec3, to: IVec3) -> bool {
    let Some((start, goal)) = floors.under(from).zip(floors.under(to)) else { return false };
    [[IVec3::X, IVec3::Z], [IVec3::Z, IVec3::X]].into_iter().any(|axes| {
        let mut walk = std::iter::successors(Some(start), |&floor| {
            let steps = axes.map(|axis| axis * (to - floor.cell).signum());
            steps.into_iter().filter(|&step| step != IVec3::ZERO).find_map(|step| floors.beside(floor, step))
        });
        walk.any(|floor| floor.cell == goal.cell)
    })
}
