//! The outer edges of a navmesh, which Godot's navigation server does not tell.

use glam::{IVec2, IVec3, Vec2, Vec3, Vec3Swizzles};
use rustc_hash::FxHashMap;

use crate::queries::MapBorder;

const CELL_SIZE: f32 = 2.0;
/// Vertices that are nearer than this, in metres, are one.
const WELD_DISTANCE: f32 = 0.02;
/// Paths run along the edges, so a move may be this far beyond one.
const EDGE_SLACK: f32 = 0.03;
/// A body that is up to this far outside still belongs to the navmesh, and is not let further out.
const OUTSIDE_REACH: f32 = 0.25;
/// An edge is on a body's floor if it is within this height of it, and further by this slope.
const FLOOR_HEIGHT: f32 = 1.0;
const FLOOR_SLOPE: f32 = 0.3;

#[derive(Clone, Copy, Debug)]
struct Edge {
    start: Vec3,
    end: Vec3,
    /// This level unit vector points onto the navmesh.
    normal: Vec2,
}

impl Edge {
    fn nearest_point(&self, point: Vec2) -> Vec3 {
        let along = (self.end - self.start).xz();
        let share = (point - self.start.xz()).dot(along) / along.length_squared();
        self.start.lerp(self.end, share.clamp(0.0, 1.0))
    }
}

/// The edges of one region that belong to only one of its polygons.
#[derive(Default)]
pub struct NavmeshBorders {
    edges: Vec<Edge>,
    /// Each cell lists the edges that come within [`OUTSIDE_REACH`] of it.
    cells: FxHashMap<IVec2, Vec<u32>>,
}

fn cell_of(point: Vec2) -> IVec2 {
    (point / CELL_SIZE).floor().as_ivec2()
}

impl NavmeshBorders {
    /// Each polygon is convex, and lists its corners in either order.
    pub fn new(polygons: impl Iterator<Item = Vec<Vec3>>) -> Self {
        let mut all = Vec::new();
        let mut counts: FxHashMap<[IVec3; 2], u32> = FxHashMap::default();
        for corners in
            polygons.filter(|corners| corners.len() > 2 && corners.iter().all(|corner| corner.is_finite()))
        {
            let middle = corners.iter().sum::<Vec3>() / corners.len() as f32;
            for (&start, &end) in corners.iter().zip(corners.iter().cycle().skip(1)) {
                let Some(normal) = (end - start).xz().perp().try_normalize() else { continue };
                let mut key = [start, end].map(|corner| (corner / WELD_DISTANCE).round().as_ivec3());
                key.sort_by_key(IVec3::to_array);
                *counts.entry(key).or_default() += 1;
                all.push((
                    key,
                    Edge { start, end, normal: normal * normal.dot((middle - start).xz()).signum() },
                ));
            }
        }
        let mut borders = Self::default();
        all.into_iter().filter(|(key, _)| counts[key] == 1).for_each(|(_, edge)| borders.add(edge));
        borders
    }

    fn add(&mut self, edge: Edge) {
        let index = self.edges.len() as u32;
        self.edges.push(edge);
        for cell in cells_along(edge.start.xz(), edge.end.xz(), OUTSIDE_REACH) {
            let listed = self.cells.entry(cell).or_default();
            if listed.last() != Some(&index) {
                listed.push(index);
            }
        }
    }

    /// Checks whether an edge within `margin` of a point faces against `normal`, so that another region joins there.
    pub fn joins_at(&self, point: Vec3, normal: Vec3, margin: f32) -> bool {
        self.edges_along(point.xz(), point.xz(), margin).any(|edge| {
            let nearest = edge.nearest_point(point.xz());
            edge.normal.dot(normal.xz()) < -0.9
                && nearest.xz().distance(point.xz()) <= margin
                && (nearest.y - point.y).abs() < FLOOR_HEIGHT
        })
    }

    fn edges_along(&self, from: Vec2, to: Vec2, margin: f32) -> impl Iterator<Item = &Edge> {
        let listed = cells_along(from, to, margin).filter_map(|cell| self.cells.get(&cell));
        listed.flatten().map(|&index| &self.edges[index as usize])
    }

    /// Finds the first edge through which a level move leaves the region, unless `is_open` says that it may. That
    /// gets the point on the edge, and its normal.
    pub fn find_border(
        &self,
        from: Vec3,
        to: Vec3,
        mut is_open: impl FnMut(Vec3, Vec3) -> bool,
    ) -> Option<MapBorder> {
        let (direction, length) = (to - from).xz().normalize_and_length();
        let mut first: Option<MapBorder> = None;
        for edge in self.edges_along(from.xz(), to.xz(), 0.0) {
            let closing = -direction.dot(edge.normal);
            let room = (from - edge.start).xz().dot(edge.normal) + EDGE_SLACK;
            if closing < 1e-3
                || room < -OUTSIDE_REACH
                || room >= closing * first.map_or(length, |first| first.distance)
            {
                continue;
            }
            let distance = room.max(0.0) / closing;
            let crossing = from.xz() + direction * distance;
            let reach = FLOOR_HEIGHT + FLOOR_SLOPE * distance;
            let gap_to = |edge: &Edge| {
                let nearest = edge.nearest_point(crossing);
                if (nearest.y - from.y).abs() < reach {
                    nearest.xz().distance(crossing)
                } else {
                    f32::INFINITY
                }
            };
            let gap = gap_to(edge);
            // Where a corner juts out, the move may only graze it along the next edge.
            let is_hit = gap <= 1.5 * EDGE_SLACK - room.min(0.0)
                && self.edges_along(crossing, crossing, 0.0).all(|other| gap_to(other) >= gap - 1e-4);
            let normal = Vec3::new(edge.normal.x, 0.0, edge.normal.y);
            if is_hit && !is_open(edge.nearest_point(crossing), normal) {
                first = Some(MapBorder { distance, normal });
            }
        }
        first
    }
}

/// Lists at least the cells within `margin` of a line, some of them twice.
fn cells_along(from: Vec2, to: Vec2, margin: f32) -> impl Iterator<Item = IVec2> {
    let piece_count = (from.distance(to) / (2.0 * CELL_SIZE)).ceil().clamp(1.0, 10_000.0);
    (0..piece_count as u32).flat_map(move |piece| {
        let [start, end] = [piece, piece + 1]
            .map(|index| from + (to - from).clamp_length_max(40_000.0) * index as f32 / piece_count);
        let low = cell_of(start.min(end) - margin);
        let high = cell_of(start.max(end) + margin);
        (low.y..=high.y).flat_map(move |z| (low.x..=high.x).map(move |x| IVec2::new(x, z)))
    })
}
