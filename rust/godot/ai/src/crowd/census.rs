//! Filling the roster from the scene, once a tick.

use std::rc::Rc;

use glam::Vec3;
use godot::classes::{CharacterBody3D, RigidBody3D};
use godot::prelude::*;
use karst_ai::{Noise, ObjectId, Presence, Roster, Tag};
use rustc_hash::FxHashMap;

use super::Crowd;
use crate::member::Member;
use crate::stimulus::{KarstStimulus, STIMULUS_GROUP};
use crate::values::id_of;
use crate::zone::{KarstZone, ZONE_GROUP};
use karst_scene::character::body_node::world_id_of;
use karst_scene::character::bounds::{capsule_of, local_bounds};
use karst_scene::convert::ToGlam;
use karst_scene::objects::{for_each_member, scene_tree};

/// A crouch shows within this many ticks.
const MEASURE_EVERY: u64 = 6;
/// Above this many members, where each stands is indexed only once in so many ticks.
const SMALL_CROWD: usize = 400;
const LARGE_CROWD_EVERY: u64 = 3;
/// Faster than this, in metres a second, it was put there and did not run.
const TELEPORT_SPEED: f32 = 50.0;
/// The seconds over which a velocity is averaged, since a node may move in some ticks and not in others.
const VELOCITY_TIME: f32 = 0.05;

/// Someone who is in the roster.
#[derive(Default)]
struct Subject {
    presence: Presence,
    /// `None` for a character, which measures itself.
    node: Option<Gd<Node3D>>,
    bounds: Option<Aabb>,
    groups: Vec<Tag>,
    /// The last tick in which it was listed.
    tick: u64,
    since_footstep: f32,
}

#[derive(Default)]
pub struct Census {
    tick: u64,
    subjects: FxHashMap<ObjectId, Subject>,
    /// Those of this tick, in a steady order.
    listed: Vec<ObjectId>,
    groups: Vec<Tag>,
    wants_teams: bool,
    wants_all: bool,
    /// For each fellow of the roster, its place among the members.
    pub fellow_members: Vec<usize>,
    pub longest_hearing: f32,
}

impl Census {
    /// `has_changed` says whether the list of members has.
    pub fn take(&mut self, crowd: &Crowd, members: &[Rc<Member>], has_changed: bool, step: f32) {
        let roster = &mut *crowd.roster.borrow_mut();
        roster.clear();
        self.tick += 1;
        if has_changed || members.len() <= SMALL_CROWD || self.tick.is_multiple_of(LARGE_CROWD_EVERY) {
            self.list_fellows(crowd, members, roster);
        }

        let mut zones = 0;
        for_each_member(ZONE_GROUP, |zone: Gd<KarstZone>| {
            roster.zones.resize_with(roster.zones.len().max(zones + 1), Default::default);
            zones += usize::from(zone.bind().describe(&crowd.names, &mut roster.zones[zones]));
        });
        roster.zones.truncate(zones);

        let wants_all = self.wants_all;
        if self.wants_teams || wants_all {
            for outline in members
                .iter()
                .filter_map(|member| member.outline())
                .filter(|outline| wants_all || outline.team != Tag::NONE)
            {
                let presence = &mut self.list(outline.fellow.id).presence;
                let team = if outline.team == Tag::NONE { presence.team } else { outline.team };
                *presence = Presence { team, ..outline.presence() };
            }
        }
        self.list_scene(crowd);
        for id in self.listed.drain(..) {
            let Some(subject) = self.subjects.get_mut(&id) else { continue };
            if subject.follow(self.tick, step) {
                roster.add(subject.presence, subject.groups.iter().copied());
                subject.footstep(step).inspect(|&noise| crowd.add_noise(noise));
            }
        }
        self.subjects.retain(|_, subject| subject.tick == self.tick);
        roster.index();
    }

    fn list_fellows(&mut self, crowd: &Crowd, members: &[Rc<Member>], roster: &mut Roster) {
        roster.clear_fellows();
        self.groups.clear();
        self.groups.append(&mut crowd.watched_groups.borrow_mut());
        self.fellow_members.clear();
        (self.longest_hearing, self.wants_teams, self.wants_all) = (0.0, false, false);
        for (index, member) in members.iter().enumerate() {
            let Some(outline) = member.outline() else { continue };
            roster.add_fellow(outline.fellow);
            self.fellow_members.push(index);
            outline.sighting.inspect(|&sighting| roster.add_witness(&outline.fellow, outline.team, sighting));
            if outline.target_group != Tag::NONE && !self.groups.contains(&outline.target_group) {
                self.groups.push(outline.target_group);
            }
            self.longest_hearing = self.longest_hearing.max(outline.hearing_range);
            self.wants_teams |= outline.looks_for_teams;
            self.wants_all |= outline.looks_for_all;
        }
    }

    fn list(&mut self, id: ObjectId) -> &mut Subject {
        let subject = self.subjects.entry(id).or_default();
        if std::mem::replace(&mut subject.tick, self.tick) != self.tick {
            self.listed.push(id);
            subject.groups.clear();
            let Presence { capsule, velocity, .. } = subject.presence;
            (subject.presence, subject.node) =
                (Presence { id, capsule, velocity, ..Presence::default() }, None);
        }
        subject
    }

    fn list_scene(&mut self, crowd: &Crowd) {
        let Some(tree) = scene_tree() else { return };
        for index in 0..self.groups.len() {
            let group = self.groups[index];
            let nodes =
                crowd.names.name(group).map(|name| tree.get_nodes_in_group(&name)).unwrap_or_default();
            for node in nodes.iter_shared().filter_map(|node| node.try_cast::<Node3D>().ok()) {
                let subject = self.list(id_of(&node));
                subject.groups.push(group);
                (subject.node, subject.presence.heeds_zones) = (Some(node), true);
            }
        }
        for_each_member(STIMULUS_GROUP, |mut stimulus: Gd<KarstStimulus>| {
            let node = stimulus.get_parent().and_then(|parent| parent.try_cast::<Node3D>().ok());
            if let Some(node) = node.filter(|_| stimulus.bind().is_enabled()) {
                let subject = self.list(id_of(&node));
                stimulus.bind_mut().describe(&crowd.names, &mut subject.presence);
                subject.node = Some(node);
            }
        });
    }
}

impl Subject {
    /// Returns whether it has a place in the world.
    fn follow(&mut self, tick: u64, step: f32) -> bool {
        let Some(node) = &self.node else { return true };
        let is_new = self.bounds.is_none();
        let is_due = tick.wrapping_add(self.presence.id.0 as u64).is_multiple_of(MEASURE_EVERY);
        let bounds =
            *self.bounds.insert(self.bounds.filter(|_| !is_due).unwrap_or_else(|| local_bounds(node)));
        let Some(capsule) =
            capsule_of(bounds, node.get_global_transform()).filter(|_| !node.is_queued_for_deletion())
        else {
            return false;
        };
        let presence = &mut self.presence;
        let moved = (capsule.feet - presence.capsule.feet) / step;
        if !is_new && moved.length() < TELEPORT_SPEED {
            presence.velocity = presence.velocity.lerp(moved, step / (step + VELOCITY_TIME));
        }
        (presence.capsule, presence.world_id) = (capsule, world_id_of(node));
        true
    }

    fn footstep(&mut self, step: f32) -> Option<Noise> {
        self.since_footstep += step;
        let noise =
            (self.since_footstep >= Noise::STEP_INTERVAL).then(|| Noise::footstep(&self.presence))??;
        self.since_footstep = 0.0;
        Some(noise)
    }
}

/// For a node that the roster does not list.
pub fn measure(crowd: &Crowd, node: &Gd<Node3D>) -> Option<Presence> {
    let id = id_of(node);
    let mut known = None;
    if !node.is_inside_tree() || node.is_queued_for_deletion() {
        return None;
    }
    crowd.for_each(|member| known = known.or(member.outline().filter(|outline| outline.fellow.id == id)));
    let velocity = match_class! { node.clone(),
        body @ CharacterBody3D => body.get_velocity().glam(),
        body @ RigidBody3D => body.get_linear_velocity().glam(),
        _ => Vec3::ZERO,
    };
    Some(Presence {
        id,
        world_id: world_id_of(node),
        capsule: capsule_of(local_bounds(node), node.get_global_transform())?,
        velocity: if velocity.is_finite() { velocity } else { Vec3::ZERO },
        team: known.map_or(Tag::NONE, |outline| outline.team),
        ..Presence::default()
    })
}
