//! The plan for one goal, and the rules for when it no longer holds.

use glam::Vec3;

use crate::body::AgentBody;
use crate::follower::PathFollower;
use crate::queries::{NavigationMap, PathResult, RouteCheck};
use crate::settings::MoverSettings;

pub enum Plan {
    Path(PathFollower),
    NoMap,
    Pending,
    Unreachable(&'static str),
}

pub struct Route {
    pub plan: Plan,
    pub goal: Vec3,
    /// The seconds for which the body has followed it.
    pub age: f32,
    /// The map did not plan it in one piece, and so cannot check it.
    pub is_detour: bool,
    /// The body has been turned aside since this was planned.
    pub is_off_line: bool,
    /// The body has been pushed to where a wall hides the path.
    pub is_lost: bool,
    /// A worker is planning its successor.
    pub awaits_successor: bool,
    /// The map's revision when the path was last known to be open.
    map_revision: u64,
    last_position: Vec3,
}

/// A body that has lost its path plans again no more often than this, in seconds.
const LOST_INTERVAL: f32 = 0.3;

impl Route {
    pub fn new(result: PathResult, map: &mut impl NavigationMap, body: &AgentBody, goal: Vec3) -> Self {
        let plan = match result {
            PathResult::NoMap => Plan::NoMap,
            PathResult::Pending => Plan::Pending,
            PathResult::Unreachable(reason) => Plan::Unreachable(reason),
            PathResult::Found(path) => Plan::Path(PathFollower::new(path, body)),
        };
        let late = map.late_answer();
        // A failure on an older map is tried again, as after any other change.
        let is_stale = late.is_some_and(|late| late.is_of_older_map) && matches!(plan, Plan::Unreachable(_));
        Self {
            plan,
            goal: late.map_or(goal, |late| late.goal),
            awaits_successor: false,
            age: 0.0,
            is_detour: false,
            is_off_line: late.is_some(),
            is_lost: false,
            map_revision: map.map_revision() ^ u64::from(is_stale),
            last_position: body.position(),
        }
    }

    /// Whether the body may go on along it while a worker plans for a new goal.
    pub fn leads_toward(&self, body: &AgentBody, goal: Vec3, settings: &MoverSettings) -> bool {
        let left = self.follower().map_or(0.0, |follower| follower.remaining_length(body));
        !self.is_lost
            && left > 2.0 * settings.arrival_distance + body.capsule.radius
            && self.goal.distance(goal) < left / 2.0
    }

    pub fn follower(&self) -> Option<&PathFollower> {
        if let Plan::Path(follower) = &self.plan { Some(follower) } else { None }
    }

    pub fn follower_mut(&mut self) -> Option<&mut PathFollower> {
        if let Plan::Path(follower) = &mut self.plan { Some(follower) } else { None }
    }

    pub fn check(
        &mut self,
        map: &mut impl NavigationMap,
        body: &AgentBody,
        goal: Vec3,
        settings: &MoverSettings,
    ) -> RouteCheck {
        let last_move = body.position() - std::mem::replace(&mut self.last_position, body.position());
        let policy = settings.replan;
        let mut tolerance = policy.distance;
        let has_expired = match &self.plan {
            _ if self.awaits_successor => return RouteCheck::Outdated,
            Plan::Pending => return RouteCheck::Outdated,
            // Without a path, a body that retries at all does so at each interval.
            Plan::NoMap | Plan::Unreachable(_) => policy.interval > 0.0,
            Plan::Path(follower) => {
                tolerance = tolerance.max(policy.share * body.position().distance(self.goal));
                let nearest = follower.nearest_point(body);
                // A path that is planned in mid-air would start from the wrong floor, or from none.
                let is_falling = -last_move.y > 0.01 + 1.5 * last_move.with_y(0.0).length();
                self.is_lost && self.age >= LOST_INTERVAL
                    || body.offset_to(nearest).length() > settings.max_path_distance
                        && follower.next_index() > 0
                    || !is_falling && !follower.is_on_link() && !follower.is_level_with(body, nearest)
            }
        };
        let is_same_goal = self.goal.distance(goal) <= tolerance;
        // The end of a path to where the goal once was says nothing of whether the goal can be reached.
        let is_used_up = !is_same_goal
            && self
                .follower()
                .is_some_and(|follower| follower.remaining_length(body) <= settings.arrival_distance);
        if self.age < policy.interval && !is_used_up {
            return RouteCheck::Open;
        }
        if has_expired || !is_same_goal {
            return RouteCheck::Outdated;
        }
        let revision = map.map_revision();
        if std::mem::replace(&mut self.map_revision, revision) == revision {
            return RouteCheck::Open;
        }
        // A search that found no path is repeated too, because the change may have opened one.
        let follower = self.follower().filter(|_| !self.is_detour);
        follower.map_or(RouteCheck::Outdated, |follower| map.check_route(follower.next_index()))
    }
}
