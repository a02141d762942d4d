//! Keeps the shared keys of a blackboard in step with its squad.

use super::{Blackboard, BlackboardKey, BlackboardValue};
use crate::squad::{Membership, Squad};

impl Blackboard {
    pub fn squad(&self) -> Option<&Squad> {
        self.membership.as_ref().map(Membership::squad)
    }

    pub fn join(&mut self, squad: Squad) {
        self.membership = Some(Membership::new(squad));
        for key in std::mem::take(&mut self.unshared) {
            self.set(key, self.get(key).clone());
        }
        self.follow_squad();
    }

    /// Takes what others have set since the last call. The squad takes this one's value for a key that it has none for.
    #[inline]
    pub fn follow_squad(&mut self) {
        if self.membership.as_mut().is_some_and(Membership::take_changed) {
            self.read_shared_keys();
        }
    }

    fn read_shared_keys(&mut self) {
        let Some(squad) = self.squad().cloned() else { return };
        for index in 0..self.values.len() {
            let declared = &self.schema.0[index];
            if declared.is_shared {
                let value = squad.value_or(declared, &self.values[index]);
                self.set_locally(BlackboardKey(index), value);
            }
        }
    }

    pub(super) fn share(&mut self, key: BlackboardKey, value: &BlackboardValue) {
        match self.squad() {
            Some(squad) => squad.set_value(&self.schema.0[key.0], value),
            None if self.unshared.contains(&key) => {}
            None => self.unshared.push(key),
        }
    }
}
