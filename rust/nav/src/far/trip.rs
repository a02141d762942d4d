//! One traveller's way to a goal that a grid's box does not hold, or does not join to it.

use glam::{DVec3, Vec3};
use karst_base::Job;
use karst_movement::{Path, RayCaster};

use super::barriers::{Barriers, Survey};
use super::ground::GroundReader;
use super::land::{Land, LandVersion};
use super::open_leg::LegSearch;
use super::route::{CoarseRoute, RouteAhead};
use super::router::{RouteRequest, RouteResult, Routing};
use super::traveller::Traveller;
use crate::NavQuery;

/// A route is kept until its goal has moved by this share of its distance, and by a cell.
const GOAL_TOLERANCE: f32 = 0.1;
/// A walker with a grid goes this many metres straight toward its goal while its first route is being searched for.
const FIRST_LEG: f32 = 16.0;
/// The cells of barriers are at least this many metres wide, and hold this many of the grid's cells along a side.
const BARRIER_CELL: f64 = 4.0;
const GRID_CELLS_IN_BARRIER_CELL: f64 = 2.0;
/// A leg may end this many metres from the route: at least, and at most.
const TOLERANCE: [f32; 2] = [2.5, 8.0];
/// A traveller that is this many tolerances from its route gets another.
const STRAY_TOLERANCES: f32 = 4.0;
const MAX_BARRIERS: u32 = 200;
/// After this many seconds, a failure that a collider caused is tried again, since a gate may have opened.
const RETRY_TIME: f64 = 10.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TripFailure {
    TooSteep,
    TooSteepOrDeep,
    DetourTooLong,
    Blocked,
    Enclosed,
    GoalOffTheGround,
}

impl TripFailure {
    pub fn message(self) -> &'static str {
        match self {
            Self::TooSteep => "every way over the terrain to the goal is steeper than max_slope",
            Self::TooSteepOrDeep => {
                "every way over the terrain to the goal is steeper than max_slope, or deeper than max_wade_depth"
            }
            Self::DetourTooLong => "no way to the goal keeps within max_slope, short of a very long detour",
            Self::Blocked => "every way to the goal has turned out to be blocked",
            Self::Enclosed => "no way leads out of the place where it stands",
            Self::GoalOffTheGround => "the goal is above or below all ground that it can reach",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Leg {
    /// The grid has the whole answer, so ask it for a path to the goal.
    ToGoal,
    /// Ask the grid for a path to this point, and then for the next leg.
    OnGrid(Vec3),
    OffGrid(Path),
    /// Ask again in the next frame.
    Pending,
    Failed(TripFailure),
}

/// Positions are global. A walker's is that of its feet, and a flyer's that of its middle.
pub struct LegRequest<'a, R> {
    pub land: &'a Land,
    pub grid: Option<NavQuery<'a>>,
    /// The box is about to move to where the traveller is.
    pub is_box_coming: bool,
    pub rays: &'a mut R,
    /// How many steps may still be probed in this frame. Each takes up to five rays.
    pub probe_budget: &'a mut u32,
    pub traveller: Traveller,
    pub from: Vec3,
    pub goal: Vec3,
    /// The game's time in seconds.
    pub now: f64,
}

pub(super) enum PlanOutcome {
    Leg(Leg),
    /// The route has proved impassable, and the barriers say where.
    Barrier,
    Failure(TripFailure),
}

/// What the last search was for. Its points are in land space.
#[derive(Clone, Copy)]
struct SearchInputs {
    version: LandVersion,
    traveller: Traveller,
    from: DVec3,
    goal: DVec3,
    level: u32,
}

#[derive(Default)]
pub struct FarTrip {
    question: Option<SearchInputs>,
    route: Option<CoarseRoute>,
    routing: Option<Job<Option<RouteResult>>>,
    /// A failure is kept with its time.
    failure: Option<(TripFailure, f64)>,
    has_had_route: bool,
    /// The last leg was probed with rays.
    pub(super) was_off_grid: bool,
    pub(super) barriers: Barriers,
    pub(super) ground: GroundReader,
    pub(super) leg_search: Option<LegSearch>,
}

impl FarTrip {
    /// Whether its last answer was other than [`Leg::ToGoal`].
    pub fn is_under_way(&self) -> bool {
        self.question.is_some()
    }

    /// Whether a worker is searching for its route. Legs that it hands out meanwhile are guesses.
    ///
    /// Only tests use this.
    #[doc(hidden)]
    pub fn is_routing(&self) -> bool {
        self.routing.is_some()
    }

    pub fn next_leg(&mut self, request: LegRequest<impl RayCaster>) -> Leg {
        let LegRequest { land, grid, from, goal, .. } = request;
        if !from.is_finite() || !goal.is_finite() || grid.is_some_and(|grid| grid.decides_alone(from, goal)) {
            if self.is_under_way() {
                *self = Self::default();
            }
            return Leg::ToGoal;
        }
        // The slopes of the surface say nothing about a way from one part of a cave to another.
        let mut is_buried = |point: Vec3| {
            let ground = self.ground.at(land, point).filter(|ground| ground.level == 0);
            ground.is_some_and(|ground| point.y < ground.position.y - request.traveller.height)
        };
        let flattened = (is_buried(from) && is_buried(goal)).then(|| land.flattened());
        let mut request = LegRequest { land: flattened.as_ref().unwrap_or(land), ..request };
        self.update_route(&request);
        if let Some((failure, _)) = self.failure {
            return Leg::Failed(failure);
        }
        match self.plan(&mut request) {
            PlanOutcome::Leg(leg) => leg,
            PlanOutcome::Barrier if self.barriers.count < MAX_BARRIERS => {
                self.barriers.count += 1;
                self.route = None;
                self.search(&request);
                Leg::Pending
            }
            PlanOutcome::Barrier => self.fail(&request, TripFailure::Blocked),
            PlanOutcome::Failure(failure) => self.fail(&request, failure),
        }
    }

    fn plan(&mut self, request: &mut LegRequest<impl RayCaster>) -> PlanOutcome {
        let LegRequest { land, grid, traveller, from, goal, .. } = *request;
        let space = grid.filter(|_| self.leg_search.is_none()).and_then(|grid| grid.reachable_from(from));
        let Some(route) = &mut self.route else {
            let ahead = RouteAhead::straight(traveller, from, goal);
            let first_leg = space
                .filter(|_| !self.has_had_route)
                .and_then(|space| self.grid_leg(request, &space, &ahead, FIRST_LEG));
            return first_leg
                .filter(|leg| matches!(leg, PlanOutcome::Leg(_)))
                .unwrap_or(PlanOutcome::Leg(Leg::Pending));
        };
        let ahead = route.advance(land, traveller, from, goal);
        if let Some(planned) = space.and_then(|space| self.grid_leg(request, &space, &ahead, f32::INFINITY)) {
            return planned;
        }
        if request.is_box_coming {
            return PlanOutcome::Leg(Leg::Pending);
        }
        let stray_distance =
            (STRAY_TOLERANCES * self.tolerance(land)).max(2.0 * land.cell_size(self.barriers.level) as f32);
        if traveller.distance(from, ahead.points[0]) > stray_distance {
            self.route = None;
            self.search(request);
            return PlanOutcome::Leg(Leg::Pending);
        }
        self.open_leg(request, &ahead)
    }

    /// Takes a finished search, and starts one if the last no longer answers the request.
    fn update_route(&mut self, request: &LegRequest<impl RayCaster>) {
        let LegRequest { land, traveller, from, goal, now, .. } = *request;
        if let Some(result) = self.routing.as_ref().and_then(Job::poll) {
            self.routing = None;
            self.take_result(request, result.ok().flatten().unwrap_or(Err(TripFailure::Blocked)));
        }
        let Some(asked) = self.question else { return self.search(request) };
        let distance = traveller.distance(from, goal);
        let cell = land.cell_size(asked.level) as f32;
        let goal_shift = land.to_world(asked.goal).distance(goal);
        let is_other_trip = asked.version.id != land.version.id
            || asked.traveller.flies != traveller.flies
            || goal_shift > 4.0 * cell.max(GOAL_TOLERANCE * distance);
        let has_land_changed =
            asked.version != land.version || asked.traveller.max_grade != traveller.max_grade;
        let has_failure_expired = self.failure.is_some_and(|(failure, time)| {
            let is_lasting = matches!(
                failure,
                TripFailure::TooSteep | TripFailure::TooSteepOrDeep | TripFailure::DetourTooLong
            ) && self.barriers.is_empty();
            has_land_changed
                || goal_shift > 1.0
                || land.to_world(asked.from).distance(from) > cell
                || !is_lasting && now - time > RETRY_TIME
        });
        if is_other_trip || has_failure_expired {
            *self = Self {
                has_had_route: has_failure_expired && !is_other_trip,
                was_off_grid: self.was_off_grid,
                ..Self::default()
            };
            return self.search(request);
        }
        let is_outdated = has_land_changed
            || goal_shift > cell.max(GOAL_TOLERANCE * distance)
            || land.route_level(distance.into()) < asked.level;
        if is_outdated && self.routing.is_none() && self.failure.is_none() {
            // The old route serves until the new one is there.
            self.search(request);
        }
    }

    fn search(&mut self, request: &LegRequest<impl RayCaster>) {
        let LegRequest { land, traveller, from, goal, .. } = *request;
        let level = land.route_level(traveller.distance(from, goal).into());
        let question = SearchInputs {
            version: land.version,
            traveller,
            from: land.to_land(from),
            goal: land.to_land(goal),
            level,
        };
        self.question = Some(question);
        self.routing = None;
        let ends = [self.barriers.way_out.take().unwrap_or(question.from), question.goal];
        match (RouteRequest { land: land.clone(), traveller, ends, barriers: self.barriers.clone() }).start()
        {
            Routing::Done(result) => self.take_result(request, result),
            Routing::Running(job) => self.routing = Some(job),
        }
    }

    fn take_result(&mut self, request: &LegRequest<impl RayCaster>, result: RouteResult) {
        self.has_had_route = true;
        self.leg_search = None;
        match result {
            Ok(route) => self.route = Some(route),
            Err(failure) => _ = self.fail(request, failure),
        }
    }

    fn fail(&mut self, request: &LegRequest<impl RayCaster>, failure: TripFailure) -> Leg {
        if let Some(question) = &mut self.question {
            question.from = request.land.to_land(request.from);
        }
        self.route = None;
        self.routing = None;
        self.failure = Some((failure, request.now));
        Leg::Failed(failure)
    }

    pub(super) fn has_route(&self) -> bool {
        self.route.is_some()
    }

    /// How far from the route a leg may end, in metres.
    pub(super) fn tolerance(&self, land: &Land) -> f32 {
        let cell = self.route.as_ref().map_or(0.0, |route| land.cell_size(route.level));
        (cell as f32 / 2.0).clamp(TOLERANCE[0], TOLERANCE[1])
    }

    /// The leg ends within `tolerance` of the point that is `length` metres further along the route.
    pub(super) fn issue_leg(&mut self, leg: Leg, length: f32, tolerance: f32) -> PlanOutcome {
        if let Some(route) = &mut self.route {
            route.start_leg(length, tolerance);
        }
        self.was_off_grid = matches!(leg, Leg::OffGrid(_));
        PlanOutcome::Leg(leg)
    }

    /// Gives a point of a walker's route the ground's height. Where that is unknown, the walker's own must do.
    pub(super) fn on_the_ground(&mut self, request: &LegRequest<impl RayCaster>, point: Vec3) -> Vec3 {
        if request.traveller.flies {
            return point;
        }
        self.ground.at(request.land, point).map_or(point.with_y(request.from.y), |ground| ground.position)
    }

    /// Returns whether the survey has shown that the route along `line` is impassable.
    pub(super) fn learn(
        &mut self,
        request: &LegRequest<impl RayCaster>,
        survey: Survey<impl Fn(Vec3) -> bool>,
        line: &[Vec3],
    ) -> bool {
        let land = request.land;
        if self.barriers.is_empty() {
            let grid_cells = request.grid.map_or(0.0, |grid| GRID_CELLS_IN_BARRIER_CELL * grid.cell_size());
            let route_level = self.route.as_ref().map_or(0, |route| route.level);
            self.barriers.level = route_level.max(land.level_for(BARRIER_CELL.max(grid_cells)));
        }
        let has_new_barriers = self.barriers.learn(land, request.from, survey);
        has_new_barriers && self.barriers.cross(land, line)
            || self.barriers.way_out.is_some() && self.barriers.share_a_cell(land, line)
    }
}
