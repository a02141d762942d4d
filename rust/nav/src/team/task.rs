//! What a team planner is asked, and what it answers.

use glam::IVec3;
use karst_base::Cancelled;

use crate::PathStatus;

pub const MAX_AGENTS: usize = 5000;

#[derive(Clone, Debug, Default)]
pub struct TeamTask {
    pub starts: Vec<IVec3>,
    pub goals: Vec<IVec3>,
    /// The cells of other agents, which will not move.
    pub immobile: Vec<IVec3>,
    /// For some or all agents, cells from which they have looked around before.
    pub trails: Vec<Vec<IVec3>>,
    pub is_walking: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TeamError {
    #[error(
        "there are {0} starts and {1} goals, but there must be as many of each, and at most {MAX_AGENTS}"
    )]
    Counts(usize, usize),
    #[error("agents {first} and {second} have the same {end}")]
    Shared { first: usize, second: usize, end: &'static str },
    #[error("agent {0} has no path even alone")]
    NoPath(usize, PathStatus),
    #[error("no plan gets all agents to their goals, since some cannot get past each other")]
    Unsolvable,
    #[error("no plan was found within the budget; there may be none, or team_effort is too low")]
    OutOfBudget,
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

impl TeamError {
    pub fn status(&self) -> PathStatus {
        match self {
            Self::NoPath(_, status) => *status,
            Self::Counts(..) | Self::Shared { .. } => PathStatus::Conflicting,
            Self::Unsolvable => PathStatus::Unreachable,
            Self::OutOfBudget => PathStatus::OutOfBudget,
            Self::Cancelled(_) => PathStatus::Cancelled,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TeamPlan {
    /// Each agent has a cell for each time step up to its last move, and stays in the last one.
    pub paths: Vec<Vec<IVec3>>,
    pub has_arrived: Vec<bool>,
    /// How many moves were examined.
    pub work: u64,
}
