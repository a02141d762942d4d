//! Focal search. Of the cells whose key is within `bound` times the lowest, it
//! takes the most promising. Whatever that order is, the path costs at most `bound` times the optimum.

use glam::IVec3;
use rustc_hash::FxHashSet;

use crate::guide::GuideHints;
use crate::search::budget::CellPath;
use crate::search::cell_search::{self, Frontier};
use crate::search::pages::{Pages, Slot};
use crate::search::planner::{Planner, SearchContext};
use crate::search::queue::Queue;
use crate::search::space::SearchSpace;

pub const PLANNER: Planner =
    Planner { uses_guide: true, uses_focal_bound: true, ..Planner::new("Focal", search) };

/// With a guide, the estimate is weighted by `ESTIMATE_WEIGHT` and each hint by `HINT_WEIGHT`. A larger hint
/// weight floods the places where the network is wrong.
const ESTIMATE_WEIGHT: f64 = 1.1;
const HINT_WEIGHT: f64 = 0.25;
/// This is larger than any priority that a cell can get otherwise.
const LOWEST_PRIORITY: f64 = 1e19;

fn search(context: SearchContext) -> CellPath {
    let SearchContext { ends, space, tuning, budget, memory, hints, .. } = context;
    let frontier = Focal::new(&mut memory.queues, space, ends[1], tuning.focal_bound, hints);
    cell_search::search(&mut memory.pages, frontier, space, ends, budget)
}

struct Focal<'a> {
    /// The first queue has all open cells, by key. The second has those outside the bound, by key. The third
    /// is the focal list: those within the bound, by priority.
    queues: &'a mut [Queue; 3],
    space: &'a SearchSpace<'a>,
    goal: IVec3,
    bound: f64,
    highest_key: u64,
    hints: Option<GuideHints<'a>>,
    /// This set is filled only when there are hints.
    expanded: FxHashSet<Slot>,
}

impl<'a> Focal<'a> {
    fn new(
        queues: &'a mut [Queue; 3],
        space: &'a SearchSpace<'a>,
        goal: IVec3,
        bound: f64,
        hints: Option<GuideHints<'a>>,
    ) -> Self {
        Self { queues, space, goal, bound, highest_key: 0, hints, expanded: FxHashSet::default() }
    }

    /// Adds a cell to the focal list. Its priority is greedier than the bound would allow a weighted A* to
    /// be.
    fn admit(&mut self, slot: Slot, cell: IVec3, cost: u64, estimate: u64) {
        let priority = match &self.hints {
            // A cheaper path into an expanded cell is followed up only when the bound requires it.
            Some(_) if self.expanded.contains(&slot) => LOWEST_PRIORITY + (cost + estimate) as f64,
            Some(hints) => {
                let [probability, correction] = hints.at(cell).as_dvec2().into();
                let estimate = estimate as f64 * (ESTIMATE_WEIGHT + HINT_WEIGHT * (correction - 1.0));
                (cost as f64 + estimate) * (1.0 + HINT_WEIGHT * (1.0 - probability))
            }
            None => cost as f64 + estimate as f64 * (2.0 * self.bound - 1.0),
        };
        self.queues[2].push(priority as u64, cost, slot);
    }
}

impl Frontier for Focal<'_> {
    // The lowest key is a lower bound only if cheaper paths are followed up.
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
