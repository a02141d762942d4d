//! A character, as other characters know it.

use glam::Vec3;
use karst_movement::{ObjectId, WorldId};

#[derive(Clone, Copy, Debug, Default)]
pub struct Neighbor {
    pub id: ObjectId,
    pub world_id: WorldId,
    pub position: Vec3,
    pub velocity: Vec3,
    /// This is zero for one that has no mover.
    pub radius: f32,
    pub squad: crate::tag::NameTag,
}
