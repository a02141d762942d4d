//! The links that one kind of agent can take, by the cells at their ends.

use std::sync::OnceLock;

use glam::{DVec3, IVec3};
use karst_movement::LinkKind;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::moves::{STRAIGHT, octile};
use crate::octree::{Brick, word_and_bit};
use crate::{SearchGrid, SearchSettings};

/// No link costs more than this many cells, so that a search's sums cannot overflow.
const MAX_COST: f64 = 1e6;
/// This is added to each link, so that walking wins a tie and no loop of links is free.
const TIE_BREAK: u64 = STRAIGHT >> 16;

/// A link in one direction, between two free cells.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct CellLink {
    pub from: IVec3,
    pub to: IVec3,
    /// Where it is entered and left, measured in cells. These lie in `from` and `to`.
    pub anchors: [DVec3; 2],
    pub kind: LinkKind,
    /// This is measured in cells.
    pub enter_cost: f64,
    /// The cost of its length, relative to that of moves through open space.
    pub travel_cost: f64,
}

impl CellLink {
    /// Returns the cost in the units of `moves::COSTS`. The length is measured as a search measures moves, so a
    /// link across an open floor is no cheaper than the floor.
    pub fn cost(&self, settings: &SearchSettings) -> u64 {
        let length = if settings.diagonal_moves {
            octile(self.from, self.to) as f64 / STRAIGHT as f64
        } else {
            self.from.manhattan_distance(self.to).into()
        };
        let climb = settings.climb_cost * f64::from((self.to.y - self.from.y).max(0));
        let cells = (self.enter_cost + self.travel_cost * (length + climb)).min(MAX_COST);
        (cells * STRAIGHT as f64) as u64 + TIE_BREAK
    }
}

/// The links that have an end in one block of 8³ cells.
#[derive(Clone, Default)]
struct BlockLinks {
    /// The cells where links start, and those where they end.
    cells: [Brick; 2],
    indices: [Vec<u32>; 2],
}

#[derive(Clone, Default)]
pub(crate) struct LinkTable {
    links: Vec<CellLink>,
    blocks: FxHashMap<IVec3, BlockLinks>,
    /// The placed links that may cost less than a straight line between their ends.
    discounted: Vec<u32>,
    /// For each connected component of the cells, those that a link leads to.
    next_components: OnceLock<FxHashMap<u32, Vec<u32>>>,
}

impl LinkTable {
    pub fn new(links: Vec<CellLink>) -> Self {
        let mut table = Self::default();
        for (index, link) in (0..).zip(&links) {
            for (end, cell) in [link.from, link.to].into_iter().enumerate() {
                let block = table.blocks.entry(cell >> 3).or_default();
                let (word, bit) = word_and_bit(cell);
                block.cells[end][word] |= bit;
                block.indices[end].push(index);
            }
            if link.travel_cost < 1.0 && matches!(link.kind, LinkKind::Placed(_)) {
                table.discounted.push(index);
            }
        }
        Self { links, ..table }
    }

    pub fn is_empty(&self) -> bool {
        self.links.is_empty()
    }

    pub fn leaving(&self, cell: IVec3) -> impl Iterator<Item = &CellLink> {
        self.in_block(cell >> 3, 0).filter(move |link| link.from == cell)
    }

    pub fn entering(&self, cell: IVec3) -> impl Iterator<Item = &CellLink> {
        self.in_block(cell >> 3, 1).filter(move |link| link.to == cell)
    }

    /// Returns the cells of a block where links start and those where they end, unless it has neither.
    pub fn ends_in(&self, block: IVec3) -> Option<&[Brick; 2]> {
        self.blocks.get(&block).map(|block| &block.cells)
    }

    pub fn discounted(&self) -> impl ExactSizeIterator<Item = &CellLink> {
        self.discounted.iter().map(|&index| &self.links[index as usize])
    }

    /// Whether moves and links lead from one cell to the other. `grid` must be the one that the table is for.
    pub fn connects(&self, grid: &SearchGrid, from: IVec3, to: IVec3) -> bool {
        let Some(goal) = grid.component_of(to) else { return false };
        let next_components = self.next_components.get_or_init(|| self.join_components(grid));
        let mut waiting = Vec::from_iter(grid.component_of(from));
        let mut reached: FxHashSet<u32> = waiting.iter().copied().collect();
        while let Some(component) = waiting.pop().filter(|_| !reached.contains(&goal)) {
            let next = next_components.get(&component).into_iter().flatten();
            waiting.extend(next.filter(|&&next| reached.insert(next)));
        }
        reached.contains(&goal)
    }

    fn join_components(&self, grid: &SearchGrid) -> FxHashMap<u32, Vec<u32>> {
        let components = |link: &CellLink| grid.component_of(link.from).zip(grid.component_of(link.to));
        let pairs: FxHashSet<(u32, u32)> = self.links.iter().filter_map(components).collect();
        let mut next_components = FxHashMap::<u32, Vec<u32>>::default();
        for (from, to) in pairs {
            next_components.entry(from).or_default().push(to);
        }
        next_components
    }

    fn in_block(&self, block: IVec3, end: usize) -> impl Iterator<Item = &CellLink> {
        let indices = self.blocks.get(&block).into_iter().flat_map(move |block| &block.indices[end]);
        indices.map(|&index| &self.links[index as usize])
    }
}
