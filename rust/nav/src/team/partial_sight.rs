//! Agents who see only what is near, after Skrynnik, Andreychuk, Yakovlev and Panov, "When to Switch" (2024).

use glam::IVec3;
use karst_neural::softmax;
use rustc_hash::FxHashSet;

use super::graph::{CellGraph, Vertex, pack};
use super::known_map::SearchScratch;
use super::observation::{FEATURES, Observation, Sighting};
use super::problem::TeamProblem;
use super::stepping::StepPlanner;
use super::{Policy, TeamAlgorithm};

/// Switching uses the policy when at least this many other agents are within two cells.
const CROWD_SIZE: usize = 2;

/// One choice of the policy, for training.
pub struct Decision {
    /// The candidate moves. The first is to wait.
    pub moves: Vec<Vertex>,
    pub rows: Vec<f32>,
    pub chosen: usize,
}

pub struct PartialSight<'a> {
    policy: Option<&'a Policy>,
    observations: Vec<Observation>,
    scratch: SearchScratch,
    pub proposals: Vec<Vertex>,
    /// The decision of the last step, for each agent that used the policy.
    pub decisions: Vec<Option<Decision>>,
}

impl<'a> PartialSight<'a> {
    /// `trails` has, for some or all agents, cells from which they have looked before.
    pub fn new(problem: &TeamProblem, policy: Option<&'a Policy>, trails: &[Vec<IVec3>]) -> Self {
        let mut observations: Vec<_> = problem
            .starts
            .iter()
            .zip(&problem.goals)
            .map(|(&start, &goal)| Observation::new(&problem.graph, start, goal))
            .collect();
        for (observation, trail) in observations.iter_mut().zip(trails) {
            let inside = trail.iter().filter(|cell| problem.graph.tree.contains(**cell));
            inside.for_each(|&cell| {
                observation.known_map.observe_cells(&problem.graph, cell, problem.settings.sight_radius)
            });
        }
        Self {
            policy,
            observations,
            scratch: SearchScratch::default(),
            proposals: problem.starts.clone(),
            decisions: Vec::new(),
        }
    }

    fn observe(&mut self, problem: &mut TeamProblem, agent: usize, positions: &[Vertex], seen: Vec<usize>) {
        let observation = &mut self.observations[agent];
        let graph = &mut problem.graph;
        let radius = problem.settings.sight_radius;
        let here = positions[agent];
        let own = graph.cell(here);
        let sighting = |other: usize| {
            let vertex = positions[other];
            let cell = graph.cell(positions[other]);
            let before = observation
                .others
                .binary_search_by_key(&other, |known| known.agent)
                .ok()
                .map(|index| observation.others[index]);
            let last_move = before.map_or(IVec3::ZERO, |before| cell - graph.cell(before.vertex));
            let steps_standing =
                before.filter(|before| before.vertex == vertex).map_or(0, |before| before.steps_standing + 1);
            Sighting { agent: other, vertex, offset: cell - own, last_move, steps_standing }
        };
        observation.others = seen.into_iter().map(sighting).collect();
        observation.trail.rotate_right(1);
        observation.trail[0] = here;
        observation.was_stopped = self.proposals[agent] != here;
        observation.direct_move = here;
        observation.detour = Some((here, 0));
        self.scratch.work += 1 + observation.others.len() as u64;
        observation.known_map.observe_cells(graph, own, radius);
        if here == observation.goal {
            observation.steps_without_progress = 0;
            observation.best_estimate = u32::MAX;
            return;
        }
        observation.known_map.update(graph, &mut self.scratch, own);
        let estimate = observation.known_map.estimate(own);
        observation.steps_without_progress =
            if estimate < observation.best_estimate { 0 } else { observation.steps_without_progress + 1 };
        observation.best_estimate = estimate.min(observation.best_estimate);
        observation.direct_move =
            first_move(graph, here, observation.known_map.path_from(own).take(8)).unwrap_or(here);
        let taken: FxHashSet<_> = observation.others.iter().map(|other| pack(own + other.offset)).collect();
        let is_taken = |cell| {
            taken.contains(&pack(cell))
                || (graph.is_walking && taken.contains(&pack(graph.canonical_cell(cell))))
        };
        let detour =
            observation.known_map.path_around(graph, &mut self.scratch, own, radius as u32, is_taken);
        observation.detour =
            detour.and_then(|(cells, extra)| Some((first_move(graph, here, cells.into_iter())?, extra)));
    }

    /// RePlan follows a path around all agents in sight. In a loop it waits half of the time, and without
    /// such a path it moves at random.
    fn replan(observation: &Observation, problem: &mut TeamProblem) -> Vertex {
        let here = observation.here();
        let roll = problem.random_below(4);
        match observation.detour {
            Some((next, _))
                if (observation.was_stopped || observation.trail[1..3].contains(&next)) && roll < 2 =>
            {
                here
            }
            Some((next, _)) => next,
            None if roll < 2 && observation.occupant(observation.direct_move).is_none() => {
                observation.direct_move
            }
            None => {
                let free: Vec<_> = problem
                    .graph
                    .edges(here)
                    .iter()
                    .map(|edge| edge.0)
                    .filter(|&to| observation.occupant(to).is_none())
                    .collect();
                free.get(problem.random_below(free.len() + 1)).copied().unwrap_or(here)
            }
        }
    }

    fn sample_policy(policy: &Policy, observation: &Observation, problem: &mut TeamProblem) -> Decision {
        let moves = observation.moves(&mut problem.graph);
        let mut rows = vec![0.0; moves.len() * FEATURES];
        moves
            .iter()
            .zip(rows.chunks_exact_mut(FEATURES))
            .for_each(|(&to, row)| observation.write_features(&mut problem.graph, to, row));
        let mut chances = policy.logits(&rows);
        let mut left = problem.random.between(0.0, 1.0);
        softmax(&mut chances);
        let chosen = chances.iter().position(|chance| {
            left -= chance;
            left < 0.0
        });
        problem.work += moves.len() as u64 * 4;
        Decision { moves, rows, chosen: chosen.unwrap_or(0) }
    }
}

/// Whether switching uses the policy. An agent at its goal only needs it to make room for moving agents.
fn needs_policy(observation: &Observation) -> bool {
    let mut near = observation.others.iter().filter(|other| other.offset.abs().max_element() <= 2);
    if observation.here() == observation.goal {
        near.any(|other| other.steps_standing < 4)
    } else {
        observation.detour.is_none() || near.count() >= CROWD_SIZE
    }
}

/// Returns the first real move along a path of cells. A walker's cells in one column are a single vertex, so
/// they are skipped.
fn first_move(graph: &mut CellGraph, here: Vertex, mut cells: impl Iterator<Item = IVec3>) -> Option<Vertex> {
    let own = graph.cell(here);
    let cell =
        cells.find(|&cell| graph.canonical_cell(cell) != own).filter(|&cell| !graph.tree.is_solid(cell))?;
    let next = graph.vertex(cell);
    graph.edges(here).iter().any(|edge| edge.0 == next).then_some(next)
}

impl StepPlanner for PartialSight<'_> {
    fn propose_moves(&mut self, problem: &mut TeamProblem, positions: &[Vertex]) -> Vec<Vertex> {
        let cells: Vec<_> = positions.iter().map(|&place| problem.graph.cell(place)).collect();
        let radius = problem.settings.sight_radius;
        let mut by_x: Vec<_> = (0..positions.len()).collect();
        by_x.sort_by_key(|&agent| cells[agent].x);
        self.decisions.clear();
        for (agent, own) in cells.iter().enumerate() {
            let from = by_x.partition_point(|&other| cells[other].x < own.x - radius);
            let strip = by_x[from..].iter().copied().take_while(|&other| cells[other].x <= own.x + radius);
            let mut seen: Vec<_> = strip
                .filter(|&other| other != agent && own.chebyshev_distance(cells[other]) <= radius as u32)
                .collect();
            seen.sort_unstable();
            self.observe(problem, agent, positions, seen);
            let observation = &self.observations[agent];
            let is_needed = problem.settings.algorithm == TeamAlgorithm::Learned || needs_policy(observation);
            let decision = self
                .policy
                .filter(|_| is_needed)
                .map(|policy| Self::sample_policy(policy, observation, problem));
            self.proposals[agent] = decision.as_ref().map_or_else(
                || Self::replan(observation, problem),
                |decision| decision.moves[decision.chosen],
            );
            self.decisions.push(decision);
        }
        problem.work += std::mem::take(&mut self.scratch.work);
        self.proposals.clone()
    }
}
