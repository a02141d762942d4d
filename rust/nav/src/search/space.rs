//! What a search moves through, and what its moves cost.

use glam::IVec3;
use rustc_hash::FxHashSet;

use crate::clusters::cluster_of;
use crate::moves::{COSTS, LENGTHS, STRAIGHT, STRAIGHT_MOVES, legal_moves, move_of, octile_with};

use super::settings::SearchSettings;
use super::shortcuts::Shortcuts;
use super::tuning::Heuristic;
use crate::links::{CellLink, LinkTable};
use crate::octree::cells_between;
use crate::weights::{scaled, weighted_length};
use crate::{CellWeights, Octree};

#[derive(Clone, Copy)]
pub struct SearchSpace<'a> {
    pub tree: &'a Octree,
    pub weights: &'a CellWeights,
    /// With a corridor, the cells of all clusters outside it count as solid.
    pub corridor: Option<&'a FxHashSet<IVec3>>,
    /// The links that the agent may take, if there are any.
    pub links: Option<&'a LinkTable>,
    pub shortcuts: Option<&'a Shortcuts>,
    settings: &'a SearchSettings,
    pub is_weighted: bool,
    pub diagonal_moves: bool,
    climb: u64,
    /// The least that a move along one, two and three axes can cost.
    min_costs: [u64; 3],
}

impl<'a> SearchSpace<'a> {
    pub fn new(
        tree: &'a Octree,
        weights: &'a CellWeights,
        links: Option<&'a LinkTable>,
        settings: &'a SearchSettings,
    ) -> Self {
        let SearchSettings { diagonal_moves, climb_cost, .. } = *settings;
        let min_costs = LENGTHS.map(|length| scaled(length, weights.min_weight()));
        Self {
            tree,
            weights,
            corridor: None,
            links,
            shortcuts: None,
            settings,
            is_weighted: !weights.are_uniform(),
            diagonal_moves,
            climb: (climb_cost * STRAIGHT as f64).round() as u64,
            min_costs: if diagonal_moves { min_costs } else { [1, 2, 3].map(|axes| axes * min_costs[0]) },
        }
    }

    /// Whether a move costs its length, all 26 may be made, and there are no links.
    pub fn has_uniform_costs(&self) -> bool {
        self.is_straight_line_best() && self.links.is_none()
    }

    /// Whether nothing is cheaper than a straight line of legal moves.
    pub fn is_straight_line_best(&self) -> bool {
        !self.is_weighted && self.can_prune() && self.shortcuts.is_none()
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

    /// Returns an admissible estimate, which is never more than the true cost. Either `from` is the
    /// search's start, or `to` is its goal.
    #[inline(always)]
    pub fn estimate(&self, from: IVec3, to: IVec3) -> u64 {
        self.estimate_by(Heuristic::Octile, from, to)
    }

    #[inline(always)]
    pub fn estimate_by(&self, heuristic: Heuristic, from: IVec3, to: IVec3) -> u64 {
        match self.shortcuts {
            None => self.direct_estimate(heuristic, from, to),
            Some(shortcuts) => {
                shortcuts.lower(from, to, |from, to| self.direct_estimate(heuristic, from, to))
            }
        }
    }

    #[inline(always)]
    fn direct_estimate(&self, heuristic: Heuristic, from: IVec3, to: IVec3) -> u64 {
        let cells = match heuristic {
            Heuristic::Octile => {
                return octile_with(self.min_costs, from, to) + self.climb_cost(to.y - from.y);
            }
            // The distance is shortened slightly, so that the rounding of diagonal costs cannot make it
            // inadmissible.
            Heuristic::Euclidean => (to - from).as_dvec3().length() * (1.0 - 1e-6),
            Heuristic::Manhattan => from.manhattan_distance(to).into(),
        };
        (cells * self.min_costs[0] as f64) as u64 + self.climb_cost(to.y - from.y)
    }

    pub fn link_cost(&self, link: &CellLink) -> u64 {
        link.cost(self.settings)
    }

    /// Visits the far end and the cost of each link that leaves a cell, or if `backward` is set, that enters it.
    pub fn for_each_link(&self, cell: IVec3, backward: bool, mut visit: impl FnMut(IVec3, u64)) {
        match self.links {
            Some(links) if backward => {
                links.entering(cell).for_each(|link| visit(link.from, self.link_cost(link)))
            }
            Some(links) => links.leaving(cell).for_each(|link| visit(link.to, self.link_cost(link))),
            None => {}
        }
    }

    /// Returns the link by which a path goes from one cell to the next, unless a move does so for no more.
    pub fn link_between(&self, from: IVec3, to: IVec3) -> Option<&'a CellLink> {
        let joining = self.links?.leaving(from).filter(|link| link.to == to);
        let link = joining.min_by_key(|link| self.link_cost(link))?;
        let step = (to - from).abs();
        let is_move = (if self.diagonal_moves { step.max_element() } else { step.element_sum() }) == 1
            && cells_between(from.min(to), from.max(to)).all(|cell| !self.tree.is_solid(cell));
        (!is_move || self.link_cost(link) < self.move_cost(from, to - from)).then_some(link)
    }

    fn move_cost(&self, from: IVec3, step: IVec3) -> u64 {
        let length = COSTS[move_of(step)];
        let weighted = || weighted_length(length, step, |offset| self.weights.at(from + offset));
        (if self.is_weighted { weighted() } else { length }) + self.climb_cost(step.y)
    }

    /// Returns the cost of a path, in cells.
    pub fn cost_of(&self, cells: &[IVec3]) -> f64 {
        let cost = |pair: &[IVec3]| match self.link_between(pair[0], pair[1]) {
            Some(link) => self.link_cost(link),
            None => self.move_cost(pair[0], pair[1] - pair[0]),
        };
        cells.windows(2).map(cost).sum::<u64>() as f64 / STRAIGHT as f64
    }
}
