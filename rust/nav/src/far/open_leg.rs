//! The next leg of a route where no grid is.

use glam::Vec3;
use karst_movement::{Path, RayCaster};

use super::barriers::Survey;
use super::flight::past_obstacles;
use super::local_search::{LocalOutcome, LocalSearch, LocalTarget};
use super::probe::{Foothold, Probe, Refusal, STRIDE};
use super::route::RouteAhead;
use super::trip::{FarTrip, Leg, LegRequest, PlanOutcome, TripFailure};

/// A leg is at most this many metres long.
const LEG_LENGTH: f32 = 24.0;
/// A leg is at least this many metres long, unless it ends at the goal.
const SHORTEST_LEG: f32 = 2.0;
/// A leg into a grid's box ends this many metres inside it.
const ENTRY_DEPTH: f32 = 3.0;
/// Heights are requested this many metres ahead, so that they are there in time.
const LOOK_AHEAD: f32 = 200.0;
/// A search starts again when its walker has been moved by this many metres.
const MAX_DRIFT: f32 = 1.0;
/// A foothold is left out of a path if it is within this many metres of the line between its neighbours.
const MAX_DEVIATION: f32 = 0.05;

/// A search for one leg.
pub(super) struct LegSearch {
    search: LocalSearch,
    feet: Vec3,
    goal: Vec3,
    length: f32,
    is_last: bool,
}

impl FarTrip {
    pub(super) fn open_leg(
        &mut self,
        request: &mut LegRequest<impl RayCaster>,
        ahead: &RouteAhead,
    ) -> PlanOutcome {
        let length = self.leg_length(request, ahead);
        let is_last = length >= ahead.length();
        let end = ahead.point_at(length).0;
        if request.traveller.flies {
            return self.flown_leg(request, end, length, is_last);
        }
        let LegRequest { land, traveller, from, goal, .. } = *request;
        let is_current =
            |leg: &LegSearch| leg.feet.distance(from) < MAX_DRIFT && leg.goal.distance(goal) < LEG_LENGTH;
        if let Some(leg) = self.leg_search.take().filter(is_current) {
            return self.continue_search(request, ahead, leg);
        }
        // A straight line is probed whole, so it waits for a frame that has some budget left.
        if *request.probe_budget == 0 {
            return PlanOutcome::Leg(Leg::Pending);
        }
        *request.probe_budget = request.probe_budget.saturating_sub((length / STRIDE) as u32);
        // The goal's own ground is needed in full detail, or arriving there would be a guess.
        if is_last && self.ground.require(land, goal, 0).is_none() && !land.is_flat() && land.covers(goal) {
            return PlanOutcome::Leg(Leg::Pending);
        }
        let target = if is_last {
            self.last_target(request)
        } else {
            LocalTarget::Near(end, self.tolerance(land).min(length / 2.0))
        };
        let mut probe =
            Probe { rays: request.rays, land, ground: &mut self.ground, traveller, needs_detail: false };
        let straight =
            probe.start(from).and_then(|start| Ok([vec![start], probe.walk(start, end)?].concat()));
        let is_on_target = |last: &Foothold| match target {
            LocalTarget::Goal(goal) => (last.position.y - goal.y).abs() < traveller.height,
            LocalTarget::Near(..) => true,
        };
        match straight {
            Err(Refusal::Pending) => PlanOutcome::Leg(Leg::Pending),
            Ok(footholds) if footholds.last().is_some_and(is_on_target) => {
                self.request_heights_ahead(request, ahead);
                self.issue_leg(Leg::OffGrid(path_through(&footholds, is_last)), length, SHORTEST_LEG / 2.0)
            }
            _ => {
                probe.needs_detail = true;
                let Ok(start) = probe.start(from) else { return PlanOutcome::Leg(Leg::Pending) };
                let leg =
                    LegSearch { search: LocalSearch::new(start, target), feet: from, goal, length, is_last };
                self.continue_search(request, ahead, leg)
            }
        }
    }

    fn leg_length(&mut self, request: &LegRequest<impl RayCaster>, ahead: &RouteAhead) -> f32 {
        let LegRequest { land, traveller, from, grid, .. } = *request;
        self.ground.refine(land);
        // Coarse ground does not show what a cut corner would lead over.
        let keeps_to_route =
            traveller.flies || self.ground.at(land, from).is_some_and(|ground| ground.level > 0);
        let length = if keeps_to_route { ahead.distance_to_corner(SHORTEST_LEG) } else { ahead.length() };
        let length = if length > LEG_LENGTH + SHORTEST_LEG { LEG_LENGTH } else { length };
        let Some(grid) = grid.filter(|grid| !grid.contains_with_margin(from, 0.0)) else { return length };
        let is_inside = |&distance: &f32| {
            let point = self.on_the_ground(request, ahead.point_at(distance).0);
            grid.contains_with_margin(point, ENTRY_DEPTH)
        };
        (SHORTEST_LEG as u32..length as u32).map(|metres| metres as f32).find(is_inside).unwrap_or(length)
    }

    /// A goal in the air, in the rock or on a cliff is approached as nearly as the ground allows.
    fn last_target(&mut self, request: &mut LegRequest<impl RayCaster>) -> LocalTarget {
        let LegRequest { land, traveller, goal, .. } = *request;
        let reach = Vec3::Y * traveller.height;
        let is_on_surface =
            self.ground.at(land, goal).is_some_and(|ground| (ground.position.y - goal.y).abs() < reach.y);
        if is_on_surface || request.rays.cast_ray(goal + reach / 2.0, goal - reach).is_some() {
            LocalTarget::Goal(goal)
        } else {
            LocalTarget::Near(goal, SHORTEST_LEG / 2.0)
        }
    }

    fn request_heights_ahead(&mut self, request: &LegRequest<impl RayCaster>, ahead: &RouteAhead) {
        let level = if ahead.length() <= LOOK_AHEAD { 0 } else { request.land.travel_level() };
        for distance in [2.0 * LEG_LENGTH, LOOK_AHEAD] {
            let level = if distance == LOOK_AHEAD { level } else { request.land.travel_level() };
            self.ground.require(request.land, ahead.point_at(distance).0, level);
        }
    }

    fn continue_search(
        &mut self,
        request: &mut LegRequest<impl RayCaster>,
        ahead: &RouteAhead,
        mut leg: LegSearch,
    ) -> PlanOutcome {
        let LegRequest { land, traveller, from, goal, .. } = *request;
        let mut probe =
            Probe { rays: request.rays, land, ground: &mut self.ground, traveller, needs_detail: true };
        match leg.search.advance(&mut probe, request.probe_budget) {
            LocalOutcome::Unfinished => {
                self.leg_search = Some(leg);
                PlanOutcome::Leg(Leg::Pending)
            }
            LocalOutcome::Found(footholds) => {
                self.request_heights_ahead(request, ahead);
                let is_at_goal = leg.is_last && leg.goal.distance(goal) < MAX_DRIFT;
                let tolerance = self.tolerance(land).min(leg.length / 2.0) + MAX_DRIFT;
                self.issue_leg(Leg::OffGrid(path_through(&footholds, is_at_goal)), leg.length, tolerance)
            }
            LocalOutcome::Exhausted if !leg.search.has_left_circle => {
                PlanOutcome::Failure(TripFailure::Enclosed)
            }
            LocalOutcome::Exhausted => {
                let survey = Survey {
                    reached: leg.search.reached().map(|position| (position, false)).collect(),
                    covers: |position| leg.search.covers(position),
                    missed_goal: (leg.is_last || leg.search.has_missed(goal)).then_some(goal),
                };
                let line = [vec![from], ahead.up_to(leg.length)].concat();
                if self.learn(request, survey, &line) {
                    return PlanOutcome::Barrier;
                }
                if leg.is_last {
                    return PlanOutcome::Failure(TripFailure::Blocked);
                }
                // What is in the way is smaller than a cell, so the whole cell is given up.
                self.barriers.enclose(land, leg.search.target.position());
                PlanOutcome::Barrier
            }
        }
    }

    fn flown_leg(
        &mut self,
        request: &mut LegRequest<impl RayCaster>,
        end: Vec3,
        length: f32,
        is_last: bool,
    ) -> PlanOutcome {
        let LegRequest { land, traveller, from, goal, .. } = *request;
        let doubt = |level: u32| if level > 0 { land.cell_size(level) as f32 } else { traveller.height };
        if is_last
            && self
                .ground
                .at(land, goal)
                .is_some_and(|ground| goal.y < ground.position.y - doubt(ground.level))
        {
            return PlanOutcome::Failure(TripFailure::GoalOffTheGround);
        }
        let Some(points) = past_obstacles(request.rays, &traveller, [from, end], is_last) else {
            return PlanOutcome::Failure(TripFailure::Blocked);
        };
        let tolerance = points.last().map_or(0.0, |last| last.distance(end)) + SHORTEST_LEG / 2.0;
        self.issue_leg(
            Leg::OffGrid(Path { points, is_partial: !is_last, ..Path::default() }),
            length,
            tolerance,
        )
    }
}

fn path_through(footholds: &[Foothold], is_last: bool) -> Path {
    let mut points: Vec<Vec3> = Vec::new();
    for (index, foothold) in footholds.iter().enumerate() {
        let is_on_line = points.last().zip(footholds.get(index + 1)).is_some_and(|(&before, next)| {
            let direction = (next.position - before).normalize_or_zero();
            (foothold.position - before).reject_from_normalized(direction).length() < MAX_DEVIATION
        });
        if !is_on_line {
            points.push(foothold.position);
        }
    }
    Path { points, is_partial: !is_last, ..Path::default() }
}
