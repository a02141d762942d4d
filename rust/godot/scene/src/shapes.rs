//! Reading the engine's collision shapes.

use glam::Vec3;
use godot::classes::{
    BoxShape3D, CapsuleShape3D, ConcavePolygonShape3D, ConvexPolygonShape3D, CylinderShape3D,
    HeightMapShape3D, Shape3D, SphereShape3D, WorldBoundaryShape3D, match_class,
};
use godot::prelude::*;
use karst_nav::Shape;

use crate::convert::{ToEngine, ToGlam};

pub fn enabled_shapes(object: Gd<godot::classes::CollisionObject3D>) -> Vec<(Gd<Shape3D>, Transform3D)> {
    let mut shapes = Vec::new();
    for owner in object.get_shape_owners().as_slice().iter().map(|&owner| owner as u32) {
        if !object.is_shape_owner_disabled(owner) {
            let own = (0..object.shape_owner_get_shape_count(owner))
                .filter_map(|index| object.shape_owner_get_shape(owner, index));
            shapes.extend(own.map(|shape| (shape, object.shape_owner_get_transform(owner))));
        }
    }
    shapes
}

/// The box around a body's convex shapes, in the body's own space.
pub fn shape_bounds(object: Gd<godot::classes::CollisionObject3D>) -> Option<Aabb> {
    let bounds = |(shape, transform): (Gd<Shape3D>, Transform3D)| {
        let size = match read_shape(shape)? {
            Shape::Box { size } => size,
            Shape::Sphere { radius } => Vec3::splat(2.0 * radius),
            Shape::Capsule { radius, height } | Shape::Cylinder { radius, height } => {
                Vec3::splat(2.0 * radius).with_y(height)
            }
            Shape::Hull(points) => {
                let at = |point: &Vec3| Aabb::new(transform * point.engine(), Vector3::ZERO);
                return points.iter().map(at).reduce(Aabb::merge);
            }
            _ => return None,
        };
        let size = size.engine();
        Some(transform * Aabb::new(-size / 2.0, size))
    };
    enabled_shapes(object).into_iter().filter_map(bounds).reduce(Aabb::merge)
}

pub fn points(array: &PackedVector3Array) -> Vec<Vec3> {
    array.as_slice().iter().map(|point| point.glam()).collect()
}

pub fn read_shape(shape: Gd<Shape3D>) -> Option<Shape> {
    Some(match_class! { shape,
        shape @ BoxShape3D => Shape::Box { size: shape.get_size().glam() },
        shape @ SphereShape3D => Shape::Sphere { radius: shape.get_radius() },
        shape @ CapsuleShape3D => Shape::Capsule { radius: shape.get_radius(), height: shape.get_height() },
        shape @ CylinderShape3D => Shape::Cylinder { radius: shape.get_radius(), height: shape.get_height() },
        shape @ ConvexPolygonShape3D => Shape::Hull(points(&shape.get_points())),
        shape @ ConcavePolygonShape3D => Shape::Triangles { corners: points(&shape.get_faces()), filled: false },
        shape @ HeightMapShape3D => Shape::HeightMap { width: shape.get_map_width() as usize, heights: shape.get_map_data().to_vec() },
        shape @ WorldBoundaryShape3D => Shape::HalfSpace { normal: shape.get_plane().normal.glam(), distance: shape.get_plane().d },
        _ => return None,
    })
}
