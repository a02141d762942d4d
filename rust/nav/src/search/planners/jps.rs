//! Jump point search as a planner. The search itself is in `search/jps.rs`, because HPA* and PRA* use it too.

use crate::search::budget::CellPath;
use crate::search::planner::{Planner, SearchContext};

pub const PLANNER: Planner = Planner::new("JPS", search);

fn search(context: SearchContext) -> CellPath {
    context.memory.jps.find(context.space, context.ends, context.budget)
}
