//! What a character knows of one other.

use glam::Vec3;
use karst_movement::{AgentBody, ObjectId, UprightCapsule};

use crate::senses::perceivable::{Perceivable, StimulusTraits};
use crate::senses::queries::SenseQueries;
use crate::senses::settings::{Attitude, SenseSettings};
use crate::states::Sense;

/// A chase that did not start by sight lasts at least this many seconds.
const MIN_UNSEEN_CHASE_TIME: f32 = 0.5;

#[derive(Clone, Copy, Debug, Default)]
pub struct Contact {
    pub id: ObjectId,
    pub attitude: Attitude,
    /// The sense that last told of it, at the time `sensed_at`.
    pub sense: Sense,
    pub sensed_at: f64,
    /// The capsule, velocity and traits are those at the time `sensed_at`.
    pub capsule: UprightCapsule,
    pub velocity: Vec3,
    pub traits: StimulusTraits,
    pub is_visible: bool,
    /// This runs from 0 to 1.
    pub suspicion: f32,
    /// This holds from being noticed until being given up on. Only such a contact can be the target.
    pub is_alerted: bool,
    /// It did damage, and is hostile for as long as it is remembered.
    pub is_provoked: bool,
    /// It can have kept its course for this long before meeting a wall.
    pub(crate) free_run_time: f32,
    /// It was let off, and is left alone until this time.
    pub(crate) pardoned_until: f64,
}

impl Contact {
    pub(super) fn record(&mut self, perceivable: &Perceivable, sense: Sense, now: f64) {
        self.capsule = perceivable.capsule;
        self.velocity = perceivable.velocity;
        self.traits = perceivable.traits;
        self.sense = sense;
        self.sensed_at = now;
        self.free_run_time = 0.0;
    }

    pub(super) fn alert(&mut self) {
        self.suspicion = 1.0;
        self.is_alerted = true;
    }

    /// Works out how far its course is free, once it is out of sight.
    pub(super) fn predict_free_run(&mut self, settings: &SenseSettings, world: &mut impl SenseQueries) {
        let from = self.capsule.middle();
        let speed = self.velocity.length();
        self.free_run_time = 0.0;
        if speed > 0.1 && settings.prediction_time > 0.0 {
            let wall = world.cast_ray(from, from + self.level_velocity() * settings.prediction_time);
            let free =
                wall.map(|wall| (wall.position.distance(from) - 2.0 * self.capsule.radius).max(0.0) / speed);
            self.free_run_time = free.unwrap_or(settings.prediction_time);
        }
    }

    /// A jump or a fall says nothing of where someone is heading.
    fn level_velocity(&self) -> Vec3 {
        self.velocity.with_y(0.0)
    }

    /// Returns where it should be by now.
    pub fn predicted(&self, now: f64) -> UprightCapsule {
        let ahead =
            self.level_velocity() * ((now - self.sensed_at) as f32).clamp(0.0, self.free_run_time.max(0.0));
        UprightCapsule { feet: self.capsule.feet + ahead, ..self.capsule }
    }

    pub fn gives_up_at(&self, settings: &SenseSettings) -> f64 {
        let time = settings.give_up_time * (1.0 - 0.75 * self.traits.charisma);
        let least = if self.sense == Sense::Sight { 0.0 } else { MIN_UNSEEN_CHASE_TIME };
        self.sensed_at + f64::from(time.max(least))
    }

    /// Nearness alone at most doubles the urgency, so nobody takes over as the target by merely walking past.
    pub(super) fn urgency(&self, settings: &SenseSettings, body: &AgentBody) -> f32 {
        let reach = settings.sight.spot.max(1.0);
        let nearness = 1.0 / (1.0 + (body.capsule.feet.distance(self.capsule.feet) / reach).min(1.0));
        let debt = 1.0 + self.traits.debt.map_or(0.0, |debt| debt.max(0) as f32 / 250.0);
        let provocation = if self.is_provoked { 8.0 } else { 1.0 };
        let view = if self.is_visible { 1.0 } else { 0.6 };
        nearness * debt * provocation * view * self.traits.conspicuousness.max(0.01)
    }
}
