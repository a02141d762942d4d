//! Lets a part of a node call the engine without holding a borrow of the node.
//!
//! Adding or freeing a child runs scripts, and those may call the node or free it.

use godot::obj::WithBaseField;
use godot::prelude::*;
use karst_scene::lendable::{Lendable, lend};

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
