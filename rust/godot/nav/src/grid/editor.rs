//! A grid in the editor: its Bake button, and keeping its gizmo, warnings and overlay current.

use std::time::Instant;

use godot::prelude::*;
use karst_base::Progress;
use karst_scene::threads::threads;

use super::NavGrid3D;

#[threads(main)]
#[godot_api(secondary)]
impl NavGrid3D {
    #[func(gd_self)]
    fn _bake_in_editor(this: Gd<Self>) {
        let fills_bake_data = this.bind().bake_data.is_some();
        Self::start_bake(this, fills_bake_data);
    }

    #[func(gd_self)]
    fn _follow_editor(mut this: Gd<Self>) {
        let mut node = this.bind_mut();
        if node.editor_state.is_stale_check_due() {
            let start = Instant::now();
            let is_stale = node.is_bake_data_stale();
            node.editor_state.record_stale_check(is_stale, start.elapsed());
        }
        let size = node.size;
        let warnings = node.warnings();
        let has_changed = node.editor_state.set_shown(size, warnings);
        node.sync_scene(false);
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
        let Some(saved) = self.bake_data.as_ref().and_then(|data| data.bind().bake().ok()) else {
            return false;
        };
        let Ok(settings) = self.bake_settings() else { return false };
        let Ok(reader) = self.collider_reader(false) else { return false };
        let read_colliders = || {
            let region = self.collider_region(&settings.frame().ok()?);
            reader.static_colliders(region).ok()?.resolve(&Progress::default()).ok()
        };
        read_colliders().is_none_or(|colliders| !saved.matches(&settings, colliders.colliders()))
    }
}
