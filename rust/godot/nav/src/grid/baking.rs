//! Where a grid's cells come from: a bake, a saved bake or a map file.

use std::sync::Arc;

use godot::global::Error;
use godot::prelude::*;
use karst_base::Progress;
use karst_nav::{BakeSettings, NavVolume, SavedBake, SceneColliders, read_map};

use super::NavGrid3D;
use super::changes::Watch;
use crate::bake_data::KarstNavBake;
use crate::colliders::Reader;
use karst_scene::background;
use karst_scene::convert::ToEngine;
use karst_scene::files::read_file;
use karst_scene::last_error::{Failure, fail};
use karst_scene::objects::emit;
use karst_scene::threads::threads;

const MAX_MAP_BYTES: u64 = 1 << 30;

pub const STALE: &str = "bake_data no longer matches the scene or the settings; bake it again";

type Scene = (BakeSettings, SceneColliders, Watch);

pub struct Baked {
    volume: NavVolume,
    /// What the scene was like when it was read.
    watch: Watch,
    /// For `bake_data`, after the editor's button.
    saved: Option<Vec<u8>>,
}

#[threads(main)]
#[godot_api(secondary)]
impl NavGrid3D {
    /// Turns the colliders in the box into solid cells, now. It drops the edits of cells and weights.
    /// The node must be in the tree.
    #[func(gd_self)]
    fn bake(mut this: Gd<Self>) -> Error {
        this.bind_mut().cancel_bake();
        let result = Self::prepare_bake(&this, false)(&Progress::default());
        Self::finish(this, result)
    }

    /// Reads the colliders now and bakes on a worker thread, and then emits `baked` or `bake_failed`.
    /// Until then, queries use the cells from before. A newer request replaces this one.
    #[threads(deferred)]
    #[func(gd_self)]
    fn bake_async(mut this: Gd<Self>) {
        this.bind_mut().late_edits.clear();
        Self::start_bake(this, false);
    }

    /// Whether `bake_async()` is under way.
    #[threads(any)]
    #[func]
    fn is_baking(&self) -> bool {
        self.job.is_running()
    }

    /// Stops `bake_async()`, which then emits nothing.
    #[threads(any)]
    #[func]
    fn cancel_bake(&mut self) {
        self.job.cancel();
        self.moving = None;
        self.late_edits.clear();
    }

    /// Whether there are cells to search.
    #[threads(any)]
    #[func]
    fn is_baked(&self) -> bool {
        self.volume.is_some()
    }

    /// Bakes the colliders that are no obstacles into a `KarstNavBake` file, `.res` or `.tres`.
    #[func(gd_self)]
    fn save_bake(mut this: Gd<Self>, path: GString) -> Error {
        let saved = Self::read_scene(&this).and_then(|read| read(&Progress::default())).and_then(
            |(settings, colliders, _)| {
                let mut data = KarstNavBake::new_gd();
                data.bind_mut().set_data(
                    SavedBake::bake(&settings, colliders.static_colliders, &Progress::default())?
                        .to_bytes()
                        .into(),
                );
                KarstNavBake::save(&data, &path)
            },
        );
        saved.map_or_else(|failure| this.bind_mut().last_error.report("NavGrid3D", failure), |()| Error::OK)
    }

    /// Takes its cells from a saved bake, and adds the obstacles. If that no longer matches the scene,
    /// it is still used, with a warning.
    #[func(gd_self)]
    fn load_bake(mut this: Gd<Self>, data: Option<Gd<KarstNavBake>>) -> Error {
        let missing = || Failure::new(Error::ERR_INVALID_PARAMETER, "the bake to load is null");
        let mut is_stale = false;
        let result = data.ok_or_else(missing).and_then(|data| data.bind().bake()).and_then(|saved| {
            let (settings, colliders, watch) = Self::read_scene(&this)?(&Progress::default())?;
            is_stale = !saved.matches(&settings, &colliders.static_colliders);
            this.bind_mut().cancel_bake();
            Ok(Baked { volume: saved.to_volume(settings.transform, colliders)?, watch, saved: None })
        });
        let code = Self::finish(this.clone(), result);
        if is_stale && this.is_instance_valid() {
            this.bind_mut().last_error.report("NavGrid3D", Failure::new(code, STALE));
        }
        code
    }

    /// Loads a `.3dmap`, or a flat `.map` as cells (column, 0, row), and sets `size` to fit. The
    /// cells are taken as they are, without `agent_radius`.
    #[func(gd_self)]
    fn load_voxel_map(mut this: Gd<Self>, path: GString) -> Error {
        let settings = this.bind().settings();
        let result = read_file(&path, MAX_MAP_BYTES).and_then(|bytes| {
            let (settings, cells) =
                (settings?, read_map(bytes.as_slice()).map_err(|cause| Failure::in_file(&path, cause))?);
            let volume = NavVolume::from_map(cells, &settings)?;
            let mut node = this.bind_mut();
            node.size = (volume.cells().size().as_vec3() * settings.cell_size).engine();
            node.cancel_bake();
            Ok(Baked { volume, watch: Watch::default(), saved: None })
        });
        Self::finish(this, result)
    }

    /// The bytes of the cells, with their labels and clusters, and those kept for the next search.
    #[threads(any)]
    #[func]
    fn get_memory_bytes(&self) -> i64 {
        let cells = self.volume.as_ref().map_or(0, |volume| volume.memory_bytes());
        (cells + self.searcher.as_ref().map_or(0, |searcher| searcher.memory_bytes())) as i64
    }

    /// Goes to the back of the deferred calls once, behind colliders that `_ready` adds deferred.
    #[func(gd_self)]
    fn _bake_when_settled(mut this: Gd<Self>, has_waited: bool) {
        let node = this.bind();
        let is_due =
            node.bake_on_ready && node.volume.is_none() && !node.job.is_running() && this.is_inside_tree();
        let data = node.bake_data.clone().filter(|data| !data.bind().is_empty());
        drop(node);
        if !is_due {
            return;
        }
        if !has_waited {
            this.call_deferred("_bake_when_settled", vslice![true]);
            return;
        }
        let start = this.bind().target_position().filter(|_| data.is_none());
        start.inspect(|&position| this.set_global_position(position));
        if (data.is_none() || Self::load_bake(this.clone(), data) != Error::OK) && this.is_instance_valid() {
            // Also after a damaged file, which has been reported: the game should still run.
            Self::bake(this);
        }
    }

    #[func(gd_self)]
    fn _poll_job(this: Gd<Self>) {
        if let Some(result) = background::poll(&this, "bake_progressed", |node| &mut node.job) {
            Self::finish(this, result);
        }
    }
}

impl NavGrid3D {
    pub(super) fn reader(&self, is_thorough: bool) -> Result<Reader, Failure> {
        if !self.base().is_inside_tree() {
            return Err(Failure::new(Error::ERR_UNCONFIGURED, "add the grid to the scene tree first"));
        }
        Ok(Reader {
            world: self.base().get_world_3d(),
            mask: self.collision_mask as u32,
            fills_meshes: self.fills_closed_meshes,
            is_thorough,
        })
    }

    /// The global box in which colliders can make a difference.
    pub(super) fn surroundings(&self, frame: &karst_nav::GridFrame) -> [glam::DVec3; 2] {
        let widest = self
            .extra_radii
            .as_slice()
            .iter()
            .fold(self.agent_radius, |widest, &radius| widest.max(radius.into()));
        let (margin, [low, high]) =
            (widest + self.agent_height.max(0.0) + 3.0 * self.cell_size, frame.world_bounds());
        [low - margin, high + margin]
    }

    /// Returns the rest of the reading as work for any thread.
    fn read_scene(
        this: &Gd<Self>,
    ) -> Result<impl FnOnce(&Progress) -> Result<Scene, Failure> + Send + use<>, Failure> {
        let (settings, reader) = (this.bind().settings()?, this.bind().reader(true));
        let around = this.bind().surroundings(&settings.frame()?);
        let reader = reader?;
        let (static_colliders, obstacles) = (reader.static_colliders(around)?, reader.obstacles());
        let watch = Watch::of(&reader, settings.transform, &obstacles);
        Ok(move |progress: &Progress| {
            Ok((
                settings,
                SceneColliders { static_colliders: static_colliders.complete(progress)?, obstacles },
                watch,
            ))
        })
    }

    pub(super) fn start_bake(mut this: Gd<Self>, keeps_bytes: bool) {
        let (owner, work) = (this.clone().upcast(), Self::prepare_bake(&this, keeps_bytes));
        this.bind_mut().moving = None;
        this.bind_mut().job.start(&owner, work);
    }

    /// Reads the scene, and returns the rest of the bake as work for any thread.
    fn prepare_bake(
        this: &Gd<Self>,
        keeps_bytes: bool,
    ) -> impl FnOnce(&Progress) -> Result<Baked, Failure> + Send + use<> {
        let uses_clusters = this.bind().uses_clusters();
        let scene = Self::read_scene(this);
        move |progress| {
            let (settings, colliders, watch) = scene?(progress)?;
            let (volume, saved) = if keeps_bytes {
                let saved = SavedBake::bake(&settings, colliders.static_colliders.clone(), progress)?;
                (saved.to_volume(settings.transform, colliders)?, Some(saved.to_bytes()))
            } else {
                (NavVolume::bake(&settings, colliders, progress)?, None)
            };
            if uses_clusters {
                volume.prepare_clusters();
            }
            Ok(Baked { volume, watch, saved })
        }
    }

    pub(super) fn uses_clusters(&self) -> bool {
        [Self::ALGORITHM_HPA, Self::ALGORITHM_PRA].contains(&self.algorithm)
    }

    fn finish(mut this: Gd<Self>, result: Result<Baked, Failure>) -> Error {
        let Baked { volume, watch, saved } = match result {
            Ok(baked) => baked,
            Err(failure) => return fail(&this, |node| &mut node.last_error, "bake_failed", failure),
        };
        let mut node = this.bind_mut();
        if node.uses_clusters() {
            volume.prepare_clusters();
        }
        (node.volume, node.placed, node.watch) = (Some(Arc::new(volume)), None, watch);
        node.revision += 1;
        node.last_error.clear();
        node.follow_scene();
        for (cell, edit) in std::mem::take(&mut node.late_edits) {
            node.edit(cell, edit);
        }
        node.watch.changed = None;
        drop(node);
        if let Some(bytes) = saved {
            Self::store_in_bake_data(this.clone(), bytes);
        }
        emit(&this, "baked", &[]);
        Error::OK
    }
}
