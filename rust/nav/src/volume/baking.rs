//! Baking a volume's cells, and baking parts of them again when the world changes.

use std::sync::Arc;

use glam::{DVec3, IVec2, IVec3};
use karst_base::{Progress, in_pool};
use rayon::prelude::*;

use super::{BakeSettings, NavVolume, RadiusLayer, SceneColliders};
use crate::geometry::{Bounds, ColliderGroup, ColliderScene};
use crate::octree::{Brick, Cube, EMPTY_BRICK, Leaf, Subtree, cells_between, word_and_bit};
use crate::voxelise::{MAX_BRICKS, voxelise};
use crate::walkable::WalkableBaker;
use crate::{BakeError, Collider, ObstacleId, Octree, SearchGrid};

/// The cells of a brick that a script has made solid, and those that it has made free.
pub(super) type EditedBrick = [Brick; 2];

/// The corners of a world box outside which no cell has changed, or `None` if no cell has.
pub type ChangedBox = Option<[DVec3; 2]>;

/// New contents for cubes, which must be applied in this order.
type Patches = Vec<(Cube, Subtree)>;

impl NavVolume {
    pub fn bake(
        settings: &BakeSettings,
        colliders: SceneColliders,
        progress: &Progress,
    ) -> Result<Self, BakeError> {
        let mut volume = Self::without_cells(settings, settings.frame()?);
        volume.scene = volume.scene_of(colliders);
        let size = volume.frame.size();
        progress.expect(size.as_u64vec3().element_product() * settings.radii().count() as u64);
        for radius in settings.radii().map(f64::from) {
            let mut tree = Octree::new(size);
            for (cube, subtree) in volume.patches(&volume.scene, radius, Bounds::EVERYTHING, progress)? {
                tree.replace(cube, subtree);
            }
            tree.shrink_to_fit();
            volume.layers.push(RadiusLayer { radius, grid: SearchGrid::new(tree) });
        }
        Ok(volume)
    }

    /// Adds or moves an obstacle, or given no colliders, removes it. On an error nothing changes.
    pub fn set_obstacle(
        &mut self,
        id: ObstacleId,
        colliders: Vec<Collider>,
    ) -> Result<ChangedBox, BakeError> {
        let mut scene = self.scene.clone();
        let group =
            (!colliders.is_empty()).then(|| Arc::new(ColliderGroup::new(colliders, self.frame.from_world)));
        let after = group.as_ref().map(|group| group.bounds());
        let before = match group {
            Some(group) => scene.obstacles.insert(id, group),
            None => scene.obstacles.remove(&id),
        };
        let regions = match (before.map(|group| group.bounds()), after) {
            (Some(before), Some(after)) if before.overlaps(after) => vec![before.merged(after)],
            (before, after) => before.into_iter().chain(after).collect(),
        };
        self.rebake_with_scene(scene, &regions, &Progress::default())
    }

    /// Takes the fixed colliders anew, and bakes what those between two corners in the world can affect.
    pub fn rebake_region(
        &mut self,
        [low, high]: [DVec3; 2],
        static_colliders: Vec<Collider>,
    ) -> Result<ChangedBox, BakeError> {
        let region = Bounds { low: low.max(DVec3::splat(-1e18)), high: high.min(DVec3::splat(1e18)) };
        let static_colliders = if self.is_from_map() { Vec::new() } else { static_colliders };
        let scene = ColliderScene {
            static_colliders: Arc::new(ColliderGroup::new(static_colliders, self.frame.from_world)),
            ..self.scene.clone()
        };
        self.rebake_with_scene(scene, &[region.transformed(&self.frame.from_world)], &Progress::default())
    }

    /// Moves the box by whole blocks of 8 cells, and bakes only what comes into it. Edits stay where they are in
    /// the world. `static_colliders` are the colliders for the new place; the obstacles are to be set again.
    pub fn scrolled(
        &self,
        blocks: IVec3,
        static_colliders: Vec<Collider>,
        progress: &Progress,
    ) -> Result<Self, BakeError> {
        let size = self.frame.size();
        let frame = self.frame.scrolled(blocks.as_dvec3() * 8.0);
        let shift_cells = blocks.saturating_mul(IVec3::splat(8));
        let moved = |block: &IVec3| {
            Some(block.saturating_sub(blocks))
                .filter(|block| self.cells().contains(block.saturating_mul(IVec3::splat(8))))
        };
        let mut volume = Self {
            frame,
            layers: Vec::new(),
            scene: ColliderScene {
                static_colliders: Arc::new(ColliderGroup::new(static_colliders, frame.from_world)),
                ..ColliderScene::default()
            },
            map: None,
            edits: self.edits.iter().filter_map(|(block, edited)| Some((moved(block)?, *edited))).collect(),
            weights: self.weights.scrolled(moved),
            ..*self
        };
        // This is the range of cells that both boxes share, in whole blocks of the new one.
        let first = IVec3::ZERO.saturating_sub(shift_cells).clamp(IVec3::ZERO, size);
        let end = (size & !7).saturating_sub(shift_cells).clamp(IVec3::ZERO, size);
        let end = IVec3::select(shift_cells.cmpeq(IVec3::ZERO), size, end).max(first);
        for RadiusLayer { radius, grid } in &self.layers {
            let mut tree = Octree::new(size);
            if first.cmplt(end).all() {
                grid.cells().for_each_leaf(first + shift_cells, end - 1 + shift_cells, |cube, leaf| {
                    let low = (cube.corner - shift_cells).max(first);
                    let high = (cube.last() - shift_cells).min(end - 1);
                    match leaf {
                        Leaf::Free => {}
                        Leaf::Solid => tree.fill(low, high),
                        Leaf::Mixed(brick) => {
                            tree.replace(Cube::of_block(low >> 3), Subtree::Brick(Box::new(*brick)))
                        }
                    }
                });
            }
            volume.layers.push(RadiusLayer { radius: *radius, grid: SearchGrid::without_components(tree) });
        }
        let mut slabs = Vec::new();
        let mut rest = [IVec3::ZERO, size];
        for axis in 0..3 {
            for (from, to) in
                [(0, first[axis]), (end[axis], size[axis])].into_iter().filter(|(from, to)| from < to)
            {
                let [mut low, mut high] = rest;
                low[axis] = from;
                high[axis] = to;
                slabs.extend(low.cmplt(high).all().then_some((low, high)));
            }
            rest[0][axis] = first[axis];
            rest[1][axis] = end[axis];
        }
        for (index, (low, end)) in
            (0..self.layers.len()).flat_map(|index| slabs.iter().map(move |&slab| (index, slab)))
        {
            // The cubes are as large as they can be without reaching into a cell that is kept.
            let borders = low | IVec3::select(end.cmpeq(size), IVec3::ZERO, end);
            let level = ((borders.x | borders.y | borders.z).trailing_zeros().saturating_sub(3))
                .min(Cube::around(size).level);
            for (cube, subtree) in volume.patches_of(
                &volume.scene,
                volume.layers[index].radius,
                (low, end - 1),
                level,
                progress,
            )? {
                volume.layers[index].grid.replace(cube, subtree);
                volume.reapply_edits(index, cube);
            }
        }
        let shift = shift_cells.as_dvec3() * frame.cell;
        let obstacles = self.scene.obstacles.values().map(|group| group.bounds());
        let regions: Vec<_> =
            obstacles.map(|Bounds { low, high }| Bounds { low: low - shift, high: high - shift }).collect();
        volume.rebake_with_scene(volume.scene.clone(), &regions, progress)?;
        volume.layers.iter().for_each(|layer| layer.grid.find_components());
        Ok(volume)
    }

    /// Sets a cell for every agent radius. A cell outside the box is ignored.
    pub fn set_solid(&mut self, cell: IVec3, solid: bool) {
        if self.cells().contains(cell) {
            let edited = self.edits.entry(cell >> 3).or_default();
            let (word, bit) = word_and_bit(cell);
            edited[usize::from(!solid)][word] |= bit;
            edited[usize::from(solid)][word] &= !bit;
            self.layers.iter_mut().for_each(|layer| layer.grid.set_solid(cell, solid));
        }
    }

    pub(super) fn scene_of(
        &self,
        SceneColliders { static_colliders, obstacles }: SceneColliders,
    ) -> ColliderScene {
        let group = |colliders| Arc::new(ColliderGroup::new(colliders, self.frame.from_world));
        ColliderScene {
            static_colliders: group(static_colliders),
            obstacles: obstacles.into_iter().map(|(id, own)| (id, group(own))).collect(),
        }
    }

    fn rebake_with_scene(
        &mut self,
        scene: ColliderScene,
        regions: &[Bounds],
        progress: &Progress,
    ) -> Result<ChangedBox, BakeError> {
        let mut all = Vec::new();
        for (index, layer) in self.layers.iter().enumerate() {
            for &region in regions {
                all.push((index, self.patches(&scene, layer.radius, region, progress)?));
            }
        }
        self.scene = scene;
        let mut changed = Bounds::NOTHING;
        for (index, (cube, subtree)) in
            all.into_iter().flat_map(|(index, patches)| patches.into_iter().map(move |patch| (index, patch)))
        {
            let end = (cube.last() + 1).min(self.frame.size());
            changed = changed.merged(Bounds {
                low: cube.corner.as_dvec3() * self.frame.cell,
                high: end.as_dvec3() * self.frame.cell,
            });
            self.layers[index].grid.replace(cube, subtree);
            self.reapply_edits(index, cube);
        }
        let world = changed.transformed(&self.frame.to_world);
        Ok(changed.low.is_finite().then_some([world.low, world.high]))
    }

    /// Puts a map's cells and a script's edits back into a cube that was baked anew.
    fn reapply_edits(&mut self, layer: usize, cube: Cube) {
        let grid = &mut self.layers[layer].grid;
        let rewrite = |grid: &mut SearchGrid, block: IVec3, [solid, free]: &EditedBrick| {
            let brick = grid.cells().brick(block);
            grid.replace(
                Cube::of_block(block),
                Subtree::Brick(Box::new(std::array::from_fn(|z| (brick[z] | solid[z]) & !free[z]))),
            );
        };
        if let Some(map) = &self.map {
            map.for_each_leaf(cube.corner, cube.last(), |part, leaf| match leaf {
                Leaf::Free => {}
                Leaf::Solid => grid.replace(if part.level > cube.level { cube } else { part }, Subtree::Full),
                Leaf::Mixed(brick) => rewrite(grid, part.corner >> 3, &[*brick, EMPTY_BRICK]),
            });
        }
        for (&block, edited) in self
            .edits
            .iter()
            .filter(|(block, _)| (**block * 8).clamp(cube.corner, cube.last()) == **block * 8)
        {
            rewrite(grid, block, edited);
        }
    }

    /// The first and last cell within `margin` of a region in frame space.
    fn cells_near(&self, region: Bounds, margin: DVec3) -> Option<(IVec3, IVec3)> {
        let low = ((region.low - margin) / self.frame.cell - 0.01).floor().as_ivec3().max(IVec3::ZERO);
        let high =
            ((region.high + margin) / self.frame.cell + 0.01).floor().as_ivec3().min(self.frame.size() - 1);
        low.cmple(high).all().then_some((low, high))
    }

    fn patches(
        &self,
        scene: &ColliderScene,
        radius: f64,
        region: Bounds,
        progress: &Progress,
    ) -> Result<Patches, BakeError> {
        let margin = self.walking.map_or(DVec3::splat(radius), |walking| {
            (WalkableBaker { scene, frame: &self.frame, walking, radius }.reach() + self.frame.cell)
                .with_y(walking.height.into())
        });
        let Some((low, high)) = self.cells_near(region, margin) else { return Ok(Vec::new()) };
        // Cubes of about a third of the region's side waste little, and are still few.
        let top = Cube::around(self.frame.size()).level;
        let is_all = low == IVec3::ZERO && high == self.frame.size() - 1;
        let level = if is_all { top } else { ((high - low).max_element() / 24).max(1).ilog2().min(top) };
        self.patches_of(scene, radius, (low, high), level, progress)
    }

    /// Bakes all cells from `low` to `high`. A flying bake uses cubes of `level`, and a walking bake whole
    /// columns.
    fn patches_of(
        &self,
        scene: &ColliderScene,
        radius: f64,
        (low, high): (IVec3, IVec3),
        level: u32,
        progress: &Progress,
    ) -> Result<Patches, BakeError> {
        if let Some(walking) = self.walking {
            return self.walking_patches(
                WalkableBaker { scene, frame: &self.frame, walking, radius },
                (low, high),
                progress,
            );
        }
        let cube = |index: IVec3| Cube { corner: index << (level + 3), level };
        let cubes = cells_between(low >> (level + 3), high >> (level + 3)).map(cube);
        cubes.map(|cube| Ok((cube, voxelise(scene, &self.frame, radius, cube, progress)?))).collect()
    }

    fn walking_patches(
        &self,
        baker: WalkableBaker,
        (low, high): (IVec3, IVec3),
        progress: &Progress,
    ) -> Result<Patches, BakeError> {
        let size = self.frame.size();
        let tiles: Vec<IVec3> = cells_between((low >> 3_i32).with_y(0), (high >> 3_i32).with_y(0)).collect();
        let bake_tile = |&tile: &IVec3| {
            progress
                .advance((size - tile * 8).min(IVec3::new(8, size.y, 8)).as_u64vec3().element_product())?;
            Ok(baker.tile(IVec2::new(tile.x, tile.z)))
        };
        let tile_bricks = in_pool(|| tiles.par_iter().map(bake_tile).collect::<Result<Vec<_>, BakeError>>())?;
        if tile_bricks.iter().map(Vec::len).sum::<usize>() > MAX_BRICKS {
            return Err(BakeError::TooDetailed);
        }

        let mut patches = Vec::new();
        if tiles.len() as i32 == (size.x + 7) / 8 * ((size.z + 7) / 8) {
            patches.push((Cube::around(size), Subtree::Full));
        } else {
            let columns = tiles.iter().flat_map(|&tile| cells_between(tile, tile.with_y((size.y - 1) >> 3)));
            patches.extend(columns.map(|block| (Cube::of_block(block), Subtree::Full)));
        }
        for (tile, bricks) in tiles.into_iter().zip(tile_bricks) {
            patches.extend(
                bricks
                    .into_iter()
                    .map(|(y, brick)| (Cube::of_block(tile.with_y(y)), Subtree::Brick(Box::new(brick)))),
            );
        }
        Ok(patches)
    }
}
