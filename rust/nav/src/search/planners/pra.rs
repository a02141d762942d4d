//! PRA*: a coarse route over clusters, refined one segment at a time so that an agent can set off early.

use glam::IVec3;

use crate::search::budget::{CellPath, SearchBudget};
use crate::search::coarse_route::coarse_route;
use crate::search::jps::Jps;
use crate::search::planner::{Planner, SearchContext};
use crate::search::space::SearchSpace;

pub const PLANNER: Planner =
    Planner { needs_uniform_costs: true, uses_clusters: true, ..Planner::new("PRA", search) };

/// PRA* plans this many crossings ahead, and keeps the first half of that path.
const LOOKAHEAD: usize = 8;

fn search(context: SearchContext) -> CellPath {
    let SearchContext { ends, grid, space, budget, memory, segment_of, remaining_route, .. } = context;
    let [start, goal] = ends;
    // A route from before a change of the world may lead through cells that are now cut off.
    let is_usable = |known: &&[IVec3]| {
        known.last() == Some(&goal) && known.iter().all(|&cell| grid.are_connected(start, cell))
    };
    *remaining_route = match segment_of.filter(is_usable) {
        Some(known) => known.to_vec(),
        None => coarse_route(grid, ends, budget)?,
    };
    let mut cells = vec![start];
    loop {
        let from = cells[cells.len() - 1];
        cells.extend(&refine_segment(&mut memory.jps, space, from, remaining_route, budget)?[1..]);
        if remaining_route.is_empty() || segment_of.is_some() || budget.expansions >= budget.limit {
            return Ok(cells);
        }
    }
}

/// Refines the next segment from `from`, and removes what that covers from the route.
fn refine_segment(
    jps: &mut Jps,
    space: &SearchSpace,
    from: IVec3,
    coarse: &mut Vec<IVec3>,
    budget: &mut SearchBudget,
) -> CellPath {
    let subgoal = coarse[LOOKAHEAD.min(coarse.len() - 1)];
    let mut cells = jps.find(space, [from, subgoal], budget)?;
    if cells.last() != Some(&subgoal) {
        return Ok(cells);
    }
    if coarse.len() > LOOKAHEAD + 1 {
        // The second half bends toward a crossing that the next segment need not pass.
        cells.truncate(cells.len() / 2 + 1);
        coarse.drain(..LOOKAHEAD / 2);
    } else {
        coarse.clear();
    }
    Ok(cells)
}
