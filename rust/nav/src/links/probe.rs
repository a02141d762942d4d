//! What the colliders say about a drop or a jump: where the floors end, and whether the body has room.
//!
//! Positions are in frame space.

use glam::DVec3;
use karst_movement::{LinkCurve, LinkKind, LinkShape};

use crate::WalkSettings;
use crate::geometry::{Bounds, ColliderPart, FloorHit, nudged};
use crate::walkable::has_ground;

/// Floors are probed this many metres apart, unless the cells are large.
const PROBE_SPACING: f64 = 0.1;
/// An arc is checked as this many straight pieces.
const ARC_PIECES: usize = 10;
/// The feet may scrape this far into an edge, and the rest of the body may come this much too near a wall.
const FOOT_SLACK: f64 = 0.05;
const SIDE_SLACK: f64 = 0.005;

/// Returns the way that a grid expects the feet to take across a link.
pub fn curve_of(kind: LinkKind, from: DVec3, to: DVec3) -> LinkCurve {
    let shape = match kind {
        LinkKind::Placed(_) => LinkShape::Straight,
        LinkKind::Drop => LinkShape::Drop,
        LinkKind::Jump => LinkShape::Jump,
    };
    LinkCurve { from: from.as_vec3(), to: to.as_vec3(), shape }
}

/// A walker as an upright capsule.
#[derive(Clone, Copy)]
pub(crate) struct Body {
    pub radius: f64,
    pub height: f64,
}

impl Body {
    /// Whether it touches nothing on its way along the curve. A capsule whose lowest point is on a slope cuts into
    /// that slope, so `floor_cosine` gives the steeper of the floors at the ends.
    pub fn fits_along(&self, curve: &LinkCurve, floor_cosine: f64, collider_parts: &[ColliderPart]) -> bool {
        let radius = (self.radius - SIDE_SLACK).max(SIDE_SLACK);
        let lowest = FOOT_SLACK + radius / floor_cosine;
        let highest = (self.height - SIDE_SLACK - radius).max(lowest);
        let feet = |piece: usize| curve.point_at(piece as f32 / ARC_PIECES as f32).as_dvec3();
        (0..ARC_PIECES).all(|piece| {
            let ends = [feet(piece), feet(piece + 1)];
            let hull: [DVec3; 4] =
                std::array::from_fn(|index| ends[index & 1] + DVec3::Y * [lowest, highest][index / 2]);
            let bounds = Bounds::around(&hull);
            !collider_parts.iter().any(|collider_part| collider_part.touches(&hull, bounds, radius))
        })
    }
}

/// Probes the colliders near one line of columns.
pub(super) struct GroundProbe<'a> {
    pub collider_parts: Vec<ColliderPart<'a>>,
    pub step_height: f64,
    /// The distance between two probes, which is also how exactly an edge is found.
    pub spacing: f64,
    steepest_cosine: f64,
}

impl<'a> GroundProbe<'a> {
    pub fn new(collider_parts: Vec<ColliderPart<'a>>, walking: WalkSettings, cell_side: f64) -> Self {
        Self {
            collider_parts,
            step_height: f64::from(walking.step_height).max(0.02) + 1e-3,
            spacing: PROBE_SPACING.min(cell_side).max(cell_side / 8.0),
            steepest_cosine: (f64::from(walking.max_slope).to_radians() + 1e-3).cos(),
        }
    }

    /// Returns the highest ground between `top` and the height `bottom`, however steep it is.
    pub fn ground_below(&self, top: DVec3, bottom: f64) -> Option<FloorHit> {
        let mut floors = Vec::new();
        let top = nudged(top, 1e-5);
        for collider_part in &self.collider_parts {
            collider_part.add_floors(top, bottom, &mut floors);
        }
        floors.into_iter().max_by(|a, b| a.height.total_cmp(&b.height))
    }

    /// Returns how far one can walk from `feet` in a level direction, or `None` if that is further than `limit`.
    pub fn distance_to_edge(
        &self,
        feet: DVec3,
        floor_normal: DVec3,
        direction: DVec3,
        limit: f64,
    ) -> Option<f64> {
        let mut floor = FloorHit { height: feet.y, normal: floor_normal };
        for index in 1..=(limit / self.spacing).ceil() as u32 {
            let distance = f64::from(index) * self.spacing;
            let rise = -self.spacing * floor.normal.dot(direction) / floor.normal.y;
            let expected = (feet + direction * distance).with_y(floor.height + rise);
            // Most floors go on in the same plane, and to confirm that is much quicker than to find a floor.
            let is_solid = |part: &ColliderPart| !part.is_terrain() && has_ground(&[*part], expected, 0.01);
            if self.collider_parts.iter().any(is_solid) {
                floor.height = expected.y;
                continue;
            }
            let change = self.step_height + rise.abs();
            match self.ground_below(expected.with_y(floor.height + change), floor.height - change) {
                Some(next) if next.normal.y >= self.steepest_cosine => floor = next,
                _ => return Some(distance - self.spacing / 2.0),
            }
        }
        None
    }

    pub fn is_line_clear(&self, line: [DVec3; 2]) -> bool {
        let bounds = Bounds::around(&line);
        !self.collider_parts.iter().any(|collider_part| collider_part.touches(&line, bounds, 1e-5))
    }
}
