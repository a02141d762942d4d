//! Moving a start or goal that is in a solid cell to a free one on its own side of the wall.
//!
//! Cells alone cannot tell the sides of a wall apart, so this asks the colliders themselves.

use glam::{DVec3, IVec3};

use crate::geometry::{Bounds, ColliderPart, ColliderScene, nudged, winding_change};
use crate::octree::cells_between;
use crate::{GridFrame, Octree};

/// How many cells beyond the agent's radius a point may be moved.
const EXTRA_CELLS: f64 = 3.0;
/// This limit keeps a query short when the radius is very many cells.
const MAX_CELLS: f64 = 24.0;
/// A point is not buried if it is within this many metres of any surface, or within `SUNK_DEPTH` under a floor.
const GRAZING_DEPTH: f64 = 0.1;
const SUNK_DEPTH: f64 = 0.5;

pub(crate) struct Snapped {
    pub cell: IVec3,
    /// Whether the agent fits all the way from the point to the middle of the cell.
    pub reaches_point: bool,
}

/// Returns how many cells along each axis a point may be moved.
pub(crate) fn snap_range(frame: &GridFrame, radius: f64, height: f64) -> DVec3 {
    (DVec3::new(radius, radius.max(height), radius) / frame.cell + EXTRA_CELLS)
        .ceil()
        .min(DVec3::splat(MAX_CELLS))
}

/// Whether a point in frame space is deeper inside the colliders than careless placing explains.
pub(crate) fn is_buried(scene: &ColliderScene, frame: &GridFrame, point: DVec3) -> bool {
    let colliders = NearbyColliders {
        collider_parts: scene.parts_near(Bounds::around(&[point]).grown(2.0 * SUNK_DEPTH)),
        contact_distance: (frame.cell.min_element() * 1e-3).min(0.01),
    };
    colliders.nearest_outside(scene, point, GRAZING_DEPTH).is_none()
        && colliders.nearest_outside(scene, point + DVec3::Y * SUNK_DEPTH, 0.0).is_none()
}

/// `point` is measured in cells, and lies in the solid cell `own`. `height` is that of a walking agent, or 0
/// for a flying one.
pub(crate) fn snap(
    tree: &Octree,
    scene: &ColliderScene,
    frame: &GridFrame,
    (radius, height): (f64, f64),
    point: DVec3,
    own: IVec3,
) -> Option<Snapped> {
    let range = snap_range(frame, radius, height);
    let point = point * frame.cell;
    let margin = ((range + 1.0) * frame.cell).max_element() + radius;
    let colliders = NearbyColliders {
        collider_parts: scene.parts_near(Bounds::around(&[point]).grown(margin)),
        contact_distance: frame.cell.min_element() * 1e-3,
    };
    let outside = colliders.nearest_outside(scene, point, (range * frame.cell).min_element())?;

    let cell_bounds =
        |cell: IVec3| Bounds { low: cell.as_dvec3() * frame.cell, high: (cell + 1).as_dvec3() * frame.cell };
    let center = |cell: IVec3| (cell.as_dvec3() + 0.5) * frame.cell;
    let distance_to = |cell: IVec3| {
        let Bounds { low, high } = cell_bounds(cell);
        outside.distance(outside.clamp(low, high)) + 0.01 * outside.distance(center(cell))
    };
    let nearby = cells_between(own - range.as_ivec3(), own + range.as_ivec3());
    let mut free: Vec<_> =
        nearby.filter(|&cell| !tree.is_solid(cell)).map(|cell| (distance_to(cell), cell)).collect();
    free.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (_, cell) = free
        .into_iter()
        .find(|&(_, cell)| colliders.is_clear([outside, center(cell)], colliders.contact_distance / 2.0))?;

    // A cell that a map or a script made solid has no collider to measure against.
    let is_baked = !colliders.is_clear(cell_bounds(own).corners(), radius + colliders.contact_distance);
    Some(Snapped {
        cell,
        reaches_point: is_baked
            && outside == point
            && colliders.is_clear([point, center(cell)], radius + colliders.contact_distance),
    })
}

struct NearbyColliders<'a> {
    collider_parts: Vec<ColliderPart<'a>>,
    /// Shapes that are nearer than this count as touching.
    contact_distance: f64,
}

impl NearbyColliders<'_> {
    fn is_clear<const COUNT: usize>(&self, hull: [DVec3; COUNT], gap: f64) -> bool {
        let bounds = Bounds::around(&hull);
        !self.collider_parts.iter().any(|collider_part| collider_part.touches(&hull, bounds, gap))
    }

    /// Returns roughly the nearest point within `range` that is outside all colliders. Upward wins a tie,
    /// because feet on a floor belong above it.
    fn nearest_outside(&self, scene: &ColliderScene, point: DVec3, range: f64) -> Option<DVec3> {
        let probe = |place: DVec3| nudged(place, self.contact_distance);
        let winding = scene.winding(probe(point));
        let is_outside = |place: &DVec3| {
            self.is_clear([*place], self.contact_distance)
                && winding + winding_change(&self.collider_parts, probe(point), probe(*place)) <= 0
        };
        let mut steps: Vec<IVec3> =
            cells_between(IVec3::NEG_ONE, IVec3::ONE).filter(|&step| step != IVec3::ZERO).collect();
        steps.sort_by_key(|step| (-step.y, step.length_squared()));
        let distances =
            std::iter::successors(Some(2.0 * self.contact_distance), |distance| Some(distance * 1.25));
        let tries = distances.take_while(|&distance| distance <= range).flat_map(|distance| {
            steps.iter().map(move |step| point + step.as_dvec3().normalize() * distance)
        });
        std::iter::once(point).chain(tries).find(is_outside)
    }
}
