//! Builds the nodes of land from a worker over many frames, and then puts all of it in place in one.
//!
//! The old land stays meanwhile, and the terrain still counts as generating.

use std::sync::Arc;

use godot::prelude::*;
use karst_base::drop_in_background;
use karst_scene::lendable::lend;

use super::ProceduralTerrain;
use super::lifecycle::Arrival;
use crate::body_shapes::StagedShapes;
use crate::chunks::Chunks;
use crate::generation::{GenerationResult, Meshes};
use crate::streaming::StreamingTask;

/// What has been built ahead of a generation's arrival.
#[derive(Default)]
pub struct StagedParts {
    pub shapes: Option<StagedShapes>,
    pub chunks: Option<Chunks>,
}

pub struct StagedLand {
    result: GenerationResult,
    parts: StagedParts,
    is_complete: bool,
}

impl StagedLand {
    /// Does one small piece of work. Returns whether there was any.
    fn step(&mut self) -> bool {
        if let (Some(chunks), Meshes::Chunks(_, families)) = (&mut self.parts.chunks, &mut self.result.meshes)
            && let Some((family, parts)) = families.pop()
        {
            chunks.add_family(family, parts);
            return true;
        }
        let land = Arc::clone(&self.result.land);
        self.is_complete = !self.parts.shapes.as_mut().is_some_and(|shapes| shapes.step(&land));
        !self.is_complete
    }
}

impl ProceduralTerrain {
    pub(super) fn step_staging(this: &Gd<Self>) {
        // The switch gets a frame of its own.
        if this.bind().staged.get().is_some_and(|staged| staged.is_complete) {
            let Some(StagedLand { result, parts, .. }) = this.clone().bind_mut().staged.take() else {
                return;
            };
            Self::install(this, Ok(result), Arrival::FromWorker, parts);
            return;
        }
        let budget = this.bind().budget();
        let step = || lend(this, |node| &mut node.staged, StagedLand::step) == Some(true);
        budget.steps(StreamingTask::TerrainColliders, true, step);
    }

    /// The nodes that have been built are left for the main thread to free.
    pub(super) fn drop_staged_land(&mut self) {
        if let Some(StagedLand { result, parts, .. }) = self.staged.take() {
            let shapes = parts.shapes.iter().flat_map(|shapes| shapes.added.holder_ids());
            let chunks = parts.chunks.iter().map(|chunks| chunks.builder.holder.node.instance_id_unchecked());
            shapes.chain(chunks).for_each(|id| self.budget.free_queue.add(id));
            drop_in_background(result);
        }
        self.staged.set(None);
    }

    pub(super) fn stage(this: &Gd<Self>, mut result: GenerationResult) {
        let mut parts = StagedParts::default();
        if this.is_inside_tree() && result.change.is_none() {
            let (collides, layer) = (this.bind().collision_enabled, this.bind().collision_layer as u32);
            let squares = result.squares.take().filter(|_| collides);
            parts.shapes = squares.and_then(|squares| Self::collision(this).stage(squares, layer));
            if let Meshes::Chunks(layout, _) = result.meshes {
                parts.chunks = Self::mesher(this).stage(&result.land, layout);
            }
        }
        if !this.is_instance_valid() {
            return;
        }
        if parts.shapes.is_none() && parts.chunks.is_none() {
            Self::install(this, Ok(result), Arrival::FromWorker, parts);
            return;
        }
        this.clone().bind_mut().staged.set(Some(StagedLand { result, parts, is_complete: false }));
        Self::tick_until_arrival(this);
    }
}
