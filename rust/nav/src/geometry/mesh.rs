//! Triangle meshes, and the inside of closed ones.

use std::sync::Arc;

use glam::{DAffine3, DMat3, DVec3, Vec3};
use rustc_hash::FxHashSet;

use super::Bounds;

/// The corners run clockwise when seen from outside.
pub type Triangle = [DVec3; 3];

/// Consecutive triangles share a bounding box, because neighbours in a list are mostly neighbours in space.
const TRIANGLES_PER_RUN: usize = 32;
/// A patch is for the same mesh if their transforms differ by less than this.
const PLACE_TOLERANCE: f64 = 1e-3;

#[derive(Clone)]
pub struct Mesh {
    transform: DAffine3,
    /// A clone shares the runs.
    runs: Vec<(Bounds, Arc<[Triangle]>)>,
    pub bounds: Bounds,
    /// Whether what it encloses is solid.
    pub filled: bool,
}

fn place(transform: DAffine3, corners: &[Vec3]) -> Vec<Triangle> {
    let order = if transform.matrix3.determinant() < 0.0 { [0, 2, 1] } else { [0, 1, 2] };
    let place =
        |corners: &[Vec3; 3]| order.map(|index| transform.transform_point3(corners[index].as_dvec3()));
    let mut triangles: Vec<Triangle> = corners.as_chunks().0.iter().map(place).collect();
    triangles.retain(|triangle| triangle.iter().all(|corner| corner.is_finite()));
    triangles
}

fn runs_of(triangles: &[Triangle]) -> impl Iterator<Item = (Bounds, Arc<[Triangle]>)> {
    triangles.chunks(TRIANGLES_PER_RUN).map(|run| (Bounds::around(run.as_flattened()), run.into()))
}

impl Mesh {
    pub fn new(transform: DAffine3, corners: &[Vec3], fill: bool) -> Self {
        let triangles = place(transform, corners);
        let bounds = Bounds::around(triangles.as_flattened());
        Self { transform, runs: runs_of(&triangles).collect(), bounds, filled: fill && is_closed(&triangles) }
    }

    pub fn is_placed_by(&self, transform: DAffine3) -> bool {
        self.transform.abs_diff_eq(transform, PLACE_TOLERANCE)
    }

    /// Replaces the triangles that lie wholly within `region` by those of `corners` that do. Both are in the mesh's
    /// own space. Returns a box in frame space around the triangles that have come or gone.
    pub fn patch(&mut self, region: Bounds, corners: &[Vec3]) -> Option<Bounds> {
        let inverse = self.transform.inverse();
        let is_inside = |triangle: &Triangle| {
            triangle
                .iter()
                .all(|&corner| region.overlaps(Bounds::around(&[inverse.transform_point3(corner)])))
        };
        let bits = |triangle: &Triangle| triangle.map(|corner| corner.to_array().map(f64::to_bits));
        let mut new = place(self.transform, corners);
        new.retain(is_inside);
        let wanted: FxHashSet<_> = new.iter().map(bits).collect();
        let mut kept = FxHashSet::default();
        let mut changed = Bounds::NOTHING;
        let near = region.transformed(&self.transform);
        let mut loose = Vec::new();
        self.runs.retain(|(bounds, run)| {
            if !bounds.overlaps(near) {
                return true;
            }
            kept.extend(run.iter().map(bits));
            let is_gone = |triangle: &Triangle| is_inside(triangle) && !wanted.contains(&bits(triangle));
            if !run.iter().any(is_gone) {
                return true;
            }
            for triangle in run.iter() {
                if is_gone(triangle) {
                    changed = changed.merged(Bounds::around(triangle));
                } else {
                    loose.push(*triangle);
                }
            }
            false
        });
        new.retain(|triangle| !kept.contains(&bits(triangle)));
        changed = changed.merged(Bounds::around(new.as_flattened()));
        // Runs stay full and compact however often the place changes.
        loose.extend(new);
        loose.sort_by_cached_key(|triangle| (triangle[0] / 4.0).floor().as_ivec3().with_y(0).to_array());
        self.runs.extend(runs_of(&loose));
        self.bounds = self.bounds.merged(changed);
        changed.low.is_finite().then_some(changed)
    }

    pub fn triangles_near(&self, bounds: Bounds) -> impl Iterator<Item = &Triangle> {
        let runs = if self.bounds.overlaps(bounds) { &self.runs[..] } else { &[] };
        let runs = runs.iter().filter(move |(run, _)| run.overlaps(bounds));
        runs.flat_map(|(_, run)| &**run).filter(move |triangle| Bounds::around(*triangle).overlaps(bounds))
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
