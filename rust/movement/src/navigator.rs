//! Decides where a body heads to reach a goal: along a path where there is a map, and by probing where there is none.

use glam::Vec3;

use crate::avoidance::Hindrance;
use crate::body::AgentBody;
use crate::floors::is_on_floor_of;
use crate::follower::PathFollower;
use crate::footing::ends_in_a_solid;
use crate::queries::{NavigationMap, PathResult, RayCaster, RouteCheck};
use crate::recovery::{Recovery, RecoveryStep};
use crate::route::{Plan, Route};
use crate::settings::{MoverSettings, OFF_MAP_REACH};
use crate::status::{MoveFailure, MoverEvents, ReachedLink, TravelStatus};
use crate::wall_follower::WallFollower;

/// No more than this many stretches of a partial path are planned at once.
const MAX_STRETCHES: usize = 33;
/// A body that is off its line looks for its path again after this many seconds.
const REJOIN_INTERVAL: f32 = 0.1;
/// Once it goes straight again, it only watches for walls that were too far to see.
const CALM_REJOIN_INTERVAL: f32 = 0.5;

#[derive(Default)]
pub struct Navigator {
    pub events: MoverEvents,
    /// Counts the paths that it has planned.
    pub path_count: u32,
    route: Option<Route>,
    recovery: Recovery,
    wall_follower: WallFollower,
    time_to_rejoin: f32,
}

/// The inputs of one tick of a trip.
#[derive(Clone, Copy)]
pub struct Trip<'a> {
    pub body: &'a AgentBody,
    pub goal: Vec3,
    pub settings: &'a MoverSettings,
}

impl Navigator {
    /// Forgets the trip, but not the side on which it last failed to get round an obstacle.
    pub fn reset(&mut self) {
        self.route = None;
        self.wall_follower.reset();
        self.recovery.reset();
    }

    pub fn forget_path(&mut self) {
        self.route = None;
        self.recovery.pause();
    }

    pub fn is_getting_unstuck(&self) -> bool {
        self.recovery.is_maneuvering()
    }

    pub fn pause(&mut self) {
        self.recovery.pause();
    }

    pub fn follower(&self) -> Option<&PathFollower> {
        self.route.as_ref()?.follower()
    }

    pub fn enter_link(&mut self, link: ReachedLink) {
        self.events.reached_link = Some(link);
        self.follower_mut().into_iter().for_each(PathFollower::enter_link);
    }

    fn follower_mut(&mut self) -> Option<&mut PathFollower> {
        self.route.as_mut()?.follower_mut()
    }

    pub fn remaining_path(&self) -> &[Vec3] {
        self.follower().map_or(&[], PathFollower::remaining)
    }

    /// Returns the point that the body heads for, or `None` while it has to wait for a path.
    pub fn next_point(&self, goal: Vec3) -> Option<Vec3> {
        match &self.route.as_ref()?.plan {
            Plan::Path(follower) if follower.path().is_partial => follower.remaining().first().copied(),
            Plan::Path(follower) => Some(*follower.remaining().first().unwrap_or(&goal)),
            Plan::NoMap => Some(goal),
            Plan::Pending | Plan::Unreachable(_) => None,
        }
    }

    /// Returns the distance for which its last direction stays right.
    pub fn straight_distance(&self, trip: Trip) -> f32 {
        let Some(next_point) = self.next_point(trip.goal).filter(|_| !self.recovery.is_maneuvering()) else {
            return 0.0;
        };
        self.wall_follower
            .free_distance()
            .min(trip.body.offset_to(next_point).length() - trip.settings.arrival_distance)
    }

    /// Accounts for time in which the body kept its velocity without a call to [`Self::velocity`].
    pub fn skip(&mut self, seconds: f32, speed: f32) {
        self.wall_follower.advance(seconds * speed);
        self.add_time(seconds, speed);
    }

    pub fn age_route(&mut self, seconds: f32) {
        if let Some(route) = &mut self.route {
            route.age += seconds;
        }
    }

    pub fn add_time(&mut self, seconds: f32, speed: f32) {
        self.age_route(seconds);
        self.time_to_rejoin -= seconds;
        self.recovery.add_time(seconds, speed);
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

    /// Moves on along the path, and plans again if that is needed. No time passes.
    pub fn update(&mut self, map: &mut impl NavigationMap, trip: Trip) -> TravelStatus {
        let Trip { body, goal, settings } = trip;
        let is_near = body.offset_to(goal).length() <= settings.arrival_distance;
        if is_near && settings.leaves_map && (goal.y - body.position().y).abs() <= body.capsule.height / 2.0 {
            self.recovery.reset();
            return TravelStatus::Arrived;
        }
        let check = self.route.as_mut().map(|route| route.check(map, body, goal, settings));
        if check != Some(RouteCheck::Open) {
            if check == Some(RouteCheck::Cut) {
                self.events.is_path_cut = true;
                self.route = None;
            }
            self.plan(map, trip, false);
        }
        for _ in 0..MAX_STRETCHES {
            let is_off_line = self.route.as_ref().is_some_and(|route| route.is_off_line);
            let Some(follower) = self.follower_mut() else { break };
            follower.advance(body, settings.corner_distance, is_off_line);
            if !follower.path().is_partial || !follower.remaining().is_empty() {
                break;
            }
            let path_count = self.path_count;
            self.plan(map, trip, true);
            if self.path_count == path_count {
                break;
            }
        }
        let Some(route) = &self.route else { return TravelStatus::Moving };
        match &route.plan {
            Plan::Unreachable(reason) => TravelStatus::Failed(MoveFailure::NoPath(reason)),
            Plan::Path(follower) if is_at_end(follower, trip) => {
                // For a body that cannot leave the map, arrival is judged against the route's goal, not the current goal.
                status_at_end(
                    map,
                    follower,
                    Trip { goal: if settings.leaves_map { goal } else { route.goal }, ..trip },
                )
            }
            Plan::NoMap if is_near => arrival(map, trip),
            _ => TravelStatus::Moving,
        }
    }

    fn plan(&mut self, map: &mut impl NavigationMap, Trip { body, goal, settings }: Trip, continues: bool) {
        let mut result = map.plan_route(body.position(), goal, continues);
        if continues && result == PathResult::Pending {
            return;
        }
        if let Some(route) = &mut self.route
            && result == PathResult::Pending
            && map.is_searching()
            && route.leads_toward(body, goal, settings)
        {
            route.awaits_successor = true;
            return;
        }
        let mut is_detour = false;
        if let PathResult::Found(path) = &mut result {
            if let Some(detour) = self.recovery.detour.replace(map, body, path, goal) {
                *path = detour;
                is_detour = true;
            }
            self.events.has_new_path = true;
            self.path_count = self.path_count.wrapping_add(1);
            self.wall_follower.reset();
            self.time_to_rejoin = 0.0;
        }
        let mut route = Route::new(result, map, body, goal);
        route.is_detour = is_detour;
        self.route = Some(route);
    }

    /// Call it while something keeps the body off its line.
    pub fn note_displacement(&mut self) {
        self.time_to_rejoin = self.time_to_rejoin.min(REJOIN_INTERVAL);
        if let Some(route) = &mut self.route {
            route.is_off_line = true;
        }
    }

    /// Has a body that is off its line look for the best point to head for, from time to time.
    pub fn rejoin(&mut self, map: &mut impl NavigationMap, body: &AgentBody) {
        let Some(route) = self.route.as_mut().filter(|route| route.is_off_line && self.time_to_rejoin <= 0.0)
        else {
            return;
        };
        self.time_to_rejoin = CALM_REJOIN_INTERVAL;
        // The map sees nothing in the corners of a detour.
        let may_cut = !route.is_detour;
        route.is_lost = route.follower_mut().is_some_and(|follower| !follower.rejoin(map, body, may_cut));
    }

    /// Chooses the velocity for the next `step` seconds, after [`Self::update`] has said that the trip goes on.
    /// Held for that long, it lands on the next point rather than beyond it. An error ends the trip.
    pub fn velocity(
        &mut self,
        map: &mut impl NavigationMap,
        trip: Trip,
        hindrance: Hindrance,
        speed: f32,
        step: f32,
    ) -> Result<Vec3, TravelStatus> {
        let Trip { body, goal, .. } = trip;
        let Some(next_point) = self.next_point(goal).filter(|_| speed > 0.0) else {
            self.pause();
            return Ok(Vec3::ZERO);
        };
        let offset = body.offset_to(next_point);
        let mut velocity = (offset / step).clamp_length_max(speed);
        if self.remaining_path().is_empty() && !self.recovery.is_maneuvering() {
            velocity = self.probe_toward_goal(map, trip, velocity.length() * step)? * velocity.length();
        }
        let heading = velocity.normalize_or_zero();
        match self.recovery.watch(map, body, heading, goal, hindrance) {
            RecoveryStep::GoOn => {}
            RecoveryStep::Replan => {
                self.route = None;
                self.wall_follower.reset();
                self.wall_follower.prefers_right = self.recovery.prefers_right;
                return Ok(Vec3::ZERO);
            }
            RecoveryStep::GiveUp(failure) => {
                self.wall_follower.prefers_right ^= true;
                self.reset();
                // A goal that someone stands on is reached from beside them, as one inside something solid is.
                let is_near = body.offset_to(goal).length() <= OFF_MAP_REACH + body.capsule.radius;
                let may_stop_short = trip.settings.leaves_map && trip.settings.shares_goal;
                let has_arrived = failure == MoveFailure::GoalOccupied && is_near && may_stop_short;
                return Err(if has_arrived { arrival(map, trip) } else { TravelStatus::Failed(failure) });
            }
        }
        // Whoever stands on the goal is not in the way.
        if !body.is_touching_a_character || body.offset_to(goal).length() > OFF_MAP_REACH {
            self.recovery.dodge(map, body, heading);
        }
        Ok(self.recovery.advance_maneuver(speed * step).map_or(velocity, |direction| direction * speed))
    }

    fn probe_toward_goal(
        &mut self,
        rays: &mut impl RayCaster,
        trip: Trip,
        distance: f32,
    ) -> Result<Vec3, TravelStatus> {
        let to_goal = trip.body.offset_to(trip.goal);
        let direction = self.wall_follower.choose_direction(rays, trip.body, to_goal, distance);
        // A goal just inside something solid is reached from outside.
        let is_near = to_goal.length() <= OFF_MAP_REACH + trip.body.capsule.radius;
        if is_near && self.wall_follower.is_on_a_detour() && ends_in_a_solid(rays, trip.body, to_goal) {
            self.wall_follower.reset();
            return Err(arrival(rays, trip));
        }
        let failure =
            if self.follower().is_some() { MoveFailure::GoalOutOfReach } else { MoveFailure::NoWayRound };
        direction.ok_or(TravelStatus::Failed(failure))
    }
}

fn is_at_end(follower: &PathFollower, Trip { body, settings, .. }: Trip) -> bool {
    let is_near = |end: Vec3| {
        body.offset_to(end).length() <= settings.arrival_distance && follower.is_level_with(body, end)
    };
    !follower.path().is_partial
        && match *follower.remaining() {
            [] => true,
            [end] => is_near(end) && !follower.is_on_link(),
            _ => false,
        }
}

fn status_at_end(rays: &mut impl RayCaster, follower: &PathFollower, trip: Trip) -> TravelStatus {
    let Trip { body, goal, settings } = trip;
    let end = *follower.path().points.last().unwrap_or(&goal);
    if body.flatten(goal - end).length() > OFF_MAP_REACH.max(settings.arrival_distance) {
        TravelStatus::Failed(MoveFailure::GoalOutOfReach)
    } else if follower.path().is_cut_off || !is_on_floor_of(rays, body, goal) {
        TravelStatus::Failed(MoveFailure::GoalOnAnotherFloor)
    } else if body.offset_to(goal).length() <= settings.arrival_distance {
        TravelStatus::Arrived
    } else if settings.leaves_map {
        TravelStatus::Moving
    } else {
        TravelStatus::Failed(MoveFailure::GoalOffMap)
    }
}

fn arrival(rays: &mut impl RayCaster, trip: Trip) -> TravelStatus {
    if is_on_floor_of(rays, trip.body, trip.goal) {
        TravelStatus::Arrived
    } else {
        TravelStatus::Failed(MoveFailure::GoalOnAnotherFloor)
    }
}
