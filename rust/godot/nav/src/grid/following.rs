//! A box that moves along with a node, and bakes only what comes into it.

use std::sync::Arc;

use glam::{DAffine3, DVec3, IVec3};
use godot::prelude::*;
use karst_base::Job;
use karst_nav::NavVolume;

use super::NavGrid3D;
use karst_scene::convert::{ToEngine, precise};
use karst_scene::last_error::Failure;
use karst_scene::objects::emit;

/// A move whose cells a worker is making. Dropping it cancels that.
pub struct Move {
    job: Job<Result<NavVolume, Failure>>,
    cells: IVec3,
    metres: DVec3,
}

impl NavGrid3D {
    pub fn target_position(&self) -> Option<Vector3> {
        let target = self.get_follow_target().filter(|target| target.is_inside_tree())?;
        Some(target.get_global_position()).filter(|position| position.is_finite())
    }

    /// Returns whether the node is still alive.
    pub(super) fn follow_target(this: &mut Gd<Self>) -> bool {
        let ended = this.bind().moving.as_ref().and_then(|moving| moving.job.poll());
        let outcome = match ended {
            Some(result) => result
                .map_err(|cause| Failure::new(godot::global::Error::ERR_BUG, cause))
                .flatten()
                .map(|volume| Self::arrive(this, volume)),
            None if this.bind().moving.is_none() => Self::set_off(this),
            None => Ok(()),
        };
        if let Err(failure) = outcome {
            this.bind_mut().moving = None;
            this.bind_mut().last_error.report("NavGrid3D", failure);
        }
        this.is_instance_valid()
    }

    fn set_off(this: &mut Gd<Self>) -> Result<(), Failure> {
        let Some(target) = this.bind().target_position().filter(|_| !this.bind().job.is_running()) else {
            return Ok(());
        };
        this.bind_mut().follow_node()?;
        let Some(volume) = this.bind().volume.clone().filter(|volume| !volume.is_from_map()) else {
            return Ok(());
        };
        let (blocks, metres) = volume.frame().scroll_toward(precise(target));
        if blocks != IVec3::ZERO {
            let (reader, region) = (this.bind().reader(false)?, this.bind().surroundings(volume.frame()));
            let (static_colliders, uses_clusters) =
                (reader.static_colliders(region.map(|corner| corner + metres))?, this.bind().uses_clusters());
            let job = Job::start(move |progress| {
                let moved = volume.scrolled(blocks, static_colliders.complete(progress)?, progress)?;
                if uses_clusters {
                    moved.prepare_clusters();
                }
                Ok(moved)
            });
            this.bind_mut().moving = Some(Move { job, cells: blocks * 8, metres });
            this.bind_mut().late_edits.clear();
        }
        Ok(())
    }

    fn arrive(this: &mut Gd<Self>, volume: NavVolume) {
        let Some(Move { cells, metres, .. }) = this.bind_mut().moving.take() else { return };
        // From where it is now, since the origin may have been shifted in the meantime.
        let to = DAffine3::from_translation(metres) * karst_scene::objects::global_transform(this);
        this.set_global_position(to.translation.engine());
        let (mut node, size) = (this.bind_mut(), volume.cells().size());
        (node.volume, node.placed, node.revision) = (Some(Arc::new(volume)), None, node.revision + 1);
        node.watch.forget_place();
        for (cell, edit) in std::mem::take(&mut node.late_edits) {
            let cell = cell - cells.engine();
            if cell == cell.clamp(Vector3i::ZERO, (size - 1).engine()) {
                node.edit(cell, edit);
            }
        }
        node.follow_scene();
        drop(node);
        emit(this, "moved", vslice![cells.engine()]);
    }
}
