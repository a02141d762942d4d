//! Holds everyone who can be sensed or flocked with in one tick, as plain data that all characters share.

use std::ops::ControlFlow;

use glam::Vec3;
use karst_movement::{ObjectId, SpatialHash, WorldId};
use rustc_hash::FxHashMap;

use crate::senses::neighbor::Neighbor;
use crate::senses::perceivable::{Perceivable, SharedSighting};
use crate::senses::zone::{Zone, ZoneStatus, smallest_zone_at};
use crate::spots::SpotReservations;
use crate::tag::NameTag;

/// These cell sizes, in metres, are about a range of sight and about the distance that a flock keeps.
const WIDE_CELL: f32 = 16.0;
const NARROW_CELL: f32 = 4.0;

/// Selects the part of the index that someone looks for.
#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq)]
pub enum IndexFilter {
    Group(NameTag),
    Team(NameTag),
    Trespassers,
    Everyone,
}

#[derive(Clone, Copy)]
struct Witness {
    team: NameTag,
    world_id: WorldId,
    sighting: SharedSighting,
}

pub struct CrowdIndex {
    perceivables: Vec<Perceivable>,
    by_id: FxHashMap<ObjectId, usize>,
    filters: FxHashMap<IndexFilter, SpatialHash>,
    max_visibility: f32,
    pub zones: Vec<Zone>,
    /// These last from tick to tick.
    pub(crate) spots: SpotReservations,
    /// The work that point queries may still do in this tick, counted in rays.
    pub query_budget: std::cell::Cell<u32>,
    /// Each is paired with its flock.
    neighbors: Vec<(Neighbor, NameTag)>,
    neighbor_grid: SpatialHash,
    witnesses: Vec<Witness>,
    witness_grid: SpatialHash,
}

impl Default for CrowdIndex {
    fn default() -> Self {
        Self {
            perceivables: Vec::new(),
            by_id: FxHashMap::default(),
            filters: FxHashMap::default(),
            max_visibility: 1.0,
            zones: Vec::new(),
            spots: SpotReservations::default(),
            query_budget: u32::MAX.into(),
            neighbors: Vec::new(),
            neighbor_grid: SpatialHash::new(NARROW_CELL),
            witnesses: Vec::new(),
            witness_grid: SpatialHash::new(WIDE_CELL),
        }
    }
}

impl CrowdIndex {
    /// Removes the perceivables. The zones and the neighbours stay, and so does all allocated memory.
    pub fn clear(&mut self) {
        self.perceivables.clear();
        self.by_id.clear();
        self.filters.values_mut().for_each(SpatialHash::clear);
        self.max_visibility = 1.0;
    }

    pub fn clear_neighbors(&mut self) {
        self.neighbors.clear();
        self.neighbor_grid.clear();
        self.witnesses.clear();
        self.witness_grid.clear();
    }

    /// Each object must be added once, with all the groups that anyone looks for it in.
    pub fn add(&mut self, perceivable: Perceivable, groups: impl IntoIterator<Item = NameTag>) {
        let index = self.perceivables.len();
        let filters = groups.into_iter().map(IndexFilter::Group).chain([IndexFilter::Everyone]);
        let filters =
            filters.chain((perceivable.team != NameTag::NONE).then_some(IndexFilter::Team(perceivable.team)));
        for filter in
            filters.chain(self.zone_status(&perceivable).trespasses.then_some(IndexFilter::Trespassers))
        {
            self.filters
                .entry(filter)
                .or_insert_with(|| SpatialHash::new(WIDE_CELL))
                .add(index, perceivable.capsule.feet);
        }
        self.max_visibility = self.max_visibility.max(perceivable.traits.visibility);
        self.by_id.insert(perceivable.id, index);
        self.perceivables.push(perceivable);
    }

    pub fn add_neighbor(&mut self, neighbor: Neighbor, flock: NameTag) {
        self.neighbor_grid.add(self.neighbors.len(), neighbor.position);
        self.neighbors.push((neighbor, flock));
    }

    pub fn add_witness(&mut self, witness: &Neighbor, team: NameTag, sighting: SharedSighting) {
        self.witness_grid.add(self.witnesses.len(), witness.position);
        self.witnesses.push(Witness { team, world_id: witness.world_id, sighting });
    }

    /// Makes searches fast. Call it after the last addition.
    pub fn sort(&mut self) {
        self.filters
            .values_mut()
            .chain([&mut self.neighbor_grid, &mut self.witness_grid])
            .for_each(SpatialHash::sort);
    }

    pub fn get(&self, id: ObjectId) -> Option<&Perceivable> {
        self.by_id.get(&id).map(|&index| &self.perceivables[index])
    }

    pub fn matching(&self, filter: IndexFilter) -> impl Iterator<Item = &Perceivable> {
        self.filters
            .get(&filter)
            .into_iter()
            .flat_map(SpatialHash::indices)
            .map(|index| &self.perceivables[index])
    }

    pub fn is_in(&self, filter: IndexFilter, id: ObjectId) -> bool {
        self.filters.get(&filter).zip(self.by_id.get(&id)).is_some_and(|(grid, &index)| grid.contains(index))
    }

    /// Visits all who might be seen with this radius of sight.
    pub(crate) fn in_sight(
        &self,
        filter: IndexFilter,
        centre: Vec3,
        radius: f32,
        mut visit: impl FnMut(&Perceivable),
    ) {
        if let Some(grid) = self.filters.get(&filter) {
            grid.near(centre, radius * self.max_visibility, |index| {
                visit(&self.perceivables[index]);
                ControlFlow::Continue(())
            });
        }
    }

    /// Visits each character in range, with its flock and its place in the order of adding. The default world
    /// stands for all worlds.
    pub fn neighbors_near(
        &self,
        world_id: WorldId,
        center: Vec3,
        radius: f32,
        mut visit: impl FnMut(usize, &Neighbor, NameTag) -> ControlFlow<()>,
    ) {
        self.neighbor_grid.near(center, radius, |index| {
            let (neighbor, flock) = &self.neighbors[index];
            let is_in_world = neighbor.world_id == world_id || world_id == WorldId::default();
            if is_in_world { visit(index, neighbor, *flock) } else { ControlFlow::Continue(()) }
        });
    }

    /// Visits the team of each witness in range, and what that witness sees.
    pub(crate) fn witnesses_near(
        &self,
        world_id: WorldId,
        center: Vec3,
        radius: f32,
        mut visit: impl FnMut(NameTag, &SharedSighting) -> ControlFlow<()>,
    ) {
        self.witness_grid.near(center, radius, |index| match &self.witnesses[index] {
            witness if witness.world_id == world_id => visit(witness.team, &witness.sighting),
            _ => ControlFlow::Continue(()),
        });
    }

    pub(crate) fn zone_at(&self, world_id: WorldId, point: Vec3) -> Option<&Zone> {
        smallest_zone_at(&self.zones, world_id, point)
    }

    pub(crate) fn zone_status(&self, perceivable: &Perceivable) -> ZoneStatus {
        ZoneStatus::of(perceivable, &self.zones)
    }
}
