//! A skeleton as triangles: tubes for its wood, and folded diamonds for its leaves.

use glam::{Vec2, Vec3};
use karst_base::Stream;

use super::turtle::{Segment, Skeleton, sin_cos_degrees, turned};

/// Clockwise triangles.
#[derive(Debug, Default)]
pub struct Shape {
    pub positions: Vec<Vec3>,
    pub normals: Vec<Vec3>,
    pub uvs: Vec<Vec2>,
    /// How bright each vertex is, around 1.
    pub shades: Vec<f32>,
    pub indices: Vec<u32>,
    /// Ever fewer triangles to draw in their place, each with the size in metres of what it gets wrong.
    pub stand_ins: Vec<(f32, Vec<u32>)>,
}

/// The end of a tube.
#[derive(Clone, Copy)]
struct Ring {
    first: u32,
    sides: u32,
    across: Vec3,
    /// The metres of wood below it.
    distance: f32,
}

fn heading(segment: &Segment) -> Vec3 {
    (segment.to - segment.from).normalize_or(Vec3::Y)
}

impl Shape {
    pub(super) fn add(&mut self, position: Vec3, normal: Vec3, uv: Vec2, shade: f32) {
        self.positions.push(position);
        self.normals.push(normal);
        self.uvs.push(uv);
        self.shades.push(shade);
    }

    /// It keeps the `across` of the ring before as nearly as it can, so that a tube does not twist.
    fn add_ring(&mut self, middle: Vec3, axis: Vec3, radius: f32, like: Ring) -> Ring {
        let across =
            like.across.reject_from_normalized(axis).try_normalize().unwrap_or(axis.any_orthonormal_vector());
        let ring = Ring { first: self.positions.len() as u32, across, ..like };
        for side in 0..=ring.sides {
            let (sin, cos) = sin_cos_degrees(f64::from(side % ring.sides) * 360.0 / f64::from(ring.sides));
            let outward = across * cos + axis.cross(across) * sin;
            self.add(
                middle + outward * radius,
                outward,
                Vec2::new(side as f32 / ring.sides as f32, ring.distance),
                1.0,
            );
        }
        ring
    }

    /// The thickest branch goes on in the same tube. Thin ones get fewer than `sides`.
    pub fn of_wood(Skeleton { segments, .. }: &Skeleton, sides: u32) -> Self {
        let (mut shape, mut ends) = (Self::default(), Vec::<Ring>::with_capacity(segments.len()));
        let thickest = segments.iter().map(|segment| segment.radii[0]).fold(f32::MIN_POSITIVE, f32::max);
        for (index, segment) in segments.iter().enumerate() {
            let (axis, goes_on) =
                (heading(segment), segment.parent.filter(|&parent| segments[parent].heir == Some(index)));
            let start = goes_on.map(|parent| ends[parent]).unwrap_or_else(|| {
                let sides = ((sides as f32 * (segment.radii[0] / thickest).sqrt()).round() as u32).max(3);
                shape.add_ring(
                    segment.from,
                    axis,
                    segment.radii[0],
                    Ring { first: 0, sides, across: Vec3::X, distance: 0.0 },
                )
            });
            let bent = segment.heir.map_or(axis, |heir| (axis + heading(&segments[heir])).normalize_or(axis));
            let distance = start.distance + segment.from.distance(segment.to);
            let end = shape.add_ring(segment.to, bent, segment.radii[1], Ring { distance, ..start });
            for (low, high) in (start.first..).zip(end.first..).take(start.sides as usize) {
                shape.indices.extend([low, high, low + 1, low + 1, high, high + 1]);
            }
            ends.push(end);
        }
        shape
    }

    /// Normals lean away from the middle of the crown, so that it is shaded as one body. `width` is a share of the length.
    pub fn of_leaves(Skeleton { leaves, .. }: &Skeleton, width: f32, random: &mut Stream) -> Self {
        let mut shape = Self::default();
        let middle = leaves.iter().map(|leaf| leaf.stem).sum::<Vec3>() / leaves.len() as f32;
        let reach = leaves.iter().map(|leaf| leaf.stem.distance(middle)).fold(1e-6, f32::max);
        for leaf in leaves {
            let (first, outward) = (shape.positions.len() as u32, (leaf.stem - middle) / reach);
            let (face, tint) = (turned(leaf.turn, Vec3::Z), random.between(0.85, 1.15));
            let normal = (0.5 * face * face.y.signum() + outward + 0.5 * Vec3::Y).normalize_or(Vec3::Y);
            for (x, y) in [(0.0, 0.0), (-0.5, 0.45), (0.0, 1.0), (0.5, 0.45)] {
                let corner = Vec3::new(x * width, y, 0.3 * width * f32::abs(x)) * leaf.length;
                shape.add(
                    leaf.stem + turned(leaf.turn, corner),
                    normal,
                    Vec2::new(x + 0.5, 1.0 - y),
                    tint * (0.6 + 0.35 * outward.length() + 0.15 * y),
                );
            }
            shape.indices.extend([0, 1, 2, 0, 2, 3].map(|corner| first + corner));
        }
        shape
    }
}
