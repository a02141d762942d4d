//! A search's view of the grid: a page for each brick that it has touched, reused between queries.

use glam::IVec3;
use rustc_hash::FxHashMap;

use super::space::SearchSpace;
use crate::moves::{COSTS, Move, STAY, STEPS, move_of};
use crate::octree::{Brick, FULL_BRICK};
use crate::weights::{BorderedWeights, Weight, weighted_length};

/// A search that needs more memory than this for its labels gives up.
const MAX_LABEL_BYTES: usize = 1 << 30;
/// Memory beyond this is handed back after a query.
const KEPT_LABEL_BYTES: usize = 64 << 20;

const NO_PAGE: u32 = u32::MAX;

/// A cell as its page's number times 512, plus `z * 64 + y * 8 + x`.
pub type Slot = u32;

/// The arrival of a cell that was reached by a link, and not by a move.
pub const BY_LINK: Move = 27;
/// A path that already costs this much takes no more links, or its cost might not fit into a label.
pub const MAX_COST_BEFORE_LINK: u64 = 1 << 57;

/// The cheapest known path into a cell: its cost, whether the cell is queued, and its last move.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Label(u64);

impl Label {
    pub const UNSEEN: Self = Self(!Self::QUEUED);
    const QUEUED: u64 = 1 << 5;

    #[inline(always)]
    pub fn new(cost: u64, arrival: Move, queued: bool) -> Self {
        Self(cost << 6 | u64::from(queued) << 5 | arrival as u64)
    }

    #[inline(always)]
    pub fn cost(self) -> u64 {
        self.0 >> 6
    }

    #[inline(always)]
    pub fn arrival(self) -> Move {
        (self.0 & 31) as Move
    }

    #[inline(always)]
    pub fn is_queued(self) -> bool {
        self.0 & Self::QUEUED != 0
    }

    /// Clears the queued flag and returns whether it was set. If it was not, the queue's entry is stale.
    #[inline(always)]
    pub fn dequeue(&mut self) -> bool {
        let was_queued = self.is_queued();
        self.0 &= !Self::QUEUED;
        was_queued
    }
}

struct Page {
    block: IVec3,
    /// Whether the brick and its border have no solid cell.
    is_clear: bool,
    neighbours: [u32; 27],
    /// The brick with a border of one cell. It has a word for each Z, in which a cell is bit `y * 10 + x`.
    solid: [u128; 10],
    weights: BorderedWeights,
    /// The cells where links start, and those where they end.
    link_ends: Option<Box<[Brick; 2]>>,
}

/// Each cell has `SIDES` labels, one for each end that the search starts from.
#[derive(Default)]
pub struct Pages<const SIDES: usize> {
    by_block: FxHashMap<IVec3, u32>,
    pages: Vec<Page>,
    labels: Vec<[Label; SIDES]>,
    weight_bytes: usize,
}

impl<const SIDES: usize> Pages<SIDES> {
    pub fn clear(&mut self) {
        if self.labels.capacity() * size_of::<[Label; SIDES]>() > KEPT_LABEL_BYTES {
            *self = Self::default();
        }
        // Removing entries one by one keeps a short query from paying for the large table of an earlier one.
        for page in self.pages.drain(..) {
            self.by_block.remove(&page.block);
        }
        self.labels.clear();
        self.weight_bytes = 0;
    }

    pub fn memory_bytes(&self) -> usize {
        self.labels.capacity() * size_of::<[Label; SIDES]>()
            + self.pages.capacity() * size_of::<Page>()
            + self.by_block.capacity() * size_of::<(IVec3, u32)>()
    }

    pub fn is_full(&self) -> bool {
        // This stops short of the limit, so that the vector does not double past it.
        size_of_val(self.labels.as_slice()) + self.weight_bytes > MAX_LABEL_BYTES / 16 * 15
    }

    pub fn len(&self) -> usize {
        self.pages.len()
    }

    /// Like [`Self::slot`], but adds no page.
    pub fn known_slot(&self, cell: IVec3) -> Option<Slot> {
        self.by_block.get(&(cell >> 3)).map(|page| page << 9 | within_page(cell))
    }

    pub fn slot(&mut self, space: &SearchSpace, cell: IVec3) -> Slot {
        self.page_at(space, cell >> 3) << 9 | within_page(cell)
    }

    #[inline(always)]
    pub fn cell(&self, slot: Slot) -> IVec3 {
        self.pages[slot as usize >> 9].block * 8 + cell_within_page(slot)
    }

    #[inline(always)]
    pub fn labels(&mut self, slot: Slot) -> &mut [Label; SIDES] {
        &mut self.labels[slot as usize]
    }

    /// Makes a move from `cell`, which is at `slot`.
    #[inline(always)]
    pub fn step(&mut self, space: &SearchSpace, slot: Slot, cell: IVec3, step: Move) -> (Slot, IVec3) {
        let next = cell + STEPS[step];
        let mut page = slot >> 9;
        let changed = next ^ cell;
        if (changed.x | changed.y | changed.z) > 7 {
            let side = move_of((next >> 3) - (cell >> 3));
            page = match self.pages[page as usize].neighbours[side] {
                NO_PAGE => self.link(space, page, side),
                known => known,
            };
        }
        (page << 9 | within_page(next), next)
    }

    /// Returns the solid cells among the 3×3×3 around one, as a mask.
    #[inline(always)]
    pub fn solid_around(&self, slot: Slot) -> u32 {
        let page = &self.pages[slot as usize >> 9];
        if page.is_clear {
            return 0;
        }
        let shift = (slot >> 3 & 7) * 10 + (slot & 7);
        let z = slot as usize >> 6 & 7;
        let layer = |z: usize| {
            let bits = (page.solid[z] >> shift) as u32;
            bits & 0o7 | bits >> 7 & 0o70 | bits >> 14 & 0o700
        };
        layer(z) | layer(z + 1) << 9 | layer(z + 2) << 18
    }

    /// Whether a link leaves the cell, or if `backward` is set, enters it.
    #[inline(always)]
    pub fn has_link(&self, slot: Slot, backward: bool) -> bool {
        let ends = self.pages[slot as usize >> 9].link_ends.as_ref();
        ends.is_some_and(|ends| ends[usize::from(backward)][slot as usize >> 6 & 7] >> (slot & 63) & 1 != 0)
    }

    /// Returns the cost of a move from `slot`, or if `backward` is set, of the opposite move into it.
    #[inline(always)]
    pub fn move_cost(&self, space: &SearchSpace, slot: Slot, step: Move, backward: bool) -> u64 {
        let length = if space.is_weighted { self.weighted_cost(slot, step) } else { COSTS[step] };
        length + space.climb_cost(if backward { -STEPS[step].y } else { STEPS[step].y })
    }

    /// A move's length times the mean weight of its bounding box.
    #[inline(always)]
    fn weighted_cost(&self, slot: Slot, step: Move) -> u64 {
        let weights = &self.pages[slot as usize >> 9].weights;
        weighted_length(COSTS[step], STEPS[step], |offset| weights.get(cell_within_page(slot) + offset))
    }

    /// The weights of the 3×3×3 cells around one, unless they are all the same.
    pub fn uneven_weights_around(&self, slot: Slot) -> Option<[Weight; 27]> {
        let weights @ BorderedWeights::Mixed(_) = &self.pages[slot as usize >> 9].weights else {
            return None;
        };
        Some(STEPS.map(|step| weights.get(cell_within_page(slot) + step))).filter(|all| *all != [all[0]; 27])
    }

    /// The cells from `cell` back to where `side` started.
    pub fn trace(&mut self, space: &SearchSpace, side: usize, mut cell: IVec3) -> Vec<IVec3> {
        let mut slot = self.slot(space, cell);
        let mut cells = vec![cell];
        loop {
            match self.labels(slot)[side].arrival() {
                STAY => return cells,
                BY_LINK => (slot, cell) = self.before_link(space, side, cell),
                arrival => (slot, cell) = self.step(space, slot, cell, 26 - arrival),
            }
            cells.push(cell);
        }
    }

    /// A label has no room to say which link led to its cell. The cheapest is at least as good as that one.
    fn before_link(&mut self, space: &SearchSpace, side: usize, cell: IVec3) -> (Slot, IVec3) {
        let mut best = (u64::MAX, 0, cell);
        space.for_each_link(cell, side == 0, |other, cost| {
            let slot = self.slot(space, other);
            let through = self.labels(slot)[side].cost() + cost;
            if through < best.0 {
                best = (through, slot, other);
            }
        });
        (best.1, best.2)
    }

    #[cold]
    fn link(&mut self, space: &SearchSpace, page: u32, side: usize) -> u32 {
        let neighbour = self.page_at(space, self.pages[page as usize].block + STEPS[side]);
        self.pages[page as usize].neighbours[side] = neighbour;
        self.pages[neighbour as usize].neighbours[26 - side] = page;
        neighbour
    }

    fn page_at(&mut self, space: &SearchSpace, block: IVec3) -> u32 {
        *self.by_block.entry(block).or_insert_with(|| {
            let solid = bordered_brick(space, block);
            let weights = space.weights.bordered(block);
            self.weight_bytes += weights.heap_bytes();
            self.pages.push(Page {
                weights,
                link_ends: space.links.and_then(|links| links.ends_in(block)).map(|ends| Box::new(*ends)),
                block,
                is_clear: solid == [0; 10],
                neighbours: [NO_PAGE; 27],
                solid,
            });
            self.labels.resize(self.pages.len() * 512, [Label::UNSEEN; SIDES]);
            self.pages.len() as u32 - 1
        })
    }
}

#[inline(always)]
fn cell_within_page(slot: Slot) -> IVec3 {
    IVec3::new(slot as i32, slot as i32 >> 3, slot as i32 >> 6) & 7
}

#[inline(always)]
fn within_page(cell: IVec3) -> u32 {
    ((cell.z & 7) << 6 | (cell.y & 7) << 3 | cell.x & 7) as u32
}

fn bordered_brick(space: &SearchSpace, block: IVec3) -> [u128; 10] {
    // For a neighbour before, level with or after the brick on an axis: its first cell to copy, where that
    // goes, and the count.
    const SPANS: [(usize, usize, usize); 3] = [(7, 0, 1), (0, 1, 8), (0, 9, 1)];
    let mut solid = [0; 10];
    let mut add = |step: IVec3, brick: &Brick| {
        let [(from_x, to_x, width), (from_y, to_y, height), (from_z, to_z, depth)] =
            step.to_array().map(|step| SPANS[(step + 1) as usize]);
        for (z, &layer) in brick[from_z..from_z + depth].iter().enumerate().filter(|(_, layer)| **layer != 0)
        {
            for y in 0..height {
                let row = layer >> ((from_y + y) * 8 + from_x) & ((1 << width) - 1);
                solid[to_z + z] |= u128::from(row) << ((to_y + y) * 10 + to_x);
            }
        }
    };
    space.tree.for_each_brick_around(block, &mut add);
    if space.corridor.is_some() {
        STEPS.into_iter().filter(|&step| !space.allows(block + step)).for_each(|step| add(step, &FULL_BRICK));
    }
    solid
}
