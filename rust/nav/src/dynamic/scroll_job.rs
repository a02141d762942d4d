//! Bakes the next position of a moving box on a worker thread.

use std::sync::Arc;

use glam::{DVec3, IVec3};
use karst_base::{Cancelled, Job, JobPanicked, Progress};

use super::tracked_scene::TrackedScene;
use crate::{BakeError, NavVolume, StaticGeometry};

/// One move of a box toward its target.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ScrollStep {
    /// The move along the box's own axes, in blocks of 8 cells.
    pub blocks: IVec3,
    /// The same move in the world, in metres.
    pub offset: DVec3,
}

impl ScrollStep {
    /// What was cell `c` before the step is cell `c - cells()` after it.
    pub fn cells(&self) -> IVec3 {
        self.blocks * 8
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum WorkerError {
    #[error(transparent)]
    Bake(#[from] BakeError),
    #[error(transparent)]
    Panicked(#[from] JobPanicked),
    /// The owner must rebake from the whole scene.
    #[error("a patch does not fit the colliders that were baked")]
    PatchDoesNotFit,
}

/// Dropping it cancels the work.
pub(super) struct ScrollJob {
    pub step: ScrollStep,
    /// The obstacles that the result will have.
    pub tracked: TrackedScene,
    job: Job<Result<NavVolume, BakeError>>,
}

impl ScrollJob {
    pub fn start(
        volume: Arc<NavVolume>,
        tracked: TrackedScene,
        step: ScrollStep,
        prepares_clusters: bool,
        static_colliders: impl FnOnce(&Progress) -> Result<StaticGeometry, Cancelled> + Send + 'static,
    ) -> Self {
        let obstacles = tracked.clone();
        let job = Job::start(move |progress| {
            let mut scrolled = volume.scrolled(step.blocks, static_colliders(progress)?, progress)?;
            // The owner sets them again, and then hears of any that cannot be baked.
            let _ = scrolled.set_obstacles(obstacles.changes_since(&TrackedScene::default()), progress);
            scrolled.prepare_queries(prepares_clusters, progress)?;
            Ok(scrolled)
        });
        Self { step, tracked, job }
    }

    pub fn poll(&self) -> Option<Result<NavVolume, WorkerError>> {
        self.job.poll().map(|result| Ok(result??))
    }
}
