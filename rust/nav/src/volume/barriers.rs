//! Makes the cells solid that cost volumes bar to an agent.

use std::sync::Arc;

use glam::{DAffine3, DVec3, IVec2, IVec3, Vec3, Vec3Swizzles};
use karst_base::Progress;

use super::{NavVolume, RadiusLayer};
use crate::geometry::{Bounds, ColliderGroup, ColliderScene};
use crate::octree::{Band, Cube, Leaf, Subtree, bands_between};
use crate::voxelise::voxelise;
use crate::walkable::floor_height;
use crate::{CostVolume, Octree, SearchGrid, Shape};

/// A barrier must rise this many metres above a floor to bar it.
const FLOOR_SLACK: f64 = 0.02;

/// Returns the barriers, which must be in frame space, as colliders.
pub(super) fn barrier_scene<'a>(barriers: impl Iterator<Item = &'a CostVolume>) -> ColliderScene {
    let collider = |barrier: &CostVolume| {
        let shape = if barrier.is_round {
            Shape::Sphere { radius: 1.0 }
        } else {
            Shape::Box { size: Vec3::splat(2.0) }
        };
        (shape, barrier.transform)
    };
    let group = ColliderGroup::new(barriers.map(collider).collect(), DAffine3::IDENTITY);
    ColliderScene { fixed: Arc::new(group), ..ColliderScene::default() }
}

impl NavVolume {
    /// Returns a layer's cells without those in which the agent's body would touch a barrier.
    pub(super) fn barred_layer<'a>(
        &self,
        layer: &RadiusLayer,
        barriers: impl Iterator<Item = &'a CostVolume>,
    ) -> RadiusLayer {
        let mut tree = layer.grid.cells().clone();
        match self.walking {
            Some(walking) => barriers
                .for_each(|barrier| self.bar_floors(&mut tree, barrier, layer.radius, walking.height.into())),
            None => self.bar_space(&mut tree, &barrier_scene(barriers), layer.radius),
        }
        RadiusLayer { radius: layer.radius, grid: SearchGrid::without_components(tree) }
    }

    /// Returns the first and the last of the columns in which a barrier can make cells solid.
    pub(super) fn barrier_columns(&self, barrier: &CostVolume, radius: f64) -> [IVec2; 2] {
        let bounds = barrier.bounds().grown(radius);
        let column = |corner: DVec3| (corner / self.frame.cell).xz().floor().as_ivec2();
        [
            column(bounds.low - 1e-3).max(IVec2::ZERO),
            column(bounds.high + 1e-3).min(self.frame.size().xz() - 1),
        ]
    }

    fn bar_space(&self, tree: &mut Octree, barriers: &ColliderScene, radius: f64) {
        let size = self.frame.size();
        // Barriers with too much surface to store bar everything, since a path through them would be a false one.
        let solid = voxelise(barriers, &self.frame, radius, Cube::around(size), &Progress::default());
        Octree::from_subtree(size, solid.unwrap_or(Subtree::Full)).for_each_leaf(
            IVec3::ZERO,
            size,
            |cube, leaf| match leaf {
                Leaf::Free => {}
                Leaf::Solid => tree.replace(cube, Subtree::Full),
                Leaf::Mixed(barred) => {
                    let own = tree.brick(cube.corner >> 3);
                    tree.replace(cube, Subtree::Brick(Box::new(std::array::from_fn(|z| own[z] | barred[z]))));
                }
            },
        );
    }

    fn bar_floors(&self, tree: &mut Octree, barrier: &CostVolume, radius: f64, height: f64) {
        let cell = self.frame.cell;
        let scene = barrier_scene([barrier].into_iter());
        let bounds = barrier.bounds();
        let shapes = scene.parts_near(bounds);
        let is_barred = |band: &Band| {
            let center = (band.lowest_cell().as_dvec3() + 0.5) * cell;
            let half = cell * 0.499 + radius;
            let touches = |low: f64, high: f64| {
                let body =
                    Bounds { low: (center - half).with_y(low), high: (center + half).with_y(high.max(low)) };
                shapes.iter().any(|shape| shape.touches(&body, body, 1e-5))
            };
            // The floor is within a cell of the band's bottom, and is only probed where that leaves a doubt.
            let floor = || floor_height(&self.scene, &self.frame, center, band.low);
            let stands_in = |floor: f64| touches(floor + FLOOR_SLACK, floor + height);
            touches(center.y + cell.y + FLOOR_SLACK, center.y - cell.y + height)
                || (touches(center.y - cell.y, center.y + cell.y + height) && stands_in(floor()))
        };
        let [first, last] = self.barrier_columns(barrier, radius);
        let lowest = ((bounds.low.y - height) / cell.y - 1.0) as i32;
        let highest = (bounds.high.y / cell.y + 1.0) as i32;
        for column in (first.y..=last.y).flat_map(|z| (first.x..=last.x).map(move |x| IVec2::new(x, z))) {
            for band in bands_between(tree, column, lowest, highest).into_iter().filter(is_barred) {
                for y in band.low..=band.high {
                    tree.set_solid(IVec3::new(column.x, y, column.y), true);
                }
            }
        }
    }
}
