//! Solid cells, with what searches work out from them and can keep until they change.

use std::sync::OnceLock;

use glam::IVec3;

use crate::components::Components;
use crate::octree::{Cube, Draft, Leaf, cells_between};
use crate::search::Clusters;
use crate::{Coarse, Octree};

#[derive(Clone)]
pub struct Grid {
    tree: Octree,
    components: OnceLock<Components>,
    coarse: OnceLock<Coarse>,
    pub(crate) clusters: Clusters,
}

impl Grid {
    pub fn new(tree: Octree) -> Self {
        let grid = Self::unlabelled(tree);
        grid.label();
        grid
    }

    pub(crate) fn unlabelled(tree: Octree) -> Self {
        Self { tree, components: OnceLock::new(), coarse: OnceLock::new(), clusters: Clusters::default() }
    }

    /// Finds which cells are joined now, and not in the next search.
    pub(crate) fn label(&self) {
        self.components();
    }

    pub fn cells(&self) -> &Octree {
        &self.tree
    }

    /// Works out the crossings of every cluster that has obstacles, which HPA* and PRA* otherwise do
    /// as they come to each.
    pub fn prepare_clusters(&self) {
        self.clusters.prepare(&self.tree);
    }

    pub fn memory_bytes(&self) -> usize {
        self.tree.memory_bytes()
            + self.components.get().map_or(0, Components::memory_bytes)
            + self.clusters.memory_bytes()
    }

    pub fn set_solid(&mut self, cell: IVec3, solid: bool) {
        if self.tree.is_solid(cell) != solid && self.tree.set_solid(cell, solid) {
            self.forget(cell, cell);
        }
    }

    pub(crate) fn replace(&mut self, cube: Cube, draft: Draft) {
        self.tree.replace(cube, draft);
        self.forget(cube.corner, cube.last());
    }

    fn forget(&mut self, low: IVec3, high: IVec3) {
        self.components.take();
        self.coarse.take();
        self.clusters.forget(low, high);
    }

    pub(crate) fn coarse(&self) -> &Coarse {
        self.coarse.get_or_init(|| Coarse::new(&self.tree))
    }

    fn components(&self) -> &Components {
        self.components.get_or_init(|| Components::new(&self.tree))
    }

    pub(crate) fn has_labels(&self) -> bool {
        self.components.get().is_some()
    }

    /// Whether both are free, and a path joins them.
    pub fn joins(&self, a: IVec3, b: IVec3) -> bool {
        let [a, b] = [a, b].map(|cell| self.components().label(&self.tree, cell));
        a.is_some() && a == b
    }

    /// For a cell in the box. `None` if all are solid.
    pub(crate) fn nearest_free(&self, cell: IVec3) -> Option<IVec3> {
        let mut best: Option<IVec3> = None;
        let remoteness = |other: IVec3| other.as_i64vec3().distance_squared(cell.as_i64vec3());
        for range in (0..17).map(|doublings| 1 << doublings) {
            self.tree.for_each_leaf(cell - range, cell + range, |cube, leaf| {
                let last = cube.last().min(self.tree.size() - 1);
                let corner = cell.clamp(cube.corner, last);
                let found = match leaf {
                    _ if best.is_some_and(|best| remoteness(best) <= remoteness(corner)) => None,
                    Leaf::Solid => None,
                    Leaf::Free => Some(corner),
                    Leaf::Mixed(_) => cells_between(cube.corner, last)
                        .filter(|&cell| !self.tree.is_solid(cell))
                        .min_by_key(|&cell| remoteness(cell)),
                };
                best = best.into_iter().chain(found).min_by_key(|&cell| remoteness(cell));
            });
            if best.is_some_and(|best| remoteness(best) <= i64::from(range).pow(2)) {
                break;
            }
        }
        best
    }
}
