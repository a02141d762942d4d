//! The one table of who holds which slot, and the signals that tell of its changes.

use std::cell::RefCell;

use godot::prelude::*;
use karst_ai::{SlotChange, SlotEvent, SlotHolder, SlotTable};
use karst_movement::ObjectId;
use karst_scene::objects::{emit, object_of};

use crate::values::node_variant;

thread_local!(static TABLE: RefCell<SlotTable> = RefCell::default());

/// A user that has left the scene tree loses its slot here.
pub fn user_of(slot: ObjectId) -> Option<ObjectId> {
    let user = TABLE.with_borrow(|table| table.user_of(slot))?;
    if object_of::<Node>(user).is_some_and(|user| user.is_inside_tree()) {
        return Some(user);
    }
    release(slot, user);
    None
}

pub fn slot_of(user: ObjectId) -> Option<ObjectId> {
    TABLE.with_borrow(|table| table.slot_of(user))
}

pub fn hold(holder: SlotHolder, is_in_use: bool) -> bool {
    change(|table| table.hold(holder, is_in_use))
}

pub fn release(slot: ObjectId, user: ObjectId) {
    change(|table| table.release(slot, user));
}

/// This also works when the node that the character acts for has gone.
pub fn release_for_character(slot: ObjectId, character: ObjectId) {
    let holder = TABLE.with_borrow(|table| table.holder_of(slot));
    if let Some(holder) = holder.filter(|holder| holder.character == Some(character)) {
        release(slot, holder.user);
    }
}

/// Signals are deferred, since a change can come while a node is being freed.
fn change<T>(work: impl FnOnce(&mut SlotTable) -> T) -> T {
    let (result, events) = TABLE.with_borrow_mut(|table| (work(table), std::mem::take(&mut table.events)));
    if !events.is_empty() {
        Callable::from_sync_fn("announce_slots", move |_| events.iter().copied().for_each(announce))
            .call_deferred(&[]);
    }
    result
}

fn announce((change, holder): SlotEvent) {
    let signal = match change {
        SlotChange::Claimed => "slot_claimed",
        SlotChange::UseStarted => "slot_use_started",
        SlotChange::UseEnded => "slot_use_ended",
        SlotChange::Released => "slot_released",
    };
    if let Some(object) = object_of::<Object>(holder.object) {
        emit(&object, signal, &[node_variant(Some(holder.slot)), node_variant(Some(holder.user))]);
    }
    let is_of_use = matches!(change, SlotChange::UseStarted | SlotChange::UseEnded);
    if let Some(character) = holder.character.filter(|_| is_of_use).and_then(object_of::<Object>) {
        emit(&character, signal, &[node_variant(Some(holder.slot))]);
    }
}
