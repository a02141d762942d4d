//! The reservation table, and A* through space and time around its entries.

use rustc_hash::FxHashMap;

use super::best_first::AStar;
use super::graph::{CellGraph, STEP_COST, Vertex};
use super::problem::{ByVertex, TeamProblem};

#[derive(Default)]
struct VertexReservations {
    /// Pairs of time and agent, sorted by time.
    visits: Vec<(u32, u32)>,
    /// The time from which an agent stays here for good, and that agent.
    parked: Option<(u32, u32)>,
}

#[derive(Default)]
pub struct Reservations {
    vertices: ByVertex<VertexReservations>,
    /// The agent that passes each midpoint, keyed by the midpoint and the time at which the move ends.
    midpoints: FxHashMap<(u64, u32), u32>,
    search: AStar<(Vertex, u32)>,
}

/// Where a search may end.
#[derive(Clone, Copy)]
pub enum Horizon {
    /// The path ends at the goal, where the agent can stay for good, no later than this time.
    Arrival(u32),
    /// The path ends anywhere, at exactly this time.
    Window(u32),
}

impl Reservations {
    /// Reserves a path. The agent stays at its end.
    pub fn add(&mut self, graph: &CellGraph, agent: usize, path: &[Vertex]) {
        for (time, pair) in (0..).zip(path.windows(2)) {
            let visits = &mut self.vertices.at(pair[0]).visits;
            visits.insert(visits.partition_point(|visit| visit.0 < time), (time, agent as u32));
            if pair[0] != pair[1] {
                self.midpoints.insert((graph.move_midpoint(pair[0], pair[1]), time + 1), agent as u32);
            }
        }
        self.vertices.at(path[path.len() - 1]).parked = Some((path.len() as u32 - 1, agent as u32));
    }

    pub fn remove(&mut self, graph: &CellGraph, path: &[Vertex]) {
        for (time, pair) in (0..).zip(path.windows(2)) {
            let visits = &mut self.vertices.at(pair[0]).visits;
            visits.remove(visits.partition_point(|visit| visit.0 < time));
            if pair[0] != pair[1] {
                self.midpoints.remove(&(graph.move_midpoint(pair[0], pair[1]), time + 1));
            }
        }
        self.vertices.at(path[path.len() - 1]).parked = None;
    }

    pub fn occupant(&mut self, vertex: Vertex, time: u32) -> Option<usize> {
        let VertexReservations { visits, parked } = self.vertices.at(vertex);
        let visit = visits.binary_search_by_key(&time, |visit| visit.0).ok().map(|index| visits[index]);
        visit.or(parked.filter(|parked| parked.0 <= time)).map(|(_, agent)| agent as usize)
    }

    /// Returns the time and the agent of the last visit to a vertex.
    pub fn last_visit(&mut self, vertex: Vertex) -> Option<(u32, u32)> {
        self.vertices.at(vertex).visits.last().copied()
    }

    /// Returns the best collision-free path, unless finding it takes more than `max_expansions`.
    pub fn find(
        &mut self,
        problem: &mut TeamProblem,
        agent: usize,
        start: Vertex,
        horizon: Horizon,
        max_expansions: u32,
    ) -> Option<Vec<Vertex>> {
        let goal = problem.goals[agent];
        let mut options = Vec::new();
        let goal_is_free = self.last_visit(goal).map_or(0, |(time, _)| time + 1);
        self.search.start((start, 0));
        for _ in 0..max_expansions {
            let ((vertex, time), cost) = self.search.pop()?;
            let is_end = match horizon {
                Horizon::Arrival(_) => vertex == goal && time >= goal_is_free,
                Horizon::Window(length) => time == length,
            };
            if is_end {
                let mut path: Vec<_> = self.search.path_to_start().map(|(vertex, _)| vertex).collect();
                path.reverse();
                return Some(path);
            }
            problem.graph.moves_from(vertex, &mut options);
            problem.work += options.len() as u64;
            for &(next, length) in &options {
                let time = time + 1;
                let distance = problem.distance(agent, next);
                let (length, estimate) = match horizon {
                    Horizon::Arrival(latest) if (time + distance / STEP_COST).max(goal_is_free) > latest => {
                        continue;
                    }
                    Horizon::Arrival(_) => (
                        length,
                        distance.max(goal_is_free.saturating_sub(time) * STEP_COST + distance / STEP_COST),
                    ),
                    Horizon::Window(_) => (if (vertex, next) == (goal, goal) { 0 } else { length }, distance),
                };
                let is_crossed = || {
                    next != vertex
                        && self.midpoints.contains_key(&(problem.graph.move_midpoint(vertex, next), time))
                };
                if !is_crossed() && self.occupant(next, time).is_none() {
                    self.search.relax((next, time), cost + length, || estimate);
                }
            }
        }
        None
    }
}
