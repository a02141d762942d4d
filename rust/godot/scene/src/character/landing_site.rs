//! Answers the questions of a landing from the engine's physics.

use glam::Vec3;
use godot::classes::{CapsuleShape3D, CollisionObject3D, PhysicsShapeQueryParameters3D};
use godot::prelude::*;
use karst_movement::{RayCaster, RayHit};
use karst_nav::far::{LandingSite, Traveller};

use super::body_node::BodyNode;
use crate::convert::ToEngine;
use crate::ground::{GROUNDS, Ground};
use crate::objects::world_of;

/// Colliders are built this many metres beyond the body's radius.
const LOADED_MARGIN: f32 = 4.0;
/// The body keeps this many metres clear of what it lands beside.
const CLEARANCE: f32 = 0.05;

pub struct EngineLandingSite<'a> {
    node: &'a BodyNode,
    grounds: Vec<Box<dyn Ground>>,
    query: Gd<PhysicsShapeQueryParameters3D>,
    radius: f32,
    /// The middle of the query's capsule is this high above the feet.
    middle_height: f32,
}

impl<'a> EngineLandingSite<'a> {
    pub fn new(node: &'a BodyNode, traveller: &Traveller) -> Self {
        let radius = traveller.radius + CLEARANCE;
        let lift = if traveller.flies { 0.0 } else { traveller.step_height / 2.0 };
        let height = (traveller.height - lift).max(2.0 * radius);
        let mut capsule = CapsuleShape3D::new_gd();
        capsule.set_radius(radius);
        capsule.set_height(height);
        let mut query = PhysicsShapeQueryParameters3D::new_gd();
        query.set_shape(&capsule);
        query.set_collision_mask(node.collision_mask());
        let parts = node.node.find_children_ex("*").type_("PhysicsBody3D").owned(false).done();
        let own_bodies = parts.iter_shared().chain([node.node.clone().upcast()]);
        let rids = own_bodies.filter_map(|part| Some(part.try_cast::<CollisionObject3D>().ok()?.get_rid()));
        query.set_exclude(&rids.collect::<Array<Rid>>());
        let grounds = GROUNDS.in_world(world_of(&node.node.clone().upcast()));
        Self { node, grounds, query, radius, middle_height: lift + height / 2.0 }
    }
}

impl RayCaster for EngineLandingSite<'_> {
    fn cast_ray(&mut self, from: Vec3, to: Vec3) -> Option<RayHit> {
        self.node.cast_ray(from, to)
    }
}

impl LandingSite for EngineLandingSite<'_> {
    fn load_colliders(&mut self, position: Vec3) {
        for ground in &self.grounds {
            ground.load_colliders(position.engine(), self.radius + LOADED_MARGIN);
        }
    }

    fn has_room(&mut self, feet: Vec3) -> bool {
        let middle = feet + Vec3::Y * self.middle_height;
        self.query.set_transform(Transform3D::IDENTITY.translated(middle.engine()));
        let world = self.node.is_in_tree().then(|| self.node.node.get_world_3d()).flatten();
        let space = world.and_then(|world| world.get_direct_space_state());
        space.is_none_or(|mut space| space.intersect_shape_ex(&self.query).max_results(1).done().is_empty())
    }
}
