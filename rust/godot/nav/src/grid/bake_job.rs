//! The part of a bake that needs no engine, and so can run on any thread.

use karst_base::Progress;
use karst_nav::{
    BakeSettings, Collider, JumpSettings, NavVolume, ObstacleId, SavedBake, SceneColliders, TrackedScene,
    WorldBox,
};
use karst_scene::last_error::Failure;

use super::provider_changes::ProviderTracker;
use crate::colliders::{ColliderReader, StaticColliders};

/// A grid's settings and colliders at one moment, as plain data.
pub struct SceneSnapshot {
    settings: BakeSettings,
    jumps: JumpSettings,
    static_colliders: StaticColliders,
    obstacles: Vec<(ObstacleId, Vec<Collider>)>,
    baseline: SceneBaseline,
}

/// The state of the scene when it was read. Later changes are measured from it.
#[derive(Default)]
pub struct SceneBaseline {
    pub tracked: TrackedScene,
    pub provider_changes: ProviderTracker,
}

pub struct BakeResult {
    pub volume: NavVolume,
    pub baseline: SceneBaseline,
    /// The bytes for `bake_data`, if they were asked for.
    pub saved_bytes: Option<Vec<u8>>,
}

impl SceneSnapshot {
    pub fn read(
        settings: BakeSettings,
        jumps: JumpSettings,
        reader: &ColliderReader,
        region: WorldBox,
    ) -> Result<Self, Failure> {
        let static_colliders = reader.static_colliders(region)?;
        let obstacles = reader.obstacles();
        // Reading may have generated a terrain, so the revisions are taken afterwards.
        let mut provider_changes = ProviderTracker::default();
        provider_changes.poll(reader.world_id());
        let baseline =
            SceneBaseline { tracked: TrackedScene::new(settings.transform, &obstacles), provider_changes };
        Ok(Self { settings, jumps, static_colliders, obstacles, baseline })
    }

    pub fn bake(self, fills_bake_data: bool, progress: &Progress) -> Result<BakeResult, Failure> {
        let Self { settings, jumps, static_colliders, obstacles, baseline } = self;
        let colliders = SceneColliders { static_colliders: static_colliders.resolve(progress)?, obstacles };
        let (mut volume, saved_bytes) = if fills_bake_data {
            let saved = SavedBake::bake(&settings, colliders.static_colliders.clone(), progress)?;
            (saved.to_volume(settings.transform, colliders)?, Some(saved.to_bytes()))
        } else {
            (NavVolume::bake(&settings, colliders, progress)?, None)
        };
        volume.find_jumps(jumps, progress)?;
        Ok(BakeResult { volume, baseline, saved_bytes })
    }

    /// Bakes the static colliders alone, for a file.
    pub fn bake_for_saving(self) -> Result<SavedBake, Failure> {
        let progress = Progress::default();
        Ok(SavedBake::bake(&self.settings, self.static_colliders.resolve(&progress)?, &progress)?)
    }

    /// Adds the obstacles to saved cells. Also returns whether those cells no longer match the scene.
    pub fn load(self, saved: &SavedBake) -> Result<(BakeResult, bool), Failure> {
        let Self { settings, jumps, static_colliders, obstacles, baseline } = self;
        let static_colliders = static_colliders.resolve(&Progress::default())?;
        let is_stale = !saved.matches(&settings, static_colliders.colliders());
        let mut volume = saved
            .clone()
            .with_footing(settings.footing)
            .to_volume(settings.transform, SceneColliders { static_colliders, obstacles })?;
        volume.find_jumps(jumps, &Progress::default())?;
        Ok((BakeResult { volume, baseline, saved_bytes: None }, is_stale))
    }
}
