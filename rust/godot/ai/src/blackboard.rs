//! The `KarstBlackboard` object.

use std::cell::RefCell;
use std::rc::Rc;

use godot::global::Error;
use godot::prelude::*;
use karst_ai::Blackboard;
use karst_scene::last_error::{Failure, LastError};
use karst_scene::objects::emit;
use karst_scene::threads::{self, Guarded, threads};

use crate::values::{from_variant, to_variant};

/// One character's values for the keys of its behaviour tree.
///
/// The tree declares each key and its type. Keys can also be used as properties: `blackboard.alarm = true`.
#[derive(GodotClass)]
#[class(no_init, tool)]
pub struct KarstBlackboard {
    board: Rc<RefCell<Blackboard>>,
    /// The node of its character.
    owner: InstanceId,
    last_error: LastError,
    base: Base<RefCounted>,
}

impl Guarded for KarstBlackboard {
    fn last_error(&self) -> Option<&LastError> {
        Some(&self.last_error)
    }

    fn guarded_node(&self) -> Option<Gd<Node>> {
        Gd::try_from_instance_id(self.owner).ok()
    }
}

#[godot_api]
impl IRefCounted for KarstBlackboard {
    fn on_get(&self, key: StringName) -> Option<Variant> {
        self.has_key(&key).then(|| self.get_value(key))
    }

    #[func(gd_self)]
    fn on_set(this: Gd<Self>, key: StringName, value: Variant) -> bool {
        let is_key = this.bind().has_key(&key);
        if is_key {
            Self::set_value(this, key, value);
        }
        is_key
    }
}

#[threads(group)]
#[godot_api]
impl KarstBlackboard {
    /// A key has a new value: at once if a script set it, and after the character's turn if its tree, its senses or its squad did.
    #[signal]
    fn value_changed(key: StringName, value: Variant);

    /// The value of a key. Null if that is not set, or there is no such key.
    #[func]
    pub fn get_value(&self, key: StringName) -> Variant {
        read_key(&self.board, &key).unwrap_or_else(|failure| {
            self.last_error.report("KarstBlackboard", failure);
            Variant::nil()
        })
    }

    /// Sets a key that the tree declares, to a value of the declared type. Null clears it.
    #[func(gd_self)]
    pub fn set_value(this: Gd<Self>, key: StringName, value: Variant) -> Error {
        let written = write_key(&this.bind().board, &key, &value);
        if let Err(failure) = written {
            return this.bind().last_error.report("KarstBlackboard", failure);
        }
        Self::emit_changes(&this);
        Error::OK
    }

    /// The names of all keys, the built-in ones first.
    #[func]
    fn get_keys(&self) -> PackedStringArray {
        self.board.borrow().entries().map(|(name, _)| GString::from(name)).collect()
    }

    /// The last key or value that it could not use, and why.
    #[threads(any)]
    #[func]
    fn get_last_error(&self) -> GString {
        self.last_error.get()
    }
}

impl KarstBlackboard {
    /// A thread that may not look is told yes, so that its next step is refused with the reason.
    fn has_key(&self, key: &StringName) -> bool {
        if !threads::is_main() && threads::is_off_limits(self, true) {
            return *key != "script";
        }
        self.board.borrow().get_named(&key.to_string()).is_ok()
    }

    pub fn new(board: &Rc<RefCell<Blackboard>>, owner: InstanceId) -> Gd<Self> {
        board.borrow_mut().listen();
        Gd::from_init_fn(|base| Self {
            board: Rc::clone(board),
            owner,
            last_error: LastError::default(),
            base,
        })
    }

    /// Emits only the changes so far, so that a handler which sets a key each time cannot keep it going.
    pub fn emit_changes(this: &Gd<Self>) {
        let board = Rc::clone(&this.bind().board);
        let count = board.borrow().change_count();
        for _ in 0..count {
            let change = board
                .borrow_mut()
                .take_change()
                .map(|(key, value)| [StringName::from(key).to_variant(), to_variant(value)]);
            if let Some(arguments) = change {
                emit(this, "value_changed", &arguments);
            }
        }
    }
}

pub fn read_key(board: &RefCell<Blackboard>, key: &StringName) -> Result<Variant, Failure> {
    board.borrow_mut().follow_squad();
    let value = board.borrow().get_named(&key.to_string()).map(to_variant);
    value.map_err(|cause| Failure::new(Error::ERR_DOES_NOT_EXIST, cause))
}

pub fn write_key(board: &RefCell<Blackboard>, key: &StringName, value: &Variant) -> Result<(), Failure> {
    let set =
        |value| board.borrow_mut().set_named(&key.to_string(), value).map_err(|cause| cause.to_string());
    from_variant(value).and_then(set).map_err(|cause| Failure::new(Error::ERR_INVALID_PARAMETER, cause))
}
