//! Finds a way round obstacles without a map, by following a wall until it ends.

use glam::{Quat, Vec3};

use crate::body::AgentBody;
use crate::footing::{Blockage, STRIDE, find_blockage};
use crate::queries::RayCaster;

/// After following a wall this far it gives up, and next time tries the other way round.
const MAX_DETOUR: f32 = 60.0;
/// Neighbouring probes of a fan are this many degrees apart.
const FAN_STEP: f32 = 25.0;

/// A direction that the probes found to be open.
#[derive(Clone, Copy, Debug)]
struct OpenDirection {
    /// The direction of the goal at that time.
    desired: Vec3,
    direction: Vec3,
    /// The body can go this much further before it must probe again.
    distance_left: f32,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct WallFollower {
    /// Keeping to one side of an obstacle avoids dithering in front of it.
    pub prefers_right: bool,
    open: Option<OpenDirection>,
    /// How far it has gone along a wall, or `None` while it heads straight for its goal.
    detour_length: Option<f32>,
    /// The radians by which the detour has taken it round its goal. A full turn means that the goal is walled in.
    winding: f32,
}

impl WallFollower {
    /// Forgets what it has probed, but not the side that it prefers.
    pub fn reset(&mut self) {
        *self = Self { prefers_right: self.prefers_right, ..Self::default() };
    }

    /// Returns how far the body can go without another probe.
    pub fn free_distance(&self) -> f32 {
        self.open.map_or(f32::INFINITY, |open| open.distance_left)
    }

    pub fn is_on_a_detour(&self) -> bool {
        self.detour_length.is_some()
    }

    /// Accounts for a distance that the body has gone.
    pub fn advance(&mut self, distance: f32) {
        if let Some(open) = &mut self.open {
            open.distance_left -= distance;
        }
        if let Some(length) = &mut self.detour_length {
            *length += distance;
        }
    }

    /// Returns the open direction that is nearest to that of the goal. The body must then go `travel` along it.
    pub fn choose_direction(
        &mut self,
        rays: &mut impl RayCaster,
        body: &AgentBody,
        to_goal: Vec3,
        travel: f32,
    ) -> Option<Vec3> {
        let desired = to_goal.try_normalize()?;
        let known = self.open.filter(|open| open.distance_left >= travel && open.desired.dot(desired) > 0.97);
        let open = known.or_else(|| self.probe(rays, body, desired, to_goal.length(), travel));
        self.winding = match (self.detour_length, self.open, open) {
            (Some(_), Some(before), Some(now)) => self.winding + before.desired.cross(now.desired).y,
            _ => 0.0,
        };
        self.open = open;
        self.advance(travel);
        let is_too_long = self.detour_length.is_some_and(|length| length > MAX_DETOUR);
        if is_too_long || self.winding.abs() > std::f32::consts::TAU {
            *self = Self { prefers_right: !self.prefers_right, ..Self::default() };
            return None;
        }
        open.map(|open| if open.direction == open.desired { desired } else { open.direction })
    }

    fn probe(
        &mut self,
        rays: &mut impl RayCaster,
        body: &AgentBody,
        desired: Vec3,
        goal_distance: f32,
        travel: f32,
    ) -> Option<OpenDirection> {
        let reach = body.capsule.radius + STRIDE.max(travel);
        let open = |direction, distance_left| Some(OpenDirection { desired, direction, distance_left });
        let along_wall = self.open.map(|open| open.direction).filter(|_| self.is_on_a_detour());
        let mut blockage = |direction: Vec3, reach: f32| {
            find_blockage(rays, body, direction * reach.min(goal_distance), true)
        };
        if along_wall.is_none() && blockage(desired, reach + STRIDE).is_none() {
            return open(desired, 1.5 * STRIDE);
        }
        // Along a wall it turns back only as far as the wall lets it, so it also gets out of a corner.
        if let Some(along_wall) = along_wall {
            if along_wall.dot(desired) > 0.6 && blockage(desired, reach).is_none() {
                self.detour_length = None;
                return open(desired, STRIDE / 2.0);
            }
            let mut fan = (-2..7).map(|index| fan_direction(along_wall, index, self.prefers_right));
            return open(fan.find(|&direction| blockage(direction, reach).is_none())?, STRIDE / 2.0);
        }
        let Some(ahead) = blockage(desired, reach) else { return open(desired, STRIDE / 2.0) };
        for is_right in [self.prefers_right, !self.prefers_right] {
            // The fan is narrower at a drop, so that it does not pace along an edge to find a way down.
            let widest = if ahead == Blockage::Wall { 7 } else { 4 };
            let mut fan = (1..=widest).map(|index| fan_direction(desired, index, is_right));
            if let Some(direction) = fan.find(|&direction| blockage(direction, reach).is_none()) {
                self.prefers_right = is_right;
                self.detour_length = (ahead == Blockage::Wall).then_some(0.0);
                return open(direction, STRIDE / 2.0);
            }
        }
        None
    }
}

fn fan_direction(from: Vec3, index: i32, is_right: bool) -> Vec3 {
    Quat::from_rotation_y((FAN_STEP * index as f32).to_radians() * if is_right { -1.0 } else { 1.0 }) * from
}
