//! Answers a query: rules out the impossible ones, runs the chosen planner, and reports its result.

use std::sync::Arc;

use glam::IVec3;
use karst_base::Progress;

use super::budget::SearchBudget;
use super::planner::{SearchContext, SearchMemory};
use super::planners::Algorithm;
use super::settings::SearchSettings;
use super::shortcuts::Shortcuts;
use super::space::SearchSpace;
use crate::links::LinkTable;
use crate::{CellWeights, Guide, PathStatus, Route, SearchGrid};

/// Finding a grid's components costs about as much as this many expansions for each of its bricks.
const EXPANSIONS_PER_BRICK: u64 = 4;

/// One question to a [`Searcher`].
#[derive(Clone, Copy)]
pub(crate) struct Query<'a> {
    pub grid: &'a SearchGrid,
    pub weights: &'a CellWeights,
    pub links: Option<&'a LinkTable>,
    pub settings: &'a SearchSettings,
    pub ends: [IVec3; 2],
    /// See [`SearchContext::segment_of`].
    pub segment_of: Option<&'a [IVec3]>,
    pub progress: &'a Progress,
}

impl Query<'_> {
    fn connects(&self, from: IVec3, to: IVec3) -> bool {
        self.grid.are_connected(from, to)
            || self.links.is_some_and(|links| links.connects(self.grid, from, to))
    }
}

/// Holds the memory that searches reuse. One searcher serves any number of grids.
#[derive(Default)]
pub struct Searcher {
    /// The planners that can use a guide follow this one.
    pub guide: Option<Arc<Guide>>,
    memory: SearchMemory,
}

impl Searcher {
    /// Returns the bytes that it keeps between searches.
    pub fn memory_bytes(&self) -> usize {
        self.memory.bytes()
    }

    /// Finds a path between two cells. `settings` must have passed their check.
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
            links: None,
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
        // In a world that keeps changing, most searches end sooner than the components could be found again.
        if !query.grid.has_components()
            && query.settings.max_expansions.is_none()
            && query.settings.algorithm == Algorithm::Jps
        {
            let route = self.attempt(query, EXPANSIONS_PER_BRICK * tree.brick_count() as u64);
            if route.status == PathStatus::Found {
                return route;
            }
        }
        if !query.connects(start, goal) {
            return Route::failed(PathStatus::Unreachable);
        }
        self.attempt(query, u64::MAX)
    }

    /// Runs the planner. Unless the settings have their own limit, it stops after `expansion_limit` expansions,
    /// but searches until then as if it had no limit.
    fn attempt(&mut self, query: Query, expansion_limit: u64) -> Route {
        let Query { grid, weights, links, settings, ends, segment_of, progress } = query;
        let mut space = SearchSpace::new(grid.cells(), weights, links, settings);
        let shortcuts = Shortcuts::find(&space, ends);
        space.shortcuts = shortcuts.as_ref();
        let mut planner = settings.algorithm.planner();
        if planner.needs_uniform_costs && !space.has_uniform_costs() {
            planner = Algorithm::Jps.planner();
        }
        let guide = self.guide.as_ref().filter(|_| planner.uses_guide);
        let mut budget = SearchBudget {
            expansions: 0,
            limit: settings.max_expansions.unwrap_or(expansion_limit),
            wants_partial: settings.max_expansions.is_some(),
            searched: settings.records_search.then(Vec::new),
            progress,
        };
        let mut remaining_route = Vec::new();
        let path = (planner.search)(SearchContext {
            ends,
            grid,
            space: &space,
            tuning: settings.tuning,
            budget: &mut budget,
            memory: &mut self.memory,
            hints: guide.map(|guide| guide.hints(grid.coarse(), ends)),
            segment_of,
            remaining_route: &mut remaining_route,
        });
        self.memory.clear();

        let mut route = Route::failed(*path.as_ref().err().unwrap_or(&PathStatus::Found));
        route.expansions = budget.expansions;
        route.searched = budget.searched.unwrap_or_default();
        if let Ok(mut cells) = path {
            let crossing =
                |(index, pair): (usize, &[IVec3])| Some((index, *space.link_between(pair[0], pair[1])?));
            route.crossings = cells.windows(2).enumerate().filter_map(crossing).collect();
            // A partial path only heads for the goal, so it must not go down a link into a dead end.
            if budget.wants_partial
                && cells.last() != Some(&ends[1])
                && let Some(trap) =
                    route.crossings.iter().position(|(_, link)| !query.connects(link.to, ends[1]))
            {
                cells.truncate(route.crossings[trap].0 + 1);
                route.crossings.truncate(trap);
            }
            if cells.last() != Some(&ends[1]) {
                route.status = PathStatus::Partial;
                route.coarse = remaining_route;
            }
            route.cost = space.cost_of(&cells);
            route.cells = cells;
        }
        route
    }
}
