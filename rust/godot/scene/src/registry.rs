//! Finds the nodes that offer a trait, without naming their classes.

use std::collections::BTreeMap;
use std::sync::RwLock;

use godot::prelude::*;

use crate::objects::{members, world_of};

/// Wraps a node as the trait, or gives `None` for a node of another class.
pub type Cast<T> = fn(Gd<Node>) -> Option<Box<T>>;

/// The classes that offer the trait `T`. Each area adds its own when the library loads.
pub struct Registry<T: ?Sized>(RwLock<BTreeMap<&'static str, Cast<T>>>);

impl<T: ?Sized> Registry<T> {
    pub const fn empty() -> Self {
        Self(RwLock::new(BTreeMap::new()))
    }

    /// Every node of the class must be in `group` while it is in the scene tree.
    pub fn add(&self, group: &'static str, cast: Cast<T>) {
        self.0.write().expect("no writer panics").insert(group, cast);
    }

    pub fn cast(&self, node: &Gd<Node>) -> Option<Box<T>> {
        self.0.read().expect("no writer panics").values().find_map(|cast| cast(node.clone()))
    }

    /// All in the scene tree.
    pub fn all(&self) -> Vec<Box<T>> {
        self.matching(|_| true)
    }

    /// All in the `World3D` that has this id.
    pub fn in_world(&self, world: Option<InstanceId>) -> Vec<Box<T>> {
        self.matching(|node| world_of(node) == world)
    }

    fn matching(&self, is_wanted: impl Fn(&Gd<Node>) -> bool) -> Vec<Box<T>> {
        let mut found = Vec::new();
        for (group, cast) in self.0.read().expect("no writer panics").iter() {
            found.extend(members::<Node>(group).into_iter().filter(&is_wanted).filter_map(cast));
        }
        found
    }
}
