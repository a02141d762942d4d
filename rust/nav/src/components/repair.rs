//! Keeps the labels right while one block at a time changes, at a cost that does not depend on the size of the grid.
//!
//! Components that the block joins have their labels merged. If the block no longer joins all that it did, a flood
//! starts on each side, and they take turns. Floods that meet are one. A flood that runs out has found a component of
//! its own, and the last one is never finished. The work therefore depends on the way round, or on the smaller part.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::IVec3;
use rustc_hash::FxHashMap;

use super::{Components, Region, regions_touch};
use crate::Octree;
use crate::octree::{Brick, Cube, Subtree};

/// The table of merged labels is applied to all regions once it is this long.
const MAX_MERGED_LABELS: usize = 256;
/// Changing a block costs about as much as labelling this many regions does.
const BLOCK_COST: usize = 4;

/// The side of a cube.
#[derive(Clone, Copy)]
struct Face {
    axis: usize,
    is_upper: bool,
}

impl Face {
    fn all() -> impl Iterator<Item = Self> {
        (0..6).map(|index| Self { axis: index / 2, is_upper: index % 2 == 1 })
    }

    /// The first and the last cell of the layer that lies against this side of a cube.
    fn beyond(self, cube: Cube) -> [IVec3; 2] {
        let mut corners = [cube.corner, cube.last()];
        let place = if self.is_upper { cube.last()[self.axis] + 1 } else { cube.corner[self.axis] - 1 };
        corners.iter_mut().for_each(|corner| corner[self.axis] = place);
        corners
    }

    fn joins(self, own: &Brick, other: &Brick) -> bool {
        if self.is_upper {
            regions_touch(own, other, self.axis)
        } else {
            regions_touch(other, own, self.axis)
        }
    }
}

/// A region of a leaf beside the changed block.
struct Neighbor {
    face: Face,
    region: Region,
}

/// A region that a flood has reached, with its leaf. They sort by their turn.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Reached {
    turn: usize,
    region: u32,
    corner: [i32; 3],
    level: u32,
}

struct Flood {
    frontier: BinaryHeap<Reverse<Reached>>,
    regions: Vec<u32>,
    work: usize,
}

impl Flood {
    /// A large leaf has many neighbours, and is usually reached from all sides without looking at them.
    fn add(&mut self, cube: Cube, region: u32) {
        let turn = self.regions.len() + (1 << (2 * cube.level));
        self.frontier.push(Reverse(Reached { turn, region, corner: cube.corner.into(), level: cube.level }));
        self.regions.push(region);
    }
}

impl Components {
    /// Puts a brick into the tree. Returns false if the labels must be dropped, since keeping them has come to cost
    /// more than finding them again.
    pub fn replace_brick(&mut self, tree: &mut Octree, block: IVec3, brick: Brick) -> bool {
        let cube = Cube::of_block(block);
        let old_leaf = tree.leaf_at(cube.corner).0;
        let old_regions = self.regions_in(old_leaf.corner).to_vec();
        let neighbours = self.neighbours_of(tree, cube);
        tree.replace(cube, Subtree::Brick(Box::new(brick)));
        let new_leaf = tree.leaf_at(cube.corner).0;
        self.replace_leaves(tree, cube, old_leaf, new_leaf);

        let mut new_regions = Vec::new();
        for index in self.by_leaf.get(&new_leaf.corner).cloned().unwrap_or_default() {
            let cells = self.regions[index as usize].cells;
            let touched = neighbours.iter().filter(|other| other.face.joins(&cells, &other.region.cells));
            let label = touched.map(|other| other.region.label).reduce(|a, b| self.merge(a, b));
            self.regions[index as usize].label = label.unwrap_or_else(|| self.new_label());
            new_regions.push(cells);
        }
        let mut cut_labels = Vec::new();
        for old in &old_regions {
            let joined = neighbours.iter().filter(|other| other.face.joins(&old.cells, &other.region.cells));
            let joins_all =
                |cells: &Brick| joined.clone().all(|other| other.face.joins(cells, &other.region.cells));
            if joined.clone().count() > 1 && !new_regions.iter().any(joins_all) {
                cut_labels.push(self.resolve(old.label));
            }
        }
        cut_labels.sort_unstable();
        cut_labels.dedup();
        let flooded: usize = cut_labels.into_iter().map(|label| self.separate(tree, cube, label)).sum();
        self.compact();
        let unrewarded = self.unrewarded_work.add(BLOCK_COST + flooded);
        unrewarded < 2 * self.regions.len() + 1000 && self.label_count < u32::MAX / 2
    }

    fn neighbours_of(&self, tree: &Octree, cube: Cube) -> Vec<Neighbor> {
        let mut neighbours = Vec::new();
        for face in Face::all().filter(|face| tree.contains(face.beyond(cube)[0])) {
            let regions = self.regions_in(tree.leaf_at(face.beyond(cube)[0]).0.corner);
            neighbours.extend(regions.iter().map(|region| Neighbor { face, region: region.clone() }));
        }
        neighbours
    }

    /// Follows a leaf that has been split around the block, or leaves that have merged with it. The regions of
    /// `new_leaf` still need their labels.
    fn replace_leaves(&mut self, tree: &Octree, block: Cube, old_leaf: Cube, new_leaf: Cube) {
        let old_label = self.regions_in(old_leaf.corner).first().map(|region| region.label);
        self.remove_leaf(old_leaf.corner);
        for level in 1..=new_leaf.level {
            let parent = Cube { corner: block.corner & (-8 << level), level };
            (0..8).for_each(|octant| self.remove_leaf(parent.octant(octant).corner));
        }
        let first = self.regions.len();
        tree.for_each_leaf(old_leaf.corner, old_leaf.last(), |cube, leaf| _ = self.add(tree, cube, leaf));
        if let Some(label) = old_label {
            self.regions[first..].iter_mut().for_each(|region| region.label = label);
        }
    }

    fn remove_leaf(&mut self, corner: IVec3) {
        self.unused_regions += self.by_leaf.remove(&corner).map_or(0, |range| range.len());
    }

    fn new_label(&mut self) -> u32 {
        self.label_count += 1;
        self.label_count - 1
    }

    /// Returns the label that now stands for both.
    fn merge(&mut self, a: u32, b: u32) -> u32 {
        let [a, b] = [a, b].map(|label| self.resolve(label));
        let (kept, gone) = (a.min(b), a.max(b));
        if kept != gone {
            self.merged.values_mut().filter(|label| **label == gone).for_each(|label| *label = kept);
            self.merged.insert(gone, kept);
        }
        kept
    }

    /// Gives new labels to the parts that have been cut off a component at a block. Returns the work that took.
    fn separate(&mut self, tree: &Octree, block: Cube, label: u32) -> usize {
        let mut floods = Vec::new();
        // For each region that has been reached, this holds the index of its flood.
        let mut owners = FxHashMap::<u32, usize>::default();
        let seeds = Face::all().map(|face| face.beyond(block)[0]).chain([block.corner]);
        for leaf in seeds.filter(|&cell| tree.contains(cell)).map(|cell| tree.leaf_at(cell).0) {
            for region in self.by_leaf.get(&leaf.corner).cloned().unwrap_or_default() {
                if self.resolve(self.regions[region as usize].label) == label && !owners.contains_key(&region)
                {
                    owners.insert(region, floods.len());
                    let mut flood = Flood { frontier: BinaryHeap::new(), regions: Vec::new(), work: 0 };
                    flood.add(leaf, region);
                    floods.push(Some(flood));
                }
            }
        }
        let mut work = 0;
        while floods.iter().flatten().count() > 1 {
            let running =
                floods.iter().enumerate().filter_map(|(index, flood)| Some((flood.as_ref()?.work, index)));
            let Some((_, index)) = running.min() else { break };
            let Some(mut flood) = floods[index].take() else { break };
            let Some(Reverse(Reached { region, corner, level, .. })) = flood.frontier.pop() else {
                let own_label = self.new_label();
                flood.regions.iter().for_each(|&region| self.regions[region as usize].label = own_label);
                continue;
            };
            self.for_each_touching(tree, Cube { corner: corner.into(), level }, region, |leaf, other| {
                flood.work += 1;
                work += 1;
                match owners.insert(other, index) {
                    None => flood.add(leaf, other),
                    Some(owner) if owner == index => {}
                    Some(owner) => {
                        let Some(mut met) = floods[owner].take() else { return };
                        owners.extend(met.regions.iter().map(|&region| (region, index)));
                        flood.frontier.append(&mut met.frontier);
                        flood.regions.append(&mut met.regions);
                    }
                }
            });
            floods[index] = Some(flood);
        }
        work
    }

    /// Visits each region that shares a side with one of a leaf, with its own leaf.
    fn for_each_touching(&self, tree: &Octree, cube: Cube, region: u32, mut visit: impl FnMut(Cube, u32)) {
        let own = &self.regions[region as usize].cells;
        for face in Face::all() {
            let [low, high] = face.beyond(cube);
            tree.for_each_leaf(low, high, |leaf, _| {
                let others = self.by_leaf.get(&leaf.corner).cloned().unwrap_or_default();
                others
                    .filter(|&other| face.joins(own, &self.regions[other as usize].cells))
                    .for_each(|other| visit(leaf, other));
            });
        }
    }

    /// This waits until there is much to drop, so that its cost is spread over many repairs.
    fn compact(&mut self) {
        if self.merged.len() > MAX_MERGED_LABELS {
            for index in 0..self.regions.len() {
                self.regions[index].label = self.resolve(self.regions[index].label);
            }
            self.merged.clear();
        }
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
    use crate::octree::{cells_between, word_and_bit};

    const SIZE: IVec3 = IVec3::new(93, 20, 70);

    fn set(labels: &mut Components, tree: &mut Octree, low: IVec3, high: IVec3, is_solid: bool) {
        for block in cells_between(low >> 3, high >> 3) {
            let mut brick = tree.brick(block);
            for cell in cells_between(low.max(block * 8), high.min(block * 8 + 7)) {
                let (word, bit) = word_and_bit(cell);
                brick[word] = if is_solid { brick[word] | bit } else { brick[word] & !bit };
            }
            labels.replace_brick(tree, block, brick);
        }
    }

    #[test]
    fn a_room_in_a_huge_grid_is_shut_and_opened_with_little_work() {
        let mut tree = Octree::new(IVec3::splat(1024));
        cells_between(IVec3::ZERO, IVec3::new(127, 0, 127))
            .for_each(|block| _ = tree.set_solid(block * 8, true));
        let mut labels = Components::new(&tree);
        let inside = IVec3::new(510, 10, 510);
        set(&mut labels, &mut tree, inside - 10, inside + 10, true);
        set(&mut labels, &mut tree, inside - 9, inside + 9, false);
        for is_shut in [false, true, false, true] {
            set(&mut labels, &mut tree, inside + IVec3::X * 10, inside + IVec3::X * 10, is_shut);
            let work = labels.unrewarded_work.add(0);
            assert_eq!(labels.label(&tree, inside) != labels.label(&tree, IVec3::ONE), is_shut);
            assert!(work < labels.regions.len() / 4, "{work} of {}", labels.regions.len());
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(48))]
        #[test]
        fn repaired_labels_group_cells_as_fresh_ones_do(
            starts_solid: bool,
            changes in prop::collection::vec(
                ([-9..93, -9..20, -9..70], [(); 3].map(|()| prop::sample::select(&[0, 2, 9, 24, 99][..])), any::<bool>()),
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
                set(&mut labels, &mut tree, low, high, is_solid);
                let fresh = Components::new(&tree);
                let pair = |cell| (labels.label(&tree, cell), fresh.label(&tree, cell));
                let pairs: rustc_hash::FxHashSet<_> = cells_between(IVec3::ZERO, SIZE - 1).map(pair).collect();
                for a in &pairs {
                    prop_assert!(a.0.is_some() == a.1.is_some() && pairs.iter().all(|b| (a.0 == b.0) == (a.1 == b.1)));
                }
            }
        }
    }
}
