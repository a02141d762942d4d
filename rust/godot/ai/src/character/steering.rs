//! The part of a character that blends steering behaviours without a tree.

use std::cell::{Cell, RefCell};

use glam::Vec3;
use karst_ai::{NameTag, PLACES_STREAM, Steerer};
use karst_base::Stream;
use karst_movement::AgentBody;

use crate::character::body::CountingRays;
use crate::scene_index::SceneIndex;

pub struct SteeringPart {
    pub steerer: RefCell<Steerer>,
    /// A wanderer stays near this point, which is where it stood in its first tick.
    pub home: Cell<Option<Vec3>>,
    pub random: RefCell<Stream>,
}

impl Default for SteeringPart {
    fn default() -> Self {
        Self {
            steerer: RefCell::default(),
            home: Cell::default(),
            random: RefCell::new(Stream::new(0, PLACES_STREAM)),
        }
    }
}

impl SteeringPart {
    pub fn reseed(&self, seed: u64) {
        self.random.replace(Stream::new(seed, PLACES_STREAM));
    }

    pub fn reset(&self) {
        self.steerer.take();
        self.home.take();
    }

    pub fn shift_origin(&self, by: Vec3) {
        self.home.set(self.home.get().map(|home| home + by));
        self.steerer.borrow_mut().forget_cover();
    }
}

/// What a steering node is given for one tick.
pub struct SteeringTick<'a, 'rays> {
    pub part: &'a SteeringPart,
    pub body: &'a AgentBody,
    pub flock: NameTag,
    pub scene_index: &'a SceneIndex,
    pub rays: &'a mut CountingRays<'rays>,
    pub step: f32,
}
