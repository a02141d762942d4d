//! The current cells of a grid, and the bookkeeping for every way in which they change.

use std::convert::Infallible;
use std::sync::Arc;

use glam::{DAffine3, DVec3, IVec3};
use karst_base::{Cancelled, Progress, SettingError, drop_in_background};

use super::backlog::{self, Backlog};
use super::scroll_job::{ScrollJob, ScrollStep, WorkerError};
use super::tracked_scene::TrackedScene;
use super::update_job::{UpdateJob, UpdateOutcome};
use crate::geometry::merge_overlapping;
use crate::{
    BakeError, ChangedBox, CostVolume, LocalChange, NavVolume, Obstacles, PatchError, PlacedLink, ProviderId,
    StaticGeometry, WorldBox,
};

/// A script's change to one cell.
#[derive(Clone, Copy, Debug)]
pub enum CellEdit {
    Solid(bool),
    Weight(f64),
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum EditError {
    #[error("the grid is not baked yet")]
    NotBaked,
    #[error("cell ({}, {}, {}) is outside the grid", .0.x, .0.y, .0.z)]
    Outside(IVec3),
    #[error(transparent)]
    Setting(#[from] SettingError),
}

/// A [`NavVolume`] that is replaced and changed over time. It starts without cells.
#[derive(Default)]
pub struct DynamicVolume {
    /// Queries on worker threads share the volume, so it is copied if it changes under them.
    pub(super) volume: Option<Arc<NavVolume>>,
    /// The transform that the volume was last moved to.
    pub(super) transform: Option<DAffine3>,
    revision: u64,
    /// Encloses the changes that the owner has not taken yet.
    changed: ChangedBox,
    pub(super) tracked: TrackedScene,
    /// The placed links that the volume has, and its transform when it got them.
    pub(super) applied_links: Option<(Option<DAffine3>, Vec<PlacedLink>)>,
    /// The same for the cost volumes.
    pub(super) applied_cost_volumes: Option<(Option<DAffine3>, Vec<CostVolume>)>,
    scroll: Option<ScrollJob>,
    pub(super) update: Option<UpdateJob>,
    pub(super) outcome: UpdateOutcome,
    /// Edits made while a worker builds the next volume. That volume does not have them, so they are replayed.
    pending_edits: Vec<(IVec3, CellEdit)>,
    /// Where providers have changed since the last scroll began. The boxes are measured from the lowest corner of
    /// the scroll's destination, so that a shift of the origin leaves them right.
    missed_changes: Vec<(ProviderId, WorldBox)>,
    backlog: Backlog,
}

impl DynamicVolume {
    pub fn volume(&self) -> Option<&Arc<NavVolume>> {
        self.volume.as_ref()
    }

    /// Grows with every change of the cells, the links or the barriers.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    pub fn transform(&self) -> Option<DAffine3> {
        self.transform
    }

    /// Returns a box around all changes since the last call.
    pub fn take_changed_box(&mut self) -> ChangedBox {
        self.changed.take()
    }

    /// Replaces the volume with a new bake, and replays the edits that were made while it was baking. Returns the
    /// errors of those that no longer fit.
    pub fn replace(&mut self, volume: NavVolume, tracked: TrackedScene) -> Vec<EditError> {
        self.set_volume(volume);
        self.tracked = tracked;
        self.backlog = Backlog::default();
        let edits = std::mem::take(&mut self.pending_edits);
        edits.into_iter().filter_map(|(cell, edit)| self.apply_edit(cell, edit).err()).collect()
    }

    /// Carries the cells along with their node.
    pub fn move_to(&mut self, transform: DAffine3) -> Result<(), SettingError> {
        if let Some(volume) = &mut self.volume
            && self.transform != Some(transform)
        {
            Arc::make_mut(volume).move_to(transform)?;
            self.transform = Some(transform);
        }
        Ok(())
    }

    /// Changes one cell. `is_baking` says that the owner has a bake under way, whose result must get the edit too.
    pub fn edit(&mut self, cell: IVec3, edit: CellEdit, is_baking: bool) -> Result<(), EditError> {
        if is_baking || self.is_scrolling() {
            self.pending_edits.push((cell, edit));
        }
        if let Some(update) = &mut self.update {
            update.edits.push((cell, edit));
        }
        self.apply_edit(cell, edit)
    }

    /// Keeps the edits so far from being replayed in the next bake.
    pub fn discard_pending_edits(&mut self) {
        self.pending_edits.clear();
    }

    /// Applies whatever differs from the last call. Returns an error for each obstacle that could not be baked.
    pub fn sync_scene(&mut self, obstacles: Obstacles, cost_volumes: Vec<CostVolume>) -> Vec<BakeError> {
        // These are newer than the obstacles that a worker has.
        if !self.is_rebaking() {
            self.update = None;
        }
        let errors = self.apply_obstacles(TrackedScene::of(self.transform, obstacles));
        self.sync_cost_volumes(cost_volumes);
        errors
    }

    pub(super) fn apply_obstacles(&mut self, wanted: TrackedScene) -> Vec<BakeError> {
        let changes = wanted.changes_since(&self.tracked);
        self.tracked = wanted;
        let all_at_once =
            |volume: &mut NavVolume| volume.set_obstacles(changes.clone(), &Progress::default());
        if changes.is_empty() || self.change_cells(all_at_once).is_ok() {
            return Vec::new();
        }
        // One that cannot be baked must not keep out the others.
        let apply = |(id, colliders)| self.change_cells(|volume| volume.set_obstacle(id, colliders)).err();
        changes.into_iter().filter_map(apply).collect()
    }

    /// Applies the cost volumes, if they differ from those of the last call.
    pub fn sync_cost_volumes(&mut self, cost_volumes: Vec<CostVolume>) {
        let current = (self.transform, cost_volumes);
        if self.volume.is_some() && self.applied_cost_volumes.as_ref() != Some(&current) {
            let is_idle = current.1.is_empty()
                && self.applied_cost_volumes.as_ref().is_none_or(|(_, last)| last.is_empty());
            if !is_idle {
                let Ok(()) =
                    self.change_cells::<Infallible>(|volume| Ok(volume.set_cost_volumes(&current.1)));
            }
            self.applied_cost_volumes = Some(current);
        }
    }

    /// Applies the placed links, if they differ from those of the last call.
    pub fn sync_links(&mut self, links: Vec<PlacedLink>) {
        let current = (self.transform, links);
        if self.volume.is_some() && self.applied_links.as_ref() != Some(&current) {
            let Ok(()) = self.change_cells::<Infallible>(|volume| Ok(volume.set_links(&current.1)));
            self.applied_links = Some(current);
        }
    }

    /// Takes note that static colliders have changed within `regions`, and returns those that need a rebake.
    ///
    /// A scroll under way has read the colliders already, so it is cancelled if a region reaches its destination.
    pub fn regions_to_rebake(&mut self, mut regions: Vec<WorldBox>) -> Vec<WorldBox> {
        let Some(volume) = &self.volume else { return Vec::new() };
        self.scroll.take_if(|scroll| {
            regions
                .iter()
                .any(|region| volume.is_affected_by(region.map(|corner| corner - scroll.step.offset)))
        });
        regions.retain(|&region| volume.is_affected_by(region));
        regions
    }

    /// See [`NavVolume::rebake_regions`]. A scroll under way started from the old cells, so it is cancelled.
    pub fn rebake_regions(
        &mut self,
        regions: &[WorldBox],
        static_colliders: impl Into<StaticGeometry>,
    ) -> Result<(), BakeError> {
        self.finish_update();
        self.cancel_scroll();
        self.change_cells(|volume| volume.rebake_regions(regions, static_colliders))
    }

    /// Takes note that providers have changed within some boxes, and returns those that need a [`Self::patch`].
    ///
    /// A scroll under way goes on, so that steady changes cannot hold the box back. See [`Self::take_missed_changes`].
    pub fn changes_to_patch(
        &mut self,
        mut changes: Vec<(ProviderId, WorldBox)>,
    ) -> Vec<(ProviderId, WorldBox)> {
        let Some(volume) = &self.volume else { return Vec::new() };
        if let Some(scroll) = &self.scroll {
            for (id, region) in &changes {
                let region = region.map(|corner| corner - scroll.step.offset);
                if volume.is_affected_by(region) {
                    let origin = volume.frame().to_world.translation;
                    self.missed_changes.push((*id, region.map(|corner| corner - origin)));
                }
            }
            merge_overlapping(&mut self.missed_changes);
        }
        changes.retain(|&(_, region)| volume.is_affected_by(region));
        merge_overlapping(&mut changes);
        changes
    }

    /// Returns the changes that the scroll which has just ended knew nothing of. The owner must bake these regions
    /// again.
    pub fn take_missed_changes(&mut self) -> Vec<(ProviderId, WorldBox)> {
        let origin = self.volume.as_ref().map_or(DVec3::ZERO, |volume| volume.frame().to_world.translation);
        self.missed_changes.drain(..).map(|(id, region)| (id, region.map(|corner| corner + origin))).collect()
    }

    /// Takes all of `changes` into the backlog if together they are too large for one frame.
    pub fn postpone_if_large(&mut self, changes: &mut Vec<(ProviderId, WorldBox)>) {
        let Some(volume) = self.volume.as_ref().filter(|volume| !backlog::is_small(volume, changes)) else {
            return;
        };
        for (provider, region) in changes.drain(..) {
            if let Some(region) = volume.clip_in_world(region) {
                self.backlog.add(volume, provider, region);
            }
        }
    }

    pub fn has_backlog(&self) -> bool {
        !self.backlog.is_empty()
    }

    /// Returns one frame's share of the backlog. The owner must bake these regions whole, since a scroll may have
    /// brought their colliders already.
    pub fn take_postponed(&mut self) -> Vec<(ProviderId, WorldBox)> {
        let changes = self.volume.as_ref().map(|volume| self.backlog.take(volume));
        self.changes_to_patch(changes.unwrap_or_default())
    }

    /// See [`NavVolume::patch`]. New colliders for the scene's own nodes cancel a scroll, which has the old ones.
    pub fn patch(&mut self, change: LocalChange) -> Result<(), PatchError> {
        self.finish_update();
        if change.fixed.is_some() {
            self.cancel_scroll();
        }
        self.change_cells(|volume| volume.patch(change))
    }

    pub fn is_scrolling(&self) -> bool {
        self.scroll.is_some()
    }

    pub fn cancel_scroll(&mut self) {
        self.scroll = None;
    }

    /// Returns the step that centres the box on `target`, once that is far enough away. The cells of a map file
    /// cannot be baked anywhere else, so they never scroll.
    pub fn scroll_step_toward(&self, target: DVec3) -> Option<ScrollStep> {
        let volume = self.volume.as_ref().filter(|volume| !volume.is_from_map())?;
        let (blocks, offset) = volume.frame().scroll_toward(target);
        (blocks != IVec3::ZERO).then_some(ScrollStep { blocks, offset })
    }

    /// Starts to bake the box's next position on a worker, which first calls `static_colliders` for those around
    /// it. Queries use the current cells until [`Self::poll_scroll`] reports the end.
    pub fn start_scroll(
        &mut self,
        step: ScrollStep,
        prepares_clusters: bool,
        static_colliders: impl FnOnce(&Progress) -> Result<StaticGeometry, Cancelled> + Send + 'static,
    ) {
        let Some(volume) = self.volume.clone() else { return };
        self.scroll =
            Some(ScrollJob::start(volume, self.tracked.clone(), step, prepares_clusters, static_colliders));
        self.pending_edits.clear();
        self.missed_changes.clear();
    }

    /// Puts the cells of a finished scroll in place. The owner must then move its node by the step, and call
    /// [`Self::move_to`], [`Self::sync_scene`] and [`Self::sync_links`].
    pub fn poll_scroll(&mut self) -> Option<Result<ScrollStep, WorkerError>> {
        let result = self.scroll.as_ref()?.poll()?;
        let ScrollJob { step, tracked, .. } = self.scroll.take()?;
        Some(result.map(|volume| {
            self.set_volume(volume);
            self.tracked = tracked;
            self.tracked.invalidate();
            self.backlog.scrolled += step.offset;
            for (cell, edit) in std::mem::take(&mut self.pending_edits) {
                // The edit's cell may have left the box. Any other error was reported when the edit was made.
                let _ = self.apply_edit(cell.saturating_sub(step.cells()), edit);
            }
            step
        }))
    }

    fn set_volume(&mut self, volume: NavVolume) {
        drop_in_background(self.volume.replace(Arc::new(volume)));
        self.update = None;
        self.applied_cost_volumes = None;
        self.transform = None;
        self.applied_links = None;
        self.revision += 1;
    }

    pub(super) fn apply_edit(&mut self, cell: IVec3, edit: CellEdit) -> Result<(), EditError> {
        if !self.volume.as_ref().ok_or(EditError::NotBaked)?.cells().contains(cell) {
            return Err(EditError::Outside(cell));
        }
        self.change_cells(|volume| {
            match edit {
                CellEdit::Solid(solid) => volume.set_solid(cell, solid),
                CellEdit::Weight(weight) => volume.weights_mut().set_cell(cell, weight)?,
            }
            // A cube as wide as the cell's diagonal encloses the cell however the grid is turned.
            let center = volume.frame().cell_to_world(cell);
            let half_diagonal = 0.5 * center.distance(volume.frame().cell_to_world(cell + 1));
            Ok(Some([center - half_diagonal, center + half_diagonal]))
        })
    }

    /// Runs `change` if there are cells, and records the box that it reports.
    fn change_cells<E>(
        &mut self,
        change: impl FnOnce(&mut NavVolume) -> Result<ChangedBox, E>,
    ) -> Result<(), E> {
        if let Some(volume) = &mut self.volume {
            let changed = change(Arc::make_mut(volume))?;
            self.note_change(changed);
        }
        Ok(())
    }

    pub(super) fn note_change(&mut self, changed: ChangedBox) {
        if let Some([low, high]) = changed {
            let [known_low, known_high] = self.changed.unwrap_or([low, high]);
            self.changed = Some([low.min(known_low), high.max(known_high)]);
            self.revision += 1;
        }
    }
}
