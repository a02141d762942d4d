//! Moving a volume's box through the world, keeping the cells that stay inside it.

use glam::{IVec3, Vec3Swizzles};
use karst_base::Progress;

use super::access::Access;
use super::region_baker::CellRange;
use super::{NavVolume, RadiusLayer};
use crate::geometry::{Bounds, ColliderScene};
use crate::octree::{Cube, Leaf, Subtree};
use crate::{BakeError, Octree, SearchGrid, StaticGeometry};

impl NavVolume {
    /// Returns the volume moved by whole blocks of 8 cells, and bakes only the cells that come into the box.
    /// Edits stay where they are in the world. `static_colliders` are those of the new place. The caller must
    /// set the obstacles, cost volumes and placed links again.
    pub fn scrolled(
        &self,
        blocks: IVec3,
        static_colliders: impl Into<StaticGeometry>,
        progress: &Progress,
    ) -> Result<Self, BakeError> {
        let shift = blocks.saturating_mul(IVec3::splat(8));
        let kept = KeptCells::new(self.frame.size(), shift);
        let moved = |block: &IVec3| {
            Some(block.saturating_sub(blocks))
                .filter(|block| self.cells().contains(block.saturating_mul(IVec3::splat(8))))
        };
        let keep_layer = |layer: &RadiusLayer| RadiusLayer {
            radius: layer.radius,
            grid: SearchGrid::without_components(kept.copy_from(layer.grid.cells())),
        };
        let mut volume = Self {
            frame: self.frame.scrolled(blocks.as_dvec3() * 8.0),
            layers: self.layers.iter().map(keep_layer).collect(),
            scene: ColliderScene::default(),
            map: None,
            edits: self.edits.iter().filter_map(|(block, edited)| Some((moved(block)?, *edited))).collect(),
            weights: self.weights.scrolled(moved),
            access: Access::default(),
            links: self.links.scrolled(shift, [kept.first.xz(), kept.end.xz() - 1], self.frame.cell),
            origin: self.origin.wrapping_add(shift),
            ..*self
        };
        volume.scene = ColliderScene::new(static_colliders.into(), volume.frame.from_world);

        for slab in kept.entering_slabs() {
            for layer in 0..volume.layers.len() {
                let patches =
                    volume.baker(&volume.scene, volume.layers[layer].radius).bake(&[slab], progress)?;
                volume.apply_patches(layer, patches);
            }
        }

        // The kept cells still show the obstacles, which the new scene does not have.
        let offset = shift.as_dvec3() * volume.frame.cell;
        let obstacles = self.scene.obstacles.values().map(|group| group.bounds());
        let regions: Vec<_> =
            obstacles.map(|Bounds { low, high }| Bounds { low: low - offset, high: high - offset }).collect();
        volume.rebake_with_scene(volume.scene.clone(), &regions, progress)?;
        for layer in &volume.layers {
            layer.grid.find_components();
        }
        volume.prepare_jumps(progress)?;
        Ok(volume)
    }
}

/// The cells that the old and the new box share, in whole blocks and in the coordinates of the new box.
struct KeptCells {
    size: IVec3,
    shift: IVec3,
    first: IVec3,
    /// One past the last kept cell on each axis.
    end: IVec3,
}

impl KeptCells {
    fn new(size: IVec3, shift: IVec3) -> Self {
        let first = IVec3::ZERO.saturating_sub(shift).clamp(IVec3::ZERO, size);
        let end = (size & !7).saturating_sub(shift).clamp(IVec3::ZERO, size);
        let end = IVec3::select(shift.cmpeq(IVec3::ZERO), size, end).max(first);
        Self { size, shift, first, end }
    }

    fn copy_from(&self, old: &Octree) -> Octree {
        let Self { size, shift, first, end } = *self;
        let mut tree = Octree::new(size);
        if first.cmplt(end).all() {
            old.for_each_leaf(first + shift, end - 1 + shift, |cube, leaf| {
                let low = (cube.corner - shift).max(first);
                let high = (cube.last() - shift).min(end - 1);
                match leaf {
                    Leaf::Free => {}
                    Leaf::Solid => tree.fill(low, high),
                    Leaf::Mixed(brick) => {
                        tree.replace(Cube::of_block(low >> 3), Subtree::Brick(Box::new(*brick)))
                    }
                }
            });
        }
        tree
    }

    /// Splits the rest of the new box into slabs that do not overlap.
    fn entering_slabs(&self) -> Vec<CellRange> {
        let mut slabs = Vec::new();
        let mut rest = [IVec3::ZERO, self.size];
        for axis in 0..3 {
            for (from, to) in [(0, self.first[axis]), (self.end[axis], self.size[axis])] {
                let [mut low, mut end] = rest;
                low[axis] = from;
                end[axis] = to;
                if low.cmplt(end).all() {
                    slabs.push(CellRange {
                        low,
                        high: end - 1,
                        cube_level: self.largest_cube_level(low, end),
                        is_parallel: false,
                    });
                }
            }
            rest[0][axis] = self.first[axis];
            rest[1][axis] = self.end[axis];
        }
        slabs
    }

    /// The cubes of a slab are as large as they can be without reaching into a kept cell.
    fn largest_cube_level(&self, low: IVec3, end: IVec3) -> u32 {
        let borders = low | IVec3::select(end.cmpeq(self.size), IVec3::ZERO, end);
        let aligned_level = (borders.x | borders.y | borders.z).trailing_zeros().saturating_sub(3);
        aligned_level.min(Cube::around(self.size).level)
    }
}
