//! Dijkstra's algorithm, which is A* without an estimate.

use crate::search::budget::CellPath;
use crate::search::cell_search::{self, BestFirst};
use crate::search::planner::{Planner, SearchContext};

pub const PLANNER: Planner = Planner::new("Dijkstra", search);

fn search(context: SearchContext) -> CellPath {
    let SearchContext { ends, space, budget, memory, .. } = context;
    let frontier = BestFirst { queue: &mut memory.queues[0], estimate: |_| 0 };
    cell_search::search(&mut memory.pages, frontier, space, ends, budget)
}
