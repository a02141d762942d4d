//! Which cells are solid: a sparse octree whose leaves are bricks of 8³ bits.

mod bands;
mod bytes;
mod cell_box;
mod walks;

pub(crate) use bands::{Band, bands_between, bands_in_tile};
pub(crate) use cell_box::CellBox;
use glam::IVec3;

/// A brick has one word for each Z, and in that word bit `y * 8 + x` is set for a solid cell.
pub(crate) type Brick = [u64; 8];

pub(crate) const EMPTY_BRICK: Brick = [0; 8];
pub(crate) const FULL_BRICK: Brick = [u64::MAX; 8];

/// A reference is `EMPTY`, `FULL`, or an index plus two. The index is that of a brick at level 0, and of a
/// node above it.
type NodeRef = u32;
const EMPTY: NodeRef = 0;
const FULL: NodeRef = 1;

/// A cube of `8 << level` cells a side.
#[derive(Clone, Copy)]
pub(crate) struct Cube {
    pub corner: IVec3,
    pub level: u32,
}

impl Cube {
    /// The smallest cube at the origin that holds `size` cells.
    pub fn around(size: IVec3) -> Self {
        let side = (size.max_element().max(8) as u32).next_power_of_two();
        Self { corner: IVec3::ZERO, level: side.ilog2() - 3 }
    }

    pub fn of_block(block: IVec3) -> Self {
        Self { corner: block * 8, level: 0 }
    }

    /// Returns the cube's highest cell.
    pub fn last(self) -> IVec3 {
        self.corner + (self.side() - 1)
    }

    pub fn side(self) -> i32 {
        8 << self.level
    }

    pub fn octant(self, index: usize) -> Self {
        let index = index as i32;
        let step = IVec3::new(index & 1, index >> 1 & 1, index >> 2) * (self.side() / 2);
        Self { corner: self.corner + step, level: self.level - 1 }
    }
}

/// Part of an octree outside the arenas, so that different threads can build different parts.
pub(crate) enum Subtree {
    Empty,
    Full,
    Brick(Box<Brick>),
    Split(Vec<Subtree>),
}

#[derive(Clone, Copy)]
pub(crate) enum Leaf<'a> {
    Free,
    Solid,
    /// Bits for cells outside the box have no meaning.
    Mixed(&'a Brick),
}

/// Slots that are reused after an edit frees them.
#[derive(Clone, Default)]
struct Arena<T> {
    slots: Vec<T>,
    free: Vec<NodeRef>,
}

impl<T: Copy> Arena<T> {
    fn add(&mut self, item: T) -> NodeRef {
        if let Some(node_ref) = self.free.pop() {
            self.slots[node_ref as usize - 2] = item;
            return node_ref;
        }
        self.slots.push(item);
        self.slots.len() as NodeRef + 1
    }

    fn get(&self, node_ref: NodeRef) -> &T {
        &self.slots[node_ref as usize - 2]
    }

    fn take(&mut self, node_ref: NodeRef) -> T {
        self.free.push(node_ref);
        *self.get(node_ref)
    }

    fn bytes(&self) -> usize {
        self.slots.capacity() * size_of::<T>() + self.free.capacity() * size_of::<NodeRef>()
    }
}

/// A box of cells. Everything outside it counts as solid.
#[derive(Clone)]
pub struct Octree {
    size: IVec3,
    top: Cube,
    root: NodeRef,
    nodes: Arena<[NodeRef; 8]>,
    bricks: Arena<Brick>,
}

fn octant_of(block: IVec3, level: u32) -> usize {
    let bits = (block >> (level - 1)) & 1;
    (bits.x | bits.y << 1 | bits.z << 2) as usize
}

pub(crate) fn word_and_bit(cell: IVec3) -> (usize, u64) {
    ((cell.z & 7) as usize, 1 << ((cell.y & 7) * 8 + (cell.x & 7)))
}

impl Octree {
    /// Creates a tree whose cells are all free. Each side is from 1 to [`crate::MAX_SIDE`] cells.
    pub fn new(size: IVec3) -> Self {
        Self { size, top: Cube::around(size), root: EMPTY, nodes: Arena::default(), bricks: Arena::default() }
    }

    pub(crate) fn from_subtree(size: IVec3, subtree: Subtree) -> Self {
        let mut tree = Self::new(size);
        tree.root = tree.add_subtree(subtree);
        tree.settle_capacity();
        tree
    }

    pub(crate) fn settle_capacity(&mut self) {
        crate::capacity::settle_capacity(&mut self.nodes.slots);
        crate::capacity::settle_capacity(&mut self.bricks.slots);
    }

    pub fn size(&self) -> IVec3 {
        self.size
    }

    pub fn memory_bytes(&self) -> usize {
        size_of::<Self>() + self.nodes.bytes() + self.bricks.bytes()
    }

    pub(crate) fn brick_count(&self) -> usize {
        self.bricks.slots.len() - self.bricks.free.len()
    }

    pub fn contains(&self, cell: IVec3) -> bool {
        cell.cmpge(IVec3::ZERO).all() && cell.cmplt(self.size).all()
    }

    pub fn is_solid(&self, cell: IVec3) -> bool {
        let (word, bit) = word_and_bit(cell);
        !self.contains(cell) || self.stored_brick(cell >> 3)[word] & bit != 0
    }

    /// Returns whether the cell is in the box; if not, nothing changes.
    pub fn set_solid(&mut self, cell: IVec3, solid: bool) -> bool {
        if self.contains(cell) && self.is_solid(cell) != solid {
            let mut brick = *self.stored_brick(cell >> 3);
            let (word, bit) = word_and_bit(cell);
            brick[word] ^= bit;
            self.replace(Cube::of_block(cell >> 3), Subtree::Brick(Box::new(brick)));
        }
        self.contains(cell)
    }

    /// Puts new contents in place of a cube's.
    pub(crate) fn replace(&mut self, cube: Cube, subtree: Subtree) {
        let node_ref = self.add_subtree(subtree);
        self.root = self.replace_below(self.root, self.top.level, cube, node_ref);
    }

    /// Makes every block solid that has a cell from `low` to `high`.
    pub(crate) fn fill(&mut self, low: IVec3, high: IVec3) {
        let low = low & !7;
        let high = high | 7;
        let mut cubes = vec![self.top];
        while let Some(cube) = cubes.pop() {
            if cube.corner.cmpge(low).all() && cube.last().cmple(high).all() {
                self.replace(cube, Subtree::Full);
            } else if cube.corner.cmple(high).all() && cube.last().cmpge(low).all() {
                cubes.extend((0..8).map(|index| cube.octant(index)));
            }
        }
    }

    fn replace_below(&mut self, node_ref: NodeRef, level: u32, cube: Cube, replacement: NodeRef) -> NodeRef {
        if level == cube.level {
            self.release(node_ref, level);
            return replacement;
        }
        let mut children = if node_ref > FULL { self.nodes.take(node_ref) } else { [node_ref; 8] };
        let child = &mut children[octant_of(cube.corner >> 3, level)];
        *child = self.replace_below(*child, level - 1, cube, replacement);
        self.add_node(children)
    }

    fn release(&mut self, node_ref: NodeRef, level: u32) {
        match node_ref {
            EMPTY | FULL => {}
            _ if level == 0 => self.bricks.free.push(node_ref),
            _ => self.nodes.take(node_ref).into_iter().for_each(|child| self.release(child, level - 1)),
        }
    }

    /// The brick at cell `block * 8`, with cells outside the box solid.
    pub(crate) fn brick(&self, block: IVec3) -> Brick {
        if !self.contains(block * 8) {
            return FULL_BRICK;
        }
        let mut brick = *self.stored_brick(block);
        let inside = (self.size - block * 8).min(IVec3::splat(8));
        if inside != IVec3::splat(8) {
            let layer = (((1 << inside.x) - 1) * 0x0101_0101_0101_0101) & (u64::MAX >> (64 - 8 * inside.y));
            for (z, word) in (0..).zip(&mut brick) {
                *word |= if z < inside.z { !layer } else { u64::MAX };
            }
        }
        brick
    }

    /// Returns the leaf that contains `cell`, which must be in the box.
    pub(crate) fn leaf_at(&self, cell: IVec3) -> (Cube, Leaf<'_>) {
        let mut node_ref = self.root;
        let mut level = self.top.level;
        while level > 0 && node_ref > FULL {
            node_ref = self.nodes.get(node_ref)[octant_of(cell >> 3, level)];
            level -= 1;
        }
        (Cube { corner: cell & !((8 << level) - 1), level }, self.leaf(node_ref))
    }

    fn leaf(&self, node_ref: NodeRef) -> Leaf<'_> {
        match node_ref {
            EMPTY => Leaf::Free,
            FULL => Leaf::Solid,
            _ => Leaf::Mixed(self.bricks.get(node_ref)),
        }
    }

    /// Its bits for cells outside the box have no meaning.
    pub(crate) fn stored_brick(&self, block: IVec3) -> &Brick {
        match self.leaf_at(block * 8).1 {
            Leaf::Free => &EMPTY_BRICK,
            Leaf::Solid => &FULL_BRICK,
            Leaf::Mixed(brick) => brick,
        }
    }

    fn add_brick(&mut self, brick: Brick) -> NodeRef {
        match brick {
            EMPTY_BRICK => EMPTY,
            FULL_BRICK => FULL,
            _ => self.bricks.add(brick),
        }
    }

    fn add_node(&mut self, children: [NodeRef; 8]) -> NodeRef {
        if children == [EMPTY; 8] || children == [FULL; 8] { children[0] } else { self.nodes.add(children) }
    }

    fn add_subtree(&mut self, subtree: Subtree) -> NodeRef {
        match subtree {
            Subtree::Empty => EMPTY,
            Subtree::Full => FULL,
            Subtree::Brick(brick) => self.add_brick(*brick),
            Subtree::Split(parts) => {
                let mut children = [EMPTY; 8];
                for (child, part) in children.iter_mut().zip(parts) {
                    *child = self.add_subtree(part);
                }
                self.add_node(children)
            }
        }
    }
}

/// Every cell from `low` to `high`, both included, X first.
pub(crate) fn cells_between(low: IVec3, high: IVec3) -> impl Iterator<Item = IVec3> {
    (low.z..=high.z).flat_map(move |z| {
        (low.y..=high.y).flat_map(move |y| (low.x..=high.x).map(move |x| IVec3::new(x, y, z)))
    })
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use proptest::prelude::*;

    use super::*;

    proptest! {
            #[test]
            fn edits_match_a_set(edits in prop::collection::vec((-1..20, -1..4, -1..11, any::<bool>()), 0..400)) {
                let size = IVec3::new(19, 3, 10);
    let mut tree = Octree::new(size);
    let mut solids = HashSet::new();
                for (x, y, z, solid) in edits {
                    let cell = IVec3::new(x, y, z);
                    tree.set_solid(cell, solid);
                    if solid { solids.insert(cell) } else { solids.remove(&cell) };
                }
                for cell in cells_between(IVec3::NEG_ONE, size) {
                    let expected = solids.contains(&cell) || !tree.contains(cell);
                    let (word, bit) = word_and_bit(cell);
                    prop_assert_eq!(tree.is_solid(cell), expected);
                    prop_assert_eq!(tree.brick(cell >> 3)[word] & bit != 0, expected);
                }
            }
        }

    #[test]
    fn uniform_regions_merge() {
        let mut tree = Octree::new(IVec3::splat(32));
        for (solid, root) in [(true, FULL), (false, EMPTY)] {
            for cell in cells_between(IVec3::ZERO, IVec3::splat(31)) {
                tree.set_solid(cell, solid);
            }
            assert_eq!(tree.root, root);
        }
    }
}
