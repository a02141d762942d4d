//! The order in which a terrain's parts run: for a generation, in each frame, and for a shift of the origin.

use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use glam::{DVec2, DVec3, Vec3Swizzles};
use godot::global::Error;
use godot::prelude::*;
use karst_base::{Progress, SettingError, lock};
use karst_scene::convert::{ToEngine, ToGlam, precise};
use karst_scene::far_grounds::{PREPARE_NEW_CHARACTERS, forget_far_grounds};
use karst_scene::last_error::{Failure, fail};
use karst_scene::objects::{emit, global_transform, in_editor, set_ticking};
use karst_scene::origin::shift_world;
use karst_scene::threads;
use karst_terrain::Landscape;
use karst_terrain::chunks::Viewer;

use super::ProceduralTerrain;
use super::editing::cell_frame;
use super::follower::followers_of;
use crate::collision::{Collision, CollisionLand, StandingBodies};
use crate::data::Placement;
use crate::generation::{GenerationRequest, GenerationResult, PreviousLand};
use crate::material::{MaterialSettings, TerrainMaterial};
use crate::mesh::{EngineBytes, IntoEngineBytes};
use crate::mesher::{Mesher, NewLand};
use crate::navmesh::NavmeshSource;
use crate::part::Part;
use crate::preview::{PreviewStep, Reading};
use crate::properties::PropertyReader;
use crate::settings::ValidatedSettings;
use crate::streaming::{
    FrameBudget, MAX_VIEWERS, StreamingTask, TrackedBodies, ViewerTracker, track_all_bodies,
};
use crate::view::TerrainView;
use crate::whole_mesh::WholeMesh;

/// A shift is a multiple of this many cells, which leaves the low digits of every position as they are.
const SHIFT_STEP: f64 = 32.0;
/// A worker waits no longer for the chunks, since a script on the main thread could be waiting for the worker in turn.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

/// Access to the parts.
impl ProceduralTerrain {
    pub(super) fn mesher(this: &Gd<Self>) -> Part<'_, Self, Mesher> {
        Part { owner: this, select: |node| &mut node.mesher }
    }

    pub(super) fn collision(this: &Gd<Self>) -> Part<'_, Self, Collision> {
        Part { owner: this, select: |node| &mut node.collision }
    }

    pub(super) fn navmesh(this: &Gd<Self>) -> Part<'_, Self, NavmeshSource> {
        Part { owner: this, select: |node| &mut node.navmesh }
    }

    /// On another thread than the main one, this waits until the chunks are not in use.
    pub(super) fn read_mesher<T>(this: &Gd<Self>, read: impl FnOnce(&Mesher) -> T) -> T {
        let start = Instant::now();
        loop {
            let node = this.bind();
            if !node.mesher.are_chunks_in_use() || threads::is_main() || start.elapsed() > LONGEST_WAIT {
                return read(&node.mesher);
            }
            drop(node);
            std::thread::sleep(Duration::from_micros(100));
        }
    }

    pub(super) fn whole_mesh(&self) -> Option<WholeMesh> {
        Some(self.mesher.whole_mesh(&self.data.current()?.land))
    }

    /// Returns `None` without land, for a transform that flattens it, or once the node has been freed.
    pub fn view(this: &Gd<Self>) -> Option<TerrainView> {
        this.is_instance_valid().then(|| this.bind().data.view(global_transform(this)))?
    }

    /// Like [`Self::view`], but a terrain that is about to get ready first generates for its present settings.
    pub fn current_view(this: &Gd<Self>) -> Option<TerrainView> {
        Self::generate_early(this);
        Self::view(this)
    }

    /// Like [`Self::current_view`], but any land that the terrain has will do.
    pub(super) fn view_for_query(this: &Gd<Self>) -> Option<TerrainView> {
        Self::view(this).or_else(|| Self::current_view(this))
    }

    /// A terrain that is about to get ready generates first, if it has no land.
    pub(super) fn land(this: &Gd<Self>) -> Option<Arc<Landscape>> {
        if this.bind().data.current().is_none() {
            Self::generate_early(this);
        }
        Self::land_of(this)
    }

    fn land_of(this: &Gd<Self>) -> Option<Arc<Landscape>> {
        this.is_instance_valid().then(|| Some(Arc::clone(&this.bind().data.current()?.land)))?
    }

    /// Only the main thread may call this.
    pub fn budget(&self) -> Rc<FrameBudget> {
        self.budget.set_limit(self.frame_budget);
        Rc::clone(&self.budget)
    }

    fn tracker(&mut self) -> &mut ViewerTracker {
        self.tracker.follows_camera = self.follows_camera;
        self.tracker.tracks_all_bodies = self.collision_tracks_all_bodies;
        self.tracker.collision_distance = self.collision_distance;
        &mut self.tracker
    }

    pub fn viewers(this: &Gd<Self>, view: &TerrainView) -> Vec<Viewer> {
        this.clone().bind_mut().tracker().viewers(&this.clone().upcast(), view.to_cells())
    }

    pub(super) fn viewer_nodes(this: &Gd<Self>) -> Vec<Gd<Node3D>> {
        this.clone().bind_mut().tracker().viewer_nodes(&this.clone().upcast())
    }

    /// The positions are in metres from the node, so they need no land.
    pub(super) fn viewer_positions(this: &Gd<Self>) -> Vec<DVec2> {
        let nodes = Self::viewer_nodes(this);
        let position = |node: &Gd<Node3D>| {
            global_transform(this).inverse().transform_point3(precise(node.get_global_position())).xz()
        };
        nodes.iter().take(MAX_VIEWERS).map(position).filter(|position| position.is_finite()).collect()
    }

    fn track_bodies(this: &Gd<Self>) {
        if this.bind().collision_tracks_all_bodies && !in_editor() {
            track_all_bodies(&Callable::from_object_method(this, "_note_node"));
            if let Some(prepare_new_characters) = PREPARE_NEW_CHARACTERS.get() {
                prepare_new_characters();
            }
        }
    }

    pub fn bodies(this: &Gd<Self>, view: &TerrainView) -> Rc<TrackedBodies> {
        Self::track_bodies(this);
        this.clone().bind_mut().tracker().bodies(&this.clone().upcast(), view.to_cells())
    }

    /// Unlike [`Self::bodies`], this also has those that have come or moved within this physics frame.
    pub(super) fn bodies_now(this: &Gd<Self>, view: &TerrainView) -> TrackedBodies {
        Self::track_bodies(this);
        this.clone().bind_mut().tracker().bodies_at_rest(&this.clone().upcast(), view.to_cells())
    }

    /// The physics layers that the land is solid on. There are none while collision is off.
    pub(super) fn solid_layers(&self) -> u32 {
        if self.collision_enabled { self.collision_layer as u32 } else { 0 }
    }

    /// Notes the outcome of a script's call as the last error, and returns its code.
    pub(super) fn settle(this: &Gd<Self>, outcome: Result<(), Failure>) -> Error {
        if !this.is_instance_valid() {
            return Error::FAILED;
        }
        this.bind().last_error.settle("ProceduralTerrain", outcome).err().unwrap_or(Error::OK)
    }
}

/// Generating.
impl ProceduralTerrain {
    pub(super) fn reader(&self) -> PropertyReader<'_> {
        PropertyReader::new(self.to_gd().upcast(), &self.pictures)
    }

    pub(super) fn read_settings(&self) -> Result<ValidatedSettings, SettingError> {
        ValidatedSettings::read(&mut self.reader(), &self.layers).map(|settings| self.with_stamps(settings))
    }

    fn with_stamps(&self, mut settings: ValidatedSettings) -> ValidatedSettings {
        settings.terrain.early_stamps = self.read_early_stamps(&settings.terrain);
        settings
    }

    /// An `Image` does not say when it changes, so a script's request reads every picture again.
    pub(super) fn read_settings_and_pictures(&self) -> Result<ValidatedSettings, SettingError> {
        self.pictures.invalidate();
        self.read_settings()
    }

    fn request(
        &self,
        settings: Result<ValidatedSettings, SettingError>,
        viewers: Vec<DVec2>,
    ) -> GenerationRequest {
        let previous = self.data.current().map(|current| PreviousLand {
            land: Arc::clone(&current.land),
            centre: current.centre,
            chunks: current.settings.chunks,
            loaded_families: self.mesher.loaded_families(),
        });
        let overlay = settings.as_ref().map(|settings| self.overlay(&settings.terrain)).unwrap_or_default();
        GenerationRequest { settings, overlay, cache: self.layer_cache.clone(), viewers, previous }
    }

    /// Does what entering a running game calls for, unless that has been done.
    pub(super) fn generate_if_due(this: Gd<Self>) {
        let node = this.bind();
        let is_current = || {
            node.data
                .current()
                .is_some_and(|current| node.read_settings().is_ok_and(|now| now == current.settings))
        };
        let is_due = node.generate_on_ready && !node.job.is_running() && !in_editor() && !is_current();
        drop(node);
        if is_due {
            // Cameras and players may not be in place until the first frame.
            Self::generate_now(&this, Vec::new());
        }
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
        this.clone().bind_mut().job.cancel();
        let settings = this.bind().read_settings_and_pictures();
        let request = this.bind().request(settings, viewers);
        Self::install(this, request.run::<EngineBytes>(&Progress::default()), false)
    }

    pub(super) fn restart_generation(this: &Gd<Self>) {
        let settings = this.bind().read_settings_and_pictures();
        Self::start_generation(this, settings);
    }

    fn start_generation(this: &Gd<Self>, settings: Result<ValidatedSettings, SettingError>) {
        let viewers = Self::viewer_positions(this);
        let request = this.bind().request(settings, viewers);
        this.clone().bind_mut().job.start(&this.clone().upcast(), move |progress| request.run(progress));
    }

    pub(super) fn update_preview(mut this: Gd<Self>) {
        Self::apply_postponed_change(&this);
        let node = this.bind();
        let progress = node.job.is_running().then(|| node.job.ratio());
        match node.preview.next_step(&this.clone().upcast(), &node.layers, progress) {
            PreviewStep::ReadSettings => {
                let reading =
                    Reading::new(node.reader(), &node.layers, |settings| node.with_stamps(settings));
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

    /// Puts new land in place. A preview gets its colliders later.
    pub(super) fn install<B: IntoEngineBytes>(
        this: &Gd<Self>,
        result: Result<GenerationResult<B>, Failure>,
        is_preview: bool,
    ) -> Error {
        let GenerationResult { settings, land, change, erosion_texels, meshes } = match result {
            Ok(result) => result,
            Err(failure) => return fail(this, |node| &mut node.last_error, "generation_failed", failure),
        };
        for warning in settings.warnings.iter().filter(|_| !in_editor()) {
            godot::global::push_warning(vslice![format!("ProceduralTerrain: {warning}")]);
        }
        Self::apply_pending_change(this);
        if !this.is_instance_valid() {
            return Error::FAILED;
        }
        // Edits and stamps may have changed while a worker generated. The meshes then have to catch up.
        let meshed = land;
        let overlay = this.bind().overlay(&settings.terrain);
        let is_as_meshed = overlay.is_same(meshed.overlay());
        let land = if is_as_meshed { Arc::clone(&meshed) } else { Arc::new(meshed.with_overlay(overlay)) };
        let meanwhile = land.change_since(&meshed).filter(|area| !area.rectangles.is_empty());
        let mesh_change = change;
        let mut change = mesh_change.clone();
        change.iter_mut().zip(&meanwhile).for_each(|(change, meanwhile)| change.extend(meanwhile));
        let standing = Self::standing_bodies(this);
        let material = TerrainMaterial::new(&settings.terrain, &land, erosion_texels);

        let mut handle = this.clone();
        let mut node = handle.bind_mut();
        let is_first_land = node.data.current().is_none();
        let placement = Placement { to_world: global_transform(this), collision_layer: node.solid_layers() };
        node.data.replace(settings, &land, change.as_ref(), placement);
        forget_far_grounds();
        node.land_material = Some(material.clone());
        node.last_error.clear();
        node.report_unusable_edits(land.cell_size());
        node.tracker.invalidate();
        let collider_change = change.as_ref().filter(|_| !is_preview);
        if collider_change.is_none() {
            node.collision.invalidate();
        }
        let look = node.material_settings();
        drop(node);
        // Each step below can run a script, which may free the node or generate again.
        let is_current = || Self::land_of(this).is_some_and(|now| now.is_same_generation(&land));

        let whole_material = material.for_whole_mesh(&look);
        let chunk_material = &|| material.for_chunks(&look);
        Self::mesher(this).draw(NewLand {
            land: &meshed,
            change: mesh_change.as_ref(),
            meshes,
            whole_material,
            chunk_material,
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
            && !collider_change.is_some_and(|area| Self::collision(this).apply_change(&land, area))
        {
            code = Self::rebuild_colliders(this);
        }
        if is_current() {
            this.bind().update_ticking(this.is_inside_tree());
            Self::update_navmesh(this, is_first_land);
            standing.lift_onto(&this.clone().upcast());
        }
        Self::mesher(this).send_signals();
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

    /// Only bodies on tiled colliders are tracked, so only those are lifted.
    fn standing_bodies(this: &Gd<Self>) -> StandingBodies {
        let is_tracking = this.bind().collision.has_tiles() && this.is_inside_tree() && !in_editor();
        let Some(view) = Self::view(this).filter(|_| is_tracking) else { return StandingBodies::default() };
        this.clone().bind_mut().tracker.invalidate();
        StandingBodies::measure(&view, &Self::bodies(this, &view))
    }

    fn material_settings(&self) -> MaterialSettings {
        MaterialSettings {
            custom: self.material.clone(),
            is_arid: *self.palette == Self::PALETTE_ARID,
            shore_line: *self.shore_line,
            snow_line: *self.snow_line,
        }
    }

    pub(super) fn apply_material(&mut self) {
        let settings = self.material_settings();
        if let Some(material) = &self.land_material {
            self.mesher
                .apply_materials(material.for_whole_mesh(&settings), || material.for_chunks(&settings));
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
        match Self::collision(this).rebuild(wanted, |land| this.bind().mesher.whole_mesh(land).caves) {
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

/// Streaming.
impl ProceduralTerrain {
    pub(super) fn follow_tree(&mut self, is_in_tree: bool) {
        let this = self.to_gd().upcast();
        forget_far_grounds();
        self.navmesh.update_parser(&this, is_in_tree);
        self.update_ticking(is_in_tree);
    }

    pub(super) fn update_ticking(&self, is_in_tree: bool) {
        set_ticking(&self.to_gd(), "process_frame", "_stream", is_in_tree && self.mesher.needs_frames());
        set_ticking(
            &self.to_gd(),
            "physics_frame",
            "_prepare_physics",
            is_in_tree && self.mesher.has_chunks(),
        );
    }

    pub(super) fn process_frame(this: &Gd<Self>) {
        let mesher = Self::mesher(this);
        let collision = Self::collision(this);
        if mesher.with(Mesher::take_awaits_viewers) == Some(true) {
            Self::finish_chunks(this);
        }
        if mesher.take_caves() {
            this.bind().update_ticking(true);
        }
        let Some(view) = Self::view(this) else { return };
        let budget = this.bind().budget();
        budget.spend(|| mesher.update(&view, &Self::viewers(this, &view), this.get_process_delta_time()));
        let is_behind = collision.with(|collision| collision.is_behind()) == Some(true);
        budget.steps(StreamingTask::TerrainColliders, is_behind, || collision.step());
        budget.steps(StreamingTask::Chunks, false, || mesher.step());
        Self::report_refusal(this);
        mesher.announce_if_finished();
    }

    pub(super) fn physics_frame(this: &Gd<Self>) {
        Self::shift_origin_if_far(this);
        let Some(view) = Self::view(this).filter(|_| this.bind().collision.has_tiles()) else { return };
        let budget = this.bind().budget();
        budget.spend(|| {
            Self::collision(this)
                .prepare_physics_step(&Self::bodies(this, &view), this.get_physics_process_delta_time())
        });
    }

    /// Builds all chunks that are missing, now.
    pub(super) fn finish_chunks(this: &Gd<Self>) {
        if let Some(view) = Self::view(this).filter(|_| this.is_inside_tree()) {
            this.clone().bind_mut().tracker.invalidate();
            Self::mesher(this).finish(&view, &Self::viewers(this, &view));
        }
    }

    pub(super) fn report_refusal(this: &Gd<Self>) {
        let failed = |this: &Gd<Self>| this.bind().data.current()?.settings.take_function_failure();
        if let Some(cause) = this.is_instance_valid().then(|| failed(this)).flatten() {
            this.bind().last_error.report("ProceduralTerrain", cause.into());
        }
        if let Some(failure) = Self::collision(this).with(|collision| collision.take_refusal()).flatten() {
            this.bind().last_error.report("ProceduralTerrain", failure);
        }
    }
}

/// Shifting the origin.
impl ProceduralTerrain {
    fn shift_origin_if_far(this: &Gd<Self>) {
        let distance = this.bind().origin_shift_distance;
        let can_shift = |view: &TerrainView| !view.land.is_bounded();
        let Some(view) =
            (distance > 0.0 && !in_editor()).then(|| Self::view(this)).flatten().filter(can_shift)
        else {
            return;
        };
        let distance = distance.max(SHIFT_STEP * f64::from(view.land.cell_size()));
        let far_position = || {
            Self::viewer_positions(this).into_iter().next().filter(|position| position.length() > distance)
        };
        let Some(position) = far_position() else { return };
        Self::settle(
            this,
            Self::shift_origin_to(this, this.to_global(DVec3::new(position.x, 0.0, position.y).engine())),
        );
        if this.is_instance_valid() && far_position().is_some() {
            this.clone().bind_mut().origin_shift_distance = 0.0;
            let cause = "the first viewer did not come along with a shift, so origin_shift_distance is now 0";
            Self::settle(this, Err(Failure::new(Error::ERR_UNCONFIGURED, cause)));
        }
    }

    pub(super) fn shift_origin_to(this: &Gd<Self>, position: Vector3) -> Result<(), Failure> {
        let refuse = |code, cause: &str| Failure::new(code, format!("cannot shift the origin: {cause}"));
        Self::generate_early(this);
        if this.is_instance_valid() {
            Self::follow_stamps(this);
        }
        let view =
            Self::view(this).filter(|view| !view.land.is_bounded() && this.is_inside_tree()).ok_or_else(
                || refuse(Error::ERR_UNCONFIGURED, "it takes generated, endless land in the scene tree"),
            )?;
        let cells = ((view.to_cells().transform_point3(precise(position)).xz() - view.centre) / SHIFT_STEP)
            .round()
            * SHIFT_STEP;
        let offset = this.bind().offset.glam().as_dvec2() + cells;
        if !offset.is_finite() || offset.abs().max_element() > f64::from(i32::MAX) {
            return Err(refuse(Error::ERR_PARAMETER_RANGE_ERROR, "offset would pass 2,147,483,647 cells"));
        }
        let centre = view.centre + cells;
        let by = (view.to_world.translation - view.to_world_from(centre).translation).engine();
        this.clone().bind_mut().offset.replace(offset.as_ivec2().engine());
        this.clone().bind_mut().data.recentre(centre, offset.as_ivec2());
        let was_generating = this.bind().job.is_running();

        Self::collision(this).recentre(centre);
        Self::mesher(this).recentre(&view, centre);
        shift_world(&this.clone().upcast(), by);
        if let Some(node) = this.is_instance_valid().then(|| this.bind())
            && let Some(current) = node.data.current()
        {
            lock(&node.stamps).follow_origin(&this.clone().upcast(), cell_frame(&current.settings.terrain));
        }
        forget_far_grounds();
        followers_of(this).for_each(|follower| follower.follow_origin());
        if was_generating && this.is_instance_valid() {
            // The running generation was begun for the old offset.
            Self::restart_generation(this);
        }
        emit(this, "origin_shifted", vslice![by]);
        Ok(())
    }
}
