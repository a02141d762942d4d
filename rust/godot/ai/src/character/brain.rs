//! The part of a character that runs a behaviour tree.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::Arc;

use godot::prelude::*;
use karst_ai::{BehaviorTree, Brain, BrainSettings, CollectorRules, NameTag, Perception};
use rustc_hash::FxHashMap;

use crate::blackboard::KarstBlackboard;

/// Nodes are held by their ids or paths, since they may be freed first.
#[derive(Default)]
pub struct BrainConfig {
    pub settings: BrainSettings,
    pub route: Option<InstanceId>,
    /// Each entry of the schedule has a place here, at the same index.
    pub schedule_places: Vec<NodePath>,
    /// These are the senses of a `KarstPerception` nearby.
    pub borrowed_perception: Option<Rc<RefCell<Perception>>>,
    pub borrowed_sight_mask: Option<u32>,
    pub squad: NameTag,
    pub exits_when_disabled: bool,
}

pub struct BrainPart {
    pub brain: Brain,
    pub config: RefCell<BrainConfig>,
    /// The tree is running, so it cannot be stopped or replaced.
    pub is_running: Cell<bool>,
    /// The brain runs this tree when its node names none.
    pub default_tree: Arc<BehaviorTree>,
    /// The brain changes to this tree when its commands are next carried out.
    pub next_tree: RefCell<Option<Arc<BehaviorTree>>>,
    /// The instances of the tree's scripts, by their index. A script that cannot be used is tried only once.
    pub scripts: RefCell<FxHashMap<usize, Result<Gd<RefCounted>, String>>>,
    /// Each `Emitted` event has the arguments of its signal here.
    pub queued_events: RefCell<VecDeque<[Variant; 2]>>,
    /// The squad that it is in. `None` has it join again.
    pub squad_name: Cell<Option<NameTag>>,
    pub needs_starting_values: Cell<bool>,
    pub has_had_starting_values: Cell<bool>,
    /// What `state_name_changed` last told. It is `None` until then.
    pub announced_state_name: RefCell<Option<StringName>>,
    own_perception: Rc<RefCell<Perception>>,
    /// This is made only when a script asks for it, since changes of keys are tracked from then on.
    blackboard_object: OnceCell<Gd<KarstBlackboard>>,
}

impl BrainPart {
    /// A character without senses passes a `perception` that stays empty.
    pub fn new(
        default_tree: &Arc<BehaviorTree>,
        rules: CollectorRules,
        perception: Rc<RefCell<Perception>>,
    ) -> Self {
        Self {
            brain: Brain::new(Arc::clone(default_tree), 0, Some(rules)),
            config: RefCell::default(),
            is_running: Cell::default(),
            default_tree: Arc::clone(default_tree),
            next_tree: RefCell::default(),
            scripts: RefCell::default(),
            queued_events: RefCell::default(),
            squad_name: Cell::default(),
            needs_starting_values: Cell::new(true),
            has_had_starting_values: Cell::default(),
            announced_state_name: RefCell::default(),
            own_perception: perception,
            blackboard_object: OnceCell::new(),
        }
    }

    pub fn perception(&self) -> Rc<RefCell<Perception>> {
        Rc::clone(self.config.borrow().borrowed_perception.as_ref().unwrap_or(&self.own_perception))
    }

    pub fn blackboard_object(&self, owner_id: InstanceId) -> Gd<KarstBlackboard> {
        self.blackboard_object.get_or_init(|| KarstBlackboard::new(self.brain.blackboard(), owner_id)).clone()
    }

    pub fn emit_blackboard_changes(&self) {
        if let Some(object) = self.blackboard_object.get()
            && self.brain.blackboard().borrow().change_count() > 0
        {
            KarstBlackboard::emit_changes(object);
        }
    }
}
