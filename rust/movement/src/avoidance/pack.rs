//! Keeps those who chase one moving goal together.
//!
//! If each made straight for the goal, they would string out behind it and jostle. A pack instead takes on the goal's
//! velocity, and gathers round it as it would round one that stands.

use glam::Vec3;

use super::AvoidanceTick;
use super::neighbors::Neighbor;

/// The goal's velocity is averaged over about this many seconds.
const AVERAGING_TIME: f32 = 0.25;
/// A goal that is slower than this stands, and one that seems faster has been put elsewhere. Both are in metres a second.
const MIN_SPEED: f32 = 0.5;
const MAX_SPEED: f32 = 40.0;
/// A member closes this share of its distance in a second.
const CLOSING_RATE: f32 = 0.8;
/// One that is more than this many metres ahead of the goal goes to meet it.
const MAX_LEAD: f32 = 3.0;
/// One whose path is longer than this many times the straight line must keep to that path.
const MAX_DETOUR: f32 = 1.05;

#[derive(Default)]
pub struct MovingGoal {
    position: Option<Vec3>,
    velocity: Vec3,
}

impl MovingGoal {
    pub fn track(&mut self, goal: Option<Vec3>, elapsed: f32) {
        let last = std::mem::replace(&mut self.position, goal);
        let velocity = last.zip(goal).map(|(last, goal)| (goal - last) / elapsed);
        let velocity = velocity.filter(|velocity| velocity.length() < MAX_SPEED).unwrap_or_default();
        self.velocity = self.velocity.lerp(velocity, (elapsed / AVERAGING_TIME).min(1.0));
    }

    pub fn is_moving(&self) -> bool {
        self.velocity.length() > MIN_SPEED
    }

    /// Returns `None` unless the body is in a pack. Of those who must touch the goal, only the ones behind another are.
    pub fn pack_velocity(&self, tick: &AvoidanceTick, neighbors: &[Neighbor]) -> Option<Vec3> {
        let AvoidanceTick { body, wish, .. } = *tick;
        let velocity = Some(body.flatten(self.velocity)).filter(|_| self.is_moving())?;
        let to_goal = body.offset_to(self.position?);
        let is_ahead_of_goal = to_goal.dot(velocity) < 0.0;
        let mut others = neighbors.iter().filter(|other| other.shares_goal);
        let is_member = if tick.approached.is_some() {
            !is_ahead_of_goal && others.any(|other| other.offset.distance(to_goal) < to_goal.length())
        } else {
            (!is_ahead_of_goal || to_goal.length() < MAX_LEAD) && others.next().is_some()
        };
        let sees_goal = tick.path.is_none_or(|(follower, _)| {
            follower.remaining().len() <= 1 || follower.remaining_length(body) < MAX_DETOUR * to_goal.length()
        });
        (is_member && sees_goal).then(|| (velocity + to_goal * CLOSING_RATE).clamp_length_max(wish.max_speed))
    }
}
