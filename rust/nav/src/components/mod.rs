//! Which free cells can reach each other.
//!
//! A diagonal move needs its whole box free, so it can always be made in straight steps too. Cells
//! joined by their sides are therefore exactly those that a path joins.

mod repair;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use glam::IVec3;
use rustc_hash::FxHashMap;

use crate::Octree;
use crate::octree::{Brick, Cube, EMPTY_BRICK, FULL_BRICK, Leaf, word_and_bit};

const LOW_X: u64 = 0x0101_0101_0101_0101;

/// A connected set of free cells within one leaf. A wholly free leaf of any size has a full mask.
#[derive(Clone)]
struct Region {
    cells: Brick,
    /// During construction this is the union-find parent. Afterwards it is the same for a whole component.
    label: u32,
}

#[derive(Clone, Default)]
pub(crate) struct Components {
    /// The range of `regions` in each leaf, keyed by the leaf's corner.
    by_leaf: FxHashMap<IVec3, std::ops::Range<u32>>,
    regions: Vec<Region>,
    /// How many regions repairs have left behind.
    unused_regions: usize,
    /// All labels are below this.
    label_count: u32,
    /// For each label that a repair has merged with another, the one that stands for both.
    merged: FxHashMap<u32, u32>,
    unrewarded_work: WorkCounter,
}

/// Counts the work of repairs since a label was last read.
#[derive(Default)]
struct WorkCounter(AtomicUsize);

impl WorkCounter {
    /// Returns the new count.
    fn add(&mut self, work: usize) -> usize {
        *self.0.get_mut() += work;
        *self.0.get_mut()
    }

    fn reset(&self) {
        self.0.store(0, Relaxed);
    }
}

impl Clone for WorkCounter {
    /// A copy is made for a worker, which should hand back labels in any case.
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Components {
    pub fn new(tree: &Octree) -> Self {
        let mut components = Self::default();
        let mut cubes = Vec::new();
        tree.for_each_leaf(IVec3::ZERO, tree.size(), |cube, leaf| {
            cubes.extend(components.add(tree, cube, leaf))
        });
        components.connect(tree, cubes);
        crate::capacity::settle_capacity(&mut components.regions);
        components
    }

    /// Returns the cube unless it is solid.
    fn add(&mut self, tree: &Octree, cube: Cube, leaf: Leaf) -> Option<Cube> {
        match leaf {
            Leaf::Solid => return None,
            Leaf::Free => self.add_leaf(cube, FULL_BRICK),
            Leaf::Mixed(_) => self.add_leaf(cube, tree.brick(cube.corner >> 3).map(|word| !word)),
        }
        Some(cube)
    }

    /// Labels the regions of the leaves that have been added.
    fn connect(&mut self, tree: &Octree, cubes: impl IntoIterator<Item = Cube>) {
        for (cube, axis) in cubes.into_iter().flat_map(|cube| [0, 1, 2].map(|axis| (cube, axis))) {
            let mut beyond = cube.corner;
            beyond[axis] += cube.side();
            tree.for_each_leaf(beyond, cube.last().max(beyond), |next, _| self.join_across(cube, next, axis));
        }
        self.label_count = self.regions.len() as u32;
        for index in 0..self.label_count {
            self.regions[index as usize].label = self.root(index);
        }
    }

    /// Returns the component of a cell, or `None` if the cell is solid.
    pub fn label(&self, tree: &Octree, cell: IVec3) -> Option<u32> {
        self.unrewarded_work.reset();
        let regions = self.regions_in(tree.contains(cell).then(|| tree.leaf_at(cell).0.corner)?);
        let (word, bit) = word_and_bit(cell);
        regions.iter().find(|region| region.cells[word] & bit != 0).map(|region| self.resolve(region.label))
    }

    fn resolve(&self, label: u32) -> u32 {
        self.merged.get(&label).copied().unwrap_or(label)
    }

    fn regions_in(&self, leaf: IVec3) -> &[Region] {
        self.by_leaf.get(&leaf).map_or(&[], |range| &self.regions[range.start as usize..range.end as usize])
    }

    pub fn memory_bytes(&self) -> usize {
        self.by_leaf.capacity() * 8 / 7 * (size_of::<(IVec3, [u32; 2])>() + 1)
            + self.regions.capacity() * size_of::<Region>()
    }

    fn add_leaf(&mut self, cube: Cube, mut free: Brick) {
        let first = self.regions.len() as u32;
        while free != EMPTY_BRICK {
            let cells = if free == FULL_BRICK { free } else { first_region(&free) };
            free = std::array::from_fn(|z| free[z] & !cells[z]);
            self.regions.push(Region { cells, label: self.regions.len() as u32 });
        }
        self.by_leaf.insert(cube.corner, first..self.regions.len() as u32);
    }

    fn join_across(&mut self, lower: Cube, upper: Cube, axis: usize) {
        let regions = |cube: Cube| self.by_leaf.get(&cube.corner).cloned().unwrap_or_default();
        let lower = regions(lower);
        let upper = regions(upper);
        for (a, b) in lower.flat_map(|a| upper.clone().map(move |b| (a, b))) {
            if regions_touch(&self.regions[a as usize].cells, &self.regions[b as usize].cells, axis) {
                let a = self.root(a);
                let b = self.root(b);
                self.regions[a.max(b) as usize].label = a.min(b);
            }
        }
    }

    fn root(&mut self, mut index: u32) -> u32 {
        while self.regions[index as usize].label != index {
            let parent = self.regions[index as usize].label;
            self.regions[index as usize].label = self.regions[parent as usize].label;
            index = parent;
        }
        index
    }
}

/// Whether the cells of two leaves meet, where the second follows the first along an axis.
fn regions_touch(below: &Brick, above: &Brick, axis: usize) -> bool {
    match axis {
        0 => (0..8).any(|z| below[z] >> 7 & above[z] & LOW_X != 0),
        1 => (0..8).any(|z| below[z] >> 56 & above[z] != 0),
        _ => below[7] & above[0] != 0,
    }
}

/// Returns the region around the first free cell. The flood fill handles a whole word at a time.
fn first_region(free: &Brick) -> Brick {
    let mut region = EMPTY_BRICK;
    if let Some(z) = free.iter().position(|&word| word != 0) {
        region[z] = 1 << free[z].trailing_zeros();
    }
    loop {
        let grown: Brick = std::array::from_fn(|z| {
            let word = region[z];
            let sideways = (word << 1 & !LOW_X) | (word & !LOW_X) >> 1 | word << 8 | word >> 8;
            (word | sideways | region[z.saturating_sub(1)] | region[(z + 1).min(7)]) & free[z]
        });
        if std::mem::replace(&mut region, grown) == grown {
            return region;
        }
    }
}
