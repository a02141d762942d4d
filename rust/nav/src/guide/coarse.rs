//! The grid as the guide's network sees it: downsampled to a small, bounded number of blocks.

use glam::{IVec3, Vec3};
use karst_neural::Features;

use crate::Octree;
use crate::octree::{Leaf, cells_between, word_and_bit};

/// The block limits for a grid that is one block high, and for any other grid.
const MAX_BLOCKS: [i64; 2] = [32 * 32, 12 * 12 * 12];
/// The projection of a block's solid cells along an axis, its shadow, has at most this many pixels a side.
const PIXELS: i32 = 8;

#[derive(Clone)]
pub struct CoarseGrid {
    /// The size in blocks. Each side is a multiple of 4, except the height of a flat grid.
    pub size: IVec3,
    /// The side of a block, in cells.
    pub scale: i32,
    /// For each block: the share of its cells that are free, and for each axis the share of lines along it
    /// that are unobstructed.
    openness: Vec<[f32; 4]>,
}

impl CoarseGrid {
    pub const CHANNELS: usize = 9;

    pub fn new(tree: &Octree) -> Self {
        let size_at = |scale: i32| {
            let size = (tree.size() + scale - 1) / scale;
            let padded = (size + 3) / 4 * 4;
            if size.y == 1 { padded.with_y(1) } else { padded }
        };
        let fits = |size: IVec3| size.as_i64vec3().element_product() <= MAX_BLOCKS[usize::from(size.y > 1)];
        let scale = (1..).find(|&scale| fits(size_at(scale))).unwrap_or(1);
        let mut coarse = Self { size: size_at(scale), scale, openness: Vec::new() };
        coarse.measure(tree);
        coarse
    }

    fn measure(&mut self, tree: &Octree) {
        let scale = self.scale;
        let last = tree.size() - 1;
        let part_of = |block: IVec3| (block * scale, (block * scale + scale - 1).min(last));
        let volume =
            |(low, high): (IVec3, IVec3)| (high - low + 1).max(IVec3::ZERO).as_i64vec3().element_product();
        let shadows = |(low, high): (IVec3, IVec3)| {
            let [low, high] = [low, high].map(|cell| cell % scale * PIXELS / scale.max(PIXELS));
            let shadow = |u: usize, v: usize| {
                let row = (2_u64 << high[u]) - (1 << low[u]);
                (low[v]..=high[v]).fold(0, |all, line| all | row << (line * PIXELS))
            };
            [shadow(1, 2), shadow(0, 2), shadow(0, 1)]
        };
        let mut solid = vec![(0, [0_u64; 3]); self.size.element_product() as usize];
        let mut add = |low: IVec3, high: IVec3| {
            for block in cells_between(low / scale, high / scale) {
                let whole = part_of(block);
                let (count, blocked) = &mut solid[self.index(block)];
                let part = (whole.0.max(low), whole.1.min(high));
                *count += volume(part);
                blocked.iter_mut().zip(shadows(part)).for_each(|(blocked, shadow)| *blocked |= shadow);
            }
        };
        tree.for_each_leaf(IVec3::ZERO, last, |cube, leaf| match leaf {
            Leaf::Free => {}
            Leaf::Solid => add(cube.corner, cube.last().min(last)),
            Leaf::Mixed(brick) => cells_between(cube.corner, cube.last().min(last))
                .filter(|&cell| brick[word_and_bit(cell).0] & word_and_bit(cell).1 != 0)
                .for_each(|cell| add(cell, cell)),
        });
        let openness = |(block, (count, blocked)): (IVec3, (i64, [u64; 3]))| {
            let whole = part_of(block);
            if volume(whole) == 0 {
                return [0.0; 4];
            }
            let open_share = |axis: usize| {
                1.0 - blocked[axis].count_ones() as f32 / shadows(whole)[axis].count_ones() as f32
            };
            [1.0 - count as f32 / volume(whole) as f32, open_share(0), open_share(1), open_share(2)]
        };
        self.openness = self.blocks().zip(solid).map(openness).collect();
    }

    /// Lists the blocks in the order of [`Self::index`].
    pub fn blocks(&self) -> impl Iterator<Item = IVec3> + use<> {
        let size = self.size;
        (0..size.element_product()).map(move |at| IVec3::new(at / size.z / size.y, at / size.z, at) % size)
    }

    pub fn index(&self, block: IVec3) -> usize {
        ((block.x * self.size.y + block.y) * self.size.z + block.z) as usize
    }

    /// Converts a cell to block coordinates, in which the centres of blocks are whole numbers.
    pub(super) fn position_in_blocks(&self, cell: IVec3) -> Vec3 {
        ((cell.as_vec3() + 0.5) / self.scale as f32 - 0.5).clamp(Vec3::ZERO, (self.size - 1).as_vec3())
    }

    /// Returns the network's inputs, each from 0 to 1. A block has its openness, whether each end is in it,
    /// how far each end is, and how direct a path through it would be.
    pub fn inputs(&self, ends: [IVec3; 2]) -> Features {
        let ends = ends.map(|end| self.position_in_blocks(end));
        let mut values = Vec::new();
        for (block, openness) in self.blocks().zip(&self.openness) {
            let distances = ends.map(|end| end.distance(block.as_vec3()));
            values.extend(openness);
            values.extend(distances.map(|distances| (1.0 - distances).max(0.0)));
            values.extend(distances.map(|distances| distances / (distances + 12.0)));
            values.push((ends[0].distance(ends[1]) + 1.0) / (distances[0] + distances[1] + 1.0));
        }
        Features { size: self.size.as_usizevec3().into(), values }
    }
}
