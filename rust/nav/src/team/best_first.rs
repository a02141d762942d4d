//! A* over anything that can be hashed.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hash::Hash;

use rustc_hash::FxHashMap;

struct Visit<N> {
    node: N,
    cost: u32,
    before: u32,
    is_closed: bool,
}

pub struct BestFirst<N> {
    places: FxHashMap<N, u32>,
    visits: Vec<Visit<N>>,
    /// By cost and estimate, then by estimate, and then the latest.
    open: BinaryHeap<(Reverse<u64>, u32)>,
    current: u32,
}

impl<N> Default for BestFirst<N> {
    fn default() -> Self {
        Self { places: FxHashMap::default(), visits: Vec::new(), open: BinaryHeap::new(), current: 0 }
    }
}

impl<N: Copy + Eq + Hash> BestFirst<N> {
    pub fn start(&mut self, node: N) {
        // One by one, so that a short search does not pay for the table of a long one.
        self.visits.drain(..).for_each(|visit| _ = self.places.remove(&visit.node));
        self.open.clear();
        self.current = 0;
        self.offer(node, 0, || 0);
    }

    /// A way to `node` from the one that was last taken.
    pub fn offer(&mut self, node: N, cost: u32, estimate: impl FnOnce() -> u32) {
        let place = *self.places.entry(node).or_insert_with(|| {
            self.visits.push(Visit { node, cost: u32::MAX, before: 0, is_closed: false });
            self.visits.len() as u32 - 1
        });
        let visit = &mut self.visits[place as usize];
        if cost < visit.cost && !visit.is_closed {
            let estimate = estimate();
            (visit.cost, visit.before) = (cost, self.current);
            self.open
                .push((Reverse(u64::from(cost.saturating_add(estimate)) << 32 | u64::from(estimate)), place));
        }
    }

    /// With its cost.
    pub fn take(&mut self) -> Option<(N, u32)> {
        loop {
            self.current = self.open.pop()?.1;
            let visit = &mut self.visits[self.current as usize];
            if !std::mem::replace(&mut visit.is_closed, true) {
                return Some((visit.node, visit.cost));
            }
        }
    }

    /// From the node that was last taken back to the start.
    pub fn way_back(&self) -> impl Iterator<Item = N> {
        let places = std::iter::successors(Some(self.current), |&place| {
            (place > 0).then(|| self.visits[place as usize].before)
        });
        places.map(|place| self.visits[place as usize].node)
    }

    pub fn taken(&self) -> impl Iterator<Item = (N, u32)> {
        self.visits.iter().filter(|visit| visit.is_closed).map(|visit| (visit.node, visit.cost))
    }
}
