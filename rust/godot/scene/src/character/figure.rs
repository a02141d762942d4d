//! How big someone is.

use godot::classes::{Camera3D, CollisionObject3D};
use godot::prelude::*;
use karst_ai::Figure;

use crate::convert::ToGlam;
use crate::shapes::shape_bounds;

/// For a node without shapes: on the ground, and in flight.
pub const PERSON: Aabb = Aabb::new(Vector3::new(-0.3, 0.0, -0.3), Vector3::new(0.6, 1.8, 0.6));
pub const BIRD: Aabb = Aabb::new(Vector3::splat(-0.3), Vector3::splat(0.6));

/// In its own space. A node without shapes is taken for a person standing at its origin, and a
/// camera for a head.
pub fn local_bounds(node: &Gd<Node3D>) -> Aabb {
    let measured = node.clone().try_cast::<CollisionObject3D>().ok().and_then(shape_bounds);
    measured.unwrap_or_else(|| match node.clone().try_cast::<Camera3D>() {
        Ok(_) => Aabb::new(Vector3::splat(-0.15), Vector3::splat(0.3)),
        Err(_) => PERSON,
    })
}

/// `None` if the transform is not finite.
pub fn figure(bounds: Aabb, transform: Transform3D) -> Option<Figure> {
    let height = transform.basis.rows[1].abs().dot(bounds.size);
    let feet = (transform * bounds.center()).glam() - glam::Vec3::Y * height / 2.0;
    // From the unturned box, or a capsule would widen as it turns.
    let scale = transform.basis.to_cols().map(Vector3::length_squared).into_iter().fold(0.0, f32::max).sqrt();
    let figure = Figure { feet, height, radius: bounds.size.x.min(bounds.size.z) * scale / 2.0 };
    (feet.is_finite() && (figure.height + figure.radius).is_finite()).then_some(figure)
}
