//! All characters of the scene tree, and what they share during a tick.

use std::cell::{Cell, Ref, RefCell};
use std::rc::{Rc, Weak};
use std::sync::Arc;

use glam::Vec3;
use godot::classes::multiplayer_peer::ConnectionStatus;
use godot::classes::{CharacterBody3D, MultiplayerApi, RigidBody3D};
use godot::prelude::*;
use karst_ai::{CrowdIndex, NameTag, NoiseEvent, Perceivable};
use karst_godot_nav::maps::Navmesh;
use karst_movement::WorldId;
use karst_scene::character::body_node::{BodyNode, world_id_of};
use karst_scene::character::bounds::{capsule_of, local_bounds};
use karst_scene::convert::{ToEngine, ToGlam};
use karst_scene::ground::{GROUNDS, WaterLevels};
use karst_scene::objects::{id_of, world_of};

use crate::character::Character;
use crate::character::snapshot::CharacterSnapshot;
use crate::scene_index::SceneIndex;

/// Noises beyond this many in one tick are dropped.
const MAX_NOISES: usize = 4096;

thread_local!(static CURRENT: RefCell<Weak<Crowd>> = const { RefCell::new(Weak::new()) });

/// Returns `None` without a connection. Then every node is its own authority.
pub fn peer_id(multiplayer: &MultiplayerApi) -> Option<i32> {
    let peer = multiplayer.get_multiplayer_peer()?;
    (peer.get_connection_status() != ConnectionStatus::DISCONNECTED).then(|| peer.get_unique_id())
}

/// Holds answers of the engine that stay true for a tick. There are few keys, so a list is fastest.
struct TickCache<K, V>(RefCell<Vec<(K, V)>>);

impl<K, V> Default for TickCache<K, V> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<K: PartialEq, V: Clone> TickCache<K, V> {
    fn get(&self, key: K, ask: impl FnOnce() -> V) -> V {
        let known = self.0.borrow().iter().find(|(known, _)| *known == key).map(|(_, value)| value.clone());
        known.unwrap_or_else(|| {
            let value = ask();
            self.0.borrow_mut().push((key, value.clone()));
            value
        })
    }
}

#[derive(Default)]
pub struct Crowd {
    pub characters: RefCell<Vec<Rc<Character>>>,
    /// These join `characters` in the next tick, since a script may add one while that list is in use.
    pub newcomers: RefCell<Vec<Rc<Character>>>,
    /// A character is gone, or is waiting to be spawned.
    pub needs_review: Cell<bool>,
    pub scene_index: SceneIndex,
    /// These are heard in the next tick.
    pub noises: RefCell<Vec<NoiseEvent>>,
    /// Each world has squads of its own.
    pub squads: RefCell<rustc_hash::FxHashMap<(Option<InstanceId>, karst_ai::NameTag), karst_ai::Squad>>,

    navmeshes: TickCache<WorldId, Option<Arc<Navmesh>>>,
    waters: TickCache<WorldId, Rc<[WaterLevels]>>,
    peer_ids: TickCache<InstanceId, Option<i32>>,
}

impl Crowd {
    /// Returns `None` while there are no characters, and on any thread but the main one.
    pub fn current() -> Option<Rc<Self>> {
        CURRENT.with_borrow(Weak::upgrade)
    }

    pub fn make_current(self: &Rc<Self>) {
        CURRENT.set(Rc::downgrade(self));
    }

    pub fn request_review() {
        if let Some(crowd) = Self::current() {
            crowd.needs_review.set(true);
        }
    }

    pub fn clear_tick_caches(&self) {
        self.navmeshes.0.borrow_mut().clear();
        self.waters.0.borrow_mut().clear();
        self.peer_ids.0.borrow_mut().clear();
    }

    pub fn index(&self) -> Ref<'_, CrowdIndex> {
        self.scene_index.crowd_index.borrow()
    }

    /// Visits every character. This also works from within a tick.
    pub fn for_each(&self, visit: impl FnMut(&Rc<Character>)) {
        self.characters.borrow().iter().chain(self.newcomers.borrow().iter()).for_each(visit);
    }

    pub fn has_character_in(&self, world_id: WorldId) -> bool {
        let is_there = |snapshot: CharacterSnapshot| snapshot.neighbor.world_id == world_id;
        self.characters.borrow().iter().any(|character| character.snapshot.get().is_some_and(is_there))
    }

    pub fn add_noise(&self, noise: NoiseEvent) {
        let mut noises = self.noises.borrow_mut();
        if noises.len() < MAX_NOISES {
            noises.push(noise);
        }
    }

    /// Describes any node in the scene tree as the senses would know it, whether or not the index lists it.
    pub fn measure(&self, node: &Gd<Node3D>) -> Option<Perceivable> {
        if !node.is_inside_tree() || node.is_queued_for_deletion() {
            return None;
        }
        let id = id_of(node);
        let mut known = None;
        self.for_each(|character| {
            known = known.or(character.snapshot.get().filter(|snapshot| snapshot.neighbor.id == id))
        });
        let velocity = match_class! { node.clone(),
            body @ CharacterBody3D => body.get_velocity().glam(),
            body @ RigidBody3D => body.get_linear_velocity().glam(),
            _ => Vec3::ZERO,
        };
        Some(Perceivable {
            id,
            world_id: world_id_of(node),
            capsule: capsule_of(local_bounds(node), node.get_global_transform())?,
            velocity: if velocity.is_finite() { velocity } else { Vec3::ZERO },
            team: known.map_or(NameTag::NONE, |snapshot| snapshot.team),
            ..Perceivable::default()
        })
    }

    pub fn peer_id(&self, multiplayer: InstanceId) -> Option<i32> {
        self.peer_ids
            .get(multiplayer, || peer_id(&*Gd::<MultiplayerApi>::try_from_instance_id(multiplayer).ok()?))
    }

    pub fn navmesh(&self, body_node: &BodyNode) -> Option<Arc<Navmesh>> {
        self.navmeshes.get(body_node.world_id, || Navmesh::of(&body_node.node, body_node.world_id))
    }

    /// Returns how far a point lies below the surface of any water in the body's world.
    pub fn water_depth(&self, body_node: &BodyNode, point: Vec3) -> f32 {
        let waters = self.waters.get(body_node.world_id, || {
            let grounds = GROUNDS.in_world(world_of(&body_node.node.clone().upcast()));
            grounds.iter().filter_map(|ground| ground.water_levels()).collect()
        });
        let levels = waters.iter().filter_map(|level_at| level_at(point.engine()));
        levels.fold(0.0, |depth, level| depth.max(level - point.y))
    }
}
