//! A character as the crowd holds it: plain data in optional parts, shared with the node that scripts see.
//!
//! Everything is in cells, which are borrowed only briefly or only for reading. So a script that runs in the
//! middle of a turn can use the node as at any other time.

pub mod body;
pub mod brain;
pub mod mover;
pub mod readout;
pub mod senses;
pub mod sight_cache;
pub mod snapshot;
pub mod steering;

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use glam::Vec3;
use godot::global::Error;
use godot::prelude::*;
use karst_ai::{BehaviorTree, Brain, CharacterEvent, CrowdIndex, Perception, ThinkTimer};
use karst_base::lock;
use karst_movement::{AgentBody, MoveIntent};
use karst_scene::character::body_node::BodyNode;
use karst_scene::character::crowd::CROWD;
use karst_scene::character::motor::note_contact;
use karst_scene::last_error::{Failure, LastError};
use karst_scene::objects::id_of;
use karst_scene::threads;
use karst_scene::watched::{SettingChecks, Subscription};

use crate::character::body::{BodyTracker, MeasuredBody};
use crate::character::brain::BrainPart;
use crate::character::mover::MoverPart;
use crate::character::readout::{Readout, Replication};
use crate::character::senses::{SensesPart, place_eyes};
use crate::character::snapshot::CharacterSnapshot;
use crate::character::steering::{SteeringPart, SteeringTick};
use crate::tags::TagTable;

/// All that differs between the node classes that own a character.
pub trait NodeAdapter {
    fn class_name(&self) -> &'static str;

    fn parts(&self) -> CharacterParts;

    /// Whether the node is the character's body. Otherwise it acts for its parent.
    fn is_own_agent(&self) -> bool {
        false
    }

    fn read_settings(&self, node: Gd<Node>, reader: &mut SettingsReader);

    /// Chooses this tick's move, for a character with a [`SteeringPart`].
    fn steer(&self, _node: Gd<Node>, _tick: SteeringTick) -> MoveIntent {
        MoveIntent::default()
    }

    /// Runs before the event's signal is emitted, with nothing borrowed.
    fn on_event(&self, _node: &Gd<Node>, _event: CharacterEvent) {}

    fn on_flight_changed(&self, _node: &Gd<Node>) {}
}

#[derive(Default)]
pub struct CharacterParts {
    pub senses: Option<SensesPart>,
    pub brain: Option<BrainPart>,
    pub steering: Option<Box<SteeringPart>>,
    pub mover: Option<MoverPart>,
}

/// A node reads its properties through this, into the parts of `character`.
pub struct SettingsReader<'a> {
    pub character: &'a Character,
    pub tags: &'a TagTable,
    pub checks: SettingChecks,
    /// The character changes to this tree once the reading is over.
    pub tree: Option<Arc<BehaviorTree>>,
}

/// The settings that belong to no part, and whether any settings have changed.
#[derive(Default)]
pub struct CommonSettings {
    pub is_enabled: Cell<bool>,
    pub seed: Cell<i64>,
    pub think_interval: Cell<f32>,
    /// This covers the properties as they were last read. `None` asks for another reading.
    pub subscription: RefCell<Option<Subscription>>,
    pub has_mistake: Cell<bool>,
    /// The random streams have been seeded from `seed` and the node's path.
    pub is_seeded: Cell<bool>,
}

impl CommonSettings {
    pub fn are_stale(&self) -> bool {
        self.subscription.borrow().as_ref().is_none_or(Subscription::is_stale)
    }

    /// Has the node's properties read again before the next turn.
    pub fn mark_stale(&self) {
        self.subscription.take();
    }
}

#[derive(Default)]
pub struct Lifecycle {
    /// The node is in the scene tree, and is not paused.
    pub is_awake: Cell<bool>,
    /// The character has been spawned since it entered the tree or was reset.
    pub is_spawned: Cell<bool>,
    /// The character will be spawned in this tick.
    pub is_ready_to_spawn: Cell<bool>,
    /// The node has been freed, and the crowd should drop the character.
    pub is_gone: Cell<bool>,
}

/// These stop a running tree, so one that a task gives waits until the turn is over.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct PendingCommands {
    /// The tree only stops, and starts from its root in the next turn.
    pub stops: bool,
    pub changes_tree: bool,
    pub resets: bool,
    pub retires: bool,
}

/// The first three fields are all that a tick reads of a character at rest, so they are kept together.
#[repr(C)]
pub struct Character {
    pub timer: ThinkTimer,
    pub lifecycle: Lifecycle,
    /// This is `None` while the character is off, asleep or without a body.
    pub snapshot: Cell<Option<CharacterSnapshot>>,
    pub commands: Cell<PendingCommands>,
    pub body: BodyTracker,
    pub parts: CharacterParts,
    pub settings: CommonSettings,
    /// These are emitted as signals once the turn is over.
    pub events: RefCell<Vec<CharacterEvent>>,
    pub replication: Replication,
    pub owner_id: InstanceId,
    pub adapter: &'static dyn NodeAdapter,
    pub last_error: LastError,
}

impl Character {
    pub fn new(adapter: &'static dyn NodeAdapter, owner_id: InstanceId) -> Self {
        Self {
            timer: ThinkTimer::default(),
            lifecycle: Lifecycle::default(),
            snapshot: Cell::default(),
            commands: Cell::default(),
            body: BodyTracker::default(),
            parts: adapter.parts(),
            settings: CommonSettings::default(),
            events: RefCell::default(),
            replication: Replication::default(),
            owner_id,
            adapter,
            last_error: LastError::default(),
        }
    }

    pub fn id(&self) -> karst_movement::ObjectId {
        karst_movement::ObjectId(self.owner_id.to_i64())
    }

    /// Returns the node that owns the character, and emits its signals.
    pub fn owner(&self) -> Option<Gd<Node>> {
        Gd::try_from_instance_id(self.owner_id).ok()
    }

    /// Returns the node that the character acts for.
    pub fn agent(&self) -> Option<Gd<Node>> {
        let owner = self.owner()?;
        if self.adapter.is_own_agent() { Some(owner) } else { owner.get_parent() }
    }

    pub fn agent_as<T: Inherits<Node>>(&self) -> Option<Gd<T>> {
        self.agent()?.try_cast().ok()
    }

    pub fn acts_for(&self, node: &Gd<Node>) -> bool {
        match self.snapshot.get() {
            Some(snapshot) => snapshot.neighbor.id == id_of(node),
            None => self.agent().as_ref() == Some(node),
        }
    }

    pub fn brain(&self) -> Option<&Brain> {
        self.parts.brain.as_ref().map(|part| &part.brain)
    }

    /// Returns its own senses, or else those that its brain uses.
    pub fn perception(&self) -> Option<Rc<RefCell<Perception>>> {
        match &self.parts.senses {
            Some(senses) => Some(Rc::clone(&senses.perception)),
            None => self.parts.brain.as_ref().map(BrainPart::perception),
        }
    }

    pub fn sight_mask(&self) -> u32 {
        let borrowed = || self.parts.brain.as_ref()?.config.borrow().borrowed_sight_mask;
        self.parts.senses.as_ref().map(|senses| senses.sight_mask.get()).or_else(borrowed).unwrap_or(u32::MAX)
    }

    pub fn is_tree_running(&self) -> bool {
        self.parts.brain.as_ref().is_some_and(|brain| brain.is_running.get())
    }

    pub fn has_commands(&self) -> bool {
        self.commands.get() != PendingCommands::default()
    }

    pub fn is_waiting_to_spawn(&self) -> bool {
        self.lifecycle.is_awake.get() && !self.lifecycle.is_spawned.get()
    }

    pub fn is_active(&self) -> bool {
        self.lifecycle.is_awake.get() && self.lifecycle.is_spawned.get()
    }

    pub fn fall_asleep(&self) {
        self.lifecycle.is_awake.set(false);
        self.lifecycle.is_spawned.set(false);
        self.withdraw();
        self.invalidate();
        self.parts.brain.iter().for_each(|part| part.squad_name.set(None));
    }

    /// Takes it out of what others sense and avoid, and lets them have what it has claimed.
    pub fn withdraw(&self) {
        if let Some(slot) = self.brain().and_then(Brain::suspend_claims) {
            crate::slot_table::release_for_character(slot, self.id());
        }
        if let Some(steering) = &self.parts.steering {
            steering.steerer.borrow_mut().forget_cover();
        }
        if let Some(snapshot) = self.snapshot.take().filter(|_| self.parts.mover.is_some()) {
            lock(&CROWD).remove(snapshot.neighbor.id);
        }
    }

    /// Has its properties read and its body measured again before its next turn.
    pub fn invalidate(&self) {
        self.settings.mark_stale();
        self.body.is_stale.set(true);
    }

    /// Leaves its body standing.
    pub fn halt(&self) {
        self.timer.set_steady_time(f32::INFINITY);
        if let Some(mover) = &self.parts.mover {
            mover.halt(self.agent_as());
        }
    }

    /// Measures the body as it stands now. Returns `None` if its transform is not finite.
    pub fn measure(&self, body_node: &BodyNode) -> Option<MeasuredBody> {
        let transform = body_node.node.get_global_transform();
        let mover = self.parts.mover.as_ref();
        let mut body = body_node.body_at(transform, mover.is_some_and(|mover| mover.flies.get()))?;
        if let Some(mover) = mover {
            note_contact(&mut body, body_node, mover.motor_state.get());
            body.step_height = body.step_height.max(mover.step_height.get());
            body.is_scripted = mover.is_manual();
        }
        if self.parts.senses.as_ref().is_some_and(|senses| senses.looks_from_owner) {
            place_eyes(self.owner()?, body_node, &mut body);
        }
        Some(MeasuredBody { body, transform })
    }

    /// Runs `work` if the character has a body in the scene tree.
    pub fn with_body<T>(&self, work: impl FnOnce(&BodyNode, &AgentBody) -> T) -> Option<T> {
        let body_node = self.body.node.borrow();
        let body_node = body_node.as_ref().filter(|body_node| body_node.is_in_tree())?;
        Some(work(body_node, &self.measure(body_node)?.body))
    }

    /// Tells the crowd where it is and what it looks for. Without an index, it passes on no sighting.
    pub fn publish(&self, body: &AgentBody, crowd_index: Option<&CrowdIndex>) {
        let mut snapshot = CharacterSnapshot::at(body);
        snapshot.neighbor.squad =
            self.parts.brain.as_ref().and_then(|part| part.squad_name.get()).unwrap_or_default();
        if let Some(mover) = &self.parts.mover {
            snapshot.neighbor.radius = body.capsule.radius;
            snapshot.neighbor.velocity = mover.desired_velocity.get();
            snapshot.flock = mover.config.borrow().flock;
        }
        if let Some(senses) = &self.parts.senses {
            snapshot.add_senses(&senses.perception.borrow(), body, crowd_index);
        }
        self.snapshot.set(Some(snapshot));
    }

    /// Returns what the character shows to scripts. This works from any thread.
    pub fn readout(&self) -> Readout {
        if threads::is_main() { self.current_readout() } else { self.replication.shared.load() }
    }

    /// Returns the tree's own name for the state, if it has given one. This works from any thread.
    pub fn own_state_name(&self) -> Option<Arc<str>> {
        if threads::is_main() && self.replication.remote.get().is_none() {
            self.brain()?.state_name()
        } else {
            lock(&self.replication.state_name).clone()
        }
    }

    pub fn state_name(&self) -> StringName {
        self.own_state_name().as_deref().unwrap_or(self.readout().state.name()).into()
    }

    pub fn share_readout(&self) {
        self.replication.shared.store(self.current_readout());
    }

    fn current_readout(&self) -> Readout {
        if let Some(remote) = self.replication.remote.get() {
            return remote;
        }
        let mut readout = Readout {
            state: self.brain().map(Brain::behavior_state).unwrap_or_default(),
            ..Readout::default()
        };
        if let Some(perception) = self.perception() {
            let perception = perception.borrow();
            readout.stage = perception.stage();
            readout.target = perception.target().map(|target| target.id);
            readout.suspicion = perception.suspicion();
        }
        if let Some(mover) = &self.parts.mover {
            readout.speed = mover.motor_state.get().speed;
            readout.desired_velocity = mover.desired_velocity.get();
        }
        readout
    }

    /// Scripts read this of a whole crowd in every frame, so it does not work out the rest of the readout.
    pub fn desired_velocity(&self) -> Vec3 {
        match &self.parts.mover {
            Some(mover) if threads::is_main() && self.replication.remote.get().is_none() => {
                mover.desired_velocity.get()
            }
            _ => self.readout().desired_velocity,
        }
    }

    pub fn report(&self, failure: Failure) -> Error {
        self.last_error.report(self.adapter.class_name(), failure)
    }

    pub fn report_message(&self, message: String) {
        self.report(Failure::new(Error::FAILED, message));
    }
}
