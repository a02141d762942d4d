//! All bodies that avoid or are avoided, as plain data that each of them keeps up to date.

use std::ops::ControlFlow;

use glam::Vec3;
use rustc_hash::{FxHashMap, FxHashSet};

use super::give_way::WayRequest;
use super::passages::PassageClaims;
use super::rank::Rank;
use crate::body::{AgentBody, ObjectId, UprightCapsule, WorldId};
use crate::settings::AvoidanceSettings;
use crate::spatial::SpatialHash;

const CELL_SIZE: f32 = 5.0;
/// The index is rebuilt once it is this many seconds old, and searches reach further by `INDEX_MARGIN` to make up.
const INDEX_AGE: f64 = 0.04;
const INDEX_MARGIN: f32 = 0.3;
/// A body that has not reported for this many seconds counts as standing.
const MAX_EXTRAPOLATION: f32 = 0.25;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    /// It avoids nobody, as a player or a crate does.
    #[default]
    Passive,
    /// It has nowhere to go, and moves only when asked to make way.
    Parked,
    /// It stands in a queue.
    Waiting,
    Travelling,
}

/// A body as others meet it.
#[derive(Clone, Copy, Debug, Default)]
pub struct CrowdBody {
    pub id: ObjectId,
    pub world_id: WorldId,
    pub capsule: UprightCapsule,
    pub velocity: Vec3,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Member {
    pub body: CrowdBody,
    pub settings: AvoidanceSettings,
    pub physics_layers: Option<u32>,
    pub role: Role,
    /// The unit direction in which it wants to go, or zero.
    pub heading: Vec3,
    pub goal: Option<Vec3>,
    pub is_returning: bool,
    pub rank: Rank,
    /// The ends of the link that it is on.
    pub link_ends: Option<[Vec3; 2]>,
    pub request: Option<WayRequest>,
    /// It has a mover, which reports for it.
    pub has_mover: bool,
    pub reported_at: f64,
}

impl Member {
    pub fn announce(&mut self, role: Role, wanted: Vec3, rank: Rank) {
        self.role = role;
        self.heading = wanted.normalize_or_zero();
        self.rank = rank;
    }

    /// Returns where it is by now, and how it moves.
    pub fn current(&self, now: f64) -> (UprightCapsule, Vec3) {
        let age = (now - self.reported_at) as f32;
        let velocity = if age > MAX_EXTRAPOLATION { Vec3::ZERO } else { self.body.velocity };
        (self.body.capsule.translated(velocity * age), velocity)
    }
}

pub struct Crowd {
    pub(super) members: Vec<Member>,
    pub(super) claims: PassageClaims,
    pub(super) now: f64,
    /// These have been asked to make way since the owner of the crowd last looked.
    pub(super) asked: FxHashSet<ObjectId>,
    indices: FxHashMap<ObjectId, usize>,
    index: SpatialHash,
    indexed_at: Option<f64>,
    /// No member reaches further than this from its feet.
    max_radius: f32,
}

impl Default for Crowd {
    fn default() -> Self {
        Self {
            members: Vec::new(),
            claims: PassageClaims::default(),
            now: 0.0,
            asked: FxHashSet::default(),
            indices: FxHashMap::default(),
            index: SpatialHash::new(CELL_SIZE),
            indexed_at: None,
            max_radius: 0.0,
        }
    }
}

impl Crowd {
    /// Call it once in each tick, before any body moves.
    pub fn advance_clock(&mut self, step: f32) {
        self.now += f64::from(step);
    }

    pub(crate) fn now(&self) -> f64 {
        self.now
    }

    /// Takes the bodies that have been asked to make way. One that is left alone while it stands must now be run.
    pub fn take_yield_requests(&mut self) -> FxHashSet<ObjectId> {
        std::mem::take(&mut self.asked)
    }

    pub fn has_mover_for(&self, id: ObjectId) -> bool {
        self.member(id).is_some_and(|member| member.has_mover)
    }

    pub fn has_obstacle(&self, id: ObjectId) -> bool {
        self.member(id).is_some_and(|member| !member.has_mover)
    }

    /// Reports a body that has no mover. Those avoid it whose avoidance mask has one of `layers`, and whose collision
    /// mask has one of `physics_layers`, if it has those.
    pub fn report_obstacle(&mut self, body: CrowdBody, layers: u32, physics_layers: Option<u32>) {
        let settings = AvoidanceSettings { is_enabled: false, layers, ..AvoidanceSettings::default() };
        let index = self.report(body);
        self.members[index].settings = settings;
        self.members[index].physics_layers = physics_layers;
    }

    /// Reports a body that has a mover, but avoids nobody for now.
    pub fn report_unyielding(&mut self, body: &AgentBody, settings: AvoidanceSettings, velocity: Vec3) {
        self.report_mover(body, settings, velocity);
    }

    /// Reports a body that is on a link, which stays reserved for it.
    pub(crate) fn report_on_link(
        &mut self,
        body: &AgentBody,
        settings: AvoidanceSettings,
        velocity: Vec3,
        ends: [Vec3; 2],
    ) {
        let index = self.report_mover(body, settings, velocity);
        self.members[index].link_ends = Some(ends);
        self.claims.extend(body.id, self.now);
    }

    /// Returns the body's index among the members. It is passive until it announces another role.
    pub(super) fn report_mover(
        &mut self,
        body: &AgentBody,
        settings: AvoidanceSettings,
        velocity: Vec3,
    ) -> usize {
        let index =
            self.report(CrowdBody { id: body.id, world_id: body.world_id, capsule: body.capsule, velocity });
        let member = &mut self.members[index];
        member.has_mover = true;
        member.physics_layers = None;
        member.settings = settings;
        member.role = Role::Passive;
        member.link_ends = None;
        index
    }

    pub fn remove(&mut self, id: ObjectId) {
        let Some(index) = self.indices.remove(&id) else { return };
        self.members.swap_remove(index);
        if let Some(moved) = self.members.get(index) {
            self.indices.insert(moved.body.id, index);
        }
        self.claims.release(id);
        self.asked.remove(&id);
        self.indexed_at = None;
    }

    pub(super) fn index_of(&self, id: ObjectId) -> Option<usize> {
        self.indices.get(&id).copied()
    }

    pub(super) fn member(&self, id: ObjectId) -> Option<&Member> {
        self.index_of(id).map(|index| &self.members[index])
    }

    /// Returns the body's index among the members.
    fn report(&mut self, body: CrowdBody) -> usize {
        let index = *self.indices.entry(body.id).or_insert_with(|| {
            self.members.push(Member::default());
            self.members.len() - 1
        });
        self.members[index].body = body;
        self.members[index].reported_at = self.now;
        index
    }

    /// Visits at least the members that come within `gap` of this one, on the level, but not itself.
    pub(super) fn for_each_near(
        &mut self,
        own_index: usize,
        gap: f32,
        mut visit: impl FnMut(usize, &Member) -> ControlFlow<()>,
    ) {
        if self.indexed_at.is_none_or(|time| self.now - time > INDEX_AGE) {
            self.rebuild_index();
        }
        let own = &self.members[own_index].body;
        let reach = own.capsule.radius + gap + self.max_radius + INDEX_MARGIN;
        self.index.near(own.capsule.feet.with_y(0.0), reach, |index| {
            let member = &self.members[index];
            let is_other = index != own_index && member.body.world_id == own.world_id;
            if is_other { visit(index, member) } else { ControlFlow::Continue(()) }
        });
    }

    fn rebuild_index(&mut self) {
        self.index.clear();
        self.max_radius = 0.0;
        for (index, member) in self.members.iter().enumerate() {
            self.index.add(index, member.current(self.now).0.feet.with_y(0.0));
            self.max_radius = self.max_radius.max(member.body.capsule.radius);
        }
        self.index.sort();
        self.indexed_at = Some(self.now);
    }
}
