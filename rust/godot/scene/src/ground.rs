//! Questions about the ground, for those who do not know what makes it.

use glam::DVec3;
use godot::prelude::*;

use crate::changes::ChangeSource;
use crate::objects::world_of;
use crate::registry::Registry;

pub static GROUNDS: Registry<dyn Ground> = Registry::empty();

/// Positions are global.
pub trait Ground: ChangeSource {
    /// NaN where there is none.
    fn height_at(&self, position: Vector3) -> f32;

    fn is_in_cave(&self, position: Vector3) -> bool;

    /// How far all origin shifts so far have moved its world. `None` if it cannot shift the origin.
    fn origin(&self) -> Option<DVec3>;
}

/// How far origin shifts have moved a node's world. `None` if that has no endless land.
pub fn origin_around(node: &Gd<Node3D>) -> Option<DVec3> {
    GROUNDS.in_world(world_of(&node.clone().upcast())).iter().find_map(|ground| ground.origin())
}
