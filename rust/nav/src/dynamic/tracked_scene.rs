//! Finds which obstacles and cost volumes have changed since a volume last saw them.

use std::collections::BTreeMap;

use glam::DAffine3;

use crate::{Collider, CostVolume, ObstacleId};

/// The obstacles and cost volumes that a volume's cells currently reflect.
#[derive(Default)]
pub struct TrackedScene {
    /// The volume's transform when they were applied. If it moves, all of them fall on other cells.
    transform: Option<DAffine3>,
    obstacles: BTreeMap<ObstacleId, Vec<Collider>>,
    cost_volumes: Vec<CostVolume>,
}

/// What must be applied to a volume to bring it up to date.
pub(super) struct SceneDifference {
    /// An obstacle that is gone has no colliders.
    pub obstacles: Vec<(ObstacleId, Vec<Collider>)>,
    /// All cost volumes, if any has changed.
    pub cost_volumes: Option<Vec<CostVolume>>,
}

impl TrackedScene {
    /// Describes a volume that was baked at `transform` with these obstacles.
    pub fn new(transform: DAffine3, obstacles: &[(ObstacleId, Vec<Collider>)]) -> Self {
        Self {
            transform: Some(transform),
            obstacles: obstacles.iter().cloned().collect(),
            cost_volumes: Vec::new(),
        }
    }

    /// Makes the next update report every obstacle and cost volume.
    pub(super) fn invalidate(&mut self) {
        self.transform = None;
    }

    pub(super) fn update(
        &mut self,
        transform: Option<DAffine3>,
        obstacles: Vec<(ObstacleId, Vec<Collider>)>,
        cost_volumes: Vec<CostVolume>,
    ) -> SceneDifference {
        let before = std::mem::replace(
            self,
            Self { transform, obstacles: obstacles.into_iter().collect(), cost_volumes },
        );
        let has_moved = before.transform != transform;
        let removed =
            before.obstacles.keys().filter(|id| !self.obstacles.contains_key(id)).map(|&id| (id, Vec::new()));
        let changed = self
            .obstacles
            .iter()
            .filter(|(id, colliders)| has_moved || before.obstacles.get(id) != Some(colliders));
        SceneDifference {
            obstacles: removed.chain(changed.map(|(&id, colliders)| (id, colliders.clone()))).collect(),
            cost_volumes: (has_moved || before.cost_volumes != self.cost_volumes)
                .then(|| self.cost_volumes.clone()),
        }
    }
}
