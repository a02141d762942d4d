//! Lets a body without a map follow a way that a flood has found for it.

use glam::Vec3;

use crate::body::AgentBody;
use crate::path::Path;
use crate::queries::{LateAnswer, MapBorder, NavigationMap, PathResult, RayCaster, RayHit, RouteCheck};

/// A body that is further than this many metres from the way has to find its own.
const MAX_STRAY: f32 = 1.5;

pub struct KnownWay<'a, M> {
    pub map: &'a mut M,
    /// The corners from the start to the goal.
    pub points: &'a [Vec3],
}

impl<M> KnownWay<'_, M> {
    fn rest_from(&self, from: Vec3) -> Option<Path> {
        let distance = |leg: &[Vec3]| {
            let along = leg[1] - leg[0];
            from.distance(
                leg[0]
                    + along * ((from - leg[0]).dot(along) / along.length_squared().max(1e-6)).clamp(0.0, 1.0),
            )
        };
        let legs = self.points.windows(2).map(distance).enumerate();
        let (leg, _) =
            legs.filter(|&(_, distance)| distance <= MAX_STRAY).min_by(|a, b| a.1.total_cmp(&b.1))?;
        Some(Path { points: [&[from], &self.points[leg + 1..]].concat(), ..Path::default() })
    }
}

impl<M: RayCaster> RayCaster for KnownWay<'_, M> {
    fn cast_ray(&mut self, from: Vec3, to: Vec3) -> Option<RayHit> {
        self.map.cast_ray(from, to)
    }

    fn water_depth(&mut self, point: Vec3) -> f32 {
        self.map.water_depth(point)
    }
}

impl<M: NavigationMap> NavigationMap for KnownWay<'_, M> {
    fn find_path(&mut self, from: Vec3, to: Vec3) -> PathResult {
        self.map.find_path(from, to)
    }

    fn plan_route(&mut self, from: Vec3, to: Vec3, continues: bool) -> PathResult {
        match self.map.plan_route(from, to, continues) {
            PathResult::NoMap => self.rest_from(from).map_or(PathResult::NoMap, PathResult::Found),
            planned => planned,
        }
    }

    fn is_searching(&mut self) -> bool {
        self.map.is_searching()
    }

    fn late_answer(&mut self) -> Option<LateAnswer> {
        self.map.late_answer()
    }

    fn map_revision(&mut self) -> u64 {
        self.map.map_revision()
    }

    fn check_route(&mut self, next: usize) -> RouteCheck {
        self.map.check_route(next)
    }

    fn find_border(&mut self, body: &AgentBody, from: Vec3, to: Vec3) -> Option<MapBorder> {
        self.map.find_border(body, from, to)
    }
}
