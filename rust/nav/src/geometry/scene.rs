//! All colliders of a grid, in groups that are replaced as a whole.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{DAffine3, DVec3};

use super::convex::Primitive;
use super::height_field::HeightField;
use super::mesh::Mesh;
use super::part::HalfSpace;
use super::{Bounds, Collider, ColliderPart, Convex, Shape};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ObstacleId(pub i64);

#[derive(Clone, Default)]
pub(crate) struct ColliderScene {
    pub static_colliders: Arc<ColliderGroup>,
    pub obstacles: BTreeMap<ObstacleId, Arc<ColliderGroup>>,
}

impl ColliderScene {
    fn groups(&self) -> impl Iterator<Item = &ColliderGroup> {
        self.obstacles.values().chain([&self.static_colliders]).map(|group| &**group)
    }

    /// Returns every part that may reach into `bounds`.
    pub fn parts_near(&self, bounds: Bounds) -> Vec<ColliderPart<'_>> {
        let mut collider_parts = Vec::new();
        for group in self.groups() {
            collider_parts.extend(group.half_spaces.iter().map(ColliderPart::HalfSpace));
            collider_parts.extend(
                group.convex.iter().filter(|(_, own)| own.overlaps(bounds)).map(ColliderPart::Convex),
            );
            collider_parts.extend(group.height_fields.iter().map(ColliderPart::HeightField));
            for mesh in &group.meshes {
                collider_parts.extend(
                    mesh.triangles_near(bounds)
                        .map(|corners| ColliderPart::Triangle { corners, filled: mesh.filled }),
                );
            }
        }
        collider_parts
    }

    pub fn winding(&self, point: DVec3) -> i32 {
        self.groups().flat_map(|group| &group.meshes).map(|mesh| mesh.winding(point)).sum()
    }
}

#[derive(Default)]
pub(crate) struct ColliderGroup {
    convex: Vec<(Primitive, Bounds)>,
    meshes: Vec<Mesh>,
    height_fields: Vec<HeightField>,
    half_spaces: Vec<HalfSpace>,
}

impl ColliderGroup {
    pub fn new(colliders: Vec<Collider>, from_world: DAffine3) -> Self {
        let mut group = Self::default();
        for (shape, transform) in colliders {
            group.add(shape, from_world * transform);
        }
        group
    }

    /// Returns a box around everything that the group makes solid.
    pub fn bounds(&self) -> Bounds {
        if !self.height_fields.is_empty() || !self.half_spaces.is_empty() {
            return Bounds::EVERYTHING;
        }
        let all =
            self.convex.iter().map(|(_, bounds)| *bounds).chain(self.meshes.iter().map(|mesh| mesh.bounds));
        all.fold(Bounds::NOTHING, Bounds::merged)
    }

    /// A shape that is empty or not finite is left out, as physics leaves it out.
    fn add(&mut self, shape: Shape, transform: DAffine3) {
        let hull = |points: &mut dyn Iterator<Item = DVec3>| {
            Primitive::Hull(points.map(|point| transform.transform_point3(point)).collect())
        };
        let round = |radius: f32, length: f32, flat_ends| Primitive::Round {
            transform,
            radius: f64::from(radius),
            half_length: f64::from(length.max(0.0)) / 2.0,
            flat_ends,
        };
        let primitive = match shape {
            Shape::Box { size } => {
                let half = size.as_dvec3() / 2.0;
                hull(&mut Bounds { low: -half, high: half }.corners().into_iter())
            }
            Shape::Sphere { radius } => round(radius, 0.0, false),
            Shape::Capsule { radius, height } => round(radius, height - 2.0 * radius, false),
            Shape::Cylinder { radius, height } => round(radius, height, true),
            Shape::Hull(points) if points.is_empty() => return,
            Shape::Hull(points) => hull(&mut points.iter().map(|point| point.as_dvec3())),
            Shape::Triangles { corners, filled } => {
                return self.meshes.push(Mesh::new(transform, &corners, filled));
            }
            Shape::HeightMap { width, heights } => {
                return self.height_fields.extend(HeightField::new(transform, width, heights));
            }
            Shape::HalfSpace { normal, distance } => {
                let normal = normal.as_dvec3();
                let point =
                    transform.transform_point3(normal * f64::from(distance) / normal.length_squared());
                let normal = (transform.matrix3.inverse().transpose() * normal).try_normalize();
                return self.half_spaces.extend(normal.map(|normal| HalfSpace { normal, point }));
            }
        };
        let bounds = primitive.bounds();
        if bounds.low.is_finite() && bounds.high.is_finite() {
            self.convex.push((primitive, bounds));
        }
    }
}
