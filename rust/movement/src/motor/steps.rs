//! Takes a walker up and down steps, which it tells from walls, slopes and cliffs with rays.

use glam::Vec3;

use super::{Contact, KinematicBody, Motor, MovableNode};
use crate::body::AgentBody;
use crate::queries::RayCaster;

/// Rays come down this many metres to either side of an edge.
const EDGE_INSET: f32 = 0.02;
/// A ray that falls between two open treads is cast again this much further out.
const TREAD_GAP: f32 = 0.1;
/// Heights that the physics engine reports may be off by this many metres.
const TOLERANCE: f32 = 0.012;
/// A walker whose move is off by more than this share may have run into a step.
pub(super) const MIN_DEFLECTION: f32 = 0.1;
/// A body that only grazes an edge neither rests on it nor gets past it, so it is pushed this many metres on.
const EDGE_PUSH: f32 = 0.015;
/// A walker is lifted this many metres above a step, and then set down on it.
pub(super) const CLEARANCE: f32 = 0.02;

impl Motor<'_> {
    /// If the move that was just made ran into a step, this makes it again from above that step.
    pub(super) fn climb_step(&self, node: &mut impl MovableNode, kinematic: &mut impl KinematicBody) -> bool {
        let velocity = self.intent.velocity.with_y(0.0);
        if kinematic.real_velocity().with_y(0.0).distance(velocity) <= MIN_DEFLECTION * velocity.length() {
            return false;
        }
        let step = kinematic.find_in_contacts(|contact| {
            let is_in_the_way =
                contact.normal.y > -0.1 && contact.normal.dot(velocity) < -0.05 * velocity.length();
            Some((is_in_the_way.then(|| find_step(node, self.body, contact))??, contact.normal))
        });
        let Some((top, normal)) = step else { return false };
        let height = top - self.body.capsule.feet.y + CLEARANCE;
        self.place(node, Vec3::Y * CLEARANCE);
        kinematic.push(Vec3::Y * (height - CLEARANCE));
        kinematic.set_velocity(velocity);
        kinematic.move_and_slide();
        settle_on_edge(kinematic, height + CLEARANCE, -normal);
        true
    }

    /// Sets a walker down that has left its floor on a slope or on stairs. Returns whether it lands on an edge.
    pub(super) fn keep_to_floor(
        &self,
        rays: &mut impl RayCaster,
        kinematic: &mut impl KinematicBody,
    ) -> bool {
        if kinematic.is_on_floor() {
            return false;
        }
        // At a run, a slope falls away faster than the body's own snap reaches.
        let reach = self.body.step_height + self.intent.velocity.length() * self.step * 1.2 + CLEARANCE;
        kinematic.snap_to_floor(reach);
        let feet = self.body.capsule.feet + kinematic.real_velocity() * self.step;
        // The middle of a wide body can be two treads beyond the edge that carries it.
        let is_on_stairs = !kinematic.is_on_floor() && has_floor_below(rays, self.body, feet, 3.0 * reach);
        if is_on_stairs {
            settle_on_edge(kinematic, reach, self.intent.velocity);
        }
        is_on_stairs
    }
}

fn settle_on_edge(kinematic: &mut impl KinematicBody, reach: f32, onward: Vec3) {
    kinematic.snap_to_edge(reach);
    if !kinematic.is_on_floor() {
        kinematic.push(onward.with_y(0.0).normalize_or_zero() * EDGE_PUSH);
        kinematic.snap_to_edge(reach);
    }
}

/// Returns the height of the step whose riser or edge the body has run into.
fn find_step(rays: &mut impl RayCaster, body: &AgentBody, contact: Contact) -> Option<f32> {
    let feet = body.capsule.feet;
    let outward = contact.normal.with_y(0.0).try_normalize()?;
    // A round body meets the next edge while its feet are still below the tread that carries it.
    let highest = feet.y + body.step_height + TOLERANCE + body.capsule.radius * 0.6;
    let mut step_at = |edge: Vec3| {
        let tread = edge - outward * EDGE_INSET;
        let top = rays.cast_ray(tread.with_y(highest), tread.with_y(feet.y + 1e-3))?;
        let is_slope = top.normal.dot(contact.normal) > 0.98;
        if is_slope || !body.can_stand_on(top.normal) {
            return None;
        }
        let lowest_base = top.position.y - body.step_height - TOLERANCE;
        let has_base = |distance: f32| {
            let base = edge + outward * distance;
            let hit = rays.cast_ray(base.with_y(top.position.y), base.with_y(lowest_base));
            hit.is_some_and(|hit| body.can_stand_on(hit.normal))
        };
        (feet.y >= lowest_base || [EDGE_INSET, TREAD_GAP].into_iter().any(has_base)).then_some(top.position.y)
    };
    // A flat side may report its contact at the very end of the riser, where the ray misses the tread.
    let ahead = feet + outward * (contact.position - feet).dot(outward);
    let is_elsewhere = (ahead - contact.position).with_y(0.0).length() > EDGE_INSET;
    step_at(contact.position).or_else(|| is_elsewhere.then(|| step_at(ahead))?)
}

/// Whether there is a floor within `depth` below `feet`, so that an edge that the body rests on is no cliff's.
fn has_floor_below(rays: &mut impl RayCaster, body: &AgentBody, feet: Vec3, depth: f32) -> bool {
    [Vec3::ZERO, Vec3::new(0.6, 0.0, 0.8) * TREAD_GAP, Vec3::new(-0.8, 0.0, 0.6) * TREAD_GAP].into_iter().any(
        |offset| {
            let hit = rays.cast_ray(feet + offset + Vec3::Y * TREAD_GAP, feet + offset - Vec3::Y * depth);
            hit.is_some_and(|hit| body.can_stand_on(hit.normal))
        },
    )
}
