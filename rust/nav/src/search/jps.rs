//! Jump point search in 3D (Nobes, Harabor, Wybrow and Walsh, 2022), run from both ends.
//!
//! A scan follows natural successors, diagonal first, and queues a cell only where it has a forced
//! neighbour or the scan limit is reached. Scanned cells keep their cost, so no scan repeats
//! another and the two ends see where they meet.
//!
//! The ends race, each as an A* of its own. A search toward a goal in a pocket floods the open space
//! around it, while one from the pocket is soon out and away. Either end's lowest key is a lower
//! bound on the cost, so a meeting is optimal as soon as one of them reaches it.
//!
//! When both ends lie in pockets, each floods the open space all the same. A long search therefore goes on as BAE*
//! (Sadhukhan, 2013), whose keys also count how far a cell's cost exceeds the estimate from its own end. The two
//! lowest keys then bound the cost together, so each end only has to find its own way out.
//!
//! Where the rules of the space break the pruning, nothing is pruned, which leaves two racing A*s.
//!
//! A cell that a link leaves is a jump point, and the scans start afresh from the link's other end.

use glam::IVec3;

use super::budget::{CellPath, ClosestCell, SearchBudget};
use super::lines::{LineTracer, shortest_line};
use super::pages::{BY_LINK, Label, MAX_COST_BEFORE_LINK, Pages, Slot};
use super::queue::Queue;
use super::space::SearchSpace;
use super::weighted_pruning::WeightedSuccessors;
use crate::PathStatus;
use crate::moves::{COSTS, Move, STAY, STRAIGHT, Successors, moves_in, octile};

/// The end that is ahead may do this many times the work of the other.
const LEADER_WORK_RATIO: u64 = 6;

/// After this many scanned cells, the ends stop racing and add up their bounds.
const RACE_LENGTH: u64 = 20_000;
/// From then on keys rise faster, so a scan goes on while its key is within this of the lowest.
const KEY_SLACK: u64 = 2 * STRAIGHT;

#[derive(Default)]
pub struct Jps {
    pages: Pages<2>,
    queues: [Queue; 2],
    successors: Successors,
    weighted_successors: WeightedSuccessors,
}

impl Jps {
    pub fn memory_bytes(&self) -> usize {
        let queues: usize = self.queues.iter().map(Queue::memory_bytes).sum();
        self.pages.memory_bytes()
            + queues
            + self.successors.memory_bytes()
            + self.weighted_successors.memory_bytes()
    }

    pub fn find(&mut self, space: &SearchSpace, ends: [IVec3; 2], budget: &mut SearchBudget) -> CellPath {
        if ends[0] == ends[1] {
            return Ok(vec![ends[0]]);
        }
        // In open space one jump is enough, and it needs no pages.
        if space.is_straight_line_best()
            && LineTracer::new(space.tree).is_open(ends[0], ends[1])
            && budget.spend(ends[0], false)?
        {
            return Ok([ends[0]].into_iter().chain(shortest_line(ends[0], ends[1])).collect());
        }
        let path = if space.has_uniform_costs() {
            Search::<true>::new(self, space, ends).run(budget)
        } else {
            Search::<false>::new(self, space, ends).run(budget)
        };
        self.pages.clear();
        self.queues.iter_mut().for_each(Queue::clear);
        path
    }
}

#[derive(Clone, Copy)]
struct ScanPoint {
    slot: Slot,
    cell: IVec3,
    cost: u64,
}

/// `UNIFORM` selects a version without any code for weights or links, which is the usual case. Side 0 searches from
/// the start, and side 1 from the goal.
struct Search<'a, const UNIFORM: bool> {
    memory: &'a mut Jps,
    space: &'a SearchSpace<'a>,
    ends: [IVec3; 2],
    meeting: Option<IVec3>,
    /// The cost of the path through `meeting`.
    best: u64,
    closest: ClosestCell,
    scanned: [u64; 2],
    /// The current scan stops at cells with a higher key.
    key_limit: u64,
    /// The race is over, and keys are those of BAE*.
    adds_bounds: bool,
}

/// How many steps a scan may go. Long scans spare the queue, but are wasted when the way is open, so
/// the limit grows with the work that the search has already needed for each cell of the distance.
fn scan_limit(scanned: u64, distance: u64) -> u32 {
    (8 + scanned / (8 * distance)).min(24) as u32
}

impl<'a, const UNIFORM: bool> Search<'a, UNIFORM> {
    fn new(memory: &'a mut Jps, space: &'a SearchSpace<'a>, ends: [IVec3; 2]) -> Self {
        for (side, end) in ends.into_iter().enumerate() {
            let slot = memory.pages.slot(space, end);
            memory.pages.labels(slot)[side] = Label::new(0, STAY, true);
            memory.queues[side].push(space.estimate(ends[0], ends[1]), 0, slot);
        }
        let best = Label::UNSEEN.cost();
        let closest = ClosestCell::new(ends[0]);
        Self {
            memory,
            space,
            ends,
            meeting: None,
            best,
            closest,
            scanned: [0; 2],
            key_limit: 0,
            adds_bounds: false,
        }
    }

    fn run(&mut self, budget: &mut SearchBudget) -> CellPath {
        let distance = octile(self.ends[0], self.ends[1]) / STRAIGHT;
        while let [Some(forward), Some(backward)] = self.memory.queues.each_ref().map(Queue::best_rank)
            && self.lower_bound(forward.0, backward.0) < self.best
        {
            if self.is_race_over(budget) {
                self.end_race();
                continue;
            }
            let steps = scan_limit(self.scanned[0] + self.scanned[1], distance);
            // A partial path is made of the start's side alone, so then the other gets no lead.
            let lead = if budget.wants_partial { 1 } else { LEADER_WORK_RATIO };
            let (forward_share, backward_share) = if self.adds_bounds {
                (1, 1)
            } else if forward >= backward {
                (LEADER_WORK_RATIO, 1)
            } else {
                (1, lead)
            };
            let has_budget = if self.scanned[0] * backward_share <= self.scanned[1] * forward_share {
                self.expand::<0>(forward.0, steps, budget)?
            } else {
                self.expand::<1>(backward.0, steps, budget)?
            };
            if !has_budget {
                return Ok(self.path_from_start(self.closest.cell));
            }
        }
        let meeting = self.meeting.ok_or(PathStatus::Unreachable)?;
        let mut cells = self.path_from_start(meeting);
        cells.extend(&self.memory.pages.trace(self.space, 1, meeting)[1..]);
        Ok(cells)
    }

    fn lower_bound(&self, forward_key: u64, backward_key: u64) -> u64 {
        if self.adds_bounds { forward_key.midpoint(backward_key) } else { forward_key.max(backward_key) }
    }

    /// Shortcuts make the estimate inconsistent, and a partial path goes by plain keys.
    fn is_race_over(&self, budget: &SearchBudget) -> bool {
        !self.adds_bounds
            && self.scanned[0] + self.scanned[1] > RACE_LENGTH
            && !budget.wants_partial
            && self.space.shortcuts.is_none()
    }

    #[cold]
    fn end_race(&mut self) {
        self.adds_bounds = true;
        self.requeue::<0>();
        self.requeue::<1>();
    }

    fn requeue<const SIDE: usize>(&mut self) {
        for slot in self.memory.queues[SIDE].take_all() {
            let label = self.memory.pages.labels(slot)[SIDE];
            if label.is_queued() {
                let cell = self.memory.pages.cell(slot);
                let key = self.key::<SIDE>(cell, label.cost(), label.cost() + self.estimate::<SIDE>(cell));
                self.memory.queues[SIDE].push(key, label.cost(), slot);
            }
        }
    }

    /// `total` is the cost plus the estimate.
    #[inline(always)]
    fn key<const SIDE: usize>(&self, cell: IVec3, cost: u64, total: u64) -> u64 {
        match SIDE {
            _ if !self.adds_bounds => total,
            0 => (total + cost).saturating_sub(self.estimate::<1>(cell)),
            _ => (total + cost).saturating_sub(self.estimate::<0>(cell)),
        }
    }

    fn path_from_start(&mut self, cell: IVec3) -> Vec<IVec3> {
        let mut cells = self.memory.pages.trace(self.space, 0, cell);
        cells.reverse();
        cells
    }

    /// Expands the best cell of one side. Returns false if the budget is used up.
    fn expand<const SIDE: usize>(
        &mut self,
        key: u64,
        steps: u32,
        budget: &mut SearchBudget,
    ) -> Result<bool, PathStatus> {
        let Jps { pages, queues, .. } = &mut *self.memory;
        let Some(slot) = queues[SIDE].pop().filter(|&slot| pages.labels(slot)[SIDE].dequeue()) else {
            return Ok(true);
        };
        let label = pages.labels(slot)[SIDE];
        let place = ScanPoint { slot, cell: pages.cell(slot), cost: label.cost() };
        if !budget.spend(place.cell, pages.is_full())? {
            return Ok(false);
        }
        if SIDE == 0 {
            self.closest.offer(place.cell, key - place.cost.min(key));
        }
        self.key_limit = key + if self.adds_bounds { KEY_SLACK } else { 0 };
        let arrival = if !UNIFORM && label.arrival() == BY_LINK { STAY } else { label.arrival() };
        for step in moves_in(self.successors(slot, arrival)) {
            self.scan::<SIDE>(place, step, steps);
        }
        if self.has_link::<SIDE>(slot) && place.cost < MAX_COST_BEFORE_LINK {
            let space = self.space;
            space.for_each_link(place.cell, SIDE == 1, |cell, cost| {
                self.cross_link::<SIDE>(cell, place.cost + cost)
            });
        }
        Ok(true)
    }

    #[inline(always)]
    fn has_link<const SIDE: usize>(&self, slot: Slot) -> bool {
        !UNIFORM && self.memory.pages.has_link(slot, SIDE == 1)
    }

    /// Queues the far end of a link, if `cost` is the least so far to get there.
    fn cross_link<const SIDE: usize>(&mut self, cell: IVec3, cost: u64) {
        let slot = self.memory.pages.slot(self.space, cell);
        let labels = self.memory.pages.labels(slot);
        if cost >= labels[SIDE].cost() {
            return;
        }
        labels[SIDE] = Label::new(cost, BY_LINK, true);
        let through = cost + labels[1 - SIDE].cost();
        if through < self.best {
            self.best = through;
            self.meeting = Some(cell);
        }
        self.scanned[SIDE] += 1;
        let key = self.key::<SIDE>(cell, cost, cost + self.estimate::<SIDE>(cell));
        self.memory.queues[SIDE].push(key, cost, slot);
    }

    #[inline(always)]
    fn successors(&mut self, slot: Slot, arrival: Move) -> u32 {
        let solid = self.memory.pages.solid_around(slot);
        if !UNIFORM && !self.space.can_prune() {
            self.space.moves(solid)
        } else if !UNIFORM && let Some(weights) = self.memory.pages.uneven_weights_around(slot) {
            self.memory.weighted_successors.get(arrival, solid, weights)
        } else {
            self.memory.successors.get(arrival, solid)
        }
    }

    #[inline(always)]
    fn estimate<const SIDE: usize>(&self, cell: IVec3) -> u64 {
        match SIDE {
            _ if UNIFORM => octile(cell, self.ends[1 - SIDE]),
            0 => self.space.estimate(cell, self.ends[1]),
            _ => self.space.estimate(self.ends[0], cell),
        }
    }

    fn scan<const SIDE: usize>(&mut self, mut at: ScanPoint, step: Move, steps: u32) {
        let natural = self.memory.successors.natural(step);
        for steps_left in (0..steps).rev() {
            let pages = &mut self.memory.pages;
            at.cost +=
                if UNIFORM { COSTS[step] } else { pages.move_cost(self.space, at.slot, step, SIDE == 1) };
            (at.slot, at.cell) = pages.step(self.space, at.slot, at.cell, step);
            let labels = *pages.labels(at.slot);
            if at.cost >= labels[SIDE].cost() {
                return;
            }
            self.scanned[SIDE] += 1;
            let through = at.cost + labels[1 - SIDE].cost();
            if through < self.best {
                self.best = through;
                self.meeting = Some(at.cell);
            }
            let total = at.cost + self.estimate::<SIDE>(at.cell);
            let key = self.key::<SIDE>(at.cell, at.cost, total);
            let next = if total < self.best { self.successors(at.slot, step) } else { 0 };
            let is_jump_point = next & !natural != 0
                || next != 0 && (steps_left == 0 || key > self.key_limit)
                || self.has_link::<SIDE>(at.slot) && total < self.best;
            self.memory.pages.labels(at.slot)[SIDE] = Label::new(at.cost, step, is_jump_point);
            if is_jump_point {
                return self.memory.queues[SIDE].push(key, at.cost, at.slot);
            }
            for part in moves_in(next & !(1 << step)) {
                self.scan::<SIDE>(at, part, steps_left);
            }
            if next & 1 << step == 0 {
                return;
            }
        }
    }
}
