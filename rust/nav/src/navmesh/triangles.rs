//! Splits a convex polygon into triangles, although some of its corners may lie on straight sides.

use glam::{DVec3, IVec2, Vec3Swizzles};
use rustc_hash::FxHashMap;

use super::Polygon;
use super::cutting::{edges, is_border};

/// A triangle with less than half of this area, in square cells, is only a line.
const MIN_AREA: f64 = 1e-6;

/// Returns twice the area as seen from above. Its sign tells the winding.
fn area(polygon: &[DVec3]) -> f64 {
    edges(polygon).map(|(from, to)| (from - polygon[0]).xz().perp_dot((to - polygon[0]).xz())).sum()
}

/// Every edge of the polygon stays an edge, and the triangles wind as it does.
pub(super) fn triangulate(mut polygon: Polygon) -> Vec<[DVec3; 3]> {
    let winding = area(&polygon).signum();
    let mut triangles = Vec::new();
    while polygon.len() > 2 {
        let count = polygon.len();
        let whole = area(&polygon) * winding;
        let ear = |index: usize| [index + count - 1, index, index + 1].map(|index| polygon[index % count]);
        let leaves_area =
            |index: &usize| (MIN_AREA..whole - MIN_AREA).contains(&(area(&ear(*index)) * winding));
        let diagonal = |index: &usize| (ear(*index)[0] - ear(*index)[2]).xz().length_squared();
        let best =
            (0..count).filter(leaves_area).min_by(|a, b| diagonal(a).total_cmp(&diagonal(b))).unwrap_or(1);
        triangles.push(ear(best));
        polygon.remove(best);
    }
    triangles
}

/// Merges the vertices of one floor that share a cell, which Godot would take for one point of too many triangles.
/// Recast leaves such vertices on rough ground. Those on a border stay where they are.
pub(super) fn weld(mut triangles: Vec<[DVec3; 3]>, floor_gap: f64) -> Vec<[DVec3; 3]> {
    let mut kept = FxHashMap::<IVec2, Vec<DVec3>>::default();
    let is_on_border = |corner: &DVec3| is_border(corner.x) || is_border(corner.z);
    for corner in triangles.iter().flatten().filter(|corner| is_on_border(corner)) {
        kept.entry(corner.xz().as_ivec2()).or_default().push(*corner);
    }
    for corner in triangles.iter_mut().flatten().filter(|corner| !is_on_border(corner)) {
        let in_cell = kept.entry((corner.xz() + 1e-3).floor().as_ivec2()).or_default();
        match in_cell.iter().find(|other| (other.y - corner.y).abs() < floor_gap) {
            Some(other) => *corner = *other,
            None => in_cell.push(*corner),
        }
    }
    triangles.retain(|[a, b, c]| a != b && b != c && c != a);
    triangles
}
