//! Colliders that come from one place: an obstacle, a terrain, a scatter, or the scene's own nodes.

use std::sync::Arc;

use glam::{DAffine3, DVec3};
use karst_base::mix;

use super::buckets::Buckets;
use super::convex::Primitive;
use super::height_field::HeightField;
use super::mesh::Mesh;
use super::part::HalfSpace;
use super::{Bounds, Collider, ColliderPart, Convex, FootingField, Shape};

/// A shape in frame space.
pub(super) enum Piece {
    Solid(SolidShape),
    HeightField(HeightField),
    HalfSpace(HalfSpace),
    Footing(FootingField),
}

#[derive(Clone)]
pub(super) enum SolidShape {
    Convex((Primitive, Bounds)),
    Mesh(Arc<Mesh>),
}

/// A collider that has bounds.
#[derive(Clone)]
pub(super) struct Solid {
    shape: SolidShape,
    pub origin: DVec3,
    /// Parts are listed in this order, so that ties between them do not depend on how they are stored.
    pub order: u64,
}

impl Solid {
    /// Its order is a hash of its transform, and so does not depend on the changes that led to it.
    pub fn provided(shape: SolidShape, transform: DAffine3) -> Self {
        let order = transform.to_cols_array().iter().fold(0, |sum, number| mix(sum ^ number.to_bits()));
        Self { shape, origin: transform.translation, order }
    }

    fn shape_bounds(&self) -> Bounds {
        match &self.shape {
            SolidShape::Convex((_, bounds)) => *bounds,
            SolidShape::Mesh(mesh) => mesh.bounds,
        }
    }

    /// These include the origin, by which a patch finds the solid.
    pub fn bounds(&self) -> Bounds {
        self.shape_bounds().merged(Bounds::around(&[self.origin]))
    }
}

#[derive(Clone, Default)]
pub(crate) struct ColliderGroup {
    pub(super) solids: Buckets<Solid>,
    /// The mesh of a provider that has nothing else, such as a terrain with caves.
    pub(super) surface: Option<Arc<Mesh>>,
    pub(super) height_fields: Vec<HeightField>,
    pub(super) half_spaces: Vec<HalfSpace>,
    pub(super) footing: Option<Arc<FootingField>>,
}

impl ColliderGroup {
    pub fn new(colliders: Vec<Collider>, from_world: DAffine3) -> Self {
        let mut group = Self::default();
        for (order, (shape, transform)) in (0..).zip(colliders) {
            if let Some(shape) = group.add_unless_solid(shape, from_world * transform) {
                let solid = Solid { shape, origin: DVec3::ZERO, order };
                group.solids.insert(solid.shape_bounds(), solid);
            }
        }
        group
    }

    /// Makes a group that [`Self::patch`] can change.
    pub fn provided(colliders: Vec<Collider>, from_world: DAffine3) -> Self {
        let mut group = Self::default();
        let is_alone =
            colliders.iter().filter(|(shape, _)| !matches!(shape, Shape::Footing { .. })).count() == 1;
        for (shape, transform) in colliders {
            let transform = from_world * transform;
            match group.add_unless_solid(shape, transform) {
                Some(SolidShape::Mesh(mesh)) if is_alone => group.surface = Some(mesh),
                Some(shape) => {
                    let solid = Solid::provided(shape, transform);
                    group.solids.insert(solid.bounds(), solid);
                }
                None => {}
            }
        }
        group
    }

    fn add_unless_solid(&mut self, shape: Shape, transform: DAffine3) -> Option<SolidShape> {
        match Piece::new(shape, transform)? {
            Piece::Solid(shape) => return Some(shape),
            Piece::HeightField(field) => self.height_fields.push(field),
            Piece::HalfSpace(half_space) => self.half_spaces.push(half_space),
            Piece::Footing(field) => self.footing = Some(Arc::new(field)),
        }
        None
    }

    /// Returns a box around everything that the group makes solid.
    pub fn bounds(&self) -> Bounds {
        if !self.height_fields.is_empty() || !self.half_spaces.is_empty() || self.footing.is_some() {
            return Bounds::EVERYTHING;
        }
        let mut all = self.surface.as_ref().map_or(Bounds::NOTHING, |mesh| mesh.bounds);
        self.solids.for_each_near(Bounds::EVERYTHING, |solid| all = all.merged(solid.shape_bounds()));
        all
    }

    /// Appends every part that may reach into `bounds`.
    pub fn add_parts_near<'a>(&'a self, bounds: Bounds, parts: &mut Vec<ColliderPart<'a>>) {
        let mut near = Vec::new();
        self.solids.for_each_near(bounds, |solid| near.push(solid));
        near.sort_unstable_by_key(|solid| solid.order);
        parts.extend(self.half_spaces.iter().map(ColliderPart::HalfSpace));
        parts.extend(near.iter().filter_map(|solid| match &solid.shape {
            SolidShape::Convex(convex) if convex.1.overlaps(bounds) => Some(ColliderPart::Convex(convex)),
            _ => None,
        }));
        parts.extend(self.height_fields.iter().map(ColliderPart::HeightField));
        let meshes = near.iter().filter_map(|solid| match &solid.shape {
            SolidShape::Mesh(mesh) => Some(mesh),
            SolidShape::Convex(_) => None,
        });
        for mesh in meshes.chain(&self.surface) {
            let as_part = |corners| ColliderPart::Triangle { corners, filled: mesh.filled };
            parts.extend(mesh.triangles_near(bounds).map(as_part));
        }
    }

    pub fn winding(&self, point: DVec3) -> i32 {
        let mut winding = self.surface.as_ref().map_or(0, |mesh| mesh.winding(point));
        self.solids.for_each_near(Bounds::around(&[point]), |solid| {
            if let SolidShape::Mesh(mesh) = &solid.shape {
                winding += mesh.winding(point);
            }
        });
        winding
    }
}

impl Piece {
    /// Returns `None` for a shape that is empty or not finite, which physics leaves out too.
    pub fn new(shape: Shape, transform: DAffine3) -> Option<Self> {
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
            Shape::Hull(points) if points.is_empty() => return None,
            Shape::Hull(points) => hull(&mut points.iter().map(|point| point.as_dvec3())),
            Shape::Triangles { corners, filled } => {
                return Some(Self::Solid(SolidShape::Mesh(Arc::new(Mesh::new(transform, &corners, filled)))));
            }
            Shape::HeightMap { width, heights } => {
                return HeightField::new(transform, width, &heights, &[]).map(Self::HeightField);
            }
            Shape::HoledHeightMap { width, heights, holes } => {
                return HeightField::new(transform, width, &heights, &holes).map(Self::HeightField);
            }
            Shape::Footing { width, samples } => {
                return FootingField::new(transform, width, samples).map(Self::Footing);
            }
            Shape::HalfSpace { normal, distance } => {
                let normal = normal.as_dvec3();
                let point =
                    transform.transform_point3(normal * f64::from(distance) / normal.length_squared());
                let normal = (transform.matrix3.inverse().transpose() * normal).try_normalize()?;
                return Some(Self::HalfSpace(HalfSpace { normal, point }));
            }
        };
        let bounds = primitive.bounds();
        let is_finite = bounds.low.is_finite() && bounds.high.is_finite();
        is_finite.then_some(Self::Solid(SolidShape::Convex((primitive, bounds))))
    }
}
