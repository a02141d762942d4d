//! Changes a copy of a volume on a worker, while queries use the original.

use std::sync::Arc;

use glam::{DVec3, IVec3};
use karst_base::{Cancelled, Job, Progress, drop_in_background};

use super::scroll_job::WorkerError;
use super::tracked_scene::TrackedScene;
use super::volume::{CellEdit, DynamicVolume};
use crate::{BakeError, ChangedBox, LocalChange, NavVolume, Obstacles, PatchError, StaticGeometry, WorldBox};

struct Updated {
    volume: NavVolume,
    changed: ChangedBox,
}

/// Dropping it cancels the work.
pub(super) struct UpdateJob {
    job: Job<Result<Updated, WorkerError>>,
    /// The obstacles that the result will have.
    tracked: TrackedScene,
    /// These cell edits were made while the job ran, so they are replayed on its result.
    pub edits: Vec<(IVec3, CellEdit)>,
    /// Whether it has new static colliders. Otherwise it has only moved obstacles.
    is_rebake: bool,
    /// Whether it bakes the whole box anew.
    is_everywhere: bool,
}

/// What has become of the updates on workers.
#[derive(Default)]
pub struct UpdateOutcome {
    pub has_rebaked: bool,
    pub errors: Vec<WorkerError>,
}

impl DynamicVolume {
    pub fn is_updating(&self) -> bool {
        self.update.is_some()
    }

    pub fn is_rebaking(&self) -> bool {
        self.update.as_ref().is_some_and(|update| update.is_rebake)
    }

    pub fn is_rebaking_everything(&self) -> bool {
        self.update.as_ref().is_some_and(|update| update.is_everywhere)
    }

    /// Has a worker apply the obstacles that differ. It does nothing while another update is under way.
    pub fn start_obstacle_update(&mut self, obstacles: Obstacles, prepares_clusters: bool) {
        let tracked = TrackedScene::of(self.transform, obstacles);
        if !self.is_updating() && !tracked.is_same(&self.tracked) {
            let (before, after) = (self.tracked.clone(), tracked.clone());
            self.start_update(tracked, false, prepares_clusters, move |volume, progress| {
                Ok(volume.set_obstacles(after.changes_since(&before), progress)?)
            });
        }
    }

    /// Has a worker do what [`Self::rebake_regions`] does, in place of any update or scroll that is under way.
    pub fn start_rebake(
        &mut self,
        mut regions: Vec<WorldBox>,
        prepares_clusters: bool,
        static_colliders: impl FnOnce(&Progress) -> Result<StaticGeometry, Cancelled> + Send + 'static,
    ) {
        if self.is_rebaking() {
            regions = vec![[DVec3::NEG_INFINITY, DVec3::INFINITY]];
        }
        let is_everywhere = regions.contains(&[DVec3::NEG_INFINITY, DVec3::INFINITY]);
        self.cancel_scroll();
        self.start_update(self.tracked.clone(), true, prepares_clusters, move |volume, progress| {
            let colliders = static_colliders(progress).map_err(BakeError::from)?;
            Ok(volume.rebake_cancellably(&regions, colliders, progress)?)
        });
        if let Some(update) = &mut self.update {
            update.is_everywhere = is_everywhere;
        }
    }

    /// Has a worker do what [`Self::patch`] does, after waiting for any rebake that is under way.
    pub fn start_patch(&mut self, change: LocalChange, prepares_clusters: bool) {
        if self.is_rebaking() {
            self.finish_update();
        }
        if change.fixed.is_some() {
            self.cancel_scroll();
        }
        self.start_update(self.tracked.clone(), true, prepares_clusters, move |volume, _| {
            volume.patch(change).map_err(|error| match error {
                PatchError::DoesNotFit => WorkerError::PatchDoesNotFit,
                PatchError::Bake(cause) => cause.into(),
            })
        });
    }

    fn start_update(
        &mut self,
        tracked: TrackedScene,
        is_rebake: bool,
        prepares_clusters: bool,
        change: impl FnOnce(&mut NavVolume, &Progress) -> Result<ChangedBox, WorkerError> + Send + 'static,
    ) {
        let Some(original) = self.volume.clone() else { return };
        let job = Job::start(move |progress| {
            let mut volume = Arc::unwrap_or_clone(original);
            let changed = change(&mut volume, progress)?;
            volume.prepare_queries(prepares_clusters, progress)?;
            Ok(Updated { volume, changed })
        });
        self.update = Some(UpdateJob { job, tracked, edits: Vec::new(), is_rebake, is_everywhere: false });
    }

    /// Puts the cells of a finished update in place. Returns what has happened since the last call.
    pub fn poll_update(&mut self) -> UpdateOutcome {
        let result = self.update.as_ref().and_then(|update| update.job.poll());
        if let Some(result) = result
            && let Some(UpdateJob { tracked, edits, is_rebake, .. }) = self.update.take()
        {
            self.take_update(result.map_err(WorkerError::from).flatten(), tracked, edits, is_rebake);
        }
        std::mem::take(&mut self.outcome)
    }

    /// Waits for the update that is under way, and puts its cells in place.
    pub fn finish_update(&mut self) {
        if let Some(UpdateJob { job, tracked, edits, is_rebake, .. }) = self.update.take() {
            self.take_update(job.wait().map_err(WorkerError::from).flatten(), tracked, edits, is_rebake);
        }
    }

    fn take_update(
        &mut self,
        result: Result<Updated, WorkerError>,
        tracked: TrackedScene,
        edits: Vec<(IVec3, CellEdit)>,
        is_rebake: bool,
    ) {
        let Updated { mut volume, changed } = match result {
            Ok(updated) => updated,
            Err(error) => {
                // Obstacles that cannot be baked are reported once, and tried again when they change.
                if !is_rebake {
                    self.tracked = tracked;
                }
                return self.outcome.errors.push(error);
            }
        };
        // The original has gone on following the node, the cost volumes, the links and the edits.
        let baked_at = volume.frame().to_world.translation;
        if let Some(transform) = self.transform {
            volume.move_to(transform).expect("the original has this transform");
        }
        let shift = volume.frame().to_world.translation - baked_at;
        if let Some((_, cost_volumes)) = &self.applied_cost_volumes {
            volume.set_cost_volumes(cost_volumes);
        }
        if let Some((_, links)) = &self.applied_links {
            volume.set_links(links);
        }
        drop_in_background(self.volume.replace(Arc::new(volume)));
        self.note_change(changed.map(|corners| corners.map(|corner| corner + shift)));
        let in_original = std::mem::replace(&mut self.tracked, tracked);
        if is_rebake {
            let errors = self.apply_obstacles(in_original);
            self.outcome.errors.extend(errors.into_iter().map(WorkerError::from));
            self.outcome.has_rebaked = true;
        }
        for (cell, edit) in edits {
            // Any error was reported when the edit was made.
            let _ = self.apply_edit(cell, edit);
        }
    }
}
