//! Runs the team planner that the settings choose.

use karst_base::Progress;

use super::graph::VertexPaths;
use super::local_repair::LocalRepair;
use super::partial_sight::PartialSight;
use super::problem::TeamProblem;
use super::stepping::simulate;
use super::windowed::Windowed;
use super::{MAX_AGENTS, Policy, TeamAlgorithm, TeamError, TeamPlan, TeamSettings, TeamTask, lacam, lns};
use crate::SearchGrid;

/// The budget divided by this may go into shortening LaCAM's plan.
const LNS_BUDGET_DIVISOR: u64 = 8;

fn trim_final_waits(paths: &mut VertexPaths) {
    for path in paths {
        let waits = path.iter().rev().take_while(|vertex| Some(*vertex) == path.last()).count();
        path.truncate(path.len() + 1 - waits);
    }
}

pub(super) fn plan_with_lacam(problem: &mut TeamProblem) -> Result<VertexPaths, TeamError> {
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
        algorithm @ (TeamAlgorithm::Replan | TeamAlgorithm::Learned | TeamAlgorithm::Switching) => {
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
