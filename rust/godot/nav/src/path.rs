//! The `KarstPath` result.

use glam::IVec3;
use godot::prelude::*;
use karst_movement::PathLink;
use karst_nav::{PathStatus, QueryError, QueryResult, QueryStatus, Route};

use karst_scene::convert::ToEngine;
use karst_scene::threads::threads;

use crate::links::link_details;

/// The answer to a `NavGrid3D` query.
#[derive(GodotClass)]
#[class(init, tool)]
pub struct KarstPath {
    /// `STATUS_FOUND`, `STATUS_PARTIAL`, or why there is no path.
    #[var(no_set)]
    #[init(val = Self::STATUS_NOT_BAKED)]
    status: i64,
    /// Global positions from start to goal. Empty when there is no path.
    #[var(no_set)]
    points: PackedVector3Array,
    /// The cost of the way through `get_cells()`, in cells, with weights and climbing. In a team, it is the
    /// number of time steps. `INF` when there is no path.
    #[var(no_set)]
    #[init(val = f64::INFINITY)]
    cost: f64,
    /// How many cells the search took from its queue. In a team, the moves that were looked at for all.
    #[var(no_set)]
    expansions: i64,
    route: Option<Route>,
}

#[threads(any)]
#[godot_api]
impl KarstPath {
    /// The path reaches the goal.
    #[constant]
    const STATUS_FOUND: i64 = 0;
    /// The path leads toward the goal, but the search's budget ended before that.
    #[constant]
    const STATUS_PARTIAL: i64 = 1;
    /// No way joins start and goal, or the agents of a team cannot get past each other.
    #[constant]
    const STATUS_UNREACHABLE: i64 = 2;
    /// The grid has not been baked or loaded.
    #[constant]
    const STATUS_NOT_BAKED: i64 = 3;
    /// The start or the goal is outside the grid's box.
    #[constant]
    const STATUS_OUTSIDE: i64 = 4;
    /// The start is in a solid cell, and no free one is near.
    #[constant]
    const STATUS_START_BLOCKED: i64 = 5;
    /// The goal is in a solid cell, and no free one is near.
    #[constant]
    const STATUS_GOAL_BLOCKED: i64 = 6;
    /// The search reached its memory limit, or that for a team used up `team_effort`.
    #[constant]
    const STATUS_OUT_OF_BUDGET: i64 = 7;
    /// A property of the grid, or the radius, has a value that cannot be used.
    #[constant]
    const STATUS_INVALID_SETTINGS: i64 = 8;
    /// The query was cancelled.
    #[constant]
    const STATUS_CANCELLED: i64 = 9;
    /// Two agents of a team have the same start or the same goal.
    #[constant]
    const STATUS_CONFLICTING: i64 = 10;

    /// The stretches that are links, in order. Each leads from `points[index]` to the next point, and has an `index`,
    /// a `kind` ("link", "drop" or "jump"), a `link_entry_position`, a `link_exit_position`, and an `owner`, which is
    /// the `NavigationLink3D` or null.
    #[func]
    fn get_links(&self) -> Array<VarDictionary> {
        let Some(route) = &self.route else { return Array::new() };
        let describe = |&PathLink { start, kind }: &PathLink| {
            let mut details = link_details(kind, [route.points[start], route.points[start + 1]]);
            details.set("index", start as i64);
            details
        };
        route.links.iter().map(describe).collect()
    }

    /// Every cell from start to goal, each a legal move or a link from the one before.
    #[func]
    fn get_cells(&self) -> Array<Vector3i> {
        self.cell_array(|route| &route.cells)
    }

    /// The cells that the search expanded, in order, if the grid's `records_searches` was on.
    #[func]
    fn get_searched_cells(&self) -> Array<Vector3i> {
        self.cell_array(|route| &route.searched)
    }
}

impl KarstPath {
    pub fn from_result(result: QueryResult) -> Gd<Self> {
        let route = result.as_ref().ok();
        Gd::from_object(Self {
            status: Self::status_code(result.as_ref().map(|route| route.status).map_err(|error| *error)),
            points: route.map(points_of).unwrap_or_default(),
            cost: route.map_or(f64::INFINITY, |route| route.cost),
            expansions: route.map_or(0, |route| route.expansions as i64),
            route: result.ok(),
        })
    }

    pub fn route(&self) -> Option<&Route> {
        self.route.as_ref()
    }

    /// Returns the `STATUS_` constant that scripts see.
    pub fn status_code(status: QueryStatus) -> i64 {
        match status {
            Ok(PathStatus::Found) => Self::STATUS_FOUND,
            Ok(PathStatus::Partial) => Self::STATUS_PARTIAL,
            Ok(PathStatus::Unreachable) => Self::STATUS_UNREACHABLE,
            Ok(PathStatus::Outside) => Self::STATUS_OUTSIDE,
            Ok(PathStatus::StartBlocked) => Self::STATUS_START_BLOCKED,
            Ok(PathStatus::GoalBlocked) => Self::STATUS_GOAL_BLOCKED,
            Ok(PathStatus::OutOfBudget) => Self::STATUS_OUT_OF_BUDGET,
            Ok(PathStatus::Conflicting) => Self::STATUS_CONFLICTING,
            Ok(PathStatus::Cancelled) => Self::STATUS_CANCELLED,
            Err(QueryError::NotBaked) => Self::STATUS_NOT_BAKED,
            Err(QueryError::InvalidSettings) => Self::STATUS_INVALID_SETTINGS,
        }
    }

    fn cell_array(&self, part: fn(&Route) -> &Vec<IVec3>) -> Array<Vector3i> {
        self.route.iter().flat_map(part).map(|cell| cell.engine()).collect()
    }
}

pub fn points_of(route: &Route) -> PackedVector3Array {
    route.points.iter().map(|point| point.engine()).collect()
}
