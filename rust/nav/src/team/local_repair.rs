//! Local Repair A*: each agent follows its own path, and plans again around its neighbours when one is in the way.

use super::best_first::AStar;
use super::graph::{STEP_COST, Vertex};
use super::problem::TeamProblem;
use super::stepping::{StepPlanner, occupants};

const MAX_DETOUR_EXPANSIONS: usize = 300;
const MAX_AGITATION: u32 = 16;

#[derive(Clone, Default)]
struct AgentState {
    /// A path around the agent's neighbours, with the next vertex last. After it, the agent descends its
    /// distance table.
    detour: Vec<Vertex>,
    proposal: Option<Vertex>,
    /// Agitation guards against livelock. Each repair raises it, and the higher it is, the more often the
    /// agent moves at random.
    agitation: u32,
    best_distance: u32,
    is_asked_to_move: bool,
}

#[derive(Default)]
pub struct LocalRepair {
    agents: Vec<AgentState>,
    search: AStar<Vertex>,
}

impl StepPlanner for LocalRepair {
    fn propose_moves(&mut self, problem: &mut TeamProblem, positions: &[Vertex]) -> Vec<Vertex> {
        self.agents.resize(positions.len(), AgentState { best_distance: u32::MAX, ..AgentState::default() });
        let occupants = occupants(positions);
        let mut options = Vec::new();
        let proposal = |(agent, &here): (usize, &Vertex)| {
            let mut state = std::mem::take(&mut self.agents[agent]);
            let distance = problem.distance(agent, here);
            if distance < state.best_distance {
                state.best_distance = distance;
                state.agitation = 0;
            }
            problem.graph.moves_from(here, &mut options);
            problem.shuffle(&mut options);
            problem.work += options.len() as u64;
            let best = options
                .iter()
                .min_by_key(|(to, cost)| problem.distance(agent, *to) + cost)
                .map_or(here, |best| best.0);
            let was_stopped = state.proposal.is_some_and(|proposal| proposal != here);
            let mut next = state.detour.pop().filter(|_| !was_stopped).unwrap_or(if distance == 0 {
                here
            } else {
                best
            });
            let blocker = occupants.get(&next).copied().filter(|&other| other != agent);
            let is_asked_to_move = std::mem::take(&mut state.is_asked_to_move);
            if blocker.is_some() || was_stopped || is_asked_to_move {
                state.agitation = (state.agitation + 1).min(MAX_AGITATION);
                let (taken, free): (Vec<_>, Vec<_>) = options
                    .iter()
                    .map(|option| option.0)
                    .partition(|to| *to != here && occupants.contains_key(to));
                let moves_randomly = is_asked_to_move
                    || problem.random_below(2 * MAX_AGITATION as usize) < state.agitation as usize;
                state.detour =
                    if moves_randomly { Vec::new() } else { self.detour(problem, agent, here, &taken) };
                next = state.detour.pop().unwrap_or(free[0]);
                // Without this, an agent whose goal is in a doorway would block it for good.
                if let Some(other) = blocker
                    && state.agitation > 3
                {
                    self.agents[other].is_asked_to_move = true;
                }
            }
            state.proposal = Some(next);
            self.agents[agent] = state;
            next
        };
        positions.iter().enumerate().map(proposal).collect()
    }
}

impl LocalRepair {
    /// Returns a path that ends once the agent is past its neighbours, or an empty one if none is found.
    fn detour(
        &mut self,
        problem: &mut TeamProblem,
        agent: usize,
        here: Vertex,
        taken: &[Vertex],
    ) -> Vec<Vertex> {
        let past = problem.distance(agent, here).saturating_sub(2 * STEP_COST);
        let mut options = Vec::new();
        self.search.start(here);
        for _ in 0..MAX_DETOUR_EXPANSIONS {
            let Some((vertex, cost)) = self.search.pop() else { break };
            if problem.distance(agent, vertex) <= past {
                return self.search.path_to_start().filter(|vertex| *vertex != here).collect();
            }
            problem.graph.moves_from(vertex, &mut options);
            problem.work += options.len() as u64;
            for &(next, length) in options.iter().filter(|option| !taken.contains(&option.0)) {
                self.search.relax(next, cost + length, || problem.distance(agent, next));
            }
        }
        Vec::new()
    }
}
