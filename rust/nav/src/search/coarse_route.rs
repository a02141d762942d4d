//! A* over the graph of clusters, which gives HPA* and PRA* the route that they refine.

use std::sync::Arc;

use glam::IVec3;
use rustc_hash::FxHashMap;

use super::budget::{CellPath, SearchBudget};
use super::queue::Queue;
use crate::clusters::{Cluster, cluster_of, costs_within_cluster};
use crate::moves::{STRAIGHT, octile};
use crate::{PathStatus, SearchGrid};

const MAX_NODES: usize = 1 << 23;
/// A route through the centres of cluster sides is up to 22% longer than a straight one, so a lower weight
/// would flood the graph.
const ESTIMATE_WEIGHT_PERCENT: u64 = 125;

struct Node {
    /// The cell at which a cluster is entered.
    cell: IVec3,
    cost: u64,
    previous: u32,
    is_closed: bool,
}

#[derive(Default)]
struct CoarseSearch {
    by_cell: FxHashMap<IVec3, u32>,
    nodes: Vec<Node>,
    queue: Queue,
}

impl CoarseSearch {
    fn relax(&mut self, cell: IVec3, cost: u64, previous: u32, goal: IVec3) {
        let node = Node { cell, cost, previous, is_closed: false };
        let count = self.nodes.len() as u32;
        let index = *self.by_cell.entry(cell).or_insert(count);
        match self.nodes.get_mut(index as usize) {
            Some(known) if known.is_closed || known.cost <= cost => return,
            Some(known) => *known = node,
            None => self.nodes.push(node),
        }
        self.queue.push(cost + octile(cell, goal) / 100 * ESTIMATE_WEIGHT_PERCENT, cost, index);
    }

    fn expand(&mut self, grid: &SearchGrid, index: u32, goal: IVec3) {
        let Node { cell, cost, .. } = self.nodes[index as usize];
        let cluster: Arc<Cluster> = grid.clusters.get(grid.cells(), cluster_of(cell));
        let costs = match cluster.crossings.iter().position(|crossing| crossing.cell == cell) {
            Some(from) => (0..cluster.crossings.len()).map(|to| cluster.cost_between(from, to)).collect(),
            None => costs_within_cluster(
                grid.cells(),
                cell,
                &cluster.crossings.iter().map(|crossing| crossing.cell).collect::<Vec<_>>(),
            ),
        };
        for (crossing, across) in cluster.crossings.iter().zip(costs) {
            if let Some(across) = across {
                self.relax(crossing.beyond, cost + across + STRAIGHT, index, goal);
            }
        }
        if cluster_of(cell) == cluster_of(goal)
            && let [Some(across)] = costs_within_cluster(grid.cells(), cell, &[goal])[..]
        {
            self.relax(goal, cost + across, index, goal);
        }
    }
}

/// Returns the cell at which the route enters each cluster, from the start to the goal. This search is cheap
/// enough not to count against the budget.
pub fn coarse_route(grid: &SearchGrid, [start, goal]: [IVec3; 2], budget: &mut SearchBudget) -> CellPath {
    let mut search = CoarseSearch::default();
    search.relax(start, 0, 0, goal);
    while let Some(index) = search.queue.pop() {
        let node = &mut search.nodes[index as usize];
        if node.cell == goal {
            let chain = std::iter::successors(Some(index), |&at| {
                (at != 0).then(|| search.nodes[at as usize].previous)
            });
            let mut cells: Vec<IVec3> = chain.map(|at| search.nodes[at as usize].cell).collect();
            cells.reverse();
            return Ok(cells);
        }
        if !std::mem::replace(&mut node.is_closed, true) {
            budget.progress.check().map_err(|_| PathStatus::Cancelled)?;
            if search.nodes.len() > MAX_NODES {
                return Err(PathStatus::OutOfBudget);
            }
            search.expand(grid, index, goal);
        }
    }
    Err(PathStatus::Unreachable)
}
