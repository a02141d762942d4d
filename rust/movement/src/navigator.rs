//! Takes a body to a goal: along a planned path where there is a map, and by probing where there is none.

use glam::Vec3;

use crate::body::AgentBody;
use crate::follower::PathFollower;
use crate::footing::{ends_in_a_solid, find_blockage};
use crate::queries::{NavigationMap, PathResult, RayCaster};
use crate::wall_follower::WallFollower;

/// A body has arrived when it is this near to its goal.
pub const ARRIVAL_DISTANCE: f32 = 0.25;
/// A path is planned again when its goal has moved this far, but no more often than the interval.
const REPLAN_DISTANCE: f32 = 0.5;
const REPLAN_INTERVAL: f32 = 0.3;
/// A body goes this far beyond the end of its path, since maps keep clear of walls and targets do not.
pub const OFF_MAP_REACH: f32 = 1.5;
/// A body is stuck if it has made no progress for this long. One that a script moves is given more time.
const STUCK_TIME: f32 = 1.0;
const SCRIPTED_STUCK_TIME: f32 = 4.0;
/// A body steps this far aside after walking into something that its map does not know.
const SIDESTEP_LENGTH: f32 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TravelStatus {
    /// The body should move with this velocity.
    Moving(Vec3),
    Arrived,
    Blocked,
}

impl TravelStatus {
    pub fn is_moving(self) -> bool {
        matches!(self, Self::Moving(_))
    }
}

struct PlannedRoute {
    /// This is `None` without a map, and empty if the goal is unreachable.
    path: Option<PathFollower>,
    goal: Vec3,
    map_revision: u64,
    age: f32,
}

impl PlannedRoute {
    fn new(map: &mut impl NavigationMap, body: &AgentBody, goal: Vec3) -> Self {
        let path = match map.find_path(body.position(), goal) {
            PathResult::NoMap => None,
            PathResult::Unreachable => Some(PathFollower::default()),
            PathResult::Found(points) => Some(PathFollower::new(points, !body.flies)),
        };
        Self { path, goal, map_revision: map.map_revision(), age: 0.0 }
    }

    fn is_usable(&self, map: &mut impl NavigationMap, goal: Vec3) -> bool {
        let has_points_left = self.path.as_ref().is_some_and(|path| !path.remaining().is_empty());
        self.age < REPLAN_INTERVAL
            || has_points_left
                && self.goal.distance(goal) < REPLAN_DISTANCE
                && self.map_revision == map.map_revision()
    }
}

/// A span of time over which the distance covered is compared with the distance intended.
struct ProgressWindow {
    start: Vec3,
    duration: f32,
    intended_distance: f32,
}

impl ProgressWindow {
    fn extend(&mut self, seconds: f32, speed: f32) {
        self.duration += seconds;
        self.intended_distance += seconds * speed;
    }
}

#[derive(Clone, Copy)]
struct Sidestep {
    direction: Vec3,
    distance_left: f32,
}

#[derive(Default)]
pub struct Navigator {
    route: Option<PlannedRoute>,
    progress: Option<ProgressWindow>,
    sidestep: Option<Sidestep>,
    wall_follower: WallFollower,
}

impl Navigator {
    /// Forgets its route, but not the side on which it last failed to get round an obstacle.
    pub fn reset(&mut self) {
        self.wall_follower.reset();
        *self = Self { wall_follower: self.wall_follower, ..Self::default() };
    }

    /// Returns the distance for which its last velocity stays right.
    pub fn straight_distance(&self, body: &AgentBody, goal: Vec3) -> f32 {
        let free =
            self.sidestep.map_or(self.wall_follower.free_distance(), |sidestep| sidestep.distance_left);
        let next_point = *self.remaining_path().first().unwrap_or(&goal);
        free.min(body.offset_to(next_point).length() - ARRIVAL_DISTANCE)
    }

    /// Accounts for time in which the body kept its velocity without a call to [`Self::move_toward`].
    pub fn skip(&mut self, seconds: f32, speed: f32) {
        self.wall_follower.advance(seconds * speed);
        if let Some(route) = &mut self.route {
            route.age += seconds;
        }
        if let Some(progress) = &mut self.progress {
            progress.extend(seconds, speed);
        }
    }

    /// Turns a velocity so that it meets neither a wall nor an edge.
    pub fn deflect(
        &mut self,
        rays: &mut impl RayCaster,
        body: &AgentBody,
        velocity: Vec3,
        step: f32,
    ) -> Vec3 {
        let speed = velocity.length();
        let far_ahead = velocity.normalize_or_zero() * 100.0;
        self.wall_follower.choose_direction(rays, body, far_ahead, speed * step).unwrap_or_default() * speed
    }

    pub fn remaining_path(&self) -> &[Vec3] {
        self.route.as_ref().and_then(|route| route.path.as_ref()).map_or(&[], PathFollower::remaining)
    }

    /// Chooses the velocity for the next `step` seconds.
    pub fn move_toward(
        &mut self,
        map: &mut impl NavigationMap,
        body: &AgentBody,
        goal: Vec3,
        speed: f32,
        step: f32,
    ) -> TravelStatus {
        let is_on_same_level = (goal.y - body.position().y).abs() < body.capsule.height.max(1.0);
        // A goal high above is reached from below, unless the map knows a way up.
        let is_at_end_of_route = self.route.is_some() && self.remaining_path().is_empty();
        if body.offset_to(goal).length() <= ARRIVAL_DISTANCE && (is_on_same_level || is_at_end_of_route) {
            self.progress = None;
            return TravelStatus::Arrived;
        }
        if self.is_stuck(body, speed, step) {
            self.wall_follower.prefers_right ^= true;
            self.reset();
            return TravelStatus::Blocked;
        }
        match self.follow_route(map, body, goal, speed, step) {
            TravelStatus::Moving(velocity) => TravelStatus::Moving(self.dodge(map, body, velocity, step)),
            stopped => stopped,
        }
    }

    fn follow_route(
        &mut self,
        map: &mut impl NavigationMap,
        body: &AgentBody,
        goal: Vec3,
        speed: f32,
        step: f32,
    ) -> TravelStatus {
        self.route.take_if(|route| !route.is_usable(map, goal));
        let route = self.route.get_or_insert_with(|| PlannedRoute::new(map, body, goal));
        route.age += step;
        if let Some(path) = &mut route.path {
            path.advance(body.position(), 0.05);
            if let Some(velocity) = path.velocity(body.position(), speed, step) {
                return TravelStatus::Moving(velocity);
            }
            if path.points().last().is_none_or(|&end| path.offset(end, goal).length() > OFF_MAP_REACH) {
                return TravelStatus::Blocked;
            }
        }
        let to_goal = body.offset_to(goal);
        if to_goal.length() <= ARRIVAL_DISTANCE {
            return TravelStatus::Arrived;
        }
        let speed = speed.min(to_goal.length() / step);
        let direction = self.wall_follower.choose_direction(map, body, to_goal, speed * step);
        // A goal just inside something solid is reached from outside.
        let is_near = to_goal.length() <= OFF_MAP_REACH + body.capsule.radius;
        if is_near && self.wall_follower.is_on_a_detour() && ends_in_a_solid(map, body, to_goal) {
            self.wall_follower.reset();
            return TravelStatus::Arrived;
        }
        direction.map_or(TravelStatus::Blocked, |direction| TravelStatus::Moving(direction * speed))
    }

    /// Sliding gets a body past what it meets at an angle, so it steps aside only for what it meets head-on.
    fn dodge(&mut self, rays: &mut impl RayCaster, body: &AgentBody, velocity: Vec3, step: f32) -> Vec3 {
        let level = |vector: Vec3| vector.with_y(0.0).normalize_or_zero();
        if self.sidestep.is_none()
            && let Some(normal) = body.wall_normal.map(level)
            && normal.dot(level(velocity)) < -0.8
        {
            let direction = Vec3::Y.cross(normal) * if self.wall_follower.prefers_right { 1.0 } else { -1.0 };
            if find_blockage(rays, body, direction * SIDESTEP_LENGTH, true).is_none() {
                self.sidestep = Some(Sidestep { direction, distance_left: SIDESTEP_LENGTH });
            } else {
                self.wall_follower.prefers_right ^= true;
            }
        }
        let Some(Sidestep { direction, distance_left }) = self.sidestep else { return velocity };
        let distance_left = distance_left - velocity.length() * step;
        self.sidestep = (distance_left > 0.0).then_some(Sidestep { direction, distance_left });
        direction * velocity.length()
    }

    fn is_stuck(&mut self, body: &AgentBody, speed: f32, step: f32) -> bool {
        let fresh = ProgressWindow { start: body.position(), duration: 0.0, intended_distance: 0.0 };
        self.progress.get_or_insert(fresh).extend(step, speed);
        let limit = if body.is_scripted { SCRIPTED_STUCK_TIME } else { STUCK_TIME };
        let ended = self.progress.take_if(|progress| progress.duration >= limit);
        ended.is_some_and(|ended| {
            body.offset_to(ended.start).length() <= (0.1 * ended.intended_distance).min(0.3)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test_world::{BoxMap, walker_at};

    const STEP: f32 = 1.0 / 60.0;
    const GOAL: Vec3 = Vec3::new(0.0, 0.0, -9.0);

    /// Returns every position on the way, and how the trip ended.
    fn travel(world: &mut BoxMap) -> (Vec<Vec3>, TravelStatus) {
        let mut navigator = Navigator::default();
        let mut trail = vec![Vec3::ZERO];
        loop {
            let feet = trail[trail.len() - 1];
            match navigator.move_toward(world, &walker_at(feet), GOAL, 3.0, STEP) {
                TravelStatus::Moving(velocity) if trail.len() < 3600 => trail.push(feet + velocity * STEP),
                status => return (trail, status),
            }
        }
    }

    #[test]
    fn without_a_map_it_goes_round_a_wall() {
        let mut world = BoxMap::floor().with(Vec3::new(-3.0, 0.0, -5.0), Vec3::new(3.0, 2.0, -4.0));
        let (trail, status) = travel(&mut world);
        assert_eq!(status, TravelStatus::Arrived);
        assert!(trail.iter().all(|feet| feet.x.abs() > 3.0 || !(-5.0..-4.0).contains(&feet.z)));
    }

    #[test]
    fn it_leaves_the_map_only_for_a_goal_near_the_end_of_its_path() {
        for (end, expected) in [(-8.0, TravelStatus::Arrived), (-7.0, TravelStatus::Blocked)] {
            let mut world = BoxMap::floor();
            world.path_end = Some(Vec3::Z * end);
            assert_eq!(travel(&mut world).1, expected);
        }
    }

    #[test]
    fn it_plans_again_only_when_the_map_has_changed() {
        let mut world = BoxMap::floor();
        world.path_end = Some(GOAL);
        let mut navigator = Navigator::default();
        for tick in 0..120 {
            world.map_revision = u64::from(tick >= 60);
            navigator.move_toward(&mut world, &walker_at(Vec3::NEG_Z * tick as f32 * STEP), GOAL, 1.0, STEP);
        }
        assert_eq!(world.search_count, 2);
    }

    #[test]
    fn a_body_that_makes_no_progress_is_blocked_after_a_while() {
        for (is_scripted, seconds) in [(false, STUCK_TIME), (true, SCRIPTED_STUCK_TIME)] {
            let body = AgentBody { is_scripted, ..walker_at(Vec3::ZERO) };
            let mut world = BoxMap::floor();
            let mut navigator = Navigator::default();
            let is_moving = |_: &u32| navigator.move_toward(&mut world, &body, GOAL, 3.0, STEP).is_moving();
            let ticks = (0..999).take_while(is_moving).count();
            assert!((ticks as f32 * STEP - seconds).abs() < 2.0 * STEP);
        }
    }
}
