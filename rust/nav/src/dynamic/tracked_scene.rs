//! Finds which obstacles have changed since a volume last saw them.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::DAffine3;

use crate::{Collider, ObstacleId, Obstacles};

/// The obstacles that a volume's cells reflect.
#[derive(Clone, Default)]
pub struct TrackedScene {
    /// The volume's transform when they were applied. If it moves, all of them fall on other cells.
    transform: Option<DAffine3>,
    obstacles: Arc<BTreeMap<ObstacleId, Vec<Collider>>>,
}

impl TrackedScene {
    /// Describes a volume that was baked at `transform` with these obstacles.
    pub fn new(transform: DAffine3, obstacles: &[(ObstacleId, Vec<Collider>)]) -> Self {
        Self::of(Some(transform), obstacles.to_vec())
    }

    pub(super) fn of(transform: Option<DAffine3>, obstacles: Obstacles) -> Self {
        Self { transform, obstacles: Arc::new(obstacles.into_iter().collect()) }
    }

    /// Makes every obstacle count as changed from now on.
    pub(super) fn invalidate(&mut self) {
        self.transform = None;
    }

    pub(super) fn is_same(&self, other: &Self) -> bool {
        (self.transform == other.transform || self.obstacles.is_empty()) && self.obstacles == other.obstacles
    }

    /// Returns what must be applied to a volume that has the obstacles of `before`.
    pub(super) fn changes_since(&self, before: &Self) -> Obstacles {
        let has_moved = before.transform != self.transform;
        let removed =
            before.obstacles.keys().filter(|id| !self.obstacles.contains_key(id)).map(|&id| (id, Vec::new()));
        let changed = self
            .obstacles
            .iter()
            .filter(|(id, colliders)| has_moved || before.obstacles.get(id) != Some(colliders));
        removed.chain(changed.map(|(&id, colliders)| (id, colliders.clone()))).collect()
    }
}
