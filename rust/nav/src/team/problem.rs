//! One multi-agent pathfinding problem, in the form that all team planners work on.

use glam::IVec3;
use karst_base::{Progress, Stream};
use rustc_hash::FxHashMap;

use super::distances::{Distances, UNREACHED};
use super::graph::{CellGraph, Vertex};
use super::{TeamError, TeamSettings, TeamTask};
use crate::{Algorithm, CellWeights, PathStatus, PlannerTuning, SearchGrid, SearchSettings, Searcher};

/// Distances are exact while the edges of the whole graph, times the agents, are at most this many.
const MAX_EXACT_WORK: usize = 80_000_000;
const MAX_EXACT_EDGES: usize = 1_500_000;
/// A few agents seldom meet, and should not wait for a large graph.
const EXACT_EDGES_PER_AGENT: usize = 40_000;

pub struct TeamProblem<'a> {
    pub graph: CellGraph<'a>,
    pub starts: Vec<Vertex>,
    pub goals: Vec<Vertex>,
    pub settings: TeamSettings,
    pub random: Stream,
    /// The number of moves examined so far. Budgets count these instead of time, so that a plan is the same
    /// on any machine.
    pub work: u64,
    distances: Vec<Distances>,
    progress: &'a Progress,
}

impl<'a> TeamProblem<'a> {
    pub fn new(
        grid: &'a SearchGrid,
        task: &TeamTask,
        settings: TeamSettings,
        progress: &'a Progress,
    ) -> Result<Self, TeamError> {
        let mut graph =
            CellGraph::new(grid.cells(), settings.diagonal_moves, task.is_walking, &task.immobile);
        let starts = vertices(&mut graph, &task.starts, PathStatus::StartBlocked, "start")?;
        let goals = vertices(&mut graph, &task.goals, PathStatus::GoalBlocked, "goal")?;
        let max_edges = (MAX_EXACT_WORK / starts.len().max(1))
            .min(MAX_EXACT_EDGES)
            .min(EXACT_EDGES_PER_AGENT * starts.len());
        let mut flooded = 0;
        let may_fit = graph.estimated_edge_count() < 2 * max_edges;
        while may_fit && flooded < graph.len() && graph.edge_count() < max_edges {
            graph.edges(flooded as Vertex);
            flooded += 1;
        }
        let is_whole = flooded == graph.len();
        let mut searcher = Searcher::default();
        let mut distances = Vec::new();
        let planner = SearchSettings { diagonal_moves: settings.diagonal_moves, ..SearchSettings::default() };
        let planner = if settings.diagonal_moves {
            planner
        } else {
            SearchSettings {
                algorithm: Algorithm::AStar,
                tuning: PlannerTuning { heuristic_weight: 1.1, ..Default::default() },
                ..planner
            }
        };
        for (agent, (&start, &goal)) in starts.iter().zip(&goals).enumerate() {
            progress.check()?;
            let mut table = if is_whole {
                Distances::exact(&graph, goal)
            } else {
                let route = searcher.find(
                    grid,
                    &CellWeights::default(),
                    &planner,
                    graph.cell(start),
                    graph.cell(goal),
                );
                if !route.has_path() {
                    return Err(TeamError::NoPath(agent, route.status));
                }
                let path: Vec<_> = route.cells.iter().map(|&cell| graph.vertex(cell)).collect();
                Distances::along(&mut graph, &path)
            };
            if table.get(&mut graph, start, &mut 0) == UNREACHED {
                return Err(TeamError::NoPath(agent, PathStatus::Unreachable));
            }
            distances.push(table);
        }
        progress.set_total(settings.budget());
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

    pub fn agent_count(&self) -> usize {
        self.starts.len()
    }

    #[inline]
    pub fn distance(&mut self, agent: usize, vertex: Vertex) -> u32 {
        self.distances[agent].get(&mut self.graph, vertex, &mut self.work)
    }

    pub fn random_below(&mut self, count: usize) -> usize {
        self.random.below(count as u64) as usize
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        (1..items.len()).rev().for_each(|last| items.swap(last, self.random_below(last + 1)));
    }

    /// Also reports progress, and fails if the work was cancelled.
    pub fn has_budget_left(&self) -> Result<bool, TeamError> {
        self.progress.set_done(self.work)?;
        Ok(self.work < self.settings.budget())
    }
}

fn vertices(
    graph: &mut CellGraph,
    cells: &[IVec3],
    blocked: PathStatus,
    end: &'static str,
) -> Result<Vec<Vertex>, TeamError> {
    let mut owners = FxHashMap::default();
    let vertex = |(agent, &cell): (usize, &IVec3)| {
        if graph.tree.is_solid(cell) {
            return Err(TeamError::NoPath(
                agent,
                if graph.tree.contains(cell) { blocked } else { PathStatus::Outside },
            ));
        }
        let vertex = graph.vertex(cell);
        owners
            .insert(vertex, agent)
            .map_or(Ok(vertex), |first| Err(TeamError::Shared { first, second: agent, end }))
    };
    cells.iter().enumerate().map(vertex).collect()
}

/// A value for each vertex of a graph that may still grow.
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
