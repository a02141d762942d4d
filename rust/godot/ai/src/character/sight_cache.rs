//! Keeps a character's last rays of sight, for when none can be cast.
//!
//! With physics on its own thread, the engine answers rays only in a physics frame.

use std::cell::{Cell, RefCell};

use godot::classes::Engine;
use godot::prelude::*;
use karst_ai::Occluder;
use karst_movement::ObjectId;
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct SightCache {
    /// What was in the way of each target, since the last turn began.
    occluders: RefCell<FxHashMap<ObjectId, Option<Occluder>>>,
    /// Scripts have asked about these outside a physics frame. The next turn looks at them.
    wanted: RefCell<Vec<ObjectId>>,
    has_missed: Cell<bool>,
}

impl SightCache {
    /// Returns the result of `cast` where rays can be cast, and else its last result for this target.
    pub fn occluder(
        &self,
        target: Option<ObjectId>,
        cast: impl FnOnce() -> Option<Occluder>,
    ) -> Option<Occluder> {
        let Some(target) = target.filter(|_| karst_scene::physics::is_threaded()) else { return cast() };
        if Engine::singleton().is_in_physics_frame() {
            let occluder = cast();
            self.occluders.borrow_mut().insert(target, occluder);
            return occluder;
        }
        if !self.wanted.borrow().contains(&target) {
            self.wanted.borrow_mut().push(target);
        }
        let known = self.occluders.borrow().get(&target).copied();
        self.has_missed.set(known.is_none());
        known.flatten()
    }

    /// Returns whether the last question had no answer in the cache.
    pub fn take_miss(&self) -> bool {
        self.has_missed.take()
    }

    /// Forgets the old rays, and returns whom to look at besides its own targets.
    pub fn begin_turn(&self) -> Vec<ObjectId> {
        self.occluders.borrow_mut().clear();
        self.wanted.take()
    }
}
