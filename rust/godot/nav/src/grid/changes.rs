//! The methods that change a grid's cells after a bake.

use godot::global::Error;
use godot::prelude::*;
use karst_base::Progress;
use karst_nav::{CellEdit, WorldBox};
use karst_scene::convert::{ToEngine, ToGlam, precise};
use karst_scene::last_error::Failure;
use karst_scene::monitors::{Area, timed};
use karst_scene::objects::emit;
use karst_scene::threads::threads;

use super::{NavGrid3D, not_baked};

#[threads(any)]
#[godot_api(secondary)]
impl NavGrid3D {
    /// Catches up with obstacles, cost volumes, links and terrains now, and emits `cells_changed`. It does so
    /// by itself at the start of each physics frame, but then spreads a large edit of the land over many frames.
    #[threads(main)]
    #[func(gd_self)]
    fn update_changes(this: Gd<Self>) {
        Self::follow_scene(this, false);
    }

    #[func(gd_self)]
    fn _follow_scene(this: Gd<Self>) {
        timed(Area::Navigation, || Self::follow_scene(this, true));
    }

    /// Bakes again after static colliders have come, gone or moved within a global box. Edits of cells
    /// and weights stay.
    #[threads(main)]
    #[func(gd_self)]
    fn rebake_region(this: Gd<Self>, region: Aabb) -> Error {
        if !region.position.is_finite() || !region.size.is_finite() {
            return this
                .bind()
                .report(Failure::new(Error::ERR_INVALID_PARAMETER, "the region is not finite"));
        }
        if this.bind().bake_job.is_running() {
            // The bake under way has read the scene as it was before the change.
            Self::start_bake(this.clone(), false);
        }
        Self::rebake(this, &[[region.abs().position, region.abs().end()].map(precise)])
    }

    /// Cells outside the box count as solid, and so do all before the first bake.
    #[func]
    fn is_cell_solid(&mut self, cell: Vector3i) -> bool {
        self.await_rebake();
        self.cells.volume().is_none_or(|volume| volume.cells().is_solid(cell.glam()))
    }

    /// Changes one cell of a baked or loaded grid, until the next `bake()`.
    #[func]
    fn set_cell_solid(&mut self, cell: Vector3i, solid: bool) -> Error {
        self.edit_cell(cell, CellEdit::Solid(solid))
    }

    /// What it costs to be in a cell, relative to open space.
    #[func]
    fn get_cell_weight(&mut self, cell: Vector3i) -> f64 {
        self.await_rebake();
        self.cells.volume().map_or(1.0, |volume| volume.weights().get(cell.glam()))
    }

    /// From 0.001 to 1,000. It goes before any `KarstCostVolume`, until the next `bake()`.
    #[func]
    fn set_cell_weight(&mut self, cell: Vector3i, weight: f64) -> Error {
        self.edit_cell(cell, CellEdit::Weight(weight))
    }
}

impl NavGrid3D {
    fn follow_scene(mut this: Gd<Self>, spreads_work: bool) {
        if !spreads_work {
            this.bind_mut().cells.finish_update();
        }
        let mut is_rebaked = Self::poll_update(&mut this);
        if this.is_instance_valid() && !(spreads_work && this.bind().is_busy_in_background()) {
            is_rebaked |= Self::follow_providers(&mut this, spreads_work);
        }
        if !this.is_instance_valid() || is_rebaked && !emit(&this, "baked", &[]) {
            return;
        }
        Self::update_following(&mut this);
        if this.is_instance_valid() && !spreads_work && this.bind().cells.has_backlog() {
            // A move that has just ended may have left work.
            Self::follow_providers(&mut this, false);
        }
        if !this.is_instance_valid() {
            return;
        }
        if !spreads_work {
            // A move that has just ended, or a patch that did not fit, may have started a worker.
            this.bind_mut().cells.finish_update();
        }
        this.bind_mut().sync_scene(spreads_work);
        Self::refresh_overlay(this.clone());
        let changed = this.bind_mut().cells.take_changed_box();
        if let Some([low, high]) = changed {
            emit(&this, "cells_changed", vslice![Aabb::new(low.engine(), (high - low).engine())]);
        }
    }

    fn edit_cell(&mut self, cell: Vector3i, edit: CellEdit) -> Error {
        let result = self.cells.edit(cell.glam(), edit, self.bake_job.is_running());
        result.map_or_else(|error| self.report_edit_error(error), |()| Error::OK)
    }

    /// Reads the scene once, and bakes all regions from it.
    pub(super) fn rebake(mut this: Gd<Self>, regions: &[WorldBox]) -> Error {
        let mut try_rebake = || -> Result<(), Failure> {
            let mut node = this.bind_mut();
            node.cells.cancel_scroll();
            node.provider_changes.note_scene_read();
            let reader = node.collider_reader(true)?;
            node.sync_transform()?;
            let region = node.collider_region(node.cells.volume().ok_or_else(not_baked)?.frame());
            // Reading may generate a terrain, whose signal handlers may use the grid.
            drop(node);
            let colliders = reader.static_colliders(region)?.resolve(&Progress::default())?;
            Ok(this.bind_mut().cells.rebake_regions(regions, colliders)?)
        };
        try_rebake().map_or_else(|failure| this.bind().report(failure), |()| Error::OK)
    }
}
