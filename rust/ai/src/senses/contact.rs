//! What a character knows of one other.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::{Attitude, Presence, SenseSettings, Traits};
use crate::{AgentBody, ObjectId, UprightCapsule, World};

/// A chase that did not start by sight lasts at least this many seconds.
const LEAST_HEARSAY_TIME: f32 = 0.5;

#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize, PartialEq, Eq)]
pub enum Sense {
    #[default]
    Sight,
    Hearing,
    Touch,
    Damage,
    Team,
    Prediction,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Contact {
    pub id: ObjectId,
    pub attitude: Attitude,
    /// The last that told of it, and when.
    pub sense: Sense,
    pub sensed_at: f64,
    /// As it was then.
    pub capsule: UprightCapsule,
    pub velocity: Vec3,
    pub traits: Traits,
    pub is_visible: bool,
    /// From 0 to 1.
    pub suspicion: f32,
    /// From being noticed until being given up on. Only such a one can be the target.
    pub is_alerted: bool,
    /// It did damage, and is hostile for as long as it is remembered.
    pub is_provoked: bool,
    /// The seconds for which it can have kept its course before meeting a wall.
    pub(crate) free_run: f32,
    /// It was let off, and is left alone until then.
    pub(crate) pardoned_until: f64,
}

impl Contact {
    pub(super) fn note(&mut self, presence: &Presence, sense: Sense, now: f64) {
        (self.capsule, self.velocity, self.traits) = (presence.capsule, presence.velocity, presence.traits);
        (self.sense, self.sensed_at, self.free_run) = (sense, now, 0.0);
    }

    pub(super) fn alert(&mut self) {
        (self.suspicion, self.is_alerted) = (1.0, true);
    }

    /// Works out how far its course is free, once it is out of sight.
    pub(super) fn lose(&mut self, settings: &SenseSettings, world: &mut impl World) {
        let (from, speed) = (self.capsule.middle(), self.velocity.length());
        self.free_run = 0.0;
        if speed > 0.1 && settings.prediction_time > 0.0 {
            let wall = world.cast_ray(from, from + self.course() * settings.prediction_time);
            let free =
                wall.map(|wall| (wall.position.distance(from) - 2.0 * self.capsule.radius).max(0.0) / speed);
            self.free_run = free.unwrap_or(settings.prediction_time);
        }
    }

    /// A jump or a fall says nothing of where someone is heading.
    fn course(&self) -> Vec3 {
        self.velocity.with_y(0.0)
    }

    /// Where it should be by now.
    pub fn predicted(&self, now: f64) -> UprightCapsule {
        let ahead = self.course() * ((now - self.sensed_at) as f32).clamp(0.0, self.free_run.max(0.0));
        UprightCapsule { feet: self.capsule.feet + ahead, ..self.capsule }
    }

    pub fn gives_up_at(&self, settings: &SenseSettings) -> f64 {
        let time = settings.give_up_time * (1.0 - 0.75 * self.traits.charisma);
        let least = if self.sense == Sense::Sight { 0.0 } else { LEAST_HEARSAY_TIME };
        self.sensed_at + f64::from(time.max(least))
    }

    /// Nearness alone at most doubles it, so nobody takes over as the target by merely walking past.
    pub(super) fn urgency(&self, settings: &SenseSettings, body: &AgentBody) -> f32 {
        let reach = settings.sight.0.max(1.0);
        let nearness = 1.0 / (1.0 + (body.capsule.feet.distance(self.capsule.feet) / reach).min(1.0));
        let debt = 1.0 + self.traits.debt.map_or(0.0, |debt| debt.max(0) as f32 / 250.0);
        let (provocation, view) =
            (if self.is_provoked { 8.0 } else { 1.0 }, if self.is_visible { 1.0 } else { 0.6 });
        nearness * debt * provocation * view * self.traits.conspicuousness.max(0.01)
    }
}
