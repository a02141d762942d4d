//! Turns behaviours into forces, and forces into a velocity.

use glam::{Quat, Vec3};
use karst_base::Stream;
use karst_movement::{ARRIVAL_DISTANCE, AgentBody, MoveIntent, RayCaster};

use crate::senses::index::CrowdIndex;
use crate::steering::behavior::{BehaviorKind, SteeringGoal};
use crate::steering::flock::Flock;
use crate::steering::hiding::Hider;
use crate::steering::obstacles::direction_past_obstacle;
use crate::steering::pursuit::lead;
use crate::tag::NameTag;

/// A behaviour of weight 1 asks for the force that would reach its velocity in this many seconds.
const RESPONSE_TIME: f32 = 0.2;
/// A wanderer's course drifts by this many radians for the square root of a second.
const WANDER_DRIFT: f32 = 2.2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SteeringLimits {
    /// This is in metres a second.
    pub speed: f32,
    /// This is in metres a second squared, since a body's mass counts as one.
    pub force: f32,
    /// This is in degrees a second.
    pub turn_speed: f32,
    /// Changes of force are spread over this many seconds.
    pub smoothing: f32,
}

impl Default for SteeringLimits {
    fn default() -> Self {
        Self { speed: 4.0, force: 12.0, turn_speed: 360.0, smoothing: 0.0 }
    }
}

pub struct SteeringContext<'a, W> {
    pub body: &'a AgentBody,
    /// A wanderer stays near this point.
    pub home: Vec3,
    pub flock: NameTag,
    pub crowd_index: &'a CrowdIndex,
    pub world: &'a mut W,
    pub random: &'a mut Stream,
}

impl<W> SteeringContext<'_, W> {
    fn flock(&self) -> Flock<'_> {
        Flock { body: self.body, tag: self.flock, crowd_index: self.crowd_index }
    }
}

#[derive(Default)]
pub struct Steerer {
    pub velocity: Vec3,
    force: Vec3,
    /// A wanderer's course is off its heading by these radians: sideways, and upward.
    wander: (f32, f32),
    hider: Option<Box<Hider>>,
}

/// What all behaviours share during one step.
struct SteeringStep<'a, 'b, W> {
    context: &'a mut SteeringContext<'b, W>,
    limits: &'a SteeringLimits,
    heading: Vec3,
    step: f32,
}

impl Steerer {
    pub fn with_velocity(velocity: Vec3) -> Self {
        Self { velocity, ..Self::default() }
    }

    /// Gives up its hiding place.
    pub fn forget_cover(&mut self) {
        self.hider = None;
    }

    /// Returns the move for its current velocity. With `faces_forward`, the body also turns the way it goes.
    pub fn intent(
        &self,
        body: &AgentBody,
        limits: &SteeringLimits,
        faces_forward: bool,
        step: f32,
    ) -> MoveIntent {
        // The last creep to a stop says nothing of where it is going.
        let turns = faces_forward && self.velocity.length() > 0.04 * limits.speed;
        let max_turn = if turns { limits.turn_speed.to_radians() * step } else { 0.0 };
        MoveIntent::new(self.velocity, None, body.forward, max_turn)
    }

    /// Advances by `step` seconds. Returns whether the first goal is met.
    pub fn steer<W: RayCaster>(
        &mut self,
        goals: &[SteeringGoal],
        limits: &SteeringLimits,
        context: &mut SteeringContext<W>,
        step: f32,
    ) -> bool {
        if self.hider.is_some() && goals.iter().all(|goal| goal.behavior.kind != BehaviorKind::Hide) {
            self.forget_cover();
        }
        let flies = context.body.flies;
        let heading = self.velocity.normalize_or(context.body.forward);
        let mut current = SteeringStep { context, limits, heading, step };
        let mut total = Vec3::ZERO;
        let mut is_satisfied = false;
        let mut has_any_force = false;
        let priorities = || goals.iter().map(|goal| goal.behavior.priority);
        let levels = std::iter::successors(priorities().max(), |&level| {
            priorities().filter(|&lower| lower < level).max()
        });
        let mut left = limits.force;
        for level in levels {
            let mut force = Vec3::ZERO;
            for (index, goal) in goals.iter().enumerate().filter(|(_, goal)| goal.behavior.priority == level)
            {
                let (change, is_goal_met) = self.desired_change(goal, &mut current);
                is_satisfied |= index == 0 && is_goal_met;
                has_any_force |= change.is_some() && goal.behavior.weight > 0.0;
                force += change.unwrap_or_default() * goal.behavior.weight / RESPONSE_TIME.max(step);
            }
            let force = if flies { force } else { force.with_y(0.0) }.clamp_length_max(left);
            total += force;
            left = (left - force.length()).max(0.0);
        }
        if !has_any_force {
            total = (-self.velocity / RESPONSE_TIME.max(step)).clamp_length_max(limits.force);
        }
        self.force = self.force.lerp(total, step / (step + limits.smoothing).max(f32::MIN_POSITIVE));
        let desired = (self.velocity + self.force * step).clamp_length_max(limits.speed);
        self.velocity = turned_toward(heading, desired, limits.turn_speed.to_radians() * step, self.velocity);
        if !self.velocity.is_finite() || self.velocity.length() < 1e-3 && self.force.length() < 1e-2 {
            self.velocity = Vec3::ZERO;
            self.force = Vec3::ZERO;
        }
        is_satisfied
    }

    /// Returns the change of velocity that a goal asks for, if any, and whether the goal is met.
    fn desired_change<W: RayCaster>(
        &mut self,
        goal: &SteeringGoal,
        current: &mut SteeringStep<W>,
    ) -> (Option<Vec3>, bool) {
        let body = current.context.body;
        let speed = current.limits.speed;
        let reach = goal.behavior.distance;
        let way = body.offset_to(goal.target.position);
        let velocity = self.velocity;
        let heading = current.heading;
        let distance = way.length();
        let target_velocity = body.flatten(goal.target.velocity);
        let run = |direction: Vec3| Some(direction.normalize_or(heading) * speed - velocity);
        let force = current.limits.force;
        let arrive = |way: Vec3, slowing: f32| {
            // It goes no faster than it can brake from.
            let pace = (speed * way.length() / slowing).min((force * way.length()).sqrt()).min(speed);
            (Some(way.normalize_or_zero() * pace - velocity), way.length() <= ARRIVAL_DISTANCE)
        };
        let push = |vector: Vec3| (Some(vector * speed), false);
        match goal.behavior.kind {
            BehaviorKind::Idle => (Some(-velocity), velocity == Vec3::ZERO),
            BehaviorKind::Wander => (run(self.wander(current, reach)), false),
            BehaviorKind::Seek => (run(way), distance <= reach),
            BehaviorKind::Pursuit => (run(lead(way, target_velocity, speed)), distance <= reach),
            BehaviorKind::Arrive => arrive(way, reach),
            BehaviorKind::Flee | BehaviorKind::Evasion | BehaviorKind::Depart if distance >= reach => {
                (None, true)
            }
            BehaviorKind::Flee => (run(-way), false),
            BehaviorKind::Evasion => {
                // It never looks so far ahead that the threat would be past it.
                let time = 0.8 * distance / (speed + target_velocity.length()).max(1e-3);
                (run(-(way + target_velocity * time)), false)
            }
            BehaviorKind::Depart => arrive((-way).normalize_or(heading) * (reach - distance), reach.min(2.5)),
            BehaviorKind::Interpose => {
                let between = body.offset_to(goal.target.position.midpoint(goal.other.position));
                let drift = body.flatten(goal.target.velocity.midpoint(goal.other.velocity));
                let (change, is_there) = arrive(between, reach);
                (change.map(|change| change + drift), is_there)
            }
            BehaviorKind::Hide => {
                let SteeringContext { world, crowd_index, .. } = &mut *current.context;
                let hider = self.hider.get_or_insert_default();
                hider.update(*world, body, crowd_index, goal.target.position, reach, current.step);
                match hider.aim(body) {
                    Some(aim) => (arrive(aim, 1.5).0, hider.has_arrived(*world, body, goal.target.position)),
                    None => (run(-way).filter(|_| distance < reach && hider.has_found_none()), false),
                }
            }
            BehaviorKind::Separation => current.context.flock().separation(reach).map_or((None, true), push),
            BehaviorKind::Alignment => (current.context.flock().mean_heading(reach).and_then(run), false),
            BehaviorKind::Cohesion => {
                current.context.flock().offset_to_center(reach).map_or((None, false), |way| push(way / reach))
            }
            BehaviorKind::AvoidObstacles => {
                let ahead = reach * (0.3 + 0.7 * velocity.length() / speed.max(1e-3)) + body.capsule.radius;
                let past = (velocity != Vec3::ZERO)
                    .then(|| direction_past_obstacle(current.context.world, body, heading, ahead))
                    .flatten();
                (past.and_then(|(way, need)| Some(run(way)? * need * 2.0)), past.is_none())
            }
            BehaviorKind::Attraction | BehaviorKind::Repulsion if distance >= reach => (None, false),
            // The pull fades at the rim. Some drag lets the body settle instead of orbiting.
            BehaviorKind::Attraction => {
                let strength = (4.0 * (1.0 - distance / reach)).min(1.0);
                (
                    Some((way.clamp_length_max(2.0) / 2.0 * speed - velocity) * strength),
                    distance <= ARRIVAL_DISTANCE,
                )
            }
            BehaviorKind::Repulsion => {
                push((-way).normalize_or(heading) * (reach / distance.max(0.1 * reach) - 1.0))
            }
        }
    }

    fn wander<W>(&mut self, current: &mut SteeringStep<W>, leash: f32) -> Vec3 {
        let context = &mut *current.context;
        let drift = WANDER_DRIFT * current.step.sqrt();
        let fade = 1.0 / (1.0 + current.step);
        let mut drifted =
            |angle: f32| ((angle + context.random.between(-drift, drift) * 0.4) * fade).clamp(-0.6, 0.6);
        self.wander = (drifted(self.wander.0), drifted(self.wander.1));
        let level = Quat::from_rotation_y(self.wander.0)
            * current.heading.with_y(0.0).normalize_or(context.body.forward);
        let course = if context.body.flies { level.with_y(self.wander.1) } else { level };
        let way_home = context.body.offset_to(context.home);
        course + way_home.normalize_or_zero() * (5.0 * (way_home.length() / leash - 0.6)).clamp(0.0, 4.0)
    }
}

/// Limits how far `desired` turns from the heading. From a standstill, any direction is open.
fn turned_toward(heading: Vec3, desired: Vec3, max_turn: f32, before: Vec3) -> Vec3 {
    let Some(direction) = desired.try_normalize().filter(|_| before.length() > 0.05) else { return desired };
    if heading.angle_between(direction) <= max_turn {
        return desired;
    }
    let axis = heading.cross(direction).try_normalize().unwrap_or(Vec3::Y);
    // Only the part of the wish that lies along the new heading is kept, so it can always stop.
    let turned = Quat::from_axis_angle(axis, max_turn) * heading;
    turned * turned.dot(desired).max(0.0)
}
