//! The order in which a terrain's parts run in each frame.

use godot::prelude::*;
use karst_scene::far_grounds::forget_far_grounds;
use karst_scene::objects::set_ticking;

use super::ProceduralTerrain;
use crate::look::FIRST_VIEW_SHARE;
use crate::mesher::Mesher;
use crate::streaming::{FrameBudget, StreamingTask};

impl ProceduralTerrain {
    pub(super) fn follow_tree(&mut self, is_in_tree: bool) {
        let this = self.to_gd().upcast();
        forget_far_grounds();
        self.navmesh.update_parser(&this, is_in_tree);
        self.update_ticking(is_in_tree);
    }

    pub(super) fn update_ticking(&self, is_in_tree: bool) {
        set_ticking(&self.to_gd(), "process_frame", "_stream", is_in_tree && self.data.current().is_some());
        set_ticking(
            &self.to_gd(),
            "physics_frame",
            "_prepare_physics",
            is_in_tree && self.mesher.has_chunks(),
        );
    }

    pub(super) fn process_frame(this: &Gd<Self>) {
        let mesher = Self::mesher(this);
        let budget = this.bind().budget();
        budget.spend(|| Self::refresh_look(this));
        if mesher.with(Mesher::take_awaits_viewers) == Some(true) {
            Self::finish_chunks(this);
            Self::finish_look(this, FIRST_VIEW_SHARE);
        }
        mesher.take_caves();
        if mesher.with(|mesher| mesher.has_chunks()) == Some(true) {
            Self::stream_chunks(this, &budget);
        }
        Self::stream_look(this, &budget);
        if !budget.free_queue.is_empty() {
            budget.steps(StreamingTask::FreeQueue, false, || budget.free_queue.step());
        }
        mesher.announce_if_finished();
    }

    fn stream_chunks(this: &Gd<Self>, budget: &FrameBudget) {
        let mesher = Self::mesher(this);
        let collision = Self::collision(this);
        let Some(view) = Self::view(this) else { return };
        budget.spend(|| mesher.update(&view, &Self::viewers(this, &view), this.get_process_delta_time()));
        let is_behind = collision.with(|collision| collision.is_behind()) == Some(true);
        budget.steps(StreamingTask::TerrainColliders, is_behind, || collision.step());
        budget.steps(StreamingTask::Chunks, false, || mesher.step());
        Self::report_refusal(this);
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
