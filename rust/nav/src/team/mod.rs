//! Timed paths for many agents, of whom no two share a cell, swap places or cross in one step.

mod assignment;
mod best_first;
mod convoy;
mod distances;
mod graph;
mod known_map;
mod lacam;
mod lns;
mod local_repair;
mod observation;
mod partial_sight;
mod pibt;
mod policy;
mod problem;
mod reservations;
mod stepping;
mod training;
mod windowed;

use glam::IVec3;
use karst_base::{Cancelled, Progress, SettingError, check_range};

pub use self::assignment::{Assignment, MemberRequest, assign_and_plan};
pub use self::convoy::{Convoy, ConvoyMember, MoveOrder};
use self::local_repair::LocalRepair;
use self::partial_sight::PartialSight;
pub use self::policy::Policy;
use self::problem::TeamProblem;
use self::stepping::simulate;
pub use self::training::{TrainingStep, record_episode};
use self::windowed::Windowed;
use crate::{PathStatus, SearchGrid};

pub const MAX_AGENTS: usize = 5000;
/// One unit of effort may examine this many moves. The budget divided by `LNS_BUDGET_DIVISOR` may go into
/// shortening a plan.
const WORK_PER_EFFORT: f64 = 30e6;
const LNS_BUDGET_DIVISOR: u64 = 8;

/// A vertex for each agent and time step.
type VertexPaths = Vec<Vec<graph::Vertex>>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TeamAlgorithm {
    #[default]
    Lacam,
    Windowed,
    LocalRepair,
    Replan,
    Learned,
    Switching,
}

impl TeamAlgorithm {
    pub const ALL: [Self; 6] =
        [Self::Lacam, Self::Windowed, Self::LocalRepair, Self::Replan, Self::Learned, Self::Switching];

    pub fn needs_policy(self) -> bool {
        matches!(self, Self::Learned | Self::Switching)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TeamSettings {
    pub algorithm: TeamAlgorithm,
    pub diagonal_moves: bool,
    pub seed: u64,
    /// The factor on the work budget, from 0.01 to 100.
    pub effort: f64,
    /// How many steps `Windowed` reserves, from 2 to 64.
    pub window: u32,
    /// How many cells an agent with partial sight sees along each axis, from 3 to 32.
    pub sight_radius: i32,
    /// The step limit of every algorithm but `Lacam`. The default follows from the longest path and the
    /// number of agents.
    pub max_steps: Option<u32>,
}

impl Default for TeamSettings {
    fn default() -> Self {
        Self {
            algorithm: TeamAlgorithm::default(),
            diagonal_moves: true,
            seed: 0,
            effort: 1.0,
            window: 16,
            sight_radius: 5,
            max_steps: None,
        }
    }
}

impl TeamSettings {
    pub fn check(self) -> Result<Self, SettingError> {
        check_range("team_effort", self.effort, 0.01..=100.0)?;
        check_range("team_window", self.window, 2..=64)?;
        check_range("team_sight_radius", self.sight_radius, 3..=32)?;
        Ok(self)
    }

    fn budget(&self) -> u64 {
        (self.effort * WORK_PER_EFFORT) as u64
    }
}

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

fn trim_final_waits(paths: &mut VertexPaths) {
    for path in paths {
        let waits = path.iter().rev().take_while(|vertex| Some(*vertex) == path.last()).count();
        path.truncate(path.len() + 1 - waits);
    }
}

fn plan_with_lacam(problem: &mut TeamProblem) -> Result<VertexPaths, TeamError> {
    let mut paths = lacam::plan(problem)?;
    trim_final_waits(&mut paths);
    lns::shorten_plan(problem, &mut paths, problem.settings.budget() / LNS_BUDGET_DIVISOR)?;
    Ok(paths)
}

/// Plans collision-free paths. `settings` must have passed their check. Without a `policy`, the algorithms
/// that need one fall back to RePlan.
pub fn plan_team(
    grid: &SearchGrid,
    task: &TeamTask,
    settings: TeamSettings,
    policy: Option<&Policy>,
    progress: &Progress,
) -> Result<TeamPlan, TeamError> {
    if task.starts.len() != task.goals.len() || task.starts.len() > MAX_AGENTS {
        return Err(TeamError::Counts(task.starts.len(), task.goals.len()));
    }
    let problem = &mut TeamProblem::new(grid, task, settings, progress)?;
    let mut paths = match settings.algorithm {
        TeamAlgorithm::Lacam => plan_with_lacam(problem),
        TeamAlgorithm::Windowed => simulate(problem, &mut Windowed::default()),
        TeamAlgorithm::LocalRepair => simulate(problem, &mut LocalRepair::default()),
        algorithm => {
            let mut partial_sight =
                PartialSight::new(problem, policy.filter(|_| algorithm.needs_policy()), &task.trails);
            simulate(problem, &mut partial_sight)
        }
    }?;
    trim_final_waits(&mut paths);
    Ok(TeamPlan {
        has_arrived: paths.iter().zip(&problem.goals).map(|(path, goal)| path.last() == Some(goal)).collect(),
        paths: paths
            .iter()
            .map(|path| path.iter().map(|&vertex| problem.graph.cell(vertex)).collect())
            .collect(),
        work: problem.work,
    })
}
