//! What one agent has seen of the map, and its paths to its goal on the assumption that unseen cells are
//! free.

use glam::IVec3;
use rustc_hash::FxHashMap;

use super::best_first::AStar;
use super::graph::{CellGraph, STEP_COST, cost_of, pack};
use crate::moves::{STEPS, SWEPT, move_of, moves_in};
use crate::octree::{Brick, cells_between, word_and_bit};

/// These limit the moves that a search may examine in one time step. A search that ignores other agents uses
/// the path as far as it got, and still raises its estimates.
const MAX_WORK_ALONE: u64 = 20_000;
const MAX_WORK_AROUND_OTHERS: u64 = 1500;

/// Search memory that all agents of a team share.
#[derive(Default)]
pub struct SearchScratch {
    search: AStar<IVec3>,
    /// A cache of the true solid cells around each cell, whether seen or not.
    solid_around: FxHashMap<u64, u32>,
    pub work: u64,
}

pub struct KnownMap {
    goal: IVec3,
    diagonal_moves: bool,
    seen: FxHashMap<u64, Brick>,
    /// Estimates that searches have raised, as in Adaptive A*. They stay admissible because obstacles are
    /// only ever added.
    learned: FxHashMap<u64, u32>,
    /// The next cell for each cell on the paths found so far.
    next_cells: FxHashMap<u64, IVec3>,
}

impl KnownMap {
    pub fn new(goal: IVec3, diagonal_moves: bool) -> Self {
        Self {
            goal,
            diagonal_moves,
            seen: FxHashMap::default(),
            learned: FxHashMap::default(),
            next_cells: FxHashMap::default(),
        }
    }

    pub fn observe_cells(&mut self, graph: &CellGraph, from: IVec3, radius: i32) {
        let low = (from - radius).max(IVec3::ZERO);
        let high = (from + radius).min(graph.tree.size() - 1);
        for block in cells_between(low >> 3, high >> 3) {
            let [low, high] = [low, high].map(|cell| (cell - block * 8).clamp(IVec3::ZERO, IVec3::splat(7)));
            let layer =
                (low.y..=high.y).fold(0, |layer, y| layer | ((2_u64 << high.x) - (1 << low.x)) << (8 * y));
            self.seen.entry(pack(block)).or_default()[low.z as usize..=high.z as usize]
                .iter_mut()
                .for_each(|word| *word |= layer);
        }
    }

    fn solid_around(&self, graph: &CellGraph, scratch: &mut SearchScratch, cell: IVec3) -> u32 {
        let solid = *scratch.solid_around.entry(pack(cell)).or_insert_with(|| graph.solid_around(cell));
        let is_unknown = |&step: &usize| {
            let other = cell + STEPS[step];
            let matters = self.diagonal_moves || STEPS[step].length_squared() <= 1;
            let (word, bit) = word_and_bit(other);
            matters
                && graph.tree.contains(other)
                && self.seen.get(&pack(other >> 3)).is_none_or(|brick| brick[word] & bit == 0)
        };
        moves_in(solid).filter(is_unknown).fold(solid, |solid, step| solid & !(1 << step))
    }

    /// Returns an estimate that is never more than the distance to the goal on the known map.
    pub fn estimate(&self, cell: IVec3) -> u32 {
        self.learned.get(&pack(cell)).copied().unwrap_or_else(|| {
            let way = (self.goal - cell).abs().as_uvec3();
            let steps = if self.diagonal_moves { way.max_element() } else { way.element_sum() };
            steps * (STEP_COST - 1) + way.element_sum()
        })
    }

    /// Lists the cells of the known path after `from`.
    pub fn path_from(&self, from: IVec3) -> impl Iterator<Item = IVec3> {
        let next = |cell: &IVec3| self.next_cells.get(&pack(*cell)).copied().filter(|_| *cell != self.goal);
        std::iter::successors(next(&from), next).take(self.next_cells.len())
    }

    /// Plans again unless the path from `from` is still open on the known map.
    pub fn update(&mut self, graph: &CellGraph, scratch: &mut SearchScratch, from: IVec3) {
        if from == self.goal || self.has_open_path(graph, scratch, from) {
            return;
        }
        scratch.search.start(from);
        let mut best = None;
        let end = scratch.work + MAX_WORK_ALONE;
        while scratch.work < end {
            let Some((cell, cost)) = scratch.search.pop() else { return };
            best = Some(cost + self.estimate(cell));
            if cell == self.goal || (cell != from && self.has_open_path(graph, scratch, cell)) {
                break;
            }
            self.expand(graph, scratch, cell, cost, |_| true);
        }
        for (cell, cost) in scratch.search.closed() {
            if let Some(raised) =
                best.map(|best| best.saturating_sub(cost)).filter(|&raised| raised > self.estimate(cell))
            {
                self.learned.insert(pack(cell), raised);
            }
        }
        let back: Vec<_> = scratch.search.path_to_start().collect();
        self.next_cells.extend(back.windows(2).map(|pair| (pack(pair[1]), pair[0])));
    }

    /// Whether an earlier path from `from` is still open. If it is not, it is dropped.
    fn has_open_path(&mut self, graph: &CellGraph, scratch: &mut SearchScratch, from: IVec3) -> bool {
        let mut cell = from;
        while cell != self.goal {
            scratch.work += 1;
            let is_open = |next: &IVec3| {
                self.estimate(*next) < self.estimate(cell)
                    && self.solid_around(graph, scratch, cell) & SWEPT[move_of(next - cell)] == 0
            };
            let Some(next) = self.next_cells.get(&pack(cell)).copied().filter(is_open) else {
                self.next_cells.remove(&pack(from));
                return false;
            };
            cell = next;
        }
        true
    }

    fn expand(
        &self,
        graph: &CellGraph,
        scratch: &mut SearchScratch,
        cell: IVec3,
        cost: u32,
        is_open: impl Fn(IVec3) -> bool,
    ) {
        for step in graph.steps(self.solid_around(graph, scratch, cell)).filter(|step| is_open(cell + step)) {
            scratch.work += 1;
            scratch.search.relax(cell + step, cost + cost_of(step), || self.estimate(cell + step));
        }
    }

    /// Returns a shortest path around the cells that other agents occupy, and how much longer it is than the
    /// direct one. All occupied cells are within `radius`.
    pub fn path_around(
        &self,
        graph: &CellGraph,
        scratch: &mut SearchScratch,
        from: IVec3,
        radius: u32,
        is_taken: impl Fn(IVec3) -> bool,
    ) -> Option<(Vec<IVec3>, u32)> {
        // The goal may be free again by the time that it is near.
        let is_taken =
            |cell: IVec3| is_taken(cell) && (cell != self.goal || cell.chebyshev_distance(from) < 2);
        let is_clear = |cell: IVec3| {
            (cell == self.goal || self.next_cells.contains_key(&pack(cell)))
                && !self.path_from(cell).take(4 * radius as usize).any(is_taken)
        };
        scratch.search.start(from);
        let end = scratch.work + MAX_WORK_AROUND_OTHERS;
        while scratch.work < end {
            let (cell, cost) = scratch.search.pop().filter(|_| !is_taken(self.goal))?;
            if is_clear(cell) {
                let mut cells: Vec<_> = scratch.search.path_to_start().collect();
                cells.reverse();
                cells.extend(self.path_from(cell).take(8));
                return Some((cells, (cost + self.estimate(cell)).saturating_sub(self.estimate(from))));
            }
            self.expand(graph, scratch, cell, cost, |next| !is_taken(next));
        }
        None
    }
}
