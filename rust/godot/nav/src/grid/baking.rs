//! Where a grid's cells come from: a bake, a saved bake or a map file.

use godot::classes::EditorInterface;
use godot::global::Error;
use godot::prelude::*;
use karst_base::Progress;
use karst_nav::{NavVolume, read_map};
use karst_scene::background;
use karst_scene::convert::ToEngine;
use karst_scene::files::read_file;
use karst_scene::last_error::{Failure, fail};
use karst_scene::objects::{emit, in_editor};
use karst_scene::threads::threads;

use super::NavGrid3D;
use super::bake_job::{BakeResult, SceneBaseline, SceneSnapshot};
use crate::bake_data::{KarstNavBake, STALE_BAKE};

const MAX_MAP_BYTES: u64 = 1 << 30;

#[threads(main)]
#[godot_api(secondary)]
impl NavGrid3D {
    /// Turns the colliders in the box into solid cells, now. It drops the edits of cells and weights.
    /// The node must be in the tree.
    #[func(gd_self)]
    fn bake(mut this: Gd<Self>) -> Error {
        this.bind_mut().cancel_bake();
        let result = Self::prepare_bake(&this, false)(&Progress::default());
        Self::finish_bake(this, result)
    }

    /// Reads the colliders now and bakes on a worker thread, and then emits `baked` or `bake_failed`.
    /// Until then, queries use the cells from before. A newer request replaces this one.
    #[threads(deferred)]
    #[func(gd_self)]
    fn bake_async(mut this: Gd<Self>) {
        this.bind_mut().cells.discard_pending_edits();
        Self::start_bake(this, false);
    }

    /// Whether `bake_async()` is under way, or new land or a large edit of it is still being baked.
    #[threads(any)]
    #[func]
    fn is_baking(&self) -> bool {
        self.bake_job.is_running() || self.cells.has_backlog() || self.cells.is_rebaking()
    }

    /// Stops `bake_async()`, which then emits nothing.
    #[threads(any)]
    #[func]
    fn cancel_bake(&mut self) {
        self.bake_job.cancel();
        self.cells.cancel_scroll();
        self.cells.discard_pending_edits();
    }

    /// Whether there are cells to search.
    #[threads(any)]
    #[func]
    pub(crate) fn is_baked(&self) -> bool {
        self.cells.volume().is_some()
    }

    /// Bakes the colliders that are no obstacles into a `KarstNavBake` file, `.res` or `.tres`.
    #[func(gd_self)]
    fn save_bake(this: Gd<Self>, path: GString) -> Error {
        let saved = Self::read_scene(&this).and_then(SceneSnapshot::bake_for_saving).and_then(|saved| {
            let mut data = KarstNavBake::new_gd();
            data.bind_mut().set_data(saved.to_bytes().into());
            KarstNavBake::save(&data, &path)
        });
        saved.map_or_else(|failure| this.bind().report(failure), |()| Error::OK)
    }

    /// Takes its cells from a saved bake, and adds the obstacles. If that no longer matches the scene,
    /// it is still used, with a warning.
    #[func(gd_self)]
    fn load_bake(mut this: Gd<Self>, data: Option<Gd<KarstNavBake>>) -> Error {
        let missing = || Failure::new(Error::ERR_INVALID_PARAMETER, "the bake to load is null");
        let saved = data.ok_or_else(missing).and_then(|data| data.bind().bake());
        let loaded = saved.and_then(|saved| {
            let snapshot = Self::read_scene(&this)?;
            this.bind_mut().cancel_bake();
            snapshot.load(&saved)
        });
        let is_stale = matches!(loaded, Ok((_, true)));
        let code = Self::finish_bake(this.clone(), loaded.map(|(result, _)| result));
        if is_stale && this.is_instance_valid() {
            this.bind().report(Failure::new(code, STALE_BAKE));
        }
        code
    }

    /// Loads a `.3dmap`, or a flat `.map` as cells (column, 0, row), and sets `size` to fit. The
    /// cells are taken as they are, without `agent_radius`.
    #[func(gd_self)]
    fn load_voxel_map(mut this: Gd<Self>, path: GString) -> Error {
        let settings = this.bind().bake_settings();
        let result = read_file(&path, MAX_MAP_BYTES).and_then(|bytes| {
            let settings = settings?;
            let cells = read_map(bytes.as_slice()).map_err(|cause| Failure::in_file(&path, cause))?;
            let volume = NavVolume::from_map(cells, &settings)?;
            let mut node = this.bind_mut();
            node.size = (volume.cells().size().as_vec3() * settings.cell_size).engine();
            node.cancel_bake();
            Ok(BakeResult { volume, baseline: SceneBaseline::default(), saved_bytes: None })
        });
        Self::finish_bake(this, result)
    }

    /// The bytes of the cells, with their labels and clusters, and those kept for the next search.
    #[threads(any)]
    #[func]
    fn get_memory_bytes(&self) -> i64 {
        let cells = self.cells.volume().map_or(0, |volume| volume.memory_bytes());
        (cells + self.searchers.blocking_memory_bytes()) as i64
    }

    /// Defers itself once more, so that it runs after the colliders that scripts add deferred in `_ready`.
    #[func(gd_self)]
    fn _bake_when_settled(mut this: Gd<Self>, has_waited: bool) {
        let node = this.bind();
        let is_due = node.bake_on_ready
            && node.cells.volume().is_none()
            && !node.bake_job.is_running()
            && this.is_inside_tree();
        let data = node.bake_data.clone().filter(|data| !data.bind().is_empty());
        drop(node);
        if !is_due {
            return;
        }
        if !has_waited {
            this.call_deferred("_bake_when_settled", vslice![true]);
            return;
        }
        let start = this.bind().follow_target_position().filter(|_| data.is_none());
        if let Some(position) = start {
            this.set_global_position(position);
        }
        if (data.is_none() || Self::load_bake(this.clone(), data) != Error::OK) && this.is_instance_valid() {
            // A damaged file has been reported by now. The grid bakes anyway, so that the game still runs.
            if this.bind().works_in_background {
                Self::start_bake(this, false);
            } else {
                Self::bake(this);
            }
        }
    }

    #[func(gd_self)]
    fn _poll_job(this: Gd<Self>) {
        if let Some(result) = background::poll(&this, "bake_progressed", |node| &mut node.bake_job) {
            Self::finish_bake(this, result);
        }
    }
}

impl NavGrid3D {
    pub(super) fn start_bake(mut this: Gd<Self>, fills_bake_data: bool) {
        let owner = this.clone().upcast();
        let work = Self::prepare_bake(&this, fills_bake_data);
        let mut node = this.bind_mut();
        node.cells.cancel_scroll();
        node.bake_job.start(&owner, work);
    }

    /// No borrow is held while the scene is read, because that may generate a terrain, which emits signals.
    fn read_scene(this: &Gd<Self>) -> Result<SceneSnapshot, Failure> {
        let node = this.bind();
        let settings = node.bake_settings()?;
        let jumps = node.jump_settings();
        let region = node.collider_region(&settings.frame()?);
        let reader = node.collider_reader(true)?;
        drop(node);
        SceneSnapshot::read(settings, jumps, &reader, region)
    }

    /// Reads the scene, and returns the rest of the bake as work for any thread.
    fn prepare_bake(
        this: &Gd<Self>,
        fills_bake_data: bool,
    ) -> impl FnOnce(&Progress) -> Result<BakeResult, Failure> + Send + use<> {
        let uses_clusters = this.bind().uses_clusters();
        let snapshot = Self::read_scene(this);
        move |progress| {
            let result = snapshot?.bake(fills_bake_data, progress)?;
            if uses_clusters {
                result.volume.prepare_clusters();
            }
            Ok(result)
        }
    }

    /// Puts new cells in place and emits `baked`, or emits `bake_failed`.
    fn finish_bake(mut this: Gd<Self>, result: Result<BakeResult, Failure>) -> Error {
        let BakeResult { volume, baseline, saved_bytes } = match result {
            Ok(result) => result,
            Err(failure) => return fail(&this, |node| &mut node.last_error, "bake_failed", failure),
        };
        let mut node = this.bind_mut();
        if node.uses_clusters() {
            volume.prepare_clusters();
        }
        node.provider_changes = baseline.provider_changes;
        let edit_errors = node.cells.replace(volume, baseline.tracked);
        node.last_error.clear();
        for error in node.jump_settings().checked().1 {
            node.report(error);
        }
        node.sync_scene(true);
        for error in edit_errors {
            node.report_edit_error(error);
        }
        // `baked` stands for every change so far, so `cells_changed` need not follow.
        node.cells.take_changed_box();
        drop(node);
        if let Some(bytes) = saved_bytes {
            Self::store_in_bake_data(this.clone(), bytes);
        }
        emit(&this, "baked", &[]);
        Error::OK
    }

    /// A resource with a file of its own is saved at once. A built-in one is saved with the scene.
    fn store_in_bake_data(mut this: Gd<Self>, bytes: Vec<u8>) {
        let Some(mut data) = this.bind().bake_data.clone() else { return };
        data.bind_mut().set_data(bytes.into());
        this.bind_mut().editor_state.request_stale_check();
        if !data.is_built_in() {
            if let Err(failure) = KarstNavBake::save(&data, &data.get_path()) {
                this.bind().report(failure);
            }
        } else if in_editor() {
            EditorInterface::singleton().mark_scene_as_unsaved();
        }
    }
}
