//! The answer to a query.

use glam::{DVec3, IVec3};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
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

#[derive(Clone, Debug, PartialEq)]
pub struct Route {
    pub status: Status,
    /// Every cell on the way, each a legal move from the one before.
    pub cells: Vec<IVec3>,
    /// In world space. A bare search leaves them empty.
    pub points: Vec<DVec3>,
    /// That of the way through `cells`, in cells; infinite when there is none.
    pub cost: f64,
    pub expansions: u64,
    /// The expanded cells in order, if they were asked for.
    pub searched: Vec<IVec3>,
    /// What is left of a coarse route after the stretch in `cells`.
    pub coarse: Vec<IVec3>,
    /// For each point, the place in cells that sight lines were drawn to. A point that leads out of
    /// a solid cell has none.
    pub(crate) anchors: Vec<Option<DVec3>>,
}

impl Route {
    pub fn failed(status: Status) -> Self {
        Self {
            status,
            cells: Vec::new(),
            points: Vec::new(),
            cost: f64::INFINITY,
            expansions: 0,
            searched: Vec::new(),
            coarse: Vec::new(),
            anchors: Vec::new(),
        }
    }

    pub fn has_path(&self) -> bool {
        matches!(self.status, Status::Found | Status::Partial)
    }
}
