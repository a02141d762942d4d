//! Anyone who can be sensed, as plain data.

use glam::Vec3;
use karst_movement::{ObjectId, UprightCapsule, WorldId};

use crate::tag::NameTag;

/// These make someone easier or harder to notice.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StimulusTraits {
    /// This scales how far away and how fast it is seen.
    pub visibility: f32,
    /// This scales how fast it is seen, and how urgent a target it is.
    pub conspicuousness: f32,
    /// Its steps have this loudness at a run.
    pub noise: f32,
    /// The chance, from 0 to 1, that it is let off when caught.
    pub charisma: f32,
    pub disguise: NameTag,
    pub debt: Option<i64>,
}

impl Default for StimulusTraits {
    fn default() -> Self {
        Self {
            visibility: 1.0,
            conspicuousness: 1.0,
            noise: 0.0,
            charisma: 0.0,
            disguise: NameTag::NONE,
            debt: None,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Perceivable {
    pub id: ObjectId,
    pub world_id: WorldId,
    pub capsule: UprightCapsule,
    pub velocity: Vec3,
    pub team: NameTag,
    pub traits: StimulusTraits,
    /// Zones do not apply to the characters who guard them.
    pub is_subject_to_zones: bool,
}

/// A target as a witness passes it on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SharedSighting {
    pub target: ObjectId,
    pub capsule: UprightCapsule,
    pub velocity: Vec3,
}
