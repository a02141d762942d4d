//! The baseline for JPS: an exact A* from both ends, with the pruning of NBA*.
//!
//! It has the estimate, whole-number costs, heap, tie-breaking and paged labels of Karst's searches. It
//! shares out its work as JPS does, which on the large maps beats taking turns or the shorter queue.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::IVec3;
use karst_nav::Octree;

use crate::labels::{Label, Labels, Slot};
use crate::solid_bits::SolidBits;

/// The cost of a move along no, one, two and three axes. They are whole numbers, so that ties are exact.
const LENGTHS: [u64; 4] = [0, 1 << 32, 6_074_001_000, 7_439_101_574];
/// The number of the move that leads nowhere, with which each end is reached.
const STAY: usize = 13;
/// The end with the higher lower bound may expand this many times the cells of the other.
const LEAD: u64 = 6;

/// Side 0 searches from the start, and side 1 from the goal.
pub struct TwoWayAStar {
    solid: SolidBits,
    /// The step and the cost of each move, numbered as in [`SolidBits::legal_moves`].
    moves: [(IVec3, u64); 27],
    labels: Labels,
    queues: [Queue; 2],
}

/// The cheapest known path, as its cost and a cell that both sides have reached.
#[derive(Clone, Copy)]
struct Meeting {
    cost: u64,
    cell: Option<IVec3>,
}

impl TwoWayAStar {
    pub fn new(tree: &Octree) -> Self {
        let moves = std::array::from_fn(|index| {
            let step = IVec3::new(index as i32 % 3, index as i32 / 3 % 3, index as i32 / 9) - 1;
            (step, LENGTHS[step.length_squared() as usize])
        });
        Self {
            solid: SolidBits::new(tree),
            moves,
            labels: Labels::new(tree.size()),
            queues: Default::default(),
        }
    }

    /// Every cell of a shortest path between two free cells.
    pub fn find(&mut self, ends: [IVec3; 2]) -> Option<Vec<IVec3>> {
        if ends[0] == ends[1] {
            return Some(vec![ends[0]]);
        }
        let cells = self.search(ends).map(|meeting| {
            let mut cells = self.trace(0, meeting);
            cells.reverse();
            cells.extend(&self.trace(1, meeting)[1..]);
            cells
        });
        self.labels.clear();
        self.queues.iter_mut().for_each(|queue| queue.0.clear());
        cells
    }

    /// Returns a cell of a shortest path that both sides have reached.
    fn search(&mut self, ends: [IVec3; 2]) -> Option<IVec3> {
        for (side, end) in ends.into_iter().enumerate() {
            let slot = self.labels.slot(end);
            self.labels.at(slot)[side] = Label::queued(0, STAY);
            self.queues[side].push(octile(ends[0], ends[1]), 0, slot);
        }
        let mut best = Meeting { cost: Label::UNSEEN.cost(), cell: None };
        let mut expansions = [0; 2];
        // Each side's lowest key is a lower bound on any path that has not been found.
        while let [Some(forward), Some(backward)] = self.queues.each_ref().map(Queue::first)
            && forward.max(backward).0 < best.cost
        {
            let shares = if forward >= backward { [LEAD, 1] } else { [1, LEAD] };
            if expansions[0] * shares[1] <= expansions[1] * shares[0] {
                expansions[0] += u64::from(self.expand::<0>(ends, backward.0, &mut best));
            } else {
                expansions[1] += u64::from(self.expand::<1>(ends, forward.0, &mut best));
            }
        }
        best.cell
    }

    /// Takes the first cell of a side's queue, and returns whether it had to be expanded.
    fn expand<const SIDE: usize>(&mut self, ends: [IVec3; 2], other_key: u64, best: &mut Meeting) -> bool {
        let Some(slot) = self.queues[SIDE].pop().filter(|&slot| self.labels.at(slot)[SIDE].dequeue()) else {
            return false;
        };
        let cell = self.labels.cell(slot);
        let cost = self.labels.at(slot)[SIDE].cost();
        // The other side's lowest key bounds the rest of the way, often more tightly than the estimate.
        if cost + other_key - octile(cell, ends[SIDE]) >= best.cost {
            return false;
        }
        let mut legal = self.solid.legal_moves(cell);
        while legal != 0 {
            let arrival = legal.trailing_zeros() as usize;
            legal &= legal - 1;
            let (step, length) = self.moves[arrival];
            let next = cell + step;
            let next_cost = cost + length;
            let next_slot = self.labels.slot(next);
            let labels = self.labels.at(next_slot);
            if next_cost >= labels[SIDE].cost() {
                continue;
            }
            labels[SIDE] = Label::queued(next_cost, arrival);
            let through = next_cost + labels[1 - SIDE].cost();
            if through < best.cost {
                *best = Meeting { cost: through, cell: Some(next) };
            }
            let key = next_cost + octile(next, ends[1 - SIDE]);
            if key < best.cost {
                self.queues[SIDE].push(key, next_cost, next_slot);
            }
        }
        true
    }

    /// The cells from `cell` back to the end that `side` began at.
    fn trace(&mut self, side: usize, cell: IVec3) -> Vec<IVec3> {
        let previous = |&cell: &IVec3| {
            let slot = self.labels.slot(cell);
            let label = self.labels.at(slot)[side];
            (label.arrival() != STAY).then(|| cell - self.moves[label.arrival()].0)
        };
        std::iter::successors(Some(cell), previous).collect()
    }
}

/// The cost between two cells with nothing in the way.
fn octile(from: IVec3, to: IVec3) -> u64 {
    let apart = (to - from).abs();
    let most = apart.max_element();
    let least = apart.min_element();
    let middle = apart.element_sum() - most - least;
    (most - middle) as u64 * LENGTHS[1] + (middle - least) as u64 * LENGTHS[2] + least as u64 * LENGTHS[3]
}

/// Lowest key first, and of equal keys, the cell that is furthest along.
#[derive(Default)]
struct Queue(BinaryHeap<Reverse<u128>>);

impl Queue {
    fn push(&mut self, key: u64, cost: u64, slot: Slot) {
        let progress = (cost >> 26) as u32;
        self.0.push(Reverse(u128::from(key) << 64 | u128::from(!progress) << 32 | u128::from(slot)));
    }

    /// The first entry's key, and a measure of how far along it is.
    fn first(&self) -> Option<(u64, u32)> {
        self.0.peek().map(|Reverse(entry)| ((entry >> 64) as u64, !(entry >> 32) as u32))
    }

    fn pop(&mut self) -> Option<Slot> {
        self.0.pop().map(|Reverse(entry)| entry as Slot)
    }
}
