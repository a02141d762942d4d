//! A grid in the editor: its warnings, its Bake button, and the picture of its cells.

use std::time::{Duration, Instant};

use godot::prelude::*;

use super::NavGrid3D;
use super::baking::STALE;
use crate::bake_data::KarstNavBake;
use crate::overlay;
use karst_scene::objects::in_editor;
use karst_scene::threads::threads;

/// Comparing `bake_data` with the scene reads every collider, so it gets at most this share of the time.
const CHECK_SHARE: u32 = 50;

#[derive(Default)]
pub struct Preview {
    /// The revision of the cells on show.
    drawn: Option<u64>,
    /// The size and the warnings that the editor was last told of.
    shown: ([u32; 3], Vec<String>),
    is_stale: bool,
    next_check: Option<Instant>,
}

#[threads(main)]
#[godot_api(secondary)]
impl NavGrid3D {
    #[func(gd_self)]
    fn _bake_in_editor(this: Gd<Self>) {
        let keeps_bytes = this.bind().bake_data.is_some();
        Self::start_bake(this, keeps_bytes);
    }

    #[func(gd_self)]
    fn _follow_editor(mut this: Gd<Self>) {
        let mut node = this.bind_mut();
        if node.preview.next_check.is_none_or(|time| time <= Instant::now()) {
            let start = Instant::now();
            node.preview.is_stale = node.is_bake_data_stale();
            node.preview.next_check =
                Some(Instant::now() + (start.elapsed() * CHECK_SHARE).max(Duration::from_millis(500)));
        }
        let now = (node.size.to_array().map(f32::to_bits), node.warnings());
        let has_changed = std::mem::replace(&mut node.preview.shown, now.clone()) != now;
        node.follow_scene();
        drop(node);
        if has_changed {
            this.update_gizmos();
            this.update_configuration_warnings();
        }
        Self::refresh_overlay(this);
    }

    /// Whether baking now would give other cells than those in `bake_data`. It reads every collider.
    #[func]
    fn is_bake_data_stale(&self) -> bool {
        let saved = self.bake_data.as_ref().and_then(|data| data.bind().bake().ok());
        let scene = self.settings().ok().zip(self.reader(false).ok());
        saved.zip(scene).is_some_and(|(saved, (settings, reader))| {
            let static_colliders = settings
                .frame()
                .ok()
                .and_then(|frame| reader.static_colliders(self.surroundings(&frame)).ok());
            let static_colliders = static_colliders.and_then(|static_colliders| {
                static_colliders.complete(&karst_base::Progress::default()).ok()
            });
            static_colliders.is_none_or(|static_colliders| !saved.matches(&settings, &static_colliders))
        })
    }
}

impl NavGrid3D {
    pub(super) fn warnings(&self) -> Vec<String> {
        let mistakes = [self.settings().and_then(|settings| settings.frame()).err(), self.planner().err()];
        let mut warnings: Vec<String> =
            mistakes.into_iter().flatten().map(|cause| cause.to_string()).collect();
        match self.bake_data.as_ref().map(|data| data.bind()) {
            Some(data) if data.is_empty() => {
                warnings.push("bake_data is empty; press Bake to fill it".into())
            }
            Some(data) => warnings.extend(data.bake().err().map(|failure| failure.message)),
            None => {}
        }
        warnings.extend(self.preview.is_stale.then(|| STALE.to_owned()));
        warnings
    }

    /// One in a file of its own is saved at once. A built-in one is saved with the scene.
    pub(super) fn store_in_bake_data(mut this: Gd<Self>, bytes: Vec<u8>) {
        let Some(mut data) = this.bind().bake_data.clone() else { return };
        data.bind_mut().set_data(bytes.into());
        this.bind_mut().preview.next_check = None;
        if !data.is_built_in() {
            if let Err(failure) = KarstNavBake::save(&data, &data.get_path()) {
                this.bind_mut().last_error.report("NavGrid3D", failure);
            }
        } else if in_editor() {
            godot::classes::EditorInterface::singleton().mark_scene_as_unsaved();
        }
    }

    pub(super) fn refresh_overlay(mut this: Gd<Self>) {
        let mut node = this.bind_mut();
        let is_wanted = if in_editor() { node.shows_cells_in_editor } else { node.shows_cells_in_game };
        let wanted = is_wanted.then_some(node.revision);
        if std::mem::replace(&mut node.preview.drawn, wanted) != wanted {
            let volume = node.volume.clone().filter(|_| is_wanted);
            drop(node);
            let cell_size = volume.as_ref().map_or(1.0, |volume| volume.cell_size() as f32);
            overlay::show(&mut this, volume.and_then(|volume| overlay::mesh(&volume)), cell_size);
        }
    }
}
