//! Lifts buried bodies onto the ground. The rule itself is in [`karst_movement::burial`].

use glam::Vec3;
use godot::prelude::*;
pub use karst_movement::burial::BurialCause;
use karst_movement::burial::{BurialProbe, lift_distance};

use crate::character::body_node::BodyNode;
use crate::convert::{ToEngine, ToGlam};
use crate::ground::{GROUNDS, Ground};
use crate::objects::world_of;
use crate::teleport::teleport;

struct GroundProbe<'a> {
    body: &'a Gd<Node3D>,
    grounds: &'a [Box<dyn Ground>],
}

impl BurialProbe for GroundProbe<'_> {
    fn surface_height(&self, point: Vec3) -> f32 {
        // `max` passes over NaN, so the result is NaN only where no ground has a height.
        self.grounds.iter().map(|ground| ground.height_at(point.engine())).fold(f32::NAN, f32::max)
    }

    fn is_in_cave(&self, point: Vec3) -> bool {
        self.grounds.iter().any(|ground| ground.is_in_cave(point.engine()))
    }

    fn find_floor(&self, from: Vec3, to: Vec3) -> Option<Vec3> {
        BodyNode::new(self.body.clone()).cast_counted_ray(from, to, &mut 0).map(|hit| hit.position)
    }
}

/// Lifts a body whose feet are at `feet` above every ground of its world. Returns whether it was buried.
pub fn lift_onto_any_ground(body: &Gd<Node3D>, feet: Vec3, cause: BurialCause) -> bool {
    lift(body, feet, &GROUNDS.in_world(world_of(&body.clone().upcast())), cause)
}

/// Lifts a body's origin above one ground, which is a node of a class in [`GROUNDS`].
pub fn lift_onto<T: Inherits<Node>>(ground: &Gd<T>, body: &Gd<Node3D>, cause: BurialCause) {
    let ground = GROUNDS.cast(&ground.clone().upcast());
    lift(body, body.get_global_position().glam(), ground.as_slice(), cause);
}

fn lift(body: &Gd<Node3D>, position: Vec3, grounds: &[Box<dyn Ground>], cause: BurialCause) -> bool {
    let distance = lift_distance(&GroundProbe { body, grounds }, position, cause);
    if let Some(distance) = distance {
        teleport(body.clone(), body.get_global_transform().translated(Vector3::UP * distance));
    }
    distance.is_some()
}
