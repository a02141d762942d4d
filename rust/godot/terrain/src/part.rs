//! Lets a part of a node call the engine without holding a borrow of the node.
//!
//! Adding or freeing a child runs scripts, and those may call the node or free it.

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

pub trait PartOwner: WithBaseField + Inherits<Node3D> + Inherits<Object> {}

impl<O: WithBaseField + Inherits<Node3D> + Inherits<Object>> PartOwner for O {}

/// A handle to one part of a node. Each part adds its own methods to this type.
pub struct Part<'a, O: PartOwner, P> {
    pub owner: &'a Gd<O>,
    pub select: fn(&mut O) -> &mut P,
}

impl<O: PartOwner, P: 'static> Part<'_, O, P> {
    /// Returns `None` once the node has been freed.
    pub fn node(&self) -> Option<Gd<Node3D>> {
        self.owner.is_instance_valid().then(|| self.owner.clone().upcast())
    }

    /// Borrows the part. `work` must not run scripts.
    pub fn with<T>(&self, work: impl FnOnce(&mut P) -> T) -> Option<T> {
        self.owner.is_instance_valid().then(|| work((self.select)(&mut self.owner.clone().bind_mut())))
    }

    /// Takes a value out of the part, so that `work` may run scripts.
    pub fn lend<S, T>(
        &self,
        slot: fn(&mut P) -> &mut Lendable<S>,
        work: impl FnOnce(&mut S) -> T,
    ) -> Option<T> {
        lend(self.owner, |owner| slot((self.select)(owner)), work)
    }
}
