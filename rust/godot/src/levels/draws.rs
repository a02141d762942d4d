//! What nodes that draw from authored data share.

use std::collections::BTreeMap;

use godot::prelude::*;

use crate::last_error::Failure;

/// Gives a key to draws that have none. Each name has its own count, so one kind of draw never shifts another.
#[derive(Default)]
pub struct Turns {
    run: [i64; 2],
    counts: BTreeMap<String, u64>,
}

impl Turns {
    /// The counts start again when `run` changes.
    pub fn key(&mut self, run: [i64; 2], name: &str, given: &GString) -> String {
        if !given.is_empty() {
            return format!("key {given}");
        } else if run != self.run {
            *self = Self { run, ..Self::default() };
        }
        let count = self.counts.entry(name.into()).or_default();
        *count += 1;
        format!("turn {count}")
    }
}

/// Something that is costly to make, kept for as long as what it is made of stays the same.
pub struct Cached<K, V>(Option<(K, V)>);

impl<K, V> Default for Cached<K, V> {
    fn default() -> Self {
        Self(None)
    }
}

impl<K: PartialEq, V> Cached<K, V> {
    pub fn get(&mut self, key: K, make: impl FnOnce(&K) -> Result<V, Failure>) -> Result<&V, Failure> {
        let kept = match self.0.take() {
            Some(kept) if kept.0 == key => kept,
            _ => make(&key).map(|value| (key, value))?,
        };
        Ok(&self.0.insert(kept).1)
    }
}

pub fn warnings<T>(checked: Result<T, Failure>) -> PackedStringArray {
    checked.err().map(|failure| GString::from(&failure.message)).into_iter().collect()
}
