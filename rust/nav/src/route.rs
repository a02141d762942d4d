//! The answer to a query.

use glam::{DVec3, IVec3};
use karst_movement::PathLink;

use crate::links::CellLink;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PathStatus {
    Found,
    /// The path leads toward the goal, but ends before it.
    Partial,
    Unreachable,
    /// The start or the goal is not in the box.
    Outside,
    StartBlocked,
    GoalBlocked,
    /// The search reached its memory limit.
    OutOfBudget,
    Cancelled,
    /// Two agents have one start or one goal.
    Conflicting,
}

impl PathStatus {
    /// Says why there is no complete path. It is empty for `Found`.
    pub fn message(self) -> &'static str {
        match self {
            Self::Found => "",
            Self::Partial => "the path ends before the goal",
            Self::Unreachable => "no way leads from the start to the goal",
            Self::Outside => "the start or the goal is outside the grid's box",
            Self::StartBlocked => "the start is in solid space",
            Self::GoalBlocked => "the goal is in solid space",
            Self::OutOfBudget => "the search reached its memory limit; raise cell_size",
            Self::Conflicting => "two agents have the same start or goal",
            Self::Cancelled => "the query was cancelled",
        }
    }
}

/// Why a query never got as far as a search.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum QueryError {
    NotBaked,
    InvalidSettings,
}

pub type QueryResult = Result<Route, QueryError>;

/// A [`QueryResult`] without its path.
pub type QueryStatus = Result<PathStatus, QueryError>;

#[derive(Clone, Debug, PartialEq)]
pub struct Route {
    pub status: PathStatus,
    /// Every cell on the way, each a legal move or a link from the one before.
    pub cells: Vec<IVec3>,
    /// The path in world space. A search over cells alone leaves this empty.
    pub points: Vec<DVec3>,
    /// The stretches of `points` that are links, in order.
    pub links: Vec<PathLink>,
    /// The cost of the path through `cells`, in cells. It is infinite when there is no path.
    pub cost: f64,
    pub expansions: u64,
    /// The expanded cells in order, if they were asked for.
    pub searched: Vec<IVec3>,
    /// What is left of PRA*'s coarse route after the segment in `cells`.
    pub coarse: Vec<IVec3>,
    /// For each point, the position in cells that lines of sight were tested from. A point that leads out of
    /// a solid cell has none.
    pub(crate) anchors: Vec<Option<DVec3>>,
    /// Each link that is taken, with the index in `cells` where it starts.
    pub(crate) crossings: Vec<(usize, CellLink)>,
    /// How far the box had scrolled when the route was planned, in cells.
    pub(crate) box_origin: IVec3,
}

impl Route {
    pub fn failed(status: PathStatus) -> Self {
        Self {
            status,
            cells: Vec::new(),
            points: Vec::new(),
            links: Vec::new(),
            cost: f64::INFINITY,
            expansions: 0,
            searched: Vec::new(),
            coarse: Vec::new(),
            anchors: Vec::new(),
            crossings: Vec::new(),
            box_origin: IVec3::ZERO,
        }
    }

    pub fn has_path(&self) -> bool {
        matches!(self.status, PathStatus::Found | PathStatus::Partial)
    }
}
