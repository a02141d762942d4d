//! Baking a volume's cells, and baking parts of them again when the world changes.

use std::sync::Arc;

use glam::DVec3;
use karst_base::Progress;

use super::region_baker::{Patches, RegionBaker};
use super::{BakeSettings, NavVolume, RadiusLayer, SceneColliders};
use crate::geometry::{Bounds, ColliderGroup, ColliderScene};
use crate::octree::{CellBox, Cube};
use crate::{BakeError, Collider, ObstacleId, Octree, SearchGrid, StaticGeometry};

/// An axis-aligned box in the world, given by its lowest and its highest corner.
pub type WorldBox = [DVec3; 2];

/// A box outside which no cell has changed, or `None` if no cell has.
pub type ChangedBox = Option<WorldBox>;

/// An obstacle that is gone has no colliders.
pub type Obstacles = Vec<(ObstacleId, Vec<Collider>)>;

impl NavVolume {
    pub fn bake(
        settings: &BakeSettings,
        colliders: SceneColliders,
        progress: &Progress,
    ) -> Result<Self, BakeError> {
        let mut volume = Self::without_cells(settings, settings.frame()?);
        volume.set_scene(volume.scene_of(colliders));
        let size = volume.frame.size();
        progress.set_total(size.as_u64vec3().element_product() * settings.radii().count() as u64);
        for radius in settings.radii().map(f64::from) {
            let mut tree = Octree::new(size);
            let baker = volume.baker(&volume.scene, radius);
            for (cube, subtree) in
                baker.bake(baker.affected_cells(Bounds::EVERYTHING).as_slice(), progress)?
            {
                tree.replace(cube, subtree);
            }
            tree.settle_capacity();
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
        self.set_obstacles(vec![(id, colliders)], &Progress::default())
    }

    /// Like [`Self::set_obstacle`] for many, whose cells are baked only once where they overlap.
    pub fn set_obstacles(
        &mut self,
        obstacles: Obstacles,
        progress: &Progress,
    ) -> Result<ChangedBox, BakeError> {
        let mut scene = self.scene.clone();
        let mut regions = Vec::new();
        for (id, colliders) in obstacles {
            let group = (!colliders.is_empty())
                .then(|| Arc::new(ColliderGroup::new(colliders, self.frame.from_world)));
            let after = group.as_ref().map(|group| group.bounds());
            let before = match group {
                Some(group) => scene.obstacles.insert(id, group),
                None => scene.obstacles.remove(&id),
            };
            match (before.map(|group| group.bounds()), after) {
                (Some(before), Some(after)) if before.overlaps(after) => regions.push(before.merged(after)),
                (before, after) => regions.extend(before.into_iter().chain(after)),
            }
        }
        self.rebake_with_scene(scene, &regions, progress)
    }

    /// Whether a change of the colliders within a world box can change any cell. The box may be infinite.
    pub fn is_affected_by(&self, region: WorldBox) -> bool {
        self.clip_to_frame(region).is_some_and(|region| {
            self.layers
                .iter()
                .any(|layer| self.baker(&self.scene, layer.radius).affected_cells(region).is_some())
        })
    }

    /// Replaces the static colliders, and bakes the cells that a change within `regions` can affect. The regions
    /// may be infinite. On an error nothing changes.
    pub fn rebake_regions(
        &mut self,
        regions: &[WorldBox],
        static_colliders: impl Into<StaticGeometry>,
    ) -> Result<ChangedBox, BakeError> {
        self.rebake_cancellably(regions, static_colliders, &Progress::default())
    }

    pub(crate) fn rebake_cancellably(
        &mut self,
        regions: &[WorldBox],
        static_colliders: impl Into<StaticGeometry>,
        progress: &Progress,
    ) -> Result<ChangedBox, BakeError> {
        let regions: Vec<_> = regions.iter().filter_map(|&region| self.clip_to_frame(region)).collect();
        let static_colliders =
            if self.is_from_map() { StaticGeometry::default() } else { static_colliders.into() };
        let scene = ColliderScene {
            obstacles: self.scene.obstacles.clone(),
            ..ColliderScene::new(static_colliders, self.frame.from_world)
        };
        let changed = self.rebake_with_scene(scene, &regions, progress)?;
        self.prepare_jumps(progress)?;
        Ok(changed)
    }

    /// Computes what the next query would otherwise have to, after a change.
    pub(crate) fn prepare_queries(&self, with_clusters: bool, progress: &Progress) -> Result<(), BakeError> {
        self.layers.iter().for_each(|layer| layer.grid.find_components());
        if with_clusters {
            self.prepare_clusters();
        }
        Ok(self.prepare_jumps(progress)?)
    }

    /// Converts the part of a world box that is near the volume to frame space. Clipping comes first, because
    /// rotating an infinite side would spread it over every axis.
    pub(super) fn clip_to_frame(&self, region: WorldBox) -> Option<Bounds> {
        let [low, high] = self.clip_in_world(region)?;
        Some(Bounds { low, high }.transformed(&self.frame.from_world))
    }

    /// Returns the part of a region that is near enough to affect the cells.
    pub(crate) fn clip_in_world(&self, [low, high]: WorldBox) -> Option<WorldBox> {
        let margins = self.layers.iter().map(|layer| self.baker(&self.scene, layer.radius).margin());
        let margin = margins.fold(DVec3::ZERO, DVec3::max) + self.frame.cell;
        let near = Bounds { low: -margin, high: self.frame.size().as_dvec3() * self.frame.cell + margin }
            .transformed(&self.frame.to_world);
        near.overlaps(Bounds { low, high }).then(|| [low.max(near.low), high.min(near.high)])
    }

    pub(super) fn scene_of(
        &self,
        SceneColliders { static_colliders, obstacles }: SceneColliders,
    ) -> ColliderScene {
        let group = |colliders| Arc::new(ColliderGroup::new(colliders, self.frame.from_world));
        ColliderScene {
            obstacles: obstacles.into_iter().map(|(id, own)| (id, group(own))).collect(),
            ..ColliderScene::new(static_colliders, self.frame.from_world)
        }
    }

    /// Replaces the scene, and bakes the cells that colliders within regions of frame space can affect. On an
    /// error nothing changes.
    pub(super) fn rebake_with_scene(
        &mut self,
        scene: ColliderScene,
        regions: &[Bounds],
        progress: &Progress,
    ) -> Result<ChangedBox, BakeError> {
        let layer_patches = self.bake_regions(&scene, regions, progress)?;
        self.set_scene(scene);
        Ok(self.apply_regions(layer_patches, regions))
    }

    /// Returns new cells for each layer.
    pub(super) fn bake_regions(
        &self,
        scene: &ColliderScene,
        regions: &[Bounds],
        progress: &Progress,
    ) -> Result<Vec<Patches>, BakeError> {
        let bake_layer = |layer: &RadiusLayer| {
            let baker = self.baker(scene, layer.radius);
            let ranges: Vec<_> = regions.iter().filter_map(|&region| baker.affected_cells(region)).collect();
            baker.bake(&ranges, progress)
        };
        self.layers.iter().map(bake_layer).collect()
    }

    /// Takes the cells that [`Self::bake_regions`] has returned.
    pub(super) fn apply_regions(&mut self, layer_patches: Vec<Patches>, regions: &[Bounds]) -> ChangedBox {
        let mut changed = Bounds::NOTHING;
        for (layer, patches) in layer_patches.into_iter().enumerate() {
            changed = changed.merged(self.apply_patches(layer, patches));
            for &region in regions {
                self.invalidate_links(layer, CellBox::around(region, self.frame.cell));
            }
        }
        let world = changed.transformed(&self.frame.to_world);
        changed.low.is_finite().then_some([world.low, world.high])
    }

    pub(super) fn baker<'a>(&'a self, scene: &'a ColliderScene, radius: f64) -> RegionBaker<'a> {
        RegionBaker { scene, frame: &self.frame, walking: self.walking, radius, footing: self.footing }
    }

    /// Returns the bounds of the replaced cells, in frame space.
    pub(super) fn apply_patches(&mut self, layer: usize, patches: Patches) -> Bounds {
        let mut changed = Bounds::NOTHING;
        let cubes: Vec<_> = patches.iter().map(|(cube, _)| *cube).collect();
        // Whole blocks are baked again, but links are only redone near the cells that turn out to differ.
        let brick_of = |volume: &Self, cube: Cube| volume.layers[layer].grid.cells().brick(cube.corner >> 3);
        let watched = cubes.iter().filter(|_| self.has_links());
        let before: Vec<_> = watched.map(|&cube| (cube, brick_of(self, cube))).collect();
        for (cube, subtree) in patches {
            let end = (cube.last() + 1).min(self.frame.size());
            changed = changed.merged(Bounds {
                low: cube.corner.as_dvec3() * self.frame.cell,
                high: end.as_dvec3() * self.frame.cell,
            });
            self.layers[layer].grid.replace(cube, subtree);
            self.reapply_edits(layer, cube);
        }
        self.update_barred_cells(layer, &cubes);
        for (cube, brick) in before {
            let differing = match cube.level {
                0 => CellBox::of_difference(cube.corner >> 3, &brick, &brick_of(self, cube)),
                _ => Some(CellBox { low: cube.corner, high: cube.last() }),
            };
            if let Some(differing) = differing {
                self.invalidate_links(layer, differing);
            }
        }
        changed
    }
}
