//! Reads the scene around a grid, and passes its transform, obstacles, cost volumes and links on to the cells.

use godot::global::Error;
use godot::prelude::*;
use karst_base::SettingError;
use karst_nav::{CostVolume, EditError, GridFrame, WorldBox};
use karst_scene::last_error::Failure;
use karst_scene::objects::{global_transform, in_editor, members};

use super::obstacle_scan::ObstacleScan;
use super::{NavGrid3D, not_baked};
use crate::colliders::ColliderReader;
use crate::cost_volume::{COST_VOLUME_GROUP, KarstCostVolume};
use crate::overlay;

impl NavGrid3D {
    pub(super) fn collider_reader(&self, updates_providers: bool) -> Result<ColliderReader, Failure> {
        if !self.base().is_inside_tree() {
            return Err(Failure::new(Error::ERR_UNCONFIGURED, "add the grid to the scene tree first"));
        }
        Ok(ColliderReader {
            world: self.base().get_world_3d(),
            mask: self.collision_mask as u32,
            fills_meshes: self.fills_closed_meshes,
            updates_providers,
        })
    }

    /// Returns the global box in which colliders can affect the cells of `frame`.
    pub(super) fn collider_region(&self, frame: &GridFrame) -> WorldBox {
        let extra_radii = self.extra_radii.as_slice().iter().map(|&radius| f64::from(radius));
        let margin =
            extra_radii.fold(self.agent_radius, f64::max) + self.agent_height.max(0.0) + 3.0 * self.cell_size;
        let [low, high] = frame.world_bounds();
        [low - margin, high + margin]
    }

    /// Moves the cells to where the node is now.
    pub(super) fn sync_transform(&mut self) -> Result<(), SettingError> {
        let transform = global_transform(&self.base());
        self.cells.move_to(transform)
    }

    /// With `spreads_work`, a grid that works in the background leaves the obstacles to a worker.
    pub(super) fn sync_scene(&mut self, spreads_work: bool) {
        let Ok(reader) = self.collider_reader(false) else { return };
        if self.sync_transform().is_err() {
            return;
        }
        if self.cells.volume().is_none() {
            // The editor warns of ignored links before any bake.
            if in_editor() {
                self.sync_links();
            }
            return;
        }
        let cost_volumes = self.read_cost_volumes(&reader);
        if spreads_work && self.works_in_background {
            self.cells.sync_cost_volumes(cost_volumes);
            if !self.cells.is_updating()
                && let Some(obstacles) = self.obstacle_scan.advance(&reader, self.cells.transform())
            {
                self.cells.start_obstacle_update(obstacles, self.uses_clusters());
            }
        } else {
            self.obstacle_scan = ObstacleScan::default();
            for error in self.cells.sync_scene(reader.obstacles(), cost_volumes) {
                self.report(error);
            }
        }
        self.sync_links();
    }

    /// A cost volume with an invalid property is reported and left out.
    fn read_cost_volumes(&self, reader: &ColliderReader) -> Vec<CostVolume> {
        let mut volumes = Vec::new();
        for node in members::<KarstCostVolume>(COST_VOLUME_GROUP) {
            if node.get_world_3d() != reader.world {
                continue;
            }
            match node.bind().volume() {
                Ok(volume) => volumes.extend(volume),
                Err(cause) => _ = self.report(SettingError(format!("in {}, {cause}", node.get_name()))),
            }
        }
        volumes
    }

    pub(super) fn report_edit_error(&self, error: EditError) -> Error {
        self.report(match error {
            EditError::NotBaked => not_baked(),
            EditError::Outside(_) => Failure::new(Error::ERR_PARAMETER_RANGE_ERROR, error),
            EditError::Setting(cause) => cause.into(),
        })
    }

    pub(super) fn refresh_overlay(mut this: Gd<Self>) {
        let mut node = this.bind_mut();
        let is_shown = if in_editor() { node.shows_cells_in_editor } else { node.shows_cells_in_game };
        let revision = is_shown.then_some(node.revision());
        if node.overlay.set_revision(revision) {
            let volume = node.cells.volume().filter(|_| is_shown).cloned();
            drop(node);
            overlay::draw(&mut this, volume.as_deref());
        }
    }
}
