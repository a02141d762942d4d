//! The node that a character has for a body.

use glam::Vec3;
use godot::classes::{CharacterBody3D, CollisionObject3D, RayCast3D, StaticBody3D};
use godot::prelude::*;
use karst_movement::{AgentBody, ObjectId, RayCaster, RayHit, WorldId};

use super::bounds::{DEFAULT_FLYER_BOUNDS, DEFAULT_WALKER_BOUNDS, capsule_of, local_bounds};
use super::ray_probe::{RayProbe, collider_of};
use crate::convert::ToGlam;
use crate::objects::{id_of, object_of};

pub fn world_id_of(node: &Node3D) -> WorldId {
    let world = node.is_inside_tree().then(|| node.get_world_3d()).flatten();
    world.map_or(WorldId::default(), |world| WorldId(world.instance_id().to_i64()))
}

/// Caches what each tick needs to know of a node. It is valid until the node leaves the scene tree.
pub struct BodyNode {
    pub node: Gd<Node3D>,
    /// The same node, if it is of this class.
    pub character: Option<Gd<CharacterBody3D>>,
    pub world_id: WorldId,
    bounds: Aabb,
    collision_mask: u32,
    min_floor_normal_y: f32,
    probe: RayProbe,
}

impl BodyNode {
    pub fn new(node: Gd<Node3D>) -> Self {
        let mut body_node = Self {
            character: node.clone().try_cast().ok(),
            world_id: world_id_of(&node),
            bounds: DEFAULT_WALKER_BOUNDS,
            collision_mask: 1,
            min_floor_normal_y: 0.7,
            probe: RayProbe::new(&node),
            node,
        };
        body_node.refresh();
        body_node
    }

    /// Reads again what a script can change without notice.
    pub fn refresh(&mut self) {
        self.bounds = local_bounds(&self.node);
        self.probe.forget_known_solid();
        if let Some(character) = &self.character {
            self.collision_mask = character.get_collision_mask();
            self.min_floor_normal_y = character.get_floor_max_angle().cos();
        } else if let Ok(object) = self.node.clone().try_cast::<CollisionObject3D>() {
            self.collision_mask = object.get_collision_mask();
        }
    }

    pub fn collision_mask(&self) -> u32 {
        self.collision_mask
    }

    /// This is false for one that was made outside a physics frame, before any other in its viewport.
    pub fn can_cast_rays(&self) -> bool {
        self.probe.is_usable()
    }

    pub fn has_shapes(&self) -> bool {
        self.bounds != DEFAULT_WALKER_BOUNDS
    }

    pub fn is_in_tree(&self) -> bool {
        self.node.is_instance_valid() && self.node.is_inside_tree()
    }

    pub fn id(&self) -> ObjectId {
        ObjectId(self.node.instance_id_unchecked().to_i64())
    }

    /// Describes the node as it stands at `transform`. Returns `None` if that is not finite.
    pub fn body_at(&self, transform: Transform3D, flies: bool) -> Option<AgentBody> {
        let forward = (-transform.basis.col_c().glam()).with_y(0.0).normalize_or(Vec3::NEG_Z);
        let bounds =
            if flies && self.bounds == DEFAULT_WALKER_BOUNDS { DEFAULT_FLYER_BOUNDS } else { self.bounds };
        let body = AgentBody::new(self.id(), capsule_of(bounds, transform)?, forward);
        Some(AgentBody {
            world_id: self.world_id,
            flies,
            min_floor_normal_y: self.min_floor_normal_y,
            collision_mask: self.collision_mask,
            ..body
        })
    }

    /// Finds the first thing on the line that this body would bump into. Adds the rays cast to `ray_count`.
    pub fn cast_counted_ray(&self, from: Vec3, to: Vec3, ray_count: &mut u32) -> Option<RayHit> {
        let read = |hit: &RayCast3D| {
            Some(RayHit {
                position: hit.get_collision_point().glam(),
                normal: hit.get_collision_normal().glam(),
            })
        };
        self.probe.cast([from, to], self.collision_mask, ray_count, |node| self.lets_rays_through(node), read)
    }

    /// Finds the first collider that hides `target` along the line, and the point at which it does.
    pub fn find_occluder(
        &self,
        line: [Vec3; 2],
        mask: u32,
        target: Option<ObjectId>,
        ray_count: &mut u32,
    ) -> Option<(ObjectId, Vec3)> {
        let read = |hit: &RayCast3D| {
            let collider = collider_of(hit);
            if let Some(collider) = &collider
                && let Some(target) = target.and_then(object_of::<Node>)
                && belongs_to(collider, &target)
            {
                return None;
            }
            Some((collider.as_ref().map(id_of).unwrap_or_default(), hit.get_collision_point().glam()))
        };
        self.probe.cast(line, mask, ray_count, |node| self.lets_rays_through(node), read)
    }

    /// Rays pass through all characters, and through the parts of this body.
    fn lets_rays_through(&self, node: &Gd<Node>) -> bool {
        node.clone().try_cast::<CharacterBody3D>().is_ok()
            || id_of(node) == self.id()
            || self.node.is_instance_valid() && self.node.is_ancestor_of(node)
    }
}

impl RayCaster for &BodyNode {
    fn cast_ray(&mut self, from: Vec3, to: Vec3) -> Option<RayHit> {
        self.cast_counted_ray(from, to, &mut 0)
    }
}

/// Checks whether a collider is the target, a part of it, or a moving body that carries it.
fn belongs_to(collider: &Gd<Node>, target: &Gd<Node>) -> bool {
    let can_move =
        || collider.is_class("PhysicsBody3D") && collider.clone().try_cast::<StaticBody3D>().is_err();
    collider == target || target.is_ancestor_of(collider) || collider.is_ancestor_of(target) && can_move()
}
