//! What a search moves through, and what its moves cost.

use glam::IVec3;
use rustc_hash::FxHashSet;

use crate::clusters::cluster_of;
use crate::moves::{COSTS, LENGTHS, STRAIGHT, STRAIGHT_MOVES, legal_moves, move_of, octile_with};

use super::tuning::Heuristic;
use crate::weights::{scaled, weighted_length};
use crate::{CellWeights, Octree};

#[derive(Clone, Copy)]
pub struct SearchSpace<'a> {
    pub tree: &'a Octree,
    pub weights: &'a CellWeights,
    /// With a corridor, the cells of all clusters outside it count as solid.
    pub corridor: Option<&'a FxHashSet<IVec3>>,
    pub is_weighted: bool,
    pub diagonal_moves: bool,
    climb: u64,
    /// The least that a move along one, two and three axes can cost.
    min_costs: [u64; 3],
}

impl<'a> SearchSpace<'a> {
    pub fn new(tree: &'a Octree, weights: &'a CellWeights, diagonal_moves: bool, climb_cost: f64) -> Self {
        let min_costs = LENGTHS.map(|length| scaled(length, weights.min_weight()));
        Self {
            tree,
            weights,
            corridor: None,
            is_weighted: !weights.are_uniform(),
            diagonal_moves,
            climb: (climb_cost * STRAIGHT as f64).round() as u64,
            min_costs: if diagonal_moves { min_costs } else { [1, 2, 3].map(|axes| axes * min_costs[0]) },
        }
    }

    /// Whether a move costs its length, and all 26 may be made.
    pub fn has_uniform_costs(&self) -> bool {
        !self.is_weighted && self.can_prune()
    }

    /// Whether jump point search's pruning holds.
    pub fn can_prune(&self) -> bool {
        self.diagonal_moves && self.climb == 0
    }

    pub fn allows(&self, block: IVec3) -> bool {
        self.corridor.is_none_or(|corridor| corridor.contains(&cluster_of(block * 8)))
    }

    #[inline(always)]
    pub fn moves(&self, solid: u32) -> u32 {
        legal_moves(solid) & if self.diagonal_moves { u32::MAX } else { STRAIGHT_MOVES }
    }

    #[inline(always)]
    pub fn climb_cost(&self, rise: i32) -> u64 {
        self.climb * rise.max(0) as u64
    }

    /// Returns an admissible estimate, which is never more than the true cost.
    #[inline(always)]
    pub fn estimate(&self, from: IVec3, to: IVec3) -> u64 {
        octile_with(self.min_costs, from, to) + self.climb_cost(to.y - from.y)
    }

    #[inline(always)]
    pub fn estimate_by(&self, heuristic: Heuristic, from: IVec3, to: IVec3) -> u64 {
        let cells = match heuristic {
            Heuristic::Octile => return self.estimate(from, to),
            // The distance is shortened slightly, so that the rounding of diagonal costs cannot make it
            // inadmissible.
            Heuristic::Euclidean => (to - from).as_dvec3().length() * (1.0 - 1e-6),
            Heuristic::Manhattan => from.manhattan_distance(to).into(),
        };
        (cells * self.min_costs[0] as f64) as u64 + self.climb_cost(to.y - from.y)
    }

    /// Returns the cost of a path, in cells.
    pub fn cost_of(&self, cells: &[IVec3]) -> f64 {
        let cost = |pair: &[IVec3]| {
            let step = pair[1] - pair[0];
            let length = COSTS[move_of(pair[1] - pair[0])];
            let weighted = || weighted_length(length, step, |offset| self.weights.at(pair[0] + offset));
            (if self.is_weighted { weighted() } else { length }) + self.climb_cost(step.y)
        };
        cells.windows(2).map(cost).sum::<u64>() as f64 / STRAIGHT as f64
    }
}
