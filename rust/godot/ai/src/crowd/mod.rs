//! One physics tick for all characters.
//!
//! No script can replace it as it would `_physics_process`, and no node is in the middle of a call of
//! its own when a handler frees it.

mod census;
mod names;

use std::cell::{Cell, Ref, RefCell};
use std::ops::ControlFlow;
use std::rc::Rc;

use godot::classes::multiplayer_peer::ConnectionStatus;
use godot::classes::{MultiplayerApi, NavigationServer3D, ProjectSettings};
use godot::prelude::*;
use godot::register::info::PropertyHint;
use karst_ai::{Band, Noise, ObjectId, Presence, Roster, Sighting, Tag, Turns, WorldId};
pub use names::Names;

use self::census::Census;
use super::member::Member;
use karst_movement::SpawnSeparator;
use karst_scene::changes::ChangeTracker;
use karst_scene::character::body_node::BodyNode;
use karst_scene::ground::GROUNDS;
use karst_scene::objects::{scene_tree, set_ticking, shared};

const BUDGET_SETTING: &str = "karst/ai/rays_per_tick";
const DEFAULT_BUDGET: i64 = 96;
/// Noises beyond this many in one tick are dropped.
const MAX_NOISES: usize = 4096;

thread_local!(static TICKER: Cell<Option<InstanceId>> = const { Cell::new(None) });

pub fn register_settings() {
    let mut settings = ProjectSettings::singleton();
    if !settings.has_setting(BUDGET_SETTING) {
        settings.set_setting(BUDGET_SETTING, &DEFAULT_BUDGET.to_variant());
    }
    settings.set_initial_value(BUDGET_SETTING, &DEFAULT_BUDGET.to_variant());
    let info: VarDictionary = vdict! {
        "name" => BUDGET_SETTING,
        "type" => VariantType::INT,
        "hint" => PropertyHint::RANGE,
        "hint_string" => "0,4096,1,or_greater",
    };
    settings.add_property_info(&info);
}

/// `None` without a connection. Then everyone is their own authority.
pub fn peer_id(multiplayer: &MultiplayerApi) -> Option<i32> {
    let peer = multiplayer.get_multiplayer_peer();
    peer.filter(|peer| peer.get_connection_status() != ConnectionStatus::DISCONNECTED)
        .map(|peer| peer.get_unique_id())
}

/// Lives as long as a character holds it.
#[derive(GodotClass)]
#[class(init, tool, internal)]
pub struct KarstTicker {
    crowd: Rc<Crowd>,
}

#[godot_api]
impl KarstTicker {
    #[func(gd_self)]
    fn tick(this: Gd<Self>) {
        let crowd = Rc::clone(&this.bind().crowd);
        let step = scene_tree()
            .and_then(|tree| tree.get_root())
            .map_or(0.0, |root| root.get_physics_process_delta_time());
        if step as f32 > 0.0 {
            crowd.tick(step as f32);
        }
    }
}

/// Answers of the engine that hold for a tick.
struct Lookups<K, V>(RefCell<Vec<(K, V)>>);

impl<K, V> Default for Lookups<K, V> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<K: PartialEq, V: Copy> Lookups<K, V> {
    fn get(&self, key: K, ask: impl FnOnce() -> V) -> V {
        let known = self.0.borrow().iter().find(|(known, _)| *known == key).map(|(_, value)| *value);
        known.unwrap_or_else(|| {
            let value = ask();
            self.0.borrow_mut().push((key, value));
            value
        })
    }
}

#[derive(Default)]
pub struct Crowd {
    members: RefCell<Vec<Rc<Member>>>,
    /// Apart from the members, since a script may add one in the middle of a tick.
    newcomers: RefCell<Vec<Rc<Member>>>,
    /// A member is gone, or is waiting to begin.
    needs_review: Cell<bool>,
    ground_changes: RefCell<ChangeTracker>,
    roster: RefCell<Roster>,
    census: RefCell<Census>,
    turns: RefCell<Turns>,
    noises: RefCell<Vec<Noise>>,
    navmeshes: Lookups<WorldId, Option<(Rid, u32)>>,
    peer_ids: Lookups<InstanceId, Option<i32>>,
    /// The groups that steering asked for in this tick, which the next census lists.
    watched_groups: RefCell<Vec<Tag>>,
    pub names: Names,
}

impl Crowd {
    pub fn join(member: &Rc<Member>) -> Gd<KarstTicker> {
        let ticker = shared(&TICKER, || {
            let ticker = KarstTicker::new_gd();
            set_ticking(&ticker, "physics_frame", "tick", true);
            ticker
        });
        ticker.bind().crowd.newcomers.borrow_mut().push(Rc::clone(member));
        ticker
    }

    /// `None` while there are no characters.
    pub fn current() -> Option<Rc<Self>> {
        let ticker = Gd::<KarstTicker>::try_from_instance_id(TICKER.get()?).ok()?;
        Some(Rc::clone(&ticker.bind().crowd))
    }

    pub fn ask_for_review(&self) {
        self.needs_review.set(true);
    }

    pub fn roster(&self) -> Ref<'_, Roster> {
        self.roster.borrow()
    }

    fn tick(&self, step: f32) {
        self.navmeshes.0.borrow_mut().clear();
        self.peer_ids.0.borrow_mut().clear();
        let has_changed = self.needs_review.take() || !self.newcomers.borrow().is_empty();
        if has_changed {
            self.update_members();
        }
        let members = self.members.borrow();
        if !self.ground_changes.borrow_mut().poll(&GROUNDS.all()).is_empty() {
            members.iter().for_each(|member| member.may_be_buried.set(true));
        }
        let mut has_newcomers = false;
        for member in members.iter().filter(|member| has_changed && member.is_new()) {
            has_newcomers |= member.prepare(self);
        }
        self.census.borrow_mut().take(self, &members, has_changed, step);
        if has_newcomers {
            let mut floor = SpawnSeparator::default();
            members.iter().filter(|member| !member.is_new()).for_each(|member| member.stand_on(&mut floor));
            members
                .iter()
                .filter(|member| member.is_new())
                .for_each(|member| member.take_its_place(self, &mut floor));
        }
        self.spread_noises(&members);

        let budget = ProjectSettings::singleton().get_setting_with_override(BUDGET_SETTING);
        let budget = budget.try_to::<i64>().unwrap_or(DEFAULT_BUDGET).clamp(0, u32::MAX.into()) as u32;
        let mut turns = self.turns.borrow_mut();
        for index in turns.begin(members.len(), step, budget) {
            let rays = members[index].tick(self, step, turns.grant());
            turns.spend(rays);
        }
    }

    fn update_members(&self) {
        let (mut members, mut turns, mut index) = (self.members.borrow_mut(), self.turns.borrow_mut(), 0);
        members.append(&mut self.newcomers.borrow_mut());
        members.retain(|member| {
            let stays = !member.is_gone();
            if stays {
                index += 1
            } else {
                turns.remove(index)
            }
            stays
        });
    }

    /// It is heard in the next tick.
    pub fn add_noise(&self, noise: Noise) {
        let mut noises = self.noises.borrow_mut();
        if noises.len() < MAX_NOISES {
            noises.push(noise);
        }
    }

    fn spread_noises(&self, members: &[Rc<Member>]) {
        let (census, roster) = (self.census.borrow(), self.roster.borrow());
        for noise in self.noises.borrow_mut().drain(..) {
            // Ears are above the feet that the index knows.
            let radius = census.longest_hearing * noise.loudness + 3.0;
            roster.fellows_near(noise.world_id, noise.position, radius, |fellow, _| {
                members[census.fellow_members[fellow]].hear(noise);
                ControlFlow::Continue(())
            });
        }
    }

    /// Visits every character, also from within a tick.
    pub fn for_each(&self, visit: impl FnMut(&Rc<Member>)) {
        self.members.borrow().iter().chain(self.newcomers.borrow().iter()).for_each(visit);
    }

    pub fn has_member_in(&self, world_id: WorldId) -> bool {
        self.members
            .borrow()
            .iter()
            .any(|member| member.outline().is_some_and(|outline| outline.fellow.world_id == world_id))
    }

    pub fn raise_alarm(&self, zone: ObjectId, sighting: Sighting) {
        if let Some(zone) = self.roster().zones.iter().find(|known| known.id == zone) {
            self.for_each(|member| member.hear_alarm(zone, sighting));
        }
    }

    pub fn watch_group(&self, name: &StringName) -> Band {
        let (group, mut watched) = (self.names.tag(name), self.watched_groups.borrow_mut());
        if !watched.contains(&group) {
            watched.push(group);
        }
        Band::Group(group)
    }

    /// Any node in the tree, as the senses would know it.
    pub fn measure(&self, node: &Gd<Node3D>) -> Option<Presence> {
        census::measure(self, node)
    }

    pub fn peer_id(&self, multiplayer: InstanceId) -> Option<i32> {
        self.peer_ids
            .get(multiplayer, || peer_id(&*Gd::<MultiplayerApi>::try_from_instance_id(multiplayer).ok()?))
    }

    pub fn navmesh(&self, frame: &BodyNode) -> Option<(Rid, u32)> {
        self.navmeshes.get(frame.world_id, || {
            let (server, node) = (NavigationServer3D::singleton(), &frame.node);
            let map = (node.is_instance_valid() && node.is_inside_tree())
                .then(|| node.get_world_3d())??
                .get_navigation_map();
            let revision = server.map_get_iteration_id(map);
            (revision != 0 && !server.map_get_regions(map).is_empty()).then_some((map, revision))
        })
    }
}
