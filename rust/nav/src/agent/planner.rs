//! Plans one body's routes on a grid, a segment at a time where the grid asks for that.

use glam::Vec3;
use karst_movement::{LateAnswer, Path, PathResult, RayCaster, RouteCheck};

use super::grid::AgentGrid;
use super::search_queue::SearchTicket;
use crate::far::{FarTrip, Leg};
use crate::{Continuation, PathStatus, QueryError, QueryResult, QueryStatus, Route};

const MAX_BUDGET_DOUBLINGS: u32 = 32;
/// Beyond a following box, rays can answer a question about a place within this many metres.
const MAX_PROBED_DISTANCE: f32 = 64.0;
/// A far trip that has failed is asked again once in this many ticks, since the grid does not see what may mend it.
const FAR_RETRY_TICKS: u64 = 30;
/// A search on a worker is of no use once one of its ends has moved by this many metres.
const MAX_DRIFT: f32 = 4.0;
/// A far goal may move by this share of its distance.
const GOAL_DRIFT_SHARE: f32 = 0.25;

/// The last route that was planned for the body.
struct PlannedRoute {
    result: QueryResult,
    grid_id: u64,
    start: Vec3,
    continues: bool,
    /// Where a moving box was, if the goal lay beyond it. The route then ends at its border only for now.
    box_position: Option<Vec3>,
}

/// A search on a worker, and what it was asked.
struct PendingSearch {
    ticket: SearchTicket,
    grid_id: u64,
    revision: u64,
    grid_position: Vec3,
    ends: [Vec3; 2],
}

impl PendingSearch {
    fn start(grid: &mut impl AgentGrid, ends: [Vec3; 2], continuation: Continuation) -> Option<Self> {
        let ticket = grid.start_search(ends[0], ends[1], continuation)?;
        Some(Self {
            ticket,
            grid_id: grid.id(),
            revision: grid.revision(),
            grid_position: grid.position(),
            ends,
        })
    }

    /// A body goes on along its old path meanwhile, and its goal may move too.
    fn still_serves(&self, grid: &impl AgentGrid, from: Vec3, to: Vec3) -> bool {
        self.grid_id == grid.id()
            && self.grid_position == grid.position()
            && self.ends[0].distance(from) <= MAX_DRIFT
            && self.ends[1].distance(to) <= MAX_DRIFT.max(GOAL_DRIFT_SHARE * from.distance(to))
    }
}

/// The default is that of a character.
#[derive(Default)]
pub struct GridPlanner {
    /// An agent waits for a bake, and keeps its path for as long as that is open. A character goes on without a map,
    /// and plans again after any change, which may have opened a shorter way.
    is_for_agent: bool,
    last: Option<PlannedRoute>,
    /// How many times the grid's expansion budget is doubled. This outlasts a path, or a moving goal would lead the
    /// body back into each dead end.
    budget_doublings: u32,
    far_trip: Box<FarTrip>,
    /// The last route is a leg of the far trip that the grid did not plan.
    is_off_grid: bool,
    ticks_since_far_failure: Option<u64>,
    search: Option<PendingSearch>,
    /// This is set if a worker planned the last route.
    late_answer: Option<LateAnswer>,
}

impl GridPlanner {
    pub fn for_agent() -> Self {
        Self { is_for_agent: true, ..Self::default() }
    }

    pub fn forget_route(&mut self) {
        self.last = None;
    }

    /// Forgets all but the searches under way, which would never end if a moving goal began them anew.
    pub fn reset(&mut self) {
        *self = Self {
            is_for_agent: self.is_for_agent,
            far_trip: std::mem::take(&mut self.far_trip),
            search: self.search.take(),
            ..Self::default()
        };
    }

    pub(super) fn is_off_grid(&self) -> bool {
        self.is_off_grid
    }

    /// Grows from time to time while a far trip has failed. Call it once in a tick.
    pub(super) fn count_retries(&mut self) -> u64 {
        self.ticks_since_far_failure = self.ticks_since_far_failure.map(|ticks| ticks + 1);
        self.ticks_since_far_failure.map_or(0, |ticks| ticks / FAR_RETRY_TICKS)
    }

    pub fn status(&self) -> Option<QueryStatus> {
        if self.is_searching() {
            return Some(Ok(PathStatus::Partial));
        }
        self.last.as_ref().map(|last| last.result.as_ref().map(|route| route.status).map_err(|error| *error))
    }

    pub(super) fn is_searching(&self) -> bool {
        self.search.is_some()
    }

    pub(super) fn late_answer(&self) -> Option<LateAnswer> {
        self.late_answer
    }

    /// Returns the [`AgentGrid::id`] of the grid that the last route was planned on.
    pub fn grid_id(&self) -> Option<u64> {
        self.last.as_ref().map(|last| last.grid_id)
    }

    /// `plan` is [`AgentGrid::plan_path`] or [`AgentGrid::plan_ends`].
    pub(super) fn find_path<G: AgentGrid>(
        &self,
        grid: &mut G,
        from: Vec3,
        to: Vec3,
        plan: fn(&mut G, Vec3, Vec3) -> QueryResult,
    ) -> PathResult {
        if !to.is_finite() || !grid.is_beyond_moving_box(from) && !grid.is_beyond_moving_box(to) {
            self.path_result(&plan(grid, from, to), false)
        } else if from.distance(to) <= MAX_PROBED_DISTANCE {
            PathResult::NoMap
        } else {
            PathResult::Unreachable(PathStatus::Outside.message())
        }
    }

    pub(super) fn plan_route(
        &mut self,
        grid: &mut impl AgentGrid,
        rays: &mut impl RayCaster,
        from: Vec3,
        to: Vec3,
        continues: bool,
    ) -> PathResult {
        let leg = grid.next_leg(&mut self.far_trip, rays, from, to);
        self.is_off_grid = matches!(leg, Leg::OffGrid(_));
        self.ticks_since_far_failure = matches!(leg, Leg::Failed(_)).then_some(0);
        self.late_answer = None;
        if !matches!(leg, Leg::ToGoal | Leg::OnGrid(_)) {
            self.search = None;
        }
        let (status, path_result) = match leg {
            Leg::ToGoal => return self.plan_on_grid(grid, from, to, continues),
            Leg::OnGrid(end) => return self.plan_leg(grid, from, end, continues),
            Leg::OffGrid(path) if !path.is_partial => (PathStatus::Found, PathResult::Found(path)),
            Leg::OffGrid(path) => (PathStatus::Partial, PathResult::Found(path)),
            Leg::Pending => (PathStatus::Partial, PathResult::Pending),
            Leg::Failed(failure) => (PathStatus::Unreachable, PathResult::Unreachable(failure.message())),
        };
        let result = Ok(Route::failed(status));
        self.last = Some(PlannedRoute {
            result,
            grid_id: grid.id(),
            start: from,
            continues: false,
            box_position: None,
        });
        path_result
    }

    /// The route ends before the goal, and holds only until the box moves.
    fn plan_leg(&mut self, grid: &mut impl AgentGrid, from: Vec3, end: Vec3, continues: bool) -> PathResult {
        let mut path_result = self.plan_on_grid(grid, from, end, continues);
        self.late_answer = None;
        if let (PathResult::Found(path), Some(PlannedRoute { result: Ok(route), box_position, .. })) =
            (&mut path_result, &mut self.last)
        {
            path.is_partial = true;
            route.status = PathStatus::Partial;
            // The next leg has another end.
            route.coarse.clear();
            *box_position = Some(grid.position());
        }
        path_result
    }

    fn plan_on_grid(
        &mut self,
        grid: &mut impl AgentGrid,
        from: Vec3,
        to: Vec3,
        continues: bool,
    ) -> PathResult {
        let last = self.last.as_ref().filter(|_| continues);
        let last_route = last.and_then(|last| last.result.as_ref().ok());
        let box_position = grid.is_beyond_moving_box(to).then(|| grid.position());
        let is_at_border = last_route.is_some_and(|route| route.status == PathStatus::Found);
        if is_at_border && last.is_some_and(|last| last.box_position == box_position) {
            return PathResult::Pending;
        }
        self.search.take_if(|search| !search.still_serves(grid, from, to));
        let result = if let Some(search) = self.search.take() {
            let Some(route) = grid.take_search(&search.ticket) else {
                self.search = Some(search);
                return PathResult::Pending;
            };
            if search.revision != grid.revision() && route.has_path() && !grid.is_route_open(&route, 0) {
                return PathResult::Pending;
            }
            self.late_answer = Some(LateAnswer {
                goal: search.ends[1],
                is_of_older_map: search.revision != grid.revision(),
            });
            Ok(route)
        } else {
            // A budget too small to see past an obstacle leads nowhere, so it is doubled until it does.
            if last.is_some_and(|last| last.continues && last.start == from) {
                self.budget_doublings = (self.budget_doublings + 1).min(MAX_BUDGET_DOUBLINGS);
            }
            let coarse = last_route.map_or(&[][..], |route| &route.coarse);
            let continuation = Continuation { coarse, budget_doublings: self.budget_doublings };
            self.search = PendingSearch::start(grid, [from, to], continuation);
            if self.search.is_some() {
                return PathResult::Pending;
            }
            grid.plan_segment(from, to, continuation)
        };
        if grid.expects_new_cells() && result.as_ref().is_ok_and(|route| !route.has_path()) {
            return PathResult::Pending;
        }
        let path_result = self.path_result(&result, box_position.is_some());
        self.last = Some(PlannedRoute { result, grid_id: grid.id(), start: from, continues, box_position });
        path_result
    }

    pub(super) fn check_route(&self, grid: &mut impl AgentGrid, next: usize) -> RouteCheck {
        let Some(PlannedRoute { result: Ok(route), box_position, grid_id, .. }) = &self.last else {
            return RouteCheck::Outdated;
        };
        if self.is_off_grid && *grid_id == grid.id() {
            RouteCheck::Open
        } else if !self.is_for_agent
            || self.ticks_since_far_failure.is_some()
            || *grid_id != grid.id()
            || box_position.is_some_and(|position| position != grid.position())
        {
            RouteCheck::Outdated
        } else if grid.is_route_open(route, next) {
            RouteCheck::Open
        } else {
            RouteCheck::Cut
        }
    }

    fn path_result(&self, result: &QueryResult, ends_at_border: bool) -> PathResult {
        match result {
            Ok(route) if route.has_path() => PathResult::Found(path_of(route, ends_at_border)),
            Ok(route) => PathResult::Unreachable(route.status.message()),
            // A query that was refused is cheap to repeat, and its cause may have been put right.
            Err(_) if self.is_for_agent => PathResult::Pending,
            Err(QueryError::NotBaked) => PathResult::NoMap,
            Err(QueryError::InvalidSettings) => PathResult::Unreachable(INVALID_SETTINGS),
        }
    }
}

pub(super) const INVALID_SETTINGS: &str =
    "the grid cannot use a setting or the radius; see its get_last_error()";

fn path_of(route: &Route, ends_at_border: bool) -> Path {
    Path {
        points: route.points.iter().map(|point| point.as_vec3()).collect(),
        links: route.links.clone(),
        is_partial: ends_at_border || route.status == PathStatus::Partial,
        is_cut_off: false,
    }
}
