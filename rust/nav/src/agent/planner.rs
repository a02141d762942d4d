//! Plans one body's routes on a grid, a segment at a time where the grid asks for that.

use glam::Vec3;
use karst_movement::{Path, PathResult, RouteCheck};

use super::grid::AgentGrid;
use crate::{Continuation, PathStatus, QueryError, QueryResult, QueryStatus, Route};

const MAX_BUDGET_DOUBLINGS: u32 = 32;

/// The last route that was planned for the body.
struct PlannedRoute {
    result: QueryResult,
    grid_id: u64,
    start: Vec3,
    continues: bool,
    /// Where a moving box was, if the goal lay beyond it. The route then ends at its border only for now.
    box_position: Option<Vec3>,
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
}

impl GridPlanner {
    pub fn for_agent() -> Self {
        Self { is_for_agent: true, ..Self::default() }
    }

    pub fn forget_route(&mut self) {
        self.last = None;
    }

    pub fn status(&self) -> Option<QueryStatus> {
        self.last.as_ref().map(|last| last.result.as_ref().map(|route| route.status).map_err(|error| *error))
    }

    /// Returns the [`AgentGrid::id`] of the grid that the last route was planned on.
    pub fn grid_id(&self) -> Option<u64> {
        self.last.as_ref().map(|last| last.grid_id)
    }

    pub(super) fn find_path(&self, grid: &mut impl AgentGrid, from: Vec3, to: Vec3) -> PathResult {
        self.path_result(&grid.plan_path(from, to), false)
    }

    pub(super) fn plan_route(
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
        // A budget too small to see past an obstacle leads nowhere, so it is doubled until it does.
        if last.is_some_and(|last| last.continues && last.start == from) {
            self.budget_doublings = (self.budget_doublings + 1).min(MAX_BUDGET_DOUBLINGS);
        }
        let coarse = last_route.map_or(&[][..], |route| &route.coarse);
        let result =
            grid.plan_segment(from, to, Continuation { coarse, budget_doublings: self.budget_doublings });
        let path_result = self.path_result(&result, box_position.is_some());
        self.last = Some(PlannedRoute { result, grid_id: grid.id(), start: from, continues, box_position });
        path_result
    }

    pub(super) fn check_route(&self, grid: &mut impl AgentGrid, next: usize) -> RouteCheck {
        let Some(PlannedRoute { result: Ok(route), box_position, grid_id, .. }) = &self.last else {
            return RouteCheck::Outdated;
        };
        if !self.is_for_agent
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
