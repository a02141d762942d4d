//! A*. With its default settings it is also the oracle for tests and the baseline for speed.

use crate::search::budget::CellPath;
use crate::search::cell_search::{self, BestFirst};
use crate::search::planner::{Planner, SearchContext};

pub const PLANNER: Planner =
    Planner { uses_guide: true, uses_heuristic: true, ..Planner::new("AStar", search) };

fn search(context: SearchContext) -> CellPath {
    let SearchContext { ends, space, tuning, budget, memory, hints, .. } = context;
    let goal = ends[1];
    let pages = &mut memory.pages;
    let queue = &mut memory.queues[0];
    // Each estimate gets its own copy of the search loop, so that the plain one does not pay for the others.
    if let Some(hints) = hints {
        let estimate = |cell| (space.estimate(cell, goal) as f64 * f64::from(hints.at(cell).y)) as u64;
        cell_search::search(pages, BestFirst { queue, estimate }, space, ends, budget)
    } else if tuning.heuristic_weight == 1.0 {
        let estimate = |cell| space.estimate_by(tuning.heuristic, cell, goal);
        cell_search::search(pages, BestFirst { queue, estimate }, space, ends, budget)
    } else {
        let estimate =
            |cell| (space.estimate_by(tuning.heuristic, cell, goal) as f64 * tuning.heuristic_weight) as u64;
        cell_search::search(pages, BestFirst { queue, estimate }, space, ends, budget)
    }
}
