//! One instance, as all planners use it.

use glam::IVec3;
use karst_base::{Progress, Stream};
use rustc_hash::FxHashMap;

use super::distances::{Distances, FAR};
use super::graph::{Graph, Vertex};
use super::{Task, TeamError, TeamSettings};
use crate::{Grid, Planner, Searcher, Status, Weights};

/// The edges of the whole graph, times the agents, up to which distances are exact.
const MOST_EXACT_WORK: usize = 80_000_000;
const MOST_EXACT_EDGES: usize = 1_500_000;
/// A few agents seldom meet, and should not wait for a large graph.
const EXACT_EDGES_PER_AGENT: usize = 40_000;

pub struct World<'a> {
    pub graph: Graph<'a>,
    pub starts: Vec<Vertex>,
    pub goals: Vec<Vertex>,
    pub settings: TeamSettings,
    pub random: Stream,
    /// Moves that have been looked at. Budgets count these, and not time, so that a plan is the same on any machine.
    pub work: u64,
    distances: Vec<Distances>,
    progress: &'a Progress,
}

impl<'a> World<'a> {
    pub fn new(
        grid: &'a Grid,
        task: &Task,
        settings: TeamSettings,
        progress: &'a Progress,
    ) -> Result<Self, TeamError> {
        let mut graph = Graph::new(grid.cells(), settings.diagonal_moves, task.is_walking, &task.fixed);
        let starts = vertices(&mut graph, &task.starts, Status::StartBlocked, "start")?;
        let goals = vertices(&mut graph, &task.goals, Status::GoalBlocked, "goal")?;
        let most_edges = (MOST_EXACT_WORK / starts.len().max(1))
            .min(MOST_EXACT_EDGES)
            .min(EXACT_EDGES_PER_AGENT * starts.len());
        let (mut flooded, may_fit) = (0, graph.guessed_edges() < 2 * most_edges);
        while may_fit && flooded < graph.len() && graph.edge_count() < most_edges {
            graph.edges(flooded as Vertex);
            flooded += 1;
        }
        let (is_whole, mut searcher, mut distances) =
            (flooded == graph.len(), Searcher::default(), Vec::new());
        let planner = Planner { diagonal_moves: settings.diagonal_moves, ..Planner::default() };
        let planner = if settings.diagonal_moves {
            planner
        } else {
            Planner { algorithm: crate::Algorithm::AStar, heuristic_weight: 1.1, ..planner }
        };
        for (agent, (&start, &goal)) in starts.iter().zip(&goals).enumerate() {
            progress.check()?;
            let mut table = if is_whole {
                Distances::exact(&graph, goal)
            } else {
                let route =
                    searcher.find(grid, &Weights::default(), &planner, graph.cell(start), graph.cell(goal));
                if !route.has_path() {
                    return Err(TeamError::Agent(agent, route.status));
                }
                let path: Vec<_> = route.cells.iter().map(|&cell| graph.vertex(cell)).collect();
                Distances::along(&mut graph, &path)
            };
            if table.get(&mut graph, start, &mut 0) == FAR {
                return Err(TeamError::Agent(agent, Status::Unreachable));
            }
            distances.push(table);
        }
        progress.expect(settings.budget());
        Ok(Self {
            graph,
            starts,
            goals,
            settings,
            random: Stream::new(settings.seed, "team"),
            work: 0,
            distances,
            progress,
        })
    }

    pub fn count(&self) -> usize {
        self.starts.len()
    }

    #[inline]
    pub fn distance(&mut self, agent: usize, vertex: Vertex) -> u32 {
        self.distances[agent].get(&mut self.graph, vertex, &mut self.work)
    }

    pub fn below(&mut self, count: usize) -> usize {
        self.random.below(count as u64) as usize
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        (1..items.len()).rev().for_each(|last| items.swap(last, self.below(last + 1)));
    }

    /// Whether there is budget left.
    pub fn goes_on(&self) -> Result<bool, TeamError> {
        self.progress.reach(self.work)?;
        Ok(self.work < self.settings.budget())
    }
}

fn vertices(
    graph: &mut Graph,
    cells: &[IVec3],
    blocked: Status,
    end: &'static str,
) -> Result<Vec<Vertex>, TeamError> {
    let mut owners = FxHashMap::default();
    let vertex = |(agent, &cell): (usize, &IVec3)| {
        if graph.tree.is_solid(cell) {
            return Err(TeamError::Agent(
                agent,
                if graph.tree.contains(cell) { blocked } else { Status::Outside },
            ));
        }
        let vertex = graph.vertex(cell);
        owners
            .insert(vertex, agent)
            .map_or(Ok(vertex), |first| Err(TeamError::Shared { first, second: agent, end }))
    };
    cells.iter().enumerate().map(vertex).collect()
}

/// Something for each vertex of a graph that may still grow.
pub struct ByVertex<T>(Vec<T>);

impl<T> Default for ByVertex<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Default> ByVertex<T> {
    #[inline]
    pub fn at(&mut self, vertex: Vertex) -> &mut T {
        if vertex as usize >= self.0.len() {
            self.0.resize_with(vertex as usize + 1, T::default);
        }
        &mut self.0[vertex as usize]
    }
}
