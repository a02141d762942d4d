//! Follows a local change of a terrain or a scatter, at a cost that depends only on what has changed.

use std::sync::Arc;

use karst_base::Progress;

use super::NavVolume;
use crate::geometry::ColliderGroup;
use crate::{BakeError, ChangedBox, Collider, GeometryPatch, ProviderId, WorldBox};

#[derive(Default)]
pub struct LocalChange {
    pub patches: Vec<(ProviderId, GeometryPatch)>,
    /// New colliders for the scene's own nodes. Only `regions` are baked again for them.
    pub fixed: Option<Vec<Collider>>,
    /// These are baked again even where no patch makes a difference.
    pub regions: Vec<WorldBox>,
}

/// After either, the owner must rebake the changed regions from the whole scene.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PatchError {
    #[error("a patch does not fit the colliders that were baked")]
    DoesNotFit,
    #[error(transparent)]
    Bake(#[from] BakeError),
}

impl NavVolume {
    /// Puts the patches into the colliders, and bakes the cells around whatever they make different.
    pub fn patch(&mut self, change: LocalChange) -> Result<ChangedBox, PatchError> {
        let from_world = self.frame.from_world;
        let mut regions: Vec<_> =
            change.regions.iter().filter_map(|&region| self.clip_to_frame(region)).collect();
        // The weights let go of the footings first, or a patch would have to copy them.
        if self.weights.set_footings(Vec::new(), self.footing, self.frame.cell) {
            self.forget_weights();
        }
        for (id, patch) in change.patches {
            let group = self.scene.provided.iter_mut().find(|(own, _)| *own == id);
            let changed = group.and_then(|(_, group)| Arc::make_mut(group).patch(patch, from_world));
            regions.extend(changed.ok_or(PatchError::DoesNotFit)?);
        }
        if let Some(fixed) = change.fixed {
            self.scene.fixed = Arc::new(ColliderGroup::new(fixed, from_world));
        }
        self.set_scene(self.scene.clone());
        let progress = Progress::default();
        let layer_patches = self.bake_regions(&self.scene, &regions, &progress)?;
        let changed = self.apply_regions(layer_patches, &regions);
        self.prepare_jumps(&progress).map_err(BakeError::from)?;
        Ok(changed)
    }
}
