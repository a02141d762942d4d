//! A* over anything that can be hashed.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hash::Hash;

use rustc_hash::FxHashMap;

struct Visit<N> {
    node: N,
    cost: u32,
    parent: u32,
    is_closed: bool,
}

pub struct AStar<N> {
    indices: FxHashMap<N, u32>,
    visits: Vec<Visit<N>>,
    /// Entries are ordered by cost plus estimate, then by estimate, and then newest first.
    open: BinaryHeap<(Reverse<u64>, u32)>,
    current: u32,
}

impl<N> Default for AStar<N> {
    fn default() -> Self {
        Self { indices: FxHashMap::default(), visits: Vec::new(), open: BinaryHeap::new(), current: 0 }
    }
}

impl<N: Copy + Eq + Hash> AStar<N> {
    pub fn start(&mut self, node: N) {
        // Removing entries one by one keeps a short search from paying for the large table of an earlier
        // one.
        self.visits.drain(..).for_each(|visit| _ = self.indices.remove(&visit.node));
        self.open.clear();
        self.current = 0;
        self.relax(node, 0, || 0);
    }

    /// Records a path to `node` from the node that was popped last, unless a cheaper one is known.
    pub fn relax(&mut self, node: N, cost: u32, estimate: impl FnOnce() -> u32) {
        let index = *self.indices.entry(node).or_insert_with(|| {
            self.visits.push(Visit { node, cost: u32::MAX, parent: 0, is_closed: false });
            self.visits.len() as u32 - 1
        });
        let visit = &mut self.visits[index as usize];
        if cost < visit.cost && !visit.is_closed {
            let estimate = estimate();
            visit.cost = cost;
            visit.parent = self.current;
            self.open
                .push((Reverse(u64::from(cost.saturating_add(estimate)) << 32 | u64::from(estimate)), index));
        }
    }

    /// Closes the best open node, and returns it with its cost.
    pub fn pop(&mut self) -> Option<(N, u32)> {
        loop {
            self.current = self.open.pop()?.1;
            let visit = &mut self.visits[self.current as usize];
            if !std::mem::replace(&mut visit.is_closed, true) {
                return Some((visit.node, visit.cost));
            }
        }
    }

    /// Lists the nodes from the one that was popped last back to the start.
    pub fn path_to_start(&self) -> impl Iterator<Item = N> {
        let indices = std::iter::successors(Some(self.current), |&index| {
            (index > 0).then(|| self.visits[index as usize].parent)
        });
        indices.map(|index| self.visits[index as usize].node)
    }

    pub fn closed(&self) -> impl Iterator<Item = (N, u32)> {
        self.visits.iter().filter(|visit| visit.is_closed).map(|visit| (visit.node, visit.cost))
    }
}
