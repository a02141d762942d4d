//! Splits a convex polygon into triangles, although some of its corners may lie on straight sides.

use glam::{DVec3, Vec3Swizzles};

use super::Polygon;
use super::cutting::edges;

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
