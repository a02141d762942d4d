//! Windowed cooperative A* (Silver, 2005): agents reserve the next steps in turn, take half of them, and reserve again in a new order.

use super::graph::Vertex;
use super::problem::TeamProblem;
use super::reservations::{Horizon, Reservations};
use super::stepping::StepPlanner;

const EXPANSIONS_PER_STEP: u32 = 200;

#[derive(Default)]
pub struct Windowed {
    table: Reservations,
    paths: Vec<Vec<Vertex>>,
    steps_taken: usize,
}

impl StepPlanner for Windowed {
    fn propose_moves(&mut self, problem: &mut TeamProblem, positions: &[Vertex]) -> Vec<Vertex> {
        let is_kept = |(path, place): (&Vec<Vertex>, &Vertex)| path.get(self.steps_taken) == Some(place);
        if self.paths.is_empty()
            || self.steps_taken >= problem.settings.window.div_ceil(2) as usize
            || !self.paths.iter().zip(positions).all(is_kept)
        {
            self.reserve(problem, positions);
        }
        self.steps_taken += 1;
        self.paths.iter().map(|path| path[self.steps_taken.min(path.len() - 1)]).collect()
    }
}

impl Windowed {
    fn reserve(&mut self, problem: &mut TeamProblem, positions: &[Vertex]) {
        let window = problem.settings.window;
        let mut order = (0..positions.len()).collect::<Vec<_>>();
        problem.shuffle(&mut order);
        // Agents at their goals reserve last, and so give way.
        order.sort_by_key(|&agent| positions[agent] == problem.goals[agent]);
        self.paths = positions.iter().map(|&place| vec![place]).collect();
        self.steps_taken = 0;
        for agent in order {
            // An agent that is boxed in stands still, and the simulation stops those that would run into it.
            if let Some(path) = self.table.find(
                problem,
                agent,
                positions[agent],
                Horizon::Window(window),
                EXPANSIONS_PER_STEP * window,
            ) {
                self.table.add(&problem.graph, agent, &path);
                self.paths[agent] = path;
            }
        }
        self.paths
            .iter()
            .filter(|path| path.len() > 1)
            .for_each(|path| self.table.remove(&problem.graph, path));
    }
}
