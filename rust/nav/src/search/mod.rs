//! Paths from cell to cell, over 26 neighbours and without cutting corners.

mod any_angle;
mod astar;
mod budget;
mod focal;
mod hierarchy;
mod jps;
mod lines;
mod pages;
mod queue;
mod settings;
mod space;
mod weighted_pruning;

use std::sync::Arc;

use glam::IVec3;
use karst_base::Progress;
pub use settings::{Algorithm, Heuristic, SearchSettings};

use self::any_angle::AnyAngle;
use self::astar::BestFirst;
use self::budget::{CellPath, SearchBudget};
use self::focal::Focal;
use self::pages::Pages;
use self::queue::Queue;
use self::space::SearchSpace;
use crate::{CellWeights, Guide, PathStatus, Route, SearchGrid};

/// Labelling a grid costs about as much as this many expansions for each of its bricks.
const EXPANSIONS_PER_BRICK: u64 = 4;

/// One question to a [`Searcher`].
#[derive(Clone, Copy)]
pub(crate) struct Query<'a> {
    pub grid: &'a SearchGrid,
    pub weights: &'a CellWeights,
    pub settings: &'a SearchSettings,
    pub ends: [IVec3; 2],
    /// Asks PRA* for one stretch only, of this coarse route or, if it is empty, of a new one.
    pub segment_of: Option<&'a [IVec3]>,
    pub progress: &'a Progress,
}

/// Holds the memory that searches reuse. One searcher serves any number of grids.
#[derive(Default)]
pub struct Searcher {
    /// If there is one, A* and focal search follow it.
    pub guide: Option<Arc<Guide>>,
    jps: jps::Jps,
    pages: Pages<1>,
    queues: [Queue; 3],
}

impl Searcher {
    /// What it keeps between searches.
    pub fn memory_bytes(&self) -> usize {
        self.jps.memory_bytes()
            + self.pages.memory_bytes()
            + self.queues.iter().map(Queue::memory_bytes).sum::<usize>()
    }

    /// `settings` has passed its check.
    pub fn find(
        &mut self,
        grid: &SearchGrid,
        weights: &CellWeights,
        settings: &SearchSettings,
        start: IVec3,
        goal: IVec3,
    ) -> Route {
        self.answer(Query {
            grid,
            weights,
            settings,
            ends: [start, goal],
            segment_of: None,
            progress: &Progress::default(),
        })
    }

    pub(crate) fn answer(&mut self, query: Query) -> Route {
        let tree = query.grid.cells();
        let [start, goal] = query.ends;
        if !tree.contains(start) || !tree.contains(goal) {
            return Route::failed(PathStatus::Outside);
        } else if tree.is_solid(start) {
            return Route::failed(PathStatus::StartBlocked);
        } else if tree.is_solid(goal) {
            return Route::failed(PathStatus::GoalBlocked);
        }
        // In a world that keeps changing, most queries end sooner than new labels could be made.
        if !query.grid.has_components()
            && query.settings.max_expansions.is_none()
            && query.settings.algorithm == Algorithm::Jps
        {
            let route = self.attempt(query, EXPANSIONS_PER_BRICK * tree.brick_count() as u64);
            if route.status == PathStatus::Found {
                return route;
            }
        }
        if !query.grid.are_connected(start, goal) {
            return Route::failed(PathStatus::Unreachable);
        }
        self.attempt(query, u64::MAX)
    }

    /// Gives up after `max_expansions` expansions, without that changing how it searches until then.
    fn attempt(&mut self, query: Query, max_expansions: u64) -> Route {
        let space = SearchSpace::new(query.grid.cells(), query.weights, query.settings);
        let mut budget = SearchBudget {
            expansions: 0,
            limit: query.settings.max_expansions.unwrap_or(max_expansions),
            wants_partial: query.settings.max_expansions.is_some(),
            searched: query.settings.records_search.then(Vec::new),
            progress: query.progress,
        };
        let mut coarse = Vec::new();
        let way = self.run(query, &space, &mut coarse, &mut budget);
        self.pages.clear();
        self.queues.iter_mut().for_each(Queue::clear);

        let mut route = Route::failed(*way.as_ref().err().unwrap_or(&PathStatus::Found));
        route.expansions = budget.expansions;
        route.searched = budget.searched.unwrap_or_default();
        if let Ok(cells) = way {
            if cells.last() != Some(&query.ends[1]) {
                route.status = PathStatus::Partial;
                route.coarse = coarse;
            }
            route.cost = space.cost_of(&cells);
            route.cells = cells;
        }
        route
    }

    fn run(
        &mut self,
        query: Query,
        space: &SearchSpace,
        coarse: &mut Vec<IVec3>,
        budget: &mut SearchBudget,
    ) -> CellPath {
        let Query { settings, ends, .. } = query;
        let goal = query.ends[1];
        let pages = &mut self.pages;
        let queue = &mut self.queues[0];
        let guide =
            self.guide.as_ref().filter(|_| matches!(settings.algorithm, Algorithm::AStar | Algorithm::Focal));
        let hints = guide.map(|guide| guide.hints(query.grid.coarse(), ends));
        match settings.algorithm {
            Algorithm::AStar if hints.is_some() => {
                let estimate = |cell| {
                    (space.estimate(cell, goal) as f64
                        * hints.as_ref().map_or(1.0, |hints| hints.at(cell).y.into()))
                        as u64
                };
                astar::search(pages, BestFirst { queue, estimate }, space, ends, budget)
            }
            Algorithm::AStar if settings.heuristic_weight == 1.0 => {
                let estimate = |cell| space.estimate_by(settings.heuristic, cell, goal);
                astar::search(pages, BestFirst { queue, estimate }, space, ends, budget)
            }
            Algorithm::AStar => {
                let estimate = |cell| {
                    (space.estimate_by(settings.heuristic, cell, goal) as f64 * settings.heuristic_weight)
                        as u64
                };
                astar::search(pages, BestFirst { queue, estimate }, space, ends, budget)
            }
            Algorithm::Dijkstra => {
                astar::search(pages, BestFirst { queue, estimate: |_| 0 }, space, ends, budget)
            }
            Algorithm::Focal => astar::search(
                pages,
                Focal::new(&mut self.queues, space, goal, settings.focal_bound, hints),
                space,
                ends,
                budget,
            ),
            // These three know only lengths.
            Algorithm::Octree if space.has_uniform_costs() => AnyAngle::find(space.tree, ends, budget),
            Algorithm::Hpa if space.has_uniform_costs() => {
                let coarse = hierarchy::coarse_route(query.grid, ends, budget)?;
                hierarchy::refine_whole(&mut self.jps, space, &coarse, budget)
            }
            Algorithm::Pra if space.has_uniform_costs() => self.run_segments(query, space, coarse, budget),
            Algorithm::Jps | Algorithm::Octree | Algorithm::Hpa | Algorithm::Pra => {
                self.jps.find(space, ends, budget)
            }
        }
    }

    fn run_segments(
        &mut self,
        query: Query,
        space: &SearchSpace,
        coarse: &mut Vec<IVec3>,
        budget: &mut SearchBudget,
    ) -> CellPath {
        let [start, goal] = query.ends;
        // A route from before a change of the world may lead through cells that are now cut off.
        let is_usable = |known: &&[IVec3]| {
            known.last() == Some(&goal) && known.iter().all(|&cell| query.grid.are_connected(start, cell))
        };
        *coarse = match query.segment_of.filter(is_usable) {
            Some(known) => known.to_vec(),
            None => hierarchy::coarse_route(query.grid, query.ends, budget)?,
        };
        let mut cells = vec![start];
        loop {
            let from = cells[cells.len() - 1];
            cells.extend(&hierarchy::refine_segment(&mut self.jps, space, from, coarse, budget)?[1..]);
            if coarse.is_empty() || query.segment_of.is_some() || budget.expansions >= budget.limit {
                return Ok(cells);
            }
        }
    }
}
