//! What the senses need from the engine.

use glam::Vec3;
use karst_movement::{ObjectId, RayCaster};

use crate::senses::perceivable::Perceivable;

#[derive(Clone, Copy, Debug)]
pub struct Occluder {
    pub id: ObjectId,
    pub position: Vec3,
}

pub trait SenseQueries: RayCaster {
    /// Finds the first thing that blocks sight and muffles sound. Characters and `target` itself do not.
    fn find_occluder(&mut self, eye: Vec3, point: Vec3, target: Option<ObjectId>) -> Option<Occluder>;

    /// Measures any object in the scene, whether or not the crowd's index has it.
    fn locate(&mut self, id: ObjectId) -> Option<Perceivable>;
}
