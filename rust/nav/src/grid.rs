//! Solid cells, together with the data that searches derive from them and cache until the cells change.

use std::sync::OnceLock;

use glam::IVec3;

use crate::clusters::Clusters;
use crate::components::Components;
use crate::floors::SpanCache;
use crate::octree::{Brick, Cube, EMPTY_BRICK, FULL_BRICK, Leaf, Subtree, cells_between, word_and_bit};
use crate::{CoarseGrid, Octree};

/// When a cube above this level is replaced, the components are found again, and not repaired block by block.
const MAX_REPAIRED_LEVEL: u32 = 2;

#[derive(Clone)]
pub struct SearchGrid {
    tree: Octree,
    components: OnceLock<Components>,
    coarse: OnceLock<CoarseGrid>,
    pub(crate) clusters: Clusters,
    pub(crate) spans: SpanCache,
}

impl SearchGrid {
    pub fn new(tree: Octree) -> Self {
        let grid = Self::without_components(tree);
        grid.find_components();
        grid
    }

    pub(crate) fn without_components(tree: Octree) -> Self {
        Self {
            tree,
            components: OnceLock::new(),
            coarse: OnceLock::new(),
            clusters: Clusters::default(),
            spans: SpanCache::default(),
        }
    }

    /// Finds the connected components now, so that the next search does not have to.
    pub(crate) fn find_components(&self) {
        self.components();
    }

    pub fn cells(&self) -> &Octree {
        &self.tree
    }

    /// Computes the crossings of every cluster that has obstacles. Otherwise HPA* and PRA* compute each when
    /// they first reach it.
    pub fn prepare_clusters(&self) {
        self.clusters.prepare(&self.tree);
    }

    pub fn memory_bytes(&self) -> usize {
        self.tree.memory_bytes()
            + self.components.get().map_or(0, Components::memory_bytes)
            + self.clusters.memory_bytes()
            + self.spans.memory_bytes()
    }

    pub fn set_solid(&mut self, cell: IVec3, solid: bool) {
        if self.tree.contains(cell) && self.tree.is_solid(cell) != solid {
            let mut brick = *self.tree.stored_brick(cell >> 3);
            let (word, bit) = word_and_bit(cell);
            brick[word] ^= bit;
            self.replace_brick(cell >> 3, brick);
            self.invalidate(cell, cell);
        }
    }

    pub(crate) fn replace(&mut self, cube: Cube, subtree: Subtree) {
        if self.has_components() && cube.level <= MAX_REPAIRED_LEVEL {
            self.replace_bricks(cube, &subtree);
        } else {
            self.tree.replace(cube, subtree);
            self.components.take();
        }
        self.invalidate(cube.corner, cube.last());
    }

    fn replace_bricks(&mut self, cube: Cube, subtree: &Subtree) {
        match subtree {
            _ if !self.tree.contains(cube.corner) => {}
            Subtree::Split(parts) => parts
                .iter()
                .enumerate()
                .for_each(|(index, part)| self.replace_bricks(cube.octant(index), part)),
            _ if cube.level > 0 => (0..8).for_each(|index| self.replace_bricks(cube.octant(index), subtree)),
            Subtree::Empty => self.replace_brick(cube.corner >> 3, EMPTY_BRICK),
            Subtree::Full => self.replace_brick(cube.corner >> 3, FULL_BRICK),
            Subtree::Brick(brick) => self.replace_brick(cube.corner >> 3, **brick),
        }
    }

    fn replace_brick(&mut self, block: IVec3, brick: Brick) {
        if *self.tree.stored_brick(block) == brick {
            return;
        }
        let Some(components) = self.components.get_mut() else {
            return self.tree.replace(Cube::of_block(block), Subtree::Brick(Box::new(brick)));
        };
        if !components.replace_brick(&mut self.tree, block, brick) {
            self.components.take();
        }
    }

    fn invalidate(&mut self, low: IVec3, high: IVec3) {
        self.coarse.take();
        self.clusters.invalidate(low, high);
        self.spans.invalidate(&self.tree, low, high);
    }

    pub(crate) fn coarse(&self) -> &CoarseGrid {
        self.coarse.get_or_init(|| CoarseGrid::new(&self.tree))
    }

    fn components(&self) -> &Components {
        self.components.get_or_init(|| Components::new(&self.tree))
    }

    pub(crate) fn has_components(&self) -> bool {
        self.components.get().is_some()
    }

    /// Returns a number that all cells share which moves connect, or `None` for a solid cell.
    pub(crate) fn component_of(&self, cell: IVec3) -> Option<u32> {
        self.components().label(&self.tree, cell)
    }

    /// Whether both cells are free and a path connects them.
    pub fn are_connected(&self, a: IVec3, b: IVec3) -> bool {
        let [a, b] = [a, b].map(|cell| self.component_of(cell));
        a.is_some() && a == b
    }

    /// Returns the free cell nearest to `cell`, which must be in the box, or `None` if all cells are solid.
    pub(crate) fn nearest_free(&self, cell: IVec3) -> Option<IVec3> {
        let mut best: Option<IVec3> = None;
        let distance_to = |other: IVec3| other.as_i64vec3().distance_squared(cell.as_i64vec3());
        for range in (0..17).map(|budget_doublings| 1 << budget_doublings) {
            self.tree.for_each_leaf(cell - range, cell + range, |cube, leaf| {
                let last = cube.last().min(self.tree.size() - 1);
                let corner = cell.clamp(cube.corner, last);
                let found = match leaf {
                    _ if best.is_some_and(|best| distance_to(best) <= distance_to(corner)) => None,
                    Leaf::Solid => None,
                    Leaf::Free => Some(corner),
                    Leaf::Mixed(_) => cells_between(cube.corner, last)
                        .filter(|&cell| !self.tree.is_solid(cell))
                        .min_by_key(|&cell| distance_to(cell)),
                };
                best = best.into_iter().chain(found).min_by_key(|&cell| distance_to(cell));
            });
            if best.is_some_and(|best| distance_to(best) <= i64::from(range).pow(2)) {
                break;
            }
        }
        best
    }
}
