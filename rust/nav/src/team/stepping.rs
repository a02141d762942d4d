//! Runs a planner that decides one step at a time, and cancels the moves that would collide.

use rustc_hash::{FxHashMap, FxHashSet};

use super::TeamError;
use super::graph::{STEP_COST, Vertex, VertexPaths};
use super::problem::TeamProblem;

/// This limits the total length of all paths.
const MAX_CELLS: usize = 8 << 20;

pub trait StepPlanner {
    /// Returns the vertex that each agent wants next, which is its own or a neighbour.
    fn propose_moves(&mut self, problem: &mut TeamProblem, positions: &[Vertex]) -> Vec<Vertex>;
}

pub fn occupants(positions: &[Vertex]) -> FxHashMap<Vertex, usize> {
    positions.iter().copied().zip(0..).collect()
}

/// Steps until all agents are at their goals, or the steps or the budget run out.
pub fn simulate(problem: &mut TeamProblem, planner: &mut dyn StepPlanner) -> Result<VertexPaths, TeamError> {
    let mut positions = problem.starts.clone();
    let longest = (0..positions.len())
        .map(|agent| problem.distance(agent, positions[agent]) / STEP_COST)
        .max()
        .unwrap_or(0) as usize;
    let limit =
        problem.settings.max_steps.map_or(64 + 4 * longest + 2 * positions.len(), |steps| steps as usize);
    let mut paths: VertexPaths = positions.iter().map(|&place| vec![place]).collect();
    for _ in 0..limit.min(MAX_CELLS / positions.len().max(1)) {
        if positions == problem.goals || !problem.has_budget_left()? {
            break;
        }
        let proposals = planner.propose_moves(problem, &positions);
        positions = resolve_conflicts(problem, &positions, proposals);
        paths.iter_mut().zip(&positions).for_each(|(path, &place)| path.push(place));
    }
    Ok(paths)
}

/// When several agents want one vertex or midpoint, a random one gets it. An agent that is stopped also
/// stops those that follow it.
fn resolve_conflicts(problem: &mut TeamProblem, positions: &[Vertex], mut next: Vec<Vertex>) -> Vec<Vertex> {
    let mut entering = FxHashMap::default();
    let mut midpoints = FxHashSet::default();
    let mut stopped = Vec::new();
    let first = problem.random_below(positions.len());
    for agent in (first..positions.len()).chain(0..first) {
        let to = next[agent];
        if to != positions[agent]
            && !entering.contains_key(&to)
            && midpoints.insert(problem.graph.move_midpoint(positions[agent], to))
        {
            entering.insert(to, agent);
        } else {
            stopped.push(agent);
        }
    }
    while let Some(agent) = stopped.pop() {
        next[agent] = positions[agent];
        stopped.extend(entering.remove(&positions[agent]));
    }
    next
}
