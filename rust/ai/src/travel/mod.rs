//! Getting somewhere: along a planned path where there is a map, and by feel where there is none.

mod avoidance;
mod follower;
mod footing;
mod patrol;

pub use avoidance::Avoidance;
pub use follower::PathFollower;
pub use footing::{Feeler, MAX_DROP, STEP_HEIGHT, walk_straight};
use glam::Vec3;
pub use patrol::{PatrolOrder, Round, Stop, find_point};

use crate::{Body, Plan, World};

/// Nearer than this, in metres, is there.
pub const ARRIVAL: f32 = 0.25;
/// A path is planned again when its goal has moved this far, but no more often than the interval.
const REPLAN_DISTANCE: f32 = 0.5;
const REPLAN_INTERVAL: f32 = 0.3;
/// How far beyond the end of its path a character goes. Maps keep clear of walls; targets do not.
pub const OFF_MAP_REACH: f32 = 1.5;
/// The time over which a lack of progress counts as being stuck.
const PATIENCE: f32 = 1.0;
const SCRIPTED_PATIENCE: f32 = 4.0;
/// How far it goes aside, in metres, after walking into something that its map does not know.
const SIDESTEP: f32 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Travel {
    /// With this velocity.
    Going(Vec3),
    Arrived,
    Blocked,
}

struct Course {
    /// `None` without a map, and empty without a way.
    path: Option<PathFollower>,
    goal: Vec3,
    map_revision: u64,
    age: f32,
}

impl Course {
    fn plan(world: &mut impl World, body: &Body, goal: Vec3) -> Self {
        let path = match world.plan(body.position(), goal) {
            Plan::NoMap => None,
            Plan::NoWay => Some(PathFollower::default()),
            Plan::Path(points) => Some(PathFollower::new(points, !body.flies)),
        };
        Self { path, goal, map_revision: world.map_revision(), age: 0.0 }
    }

    fn is_good(&self, goal: Vec3, world: &mut impl World) -> bool {
        let leads_on = self.path.as_ref().is_some_and(|path| !path.remaining().is_empty());
        self.age < REPLAN_INTERVAL
            || leads_on
                && self.goal.distance(goal) < REPLAN_DISTANCE
                && self.map_revision == world.map_revision()
    }
}

/// Compares the way made with the way meant.
struct Log {
    from: Vec3,
    time: f32,
    meant: f32,
}

#[derive(Default)]
pub struct Traveller {
    course: Option<Course>,
    log: Option<Log>,
    /// A direction, and the metres still to go in it.
    sidestep: Option<(Vec3, f32)>,
    feeler: Feeler,
}

impl Traveller {
    /// Forgets its way, but not the side on which it last failed.
    pub fn reset(&mut self) {
        self.feeler.reset();
        *self = Self { feeler: self.feeler, ..Self::default() };
    }

    /// The metres for which its last velocity stays right.
    pub fn straight_ahead(&self, body: &Body, goal: Vec3) -> f32 {
        let free = self.sidestep.map_or(self.feeler.free_ahead(), |(_, left)| left);
        free.min(body.way_to(*self.remaining_path().first().unwrap_or(&goal)).length() - ARRIVAL)
    }

    /// Accounts for seconds in which it kept its velocity without `go`.
    pub fn skip(&mut self, seconds: f32, speed: f32) {
        self.feeler.advance(seconds * speed);
        if let Some(course) = &mut self.course {
            course.age += seconds;
        }
        if let Some(log) = &mut self.log {
            (log.time, log.meant) = (log.time + seconds, log.meant + seconds * speed);
        }
    }

    /// `velocity`, turned so as to meet neither wall nor edge.
    pub fn feel_ahead(&mut self, world: &mut impl World, body: &Body, velocity: Vec3, step: f32) -> Vec3 {
        let (speed, far) = (velocity.length(), velocity.normalize_or_zero() * 100.0);
        self.feeler.direction(world, body, far, speed * step).unwrap_or_default() * speed
    }

    pub fn remaining_path(&self) -> &[Vec3] {
        self.course.as_ref().and_then(|course| course.path.as_ref()).map_or(&[], PathFollower::remaining)
    }

    /// `step` is the time for which the velocity will hold.
    pub fn go(&mut self, world: &mut impl World, body: &Body, goal: Vec3, speed: f32, step: f32) -> Travel {
        let is_level = (goal.y - body.position().y).abs() < body.figure.height.max(1.0);
        // A goal high above is reached from below, unless the map knows a way up.
        let is_as_near_as_can_be = self.course.is_some() && self.remaining_path().is_empty();
        if body.way_to(goal).length() <= ARRIVAL && (is_level || is_as_near_as_can_be) {
            self.log = None;
            return Travel::Arrived;
        }
        if self.is_stuck(body, speed, step) {
            self.feeler.prefers_right ^= true;
            self.reset();
            return Travel::Blocked;
        }
        match self.keep_course(world, body, goal, speed, step) {
            Travel::Going(velocity) => Travel::Going(self.dodge(world, body, velocity, step)),
            stopped => stopped,
        }
    }

    fn keep_course(
        &mut self,
        world: &mut impl World,
        body: &Body,
        goal: Vec3,
        speed: f32,
        step: f32,
    ) -> Travel {
        self.course.take_if(|course| !course.is_good(goal, world));
        let course = self.course.get_or_insert_with(|| Course::plan(world, body, goal));
        course.age += step;
        let way = body.way_to(goal);
        if let Some(path) = &mut course.path {
            path.advance(body.position(), 0.05);
            if let Some(velocity) = path.velocity(body.position(), speed, step) {
                return Travel::Going(velocity);
            }
            if path.points().last().is_none_or(|&end| path.way(end, goal).length() > OFF_MAP_REACH) {
                return Travel::Blocked;
            }
        }
        if way.length() <= ARRIVAL {
            return Travel::Arrived;
        }
        let speed = speed.min(way.length() / step);
        let direction = self.feeler.direction(world, body, way, speed * step);
        let is_near = way.length() <= OFF_MAP_REACH + body.figure.radius;
        if is_near && self.feeler.is_on_a_detour() && footing::ends_in_a_solid(world, body, way) {
            self.feeler.reset();
            return Travel::Arrived;
        }
        direction.map_or(Travel::Blocked, |direction| Travel::Going(direction * speed))
    }

    /// Sliding gets a body past what it meets at an angle, but not past what it meets head-on.
    fn dodge(&mut self, world: &mut impl World, body: &Body, velocity: Vec3, step: f32) -> Vec3 {
        let level = |vector: Vec3| vector.with_y(0.0).normalize_or_zero();
        if let Some(normal) = body
            .bump
            .map(level)
            .filter(|normal| self.sidestep.is_none() && normal.dot(level(velocity)) < -0.8)
        {
            let aside = Vec3::Y.cross(normal) * if self.feeler.prefers_right { 1.0 } else { -1.0 };
            if footing::obstacle(world, body, aside * SIDESTEP, true).is_none() {
                self.sidestep = Some((aside, SIDESTEP));
            } else {
                self.feeler.prefers_right ^= true;
            }
        }
        let Some((aside, left)) = self.sidestep else { return velocity };
        self.sidestep = Some((aside, left - velocity.length() * step)).filter(|(_, left)| *left > 0.0);
        aside * velocity.length()
    }

    fn is_stuck(&mut self, body: &Body, speed: f32, step: f32) -> bool {
        let log = self.log.get_or_insert(Log { from: body.position(), time: 0.0, meant: 0.0 });
        log.time += step;
        log.meant += speed * step;
        let ended =
            self.log.take_if(|log| log.time >= if body.is_scripted { SCRIPTED_PATIENCE } else { PATIENCE });
        ended.is_some_and(|log| body.way_to(log.from).length() <= (0.1 * log.meant).min(0.3))
    }
}
