//! The order in which a terrain's parts follow its edits and stamps.
//!
//! An edit swaps the land at once, which is cheap. Meshes, colliders and bodies follow at the end of the frame, for all
//! edits of that frame together.

use std::sync::Arc;

use glam::IVec2;
use godot::global::Error;
use godot::prelude::*;
use karst_base::{SettingError, lock};
use karst_scene::far_grounds::forget_far_grounds;
use karst_scene::last_error::Failure;
use karst_scene::objects::{emit, global_transform, in_editor};
use karst_scene::threads;
use karst_terrain::{ChangedArea, Edits, Landscape, Overlay, PaintKind, Stamps, TerrainSettings};

use super::ProceduralTerrain;
use crate::collision::StandingBodies;
use crate::data::Placement;
use crate::edits::KarstTerrainEdits;
use crate::stamp_roster::CellFrame;
use crate::view::TerrainView;

/// The edits that meshes and colliders have not followed yet.
pub struct PendingChange {
    land_before: Arc<Landscape>,
    area: ChangedArea,
}

pub(super) fn cell_frame(settings: &TerrainSettings) -> CellFrame {
    // With an even number of vertices, the node lies between two.
    let past_vertex = ((settings.resolution - 1) & IVec2::ONE).as_dvec2() / 2.0;
    CellFrame { centre: settings.offset.as_dvec2() + past_vertex, cell_size: settings.cell_size }
}

impl ProceduralTerrain {
    pub(super) fn hold_edits(&mut self, edits: Option<Gd<KarstTerrainEdits>>) {
        let on_change = Callable::from_object_method(&self.to_gd(), "_follow_edits");
        if let Some(mut old) = self.edits.take().filter(|old| old.is_connected("changed", &on_change)) {
            old.disconnect("changed", &on_change);
        }
        if let Some(mut new) = edits.clone().filter(|new| !new.is_connected("changed", &on_change)) {
            new.connect("changed", &on_change);
        }
        self.edits = edits;
    }

    pub(super) fn edits_for(&self, cell_size: f32) -> Result<Edits, Failure> {
        let edits = self.edits.as_ref().map_or(Ok(Edits::default()), |edits| edits.bind().readable())?;
        edits.check_cell_size(cell_size).map_err(|cause| Failure::new(Error::ERR_INVALID_DATA, cause))?;
        Ok(edits)
    }

    /// Edits that cannot be used are left out, and stay as they are.
    pub(super) fn overlay(&self, settings: &TerrainSettings) -> Overlay {
        let cell_size = settings.cell_size;
        // The stamps may last have been read for other settings, such as those of a generation that is under way.
        if lock(&self.stamps).frame != cell_frame(settings) {
            self.read_early_stamps(settings);
        }
        Overlay {
            stamps: lock(&self.stamps).stamps_missing_from(&settings.early_stamps),
            geography: self
                .data
                .current()
                .map(|current| current.land.overlay().geography.clone())
                .unwrap_or_default(),
            edits: self.edits_for(cell_size).unwrap_or_default(),
        }
    }

    pub(super) fn report_unusable_edits(&self, cell_size: f32) {
        if let Err(failure) = self.edits_for(cell_size) {
            self.last_error.report("ProceduralTerrain", failure);
        }
    }

    /// Another thread than the main one gets the stamps as they were last read.
    pub(super) fn read_early_stamps(&self, settings: &TerrainSettings) -> Stamps {
        let mut stamps = lock(&self.stamps);
        if !threads::is_foreign(&self.base()) {
            stamps.read_all(&self.to_gd().upcast(), cell_frame(settings));
        }
        stamps.early.clone()
    }

    pub(super) fn note_stamp(&self, stamp: InstanceId, is_of_order: bool) {
        if lock(&self.stamps).note(stamp, is_of_order) {
            self.to_gd().call_deferred("_follow_stamps", &[]);
        }
    }

    pub(super) fn note_order_of_stamps(&self) {
        if self.base().is_inside_tree() && lock(&self.stamps).has_any() {
            self.note_stamp(self.base().instance_id(), true);
        }
    }

    pub(super) fn follow_stamps(this: &Gd<Self>) {
        let node = this.bind();
        let frame = node.data.current().map(|current| cell_frame(&current.settings.terrain));
        let mut stamps = lock(&node.stamps);
        let early = stamps.early.clone();
        let frame = frame.unwrap_or(stamps.frame);
        stamps.read_changed(&this.clone().upcast(), frame);
        if stamps.early != early || !lock(&node.geography).is_empty() {
            node.preview.note_change();
        }
        drop(stamps);
        drop(node);
        Self::follow_overlay(this);
    }

    /// Makes one edit, from the land as it is now. A terrain without a resource for edits gets one.
    pub fn edit(
        this: &Gd<Self>,
        make: impl FnOnce(&TerrainView) -> Result<Edits, SettingError>,
    ) -> Result<(), Failure> {
        let no_land = || Failure::new(Error::ERR_UNCONFIGURED, "there is no land yet; call generate() first");
        Self::generate_early(this);
        // A stamp that has come in this frame is part of the land that a tool reads.
        if this.is_instance_valid() && lock(&this.bind().stamps).has_news() {
            Self::follow_stamps(this);
        }
        Self::follow_overlay(this);
        Self::refresh_look(this);
        let view = Self::view(this).ok_or_else(no_land)?;
        this.bind().edits_for(view.land.cell_size())?;
        let edits = make(&view)?;
        if !edits.is_same_state(view.land.edits()) {
            KarstTerrainEdits::store(Self::edits_resource(this), edits);
            // The resource's signal may be blocked.
            Self::follow_overlay(this);
        }
        Ok(())
    }

    pub(super) fn edits_resource(this: &Gd<Self>) -> Gd<KarstTerrainEdits> {
        let mut handle = this.clone();
        let mut node = handle.bind_mut();
        let resource = node.edits.clone().unwrap_or_else(KarstTerrainEdits::new_gd);
        if node.edits.is_none() {
            node.hold_edits(Some(resource.clone()));
        }
        resource
    }

    /// Brings the land's heights up to date with the edits and the stamps.
    pub(super) fn follow_overlay(this: &Gd<Self>) {
        let Some(mut handle) = this.is_instance_valid().then(|| this.clone()) else { return };
        let mut node = handle.bind_mut();
        let Some(current) = node.data.current() else { return };
        let land_before = Arc::clone(&current.land);
        let overlay = node.overlay(&current.settings.terrain);
        node.report_unusable_edits(land_before.cell_size());
        if overlay.is_same(land_before.overlay()) {
            return;
        }
        let land = Arc::new(land_before.with_overlay(overlay));
        let area = land.change_since(&land_before).expect("they are of one generation");
        let placement = Placement { to_world: global_transform(this), collision_layer: node.solid_layers() };
        node.data.edit(&land, &area, placement);
        // Only the editor shows warnings about biomes as they come and go, and shapes the land by them unasked.
        if in_editor() && !land.edits().has_same_paint(land_before.edits(), PaintKind::Biome) {
            node.preview.note_change();
            node.look.note_biome_paint();
        }
        if area.rectangles.is_empty() {
            return;
        }
        node.mesher.forget_whole_mesh();
        let is_first = node.pending_change.is_none();
        let nothing_yet = PendingChange { land_before, area: ChangedArea::default() };
        node.pending_change.get_or_insert(nothing_yet).area.extend(&area);
        drop(node);
        forget_far_grounds();
        if !this.is_inside_tree() {
            Self::apply_pending_change(this);
        } else if is_first {
            handle.call_deferred("_apply_pending_change", &[]);
        }
        if let Some(region) = Self::view(this).and_then(|view| view.box_around(&area)) {
            emit(this, "region_changed", vslice![region]);
        }
    }

    pub(super) fn apply_postponed_change(this: &Gd<Self>) {
        let postponed = this.clone().bind_mut().collision.take_postponed();
        if let Some((area, view)) = postponed.and_then(|area| Some((area, Self::view(this)?))) {
            Self::collision(this).apply_change(&view.land, &area);
        }
    }

    /// Has meshes, colliders, bodies and the navmesh follow the edits so far.
    pub(super) fn apply_pending_change(this: &Gd<Self>) {
        let Some(view) = Self::view(this) else { return };
        let Some(PendingChange { land_before, area }) = this.clone().bind_mut().pending_change.take() else {
            return;
        };
        let lifts_bodies = this.is_inside_tree() && !in_editor() && this.bind().collision_enabled;
        let standing = lifts_bodies.then(|| {
            let before = TerrainView { land: land_before, ..view };
            StandingBodies::within(&before, &Self::bodies_now(this, &before), &area)
        });
        if in_editor() && this.is_inside_tree() {
            this.clone().bind_mut().collision.postpone(&area);
        } else {
            Self::collision(this).apply_change(&view.land, &area);
        }
        Self::navmesh(this).follow_change(&view, &area);
        standing.unwrap_or_default().lift_onto(&this.clone().upcast());
        // Lifting a body can run a script, which may have made other land.
        if let Some(view) = Self::view(this) {
            Self::mesher(this).follow(&view.land, &area);
        }
        if this.is_instance_valid() {
            this.bind().update_ticking(this.is_inside_tree());
        }
    }
}
