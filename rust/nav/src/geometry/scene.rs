//! All colliders of a grid, in groups that change apart from each other.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{DAffine3, DVec3};

use super::{Bounds, Collider, ColliderGroup, ColliderPart, FootingField};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ObstacleId(pub i64);

/// Names something that generates colliders, such as a terrain or a scatter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ProviderId(pub i64);

/// The colliders that are no obstacles.
#[derive(Clone, Debug, Default)]
pub struct StaticGeometry {
    /// Those of the scene's own nodes.
    pub fixed: Vec<Collider>,
    /// Those that a [`GeometryPatch`](super::GeometryPatch) can change later.
    pub provided: Vec<(ProviderId, Vec<Collider>)>,
}

impl StaticGeometry {
    pub fn colliders(&self) -> impl Iterator<Item = &Collider> {
        self.fixed.iter().chain(self.provided.iter().flat_map(|(_, colliders)| colliders))
    }
}

impl From<Vec<Collider>> for StaticGeometry {
    fn from(fixed: Vec<Collider>) -> Self {
        Self { fixed, provided: Vec::new() }
    }
}

#[derive(Clone, Default)]
pub(crate) struct ColliderScene {
    pub fixed: Arc<ColliderGroup>,
    pub provided: Vec<(ProviderId, Arc<ColliderGroup>)>,
    pub obstacles: BTreeMap<ObstacleId, Arc<ColliderGroup>>,
}

impl ColliderScene {
    /// Makes a scene without obstacles.
    pub fn new(StaticGeometry { fixed, provided }: StaticGeometry, from_world: DAffine3) -> Self {
        let group = |(id, colliders)| (id, Arc::new(ColliderGroup::provided(colliders, from_world)));
        Self {
            fixed: Arc::new(ColliderGroup::new(fixed, from_world)),
            provided: provided.into_iter().map(group).collect(),
            obstacles: BTreeMap::new(),
        }
    }

    fn groups(&self) -> impl Iterator<Item = &ColliderGroup> {
        let provided = self.provided.iter().map(|(_, group)| group);
        self.obstacles.values().chain([&self.fixed]).chain(provided).map(|group| &**group)
    }

    /// Returns every part that may reach into `bounds`.
    pub fn parts_near(&self, bounds: Bounds) -> Vec<ColliderPart<'_>> {
        let mut collider_parts = Vec::new();
        self.groups().for_each(|group| group.add_parts_near(bounds, &mut collider_parts));
        collider_parts
    }

    pub fn footings(&self) -> impl Iterator<Item = &Arc<FootingField>> {
        self.provided.iter().filter_map(|(_, group)| group.footing.as_ref())
    }

    /// Returns how many metres a point is under water. It is negative in the air.
    pub fn water_depth_at(&self, point: DVec3) -> f64 {
        self.footings().map(|field| field.depth_at(point)).fold(f64::MIN, f64::max)
    }

    pub fn winding(&self, point: DVec3) -> i32 {
        self.groups().map(|group| group.winding(point)).sum()
    }
}
