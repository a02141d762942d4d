//! Keeps hold of the node that a character has for a body.

use std::cell::{Cell, RefCell};

use glam::Vec3;
use godot::prelude::*;
use karst_movement::{AgentBody, RayCaster, RayHit};
use karst_scene::character::body_node::BodyNode;
use karst_scene::character::far_body::FarBody;

pub struct BodyTracker {
    /// This is `None` for a character that has no place in the world.
    pub node: RefCell<Option<BodyNode>>,
    /// The node must be looked up again before the next turn.
    pub is_stale: Cell<bool>,
}

impl Default for BodyTracker {
    fn default() -> Self {
        Self { node: RefCell::default(), is_stale: Cell::new(true) }
    }
}

/// A body, and the global transform from which it was measured.
#[derive(Clone, Copy)]
pub struct MeasuredBody {
    pub body: AgentBody,
    pub transform: Transform3D,
}

/// Casts a body's rays and counts them, since rays are what the crowd's budget is spent on.
pub struct CountingRays<'a> {
    /// Without a body, rays hit nothing.
    pub body_node: Option<&'a BodyNode>,
    /// While it glides, its rays also hit the ground that has no collider.
    pub far: Option<&'a FarBody>,
    pub count: u32,
}

impl RayCaster for CountingRays<'_> {
    fn cast_ray(&mut self, from: Vec3, to: Vec3) -> Option<RayHit> {
        let hit = self.body_node?.cast_counted_ray(from, to, &mut self.count);
        self.far.map_or(hit, |far| far.complete_ray(from, to, hit))
    }
}
