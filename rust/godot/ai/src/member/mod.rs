//! A character as the crowd holds it: plain data, shared with the node that scripts see.
//!
//! Everything is in cells, and is borrowed only briefly or only for reading. So a script that runs in
//! the middle of a turn can use the node as at any other time.

mod config;
mod orders;
mod readout;
mod reports;
mod saving;
mod signals;
mod turn;

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::VecDeque;
use std::rc::{Rc, Weak};

pub use config::{Config, Reading};
use glam::Vec3;
use godot::classes::notify::NodeNotification;
use godot::global::Error;
use godot::prelude::*;
use karst_ai::steering::Steerer;
use karst_ai::{
    Character, DEFAULT_TREE, Event, Fellow, Noise, ObjectId, Perception, Presence, Sighting, Tag, Tree,
    UprightCapsule, Zone,
};
pub use readout::Readout;
use rustc_hash::FxHashMap;

use self::orders::Orders;
use self::readout::SharedReadout;
use super::blackboard::KarstBlackboard;
use super::crowd::{Crowd, KarstTicker};
use super::sight_log::SightLog;
use super::values::id_of;
use karst_movement::MotorState;
use karst_scene::character::body_node::BodyNode;
use karst_scene::convert::{ToEngine, ToGlam};
use karst_scene::last_error::{Failure, LastError};
use karst_scene::objects::{global_transform, in_editor};
use karst_scene::threads;
use karst_scene::watched::Subscription;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Collector,
    BehaviorPlayer,
    Perception,
    Steering,
}

impl Role {
    pub fn class(self) -> &'static str {
        ["DebtCollectorAI", "KarstBehaviorPlayer", "KarstPerception", "KarstSteering"][self as usize]
    }

    pub fn looks(self) -> bool {
        matches!(self, Self::Collector | Self::Perception)
    }

    pub fn thinks(self) -> bool {
        matches!(self, Self::Collector | Self::BehaviorPlayer)
    }

    fn default_tree(self) -> std::sync::Arc<Tree> {
        if self == Self::Collector { DEFAULT_TREE.clone() } else { Tree::idle() }
    }
}

/// What the census needs of a member.
#[derive(Clone, Copy, Default)]
pub struct Outline {
    pub fellow: Fellow,
    pub capsule: UprightCapsule,
    pub team: Tag,
    pub target_group: Tag,
    pub hearing_range: f32,
    pub looks_for_teams: bool,
    pub looks_for_all: bool,
    pub sighting: Option<Sighting>,
}

impl Outline {
    pub fn presence(&self) -> Presence {
        let Fellow { id, world_id, velocity, .. } = self.fellow;
        Presence { id, world_id, capsule: self.capsule, velocity, team: self.team, ..Presence::default() }
    }
}

/// What every tick reads of every member. It comes first, to share a cache line.
#[derive(Default)]
#[repr(C)]
struct Pulse {
    /// The seconds after its last turn at which a timer wants the next.
    wake_in: Cell<f64>,
    /// The seconds since its last turn.
    unthought: Cell<f32>,
    /// In the tree and not paused.
    is_awake: Cell<bool>,
    /// The seconds for which it needs no attention between turns, and those for which it has had none.
    steady_for: Cell<f32>,
    skipped: Cell<f32>,
    /// It has had its first turn since it entered the tree or was reset.
    has_begun: Cell<bool>,
    /// It is about to begin, in this tick.
    is_prepared: Cell<bool>,
    is_gone: Cell<bool>,
    outline: Cell<Option<Outline>>,
}

#[repr(C)]
pub struct Member {
    pulse: Pulse,
    pub role: Role,
    flies: Cell<bool>,
    /// Its tree is running, so it cannot be stopped or replaced.
    is_busy: Cell<bool>,
    orders: Cell<Orders>,
    desired_velocity: Cell<Vec3>,
    gait: Cell<MotorState>,
    frame: RefCell<Option<BodyNode>>,
    pub config: RefCell<Config>,
    pub character: Character,
    events: RefCell<Vec<Event>>,
    senses: Rc<RefCell<Perception>>,
    /// To the properties as they were last read. `None` asks for another reading.
    subscription: RefCell<Option<Subscription>>,
    /// Turns since it entered the tree.
    turns: Cell<u32>,
    is_frame_stale: Cell<bool>,
    /// Its `MultiplayerAPI`, as of entering the tree.
    multiplayer: Cell<Option<InstanceId>>,
    is_seeded: Cell<bool>,
    /// The ground has changed since this body was last checked for being buried.
    pub may_be_buried: Cell<bool>,
    owner: InstanceId,
    /// Has the node read its properties into `Reading`.
    read: fn(&Gd<Node>, &mut Reading),
    next_tree: RefCell<Option<std::sync::Arc<Tree>>>,
    /// By the index of their action. A script that cannot be used is tried only once.
    pub scripts: RefCell<FxHashMap<usize, Result<Gd<RefCounted>, String>>>,
    blackboard: OnceCell<Gd<KarstBlackboard>>,
    emissions: RefCell<VecDeque<[Variant; 2]>>,
    /// Targets that it does not collide with until it has stepped clear of them.
    passing: RefCell<Vec<ObjectId>>,
    /// What its multiplayer authority last said.
    remote: Cell<Option<Readout>>,
    /// Its readout as of its last move, for other threads.
    shared_readout: SharedReadout,
    pub sight_log: SightLog,
    pub steerer: RefCell<Steerer>,
    pub last_error: LastError,
    has_bad_setting: Cell<bool>,
}

/// A node's hold on its member and on the ticker.
pub struct Membership {
    member: Rc<Member>,
    ticker: OnceCell<Gd<KarstTicker>>,
}

impl std::ops::Deref for Membership {
    type Target = Rc<Member>;

    fn deref(&self) -> &Rc<Member> {
        &self.member
    }
}

thread_local! {
    /// Those that have been in the tree, by their nodes.
    static JOINED: RefCell<FxHashMap<InstanceId, Weak<Member>>> = RefCell::default();
}

impl Drop for Membership {
    fn drop(&mut self) {
        if self.ticker.get().is_some() {
            JOINED.with_borrow_mut(|joined| joined.remove(&self.member.owner));
        }
        self.member.pulse.is_gone.set(true);
        self.member.fall_asleep();
    }
}

impl Membership {
    pub fn new(role: Role, owner: InstanceId, read: fn(&Gd<Node>, &mut Reading)) -> Self {
        let member = Member {
            pulse: Pulse::default(),
            role,
            flies: Cell::default(),
            is_busy: Cell::default(),
            orders: Cell::default(),
            desired_velocity: Cell::default(),
            gait: Cell::default(),
            frame: RefCell::default(),
            config: RefCell::default(),
            character: Character::new(role.default_tree(), 0),
            events: RefCell::default(),
            senses: Rc::default(),
            subscription: RefCell::default(),
            turns: Cell::default(),
            is_frame_stale: Cell::new(true),
            multiplayer: Cell::default(),
            is_seeded: Cell::default(),
            may_be_buried: Cell::new(true),
            owner,
            read,
            next_tree: RefCell::default(),
            scripts: RefCell::default(),
            blackboard: OnceCell::new(),
            emissions: RefCell::default(),
            passing: RefCell::default(),
            remote: Cell::default(),
            shared_readout: SharedReadout::default(),
            sight_log: SightLog::default(),
            steerer: RefCell::default(),
            last_error: LastError::default(),
            has_bad_setting: Cell::default(),
        };
        Self { member: Rc::new(member), ticker: OnceCell::new() }
    }

    /// Follows the node in and out of the tree and of pauses. Returns the member if the node is about to
    /// be freed, for `retire` to be called without a borrow.
    pub fn notice(&self, what: i32) -> Option<Rc<Member>> {
        use NodeNotification as N;
        match N::from(what) {
            N::ENTER_TREE | N::PAUSED | N::UNPAUSED | N::DISABLED | N::ENABLED if !in_editor() => {
                self.ticker.get_or_init(|| {
                    JOINED.with_borrow_mut(|joined| joined.insert(self.owner, Rc::downgrade(&self.member)));
                    Crowd::join(&self.member)
                });
                let is_awake = self.owner().is_some_and(|node| node.is_inside_tree() && node.can_process());
                self.pulse.is_awake.set(is_awake);
                Crowd::current().inspect(|crowd| crowd.ask_for_review());
            }
            N::EXIT_TREE => self.fall_asleep(),
            N::PREDELETE => return Some(Rc::clone(&self.member)),
            _ => {}
        }
        None
    }
}

impl Member {
    /// `None` if the node has never been in the tree.
    pub fn of(node: InstanceId) -> Option<Rc<Self>> {
        JOINED.with_borrow(|joined| joined.get(&node)?.upgrade())
    }

    /// Those that run a tree for `agent`, and have been in the scene tree.
    pub fn behavior_players_of(agent: &Gd<Node>) -> Vec<Rc<Self>> {
        let children = agent.get_children();
        let members = children.iter_shared().filter_map(|child| Self::of(child.instance_id()));
        members.filter(|member| member.role == Role::BehaviorPlayer).collect()
    }

    fn fall_asleep(&self) {
        self.pulse.is_awake.set(false);
        self.pulse.has_begun.set(false);
        self.pulse.outline.set(None);
        self.is_frame_stale.set(true);
        self.subscription.take();
    }

    pub fn owner(&self) -> Option<Gd<Node>> {
        Gd::try_from_instance_id(self.owner).ok()
    }

    /// The node that it acts for.
    pub fn agent(&self) -> Option<Gd<Node>> {
        let owner = self.owner()?;
        if self.role == Role::Collector { Some(owner) } else { owner.get_parent() }
    }

    pub fn acts_for(&self, node: &Gd<Node>) -> bool {
        match self.outline() {
            Some(outline) => outline.fellow.id == id_of(node),
            None => self.agent().as_ref() == Some(node),
        }
    }

    pub fn desired_velocity(&self) -> Vec3 {
        if !threads::is_main() {
            return self.readout().desired_velocity;
        }
        self.remote.get().map_or(self.desired_velocity.get(), |remote| remote.desired_velocity)
    }

    /// Before its first turn, that is where it stands.
    pub fn home(&self) -> Vector3 {
        let here = || {
            Some(global_transform(&self.agent()?.try_cast::<Node3D>().ok()?.clone()).translation.as_vec3())
        };
        self.character.home().or_else(here).unwrap_or_default().engine()
    }

    pub fn set_home(&self, position: Vector3) {
        if position.is_finite() {
            self.character.set_home(position.glam());
        } else {
            self.complain(format!("home_position is {position}, but must be finite"));
        }
    }

    pub fn set_key(&self, key: &StringName, value: &Variant) -> Error {
        if let Err(failure) = super::blackboard::write(self.character.blackboard(), key, value) {
            return self.report(failure);
        }
        self.blackboard.get().inspect(|board| KarstBlackboard::announce(board));
        Error::OK
    }

    pub fn is_new(&self) -> bool {
        self.pulse.is_awake.get() && !self.pulse.has_begun.get()
    }

    pub fn is_gone(&self) -> bool {
        self.pulse.is_gone.get()
    }

    pub fn outline(&self) -> Option<Outline> {
        self.pulse.outline.get()
    }

    /// Its own, or for a behaviour player those of its sibling.
    pub fn senses(&self) -> Rc<RefCell<Perception>> {
        Rc::clone(self.config.borrow().borrowed_senses.as_ref().unwrap_or(&self.senses))
    }

    pub fn blackboard(&self) -> Gd<KarstBlackboard> {
        self.blackboard.get_or_init(|| KarstBlackboard::of(self.character.blackboard(), self.owner)).clone()
    }

    /// Has its properties read again before its next turn.
    pub fn reread(&self) {
        self.subscription.take();
    }

    /// Has its shape measured again as well.
    pub fn invalidate(&self) {
        self.reread();
        self.is_frame_stale.set(true);
    }

    pub fn last_error(&self) -> GString {
        self.last_error.get()
    }

    pub fn report(&self, failure: Failure) -> Error {
        self.last_error.report(self.role.class(), failure)
    }

    pub fn complain(&self, cause: String) {
        self.report(Failure::new(Error::FAILED, cause));
    }

    fn listening(&self) -> Option<Outline> {
        self.outline().filter(|_| self.role.looks() && self.pulse.is_awake.get())
    }

    pub fn hear(&self, noise: Noise) {
        if let Some(outline) = self.listening() {
            self.senses.borrow_mut().hear(noise, outline.capsule.head());
        }
    }

    pub fn hear_alarm(&self, zone: &Zone, sighting: Sighting) {
        if self
            .listening()
            .is_some_and(|outline| zone.contains(outline.fellow.world_id, outline.capsule.middle()))
        {
            self.senses.borrow_mut().hear_alarm(sighting);
        }
    }

    /// It does not wait for its turn.
    pub fn suffer(&self, source: Option<ObjectId>) {
        if self.role.looks() {
            self.senses.borrow_mut().suffer(source);
        }
        self.pulse.wake_in.set(0.0);
    }
}
