//! The questions that movement asks of the engine's physics and navigation.

use glam::Vec3;

use crate::body::AgentBody;
use crate::footing::probe_border;
use crate::path::Path;

#[derive(Clone, Copy, Debug)]
pub struct RayHit {
    pub position: Vec3,
    pub normal: Vec3,
}

pub trait RayCaster {
    /// Finds the first thing on the line that the character would bump into. Other characters do not count,
    /// and neither does a solid that the line starts in.
    fn cast_ray(&mut self, from: Vec3, to: Vec3) -> Option<RayHit>;

    /// Returns how far a point lies below the surface of water, or 0 if it is dry. Rays do not hit water.
    fn water_depth(&mut self, _point: Vec3) -> f32 {
        0.0
    }
}

impl<R: RayCaster> RayCaster for &mut R {
    fn cast_ray(&mut self, from: Vec3, to: Vec3) -> Option<RayHit> {
        (**self).cast_ray(from, to)
    }

    fn water_depth(&mut self, point: Vec3) -> f32 {
        (**self).water_depth(point)
    }
}

/// Where a straight move would take the middle of a body off its map, into a wall or over a drop.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct MapBorder {
    /// The move can go this far. For a walker, only the level part counts.
    pub distance: f32,
    /// This unit vector points back onto the map. For a walker it is level.
    pub normal: Vec3,
}

#[derive(Clone, Debug, PartialEq)]
pub enum PathResult {
    /// There is nothing to plan on, so the body must find its way with rays.
    NoMap,
    /// The map cannot answer yet. The body waits, and asks again in each tick.
    Pending,
    /// There is no path, for this reason.
    Unreachable(&'static str),
    /// The path ends as near to the goal as the map allows.
    Found(Path),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RouteCheck {
    Open,
    /// Something now blocks it.
    Cut,
    Outdated,
}

/// How a route that was asked for some ticks ago differs from one that is planned now.
#[derive(Clone, Copy, Debug)]
pub struct LateAnswer {
    pub goal: Vec3,
    pub is_of_older_map: bool,
}

/// A navmesh or a grid, if the body has one, together with the physics around it.
pub trait NavigationMap: RayCaster + Sized {
    /// Answers a question, without any effect on the route that the body follows.
    fn find_path(&mut self, from: Vec3, to: Vec3) -> PathResult;

    /// Like [`Self::find_path`], but the points between the path's ends may be left out.
    fn find_path_ends(&mut self, from: Vec3, to: Vec3) -> PathResult {
        self.find_path(from, to)
    }

    /// Plans the route that the body will follow. If `continues`, it is at the end of the last, which was partial.
    fn plan_route(&mut self, from: Vec3, to: Vec3, _continues: bool) -> PathResult {
        self.find_path(from, to)
    }

    /// Whether the last route is pending because a worker is searching for it.
    fn is_searching(&mut self) -> bool {
        false
    }

    /// Describes the last route, if a worker has planned it.
    fn late_answer(&mut self) -> Option<LateAnswer> {
        None
    }

    /// Returns a number that changes whenever the map does.
    fn map_revision(&mut self) -> u64;

    /// Checks the last route after a change of the map, from the leg that leads to its point `next`.
    fn check_route(&mut self, _next: usize) -> RouteCheck {
        RouteCheck::Outdated
    }

    /// Finds where a straight move would leave the map. A walker's move follows its floor.
    fn find_border(&mut self, body: &AgentBody, from: Vec3, to: Vec3) -> Option<MapBorder> {
        probe_border(self, body, from, to)
    }
}
