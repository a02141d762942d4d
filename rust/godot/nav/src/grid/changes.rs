//! Keeping a grid's cells true: obstacles, cost volumes, terrains, and a script's edits.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{DAffine3, DVec3};
use godot::global::Error;
use godot::prelude::*;
use karst_base::Progress;
use karst_nav::{ChangedBox, Collider, CostVolume, NavVolume, ObstacleId};

use super::NavGrid3D;
use super::queries::not_baked;
use crate::colliders::Reader;
use crate::cost_volume::{COST_VOLUME_GROUP, KarstCostVolume};
use karst_scene::changes::{ChangeTracker, Region};
use karst_scene::colliders::COLLIDER_PROVIDERS;
use karst_scene::convert::{ToEngine, ToGlam, precise};
use karst_scene::last_error::Failure;
use karst_scene::objects::{emit, members};
use karst_scene::threads::threads;

#[derive(Clone, Copy)]
pub enum Edit {
    Solid(bool),
    Weight(f64),
}

/// The scene as the cells know it.
#[derive(Default)]
pub struct Watch {
    /// The grid's own transform, which the rest is seen from.
    transform: Option<DAffine3>,
    obstacles: BTreeMap<ObstacleId, Vec<Collider>>,
    volumes: Vec<CostVolume>,
    providers: ChangeTracker,
    /// Around the changes that have not been announced.
    pub changed: ChangedBox,
}

impl Watch {
    pub fn of(reader: &Reader, transform: DAffine3, obstacles: &[(ObstacleId, Vec<Collider>)]) -> Self {
        let obstacles = obstacles.iter().cloned().collect();
        let mut providers = ChangeTracker::default();
        providers.poll(&COLLIDER_PROVIDERS.in_world(reader.world_id()));
        Self { transform: Some(transform), obstacles, providers, ..Self::default() }
    }

    /// So that all obstacles and cost volumes are set again.
    pub fn forget_place(&mut self) {
        self.transform = None;
    }
}

#[threads(any)]
#[godot_api(secondary)]
impl NavGrid3D {
    /// Catches up with obstacles, cost volumes and terrains now, and emits `cells_changed`. It does so
    /// by itself at the start of each physics frame.
    #[threads(main)]
    #[func(gd_self)]
    pub(super) fn update_changes(mut this: Gd<Self>) {
        let regions = this.bind_mut().take_changed_regions();
        let is_rebaked = !regions.is_empty()
            && regions.into_iter().all(|region| Self::rebake(this.clone(), region) == Error::OK);
        if is_rebaked && !emit(&this, "baked", &[]) {
            return;
        }
        if !Self::follow_target(&mut this) {
            return;
        }
        this.bind_mut().follow_scene();
        Self::refresh_overlay(this.clone());
        let changed = this.bind_mut().watch.changed.take();
        if let Some([low, high]) = changed {
            emit(&this, "cells_changed", vslice![Aabb::new(low.engine(), (high - low).engine())]);
        }
    }

    /// Bakes again after static colliders have come, gone or moved within a global box. Edits of cells
    /// and weights stay.
    #[threads(main)]
    #[func(gd_self)]
    fn rebake_region(mut this: Gd<Self>, region: Aabb) -> Error {
        if region.position.is_finite() && region.size.is_finite() {
            if this.bind().job.is_running() {
                // It has read the scene as it was before.
                Self::start_bake(this.clone(), false);
            }
            return Self::rebake(this, [region.abs().position, region.abs().end()].map(precise));
        }
        this.bind_mut()
            .last_error
            .report("NavGrid3D", Failure::new(Error::ERR_INVALID_PARAMETER, "the region is not finite"))
    }

    /// Cells outside the box count as solid, and so do all before the first bake.
    #[func]
    fn is_cell_solid(&self, cell: Vector3i) -> bool {
        self.volume.as_ref().is_none_or(|volume| volume.cells().is_solid(cell.glam()))
    }

    /// Changes one cell of a baked or loaded grid, until the next `bake()`.
    #[func]
    fn set_cell_solid(&mut self, cell: Vector3i, solid: bool) -> Error {
        self.edit(cell, Edit::Solid(solid))
    }

    /// What it costs to be in a cell, relative to open space.
    #[func]
    fn get_cell_weight(&self, cell: Vector3i) -> f64 {
        self.volume.as_ref().map_or(1.0, |volume| volume.weights().get(cell.glam()))
    }

    /// From 0.001 to 1,000. It goes before any `KarstCostVolume`, until the next `bake()`.
    #[func]
    fn set_cell_weight(&mut self, cell: Vector3i, weight: f64) -> Error {
        self.edit(cell, Edit::Weight(weight))
    }
}

impl NavGrid3D {
    pub(super) fn edit(&mut self, cell: Vector3i, edit: Edit) -> Error {
        if self.job.is_running() || self.moving.is_some() {
            self.late_edits.push((cell, edit));
        }
        let change = |volume: &mut NavVolume| match edit {
            Edit::Solid(solid) => {
                volume.set_solid(cell.glam(), solid);
                Ok(())
            }
            Edit::Weight(weight) => volume.weights_mut().set_cell(cell.glam(), weight).map_err(Failure::from),
        };
        let result = match self.volume.as_mut() {
            None => Err(not_baked()),
            Some(volume) if volume.cells().contains(cell.glam()) => change(Arc::make_mut(volume)).map(|()| {
                let (middle, next) = (
                    volume.frame().cell_to_world(cell.glam()),
                    volume.frame().cell_to_world(cell.glam() + 1),
                );
                Some([-0.5, 0.5].map(|side| middle + side * middle.distance(next)))
            }),
            Some(_) => Err(Failure::new(
                Error::ERR_PARAMETER_RANGE_ERROR,
                format!("cell {cell} is outside the grid"),
            )),
        };
        self.record(result)
    }

    fn record(&mut self, result: Result<ChangedBox, Failure>) -> Error {
        match result {
            Ok(Some([low, high])) => {
                let [known_low, known_high] = self.watch.changed.unwrap_or([low, high]);
                self.watch.changed = Some([low.min(known_low), high.max(known_high)]);
                self.revision += 1;
                Error::OK
            }
            Ok(None) => Error::OK,
            Err(failure) => self.last_error.report("NavGrid3D", failure),
        }
    }

    /// Where terrains, scatters and levels have changed since the last call.
    fn take_changed_regions(&mut self) -> Vec<Region> {
        let is_from_scene = self.volume.as_ref().is_some_and(|volume| !volume.is_from_map());
        match self.reader(false) {
            Ok(reader) if is_from_scene => {
                self.watch.providers.poll(&COLLIDER_PROVIDERS.in_world(reader.world_id()))
            }
            _ => Vec::new(),
        }
    }

    fn rebake(mut this: Gd<Self>, region: [DVec3; 2]) -> Error {
        let followed = this.bind_mut().follow_node();
        let reader = this.bind().reader(true);
        let around = this.bind().volume.as_ref().map(|volume| this.bind().surroundings(volume.frame()));
        let static_colliders = reader.and_then(|reader| {
            Ok(reader.static_colliders(around.ok_or_else(not_baked)?)?.complete(&Progress::default())?)
        });
        let mut node = this.bind_mut();
        // It has read the scene as it was before.
        node.moving = None;
        let result = static_colliders.and_then(|static_colliders| {
            followed?;
            Ok(Arc::make_mut(node.volume.as_mut().ok_or_else(not_baked)?)
                .rebake_regions(&[region], static_colliders)?)
        });
        node.record(result)
    }

    /// Obstacles and cost volumes.
    pub(super) fn follow_scene(&mut self) {
        let Some(reader) =
            self.reader(false).ok().filter(|_| self.volume.is_some() && self.follow_node().is_ok())
        else {
            return;
        };
        let has_moved = std::mem::replace(&mut self.watch.transform, self.placed) != self.placed;
        let now: BTreeMap<_, _> = reader.obstacles().into_iter().collect();
        let before = std::mem::take(&mut self.watch.obstacles);
        let gone = before.keys().filter(|id| !now.contains_key(id)).map(|&id| (id, Vec::new()));
        let changed = now.iter().filter(|(id, colliders)| has_moved || before.get(id) != Some(colliders));
        for (id, colliders) in gone.chain(changed.map(|(&id, colliders)| (id, colliders.clone()))) {
            let result = self
                .volume
                .as_mut()
                .map_or(Ok(None), |volume| Arc::make_mut(volume).set_obstacle(id, colliders));
            self.record(result.map_err(Failure::from));
        }
        self.watch.obstacles = now;

        let mut volumes = Vec::new();
        for node in members::<KarstCostVolume>(COST_VOLUME_GROUP)
            .iter()
            .filter(|node| node.get_world_3d() == reader.world)
        {
            volumes.extend(node.bind().volume().unwrap_or_else(|cause| {
                self.last_error.report(
                    "NavGrid3D",
                    Failure::new(Error::ERR_INVALID_PARAMETER, format!("in {}, {cause}", node.get_name())),
                );
                None
            }));
        }
        if let Some(volume) = self.volume.as_mut().filter(|_| has_moved || volumes != self.watch.volumes) {
            Arc::make_mut(volume).set_cost_volumes(&volumes);
            self.watch.volumes = volumes;
        }
    }
}
