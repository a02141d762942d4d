//! A level floor plan with a navmesh, on which paths are exact.

use glam::{Vec3, vec3};
use karst_movement::{
    AgentBody, MapBorder, NavigationMap, NavmeshBorders, Path, PathResult, RayCaster, RayHit,
};

const HALF_SIDE: f32 = 30.0;
/// The navmesh keeps this far from walls and edges.
const CLEARANCE: f32 = 0.45;

pub struct Level {
    /// Each is its least X and Z, and its greatest. The clearance is included.
    pub holes: Vec<[f32; 4]>,
    borders: NavmeshBorders,
}

impl Level {
    pub fn new(obstacles: &[[f32; 4]]) -> Self {
        let holes: Vec<_> = obstacles
            .iter()
            .map(|&[west, north, east, south]| {
                [west - CLEARANCE, north - CLEARANCE, east + CLEARANCE, south + CLEARANCE]
            })
            .collect();
        let [xs, zs] = [0, 1].map(|axis| {
            let mut lines: Vec<f32> = holes.iter().flat_map(|hole| [hole[axis], hole[axis + 2]]).collect();
            lines.retain(|line| line.abs() < HALF_SIDE);
            lines.extend([-HALF_SIDE, HALF_SIDE]);
            lines.sort_by(f32::total_cmp);
            lines.dedup();
            lines
        });
        let mut level = Self { holes, borders: NavmeshBorders::default() };
        let quads = xs.windows(2).flat_map(|x| {
            zs.windows(2)
                .map(|z| [(0, 0), (1, 0), (1, 1), (0, 1)].map(|(i, j)| vec3(x[i], 0.0, z[j])).to_vec())
        });
        level.borders =
            NavmeshBorders::new(quads.filter(|quad| level.depth_outside(quad[0].midpoint(quad[2])) == 0.0));
        level
    }

    pub fn depth_outside(&self, point: Vec3) -> f32 {
        let depth = |&[west, north, east, south]: &[f32; 4]| {
            (point.x - west).min(east - point.x).min(point.z - north).min(south - point.z)
        };
        self.holes.iter().map(depth).fold(0.0, f32::max)
    }

    fn is_clear(&self, from: Vec3, to: Vec3) -> bool {
        self.holes.iter().all(|&[west, north, east, south]| {
            let slack = 0.001 + self.depth_outside(from);
            let [a, b] = [vec3(west + slack, -1.0, north + slack), vec3(east - slack, 1.0, south - slack)]
                .map(|corner| (corner - from) / (to - from));
            a.min(b).max_element().max(0.0) > a.max(b).min_element().min(1.0)
        })
    }
}

impl RayCaster for &Level {
    fn cast_ray(&mut self, _: Vec3, _: Vec3) -> Option<RayHit> {
        None
    }
}

impl NavigationMap for &Level {
    /// Dijkstra's search over the corners that see each other.
    fn find_path(&mut self, from: Vec3, to: Vec3) -> PathResult {
        let corners = self
            .holes
            .iter()
            .flat_map(|hole| [(0, 1), (2, 1), (2, 3), (0, 3)].map(|(x, z)| vec3(hole[x], 0.0, hole[z])));
        let mut open: Vec<(f32, Vec<Vec3>)> = corners
            .filter(|&corner| corner.abs().max_element() < HALF_SIDE)
            .chain([to])
            .map(|corner| (f32::INFINITY, vec![corner]))
            .collect();
        let mut best = (0.0, vec![from]);
        while best.0 < f32::INFINITY {
            let here = best.1[best.1.len() - 1];
            if here == to {
                return PathResult::Found(Path { points: best.1, ..Path::default() });
            }
            for (cost, points) in &mut open {
                let there = points[points.len() - 1];
                if best.0 + here.distance(there) < *cost && self.is_clear(here, there) {
                    *cost = best.0 + here.distance(there);
                    *points = [&best.1[..], &[there]].concat();
                }
            }
            open.sort_by(|a, b| b.0.total_cmp(&a.0));
            best = open.pop().unwrap();
        }
        PathResult::Unreachable("no way")
    }

    fn map_revision(&mut self) -> u64 {
        0
    }

    fn find_border(&mut self, _: &AgentBody, from: Vec3, to: Vec3) -> Option<MapBorder> {
        self.borders.find_border(from, to, |_, _| false)
    }
}
