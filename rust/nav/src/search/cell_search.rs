//! The search loop over single cells that A*, Dijkstra's algorithm and focal search share. They differ only
//! in their frontier.

use glam::IVec3;

use super::budget::{CellPath, ClosestCell, SearchBudget};
use super::pages::{BY_LINK, Label, MAX_COST_BEFORE_LINK, Pages, Slot};
use super::queue::Queue;
use super::space::SearchSpace;
use crate::PathStatus;
use crate::moves::{STAY, moves_in, octile};

/// The order in which a search takes cells.
pub trait Frontier {
    /// Whether a cell that has been expanded is queued again when a cheaper way to it turns up.
    const REOPENS: bool;

    fn push(&mut self, slot: Slot, cell: IVec3, cost: u64);

    /// The cell may no longer be queued, in which case the search skips it.
    fn pop(&mut self, pages: &mut Pages<1>) -> Option<Slot>;
}

/// The frontier of A*, which takes the cell with the lowest sum of cost and estimate.
pub struct BestFirst<'a, F> {
    pub queue: &'a mut Queue,
    pub estimate: F,
}

impl<F: Fn(IVec3) -> u64> Frontier for BestFirst<'_, F> {
    // Weighted A* keeps its bound without reopening cells.
    const REOPENS: bool = false;

    #[inline(always)]
    fn push(&mut self, slot: Slot, cell: IVec3, cost: u64) {
        self.queue.push(cost.saturating_add((self.estimate)(cell)), cost, slot);
    }

    #[inline(always)]
    fn pop(&mut self, _: &mut Pages<1>) -> Option<Slot> {
        self.queue.pop()
    }
}

pub fn search<F: Frontier>(
    pages: &mut Pages<1>,
    mut frontier: F,
    space: &SearchSpace,
    [start, goal]: [IVec3; 2],
    budget: &mut SearchBudget,
) -> CellPath {
    let first = pages.slot(space, start);
    *pages.labels(first) = [Label::new(0, STAY, true)];
    frontier.push(first, start, 0);
    let mut closest = ClosestCell::new(start);
    while let Some(slot) = frontier.pop(pages) {
        let [label] = pages.labels(slot);
        if !label.dequeue() {
            continue;
        }
        let cost = label.cost();
        let cell = pages.cell(slot);
        closest.offer(cell, octile(cell, goal));
        if cell == goal || !budget.spend(cell, pages.is_full())? {
            let mut cells = pages.trace(space, 0, closest.cell);
            cells.reverse();
            return Ok(cells);
        }
        for step in moves_in(space.moves(pages.solid_around(slot))) {
            let cost = cost + pages.move_cost(space, slot, step, false);
            let (slot, cell) = pages.step(space, slot, cell, step);
            offer(pages, &mut frontier, slot, cell, Label::new(cost, step, true));
        }
        if pages.has_link(slot, false) && cost < MAX_COST_BEFORE_LINK {
            space.for_each_link(cell, false, |cell, link_cost| {
                let slot = pages.slot(space, cell);
                offer(pages, &mut frontier, slot, cell, Label::new(cost + link_cost, BY_LINK, true));
            });
        }
    }
    Err(PathStatus::Unreachable)
}

/// Queues a cell with a new label, if that is cheaper than the one it has.
#[inline(always)]
fn offer<F: Frontier>(pages: &mut Pages<1>, frontier: &mut F, slot: Slot, cell: IVec3, offered: Label) {
    let [label] = pages.labels(slot);
    if offered.cost() < label.cost() && (F::REOPENS || label.is_queued() || *label == Label::UNSEEN) {
        *label = offered;
        frontier.push(slot, cell, offered.cost());
    }
}
