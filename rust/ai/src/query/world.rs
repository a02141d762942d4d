//! What a query asks of the world, and what that costs.

use glam::Vec3;
use karst_movement::{
    AgentBody, MapFlood, NavigationMap, ObjectId, PathLength, PathResult, RayCaster, RayFlood, RayHit,
};

use crate::environment::ScriptCall;

/// This many cells of a flood take about as long as one ray.
const EXPANSIONS_PER_RAY: u32 = 40;
const RAYS_PER_NAVMESH_PATH: u32 = 20;
const RAYS_PER_STEP: u32 = 9;
/// A flood gets at least this much work each time, counted in rays, so that a query always gets somewhere.
const MIN_FLOOD_WORK: u32 = 30;
/// A navmesh path must end this near to its goal, in metres on the level.
const NAVMESH_TOLERANCE: f32 = 0.1;
const MAX_FLOORS: usize = 4;

/// The defaults are those of a world that has only rays.
pub trait QueryWorld: NavigationMap {
    /// Finds the first thing that blocks sight. Characters and `viewer` do not.
    fn find_sight_blocker(&mut self, from: Vec3, to: Vec3, _viewer: Option<ObjectId>) -> Option<Vec3> {
        self.cast_ray(from, to).map(|hit| hit.position)
    }

    /// Returns `None` unless the body is on a grid.
    fn start_flood(&mut self, _from: Vec3) -> Option<Box<dyn MapFlood>> {
        None
    }

    fn group_members(&mut self, _group: &str) -> Vec<(ObjectId, Vec3)> {
        Vec::new()
    }

    /// Returns the level direction in which a node faces.
    fn facing_of(&mut self, _id: ObjectId) -> Option<Vec3> {
        None
    }

    fn surface_at(&mut self, _point: Vec3) -> Option<usize> {
        None
    }

    /// Returns `None` if the script drops the point or cannot run.
    fn score_by_script(&mut self, _script: &ScriptCall, _point: Vec3) -> Option<f32> {
        None
    }

    /// Counts work other than rays toward the crowd's budget, in rays.
    fn add_work(&mut self, _rays: u32) {}

    /// Tells the profiler how long a slice of a query has taken.
    fn note_query_time(&mut self, _time: std::time::Duration) {}
}

/// Counts all that a query does in one turn, in rays.
pub(super) struct MeteredWorld<'a, W> {
    pub world: &'a mut W,
    pub work: u32,
    pub allowance: u32,
}

impl<W: QueryWorld> RayCaster for MeteredWorld<'_, W> {
    fn cast_ray(&mut self, from: Vec3, to: Vec3) -> Option<RayHit> {
        self.work += 1;
        self.world.cast_ray(from, to)
    }

    fn water_depth(&mut self, point: Vec3) -> f32 {
        self.world.water_depth(point)
    }
}

impl<W: QueryWorld> MeteredWorld<'_, W> {
    pub fn find_sight_blocker(&mut self, from: Vec3, to: Vec3, viewer: Option<ObjectId>) -> Option<Vec3> {
        self.work += 1;
        self.world.find_sight_blocker(from, to, viewer)
    }

    pub fn add_work(&mut self, rays: u32) {
        self.work += rays;
        self.world.add_work(rays);
    }

    fn flood_allowance(&self) -> u32 {
        self.allowance.saturating_sub(self.work).max(MIN_FLOOD_WORK)
    }
}

/// Where a body can stand and how far it has to go, by the best map that it has.
pub(super) enum QueryMap {
    Grid(Box<dyn MapFlood>),
    /// Godot's navigation server cannot flood, so this asks for one path at a time.
    Navmesh,
    Rays(Box<RayFlood>),
}

impl QueryMap {
    pub fn of(world: &mut impl QueryWorld, body: &AgentBody) -> Self {
        match world.start_flood(body.position()) {
            Some(flood) => Self::Grid(flood),
            None if matches!(
                world.find_path_ends(body.position(), body.position()),
                PathResult::Found(_)
            ) =>
            {
                Self::Navmesh
            }
            None => Self::Rays(Box::new(RayFlood::new(body))),
        }
    }

    /// Lists where the body has room, within `reach` metres above or below a point.
    pub fn places_at(
        &self,
        world: &mut MeteredWorld<impl QueryWorld>,
        body: &AgentBody,
        point: Vec3,
        reach: f32,
    ) -> Vec<Vec3> {
        match self {
            Self::Grid(flood) => {
                world.add_work(1);
                flood.places_at(point, reach)
            }
            _ if body.flies => vec![point],
            _ => floors_at(world, body, point, reach),
        }
    }

    /// Checks whether a place that only rays have found lies inside a solid. A ray that starts inside one does not hit it.
    pub fn is_buried(
        &self,
        world: &mut MeteredWorld<impl QueryWorld>,
        body: &AgentBody,
        place: Vec3,
    ) -> bool {
        let middle = place + (body.capsule.middle() - body.position());
        let mut is_inside = |from: Vec3| {
            let Some(entry) = world.cast_ray(from, middle) else { return false };
            world.cast_ray(middle, entry.position.move_towards(from, 0.05)).is_none()
        };
        !matches!(self, Self::Grid(_))
            && (is_inside(body.capsule.middle()) || is_inside(middle + Vec3::Y * 50.0))
    }

    pub fn length_to(
        &mut self,
        world: &mut MeteredWorld<impl QueryWorld>,
        body: &AgentBody,
        goal: Vec3,
        limit: f32,
    ) -> PathLength {
        let allowance = world.flood_allowance();
        match self {
            Self::Grid(flood) => {
                let expansions = allowance.saturating_mul(EXPANSIONS_PER_RAY);
                let mut left = expansions;
                let length = flood.length_to(goal, limit, &mut left);
                world.add_work(1 + (expansions - left) / EXPANSIONS_PER_RAY);
                length
            }
            Self::Rays(flood) => flood.length_to(world, goal, limit, allowance / RAYS_PER_STEP),
            Self::Navmesh => {
                world.add_work(RAYS_PER_NAVMESH_PATH);
                let PathResult::Found(path) = world.world.find_path(body.position(), goal) else {
                    return PathLength::Unreachable;
                };
                let is_at_goal = |end: &Vec3| {
                    (end - goal).with_y(0.0).length() <= NAVMESH_TOLERANCE && (end.y - goal.y).abs() < 1.0
                };
                let arrives = path.points.last().is_some_and(is_at_goal) && path.length() <= limit;
                if arrives { PathLength::Metres(path.length()) } else { PathLength::Unreachable }
            }
        }
    }
}

/// A body that has no ground under it, as when a script moves it, keeps its height.
fn floors_at(rays: &mut impl RayCaster, body: &AgentBody, point: Vec3, reach: f32) -> Vec<Vec3> {
    let mut floors = Vec::new();
    let mut top = point + Vec3::Y * reach;
    for index in 0..MAX_FLOORS {
        let Some(hit) = rays.cast_ray(top, point - Vec3::Y * reach) else {
            let is_afloat = index == 0
                && rays.cast_ray(body.capsule.middle(), body.capsule.feet - Vec3::Y * 3.0).is_none();
            floors.extend(is_afloat.then_some(point));
            break;
        };
        floors.extend(body.can_stand_on(hit.normal).then_some(hit.position));
        // A lower floor needs room for the body, and is looked for only from above the point.
        top = hit.position - Vec3::Y * body.capsule.height;
        if hit.position.y < point.y + body.capsule.height / 2.0 {
            break;
        }
        top.y = top.y.max(point.y + 0.1).min(hit.position.y - 0.05);
    }
    floors
}
