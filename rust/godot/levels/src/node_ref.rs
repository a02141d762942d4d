//! A weak reference to a node.

use std::marker::PhantomData;

use godot::prelude::*;
use karst_base::SettingError;
use karst_scene::threads::check_access;

/// Refers to a node that someone else owns and may free at any time.
///
/// Cloning or comparing a `Gd` panics once its node has been freed, so a `Gd` of such a node must not be stored
/// or held across a call into a script. This type can always be copied and compared.
pub struct NodeRef<T>(InstanceId, PhantomData<fn() -> T>);

impl<T: Inherits<Node>> NodeRef<T> {
    pub fn new(node: &Gd<T>) -> Self {
        Self(node.instance_id(), PhantomData)
    }

    pub fn is_alive(&self) -> bool {
        self.0.lookup_validity()
    }

    pub fn get(&self) -> Option<Gd<T>> {
        Gd::try_from_instance_id(self.0).ok()
    }

    /// Returns the node if it is alive and this thread may use it. An error names `property`.
    pub fn access(&self, property: &str) -> Result<Gd<T>, SettingError> {
        let node = self.get().ok_or_else(|| SettingError(format!("{property} has been freed")))?;
        check_access(&node.clone().upcast::<Node>(), property)?;
        Ok(node)
    }
}

// Deriving these would require the node's class to implement them too.
impl<T> Clone for NodeRef<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for NodeRef<T> {}

impl<T> PartialEq for NodeRef<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}
