//! Takes a value out of its node while scripts run, since those may call the node or free it.

use godot::obj::WithBaseField;
use godot::prelude::*;

/// A value that can be taken out of its node for a while.
pub struct Lendable<T> {
    value: Option<T>,
    is_lent: bool,
    /// This counts the replacements, so that a value which comes back does not overwrite a newer one.
    revision: u64,
}

impl<T> Default for Lendable<T> {
    fn default() -> Self {
        Self { value: None, is_lent: false, revision: 0 }
    }
}

impl<T> Lendable<T> {
    /// Returns `None` also while the value is lent.
    pub fn get(&self) -> Option<&T> {
        self.value.as_ref()
    }

    pub fn get_mut(&mut self) -> Option<&mut T> {
        self.value.as_mut()
    }

    pub fn is_lent(&self) -> bool {
        self.is_lent
    }

    pub fn exists(&self) -> bool {
        self.value.is_some() || self.is_lent
    }

    /// This changes with each call of [`Self::set`].
    pub fn revision(&self) -> u64 {
        self.revision
    }

    pub fn take(&mut self) -> Option<T> {
        self.value.take()
    }

    pub fn set(&mut self, value: Option<T>) {
        *self = Self { value, is_lent: false, revision: self.revision + 1 };
    }
}

/// Takes a value out of its node while `work` runs. Returns `None` if there is no value, or the node is gone.
pub fn lend<O: WithBaseField, S, T>(
    owner: &Gd<O>,
    slot: impl Fn(&mut O) -> &mut Lendable<S>,
    work: impl FnOnce(&mut S) -> T,
) -> Option<T> {
    let mut owner = owner.is_instance_valid().then(|| owner.clone())?;
    let (mut value, revision) = {
        let mut node = owner.bind_mut();
        let slot = slot(&mut node);
        let value = slot.value.take()?;
        slot.is_lent = true;
        (value, slot.revision)
    };
    let result = work(&mut value);
    if owner.is_instance_valid() {
        let mut node = owner.bind_mut();
        let slot = slot(&mut node);
        if slot.revision == revision {
            *slot = Lendable { value: Some(value), is_lent: false, revision };
        }
    }
    Some(result)
}
