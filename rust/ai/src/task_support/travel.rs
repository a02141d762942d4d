//! What the tasks that move have in common.

use glam::Vec3;
use karst_movement::{ARRIVAL_DISTANCE, AgentBody, TravelStatus, is_on_floor_of};
use serde::Deserialize;

use crate::blackboard::{BlackboardKey, BlackboardValue};
use crate::brain_settings::BrainSettings;
use crate::brain_state::BrainState;
use crate::environment::BrainEnvironment;
use crate::senses::perceivable::Perceivable;
use crate::task_support::context::TaskContext;

/// A chaser stops at this share of the catch distance, so that its target is well within reach.
const CHASE_STOP_SHARE: f32 = 0.6;

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
pub enum Pace {
    #[default]
    Patrol,
    Chase,
}

impl Pace {
    pub fn speed(self, settings: &BrainSettings) -> f32 {
        match self {
            Self::Patrol => settings.patrol_speed,
            Self::Chase => settings.chase_speed,
        }
    }
}

/// Moves toward a point in this turn. While another task moves the body, this one counts as still on its way.
pub fn go_to_point(
    context: &mut TaskContext<impl BrainEnvironment>,
    body: &AgentBody,
    goal: Vec3,
    pace: Pace,
) -> TravelStatus {
    let BrainState { locomotion, claims, .. } = &mut *context.state.borrow_mut();
    if !locomotion.claim(context.node) {
        return TravelStatus::Moving;
    }
    locomotion.is_goal_exact = claims.has_place(goal);
    locomotion.go_to(context.world, body, goal, pace.speed(context.input.settings), context.input.step)
}

/// Moves to within `distance` of the place in a key. Returns `None` if there is no such place, or no body to move.
pub fn go_to_place(
    context: &mut TaskContext<impl BrainEnvironment>,
    key: BlackboardKey,
    pace: Pace,
    distance: f32,
) -> Option<TravelStatus> {
    let body = context.input.body?;
    let goal = context.locate(key)?.position;
    let is_chasing = key == BlackboardKey::LAST_KNOWN_POSITION || key == BlackboardKey::TARGET;
    let solid = if is_chasing { None } else { solid_in_key(context, key) };
    let is_on_link = context.state.borrow().locomotion.mover.crossing.is_some();
    let is_near = match solid {
        _ if is_on_link => false,
        Some(solid) => {
            body.capsule.gap(&solid.capsule) <= distance.max(ARRIVAL_DISTANCE)
                && is_on_floor_of(context.world, body, goal)
        }
        None => {
            distance > 0.0
                && body.offset_to(goal).length() <= distance
                && is_on_floor_of(context.world, body, goal)
        }
    };
    context.state.borrow_mut().locomotion.approached = solid.map(|solid| solid.id);
    let status = if is_near || is_chasing && context.is_target_in_reach(body, CHASE_STOP_SHARE) {
        TravelStatus::Arrived
    } else {
        go_through_bends(context, body, goal, pace)
    };
    if !status.is_moving() {
        if is_chasing && context.input.perception.borrow().target().is_some_and(|target| target.is_visible) {
            context.face(body.bearing_of(goal));
        }
        // A stop that cannot be reached is left out this time round.
        let patrol = &mut context.state.borrow_mut().patrol;
        patrol.has_arrived |= patrol.stop().is_some_and(|stop| stop.position == goal);
    }
    Some(status)
}

fn solid_in_key(context: &mut TaskContext<impl BrainEnvironment>, key: BlackboardKey) -> Option<Perceivable> {
    let BlackboardValue::Object(id) = *context.blackboard.borrow().get(key) else { return None };
    if context.world.is_solid(id) { context.measure(id) } else { None }
}

/// Keeps to the curve of the patrol route, if `goal` is the next stop on it.
fn go_through_bends(
    context: &mut TaskContext<impl BrainEnvironment>,
    body: &AgentBody,
    goal: Vec3,
    pace: Pace,
) -> TravelStatus {
    loop {
        let bend = context.state.borrow().patrol.bend_toward(goal);
        let status = go_to_point(context, body, bend.unwrap_or(goal), pace);
        if bend.is_none() || status.is_moving() {
            return status;
        }
        let mut state = context.state.borrow_mut();
        state.patrol.pass_point();
        state.locomotion.forget_route();
    }
}
