//! Dijkstra's algorithm from one cell outward, which stops and goes on as far as it is needed.

use std::collections::BTreeMap;

use glam::IVec3;

use super::pages::{BY_LINK, Label, MAX_COST_BEFORE_LINK, Pages, Slot};
use super::space::SearchSpace;
use crate::links::CellLink;
use crate::moves::{STAY, STRAIGHT, Successors, moves_in};

/// Cells whose costs are within one straight move share a bucket, and so many buckets are kept at hand.
const NEAR_BUCKETS: u64 = 4;

/// A cell that the search has reached.
#[derive(Clone, Copy)]
pub struct Place {
    pub cell: IVec3,
    slot: Slot,
}

impl Place {
    /// Returns a small number for the block of 8³ cells that it is in.
    pub fn page(self) -> usize {
        self.slot as usize >> 9
    }
}

/// How the cheapest way to the goal leaves a cell.
pub enum NextStep {
    Arrived,
    Move(Place),
    Link(CellLink, Place),
}

/// Every call must get the same `space`.
#[derive(Default)]
pub struct DijkstraSearch {
    pages: Pages<1>,
    /// All cells of earlier buckets have their final costs.
    bucket: u64,
    near: [Vec<Slot>; NEAR_BUCKETS as usize],
    /// The buckets that only a heavy cell or a link reaches.
    far: BTreeMap<u64, Vec<Slot>>,
    expansions: u64,
    /// The costs are those of the ways to the first cell, and not from it.
    is_backward: bool,
}

impl DijkstraSearch {
    pub fn toward(space: &SearchSpace, goal: IVec3) -> Self {
        Self { is_backward: true, ..Self::starting_at(space, goal) }
    }

    pub fn starting_at(space: &SearchSpace, start: IVec3) -> Self {
        let mut search = Self::default();
        let slot = search.pages.slot(space, start);
        search.offer(slot, 0, STAY);
        search
    }

    pub fn expansions(&self) -> u64 {
        self.expansions
    }

    /// Every cell is settled that costs less than this many cells.
    pub fn reach(&self) -> u64 {
        self.bucket
    }

    pub fn page_count(&self) -> usize {
        self.pages.len()
    }

    pub fn memory_bytes(&self) -> usize {
        self.pages.memory_bytes()
    }

    /// Returns a cell's place, if the cheapest way from there is known.
    pub fn settled(&mut self, cell: IVec3) -> Option<Place> {
        let slot = self.pages.known_slot(cell)?;
        (self.pages.labels(slot)[0].cost() / STRAIGHT < self.bucket).then_some(Place { cell, slot })
    }

    /// Returns the cost of the way, in cells.
    pub fn cost(&mut self, place: Place) -> f64 {
        self.pages.labels(place.slot)[0].cost() as f64 / STRAIGHT as f64
    }

    /// The search must be one toward a goal.
    pub fn onward(&mut self, space: &SearchSpace, place: Place) -> NextStep {
        match self.pages.labels(place.slot)[0].arrival() {
            STAY => NextStep::Arrived,
            BY_LINK => {
                let links = space.links.into_iter().flat_map(|links| links.leaving(place.cell));
                let ways = links.filter_map(|link| {
                    let exit = self.settled(link.to)?;
                    Some((self.pages.labels(exit.slot)[0].cost() + space.link_cost(link), *link, exit))
                });
                ways.min_by_key(|way| way.0)
                    .map_or(NextStep::Arrived, |(_, link, exit)| NextStep::Link(link, exit))
            }
            arrival => {
                let (slot, cell) = self.pages.step(space, place.slot, place.cell, 26 - arrival);
                NextStep::Move(Place { cell, slot })
            }
        }
    }

    /// Goes on until `cell` is settled, but for at most `budget` expansions, and only while it has fewer than
    /// `max_pages` pages.
    pub fn grow(
        &mut self,
        space: &SearchSpace,
        successors: &mut Successors,
        cell: IVec3,
        budget: u64,
        max_pages: usize,
    ) {
        let limit = self.expansions + budget;
        while self.settled(cell).is_none() {
            while self.expansions < limit && self.pages.len() < max_pages {
                let Some(slot) = self.near[(self.bucket % NEAR_BUCKETS) as usize].pop() else { break };
                self.expand(space, successors, slot);
            }
            if !self.near[(self.bucket % NEAR_BUCKETS) as usize].is_empty() || !self.open_next_bucket() {
                return;
            }
        }
    }

    /// Returns false once there are no more.
    fn open_next_bucket(&mut self) -> bool {
        self.bucket += 1;
        if self.near.iter().all(Vec::is_empty) {
            let Some(&first) = self.far.keys().next() else { return false };
            self.bucket = first;
        }
        if let Some(slots) = self.far.remove(&self.bucket) {
            self.near[(self.bucket % NEAR_BUCKETS) as usize].extend(slots);
        }
        true
    }

    #[inline(always)]
    fn expand(&mut self, space: &SearchSpace, successors: &mut Successors, slot: Slot) {
        let [label] = self.pages.labels(slot);
        if !label.dequeue() {
            return;
        }
        let label = *label;
        self.expansions += 1;
        let cell = self.pages.cell(slot);
        let solid = self.pages.solid_around(slot);
        // The pruning of jump point search leaves about three of the 26 moves, and every cell is still reached.
        let can_prune = space.can_prune()
            && label.arrival() != BY_LINK
            && (!space.is_weighted || self.pages.uneven_weights_around(slot).is_none());
        let moves = if can_prune { successors.get(label.arrival(), solid) } else { space.moves(solid) };
        for step in moves_in(moves) {
            let cost = label.cost() + self.pages.move_cost(space, slot, step, self.is_backward);
            let (next, _) = self.pages.step(space, slot, cell, step);
            self.offer(next, cost, step);
        }
        if space.links.is_some()
            && self.pages.has_link(slot, self.is_backward)
            && label.cost() < MAX_COST_BEFORE_LINK
        {
            space.for_each_link(cell, self.is_backward, |entry, cost| {
                let slot = self.pages.slot(space, entry);
                self.offer(slot, label.cost() + cost, BY_LINK);
            });
        }
    }

    /// A cheap move can lower a cost within the current bucket, and that cell is then expanded again.
    #[inline(always)]
    fn offer(&mut self, slot: Slot, cost: u64, arrival: usize) {
        let [label] = self.pages.labels(slot);
        if cost >= label.cost() {
            return;
        }
        *label = Label::new(cost, arrival, true);
        let bucket = cost / STRAIGHT;
        if bucket < self.bucket + NEAR_BUCKETS {
            self.near[(bucket % NEAR_BUCKETS) as usize].push(slot);
        } else {
            self.far.entry(bucket).or_default().push(slot);
        }
    }
}
