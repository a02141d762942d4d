//! Questions about the ground, for those who do not know what makes it.

use std::rc::Rc;

use glam::DVec3;
use godot::prelude::*;

use crate::changes::ChangeSource;
use crate::far_grounds::FarGround;
use crate::objects::world_of;
use crate::registry::Registry;

pub static GROUNDS: Registry<dyn Ground> = Registry::empty();

/// Gives the global height of the water's surface above or below a global position, or `None` where it is dry.
pub type WaterLevels = Rc<dyn Fn(Vector3) -> Option<f32>>;

/// Positions are global.
pub trait Ground: ChangeSource {
    /// Returns NaN where there is no ground.
    fn height_at(&self, position: Vector3) -> f32;

    fn is_in_cave(&self, position: Vector3) -> bool;

    /// Returns the index of the strongest surface, or `None` where there is no ground.
    fn surface_at(&self, position: Vector3) -> Option<usize>;

    /// Returns its water as it is now, or `None` if it has none.
    fn water_levels(&self) -> Option<WaterLevels>;

    /// Returns how far all origin shifts so far have moved its world, or `None` if it cannot shift the origin.
    fn origin(&self) -> Option<DVec3>;

    /// Returns `None` while it has no land, and for land that is tilted.
    fn far_ground(&self) -> Option<FarGround>;

    /// Builds its own colliders and those of its scatters within `radius` metres, now.
    fn load_colliders(&self, position: Vector3, radius: f32);
}

/// Returns how far origin shifts have moved a node's world, or `None` if that has no endless land.
pub fn origin_around(node: &Gd<Node3D>) -> Option<DVec3> {
    GROUNDS.in_world(world_of(&node.clone().upcast())).iter().find_map(|ground| ground.origin())
}
