//! Successors where weights differ, as in weighted jump point search (JPSW): a search of the 3×3×3
//! cells from the parent finds the better ways round.

use rustc_hash::FxHashMap;

use crate::moves::{COSTS, Move, STAY, STEPS, box_between, legal_moves, move_of, moves_in};
use crate::weights::{Weight, weighted_length};

const MAX_CACHED: usize = 1 << 15;

/// The borders of weighted regions look alike from cell to cell, so the results are cached.
#[derive(Default)]
pub struct WeightedSuccessors(FxHashMap<(Move, u32, [Weight; 27]), u32>);

impl WeightedSuccessors {
    pub fn memory_bytes(&self) -> usize {
        self.0.capacity() * size_of::<(Move, u32, [Weight; 27], u32)>()
    }

    pub fn get(&mut self, arrival: Move, solid: u32, weights: [Weight; 27]) -> u32 {
        if self.0.len() >= MAX_CACHED {
            self.0.clear();
        }
        *self.0.entry((arrival, solid, weights)).or_insert_with(|| derive(arrival, solid, &weights))
    }
}

/// Ties are broken by the last move, in the same order as without weights.
fn derive(arrival: Move, solid: u32, weights: &[Weight; 27]) -> u32 {
    if arrival == STAY {
        return legal_moves(solid);
    }
    let cost = |from: Move, step: Move| {
        weighted_length(COSTS[step], STEPS[step], |offset| weights[move_of(STEPS[from] + offset)])
    };
    let parent = 26 - arrival;
    let mut best = [(u64::MAX, 0, 0); 27];
    best[parent].0 = 0;
    let mut open = !solid & ((1 << 27) - 1);
    while let Some(from) =
        moves_in(open).min_by_key(|&cell| best[cell].0).filter(|&cell| best[cell].0 < u64::MAX)
    {
        open &= !(1 << from);
        for to in moves_in(open) {
            let way = STEPS[to] - STEPS[from];
            if way.abs().max_element() == 1 && box_between(STEPS[from], STEPS[to]) & solid == 0 {
                let step = move_of(way);
                best[to] = best[to].min((best[from].0 + cost(from, step), COSTS[step], step));
            }
        }
    }
    let is_best = |&next: &Move| (cost(parent, arrival) + cost(STAY, next), COSTS[next], next) <= best[next];
    moves_in(legal_moves(solid)).filter(is_best).fold(0, |mask, next| mask | 1 << next)
}
