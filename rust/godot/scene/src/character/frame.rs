//! The node that a character has for a body, and casting rays around it.

use std::cell::{Cell, RefCell};

use glam::Vec3;
use godot::classes::node::PhysicsInterpolationMode;
use godot::classes::{CharacterBody3D, CollisionObject3D, Engine, RayCast3D, StaticBody3D};
use godot::prelude::*;
use karst_ai::{Body, Hit, ObjectId, Occluder, Space};

use super::figure::{BIRD, PERSON, figure, local_bounds};
use crate::children::{add_generated_child, generated_child};
use crate::convert::{ToEngine, ToGlam};
use crate::objects::{id_of, object_of};

/// A ray that has passed through this many characters counts as unobstructed.
const MAX_PASSES: u32 = 32;
const PROBE: &str = "KarstProbe";

thread_local! {
    /// Spares most rays a call.
    static LAST_MASK: Cell<Option<(InstanceId, u32)>> = const { Cell::new(None) };
}

pub fn space_of(node: &Node3D) -> Space {
    let world = node.is_inside_tree().then(|| node.get_world_3d()).flatten();
    world.map_or(Space::default(), |world| Space(world.instance_id().to_i64()))
}

/// What is worth keeping of a node from tick to tick. It holds until the node leaves the tree.
pub struct Frame {
    pub node: Gd<Node3D>,
    pub character: Option<Gd<CharacterBody3D>>,
    pub space: Space,
    pub bounds: Aabb,
    collision_mask: u32,
    least_floor_normal: f32,
    /// One for each viewport. Unlike a direct query, it builds no dictionary for its result.
    probe: RefCell<Option<Gd<RayCast3D>>>,
    /// The last collider that stopped a ray. Most rays end on the same ground.
    known_solid: Cell<Option<Rid>>,
}

fn probe_for(node: &Node3D) -> Option<Gd<RayCast3D>> {
    let mut viewport = node.get_viewport()?;
    generated_child(&viewport, PROBE).or_else(|| {
        // At other times the viewport may be busy adding a scene.
        let mut probe = Engine::singleton().is_in_physics_frame().then(RayCast3D::new_alloc)?;
        probe.set_enabled(false);
        probe.set_physics_interpolation_mode(PhysicsInterpolationMode::OFF);
        add_generated_child(&mut viewport, PROBE, &probe);
        Some(probe)
    })
}

impl Frame {
    pub fn of(node: Gd<Node3D>) -> Self {
        let character = node.clone().try_cast::<CharacterBody3D>().ok();
        let mut frame = Self {
            space: space_of(&node),
            bounds: PERSON,
            collision_mask: 1,
            least_floor_normal: 0.7,
            probe: RefCell::new(probe_for(&node)),
            known_solid: Cell::new(None),
            character,
            node,
        };
        frame.measure();
        frame
    }

    /// Reads what a script can change without notice.
    pub fn measure(&mut self) {
        self.bounds = local_bounds(&self.node);
        self.known_solid.set(None);
        if let Some(character) = &self.character {
            self.collision_mask = character.get_collision_mask();
            self.least_floor_normal = character.get_floor_max_angle().cos();
        } else if let Ok(object) = self.node.clone().try_cast::<CollisionObject3D>() {
            self.collision_mask = object.get_collision_mask();
        }
    }

    pub fn id(&self) -> ObjectId {
        ObjectId(self.node.instance_id_unchecked().to_i64())
    }

    /// `None` if the transform is not finite.
    pub fn body(&self, transform: Transform3D, flies: bool) -> Option<Body> {
        let forward = (-transform.basis.col_c().glam()).with_y(0.0).normalize_or(Vec3::NEG_Z);
        let bounds = if flies && self.bounds == PERSON { BIRD } else { self.bounds };
        let body = Body::new(self.id(), figure(bounds, transform)?, forward);
        Some(Body { space: self.space, flies, least_floor_normal: self.least_floor_normal, ..body })
    }

    /// Reads the first hit that is not a character or a part of this one. Adds the rays cast to `count`.
    fn cast<T>(
        &self,
        [from, to]: [Vec3; 2],
        mask: u32,
        count: &mut u32,
        read: impl FnOnce(&RayCast3D) -> Option<T>,
    ) -> Option<T> {
        let mut probe = self.probe.borrow_mut();
        let probe = probe
            .as_mut()
            .filter(|probe| from != to && (to - from).is_finite() && probe.is_instance_valid())?;
        let (probe_id, probe) = (probe.instance_id_unchecked(), &mut **probe);
        probe.set_position(from.engine());
        probe.set_target_position((to - from).engine());
        if LAST_MASK.replace(Some((probe_id, mask))) != Some((probe_id, mask)) {
            probe.set_collision_mask(mask);
        }
        let (mut is_stopped, mut passes) = (false, 0);
        while passes < MAX_PASSES {
            *count += 1;
            probe.force_raycast_update();
            let rid = probe.get_collider_rid();
            if rid.is_invalid() {
                break;
            }
            is_stopped = self.known_solid.get() == Some(rid)
                || !collider_of(probe).is_some_and(|node| self.lets_through(&node));
            if is_stopped {
                self.known_solid.set(Some(rid));
                break;
            }
            probe.add_exception_rid(rid);
            passes += 1;
        }
        if passes > 0 {
            probe.clear_exceptions();
        }
        is_stopped.then(|| read(probe))?
    }

    fn lets_through(&self, node: &Gd<Node>) -> bool {
        node.clone().try_cast::<CharacterBody3D>().is_ok()
            || id_of(node) == self.id()
            || self.node.is_instance_valid() && self.node.is_ancestor_of(node)
    }

    pub fn ray(&self, from: Vec3, to: Vec3, count: &mut u32) -> Option<Hit> {
        self.cast([from, to], self.collision_mask, count, |probe| {
            Some(Hit {
                position: probe.get_collision_point().glam(),
                normal: probe.get_collision_normal().glam(),
            })
        })
    }

    pub fn occluder(
        &self,
        line: [Vec3; 2],
        mask: u32,
        target: Option<ObjectId>,
        count: &mut u32,
    ) -> Option<Occluder> {
        self.cast(line, mask, count, |probe| {
            let collider = collider_of(probe);
            let is_the_target = collider.as_ref().zip(target.and_then(object_of::<Node>)).is_some_and(
                |(collider, target)| {
                    let carries_it = || {
                        collider.is_class("PhysicsBody3D")
                            && collider.clone().try_cast::<StaticBody3D>().is_err()
                    };
                    *collider == target
                        || target.is_ancestor_of(collider)
                        || collider.is_ancestor_of(&target) && carries_it()
                },
            );
            let id = collider.as_ref().map(id_of).unwrap_or_default();
            (!is_the_target).then(|| Occluder { id, position: probe.get_collision_point().glam() })
        })
    }
}

fn collider_of(probe: &RayCast3D) -> Option<Gd<Node>> {
    probe.get_collider()?.try_cast().ok()
}
