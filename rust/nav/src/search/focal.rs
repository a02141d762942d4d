//! Focal search. Of the cells whose key is within `bound` times the lowest, it
//! takes the most promising. Whatever that order is, the path costs at most `bound` times the optimum.

use glam::IVec3;
use rustc_hash::FxHashSet;

use super::astar::Frontier;
use super::pages::{Pages, Slot};
use super::queue::Queue;
use super::space::Space;
use crate::guide::Hints;

/// With hints: what the estimate is weighted by, and how much each hint counts. More trust floods where the network is wrong.
const GREED: f64 = 1.1;
const TRUST: f64 = 0.25;
/// Above any promise.
const LAST: f64 = 1e19;

pub struct Focal<'a> {
    /// All open cells by key; those not yet within the bound, by key; and those within it, by promise.
    queues: &'a mut [Queue; 3],
    space: &'a Space<'a>,
    goal: IVec3,
    bound: f64,
    highest_key: u64,
    hints: Option<Hints<'a>>,
    /// Kept only with hints.
    expanded: FxHashSet<Slot>,
}

impl<'a> Focal<'a> {
    pub fn new(
        queues: &'a mut [Queue; 3],
        space: &'a Space<'a>,
        goal: IVec3,
        bound: f64,
        hints: Option<Hints<'a>>,
    ) -> Self {
        Self { queues, space, goal, bound, highest_key: 0, hints, expanded: FxHashSet::default() }
    }

    /// Greedier than the bound would allow a weighted A* to be.
    fn admit(&mut self, slot: Slot, cell: IVec3, cost: u64, estimate: u64) {
        let promise = match &self.hints {
            // A cheaper way into a cell is followed up only when the bound needs it.
            Some(_) if self.expanded.contains(&slot) => LAST + (cost + estimate) as f64,
            Some(hints) => {
                let [probability, correction] = hints.at(cell).as_dvec2().into();
                let estimate = estimate as f64 * (GREED + TRUST * (correction - 1.0));
                (cost as f64 + estimate) * (1.0 + TRUST * (1.0 - probability))
            }
            None => cost as f64 + estimate as f64 * (2.0 * self.bound - 1.0),
        };
        self.queues[2].push(promise as u64, cost, slot);
    }
}

impl Frontier for Focal<'_> {
    // The lowest key is a lower bound only if cheaper ways are followed up.
    const REOPENS: bool = true;

    fn push(&mut self, slot: Slot, cell: IVec3, cost: u64) {
        let estimate = self.space.estimate(cell, self.goal);
        self.queues[0].push(cost + estimate, cost, slot);
        if cost + estimate <= self.highest_key {
            self.admit(slot, cell, cost, estimate);
        } else {
            self.queues[1].push(cost + estimate, cost, slot);
        }
    }

    fn pop(&mut self, pages: &mut Pages<1>) -> Option<Slot> {
        while !pages.labels(self.queues[0].peek()?.1)[0].is_queued() {
            self.queues[0].pop();
        }
        let lowest = self.queues[0].peek()?.0;
        self.highest_key = self.highest_key.max(lowest).max((lowest as f64 * self.bound) as u64);
        while let Some((_, slot)) = self.queues[1].peek().filter(|&(key, _)| key <= self.highest_key) {
            self.queues[1].pop();
            let cell = pages.cell(slot);
            self.admit(slot, cell, pages.labels(slot)[0].cost(), self.space.estimate(cell, self.goal));
        }
        let slot = self.queues[2].pop()?;
        if self.hints.is_some() && pages.labels(slot)[0].is_queued() {
            self.expanded.insert(slot);
        }
        Some(slot)
    }
}
