//! Steering behaviours, and blending them into one velocity under limits.

mod cover;
mod flock;
mod pursuit;
mod steerer;
pub mod tiles;

use glam::Vec3;
use karst_base::{SettingError, check_range};
pub use pursuit::intercept_time;
use serde::Deserialize;
pub use steerer::{Limits, Steerer, Surroundings, Urge};

use crate::MAX_DISTANCE;

/// In one blend.
pub const MAX_BEHAVIORS: usize = 32;

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(rename = "behavior")]
pub enum BehaviorKind {
    Idle,
    Wander,
    Seek,
    Flee,
    Arrive,
    Depart,
    Pursuit,
    Evasion,
    Interpose,
    Hide,
    Separation,
    Alignment,
    Cohesion,
    AvoidObstacles,
    Attraction,
    Repulsion,
}

impl BehaviorKind {
    pub const ALL: [Self; 16] = {
        use BehaviorKind::*;
        [
            Idle,
            Wander,
            Seek,
            Flee,
            Arrive,
            Depart,
            Pursuit,
            Evasion,
            Interpose,
            Hide,
            Separation,
            Alignment,
            Cohesion,
            AvoidObstacles,
            Attraction,
            Repulsion,
        ]
    };

    pub fn has_target(self) -> bool {
        use BehaviorKind::*;
        !matches!(self, Idle | Wander | Separation | Alignment | Cohesion | AvoidObstacles)
    }

    pub fn default_distance(self) -> f32 {
        use BehaviorKind::*;
        match self {
            Idle | Seek | Pursuit => 0.5,
            Separation => 1.5,
            Arrive | Interpose | AvoidObstacles => 2.5,
            Alignment | Cohesion | Repulsion => 4.0,
            Wander | Flee | Depart | Evasion => 10.0,
            Hide | Attraction => 20.0,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Behavior {
    pub kind: BehaviorKind,
    pub weight: f32,
    /// A higher one gets the force that it asks for first.
    pub priority: i64,
    /// In metres. What it measures depends on the kind.
    pub distance: f32,
}

impl Behavior {
    pub fn new(kind: BehaviorKind) -> Self {
        Self { kind, weight: 1.0, priority: 0, distance: kind.default_distance() }
    }

    pub fn checked(self) -> Result<Self, SettingError> {
        check_range("weight", self.weight, 0.0..=1000.0)?;
        check_range("distance", self.distance, 0.01..=MAX_DISTANCE)?;
        Ok(self)
    }
}

/// Something that a behaviour is about.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Mover {
    pub position: Vec3,
    pub velocity: Vec3,
}

impl Mover {
    pub fn at(position: Vec3) -> Self {
        Self { position, velocity: Vec3::ZERO }
    }
}
