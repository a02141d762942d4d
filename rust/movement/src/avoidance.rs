//! Makes way for other characters.

use std::ops::ControlFlow;

use glam::{Quat, Vec3};

use crate::body::{AgentBody, ObjectId, WorldId};
use crate::footing::find_blockage;
use crate::queries::RayCaster;

/// A character swerves when the gap to someone ahead is less than this.
const NOTICE_GAP: f32 = 1.5;
/// A character stops closing in at this gap.
const TOUCH_GAP: f32 = 0.15;
/// A character that is deeper than this inside another backs out, by `PUSH_RATE` times the depth in a second.
const TOLERATED_OVERLAP: f32 = 0.05;
const PUSH_RATE: f32 = 5.0;
const MAX_SWERVE_RADIANS: f32 = 1.0;
const SQUEEZE_TIME: f32 = 1.0;
const YIELD_TIME: f32 = 1.0;
const MAX_NEIGHBORS: usize = 32;

/// A character, as other characters meet it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Neighbor {
    pub id: ObjectId,
    pub world_id: WorldId,
    pub position: Vec3,
    pub velocity: Vec3,
    /// This is zero for one that nobody needs to avoid.
    pub radius: f32,
}

pub trait NeighborQuery {
    /// Visits each character within `radius`, until `visit` breaks.
    fn for_each_neighbor(
        &self,
        world_id: WorldId,
        center: Vec3,
        radius: f32,
        visit: impl FnMut(&Neighbor) -> ControlFlow<()>,
    );
}

/// How the neighbours change a character's velocity. It is worked out in a turn, and holds until the next.
#[derive(Clone, Copy, Debug, Default)]
pub struct LocalAvoidance {
    /// The velocity is turned by this many radians about +Y.
    swerve: f32,
    /// The sign of the swerve that it wanted, or zero.
    side: f32,
    /// The directions of the two neighbours that it presses on hardest.
    blocked: [Vec3; 2],
    /// This velocity takes it out of those whom it overlaps.
    push: Vec3,
    /// It counts as squeezed against another character or a wall for this much longer.
    squeeze_time_left: f32,
    /// This neighbour comes the other way, and has the right of way where only one fits.
    oncoming: Option<ObjectId>,
    /// It backs out for the oncoming neighbour for this much longer.
    yield_time_left: f32,
}

impl LocalAvoidance {
    /// Works out what holds for the next `duration`. The character does not make way for `ignored`, whom it is after.
    pub fn updated(
        self,
        rays: &mut impl RayCaster,
        neighbors: &impl NeighborQuery,
        body: &AgentBody,
        velocity: Vec3,
        duration: f32,
        ignored: Option<ObjectId>,
    ) -> Self {
        let heading = velocity.with_y(0.0).normalize_or(body.forward);
        let right = heading.cross(Vec3::Y);
        let own_radius = body.capsule.radius;
        let mut next = Self::default();
        let mut pressure = [0.0; 2];
        let mut count = 0;
        let mut is_followed = false;
        neighbors.for_each_neighbor(body.world_id, body.position(), 2.0 * own_radius + NOTICE_GAP, |other| {
            if other.id == body.id || Some(other.id) == ignored || other.radius == 0.0 {
                return ControlFlow::Continue(());
            }
            let offset = body.offset_to(other.position);
            let aside = offset.dot(right);
            let both_radii = own_radius + other.radius;
            let toward = offset.normalize_or_zero();
            let gap = offset.length() - both_radii;
            next.push += toward * (gap + TOLERATED_OVERLAP).min(0.0) * PUSH_RATE;
            if offset.dot(heading) <= 0.0 {
                is_followed |= gap < 0.5 * NOTICE_GAP;
                return ControlFlow::Continue(());
            }
            let closing_speed = (velocity - other.velocity).dot(toward);
            if aside.abs() < both_radii + TOUCH_GAP && closing_speed > 0.0 {
                // Two who meet exactly head-on both go to their right.
                // Each keeps to a side once chosen, since every step aside changes its heading.
                let side = if aside > 0.05 - self.side * 0.5 * both_radii { 1.0 } else { -1.0 };
                next.swerve += side * (1.0 - gap / NOTICE_GAP).clamp(0.0, 1.0);
            }
            let is_oncoming = other.velocity.dot(heading) < 0.0 || self.oncoming == Some(other.id);
            if is_oncoming && other.id.0 < body.id.0 && aside.abs() < both_radii {
                next.oncoming = Some(other.id);
            }
            let weakest = usize::from(pressure[1] < pressure[0]);
            if gap < TOUCH_GAP + closing_speed.max(0.0) * duration && toward.dot(heading) > pressure[weakest]
            {
                pressure[weakest] = toward.dot(heading);
                next.blocked[weakest] = toward;
            }
            count += 1;
            if count == MAX_NEIGHBORS { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        let is_touching = pressure[0] > 0.0;
        next.squeeze_time_left =
            if is_touching { SQUEEZE_TIME } else { (self.squeeze_time_left - duration).max(0.0) };
        next.push = next.push.clamp_length_max(2.0);
        next.swerve = next.swerve.clamp(-MAX_SWERVE_RADIANS, MAX_SWERVE_RADIANS);
        next.side = if next.swerve == 0.0 { 0.0 } else { next.swerve.signum() };

        let adjusted = next.apply(velocity);
        let mut is_open = |velocity: Vec3| {
            let offset = velocity.normalize_or_zero() * (own_radius + 0.2) + velocity * duration;
            find_blockage(rays, body, offset, false).is_none()
        };
        let is_wedged = adjusted != velocity && adjusted.dot(velocity) < 0.1 * velocity.length_squared();
        let must_yield = is_wedged && next.oncoming.is_some();
        next.yield_time_left =
            if must_yield { YIELD_TIME } else { (self.yield_time_left - duration).max(0.0) };
        let mut waiting = Self {
            swerve: 0.0,
            blocked: [heading; 2],
            push: Vec3::ZERO,
            squeeze_time_left: SQUEEZE_TIME,
            ..next
        };
        if next.yield_time_left > 0.0 && !is_followed && is_open(-velocity) {
            return Self { push: -velocity, ..waiting };
        }
        if adjusted != velocity && adjusted != Vec3::ZERO && !is_open(adjusted) {
            // With a wall or an edge on that side, it waits behind whoever it touches.
            if !is_touching {
                waiting.blocked = [Vec3::ZERO; 2];
            } else if next.oncoming.is_some() {
                waiting.yield_time_left = YIELD_TIME;
            }
            return waiting;
        }
        next
    }

    /// A squeezed character should step aside without turning, since its swerves come and go from turn to turn.
    pub fn is_squeezed(&self) -> bool {
        self.squeeze_time_left > 0.0
    }

    pub fn apply(&self, velocity: Vec3) -> Vec3 {
        let swerved =
            if self.swerve == 0.0 { velocity } else { Quat::from_rotation_y(self.swerve) * velocity };
        let slide = |velocity: Vec3, &toward: &Vec3| velocity - toward * toward.dot(velocity).max(0.0);
        let slid = self.blocked.iter().fold(swerved, slide);
        let is_cornered = slid.dot(self.blocked[0]) > 1e-3 || slid.dot(velocity) < 0.0;
        self.push + if is_cornered { Vec3::ZERO } else { slid }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test_world::{BoxMap, walker_at};

    const OTHER: ObjectId = ObjectId(2);

    impl NeighborQuery for Neighbor {
        fn for_each_neighbor(
            &self,
            _: WorldId,
            _: Vec3,
            _: f32,
            mut visit: impl FnMut(&Self) -> ControlFlow<()>,
        ) {
            let _ = visit(self);
        }
    }

    /// Returns the velocity of one who wants to walk along −Z, and meets another head-on.
    fn meet(distance: f32, ignored: Option<ObjectId>) -> Vec3 {
        let position = Vec3::NEG_Z * distance;
        let other = Neighbor { id: OTHER, position, velocity: Vec3::Z, radius: 0.4, ..Neighbor::default() };
        let body = walker_at(Vec3::ZERO);
        LocalAvoidance::default()
            .updated(&mut BoxMap::floor(), &other, &body, Vec3::NEG_Z, 0.1, ignored)
            .apply(Vec3::NEG_Z)
    }

    #[test]
    fn it_swerves_to_its_right_unless_it_is_after_the_other() {
        assert!(meet(1.5, None).x > 0.3);
        assert_eq!(meet(1.5, Some(OTHER)), Vec3::NEG_Z);
    }

    #[test]
    fn it_backs_out_of_one_that_it_overlaps() {
        assert!(meet(0.4, None).z > 0.0);
    }
}
