//! What one agent has seen of the map, and its ways to its goal if all that it has not seen is free.

use glam::IVec3;
use rustc_hash::FxHashMap;

use super::best_first::BestFirst;
use super::graph::{Graph, STEP, cost_of, pack};
use crate::octree::{Brick, cells_between, word_and_bit};
use crate::search::moves::{STEPS, SWEPT, move_of, moves_in};

/// The moves that a search may look at in one time step. One for the way without others goes as far as it got, and learns from that.
const PATIENCE: u64 = 20_000;
const PATIENCE_AMONG_OTHERS: u64 = 1500;

/// What the beliefs of a team share.
#[derive(Default)]
pub struct Scratch {
    search: BestFirst<IVec3>,
    /// As it truly is.
    solid_around: FxHashMap<u64, u32>,
    pub work: u64,
}

pub struct Belief {
    goal: IVec3,
    diagonal_moves: bool,
    seen: FxHashMap<u64, Brick>,
    /// Estimates that searches have raised, as in Adaptive A*. Obstacles only ever come, so they stay admissible.
    learned: FxHashMap<u64, u32>,
    /// For each cell of the ways that it has found, the next.
    onward: FxHashMap<u64, IVec3>,
}

impl Belief {
    pub fn new(goal: IVec3, diagonal_moves: bool) -> Self {
        let (seen, learned, onward) = Default::default();
        Self { goal, diagonal_moves, seen, learned, onward }
    }

    pub fn look(&mut self, graph: &Graph, from: IVec3, radius: i32) {
        let (low, high) = ((from - radius).max(IVec3::ZERO), (from + radius).min(graph.tree.size() - 1));
        for block in cells_between(low >> 3, high >> 3) {
            let [low, high] = [low, high].map(|cell| (cell - block * 8).clamp(IVec3::ZERO, IVec3::splat(7)));
            let layer =
                (low.y..=high.y).fold(0, |layer, y| layer | ((2_u64 << high.x) - (1 << low.x)) << (8 * y));
            self.seen.entry(pack(block)).or_default()[low.z as usize..=high.z as usize]
                .iter_mut()
                .for_each(|word| *word |= layer);
        }
    }

    fn solid_around(&self, graph: &Graph, scratch: &mut Scratch, cell: IVec3) -> u32 {
        let solid = *scratch.solid_around.entry(pack(cell)).or_insert_with(|| graph.solid_around(cell));
        let is_unknown = |&step: &usize| {
            let (other, matters) =
                (cell + STEPS[step], self.diagonal_moves || STEPS[step].length_squared() <= 1);
            let (word, bit) = word_and_bit(other);
            matters
                && graph.tree.contains(other)
                && self.seen.get(&pack(other >> 3)).is_none_or(|brick| brick[word] & bit == 0)
        };
        moves_in(solid).filter(is_unknown).fold(solid, |solid, step| solid & !(1 << step))
    }

    /// Never more than the way that it believes in.
    pub fn estimate(&self, cell: IVec3) -> u32 {
        self.learned.get(&pack(cell)).copied().unwrap_or_else(|| {
            let way = (self.goal - cell).abs().as_uvec3();
            let steps = if self.diagonal_moves { way.max_element() } else { way.element_sum() };
            steps * (STEP - 1) + way.element_sum()
        })
    }

    /// The cells after `from`.
    pub fn way(&self, from: IVec3) -> impl Iterator<Item = IVec3> {
        let next = |cell: &IVec3| self.onward.get(&pack(*cell)).copied().filter(|_| *cell != self.goal);
        std::iter::successors(next(&from), next).take(self.onward.len())
    }

    /// Makes sure that `way` is open, as far as it knows.
    pub fn update(&mut self, graph: &Graph, scratch: &mut Scratch, from: IVec3) {
        if from == self.goal || self.leads_on(graph, scratch, from) {
            return;
        }
        scratch.search.start(from);
        let (mut best, end) = (None, scratch.work + PATIENCE);
        while scratch.work < end {
            let Some((cell, cost)) = scratch.search.take() else { return };
            best = Some(cost + self.estimate(cell));
            if cell == self.goal || (cell != from && self.leads_on(graph, scratch, cell)) {
                break;
            }
            self.expand(graph, scratch, cell, cost, |_| true);
        }
        for (cell, cost) in scratch.search.taken() {
            if let Some(raised) =
                best.map(|best| best.saturating_sub(cost)).filter(|&raised| raised > self.estimate(cell))
            {
                self.learned.insert(pack(cell), raised);
            }
        }
        let back: Vec<_> = scratch.search.way_back().collect();
        self.onward.extend(back.windows(2).map(|pair| (pack(pair[1]), pair[0])));
    }

    /// Whether a way from before is still open. If not, it is forgotten.
    fn leads_on(&mut self, graph: &Graph, scratch: &mut Scratch, from: IVec3) -> bool {
        let mut cell = from;
        while cell != self.goal {
            scratch.work += 1;
            let is_open = |next: &IVec3| {
                self.estimate(*next) < self.estimate(cell)
                    && self.solid_around(graph, scratch, cell) & SWEPT[move_of(next - cell)] == 0
            };
            let Some(next) = self.onward.get(&pack(cell)).copied().filter(is_open) else {
                self.onward.remove(&pack(from));
                return false;
            };
            cell = next;
        }
        true
    }

    fn expand(
        &self,
        graph: &Graph,
        scratch: &mut Scratch,
        cell: IVec3,
        cost: u32,
        is_open: impl Fn(IVec3) -> bool,
    ) {
        for step in graph.steps(self.solid_around(graph, scratch, cell)).filter(|step| is_open(cell + step)) {
            scratch.work += 1;
            scratch.search.offer(cell + step, cost + cost_of(step), || self.estimate(cell + step));
        }
    }

    /// The cells of a shortest way round those that are `taken`, all of which are within `radius`, and how much longer that is.
    pub fn way_round(
        &self,
        graph: &Graph,
        scratch: &mut Scratch,
        from: IVec3,
        radius: u32,
        is_taken: impl Fn(IVec3) -> bool,
    ) -> Option<(Vec<IVec3>, u32)> {
        // The goal may be free again by the time that it is near.
        let is_taken =
            |cell: IVec3| is_taken(cell) && (cell != self.goal || cell.chebyshev_distance(from) < 2);
        let is_clear = |cell: IVec3| {
            (cell == self.goal || self.onward.contains_key(&pack(cell)))
                && !self.way(cell).take(4 * radius as usize).any(is_taken)
        };
        scratch.search.start(from);
        let end = scratch.work + PATIENCE_AMONG_OTHERS;
        while scratch.work < end {
            let (cell, cost) = scratch.search.take().filter(|_| !is_taken(self.goal))?;
            if is_clear(cell) {
                let mut cells: Vec<_> = scratch.search.way_back().collect();
                cells.reverse();
                cells.extend(self.way(cell).take(8));
                return Some((cells, (cost + self.estimate(cell)).saturating_sub(self.estimate(from))));
            }
            self.expand(graph, scratch, cell, cost, |next| !is_taken(next));
        }
        None
    }
}
