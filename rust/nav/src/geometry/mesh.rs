//! Triangle meshes, and the inside of closed ones.

use glam::{DAffine3, DMat3, DVec3, Vec3};

use super::Bounds;

/// The corners run clockwise when seen from outside.
pub type Triangle = [DVec3; 3];

/// Consecutive triangles share a bounding box, because neighbours in a list are mostly neighbours in space.
const TRIANGLES_PER_RUN: usize = 32;

pub struct Mesh {
    triangles: Vec<Triangle>,
    runs: Vec<Bounds>,
    pub bounds: Bounds,
    /// Whether what it encloses is solid.
    pub filled: bool,
}

impl Mesh {
    pub fn new(transform: DAffine3, corners: &[Vec3], fill: bool) -> Self {
        let order = if transform.matrix3.determinant() < 0.0 { [0, 2, 1] } else { [0, 1, 2] };
        let place =
            |corners: &[Vec3; 3]| order.map(|index| transform.transform_point3(corners[index].as_dvec3()));
        let mut triangles: Vec<Triangle> = corners.as_chunks().0.iter().map(place).collect();
        triangles.retain(|triangle| triangle.iter().all(|corner| corner.is_finite()));
        let runs =
            triangles.chunks(TRIANGLES_PER_RUN).map(|run| Bounds::around(run.as_flattened())).collect();
        let bounds = Bounds::around(triangles.as_flattened());
        Self { filled: fill && is_closed(&triangles), triangles, runs, bounds }
    }

    pub fn triangles_near(&self, bounds: Bounds) -> impl Iterator<Item = &Triangle> {
        let runs = if self.bounds.overlaps(bounds) { &self.runs[..] } else { &[] };
        let runs =
            self.triangles.chunks(TRIANGLES_PER_RUN).zip(runs).filter(move |(_, run)| run.overlaps(bounds));
        runs.flat_map(|(run, _)| run).filter(move |triangle| Bounds::around(*triangle).overlaps(bounds))
    }

    /// Returns the winding number, which is above zero inside a filled mesh. The point must not line up with
    /// an edge; see [`nudged`].
    pub fn winding(&self, point: DVec3) -> i32 {
        if !self.filled || !self.bounds.overlaps(Bounds::around(&[point])) {
            return 0;
        }
        let outside = point.with_x(self.bounds.low.x - 1.0);
        let near = self.triangles_near(Bounds::around(&[outside, point]));
        near.map(|triangle| crossing(triangle, outside, point)).sum()
    }
}

/// An open surface has no inside to fill. Over a closed one, the faces sum to nothing, and their
/// moments are alike on every axis, which tells it from a tube. Neither needs vertices to be shared.
fn is_closed(triangles: &[Triangle]) -> bool {
    let Bounds { low, high } = Bounds::around(triangles.as_flattened());
    let mut area = 0.0;
    let mut sum = DVec3::ZERO;
    let mut moments = DMat3::ZERO;
    for [a, b, c] in triangles {
        let face = (b - a).cross(c - a);
        let place = ((a + b + c) / 3.0 - low) / low.distance(high);
        area += face.length();
        sum += face;
        moments += DMat3::from_cols(face * place.x, face * place.y, face * place.z);
    }
    // By the divergence theorem, the moments are the volume times the identity.
    let tolerance = 1e-5 * area;
    sum.length() <= tolerance && moments.abs_diff_eq(DMat3::IDENTITY * moments.x_axis.x, tolerance)
}

/// Moves a point by up to `scale`, off every plane that a designer is likely to build on.
pub fn nudged(point: DVec3, scale: f64) -> DVec3 {
    point + DVec3::new(0.137_035_999, 0.291_547_594, 0.223_606_797) * scale
}

/// Returns 1 if the segment from `from` to `to` enters through the triangle, -1 if it leaves, and 0 if it
/// misses.
pub fn crossing(&[a, b, c]: &Triangle, from: DVec3, to: DVec3) -> i32 {
    let inward = (b - a).cross(c - a);
    let was_inside = inward.dot(from - a) > 0.0;
    let is_inside = inward.dot(to - a) > 0.0;
    let passes = |(p, q): (DVec3, DVec3)| ((p - from).cross(q - from).dot(to - from) > 0.0) == is_inside;
    if was_inside == is_inside || ![(a, b), (b, c), (c, a)].into_iter().all(passes) {
        return 0;
    }
    if is_inside { 1 } else { -1 }
}
