//! Moves a node at once, so that physics does not take it for a motion.

use godot::classes::physics_server_3d::BodyMode;
use godot::classes::{CharacterBody3D, PhysicsServer3D};
use godot::prelude::*;

/// A kinematic body is made static meanwhile. It would otherwise arrive in the next step, carrying whoever stands on it.
pub fn teleport(mut node: Gd<Node3D>, to: Transform3D) {
    let body = node.clone().try_cast::<CharacterBody3D>().ok().map(|character| character.get_rid());
    let set_mode = |mode| {
        if let Some(body) = body {
            PhysicsServer3D::singleton().body_set_mode(body, mode);
        }
    };
    set_mode(BodyMode::STATIC);
    node.set_global_transform(to);
    node.force_update_transform();
    set_mode(BodyMode::KINEMATIC);
    node.reset_physics_interpolation();
}
