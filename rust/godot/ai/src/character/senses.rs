//! The part of a character that sees, hears and feels.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use glam::Vec3;
use godot::prelude::*;
use karst_ai::Perception;
use karst_movement::{AgentBody, UprightCapsule};
use karst_scene::character::body_node::BodyNode;
use karst_scene::convert::ToGlam;

use crate::character::sight_cache::SightCache;

#[derive(Default)]
pub struct SensesPart {
    /// A brain shares this, whether it is the same character's or that of a behaviour player nearby.
    pub perception: Rc<RefCell<Perception>>,
    pub sight_mask: Cell<u32>,
    pub sight_cache: SightCache,
    /// The eyes are at the node that owns the character, and not in the head of its body.
    pub looks_from_owner: bool,
}

/// Moves a body's eyes to the node that senses for it.
pub fn place_eyes(owner: Gd<Node>, body_node: &BodyNode, body: &mut AgentBody) {
    let Ok(eyes) = owner.try_cast::<Node3D>() else { return };
    let Transform3D { basis, origin } = eyes.get_global_transform();
    body.gaze = (-basis.col_c().glam()).normalize_or(body.forward);
    body.forward = body.gaze.with_y(0.0).normalize_or(body.forward);
    if !origin.is_finite() {
        return;
    }
    if !body_node.node.is_class("CollisionObject3D") {
        // A camera or a turret is no bigger than its eyes.
        body.capsule = UprightCapsule { feet: origin.glam() - Vec3::Y * 0.09, height: 0.1, radius: 0.05 };
        // Eyes that lie in the floor's own plane would be hidden by it.
        body.eye = origin.glam() + Vec3::Y * 0.01;
    } else if eyes.get_position() != Vector3::ZERO {
        body.eye = origin.glam();
    }
}
