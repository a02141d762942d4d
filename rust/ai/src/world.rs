//! What a character needs to know of the world. The engine provides it.

use glam::Vec3;
use karst_movement::{NavigationMap, ObjectId};

use crate::{Action, Hook, Outcome, Presence, Stop};

#[derive(Clone, Copy, Debug)]
pub struct Occluder {
    pub id: ObjectId,
    pub position: Vec3,
}

pub trait World: NavigationMap {
    /// The first thing that blocks sight and muffles sound. Characters and `target` itself do not.
    fn occluder(&mut self, eye: Vec3, point: Vec3, target: Option<ObjectId>) -> Option<Occluder>;

    /// Any object in the scene, whether or not the roster has it.
    fn locate(&mut self, id: ObjectId) -> Option<Presence>;

    /// Whether an object is a body, which cannot be walked into.
    fn is_solid(&mut self, id: ObjectId) -> bool;

    /// Adds the stops of an entry of the schedule, or with `None` those of the patrol route.
    fn read_post(&mut self, entry: Option<usize>, stops: &mut Vec<Stop>);

    /// Runs a hook of an action. Nothing of the character but its runner is borrowed meanwhile.
    fn act(&mut self, action: &Action, hook: Hook) -> Outcome;

    /// Whether an action has freed or reset the character, or given it another tree.
    fn is_interrupted(&self) -> bool;
}
