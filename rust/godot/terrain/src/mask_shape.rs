//! Finds the outlines of a mask's node, as seen from above its terrain.

use glam::{DAffine3, DVec2, DVec3, Vec3Swizzles};
use godot::classes::{
    BoxShape3D, CapsuleShape3D, CollisionPolygon3D, CollisionShape3D, ConcavePolygonShape3D,
    ConvexPolygonShape3D, Curve3D, CylinderShape3D, Path3D, Shape3D, SphereShape3D,
};
use godot::prelude::*;
use karst_base::SettingError;
use karst_scene::convert::precise;
use karst_terrain::masks::{MAX_SHAPE_POINTS, Mask, MaskShape, Outline};
use karst_terrain::plants::sin_cos_degrees;

use crate::footprint::{node_at, placement};

/// The ends of a cylinder are polygons of this many sides.
const CIRCLE_SIDES: u32 = 48;
/// A polygon whose normal is nearer to upright than this cosine keeps its dents.
const UPRIGHT: f64 = 0.999;

#[derive(PartialEq)]
enum Part {
    Rectangle,
    Path(Option<Gd<Curve3D>>),
    Shape(Option<Gd<Shape3D>>),
    Polygon { points: PackedVector2Array, depth: f32 },
}

/// All that decides a shape but the contents of its resources. Nodes give no notice of moving, so the editor compares
/// this. Each part comes with its transform into the terrain's space.
#[derive(PartialEq)]
pub struct ShapeAnchor(Vec<(Part, DAffine3)>);

fn collision_part(node: &Gd<Node3D>) -> Option<Part> {
    match node.clone().try_cast::<CollisionPolygon3D>() {
        Ok(polygon) => Some(Part::Polygon { points: polygon.get_polygon(), depth: polygon.get_depth() }),
        Err(node) => Some(Part::Shape(node.try_cast::<CollisionShape3D>().ok()?.get_shape())),
    }
}

impl ShapeAnchor {
    /// The result has no parts if the path from `owner` leads to no `Node3D`.
    pub fn find(owner: &Gd<Node3D>, terrain: &Gd<Node3D>, path: &str) -> Self {
        let Some(node) = node_at(owner, path) else { return Self(Vec::new()) };
        let placed = |part, node: &Node3D| (part, placement(terrain).inverse() * placement(node));
        let path = node.clone().try_cast::<Path3D>().ok().map(|path| Part::Path(path.get_curve()));
        if let Some(own) = path.or_else(|| collision_part(&node)) {
            return Self(vec![placed(own, &node)]);
        }
        let children = node.get_children();
        let children = children.iter_shared().filter_map(|child| child.try_cast::<Node3D>().ok());
        let parts: Vec<_> =
            children.filter_map(|child| Some(placed(collision_part(&child)?, &child))).collect();
        Self(if parts.is_empty() { vec![placed(Part::Rectangle, &node)] } else { parts })
    }

    pub fn resources(&self) -> impl Iterator<Item = Gd<Resource>> {
        self.0.iter().filter_map(|(part, _)| match part {
            Part::Path(curve) => curve.clone().map(Gd::upcast),
            Part::Shape(shape) => shape.clone().map(Gd::upcast),
            _ => None,
        })
    }

    pub fn shape(&self, mask: &Mask) -> Result<MaskShape, SettingError> {
        let outlines = self.0.iter().map(|(part, to_terrain)| Projection(*to_terrain).outline(part, mask));
        MaskShape::new(outlines.filter_map(Result::transpose).collect::<Result<_, _>>()?)
    }
}

/// Takes a part's points down to the terrain's plane.
struct Projection(DAffine3);

impl Projection {
    fn points(&self, points: impl IntoIterator<Item = DVec3>) -> Vec<DVec2> {
        points.into_iter().map(|point| self.0.transform_point3(point).xz()).collect()
    }

    fn hull(&self, points: impl IntoIterator<Item = DVec3>) -> Outline {
        Outline::hull(self.points(points))
    }

    fn of_box(&self, size: DVec3) -> Outline {
        let corner = |index: u8| DVec3::from([1, 2, 4].map(|bit| if index & bit == 0 { -0.5 } else { 0.5 }));
        self.hull((0..8).map(|index| corner(index) * size))
    }

    /// A sphere is a capsule of no length. Like the physics engines, this takes their scale to be uniform.
    fn of_capsule(&self, radius: f32, height: f32) -> Outline {
        let end = DVec3::Y * f64::from((height / 2.0 - radius).max(0.0));
        let radius = f64::from(radius) * self.0.matrix3.x_axis.length();
        Outline { points: self.points([-end, end]), is_filled: false, radius }
    }

    fn of_cylinder(&self, radius: f32, height: f32) -> Outline {
        let rim = |side: u32| {
            let (sin, cos) = sin_cos_degrees(f64::from(side) * 360.0 / f64::from(CIRCLE_SIDES));
            [-0.5, 0.5].map(|end| precise(Vector3::new(cos * radius, end * height, sin * radius)))
        };
        self.hull((0..CIRCLE_SIDES).flat_map(rim))
    }

    fn of_shape(&self, shape: &Gd<Shape3D>) -> Result<Outline, SettingError> {
        let hull = |points: PackedVector3Array| self.hull(points.as_slice().iter().copied().map(precise));
        Ok(godot::classes::match_class! { shape.clone(),
            shape @ BoxShape3D => self.of_box(precise(shape.get_size())),
            shape @ SphereShape3D => self.of_capsule(shape.get_radius(), 0.0),
            shape @ CapsuleShape3D => self.of_capsule(shape.get_radius(), shape.get_height()),
            shape @ CylinderShape3D => self.of_cylinder(shape.get_radius(), shape.get_height()),
            shape @ ConvexPolygonShape3D => hull(shape.get_points()),
            shape @ ConcavePolygonShape3D => hull(shape.get_faces()),
            other => return Err(SettingError(format!("its node's {} has no outline", other.get_class()))),
        })
    }

    fn of_polygon(&self, points: &[Vector2], depth: f32) -> Outline {
        let face = |z: f32| points.iter().map(move |point| precise(Vector3::new(point.x, point.y, z)));
        if self.0.matrix3.z_axis.normalize_or_zero().y.abs() > UPRIGHT {
            Outline { points: self.points(face(0.0)), is_filled: true, radius: 0.0 }
        } else {
            self.hull(face(-depth / 2.0).chain(face(depth / 2.0)))
        }
    }

    fn of_path(&self, curve: &Curve3D, width: f32) -> Outline {
        let baked = curve.get_baked_points();
        let step = baked.len() / (MAX_SHAPE_POINTS - 2) + 1;
        let kept = baked.as_slice().iter().step_by(step).chain(baked.as_slice().last());
        let points = self.points(kept.copied().map(precise));
        Outline { points, is_filled: curve.is_closed(), radius: f64::from(width) / 2.0 }
    }

    fn outline(&self, part: &Part, mask: &Mask) -> Result<Option<Outline>, SettingError> {
        if !self.0.is_finite() {
            return Err(SettingError(
                "the transform of its node, seen from the terrain, is not finite".into(),
            ));
        }
        Ok(match part {
            Part::Rectangle => {
                let [x, z] = mask.shape_size.map(f64::from);
                Some(self.of_box(DVec3::new(x, 0.0, z)))
            }
            Part::Path(curve) => curve.as_ref().map(|curve| self.of_path(curve, mask.shape_path_width)),
            Part::Shape(shape) => shape.as_ref().map(|shape| self.of_shape(shape)).transpose()?,
            Part::Polygon { points, depth } => Some(self.of_polygon(points.as_slice(), *depth)),
        })
    }
}
