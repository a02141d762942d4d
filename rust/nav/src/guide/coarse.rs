//! The grid as the guide's network sees it: in blocks, of which there are never many.

use glam::{IVec3, Vec3};
use karst_neural::Features;

use crate::Octree;
use crate::octree::{Leaf, cells_between, word_and_bit};

/// Of a grid that is one block high, and of any other.
const MOST_BLOCKS: [i64; 2] = [32 * 32, 12 * 12 * 12];
/// A block's shadow along each axis has at most this many pixels a side.
const PIXELS: i32 = 8;

#[derive(Clone)]
pub struct Coarse {
    /// In blocks. Each side but a flat grid's height is a multiple of 4.
    pub size: IVec3,
    /// The side of a block, in cells.
    pub scale: i32,
    /// For each block, the share that is free, and for each axis that of the lines along it that are.
    openness: Vec<[f32; 4]>,
}

impl Coarse {
    pub const CHANNELS: usize = 9;

    pub fn new(tree: &Octree) -> Self {
        let size_at = |scale: i32| {
            let size = (tree.size() + scale - 1) / scale;
            let padded = (size + 3) / 4 * 4;
            if size.y == 1 { padded.with_y(1) } else { padded }
        };
        let fits = |size: IVec3| size.as_i64vec3().element_product() <= MOST_BLOCKS[usize::from(size.y > 1)];
        let scale = (1..).find(|&scale| fits(size_at(scale))).unwrap_or(1);
        let mut coarse = Self { size: size_at(scale), scale, openness: Vec::new() };
        coarse.measure(tree);
        coarse
    }

    fn measure(&mut self, tree: &Octree) {
        let (scale, last) = (self.scale, tree.size() - 1);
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
                let (whole, (count, dark)) = (part_of(block), &mut solid[self.index(block)]);
                let part = (whole.0.max(low), whole.1.min(high));
                *count += volume(part);
                dark.iter_mut().zip(shadows(part)).for_each(|(dark, shadow)| *dark |= shadow);
            }
        };
        tree.for_each_leaf(IVec3::ZERO, last, |cube, leaf| match leaf {
            Leaf::Free => {}
            Leaf::Solid => add(cube.corner, cube.last().min(last)),
            Leaf::Mixed(brick) => cells_between(cube.corner, cube.last().min(last))
                .filter(|&cell| brick[word_and_bit(cell).0] & word_and_bit(cell).1 != 0)
                .for_each(|cell| add(cell, cell)),
        });
        let openness = |(block, (count, dark)): (IVec3, (i64, [u64; 3]))| {
            let whole = part_of(block);
            if volume(whole) == 0 {
                return [0.0; 4];
            }
            let lit =
                |axis: usize| 1.0 - dark[axis].count_ones() as f32 / shadows(whole)[axis].count_ones() as f32;
            [1.0 - count as f32 / volume(whole) as f32, lit(0), lit(1), lit(2)]
        };
        self.openness = self.blocks().zip(solid).map(openness).collect();
    }

    /// In the order of `index`.
    pub fn blocks(&self) -> impl Iterator<Item = IVec3> + use<> {
        let size = self.size;
        (0..size.element_product()).map(move |at| IVec3::new(at / size.z / size.y, at / size.z, at) % size)
    }

    pub fn index(&self, block: IVec3) -> usize {
        ((block.x * self.size.y + block.y) * self.size.z + block.z) as usize
    }

    /// In blocks, whose middles are at whole numbers.
    pub(super) fn place_of(&self, cell: IVec3) -> Vec3 {
        ((cell.as_vec3() + 0.5) / self.scale as f32 - 0.5).clamp(Vec3::ZERO, (self.size - 1).as_vec3())
    }

    /// Each from 0 to 1: a block's openness, whether each end is at it, how far each is, and how little of a detour it is.
    pub fn inputs(&self, ends: [IVec3; 2]) -> Features {
        let (ends, mut values) = (ends.map(|end| self.place_of(end)), Vec::new());
        for (block, openness) in self.blocks().zip(&self.openness) {
            let far = ends.map(|end| end.distance(block.as_vec3()));
            values.extend(openness);
            values.extend(far.map(|far| (1.0 - far).max(0.0)));
            values.extend(far.map(|far| far / (far + 12.0)));
            values.push((ends[0].distance(ends[1]) + 1.0) / (far[0] + far[1] + 1.0));
        }
        Features { size: self.size.as_usizevec3().into(), values }
    }
}
