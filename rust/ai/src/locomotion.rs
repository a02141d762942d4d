//! Carries out what the tree last decided, in the ticks between two turns as well.

use glam::Vec3;
use karst_movement::{
    AgentBody, LocalAvoidance, MoveIntent, NavigationMap, Navigator, NeighborQuery, ObjectId, RayCaster,
    TravelStatus,
};

use crate::steering::steerer::Steerer;

/// A body that is this many metres from where its last move should have taken it was put there.
const TELEPORT_DISTANCE: f32 = 2.0;
/// Whoever moves the body may stray, so its velocity is worked out at least once in this many seconds.
const MAX_STEADY_TIME: f32 = 0.2;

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

/// The task whose route the navigator holds.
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

#[derive(Default)]
pub struct Locomotion {
    pub order: LocomotionOrder,
    /// The body turns to this direction. Without one, it faces the way it goes.
    pub facing: Option<Vec3>,
    /// The body that it is going to, and so does not make way for.
    pub approached: Option<ObjectId>,
    pub navigator: Navigator,
    pub steerer: Steerer,
    /// The velocity for this tick, before making way for others.
    velocity: Vec3,
    avoidance: LocalAvoidance,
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
        if let Some(claim) = &mut self.claim {
            claim.is_renewed = false;
        }
    }

    fn stand(&mut self) {
        self.order = LocomotionOrder::Stand;
        self.velocity = Vec3::ZERO;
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

    /// Checks whether a task wants to go somewhere in this turn, even if it cannot.
    pub fn is_claimed(&self) -> bool {
        self.claim.is_some_and(|claim| claim.is_renewed)
    }

    pub fn release(&mut self, node: usize) {
        if self.claim.take_if(|claim| claim.node == node).is_some() {
            self.stand();
            self.forget_route();
        }
    }

    pub fn forget_route(&mut self) {
        self.trip_result = None;
        self.navigator.reset();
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
        let blocked = self.trip_result.take().filter(|&result| result == TravelStatus::Blocked);
        let status = blocked.unwrap_or_else(|| self.navigator.move_toward(map, body, goal, speed, step));
        if let TravelStatus::Moving(velocity) = status {
            self.order = LocomotionOrder::GoTo { goal, speed };
            self.velocity = velocity;
        } else {
            self.stand();
        }
        status
    }

    pub fn coast(&mut self, rays: &mut impl RayCaster, body: &AgentBody, step: f32) {
        self.order = LocomotionOrder::Coast;
        self.velocity = self.navigator.deflect(rays, body, self.steerer.velocity, step);
        self.steerer.velocity = self.velocity;
    }

    /// Repeats the last order. Returns false when the trip has ended, so that the tree must decide.
    pub fn repeat_order(&mut self, map: &mut impl NavigationMap, body: &AgentBody, step: f32) -> bool {
        match self.order {
            LocomotionOrder::Stand => {}
            LocomotionOrder::Coast => self.coast(map, body, step),
            LocomotionOrder::GoTo { goal, speed } => {
                let status = self.go_to(map, body, goal, speed, step);
                self.trip_result = Some(status).filter(|status| !status.is_moving());
            }
        }
        self.trip_result.is_none()
    }

    /// Works out how to make way for others for the next `duration`.
    pub fn avoid_others(
        &mut self,
        rays: &mut impl RayCaster,
        neighbors: &impl NeighborQuery,
        body: &AgentBody,
        target: Option<ObjectId>,
        duration: f32,
    ) {
        let ignored = self.approached.or(target);
        self.avoidance = self.avoidance.updated(rays, neighbors, body, self.velocity, duration, ignored);
    }

    pub fn stop_avoiding(&mut self) {
        self.avoidance = LocalAvoidance::default();
    }

    /// Returns this tick's move, and remembers it. `turn_speed` is in degrees a second.
    pub fn commit_move(&mut self, body: &AgentBody, turn_speed: f32, step: f32) -> MoveIntent {
        let velocity = self.avoidance.apply(self.velocity);
        self.last_move = Some(LastMove { position: body.position(), velocity });
        // A body that is wedged in a crowd keeps facing its goal.
        let is_held_up =
            self.avoidance.is_squeezed() || velocity.length_squared() < 0.25 * self.velocity.length_squared();
        let facing = self.facing.or(is_held_up.then_some(self.velocity));
        MoveIntent::new(velocity, facing, body.forward, turn_speed.to_radians() * step)
    }

    /// Returns the seconds for which repeating the order would only give `intent` again.
    pub fn steady_time(&self, body: &AgentBody, intent: MoveIntent) -> f32 {
        match self.order {
            _ if intent.turn != 0.0 => 0.0,
            LocomotionOrder::Stand if intent.velocity == Vec3::ZERO => f32::INFINITY,
            LocomotionOrder::GoTo { goal, speed } => {
                (self.navigator.straight_distance(body, goal) / speed).clamp(0.0, MAX_STEADY_TIME)
            }
            _ => 0.0,
        }
    }

    /// Accounts for seconds in which the order was not repeated.
    pub fn skip(&mut self, seconds: f32) {
        if let LocomotionOrder::GoTo { speed, .. } = self.order {
            self.navigator.skip(seconds, speed);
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
        self.navigator.reset();
        self.steerer = Steerer::with_velocity(self.steerer.velocity);
    }
}
