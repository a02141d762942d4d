//! Making way for other characters.

use std::ops::ControlFlow;

use glam::{Quat, Vec3};

use super::footing;
use crate::{Body, ObjectId, Roster, World};

/// The gap, in metres, within which someone ahead makes it swerve, and that at which it stops closing in.
const NOTICE_GAP: f32 = 1.5;
const TOUCH_GAP: f32 = 0.15;
/// Deeper than this in another, in metres, it backs out by this share of the depth in a second.
const OVERLAP: f32 = 0.05;
const PUSH_RATE: f32 = 5.0;
/// In radians.
const WIDEST_SWERVE: f32 = 1.0;
const SQUEEZE_TIME: f32 = 1.0;
const YIELD_TIME: f32 = 1.0;
const MAX_NEIGHBOURS: usize = 32;

/// What the neighbours call for. It is worked out in a turn, and holds until the next.
#[derive(Clone, Copy, Debug, Default)]
pub struct Avoidance {
    /// Radians about +Y.
    swerve: f32,
    /// The sign of the swerve that it wanted, or zero.
    side: f32,
    /// Toward the two that it presses on hardest.
    blocked: [Vec3; 2],
    /// A velocity out of those whom it overlaps.
    push: Vec3,
    /// Seconds left in which it counts as squeezed against another or a wall.
    squeezed: f32,
    /// One who comes the other way, and has the right of way where only one fits.
    oncoming: Option<ObjectId>,
    /// Seconds left of backing out for that one.
    yielding: f32,
}

impl Avoidance {
    /// `time` is how long it will have to hold. `quarry` is not made way for.
    pub fn plan(
        self,
        world: &mut impl World,
        roster: &Roster,
        body: &Body,
        velocity: Vec3,
        time: f32,
        quarry: Option<ObjectId>,
    ) -> Self {
        let heading = velocity.with_y(0.0).normalize_or(body.forward);
        let (right, own) = (heading.cross(Vec3::Y), body.figure.radius);
        let (mut plan, mut pressure, mut count) = (Self::default(), [0.0; 2], 0);
        let mut is_followed = false;
        roster.fellows_near(body.space, body.position(), 2.0 * own + NOTICE_GAP, |_, other| {
            let way = body.way_to(other.position);
            let (ahead, aside, room) = (way.dot(heading), way.dot(right), own + other.radius);
            if other.id == body.id || Some(other.id) == quarry || other.radius == 0.0 {
                return ControlFlow::Continue(());
            }
            let (toward, gap) = (way.normalize_or_zero(), way.length() - room);
            plan.push += toward * (gap + OVERLAP).min(0.0) * PUSH_RATE;
            if ahead <= 0.0 {
                is_followed |= gap < 0.5 * NOTICE_GAP;
                return ControlFlow::Continue(());
            }
            let closing = (velocity - other.velocity).dot(toward);
            if aside.abs() < room + TOUCH_GAP && closing > 0.0 {
                // Two who meet exactly head-on both go to their right.
                // It keeps to a side once chosen, since each step aside changes its heading.
                let side = if aside > 0.05 - self.side * 0.5 * room { 1.0 } else { -1.0 };
                plan.swerve += side * (1.0 - gap / NOTICE_GAP).clamp(0.0, 1.0);
            }
            let comes = other.velocity.dot(heading) < 0.0 || self.oncoming == Some(other.id);
            if comes && other.id.0 < body.id.0 && aside.abs() < room {
                plan.oncoming = Some(other.id);
            }
            let weakest = usize::from(pressure[1] < pressure[0]);
            if gap < TOUCH_GAP + closing.max(0.0) * time && toward.dot(heading) > pressure[weakest] {
                (pressure[weakest], plan.blocked[weakest]) = (toward.dot(heading), toward);
            }
            count += 1;
            if count == MAX_NEIGHBOURS { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        plan.squeezed = if pressure[0] > 0.0 { SQUEEZE_TIME } else { (self.squeezed - time).max(0.0) };
        plan.push = plan.push.clamp_length_max(2.0);
        plan.swerve = plan.swerve.clamp(-WIDEST_SWERVE, WIDEST_SWERVE);
        plan.side = if plan.swerve == 0.0 { 0.0 } else { plan.swerve.signum() };
        let changed = plan.apply(velocity);
        let mut is_open = |velocity: Vec3| {
            let way = velocity.normalize_or_zero() * (own + 0.2) + velocity * time;
            footing::obstacle(world, body, way, false).is_none()
        };
        let is_wedged = changed != velocity && changed.dot(velocity) < 0.1 * velocity.length_squared();
        plan.yielding =
            if is_wedged && plan.oncoming.is_some() { YIELD_TIME } else { (self.yielding - time).max(0.0) };
        let waiting =
            Self { swerve: 0.0, blocked: [heading; 2], push: Vec3::ZERO, squeezed: SQUEEZE_TIME, ..plan };
        if plan.yielding > 0.0 && !is_followed && is_open(-velocity) {
            return Self { push: -velocity, ..waiting };
        }
        if changed != velocity && changed != Vec3::ZERO && !is_open(changed) {
            // With a wall or an edge on that side, it waits behind whoever it touches.
            let is_touching = pressure[0] > 0.0;
            let yielding = if is_touching && plan.oncoming.is_some() { YIELD_TIME } else { plan.yielding };
            return Self {
                blocked: [if is_touching { heading } else { Vec3::ZERO }; 2],
                yielding,
                ..waiting
            };
        }
        plan
    }

    /// It then steps aside without turning, since its swerves come and go from turn to turn.
    pub fn is_squeezed(&self) -> bool {
        self.squeezed > 0.0
    }

    pub fn apply(&self, velocity: Vec3) -> Vec3 {
        let swerved =
            if self.swerve == 0.0 { velocity } else { Quat::from_rotation_y(self.swerve) * velocity };
        let slid = self
            .blocked
            .iter()
            .fold(swerved, |velocity, &toward| velocity - toward * toward.dot(velocity).max(0.0));
        self.push
            + if slid.dot(self.blocked[0]) > 1e-3 || slid.dot(velocity) < 0.0 { Vec3::ZERO } else { slid }
    }
}
