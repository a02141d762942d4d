//! Carries a body across a link, or waits while a script does.

use glam::Vec3;

use crate::body::AgentBody;
use crate::link_curve::{LinkCurve, LinkShape};
use crate::path::LinkKind;
use crate::queries::RayCaster;
use crate::status::ReachedLink;

/// A body that is this near to the end of a link has crossed it, in metres.
pub const LINK_END_DISTANCE: f32 = 0.3;
/// A body that a script moves may lag behind the curve, and gets this many seconds to catch up.
const GRACE_TIME: f32 = 2.0;
/// The ends of a placed link are moved onto a floor that is this near above or below them.
const FLOOR_REACH: f32 = 0.8;
const MIN_SPEED: f32 = 0.2;
const MAX_CARRY_SPEED: f32 = 40.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CrossingStep {
    Carry(Vec3),
    Done,
    Failed,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LinkCrossing {
    pub curve: LinkCurve,
    /// The body's speed when it reached the link.
    pub speed: f32,
    pub elapsed: f32,
    /// A script has taken over, and the mover leaves the body alone.
    pub is_held: bool,
}

impl LinkCrossing {
    pub fn new(rays: &mut impl RayCaster, body: &AgentBody, link: &ReachedLink, speed: f32) -> Self {
        let from = body.position();
        let mut to = link.exit;
        let shape = match link.kind {
            _ if body.flies => LinkShape::Straight,
            LinkKind::Drop => LinkShape::Drop,
            LinkKind::Jump => LinkShape::Jump,
            LinkKind::Placed(_) => {
                // A navmesh lies above its floor.
                to = floor_near(rays, to).unwrap_or(to + Vec3::Y * (from.y - link.entry.y));
                placed_link_shape(rays, body, to)
            }
        };
        Self::along(LinkCurve { from, to, shape }, speed, 0.0)
    }

    pub fn along(curve: LinkCurve, speed: f32, elapsed: f32) -> Self {
        Self { curve, speed: speed.clamp(MIN_SPEED, crate::MAX_SPEED), elapsed, is_held: false }
    }

    pub fn can_pause(&self) -> bool {
        !self.is_held && matches!(self.curve.shape, LinkShape::Straight | LinkShape::Ladder)
    }

    /// Takes over again, from wherever a script has left the body.
    pub fn release(&mut self) {
        self.is_held = false;
        self.elapsed = 0.0;
    }

    pub fn advance(&mut self, body: &AgentBody, step: f32) -> CrossingStep {
        if self.is_held {
            return CrossingStep::Carry(Vec3::ZERO);
        }
        let position = body.position();
        if self.elapsed == 0.0 {
            self.curve.from = position;
        }
        let duration = self.curve.duration(self.speed).max(1e-3);
        let is_at_end = body.offset_to(self.curve.to).length() <= LINK_END_DISTANCE
            && (position.y - self.curve.to.y).abs() <= 2.0 * LINK_END_DISTANCE;
        let is_done = self.elapsed >= duration || position.distance(self.curve.to) < 0.05;
        if is_at_end && is_done {
            return CrossingStep::Done;
        }
        // A body that is further from the curve than the link is long has been put elsewhere.
        let lag = position.distance(self.curve.point_at((self.elapsed / duration).min(1.0)));
        if self.elapsed > duration + GRACE_TIME || lag > self.curve.from.distance(self.curve.to) + 2.0 {
            return CrossingStep::Failed;
        }
        self.elapsed += step;
        let aim = self.curve.point_at((self.elapsed / duration).min(1.0));
        CrossingStep::Carry(((aim - position) / step).clamp_length_max(MAX_CARRY_SPEED.max(self.speed)))
    }

    pub fn shift_origin(&mut self, by: Vec3) {
        self.curve.from += by;
        self.curve.to += by;
    }
}

fn floor_near(rays: &mut impl RayCaster, point: Vec3) -> Option<Vec3> {
    rays.cast_ray(point + Vec3::Y * FLOOR_REACH, point - Vec3::Y * FLOOR_REACH).map(|hit| hit.position)
}

/// Godot's links do not say what they are, so the shape follows from the ends and the floor between them.
fn placed_link_shape(rays: &mut impl RayCaster, body: &AgentBody, to: Vec3) -> LinkShape {
    let from = body.position();
    let rise = to.y - from.y;
    let run = body.offset_to(to).length();
    let mut has_floor_at = |share: f32| floor_near(rays, from.lerp(to, share)).is_some();
    let is_walkable =
        rise.abs() <= 0.35 * run && (!has_floor_at(0.0) || [0.3, 0.5, 0.7].into_iter().all(has_floor_at));
    if is_walkable {
        LinkShape::Straight
    } else if rise.abs() > body.capsule.height && rise.abs() > run {
        LinkShape::Ladder
    } else if rise < -0.5 && run < 2.0 - rise {
        LinkShape::Drop
    } else {
        LinkShape::Jump
    }
}
