//! Keeps the labels through a local change that neither splits nor joins components.
//!
//! The leaves around the change are labelled by themselves, before and after. Whatever leads out of them passes an
//! unchanged cell. If those cells are connected as they were, so is the rest of the grid.

use glam::IVec3;
use rustc_hash::FxHashMap;

use super::{Components, Region};
use crate::Octree;
use crate::octree::{CellBox, Cube, Leaf, word_and_bit};

/// The labels of a grid that is being changed within a box of whole blocks.
pub(crate) struct PendingRepair {
    all: Components,
    changed: CellBox,
    /// The leaves around the change as they were before it, by their corners.
    leaves: FxHashMap<IVec3, Cube>,
    /// The components of those leaves alone.
    before: Components,
}

impl PendingRepair {
    pub fn new(all: Components, tree: &Octree, changed: CellBox) -> Self {
        let near = changed.grown(IVec3::splat(8));
        let mut leaves = FxHashMap::default();
        let mut before = Components::default();
        let mut open = Vec::new();
        tree.for_each_leaf(near.low & !15, near.high | 15, |cube, leaf| {
            leaves.insert(cube.corner, cube);
            open.extend(before.add(tree, cube, leaf));
        });
        before.connect(tree, open);
        Self { all, changed, leaves, before }
    }

    /// Returns `None` if components may have been split or joined.
    pub fn finish(self, tree: &Octree) -> Option<Components> {
        let (after, open) = self.label_again(tree)?;
        let old_leaves = self.leaves.values().copied();
        let mut anchors: Vec<_> = self.unchanged_cells(&self.before, old_leaves, tree).collect();
        anchors.extend(self.unchanged_cells(&after, open.iter().copied(), tree));

        let mut successors = FxHashMap::default();
        let mut labels = FxHashMap::default();
        for cell in anchors {
            let old_leaf = self.old_leaf_at(cell)?;
            let new = after.label(tree, cell)?;
            let global = self.all.label_in(old_leaf, cell)?;
            let is_whole = *successors.entry(self.before.label_in(old_leaf, cell)?).or_insert(new) == new;
            if !is_whole || *labels.entry(new).or_insert(global) != global {
                return None;
            }
        }

        let mut all = self.all;
        let replaced = self.leaves.keys().filter_map(|corner| all.by_leaf.remove(corner));
        all.unused_regions += replaced.map(|range| range.len()).sum::<usize>();
        let first = all.regions.len() as u32;
        all.by_leaf.extend(
            after.by_leaf.into_iter().map(|(corner, own)| (corner, first + own.start..first + own.end)),
        );
        for Region { cells, label } in after.regions {
            let label = match labels.get(&label) {
                Some(&known) => known,
                None => {
                    all.label_count = all.label_count.checked_add(1)?;
                    *labels.entry(label).or_insert(all.label_count - 1)
                }
            };
            all.regions.push(Region { cells, label });
        }
        all.drop_unused_regions();
        Some(all)
    }

    /// Labels the leaves that now fill the place of the old ones. Returns `None` if one reaches beyond that.
    fn label_again(&self, tree: &Octree) -> Option<(Components, Vec<Cube>)> {
        let volume = |cube: Cube| 1_i64 << (3 * cube.level);
        let mut uncovered = FxHashMap::<IVec3, i64>::default();
        let mut after = Components::default();
        let mut open = Vec::new();
        for &old in self.leaves.values() {
            tree.for_each_leaf(old.corner, old.last(), |cube, leaf: Leaf| {
                let is_new = !uncovered.contains_key(&cube.corner);
                *uncovered.entry(cube.corner).or_insert(volume(cube)) -= volume(cube).min(volume(old));
                if is_new {
                    open.extend(after.add(tree, cube, leaf));
                }
            });
        }
        after.connect(tree, open.iter().copied());
        uncovered.values().all(|&rest| rest == 0).then_some((after, open))
    }

    /// Lists a cell outside the changed box for each region that has one.
    fn unchanged_cells<'a>(
        &'a self,
        components: &'a Components,
        leaves: impl Iterator<Item = Cube> + 'a,
        tree: &'a Octree,
    ) -> impl Iterator<Item = IVec3> + 'a {
        leaves.flat_map(move |cube| {
            let cell_of = move |region: &Region| {
                let z = region.cells.iter().position(|&word| word != 0)?;
                let bit = region.cells[z].trailing_zeros() as i32;
                let first = cube.corner + IVec3::new(bit & 7, bit >> 3, z as i32);
                let last = cube.last().min(tree.size() - 1);
                let (word, bit) = word_and_bit(last);
                let candidates = [Some(first), (region.cells[word] & bit != 0).then_some(last)];
                candidates.into_iter().flatten().find(|&cell| !self.changed.overlaps(CellBox::of_cell(cell)))
            };
            components.regions_in(cube.corner).iter().filter_map(cell_of)
        })
    }

    fn old_leaf_at(&self, cell: IVec3) -> Option<IVec3> {
        let holds_cell =
            |level: &u32| self.leaves.get(&(cell & (-8 << level))).is_some_and(|cube| cube.level == *level);
        (0..16).find(holds_cell).map(|level| cell & (-8 << level))
    }
}

impl Components {
    /// This waits until half are unused, so that its cost is spread over many repairs.
    fn drop_unused_regions(&mut self) {
        if 2 * self.unused_regions > self.regions.len() {
            let old = std::mem::take(&mut self.regions);
            for range in self.by_leaf.values_mut() {
                let first = self.regions.len() as u32;
                self.regions.extend_from_slice(&old[range.start as usize..range.end as usize]);
                *range = first..self.regions.len() as u32;
            }
            self.unused_regions = 0;
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::octree::cells_between;

    const SIZE: IVec3 = IVec3::new(93, 20, 70);

    fn set(tree: &mut Octree, low: IVec3, high: IVec3, is_solid: bool) {
        cells_between(low, high).for_each(|cell| _ = tree.set_solid(cell, is_solid));
    }

    fn repaired(
        labels: Components,
        tree: &mut Octree,
        low: IVec3,
        high: IVec3,
        is_solid: bool,
    ) -> Option<Components> {
        let repair = PendingRepair::new(labels, tree, CellBox { low: low & !7, high: high | 7 });
        set(tree, low, high, is_solid);
        repair.finish(tree)
    }

    #[test]
    fn labels_outlast_a_pillar_but_not_a_wall() {
        let mut tree = Octree::new(SIZE);
        let mut labels = Components::new(&tree);
        for x in 0..60 {
            labels = repaired(labels, &mut tree, IVec3::new(x, 0, 30), IVec3::new(x, 19, 30), true).unwrap();
        }
        assert!(labels.regions.len() <= 2 * Components::new(&tree).regions.len());
        assert!(repaired(labels, &mut tree, IVec3::new(60, 0, 30), IVec3::new(92, 19, 30), true).is_none());
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(48))]

        #[test]
        fn repaired_labels_group_cells_as_fresh_ones_do(
            starts_solid: bool,
            changes in prop::collection::vec(
                ([-9..93, -9..20, -9..70], [(); 3].map(|()| prop::sample::select(&[0, 2, 9, 24, 60][..])), any::<bool>()),
                1..30,
            ),
        ) {
            let mut tree = Octree::new(SIZE);
            if starts_solid {
                tree.fill(IVec3::ZERO, SIZE - 1);
            }
            let mut labels = Components::new(&tree);
            for (low, size, is_solid) in changes {
                let corners = [IVec3::from(low), IVec3::from(low) + IVec3::from(size)];
                let [low, high] = corners.map(|corner| corner.clamp(IVec3::ZERO, SIZE - 1));
                let kept = repaired(labels, &mut tree, low, high, is_solid);
                let fresh = Components::new(&tree);
                labels = kept.unwrap_or_else(|| fresh.clone());
                let pair = |cell| (labels.label(&tree, cell), fresh.label(&tree, cell));
                let pairs: rustc_hash::FxHashSet<_> = cells_between(IVec3::ZERO, SIZE - 1).map(pair).collect();
                for a in &pairs {
                    prop_assert!(a.0.is_some() == a.1.is_some() && pairs.iter().all(|b| (a.0 == b.0) == (a.1 == b.1)));
                }
            }
        }
    }
}
