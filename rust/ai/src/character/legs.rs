//! Carrying out what the tree last decided, in the ticks between two turns as well.

use glam::Vec3;

use crate::steering::Steerer;
use crate::{AgentBody, ObjectId, World};
use karst_movement::{LocalAvoidance, Navigator, TravelStatus};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Order {
    #[default]
    Stand,
    Go {
        goal: Vec3,
        speed: f32,
    },
    /// Keep the velocity that steering chose.
    Coast,
}

#[derive(Default)]
pub(super) struct Legs {
    pub order: Order,
    /// A direction to turn to. Without one, it faces the way it goes.
    pub facing: Option<Vec3>,
    /// For this tick, before making way for others.
    pub velocity: Vec3,
    pub avoidance: LocalAvoidance,
    /// The body that it is going to, and so does not make way for.
    pub companion: Option<ObjectId>,
    /// The node whose way the traveller knows, and whether it has asked for it in this turn.
    owner: Option<(usize, bool)>,
    /// How a trip ended between two turns, for its task to find.
    ending: Option<TravelStatus>,
    pub navigator: Navigator,
    pub steerer: Steerer,
}

impl Legs {
    /// Tasks that go on give their orders again.
    pub fn begin_turn(&mut self) {
        (self.order, self.facing, self.velocity, self.companion) = (Order::Stand, None, Vec3::ZERO, None);
        self.owner = self.owner.map(|(node, _)| (node, false));
    }

    /// Of two tasks that run side by side, the first to ask moves the body.
    pub fn claim(&mut self, node: usize, velocity: Vec3) -> bool {
        match self.owner {
            Some((owner, true)) => return owner == node,
            Some((owner, false)) if owner == node => {}
            _ => {
                self.forget_way();
                self.steerer = Steerer::with_velocity(velocity);
            }
        }
        self.owner = Some((node, true));
        true
    }

    /// Whether a task wants to go somewhere, even if it cannot.
    pub fn is_claimed(&self) -> bool {
        self.owner.is_some_and(|(_, has_asked)| has_asked)
    }

    pub fn release(&mut self, node: usize) {
        if self.owner.take_if(|(owner, _)| *owner == node).is_some() {
            (self.order, self.velocity) = (Order::Stand, Vec3::ZERO);
            self.forget_way();
        }
    }

    pub fn forget_way(&mut self) {
        self.ending = None;
        self.navigator.reset();
    }

    pub fn go(
        &mut self,
        world: &mut impl World,
        body: &AgentBody,
        goal: Vec3,
        speed: f32,
        step: f32,
    ) -> TravelStatus {
        let blocked = self.ending.take().filter(|&ending| ending == TravelStatus::Blocked);
        let travel = blocked.unwrap_or_else(|| self.navigator.move_toward(world, body, goal, speed, step));
        (self.order, self.velocity) = match travel {
            TravelStatus::Moving(velocity) => (Order::Go { goal, speed }, velocity),
            _ => (Order::Stand, Vec3::ZERO),
        };
        travel
    }

    pub fn coast(&mut self, world: &mut impl World, body: &AgentBody, step: f32) {
        self.order = Order::Coast;
        self.velocity = self.navigator.deflect(world, body, self.steerer.velocity, step);
        self.steerer.velocity = self.velocity;
    }

    /// Returns false when the trip has ended, so that the tree must decide.
    pub fn carry_on(&mut self, world: &mut impl World, body: &AgentBody, step: f32) -> bool {
        match self.order {
            Order::Stand => {}
            Order::Coast => self.coast(world, body, step),
            Order::Go { goal, speed } => {
                let travel = self.go(world, body, goal, speed, step);
                self.ending = Some(travel).filter(|travel| !matches!(travel, TravelStatus::Moving(_)));
            }
        }
        self.ending.is_none()
    }
}
