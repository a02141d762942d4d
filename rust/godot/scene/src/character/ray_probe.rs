//! Casts rays through a shared `RayCast3D`. Unlike a direct query, that builds no dictionary for its result.

use std::cell::{Cell, RefCell};

use glam::Vec3;
use godot::classes::node::PhysicsInterpolationMode;
use godot::classes::{Engine, RayCast3D};
use godot::prelude::*;

use crate::children::{add_generated_child, generated_child};
use crate::convert::ToEngine;

/// A ray that has passed through this many colliders counts as unobstructed.
const MAX_PASSES: u32 = 32;
const NODE_NAME: &str = "KarstProbe";

thread_local! {
    /// The `RayCast3D` that was used last, and its mask. Knowing this spares most rays an engine call.
    static LAST_MASK: Cell<Option<(InstanceId, u32)>> = const { Cell::new(None) };
}

/// One body's use of the `RayCast3D` of its viewport.
pub struct RayProbe {
    ray_cast: RefCell<Option<Gd<RayCast3D>>>,
    /// The last collider that stopped a ray. Most rays end on the same ground, which then needs no closer look.
    known_solid: Cell<Option<Rid>>,
}

impl RayProbe {
    /// The first probe of a viewport must be made in a physics frame. One made at another time hits nothing.
    pub fn new(node: &Node3D) -> Self {
        Self { ray_cast: RefCell::new(shared_ray_cast(node)), known_solid: Cell::new(None) }
    }

    pub fn is_usable(&self) -> bool {
        self.ray_cast.borrow().is_some()
    }

    pub fn forget_known_solid(&self) {
        self.known_solid.set(None);
    }

    /// Has `read` look at the first hit for which `passes_through` is false. Adds the rays cast to `ray_count`.
    pub fn cast<T>(
        &self,
        [from, to]: [Vec3; 2],
        mask: u32,
        ray_count: &mut u32,
        passes_through: impl Fn(&Gd<Node>) -> bool,
        read: impl FnOnce(&RayCast3D) -> Option<T>,
    ) -> Option<T> {
        let mut ray_cast = self.ray_cast.borrow_mut();
        let ray_cast = ray_cast
            .as_mut()
            .filter(|ray_cast| from != to && (to - from).is_finite() && ray_cast.is_instance_valid())?;
        let current_mask = Some((ray_cast.instance_id_unchecked(), mask));
        let ray_cast = &mut **ray_cast;
        ray_cast.set_position(from.engine());
        ray_cast.set_target_position((to - from).engine());
        if LAST_MASK.replace(current_mask) != current_mask {
            ray_cast.set_collision_mask(mask);
        }
        let mut is_stopped = false;
        let mut passes = 0;
        while passes < MAX_PASSES {
            *ray_count += 1;
            ray_cast.force_raycast_update();
            let rid = ray_cast.get_collider_rid();
            if rid.is_invalid() {
                break;
            }
            is_stopped = self.known_solid.get() == Some(rid)
                || !collider_of(ray_cast).is_some_and(|node| passes_through(&node));
            if is_stopped {
                self.known_solid.set(Some(rid));
                break;
            }
            ray_cast.add_exception_rid(rid);
            passes += 1;
        }
        if passes > 0 {
            ray_cast.clear_exceptions();
        }
        if is_stopped { read(ray_cast) } else { None }
    }
}

pub fn collider_of(ray_cast: &RayCast3D) -> Option<Gd<Node>> {
    ray_cast.get_collider()?.try_cast().ok()
}

fn shared_ray_cast(node: &Node3D) -> Option<Gd<RayCast3D>> {
    let mut viewport = node.get_viewport()?;
    generated_child(&viewport, NODE_NAME).or_else(|| {
        // Outside a physics frame, the viewport may be busy adding a scene.
        let mut ray_cast = Engine::singleton().is_in_physics_frame().then(RayCast3D::new_alloc)?;
        ray_cast.set_enabled(false);
        ray_cast.set_physics_interpolation_mode(PhysicsInterpolationMode::OFF);
        add_generated_child(&mut viewport, NODE_NAME, &ray_cast);
        Some(ray_cast)
    })
}
