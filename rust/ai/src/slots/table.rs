//! Who holds which slot. A slot has one user at most, and a user one slot.

use karst_movement::ObjectId;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SlotHolder {
    pub slot: ObjectId,
    pub object: ObjectId,
    pub user: ObjectId,
    /// The node that runs the user's tree, if it is a character.
    pub character: Option<ObjectId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SlotChange {
    Claimed,
    UseStarted,
    UseEnded,
    Released,
}

pub type SlotEvent = (SlotChange, SlotHolder);

#[derive(Default)]
pub struct SlotTable {
    /// Each has whether its user has arrived.
    holders: rustc_hash::FxHashMap<ObjectId, (SlotHolder, bool)>,
    slots_by_user: rustc_hash::FxHashMap<ObjectId, ObjectId>,
    pub events: Vec<SlotEvent>,
}

impl SlotTable {
    pub fn holder_of(&self, slot: ObjectId) -> Option<SlotHolder> {
        self.holders.get(&slot).map(|(holder, _)| *holder)
    }

    pub fn user_of(&self, slot: ObjectId) -> Option<ObjectId> {
        self.holder_of(slot).map(|holder| holder.user)
    }

    pub fn slot_of(&self, user: ObjectId) -> Option<ObjectId> {
        self.slots_by_user.get(&user).copied()
    }

    /// Returns whether the user holds the slot now. It then gives up any other.
    pub fn hold(&mut self, holder: SlotHolder, is_in_use: bool) -> bool {
        match self.user_of(holder.slot) {
            Some(user) if user != holder.user => return false,
            Some(_) => {}
            None => {
                if let Some(other) = self.slot_of(holder.user) {
                    self.release(other, holder.user);
                }
                self.slots_by_user.insert(holder.user, holder.slot);
                self.events.push((SlotChange::Claimed, holder));
            }
        }
        let was_in_use =
            self.holders.insert(holder.slot, (holder, is_in_use)).is_some_and(|(_, was_in_use)| was_in_use);
        if was_in_use != is_in_use {
            self.events.push((if is_in_use { SlotChange::UseStarted } else { SlotChange::UseEnded }, holder));
        }
        true
    }

    /// It does nothing if another holds the slot.
    pub fn release(&mut self, slot: ObjectId, user: ObjectId) {
        if self.user_of(slot) == Some(user)
            && let Some((holder, was_in_use)) = self.holders.remove(&slot)
        {
            self.slots_by_user.remove(&user);
            self.events.extend(was_in_use.then_some((SlotChange::UseEnded, holder)));
            self.events.push((SlotChange::Released, holder));
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn the_events_never_give_a_slot_two_users_or_a_user_two_slots(
            calls in prop::collection::vec((0..3_i64, 0..4_i64, 0..3_u8), 0..60),
        ) {
            let mut table = SlotTable::default();
            for (slot, user, call) in calls {
                let holder = SlotHolder { slot: ObjectId(slot), object: ObjectId(9), user: ObjectId(user), character: None };
                if call == 2 {
                    table.release(holder.slot, holder.user);
                } else {
                    prop_assert_eq!(table.hold(holder, call == 1), table.user_of(holder.slot) == Some(holder.user));
                }
            }
            let mut held: Vec<(SlotHolder, bool)> = Vec::new();
            for &(change, holder) in &table.events {
                let index = held.iter().position(|(other, _)| other.slot == holder.slot || other.user == holder.user);
                let expected = (change != SlotChange::Claimed).then_some((holder, change == SlotChange::UseEnded));
                prop_assert_eq!(index.map(|index| held.remove(index)), expected);
                held.extend((change != SlotChange::Released).then_some((holder, change == SlotChange::UseStarted)));
            }
            prop_assert!(held.iter().all(|(holder, _)| table.slot_of(holder.user) == Some(holder.slot)));
        }
    }
}
