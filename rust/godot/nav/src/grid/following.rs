//! Moves a grid's node along with its `follow_target`.

use godot::prelude::*;
use karst_nav::ScrollStep;
use karst_scene::convert::{ToEngine, precise};
use karst_scene::far_grounds::far_grounds;
use karst_scene::last_error::Failure;
use karst_scene::objects::{emit, global_transform};

use super::background::failure_of;
use super::{NavGrid3D, not_baked};

impl NavGrid3D {
    pub fn follow_target_position(&self) -> Option<Vector3> {
        let target = self.get_follow_target().filter(|target| target.is_inside_tree())?;
        Some(target.get_global_position()).filter(|position| position.is_finite())
    }

    /// Finishes or starts a step toward the target. A signal handler may free the node meanwhile.
    pub(super) fn update_following(this: &mut Gd<Self>) {
        let finished = this.bind_mut().cells.poll_scroll();
        let failure = match finished {
            Some(Ok(step)) => return Self::finish_scroll(this, step),
            Some(Err(error)) => Some(failure_of(error)),
            None => Self::start_scroll_if_due(this).err(),
        };
        if let Some(failure) = failure {
            this.bind().report(failure);
        }
    }

    fn start_scroll_if_due(this: &mut Gd<Self>) -> Result<(), Failure> {
        let mut node = this.bind_mut();
        if node.cells.is_scrolling() || node.bake_job.is_running() || node.cells.is_rebaking() {
            return Ok(());
        }
        let Some(target) = node.follow_target_position() else { return Ok(()) };
        // Agents on other threads cannot look for the terrains themselves.
        far_grounds();
        node.sync_transform()?;
        let Some(step) = node.cells.scroll_step_toward(precise(target)) else { return Ok(()) };
        let reader = node.collider_reader(false)?;
        let region = node.collider_region(node.cells.volume().ok_or_else(not_baked)?.frame());
        let uses_clusters = node.uses_clusters();
        drop(node);
        let colliders = reader.static_colliders(region.map(|corner| corner + step.offset))?;
        this.bind_mut().cells.start_scroll(step, uses_clusters, |progress| colliders.resolve(progress));
        Ok(())
    }

    fn finish_scroll(this: &mut Gd<Self>, step: ScrollStep) {
        // The step is added to the current position, because the origin may have shifted since it began.
        let position = global_transform(this).translation + step.offset;
        this.set_global_position(position.engine());
        this.bind_mut().sync_scene(true);
        Self::patch_missed_changes(this);
        if this.is_instance_valid() {
            emit(this, "moved", vslice![step.cells().engine()]);
        }
    }
}
