//! Measures how big a character or a target is.

use godot::classes::{Camera3D, CollisionObject3D};
use godot::prelude::*;
use karst_movement::UprightCapsule;

use crate::convert::ToGlam;
use crate::shapes::shape_bounds;

/// A node without collision shapes has these bounds on the ground.
pub const DEFAULT_WALKER_BOUNDS: Aabb = Aabb::new(Vector3::new(-0.3, 0.0, -0.3), Vector3::new(0.6, 1.8, 0.6));
/// A node without collision shapes has these bounds in flight.
pub const DEFAULT_FLYER_BOUNDS: Aabb = Aabb::new(Vector3::splat(-0.3), Vector3::splat(0.6));
const CAMERA_BOUNDS: Aabb = Aabb::new(Vector3::splat(-0.15), Vector3::splat(0.3));

/// Returns a node's bounds in its own space. A node without shapes is taken for a person standing at its
/// origin, and a camera for a head.
pub fn local_bounds(node: &Gd<Node3D>) -> Aabb {
    let measured = node.clone().try_cast::<CollisionObject3D>().ok().and_then(shape_bounds);
    measured.unwrap_or_else(|| match node.clone().try_cast::<Camera3D>() {
        Ok(_) => CAMERA_BOUNDS,
        Err(_) => DEFAULT_WALKER_BOUNDS,
    })
}

/// Returns `None` if the transform is not finite.
pub fn capsule_of(bounds: Aabb, transform: Transform3D) -> Option<UprightCapsule> {
    let height = transform.basis.rows[1].abs().dot(bounds.size);
    let feet = (transform * bounds.center()).glam() - glam::Vec3::Y * height / 2.0;
    // The radius comes from the unturned box, or the capsule would widen as it turns.
    let scale = transform.basis.to_cols().map(Vector3::length_squared).into_iter().fold(0.0, f32::max).sqrt();
    let radius = bounds.size.x.min(bounds.size.z) * scale / 2.0;
    (feet.is_finite() && (height + radius).is_finite()).then_some(UprightCapsule { feet, height, radius })
}
