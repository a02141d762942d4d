//! Timed paths for many agents, of whom no two share a cell, swap places or cross in one step.

mod belief;
mod best_first;
mod convoy;
mod distances;
mod graph;
mod lacam;
mod lessons;
mod local_repair;
mod muster;
mod pibt;
mod policy;
mod polish;
mod reservations;
mod sighted;
mod stepping;
mod view;
mod windowed;
mod world;

use glam::IVec3;
use karst_base::{Cancelled, Progress, SettingError, check_range};

pub use self::convoy::{Convoy, Member, Order};
pub use self::lessons::{Moment, episode};
use self::local_repair::LocalRepair;
pub use self::muster::{Assignment, Wish, muster};
pub use self::policy::Policy;
use self::sighted::Sighted;
use self::stepping::play;
use self::windowed::Windowed;
use self::world::World;
use crate::{Grid, Status};

pub const MAX_AGENTS: usize = 5000;
/// The moves that one unit of effort may look at, and of those, how many may go into shortening a plan.
const WORK_PER_EFFORT: f64 = 30e6;
const POLISH_SHARE: u64 = 8;

/// A vertex for each agent and time.
type Paths = Vec<Vec<graph::Vertex>>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    #[default]
    Lacam,
    Windowed,
    LocalRepair,
    Replan,
    Learned,
    Switching,
}

impl Method {
    pub const ALL: [Self; 6] =
        [Self::Lacam, Self::Windowed, Self::LocalRepair, Self::Replan, Self::Learned, Self::Switching];

    pub fn needs_policy(self) -> bool {
        matches!(self, Self::Learned | Self::Switching)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TeamSettings {
    pub method: Method,
    pub diagonal_moves: bool,
    pub seed: u64,
    /// 0.01 to 100.
    pub effort: f64,
    /// The steps that `Windowed` reserves: 2 to 64.
    pub window: u32,
    /// In cells along each axis: 3 to 32.
    pub sight_radius: i32,
    /// For all but `Lacam`. Without one, it follows from the longest path and the number of agents.
    pub max_steps: Option<u32>,
}

impl Default for TeamSettings {
    fn default() -> Self {
        Self {
            method: Method::default(),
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
pub struct Task {
    pub starts: Vec<IVec3>,
    pub goals: Vec<IVec3>,
    /// The cells of others, who will not move.
    pub fixed: Vec<IVec3>,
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
    Agent(usize, Status),
    #[error("no plan gets all agents to their goals, since some cannot get past each other")]
    Unsolvable,
    #[error("no plan was found within the budget; there may be none, or team_effort is too low")]
    OutOfBudget,
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

impl TeamError {
    pub fn status(&self) -> Status {
        match self {
            Self::Agent(_, status) => *status,
            Self::Counts(..) | Self::Shared { .. } => Status::Conflicting,
            Self::Unsolvable => Status::Unreachable,
            Self::OutOfBudget => Status::OutOfBudget,
            Self::Cancelled(_) => Status::Cancelled,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TeamPlan {
    /// For each agent, a cell for each time step up to its last move. It stays there.
    pub paths: Vec<Vec<IVec3>>,
    pub has_arrived: Vec<bool>,
    /// The moves that were looked at.
    pub work: u64,
}

fn trim(paths: &mut Paths) {
    for path in paths {
        let waits = path.iter().rev().take_while(|vertex| Some(*vertex) == path.last()).count();
        path.truncate(path.len() + 1 - waits);
    }
}

fn plan_in_full(world: &mut World) -> Result<Paths, TeamError> {
    let mut paths = lacam::plan(world)?;
    trim(&mut paths);
    polish::polish(world, &mut paths, world.settings.budget() / POLISH_SHARE)?;
    Ok(paths)
}

/// `settings` have passed their check. Without a `policy`, the methods that need one are RePlan.
pub fn plan_team(
    grid: &Grid,
    task: &Task,
    settings: TeamSettings,
    policy: Option<&Policy>,
    progress: &Progress,
) -> Result<TeamPlan, TeamError> {
    if task.starts.len() != task.goals.len() || task.starts.len() > MAX_AGENTS {
        return Err(TeamError::Counts(task.starts.len(), task.goals.len()));
    }
    let world = &mut World::new(grid, task, settings, progress)?;
    let mut paths = match settings.method {
        Method::Lacam => plan_in_full(world),
        Method::Windowed => play(world, &mut Windowed::default()),
        Method::LocalRepair => play(world, &mut LocalRepair::default()),
        method => {
            let mut sighted = Sighted::new(world, policy.filter(|_| method.needs_policy()), &task.trails);
            play(world, &mut sighted)
        }
    }?;
    trim(&mut paths);
    Ok(TeamPlan {
        has_arrived: paths.iter().zip(&world.goals).map(|(path, goal)| path.last() == Some(goal)).collect(),
        paths: paths
            .iter()
            .map(|path| path.iter().map(|&vertex| world.graph.cell(vertex)).collect())
            .collect(),
        work: world.work,
    })
}
