//! The `KarstNavObstacle` marker.

use godot::classes::notify::NodeNotification;
use godot::prelude::*;

pub const OBSTACLE_GROUP: &str = "karst_nav_obstacles";

/// Marks its parent as a collider that moves, changes or vanishes.
///
/// Every `NavGrid3D` then follows it, and bakes again only around it. The parent can be any physics
/// body, a CSG shape or a `GridMap`.
#[derive(GodotClass)]
#[class(init, tool, base = Node)]
pub struct KarstNavObstacle {
    /// While off, grids treat the parent as absent, like an open door.
    #[export]
    #[init(val = true)]
    pub enabled: bool,
    base: Base<Node>,
}

#[godot_api]
impl INode for KarstNavObstacle {
    fn on_notification(&mut self, what: NodeNotification) {
        if what == NodeNotification::ENTER_TREE {
            self.base_mut().add_to_group(OBSTACLE_GROUP);
        }
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        let is_collider = |parent: Gd<Node>| {
            ["PhysicsBody3D", "CSGShape3D", "GridMap"].iter().any(|class| parent.is_class(*class))
        };
        let advice = "Make this a child of the physics body, CSG shape or GridMap that it should mark.";
        if self.base().get_parent().is_some_and(is_collider) {
            PackedStringArray::new()
        } else {
            [GString::from(advice)].into()
        }
    }
}
