//! The order in which a terrain's parts run for a generation.

use std::sync::Arc;

use glam::DVec2;
use godot::global::Error;
use godot::prelude::*;
use karst_base::{Progress, SettingError};
use karst_scene::far_grounds::forget_far_grounds;
use karst_scene::last_error::{Failure, fail};
use karst_scene::objects::{emit, global_transform, in_editor};
use karst_scene::threads;
use karst_terrain::Overlay;

use super::ProceduralTerrain;
use super::background::Prerequisite;
use super::staging::StagedParts;
use crate::body_shapes::StagedShapes;
use crate::collision::{CollisionLand, StandingBodies};
use crate::data::Placement;
use crate::disk_cache::shared_disk_cache;

use crate::generation::{GenerationRequest, GenerationResult, PreviousLand};
use crate::mesher::{Mesher, NewLand};
use crate::preview::{CachedSettings, PreviewStep};
use crate::properties::PropertyReader;
use crate::settings::ValidatedSettings;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Arrival {
    /// A caller is waiting, so the textures are made at once too.
    Awaited,
    FromWorker,
    /// The stand-in of `starts_coarse`, of which scripts are not told.
    Coarse,
    /// The editor's preview gets its colliders later.
    Preview,
}

impl ProceduralTerrain {
    pub(super) fn reader(&self) -> PropertyReader<'_> {
        PropertyReader::new(self.to_gd().upcast(), &self.pictures)
    }

    pub(super) fn read_settings(&self) -> Result<ValidatedSettings, SettingError> {
        ValidatedSettings::read(&mut self.reader(), &self.layers)
            .map(|settings| self.with_stamps_and_paint(settings))
    }

    fn with_stamps_and_paint(&self, mut settings: ValidatedSettings) -> ValidatedSettings {
        settings.terrain.early_stamps = self.read_early_stamps(&settings.terrain);
        settings.terrain.geography = self.read_geography(&settings.terrain);
        if !settings.terrain.geography.is_empty() {
            settings.stamps_under_geography = self.overlay(&settings.terrain).stamps;
        }
        if let Some(painted) = &mut settings.terrain.biomes {
            painted.edits = self.edits_for(settings.terrain.cell_size).unwrap_or_default();
        }
        settings
    }

    /// An `Image` does not say when it changes, so a script's request reads every picture again.
    pub(super) fn read_settings_and_pictures(&self) -> Result<ValidatedSettings, SettingError> {
        self.pictures.invalidate();
        self.look.note_change();
        self.read_settings()
    }

    pub(super) fn request(
        this: &Gd<Self>,
        settings: Result<ValidatedSettings, SettingError>,
        viewers: Vec<DVec2>,
    ) -> GenerationRequest {
        Self::read_look(this);
        this.bind().request_as_read(settings, viewers)
    }

    fn request_as_read(
        &self,
        settings: Result<ValidatedSettings, SettingError>,
        viewers: Vec<DVec2>,
    ) -> GenerationRequest {
        // The editor's preview goes on with the last valid surfaces, since it would not notice when they are mended.
        let settings = settings
            .and_then(|settings| self.look.mistake().filter(|_| !in_editor()).map_or(Ok(settings), Err));
        let previous = self.data.current().map(|current| PreviousLand {
            land: Arc::clone(&current.land),
            centre: current.centre,
            chunks: current.settings.chunks,
            loaded_families: self.mesher.loaded_families(),
        });
        let overlay = settings.as_ref().map(|settings| self.overlay(&settings.terrain)).unwrap_or_default();
        self.layer_cache.set_disk_cache(self.disk_cache_enabled.then(shared_disk_cache));
        GenerationRequest {
            stages_body: false,
            settings,
            overlay,
            cover: self.look.settings(),
            needs_pages: self.look.needs_pages(),
            cache: self.layer_cache.clone(),
            viewers,
            previous,
        }
    }

    /// Does what entering a running game calls for, unless that has been done.
    pub(super) fn generate_if_due(this: Gd<Self>) {
        let node = this.bind();
        let is_current = || {
            node.data
                .current()
                .is_some_and(|current| node.read_settings().is_ok_and(|now| now == current.settings))
        };
        let is_due = node.generate_on_ready && !node.expects_land() && !in_editor() && !is_current();
        let starts_coarse = node.starts_coarse;
        drop(node);
        if is_due && !(starts_coarse && Self::generate_coarsely(&this)) {
            // Cameras and players may not be in place until the first frame.
            Self::generate_now(&this, Vec::new());
        }
    }

    /// Returns `false` if the land has no quicker stand-in.
    fn generate_coarsely(this: &Gd<Self>) -> bool {
        let Ok(settings) = this.bind().read_settings_and_pictures() else { return false };
        let Some(terrain) = settings.terrain.coarse() else { return false };
        let request = Self::request(this, Ok(ValidatedSettings { terrain, ..settings }), Vec::new());
        let result = request.run(&Progress::default());
        if result.is_ok() {
            Self::generate_after(this, Prerequisite::NextFrame);
        }
        Self::install(this, result, Arrival::Coarse, StagedParts::default());
        true
    }

    /// Serves those who ask for the land before the terrain's turn to get ready has come.
    pub(super) fn generate_early(this: &Gd<Self>) {
        if threads::is_main() && this.is_instance_valid() && this.is_inside_tree() {
            let is_early = !this.is_node_ready() || this.bind().awaits_ready_signal;
            if is_early && this.bind().last_error.get().is_empty() {
                Self::generate_if_due(this.clone());
            }
        }
    }

    pub(super) fn generate_now(this: &Gd<Self>, viewers: Vec<DVec2>) -> Error {
        this.clone().bind_mut().abandon_generation();
        let settings = this.bind().read_settings_and_pictures();
        let request = Self::request(this, settings, viewers);
        Self::install(this, request.run(&Progress::default()), Arrival::Awaited, StagedParts::default())
    }

    pub(super) fn update_preview(mut this: Gd<Self>) {
        Self::apply_postponed_change(&this);
        let node = this.bind();
        let progress = node.job.is_running().then(|| node.job.ratio());
        match node.preview.next_step(&this.clone().upcast(), &node.layers, progress) {
            PreviewStep::ReadSettings => {
                let reading = CachedSettings::new(node.reader(), &node.layers, |settings| {
                    node.with_stamps_and_paint(settings)
                });
                drop(node);
                let Some(settings) = this.bind_mut().preview.accept(reading) else { return };
                this.update_configuration_warnings();
                if settings.is_ok() {
                    Self::start_generation(&this, settings);
                }
            }
            PreviewStep::Rested if node.collision.is_stale() => {
                drop(node);
                Self::rebuild_colliders(&this);
            }
            _ => {}
        }
    }

    /// Puts new land in place.
    pub(super) fn install(
        this: &Gd<Self>,
        result: Result<GenerationResult, Failure>,
        arrival: Arrival,
        staged: StagedParts,
    ) -> Error {
        let is_preview = arrival == Arrival::Preview;
        let GenerationResult { settings, land, change, look, meshes, .. } = match result {
            Ok(result) => result,
            Err(failure) => return fail(this, |node| &mut node.last_error, "generation_failed", failure),
        };
        for warning in settings.warnings.iter().filter(|_| !in_editor() && arrival != Arrival::Coarse) {
            godot::global::push_warning(vslice![format!("ProceduralTerrain: {warning}")]);
        }
        Self::apply_pending_change(this);
        if !this.is_instance_valid() {
            return Error::FAILED;
        }
        // Edits and stamps may have changed while a worker generated. The meshes then have to catch up.
        let meshed = land;
        let overlay = Overlay {
            geography: meshed.overlay().geography.clone(),
            ..this.bind().overlay(&settings.terrain)
        };
        let is_as_meshed = overlay.is_same(meshed.overlay());
        let land = if is_as_meshed { Arc::clone(&meshed) } else { Arc::new(meshed.with_overlay(overlay)) };
        let meanwhile = land.change_since(&meshed).filter(|area| !area.rectangles.is_empty());
        let mesh_change = change;
        let mut change = mesh_change.clone();
        change.iter_mut().zip(&meanwhile).for_each(|(change, meanwhile)| change.extend(meanwhile));
        let standing = Self::standing_bodies(this);
        let budget = this.bind().budget();

        let mut handle = this.clone();
        let mut node = handle.bind_mut();
        let is_first_land = node.data.current().is_none();
        let placement = Placement { to_world: global_transform(this), collision_layer: node.solid_layers() };
        node.look.take_land(&meshed, settings.page_layout(&land), look);
        node.data.replace(settings, &land, change.as_ref(), placement);
        forget_far_grounds();
        node.last_error.clear();
        node.report_unusable_edits(land.cell_size());
        node.tracker.invalidate();
        let collider_change = change.as_ref().filter(|_| !is_preview);
        node.is_land_from_worker = arrival == Arrival::FromWorker;
        let collider_change = match staged.shapes.filter(StagedShapes::is_intact) {
            Some(shapes) => {
                node.collision.take_staged(shapes).holder_ids().for_each(|id| budget.free_queue.add(id));
                Some(meanwhile.clone().unwrap_or_default())
            }
            None => collider_change.cloned(),
        };
        if collider_change.is_none() {
            node.collision.invalidate();
        }
        drop(node);
        let material = Self::renew_look(this);
        if matches!(arrival, Arrival::Awaited | Arrival::Coarse) {
            Self::finish_textures(this);
        }
        // Each step below can run a script, which may free the node or generate again.
        let is_current = || Self::land_of(this).is_some_and(|now| now.is_same_generation(&land));

        Self::mesher(this).draw(NewLand {
            land: &meshed,
            change: mesh_change.as_ref(),
            meshes,
            material,
            staged_chunks: staged.chunks,
            free_queue: &budget.free_queue,
        });
        if let Some(area) = meanwhile.filter(|_| is_current()) {
            Self::mesher(this).with(Mesher::forget_whole_mesh);
            Self::mesher(this).follow(&land, &area);
        }
        if let Some(view) = Self::view(this).filter(|_| !this.bind().mesher.loaded_families().is_empty()) {
            Self::mesher(this).update(&view, &Self::viewers(this, &view), f64::MAX);
        }
        let mut code = Error::OK;
        if is_current()
            && !is_preview
            && !collider_change.is_some_and(|area| Self::collision(this).apply_change(&land, &area))
        {
            code = Self::rebuild_colliders(this);
        }
        if is_current() {
            Self::update_roads(this);
        }
        if is_current() {
            this.bind().update_ticking(this.is_inside_tree());
            Self::update_navmesh(this, is_first_land);
            standing.lift_onto(&this.clone().upcast());
        }
        if is_current() {
            Self::announce_look(this);
        }
        Self::mesher(this).send_signals();
        if arrival == Arrival::Coarse {
            return code;
        }
        if is_current() {
            emit(this, "land_replaced", &[]);
        }
        // Land in chunks makes its whole mesh only for a listener.
        if is_current() && this.has_connections("generated") {
            let mesh = this.bind().whole_mesh().map(|whole| whole.mesh);
            let heightmap = this.bind().data.current().and_then(|current| current.heightmap());
            emit(this, "generated", vslice![mesh, heightmap]);
        }
        code
    }

    fn standing_bodies(this: &Gd<Self>) -> StandingBodies {
        let lifts_bodies = this.bind().collision_enabled && this.is_inside_tree() && !in_editor();
        let Some(view) = Self::view(this).filter(|_| lifts_bodies) else { return StandingBodies::default() };
        if view.land.is_coarse() || this.bind().collision.has_tiles() {
            this.clone().bind_mut().tracker.invalidate();
            StandingBodies::measure(&view, &Self::bodies(this, &view))
        } else {
            StandingBodies::measure(&view, &Self::bodies_now(this, &view)).at_feet()
        }
    }

    pub(super) fn rebuild_colliders(this: &Gd<Self>) -> Error {
        let node = this.bind();
        let wanted = node.data.current().filter(|_| node.collision_enabled).map(|current| CollisionLand {
            land: Arc::clone(&current.land),
            centre: current.centre,
            is_chunked: current.settings.chunks.is_some(),
            layer: node.collision_layer as u32,
            expects_edits: node.edits.is_some() || !current.land.overlay().is_empty(),
        });
        drop(node);
        match Self::collision(this)
            .rebuild(wanted, |_| this.bind().whole_mesh().map(|whole| whole.caves).unwrap_or_default())
        {
            Ok(()) => Error::OK,
            Err(failure) => this.bind().last_error.report("ProceduralTerrain", failure),
        }
    }

    pub(super) fn update_navmesh(this: &Gd<Self>, is_first_land: bool) {
        if let Some(view) = Self::view(this) {
            Self::navmesh(this).follow_land(&view, is_first_land);
        }
    }
}
