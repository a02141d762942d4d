//! Makes the tiles on both sides of a border agree on its vertices.

use glam::{DVec3, IVec2, Vec3Swizzles};
use rustc_hash::FxHashMap;

use super::cutting::{edges, is_border};
use super::{Polygon, TileKey};

/// The height of one tile's floor at a point of a border.
#[derive(Clone, Copy)]
struct Sample {
    tile: TileKey,
    height: f64,
    /// Otherwise an edge passes through the point.
    is_vertex: bool,
}

pub(super) struct Borders {
    /// The samples at each point where some tile has a vertex, from the lowest up.
    points: FxHashMap<IVec2, Vec<Sample>>,
    floor_gap: f64,
}

fn point_of(corner: DVec3) -> Option<IVec2> {
    (is_border(corner.x) || is_border(corner.z)).then(|| corner.xz().as_ivec2())
}

/// Lists the whole cells between the ends of an edge, if it runs along a border.
fn points_within(from: DVec3, to: DVec3) -> impl Iterator<Item = DVec3> {
    let is_along = from.x == to.x && is_border(from.x) || from.z == to.z && is_border(from.z);
    let length = if is_along { (to - from).xz().abs().max_element() } else { 0.0 };
    (1..length as i32).map(move |step| {
        let point = from.lerp(to, f64::from(step) / length);
        point.round().with_y(point.y)
    })
}

impl Borders {
    pub fn new<'a>(tiles: impl Iterator<Item = (TileKey, &'a [Polygon])> + Clone, floor_gap: f64) -> Self {
        let polygons = tiles.flat_map(|(tile, polygons)| polygons.iter().map(move |polygon| (tile, polygon)));
        let mut points = FxHashMap::<IVec2, Vec<Sample>>::default();
        for (tile, polygon) in polygons.clone() {
            for (point, height) in polygon.iter().filter_map(|&corner| Some((point_of(corner)?, corner.y))) {
                points.entry(point).or_default().push(Sample { tile, height, is_vertex: true });
            }
        }
        for (tile, polygon) in polygons {
            for point in edges(polygon).flat_map(|(from, to)| points_within(from, to)) {
                if let Some(samples) = points.get_mut(&point.xz().as_ivec2()) {
                    samples.push(Sample { tile, height: point.y, is_vertex: false });
                }
            }
        }
        points.values_mut().for_each(|samples| samples.sort_by(|a, b| a.height.total_cmp(&b.height)));
        Self { points, floor_gap }
    }

    /// Returns a tile's polygon with the vertices that its neighbours have on its edges.
    pub fn joined(&self, tile: TileKey, polygon: &[DVec3]) -> Polygon {
        let mut joined = Vec::new();
        for (from, to) in edges(polygon) {
            joined.push(self.shared_vertex(tile, from).unwrap_or(from));
            joined.extend(points_within(from, to).filter_map(|point| self.shared_vertex(tile, point)));
        }
        joined
    }

    /// Returns the vertex that all tiles get for one floor at a point, if any of them has one there.
    fn shared_vertex(&self, tile: TileKey, point: DVec3) -> Option<DVec3> {
        let samples = self.points.get(&point_of(point)?)?;
        let own = samples.iter().position(|sample| sample.tile == tile && sample.height == point.y)?;
        let floors = self.floors_of(samples);
        let vertices =
            samples.iter().zip(&floors).filter(|(sample, floor)| sample.is_vertex && **floor == floors[own]);
        let (count, sum) =
            vertices.fold((0.0, 0.0), |(count, sum), (sample, _)| (count + 1.0, sum + sample.height));
        (count > 0.0).then(|| point.with_y(sum / count))
    }

    /// Numbers the floor of each sample. Large polygons can be metres off the ground, so where all tiles have equally
    /// many floors, those are matched by their order and not by their heights.
    fn floors_of(&self, samples: &[Sample]) -> Vec<usize> {
        let count_gaps = |samples: &[Sample], tile: Option<TileKey>| {
            let chosen = samples.iter().filter(|sample| tile.is_none_or(|tile| tile == sample.tile));
            let pairs = chosen.clone().zip(chosen.skip(1));
            pairs.filter(|(lower, upper)| upper.height - lower.height > self.floor_gap).count()
        };
        let gaps = count_gaps(samples, Some(samples[0].tile));
        let do_tiles_agree = samples.iter().all(|sample| count_gaps(samples, Some(sample.tile)) == gaps);
        let floor =
            |index: usize| count_gaps(&samples[..=index], do_tiles_agree.then_some(samples[index].tile));
        (0..samples.len()).map(floor).collect()
    }
}
