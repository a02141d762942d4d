//! Ties a character to its node's life: entering and leaving the tree, pauses, origin shifts and being freed.

use std::cell::{OnceCell, RefCell};
use std::rc::{Rc, Weak};

use glam::Vec3;
use godot::classes::notify::NodeNotification;
use godot::prelude::*;
use karst_scene::objects::in_editor;
use rustc_hash::FxHashMap;

use crate::character::{Character, CharacterParts, NodeAdapter};
use crate::crowd::Crowd;
use crate::systems::ticker::KarstTicker;

thread_local! {
    /// The characters that have been in the scene tree, by their nodes. Looking one up here takes no lock.
    static BY_NODE: RefCell<FxHashMap<InstanceId, Weak<Character>>> = RefCell::default();
}

/// Returns `None` if the node owns no character, or has never been in the scene tree.
pub fn character_of(node: InstanceId) -> Option<Rc<Character>> {
    BY_NODE.with_borrow(|characters| characters.get(&node)?.upgrade())
}

/// A node's hold on its character, and on the ticker that drives it.
pub struct CharacterHandle {
    character: Rc<Character>,
    ticker: OnceCell<Gd<KarstTicker>>,
}

impl std::ops::Deref for CharacterHandle {
    type Target = Rc<Character>;

    fn deref(&self) -> &Rc<Character> {
        &self.character
    }
}

impl Drop for CharacterHandle {
    fn drop(&mut self) {
        if self.ticker.get().is_some() {
            BY_NODE.with_borrow_mut(|characters| characters.remove(&self.owner_id));
        }
        self.lifecycle.is_gone.set(true);
        self.fall_asleep();
    }
}

impl CharacterHandle {
    pub fn new(adapter: &'static dyn NodeAdapter, owner_id: InstanceId) -> Self {
        Self { character: Rc::new(Character::new(adapter, owner_id)), ticker: OnceCell::new() }
    }

    /// Returns the character if the node is about to be freed. If it has a brain, the caller must then give up its
    /// borrow of the node and call `commands::retire`, which runs scripts.
    pub fn on_notification(&self, what: i32) -> Option<Rc<Character>> {
        use NodeNotification as N;
        match N::from(what) {
            N::ENTER_TREE | N::PAUSED | N::UNPAUSED | N::DISABLED | N::ENABLED if !in_editor() => {
                self.ticker.get_or_init(|| {
                    BY_NODE.with_borrow_mut(|characters| {
                        characters.insert(self.owner_id, Rc::downgrade(&self.character))
                    });
                    KarstTicker::add(&self.character)
                });
                let is_awake = self.owner().is_some_and(|node| node.is_inside_tree() && node.can_process());
                self.lifecycle.is_awake.set(is_awake);
                Crowd::request_review();
            }
            N::EXIT_TREE => self.fall_asleep(),
            N::PREDELETE => return Some(Rc::clone(&self.character)),
            _ => {}
        }
        None
    }
}

/// Moves the positions that a node's character remembers, after the whole world has moved.
pub fn shift_origin(node: InstanceId, by: Vec3) {
    let Some(character) = character_of(node) else { return };
    let CharacterParts { senses, brain, steering, mover } = &character.parts;
    if let Some(senses) = senses {
        senses.perception.borrow_mut().shift_origin(by);
    }
    if let Some(brain) = brain {
        brain.brain.shift_origin(by);
    }
    if let Some(steering) = steering {
        steering.shift_origin(by);
    }
    if let Some(mover) = mover {
        mover.motor_state.take();
        mover.far.shift_origin(by);
        character.timer.set_steady_time(0.0);
    }
}
