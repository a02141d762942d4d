//! HPA*: a coarse route over clusters, then the best path through those clusters and their neighbours.

use glam::IVec3;
use rustc_hash::FxHashSet;

use crate::clusters::cluster_of;
use crate::moves::{STRAIGHT, octile};
use crate::octree::cells_between;
use crate::search::budget::CellPath;
use crate::search::coarse_route::coarse_route;
use crate::search::lines::LineTracer;
use crate::search::planner::{Planner, SearchContext};

pub const PLANNER: Planner =
    Planner { needs_uniform_costs: true, uses_clusters: true, ..Planner::new("HPA", search) };

fn search(context: SearchContext) -> CellPath {
    let SearchContext { ends, grid, space, budget, memory, .. } = context;
    let route = coarse_route(grid, ends, budget)?;
    let clusters_around = |&cell: &IVec3| cells_between(cluster_of(cell) - 1, cluster_of(cell) + 1);
    let corridor: FxHashSet<IVec3> = route.iter().flat_map(clusters_around).collect();
    let mut restricted = *space;
    restricted.corridor = Some(&corridor);
    let cells = memory.jps.find(&restricted, ends, budget)?;

    // The corridor may have forced a bend that the whole grid does not need.
    let direct_cost = octile(cells[0], cells[cells.len() - 1]);
    let is_direct = space.cost_of(&cells) * STRAIGHT as f64 <= (direct_cost + 1000) as f64;
    Ok(if is_direct { cells } else { LineTracer::new(space.tree).straighten(&cells) })
}
