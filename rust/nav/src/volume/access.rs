//! What a volume looks like to an agent on given navigation layers: the cells and weights that it has.

use glam::{DVec3, IVec2, Vec3Swizzles};

use super::layer_cache::LayerCache;
use super::settings::MAX_RADII;
use super::{NavVolume, RadiusLayer};
use crate::geometry::Bounds;
use crate::octree::{Cube, Subtree, cells_between};
use crate::{CellWeights, ChangedBox, CostVolume, GridFrame, WorldBox};

/// A changed cube above this level is not copied into the barred cells. They are made anew.
const MAX_COPIED_LEVEL: u32 = 2;

#[derive(Clone, Default)]
pub(super) struct Access {
    /// The cost volumes that only weigh cells, in the world.
    weighted: Vec<CostVolume>,
    /// Where the box was when it got those.
    frame: Option<GridFrame>,
    /// Those that bar the way, in frame space.
    barriers: Vec<CostVolume>,
    weights: LayerCache<CellWeights>,
    /// These are in the order of the volume's radii.
    barred: [LayerCache<RadiusLayer>; MAX_RADII],
}

/// Returns only those of an agent's layers that make a difference, so that agents who are treated alike share a cache.
fn deciding_layers(volumes: &[CostVolume], agent_layers: u32) -> u32 {
    let selected = |volume: &CostVolume| if volume.layers == u32::MAX { 0 } else { volume.layers };
    volumes.iter().fold(0, |all, volume| all | selected(volume) | volume.exempt_layers) & agent_layers
}

impl NavVolume {
    /// Returns a box around the barriers that have come, gone or changed.
    pub fn set_cost_volumes(&mut self, volumes: &[CostVolume]) -> ChangedBox {
        let near = Bounds { low: DVec3::ZERO, high: self.frame.size().as_dvec3() * self.frame.cell }
            .grown(self.layers.iter().map(|layer| layer.radius).fold(0.0, f64::max) + self.agent_height());
        let in_frame = |volume: &CostVolume| CostVolume {
            transform: self.frame.from_world * volume.transform,
            ..*volume
        };
        let is_near =
            |volume: &CostVolume| volume.transform.is_finite() && in_frame(volume).bounds().overlaps(near);
        let (barriers, weighted): (Vec<_>, Vec<_>) =
            volumes.iter().copied().filter(is_near).partition(|volume| volume.is_barrier);
        let barriers: Vec<_> = barriers.iter().map(in_frame).collect();
        self.weights.set_volumes(weighted.iter().filter(|volume| volume.applies_to(1)), &self.frame);
        self.access.weighted = weighted;
        self.access.frame = Some(self.frame);
        self.forget_weights();

        let before = &self.access.barriers;
        let is_among =
            |volume: &CostVolume, all: &[CostVolume]| all.iter().any(|other| other.is_about(volume));
        let gone = before.iter().filter(|volume| !is_among(volume, &barriers));
        let new = barriers.iter().filter(|volume| !is_among(volume, before));
        let changed = gone.chain(new).map(CostVolume::bounds).reduce(Bounds::merged)?;
        self.access.barriers = barriers;
        self.access.barred = Default::default();
        Some(self.world_box(changed))
    }

    pub(super) fn forget_weights(&mut self) {
        self.access.weights.clear();
        self.links.forget_tables();
    }

    /// The volume's own weights are those of the first layer.
    pub(super) fn weights_for(&self, agent_layers: u32) -> &CellWeights {
        let Access { weighted, weights, frame, .. } = &self.access;
        let layers = deciding_layers(weighted, agent_layers);
        if layers == deciding_layers(weighted, 1) {
            return &self.weights;
        }
        weights.get_or_compute(layers, || {
            let mut own = self.weights.clone();
            own.set_volumes(
                weighted.iter().filter(|volume| volume.applies_to(layers)),
                frame.as_ref().unwrap_or(&self.frame),
            );
            own
        })
    }

    pub(super) fn barriers_for(&self, agent_layers: u32) -> impl Iterator<Item = &CostVolume> {
        self.access.barriers.iter().filter(move |barrier| barrier.applies_to(agent_layers))
    }

    /// Returns the cells of one radius, in which all that is barred to the agent is solid.
    pub(super) fn cells_for(&self, radius_index: usize, agent_layers: u32) -> &RadiusLayer {
        let layer = &self.layers[radius_index];
        if self.barriers_for(agent_layers).next().is_none() {
            return layer;
        }
        let layers = deciding_layers(&self.access.barriers, agent_layers);
        self.access.barred[radius_index]
            .get_or_compute(layers, || self.barred_layer(layer, self.barriers_for(layers)))
    }

    /// Returns the layers that decide which volumes apply to an agent.
    pub(super) fn volume_layers(&self, agent_layers: u32) -> u32 {
        deciding_layers(&self.access.weighted, agent_layers)
            | deciding_layers(&self.access.barriers, agent_layers)
    }

    /// Brings the barred cells of a radius up to date, after these cubes of its own have changed.
    pub(super) fn update_barred_cells(&mut self, radius_index: usize, cubes: &[Cube]) {
        if self.access.barred[radius_index].is_empty() {
            return;
        }
        let layer = &self.layers[radius_index];
        let barred_columns: Vec<_> =
            self.access.barriers.iter().map(|barrier| self.barrier_columns(barrier, layer.radius)).collect();
        let can_be_copied = |cube: &Cube| {
            let is_apart = |[first, last]: &[IVec2; 2]| {
                cube.corner.xz().cmpgt(*last).any() || cube.last().xz().cmplt(*first).any()
            };
            cube.level <= MAX_COPIED_LEVEL && barred_columns.iter().all(is_apart)
        };
        let barred = &mut self.access.barred[radius_index];
        if !cubes.iter().all(can_be_copied) {
            return barred.clear();
        }
        let tree = layer.grid.cells();
        barred.for_each_mut(|barred| {
            let blocks = |cube: &Cube| cells_between(cube.corner >> 3, cube.last().min(tree.size() - 1) >> 3);
            for block in cubes.iter().flat_map(blocks) {
                let brick = tree.brick(block);
                if barred.grid.cells().brick(block) != brick {
                    barred.grid.replace(Cube::of_block(block), Subtree::Brick(Box::new(brick)));
                }
            }
        });
    }

    /// This is 0 for agents that fly.
    pub(super) fn agent_height(&self) -> f64 {
        self.walking.map_or(0.0, |walking| walking.height.into())
    }

    pub(super) fn world_box(&self, in_frame: Bounds) -> WorldBox {
        let world = in_frame.transformed(&self.frame.to_world);
        [world.low, world.high]
    }
}
