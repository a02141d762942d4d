//! Meshes a skeleton, with tubes for its wood and folded diamonds or cards for its leaves.

use glam::{Vec2, Vec3};
use karst_base::Stream;
use rustc_hash::FxHashMap;

use super::crown::CrownLight;
use super::turtle::{Segment, Skeleton, rotate_vector, sin_cos_degrees};

/// An indexed mesh of clockwise triangles.
#[derive(Debug, Default)]
pub struct Shape {
    pub positions: Vec<Vec3>,
    pub normals: Vec<Vec3>,
    pub uvs: Vec<Vec2>,
    /// The brightness of each vertex, which is near 1.
    pub shades: Vec<f32>,
    pub indices: Vec<u32>,
    /// The levels of detail, from fine to coarse. Each is its error in metres and its indices.
    pub lods: Vec<(f32, Vec<u32>)>,
}

/// A ring of vertices at the end of a tube.
#[derive(Clone, Copy)]
struct Ring {
    first: u32,
    sides: u32,
    across: Vec3,
    /// The length of wood below the ring, in metres.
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

    /// The new ring keeps the `across` of the previous one as nearly as it can, so that a tube does not
    /// twist.
    fn add_ring(&mut self, middle: Vec3, axis: Vec3, radius: f32, previous: Ring) -> Ring {
        let across = previous
            .across
            .reject_from_normalized(axis)
            .try_normalize()
            .unwrap_or(axis.any_orthonormal_vector());
        let ring = Ring { first: self.positions.len() as u32, across, ..previous };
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

    /// The thickest child of a segment continues its tube. Thin branches get fewer than `sides` sides.
    pub fn of_wood(Skeleton { segments, .. }: &Skeleton, sides: u32) -> Self {
        let mut shape = Self::default();
        let mut ends = Vec::<Ring>::with_capacity(segments.len());
        let thickest = segments.iter().map(|segment| segment.radii[0]).fold(f32::MIN_POSITIVE, f32::max);
        for (index, segment) in segments.iter().enumerate() {
            let axis = heading(segment);
            let continued_parent =
                segment.parent.filter(|&parent| segments[parent].main_child == Some(index));
            let start = continued_parent.map(|parent| ends[parent]).unwrap_or_else(|| {
                let sides = ((sides as f32 * (segment.radii[0] / thickest).sqrt()).round() as u32).max(3);
                shape.add_ring(
                    segment.from,
                    axis,
                    segment.radii[0],
                    Ring { first: 0, sides, across: Vec3::X, distance: 0.0 },
                )
            });
            let bent = segment
                .main_child
                .map_or(axis, |main_child| (axis + heading(&segments[main_child])).normalize_or(axis));
            let distance = start.distance + segment.from.distance(segment.to);
            let end = shape.add_ring(segment.to, bent, segment.radii[1], Ring { distance, ..start });
            for (low, high) in (start.first..).zip(end.first..).take(start.sides as usize) {
                shape.indices.extend([low, high, low + 1, low + 1, high, high + 1]);
            }
            ends.push(end);
        }
        shape
    }

    /// Normals lean away from the middle of the crown, so that it is shaded as one volume. `width` is a
    /// fraction of a leaf's length.
    pub fn of_leaves(Skeleton { leaves, .. }: &Skeleton, width: f32, random: &mut Stream) -> Self {
        let mut shape = Self::default();
        let middle = leaves.iter().map(|leaf| leaf.stem).sum::<Vec3>() / leaves.len() as f32;
        let reach = leaves.iter().map(|leaf| leaf.stem.distance(middle)).fold(1e-6, f32::max);
        for leaf in leaves {
            let first = shape.positions.len() as u32;
            let outward = (leaf.stem - middle) / reach;
            let face = rotate_vector(leaf.rotation, Vec3::Z);
            let tint = random.between(0.85, 1.15);
            let normal = (0.5 * face * face.y.signum() + outward + 0.5 * Vec3::Y).normalize_or(Vec3::Y);
            for (x, y) in [(0.0, 0.0), (-0.5, 0.45), (0.0, 1.0), (0.5, 0.45)] {
                let corner = Vec3::new(x * width, y, 0.3 * width * f32::abs(x)) * leaf.length;
                shape.add(
                    leaf.stem + rotate_vector(leaf.rotation, corner),
                    normal,
                    Vec2::new(x + 0.5, 1.0 - y),
                    tint * (0.6 + 0.35 * outward.length() + 0.15 * y),
                );
            }
            shape.indices.extend([0, 1, 2, 0, 2, 3].map(|corner| first + corner));
        }
        shape
    }

    /// Each card fills the UV square, with its stem in the middle of the bottom.
    pub fn of_cards(Skeleton { leaves, .. }: &Skeleton, width: f32, random: &mut Stream) -> Self {
        let mut shape = Self::default();
        for leaf in leaves {
            let first = shape.positions.len() as u32;
            let face = rotate_vector(leaf.rotation, Vec3::Z);
            let tint = random.between(0.82, 1.1);
            let twist = random.between(-0.3, 0.3);
            for (x, y) in [(0.5, 0.0), (-0.5, 0.0), (-0.5, 1.0), (0.5, 1.0)] {
                let corner = Vec3::new(x * width, y, twist * width * x * y) * leaf.length;
                let position = leaf.stem + rotate_vector(leaf.rotation, corner);
                shape.add(position, face, Vec2::new(x + 0.5, 1.0 - y), tint);
            }
            shape.indices.extend([0, 1, 2, 0, 2, 3].map(|corner| first + corner));
        }
        shape
    }

    pub(super) fn lean_normals_to(&mut self, crown: &CrownLight) {
        for (position, normal) in self.positions.iter().zip(&mut self.normals) {
            let open = crown.at(*position).0 + 0.45 * Vec3::Y;
            *normal = (open + 0.45 * *normal * normal.dot(open).signum()).normalize_or(Vec3::Y);
        }
    }

    pub(super) fn shade_by(&mut self, crown: &CrownLight) {
        for (position, shade) in self.positions.iter().zip(&mut self.shades) {
            *shade = (*shade * crown.at(*position).1).min(1.25);
        }
    }

    /// Takes the normals from the triangles, so that a dome or a flared foot is lit as one.
    pub(super) fn follow_faces(&mut self) {
        // The two sides of a tube's seam have the same positions.
        let key = |position: Vec3| position.to_array().map(f32::to_bits);
        let mut sums = FxHashMap::<_, Vec3>::default();
        for corners in self.indices.chunks(3) {
            let [a, b, c] = [0, 1, 2].map(|corner| self.positions[corners[corner] as usize]);
            let face = (c - a).cross(b - a).normalize_or_zero();
            [a, b, c].into_iter().for_each(|corner| *sums.entry(key(corner)).or_default() += face);
        }
        for (position, normal) in self.positions.iter().zip(&mut self.normals) {
            *normal = sums.get(&key(*position)).and_then(|sum| sum.try_normalize()).unwrap_or(*normal);
        }
    }
}
