//! The smallest units of geometry that baking and snapping test against.

use glam::DVec3;

use super::bounds::Bounds;
use super::convex::{Convex, Primitive, separation};
use super::height_field::HeightField;
use super::mesh::{Triangle, crossing};

#[derive(Clone, Copy)]
pub(crate) struct HalfSpace {
    pub normal: DVec3,
    pub point: DVec3,
}

impl HalfSpace {
    /// How far the lowest point of `shape` is above the surface.
    pub fn gap(&self, shape: &(impl Convex + ?Sized)) -> f64 {
        self.normal.dot(shape.support(-self.normal) - self.point)
    }
}

/// One collider, or one triangle of one.
#[derive(Clone, Copy)]
pub(crate) enum ColliderPart<'a> {
    Convex(&'a (Primitive, Bounds)),
    /// `filled` is set if the triangle belongs to the surface of a filled mesh.
    Triangle {
        corners: &'a Triangle,
        filled: bool,
    },
    HeightField(&'a HeightField),
    HalfSpace(&'a HalfSpace),
}

impl ColliderPart<'_> {
    pub fn is_terrain(self) -> bool {
        matches!(self, Self::HeightField(_))
    }

    /// A quick test, which is never false for a part that reaches into `bounds`.
    pub fn may_overlap(self, bounds: Bounds) -> bool {
        match self {
            Self::Convex((_, own)) => own.overlaps(bounds),
            Self::Triangle { corners, .. } => Bounds::around(corners).overlaps(bounds),
            Self::HeightField(_) | Self::HalfSpace(_) => true,
        }
    }

    /// Whether it comes within `gap` of `shape`, which lies in `bounds`.
    pub fn touches(self, shape: &impl Convex, bounds: Bounds, gap: f64) -> bool {
        let near = bounds.grown(gap);
        match self {
            Self::Convex((solid, bounds)) => bounds.overlaps(near) && separation(solid, shape, gap).is_none(),
            Self::Triangle { corners, .. } => {
                Bounds::around(corners).overlaps(near) && separation(corners, shape, gap).is_none()
            }
            Self::HalfSpace(half_space) => half_space.gap(shape) <= gap,
            Self::HeightField(ground) => {
                let mut touched = false;
                ground.for_each_prism(near, |prism| {
                    touched = touched || separation(&prism, shape, gap).is_none()
                });
                touched
            }
        }
    }
}

/// Returns how many more filled meshes contain `to` than `from`. The parts must include all that lie between
/// the two points.
pub(crate) fn winding_change(collider_parts: &[ColliderPart], from: DVec3, to: DVec3) -> i32 {
    let change = |collider_part: &ColliderPart| match collider_part {
        ColliderPart::Triangle { corners, filled: true } => crossing(corners, from, to),
        _ => 0,
    };
    collider_parts.iter().map(change).sum()
}
