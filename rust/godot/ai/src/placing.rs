//! Putting a character right that is under the ground, or inside another.

use glam::Vec3;
use godot::classes::{CharacterBody3D, PhysicsBody3D};
use godot::prelude::*;
use karst_ai::AgentBody;

use karst_scene::burial::{BurialCause, lift_onto_any_ground};
use karst_scene::character::body_node::BodyNode;
use karst_scene::convert::ToEngine;
use karst_scene::teleport::teleport;

/// A flyer that is lifted out of a terrain ends this high above it.
const HOVER_HEIGHT: f32 = 2.5;

/// Puts a character that is beneath a terrain, with no floor under it, on top. Hills are not there
/// yet when a designer places things, or change with the next seed.
pub fn lift_out_of_terrain(frame: &BodyNode, body: &AgentBody) {
    let clearance = if body.flies { HOVER_HEIGHT } else { body.capsule.radius / 2.0 };
    let cause = BurialCause::Placement { middle_height: body.capsule.height / 2.0, clearance };
    if lift_onto_any_ground(&frame.node, body.capsule.feet, cause)
        && let Some(character) = &frame.character
    {
        character.clone().set_velocity(Vector3::ZERO);
    }
}

/// Makes two bodies ignore each other, or collide again.
pub fn set_passing(character: &mut Gd<CharacterBody3D>, other: &mut Gd<PhysicsBody3D>, passing: bool) {
    if passing {
        character.add_collision_exception_with(&*other);
        other.add_collision_exception_with(&*character);
    } else {
        character.remove_collision_exception_with(&*other);
        other.remove_collision_exception_with(&*character);
    }
}

pub fn shift(frame: &BodyNode, by: Vec3) {
    teleport(frame.node.clone(), frame.node.get_global_transform().translated(by.engine()));
}
