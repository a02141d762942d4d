//! Everyone who can be sensed in one tick, as plain data that all characters share.

use std::ops::ControlFlow;

use glam::Vec3;
use rustc_hash::FxHashMap;

use super::zone::Zone;
use crate::spatial::Grid;
use crate::{ObjectId, UprightCapsule, WorldId};

/// In metres. About a range of sight, and about the distance that a flock keeps.
const WIDE_CELL: f32 = 16.0;
const NARROW_CELL: f32 = 4.0;

/// A name of a group, team, flock or disguise. The engine numbers them.
#[derive(Clone, Copy, Debug, Default, Hash, PartialEq, Eq)]
pub struct Tag(pub u32);

impl Tag {
    pub const NONE: Self = Self(0);
}

/// What makes someone easier or harder to notice.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Traits {
    /// Scales how far and how fast it is seen.
    pub visibility: f32,
    /// Scales how fast it is seen, and how urgent it is.
    pub conspicuousness: f32,
    /// The loudness of its steps at a run.
    pub noise: f32,
    /// From 0 to 1.
    pub charisma: f32,
    pub disguise: Tag,
    pub debt: Option<i64>,
}

impl Default for Traits {
    fn default() -> Self {
        Self {
            visibility: 1.0,
            conspicuousness: 1.0,
            noise: 0.0,
            charisma: 0.0,
            disguise: Tag::NONE,
            debt: None,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Presence {
    pub id: ObjectId,
    pub world_id: WorldId,
    pub capsule: UprightCapsule,
    pub velocity: Vec3,
    pub team: Tag,
    pub traits: Traits,
    /// Whether zones apply to it. They do not to the characters who guard them.
    pub heeds_zones: bool,
}

/// A part of the roster that someone looks for.
#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq)]
pub enum Band {
    Group(Tag),
    Team(Tag),
    Trespassers,
    Everyone,
}

/// A target as a witness passes it on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sighting {
    pub target: ObjectId,
    pub capsule: UprightCapsule,
    pub velocity: Vec3,
}

/// A character, as other characters meet it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Fellow {
    pub id: ObjectId,
    pub world_id: WorldId,
    pub position: Vec3,
    pub velocity: Vec3,
    /// Zero for one that nobody needs to avoid.
    pub radius: f32,
    pub flock: Tag,
}

pub struct Roster {
    presences: Vec<Presence>,
    by_id: FxHashMap<ObjectId, usize>,
    bands: FxHashMap<Band, Grid>,
    most_visibility: f32,
    pub zones: Vec<Zone>,
    fellows: Vec<Fellow>,
    fellow_grid: Grid,
    /// With their team and their space.
    witnesses: Vec<(Tag, WorldId, Sighting)>,
    witness_grid: Grid,
}

impl Default for Roster {
    fn default() -> Self {
        Self {
            presences: Vec::new(),
            by_id: FxHashMap::default(),
            bands: FxHashMap::default(),
            most_visibility: 1.0,
            zones: Vec::new(),
            fellows: Vec::new(),
            fellow_grid: Grid::new(NARROW_CELL),
            witnesses: Vec::new(),
            witness_grid: Grid::new(WIDE_CELL),
        }
    }
}

impl Roster {
    /// Keeps the zones and the fellows, and all memory.
    pub fn clear(&mut self) {
        self.presences.clear();
        self.by_id.clear();
        self.bands.values_mut().for_each(Grid::clear);
        self.most_visibility = 1.0;
    }

    pub fn clear_fellows(&mut self) {
        self.fellows.clear();
        self.fellow_grid.clear();
        self.witnesses.clear();
        self.witness_grid.clear();
    }

    /// Each object once, with all the groups that anyone looks for it in.
    pub fn add(&mut self, presence: Presence, groups: impl IntoIterator<Item = Tag>) {
        let index = self.presences.len();
        let bands = groups.into_iter().map(Band::Group).chain([Band::Everyone]);
        let bands = bands.chain((presence.team != Tag::NONE).then_some(Band::Team(presence.team)));
        for band in bands.chain(self.standing(&presence).trespasses.then_some(Band::Trespassers)) {
            self.bands.entry(band).or_insert_with(|| Grid::new(WIDE_CELL)).add(index, presence.capsule.feet);
        }
        self.most_visibility = self.most_visibility.max(presence.traits.visibility);
        self.by_id.insert(presence.id, index);
        self.presences.push(presence);
    }

    pub fn add_fellow(&mut self, fellow: Fellow) {
        self.fellow_grid.add(self.fellows.len(), fellow.position);
        self.fellows.push(fellow);
    }

    pub fn add_witness(&mut self, witness: &Fellow, team: Tag, sighting: Sighting) {
        self.witness_grid.add(self.witnesses.len(), witness.position);
        self.witnesses.push((team, witness.world_id, sighting));
    }

    /// Call it after the last addition.
    pub fn index(&mut self) {
        self.bands.values_mut().chain([&mut self.fellow_grid, &mut self.witness_grid]).for_each(Grid::sort);
    }

    pub fn get(&self, id: ObjectId) -> Option<&Presence> {
        self.by_id.get(&id).map(|&index| &self.presences[index])
    }

    pub fn members(&self, band: Band) -> impl Iterator<Item = &Presence> {
        self.bands.get(&band).into_iter().flat_map(Grid::indices).map(|index| &self.presences[index])
    }

    pub fn is_in(&self, band: Band, id: ObjectId) -> bool {
        self.bands.get(&band).zip(self.by_id.get(&id)).is_some_and(|(grid, &index)| grid.contains(index))
    }

    /// Visits all who might be seen with this radius of sight.
    pub(crate) fn in_sight(&self, band: Band, centre: Vec3, radius: f32, mut visit: impl FnMut(&Presence)) {
        if let Some(grid) = self.bands.get(&band) {
            grid.near(centre, radius * self.most_visibility, |index| {
                visit(&self.presences[index]);
                ControlFlow::Continue(())
            });
        }
    }

    /// Gives each fellow with its place in the order of adding. The default space stands for all.
    pub fn fellows_near(
        &self,
        world_id: WorldId,
        centre: Vec3,
        radius: f32,
        mut visit: impl FnMut(usize, &Fellow) -> ControlFlow<()>,
    ) {
        self.fellow_grid.near(centre, radius, |index| match &self.fellows[index] {
            fellow if fellow.world_id == world_id || world_id == WorldId::default() => visit(index, fellow),
            _ => ControlFlow::Continue(()),
        });
    }

    pub(crate) fn witnesses_near(
        &self,
        world_id: WorldId,
        centre: Vec3,
        radius: f32,
        mut visit: impl FnMut(Tag, &Sighting) -> ControlFlow<()>,
    ) {
        self.witness_grid.near(centre, radius, |index| match &self.witnesses[index] {
            (team, place, sighting) if *place == world_id => visit(*team, sighting),
            _ => ControlFlow::Continue(()),
        });
    }
}

impl karst_movement::NeighborQuery for Roster {
    fn for_each_neighbor(
        &self,
        world_id: WorldId,
        center: Vec3,
        radius: f32,
        mut visit: impl FnMut(&karst_movement::Neighbor) -> ControlFlow<()>,
    ) {
        self.fellows_near(
            world_id,
            center,
            radius,
            |_, &Fellow { id, world_id, position, velocity, radius, .. }| {
                visit(&karst_movement::Neighbor { id, world_id, position, velocity, radius })
            },
        );
    }
}
