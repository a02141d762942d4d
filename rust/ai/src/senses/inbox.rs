//! Holds what reaches a character between two turns: noises, damage and alarms.

use glam::Vec3;
use karst_movement::{ObjectId, WorldId};

use crate::senses::perceivable::{Perceivable, SharedSighting};

/// This many stimuli of each kind can wait. A further noise replaces the faintest.
const MAX_WAITING: usize = 8;
/// At this speed, in metres a second, steps are as loud as `StimulusTraits::noise`.
const RUN_SPEED: f32 = 5.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NoiseEvent {
    pub world_id: WorldId,
    pub position: Vec3,
    /// This scales the range at which it is heard.
    pub loudness: f32,
    pub source: Option<ObjectId>,
    /// The steps of someone who is not hostile are nothing to look into.
    pub is_footstep: bool,
}

impl NoiseEvent {
    /// One footstep follows another after this many seconds.
    pub const STEP_INTERVAL: f32 = 0.4;

    pub fn footstep(walker: &Perceivable) -> Option<Self> {
        let loudness = walker.traits.noise * (walker.velocity.with_y(0.0).length() / RUN_SPEED).min(2.0);
        let world_id = walker.world_id;
        let position = walker.capsule.feet;
        let source = Some(walker.id);
        (loudness > 0.01).then_some(Self { world_id, position, loudness, source, is_footstep: true })
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Stimulus {
    /// The number is the share of its range that the noise has come.
    Noise(NoiseEvent, f32),
    Damage(Option<ObjectId>),
    /// An ally at this position was hurt.
    AllyDamage {
        ally: ObjectId,
        position: Vec3,
        source: Option<ObjectId>,
    },
    Alarm(SharedSighting),
}

#[derive(Debug, Default)]
pub struct StimulusInbox(Vec<Stimulus>);

impl StimulusInbox {
    /// `faintness` is the share of its range that the noise has come.
    pub fn add_noise(&mut self, noise: NoiseEvent, faintness: f32) {
        if faintness > 1.0 || faintness.is_nan() {
            return;
        }
        let noises = self.0.iter().enumerate().filter_map(|(index, stimulus)| match stimulus {
            Stimulus::Noise(_, faintness) => Some((index, *faintness)),
            _ => None,
        });
        if noises.clone().count() < MAX_WAITING {
            self.0.push(Stimulus::Noise(noise, faintness));
        } else if let Some((index, _)) =
            noises.max_by(|a, b| a.1.total_cmp(&b.1)).filter(|most| most.1 > faintness)
        {
            self.0[index] = Stimulus::Noise(noise, faintness);
        }
    }

    /// Drops the stimulus if too many of its kind are waiting.
    pub fn add(&mut self, stimulus: Stimulus) {
        let is_alike =
            |other: &&Stimulus| std::mem::discriminant(*other) == std::mem::discriminant(&stimulus);
        if self.0.iter().filter(is_alike).count() < MAX_WAITING {
            self.0.push(stimulus);
        }
    }

    /// Orders the stimuli so that [`Self::pop`] gives the clearest noise last. That one is then the clue that stays.
    pub fn sort(&mut self) {
        let faintness =
            |stimulus: &Stimulus| if let Stimulus::Noise(_, faintness) = stimulus { *faintness } else { 0.0 };
        self.0.sort_unstable_by(|a, b| faintness(a).total_cmp(&faintness(b)));
    }

    pub fn pop(&mut self) -> Option<Stimulus> {
        self.0.pop()
    }
}
