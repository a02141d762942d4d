//! Paths from cell to cell, over 26 neighbours and without cutting corners.

mod any_angle;
mod astar;
mod clusters;
mod effort;
mod focal;
mod hierarchy;
mod jps;
mod lines;
pub(crate) mod moves;
mod pages;
mod planner;
mod queue;
mod space;
mod weighted_pruning;

use std::sync::Arc;

pub(crate) use clusters::Clusters;
use glam::IVec3;
use karst_base::Progress;
pub use planner::{Algorithm, Heuristic, Planner};

use self::any_angle::AnyAngle;
use self::astar::BestFirst;
use self::effort::{Effort, Way};
use self::focal::Focal;
use self::pages::Pages;
use self::queue::Queue;
use self::space::Space;
use crate::{Grid, Guide, Route, Status, Weights};

/// Labelling a grid costs about as much as this many expansions for each of its bricks.
const EXPANSIONS_PER_BRICK: u64 = 4;

/// One question to a [`Searcher`].
#[derive(Clone, Copy)]
pub(crate) struct Query<'a> {
    pub grid: &'a Grid,
    pub weights: &'a Weights,
    pub planner: &'a Planner,
    pub ends: [IVec3; 2],
    /// Asks PRA* for one stretch only, of this coarse route or, if it is empty, of a new one.
    pub stretch_of: Option<&'a [IVec3]>,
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

    /// `planner` has passed its check.
    pub fn find(
        &mut self,
        grid: &Grid,
        weights: &Weights,
        planner: &Planner,
        start: IVec3,
        goal: IVec3,
    ) -> Route {
        self.answer(Query {
            grid,
            weights,
            planner,
            ends: [start, goal],
            stretch_of: None,
            progress: &Progress::default(),
        })
    }

    pub(crate) fn answer(&mut self, query: Query) -> Route {
        let (tree, [start, goal]) = (query.grid.cells(), query.ends);
        if !tree.contains(start) || !tree.contains(goal) {
            return Route::failed(Status::Outside);
        } else if tree.is_solid(start) {
            return Route::failed(Status::StartBlocked);
        } else if tree.is_solid(goal) {
            return Route::failed(Status::GoalBlocked);
        }
        // In a world that keeps changing, most queries end sooner than new labels could be made.
        if !query.grid.has_labels()
            && query.planner.max_expansions.is_none()
            && query.planner.algorithm == Algorithm::Jps
        {
            let route = self.attempt(query, EXPANSIONS_PER_BRICK * tree.brick_count() as u64);
            if route.status == Status::Found {
                return route;
            }
        }
        if !query.grid.joins(start, goal) {
            return Route::failed(Status::Unreachable);
        }
        self.attempt(query, u64::MAX)
    }

    /// Gives up after `patience` expansions, without that changing how it searches until then.
    fn attempt(&mut self, query: Query, patience: u64) -> Route {
        let space = Space::new(query.grid.cells(), query.weights, query.planner);
        let mut effort = Effort {
            expansions: 0,
            limit: query.planner.max_expansions.unwrap_or(patience),
            wants_partial: query.planner.max_expansions.is_some(),
            searched: query.planner.records_search.then(Vec::new),
            progress: query.progress,
        };
        let mut coarse = Vec::new();
        let way = self.run(query, &space, &mut coarse, &mut effort);
        self.pages.clear();
        self.queues.iter_mut().for_each(Queue::clear);

        let mut route = Route::failed(*way.as_ref().err().unwrap_or(&Status::Found));
        (route.expansions, route.searched) = (effort.expansions, effort.searched.unwrap_or_default());
        if let Ok(cells) = way {
            if cells.last() != Some(&query.ends[1]) {
                (route.status, route.coarse) = (Status::Partial, coarse);
            }
            (route.cost, route.cells) = (space.cost_of(&cells), cells);
        }
        route
    }

    fn run(&mut self, query: Query, space: &Space, coarse: &mut Vec<IVec3>, effort: &mut Effort) -> Way {
        let (Query { planner, ends, .. }, goal) = (query, query.ends[1]);
        let (pages, queue) = (&mut self.pages, &mut self.queues[0]);
        let guide =
            self.guide.as_ref().filter(|_| matches!(planner.algorithm, Algorithm::AStar | Algorithm::Focal));
        let hints = guide.map(|guide| guide.hints(query.grid.coarse(), ends));
        match planner.algorithm {
            Algorithm::AStar if hints.is_some() => {
                let estimate = |cell| {
                    (space.estimate(cell, goal) as f64
                        * hints.as_ref().map_or(1.0, |hints| hints.at(cell).y.into()))
                        as u64
                };
                astar::search(pages, BestFirst { queue, estimate }, space, ends, effort)
            }
            Algorithm::AStar if planner.heuristic_weight == 1.0 => {
                let estimate = |cell| space.estimate_by(planner.heuristic, cell, goal);
                astar::search(pages, BestFirst { queue, estimate }, space, ends, effort)
            }
            Algorithm::AStar => {
                let estimate = |cell| {
                    (space.estimate_by(planner.heuristic, cell, goal) as f64 * planner.heuristic_weight)
                        as u64
                };
                astar::search(pages, BestFirst { queue, estimate }, space, ends, effort)
            }
            Algorithm::Dijkstra => {
                astar::search(pages, BestFirst { queue, estimate: |_| 0 }, space, ends, effort)
            }
            Algorithm::Focal => astar::search(
                pages,
                Focal::new(&mut self.queues, space, goal, planner.focal_bound, hints),
                space,
                ends,
                effort,
            ),
            // These three know only lengths.
            Algorithm::Octree if space.is_plain() => AnyAngle::find(space.tree, ends, effort),
            Algorithm::Hpa if space.is_plain() => {
                let coarse = hierarchy::coarse_route(query.grid, ends, effort)?;
                hierarchy::refine_whole(&mut self.jps, space, &coarse, effort)
            }
            Algorithm::Pra if space.is_plain() => self.run_stretches(query, space, coarse, effort),
            Algorithm::Jps | Algorithm::Octree | Algorithm::Hpa | Algorithm::Pra => {
                self.jps.find(space, ends, effort)
            }
        }
    }

    fn run_stretches(
        &mut self,
        query: Query,
        space: &Space,
        coarse: &mut Vec<IVec3>,
        effort: &mut Effort,
    ) -> Way {
        let [start, goal] = query.ends;
        // A route from before a change of the world may lead through cells that are now cut off.
        let is_usable = |known: &&[IVec3]| {
            known.last() == Some(&goal) && known.iter().all(|&cell| query.grid.joins(start, cell))
        };
        *coarse = match query.stretch_of.filter(is_usable) {
            Some(known) => known.to_vec(),
            None => hierarchy::coarse_route(query.grid, query.ends, effort)?,
        };
        let mut cells = vec![start];
        loop {
            let from = cells[cells.len() - 1];
            cells.extend(&hierarchy::refine_stretch(&mut self.jps, space, from, coarse, effort)?[1..]);
            if coarse.is_empty() || query.stretch_of.is_some() || effort.expansions >= effort.limit {
                return Ok(cells);
            }
        }
    }
}
