//! Carrying out what the tree last decided, in the ticks between two turns as well.

use glam::{Quat, Vec3, Vec3Swizzles};

use crate::steering::Steerer;
use crate::travel::{Avoidance, Travel, Traveller};
use crate::{Body, ObjectId, World};

/// A turn of less than this many radians is not made, so that a body at rest is left alone.
const LEAST_TURN: f32 = 1e-3;

/// What the body should do until the next tick.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Intent {
    pub velocity: Vec3,
    /// Radians about +Y.
    pub turn: f32,
}

impl Intent {
    /// It turns toward `facing` by at most `most` radians.
    pub fn new(velocity: Vec3, facing: Option<Vec3>, forward: Vec3, most: f32) -> Self {
        let facing = facing.unwrap_or(velocity).zx();
        let (sine, cosine) = (forward.zx().perp_dot(facing), forward.zx().dot(facing));
        let is_facing = sine.abs() <= LEAST_TURN * cosine || facing.length_squared() < 1e-6;
        Self { velocity, turn: if is_facing { 0.0 } else { sine.atan2(cosine).clamp(-most, most) } }
    }

    pub fn turned(&self, forward: Vec3) -> Vec3 {
        Quat::from_rotation_y(self.turn) * forward
    }
}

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
    pub avoidance: Avoidance,
    /// The body that it is going to, and so does not make way for.
    pub companion: Option<ObjectId>,
    /// The node whose way the traveller knows, and whether it has asked for it in this turn.
    owner: Option<(usize, bool)>,
    /// How a trip ended between two turns, for its task to find.
    ending: Option<Travel>,
    pub traveller: Traveller,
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
        self.traveller.reset();
    }

    pub fn go(&mut self, world: &mut impl World, body: &Body, goal: Vec3, speed: f32, step: f32) -> Travel {
        let blocked = self.ending.take().filter(|&ending| ending == Travel::Blocked);
        let travel = blocked.unwrap_or_else(|| self.traveller.go(world, body, goal, speed, step));
        (self.order, self.velocity) = match travel {
            Travel::Going(velocity) => (Order::Go { goal, speed }, velocity),
            _ => (Order::Stand, Vec3::ZERO),
        };
        travel
    }

    pub fn coast(&mut self, world: &mut impl World, body: &Body, step: f32) {
        self.order = Order::Coast;
        self.velocity = self.traveller.feel_ahead(world, body, self.steerer.velocity, step);
        self.steerer.velocity = self.velocity;
    }

    /// Returns false when the trip has ended, so that the tree must decide.
    pub fn carry_on(&mut self, world: &mut impl World, body: &Body, step: f32) -> bool {
        match self.order {
            Order::Stand => {}
            Order::Coast => self.coast(world, body, step),
            Order::Go { goal, speed } => {
                let travel = self.go(world, body, goal, speed, step);
                self.ending = Some(travel).filter(|travel| !matches!(travel, Travel::Going(_)));
            }
        }
        self.ending.is_none()
    }
}
