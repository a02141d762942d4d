//! Carries out what the tree last decided, in the ticks between two turns as well.

use std::sync::Mutex;

use glam::Vec3;
use karst_base::lock;
use karst_movement::{
    ARRIVAL_DISTANCE, AgentBody, Crowd, KnownWay, MoveFailure, MoveIntent, Mover, NavigationMap, ObjectId,
    RayCaster, TravelStatus,
};

use crate::brain_settings::BrainSettings;
use crate::event::CharacterEvent;
use crate::steering::steerer::Steerer;

/// A body that is this many metres from where its last move should have taken it was put there.
const TELEPORT_DISTANCE: f32 = 2.0;
/// Whoever moves the body may stray, so its velocity is worked out at least once in this many seconds.
const MAX_STEADY_TIME: f32 = 0.2;
/// A tree may try again and again. It hears of one failure once, until the goal has moved this many metres.
const NEW_GOAL_DISTANCE: f32 = 2.0;
const SQUEEZED_TIME: f32 = 0.6;
/// A body stops this near to a place that it has claimed, in metres, unless that takes it more than `CREEP_TIME` seconds.
const EXACT_DISTANCE: f32 = 0.04;
const CREEP_TIME: f32 = 0.6;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum LocomotionOrder {
    #[default]
    Stand,
    GoTo {
        goal: Vec3,
        speed: f32,
    },
    /// The body keeps the velocity that steering chose.
    Coast,
}

/// The task whose route the mover holds.
#[derive(Clone, Copy)]
struct LocomotionClaim {
    node: usize,
    /// The task has asked to move in this turn too.
    is_renewed: bool,
}

#[derive(Clone, Copy)]
struct LastMove {
    position: Vec3,
    velocity: Vec3,
}

#[derive(Clone, Copy)]
struct FailedTrip {
    failure: MoveFailure,
    goal: Vec3,
    is_reported: bool,
}

#[derive(Default)]
pub struct Locomotion {
    pub order: LocomotionOrder,
    /// The body turns to this direction. Without one, it faces the way it goes.
    pub facing: Option<Vec3>,
    /// The body that it is going to, and so does not make way for.
    pub approached: Option<ObjectId>,
    /// The goal is a place that the character has claimed.
    pub is_goal_exact: bool,
    /// The body makes way for nobody in this turn.
    pub holds_ground: bool,
    time_near_goal: f32,
    /// The way to its last spot, if it has no map.
    pub known_way: Vec<Vec3>,
    pub mover: Mover,
    pub steerer: Steerer,
    /// Why the last trip failed, until one succeeds.
    last_failure: Option<FailedTrip>,
    /// The body faces where it wants to go, not where others push it, for this many seconds more.
    squeezed_time_left: f32,
    claim: Option<LocomotionClaim>,
    /// A trip that has ended between two turns leaves its result here, for its task to find.
    trip_result: Option<TravelStatus>,
    last_move: Option<LastMove>,
}

impl Locomotion {
    /// Clears the last turn's orders. Tasks that go on give theirs again.
    pub fn begin_turn(&mut self) {
        self.stand();
        self.facing = None;
        self.approached = None;
        self.holds_ground = false;
        if let Some(claim) = &mut self.claim {
            claim.is_renewed = false;
        }
    }

    fn stand(&mut self) {
        self.order = LocomotionOrder::Stand;
        self.mover.stand();
    }

    /// Returns whether the task at `node` may move the body. Of two that run side by side, the first to ask does.
    pub fn claim(&mut self, node: usize) -> bool {
        match self.claim {
            Some(claim) if claim.is_renewed => return claim.node == node,
            Some(claim) if claim.node == node => {}
            _ => {
                self.forget_route();
                self.steerer =
                    Steerer::with_velocity(self.last_move.map_or(Vec3::ZERO, |last| last.velocity));
            }
        }
        self.claim = Some(LocomotionClaim { node, is_renewed: true });
        true
    }

    pub fn release(&mut self, node: usize) {
        if self.claim.take_if(|claim| claim.node == node).is_some() {
            self.steerer.forget_cover();
            self.stand();
            self.forget_route();
        }
    }

    pub fn forget_route(&mut self) {
        self.trip_result = None;
        self.mover.reset();
    }

    pub fn forget_route_if_teleported(&mut self, body: &AgentBody, step: f32) {
        let has_jumped = |last: LastMove| {
            (last.position + last.velocity * step).distance_squared(body.position())
                > TELEPORT_DISTANCE * TELEPORT_DISTANCE
        };
        if self.last_move.is_some_and(has_jumped) {
            self.forget_route();
        }
    }

    pub fn go_to(
        &mut self,
        map: &mut impl NavigationMap,
        body: &AgentBody,
        goal: Vec3,
        speed: f32,
        step: f32,
    ) -> TravelStatus {
        let is_near = self.is_goal_exact && body.offset_to(goal).length() <= ARRIVAL_DISTANCE;
        self.time_near_goal = if is_near { self.time_near_goal + step } else { 0.0 };
        let creeps = self.is_goal_exact && self.time_near_goal < CREEP_TIME;
        self.mover.settings.arrival_distance = if creeps { EXACT_DISTANCE } else { ARRIVAL_DISTANCE };
        self.mover.settings.shares_goal = !self.is_goal_exact;
        let failed = self.trip_result.take().filter(|result| matches!(result, TravelStatus::Failed(_)));
        let status = match failed {
            Some(failed) => failed,
            None if self.known_way.last() == Some(&goal) => {
                self.mover.go_to(&mut KnownWay { map, points: &self.known_way }, body, goal, speed, step)
            }
            None => self.mover.go_to(map, body, goal, speed, step),
        };
        match status {
            TravelStatus::Moving => self.order = LocomotionOrder::GoTo { goal, speed },
            TravelStatus::Arrived => {
                self.stand();
                self.last_failure = None;
            }
            TravelStatus::Failed(failure) => {
                self.stand();
                self.last_failure
                    .take_if(|last| last.failure != failure || last.goal.distance(goal) > NEW_GOAL_DISTANCE);
                self.last_failure.get_or_insert(FailedTrip { failure, goal, is_reported: false });
            }
        }
        status
    }

    pub fn last_failure(&self) -> Option<MoveFailure> {
        self.last_failure.map(|last| last.failure)
    }

    pub fn coast(&mut self, rays: &mut impl RayCaster, body: &AgentBody, step: f32) {
        self.order = LocomotionOrder::Coast;
        self.steerer.velocity = self.mover.coast(rays, body, self.steerer.velocity, step);
    }

    /// Repeats the last order. Returns false when the trip has ended or is at a link, so that the tree must decide.
    pub fn repeat_order(&mut self, map: &mut impl NavigationMap, body: &AgentBody, step: f32) -> bool {
        match self.order {
            LocomotionOrder::Stand => {}
            LocomotionOrder::Coast => self.coast(map, body, step),
            LocomotionOrder::GoTo { goal, speed } => {
                let status = self.go_to(map, body, goal, speed, step);
                self.trip_result = Some(status).filter(|status| !status.is_moving());
            }
        }
        self.trip_result.is_none() && !self.mover.is_at_link()
    }

    /// Returns this tick's move, and remembers it. Without a crowd, the body avoids nobody and nobody avoids it.
    pub fn commit_move(
        &mut self,
        map: &mut impl NavigationMap,
        crowd: Option<&Mutex<Crowd>>,
        body: &AgentBody,
        settings: &BrainSettings,
        step: f32,
    ) -> MoveIntent {
        let velocity = match crowd {
            Some(crowd) if self.holds_ground && self.order == LocomotionOrder::Stand => {
                lock(crowd).report_unyielding(body, settings.avoidance, Vec3::ZERO);
                self.mover.commit_alone(map, body, step)
            }
            Some(crowd) => self.mover.commit(map, &mut lock(crowd), body, step),
            None => self.mover.commit_alone(map, body, step),
        };
        self.last_move = Some(LastMove { position: body.position(), velocity });
        let wanted = self.mover.wanted_velocity();
        let is_held_up = self.mover.is_deflected() && velocity.dot(wanted) <= 0.7 * wanted.length_squared();
        self.squeezed_time_left = if is_held_up { SQUEEZED_TIME } else { self.squeezed_time_left - step };
        let facing = match self.mover.crossing {
            Some(crossing) => Some(crossing.curve.to - crossing.curve.from),
            // One that only makes way steps aside without turning.
            None => self.facing.or((self.squeezed_time_left > 0.0 || wanted == Vec3::ZERO).then_some(wanted)),
        };
        MoveIntent::new(velocity, facing, body.forward, settings.turn_speed.to_radians() * step)
    }

    pub fn take_events(&mut self) -> impl Iterator<Item = CharacterEvent> {
        let failure = self
            .last_failure
            .as_mut()
            .and_then(|last| (!std::mem::replace(&mut last.is_reported, true)).then_some(last.failure));
        let link = self.mover.take_events().reached_link.map(CharacterEvent::LinkReached);
        link.into_iter().chain(failure.map(CharacterEvent::MoveFailed))
    }

    /// Returns the seconds for which repeating the order would only give `intent` again.
    pub fn steady_time(&self, body: &AgentBody, intent: MoveIntent) -> f32 {
        match self.order {
            _ if intent.turn != 0.0 => 0.0,
            LocomotionOrder::Stand => self.mover.steady_time(body),
            LocomotionOrder::GoTo { .. } => self.mover.steady_time(body).min(MAX_STEADY_TIME),
            LocomotionOrder::Coast => 0.0,
        }
    }

    /// Accounts for seconds in which the order was not repeated.
    pub fn skip(&mut self, seconds: f32) {
        if let LocomotionOrder::GoTo { .. } = self.order {
            self.mover.skip(seconds);
            if let Some(last) = &mut self.last_move {
                last.position += last.velocity * seconds;
            }
        }
    }

    pub fn shift_origin(&mut self, by: Vec3) {
        if let LocomotionOrder::GoTo { goal, .. } = &mut self.order {
            *goal += by;
        }
        if let Some(last) = &mut self.last_move {
            last.position += by;
        }
        self.mover.shift_origin(by);
        self.known_way.iter_mut().for_each(|point| *point += by);
        self.steerer = Steerer::with_velocity(self.steerer.velocity);
    }
}
