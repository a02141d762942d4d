//! Fills the crowd's index from the scene, once in each tick.

use std::ops::ControlFlow;
use std::rc::Rc;

use godot::prelude::*;
use karst_ai::{CrowdIndex, NameTag, Perceivable, TrackedTarget, Zone};
use karst_movement::ObjectId;
use karst_scene::character::body_node::world_id_of;
use karst_scene::character::bounds::{capsule_of, local_bounds};
use karst_scene::objects::{for_each_member, id_of, scene_tree};
use rustc_hash::FxHashMap;

use crate::character::Character;
use crate::crowd::Crowd;
use crate::scene_index::SceneIndex;
use crate::stimulus::{KarstStimulus, STIMULUS_GROUP};
use crate::systems::stimuli;
use crate::tags::TagTable;
use crate::zone::{KarstZone, ZONE_GROUP};

/// A target's shape is measured once in this many ticks, so a crouch shows within that time.
const MEASURE_PERIOD: u64 = 6;
/// Above this many characters, where each stands is indexed only once in `LARGE_CROWD_PERIOD` ticks.
const SMALL_CROWD: usize = 400;
const LARGE_CROWD_PERIOD: u64 = 3;
/// The index knows where a character's feet are, and its ears are at most this many metres from them.
const EAR_REACH: f32 = 3.0;

/// Someone who is in the index.
#[derive(Default)]
struct CensusEntry {
    target: TrackedTarget,
    /// This is `None` for a character, which measures itself.
    node: Option<Gd<Node3D>>,
    bounds: Option<Aabb>,
    groups: Vec<NameTag>,
    last_listed_tick: u64,
}

impl CensusEntry {
    /// Returns whether it has a place in the world.
    fn measure(&mut self, tick: u64, step: f32) -> bool {
        let Some(node) = &self.node else { return true };
        if tick.wrapping_add(self.target.perceivable.id.0 as u64).is_multiple_of(MEASURE_PERIOD) {
            self.bounds = None;
        }
        let bounds = *self.bounds.get_or_insert_with(|| local_bounds(node));
        let capsule = capsule_of(bounds, node.get_global_transform());
        let Some(capsule) = capsule.filter(|_| !node.is_queued_for_deletion()) else { return false };
        self.target.observe(capsule, step);
        self.target.perceivable.world_id = world_id_of(node);
        true
    }
}

#[derive(Default)]
pub struct Census {
    tick: u64,
    entries: FxHashMap<ObjectId, CensusEntry>,
    /// These are the entries of this tick, in an order that does not depend on the hash map.
    listed: Vec<ObjectId>,
    /// Some character looks for each of these groups.
    groups: Vec<NameTag>,
    lists_teams: bool,
    lists_everyone: bool,
    /// For each neighbour in the index, this holds its place in the list of characters.
    character_indices: Vec<usize>,
    longest_hearing: f32,
}

impl Census {
    pub fn take(&mut self, crowd: &Crowd, characters: &[Rc<Character>], has_list_changed: bool, step: f32) {
        let SceneIndex { crowd_index, tags, requested_groups } = &crowd.scene_index;
        let index = &mut *crowd_index.borrow_mut();
        index.clear();
        self.tick += 1;
        if has_list_changed || characters.len() <= SMALL_CROWD || self.tick.is_multiple_of(LARGE_CROWD_PERIOD)
        {
            self.groups.clear();
            self.groups.append(&mut requested_groups.borrow_mut());
            self.index_neighbors(characters, index);
        }
        index_zones(tags, &mut index.zones);
        self.list_characters(characters);
        self.list_groups(tags);
        self.list_stimuli(tags);
        for id in self.listed.drain(..) {
            let Some(entry) = self.entries.get_mut(&id) else { continue };
            if entry.measure(self.tick, step) {
                index.add(entry.target.perceivable, entry.groups.iter().copied());
                if let Some(footstep) = entry.target.take_footstep(step) {
                    crowd.add_noise(footstep);
                }
            }
        }
        self.entries.retain(|_, entry| entry.last_listed_tick == self.tick);
        index.sort();
    }

    /// Hands the noises of the last tick to those who might hear them.
    pub fn spread_noises(&self, crowd: &Crowd, characters: &[Rc<Character>]) {
        let index = crowd.index();
        for noise in crowd.noises.borrow_mut().drain(..) {
            let radius = self.longest_hearing * noise.loudness + EAR_REACH;
            index.neighbors_near(noise.world_id, noise.position, radius, |neighbor, _, _| {
                stimuli::hear(&characters[self.character_indices[neighbor]], noise);
                ControlFlow::Continue(())
            });
        }
    }

    fn index_neighbors(&mut self, characters: &[Rc<Character>], index: &mut CrowdIndex) {
        index.clear_neighbors();
        self.character_indices.clear();
        self.longest_hearing = 0.0;
        self.lists_teams = false;
        self.lists_everyone = false;
        for (character_index, character) in characters.iter().enumerate() {
            let Some(snapshot) = character.snapshot.get() else { continue };
            index.add_neighbor(snapshot.neighbor, snapshot.flock);
            self.character_indices.push(character_index);
            if let Some(sighting) = snapshot.sighting {
                index.add_witness(&snapshot.neighbor, snapshot.team, sighting);
            }
            if snapshot.target_group != NameTag::NONE && !self.groups.contains(&snapshot.target_group) {
                self.groups.push(snapshot.target_group);
            }
            self.longest_hearing = self.longest_hearing.max(snapshot.hearing_range);
            self.lists_teams |= snapshot.looks_for_teams;
            self.lists_everyone |= snapshot.looks_for_everyone;
        }
    }

    /// Returns someone's entry. The first call in a tick clears all but where they were, and how fast they went.
    fn list(&mut self, id: ObjectId) -> &mut CensusEntry {
        let entry = self.entries.entry(id).or_default();
        if entry.last_listed_tick != self.tick {
            entry.last_listed_tick = self.tick;
            self.listed.push(id);
            entry.groups.clear();
            entry.node = None;
            let Perceivable { capsule, velocity, .. } = entry.target.perceivable;
            entry.target.perceivable = Perceivable { id, capsule, velocity, ..Perceivable::default() };
        }
        entry
    }

    /// Characters are listed only if someone looks for them, since a crowd has many.
    fn list_characters(&mut self, characters: &[Rc<Character>]) {
        if !self.lists_teams && !self.lists_everyone {
            return;
        }
        for snapshot in characters.iter().filter_map(|character| character.snapshot.get()) {
            if self.lists_everyone || snapshot.team != NameTag::NONE {
                // Several characters can act for one node, and only that with the senses knows its team.
                let perceivable = &mut self.list(snapshot.neighbor.id).target.perceivable;
                let team = if snapshot.team == NameTag::NONE { perceivable.team } else { snapshot.team };
                *perceivable = Perceivable { team, ..snapshot.perceivable() };
            }
        }
    }

    fn list_groups(&mut self, tags: &TagTable) {
        let Some(tree) = scene_tree() else { return };
        for index in 0..self.groups.len() {
            let group = self.groups[index];
            let nodes = tags.name(group).map(|name| tree.get_nodes_in_group(&name)).unwrap_or_default();
            for node in nodes.iter_shared().filter_map(|node| node.try_cast::<Node3D>().ok()) {
                let entry = self.list(id_of(&node));
                entry.groups.push(group);
                entry.node = Some(node);
                entry.target.perceivable.is_subject_to_zones = true;
            }
        }
    }

    fn list_stimuli(&mut self, tags: &TagTable) {
        for_each_member(STIMULUS_GROUP, |mut stimulus: Gd<KarstStimulus>| {
            let node = stimulus.get_parent().and_then(|parent| parent.try_cast::<Node3D>().ok());
            if let Some(node) = node.filter(|_| stimulus.bind().is_enabled()) {
                let entry = self.list(id_of(&node));
                stimulus.bind_mut().describe(tags, &mut entry.target.perceivable);
                entry.node = Some(node);
            }
        });
    }
}

/// The zones of the last tick are overwritten in place, so that their lists need not be allocated again.
fn index_zones(tags: &TagTable, zones: &mut Vec<Zone>) {
    let mut count = 0;
    for_each_member(ZONE_GROUP, |zone: Gd<KarstZone>| {
        zones.resize_with(zones.len().max(count + 1), Zone::default);
        count += usize::from(zone.bind().describe(tags, &mut zones[count]));
    });
    zones.truncate(count);
}
