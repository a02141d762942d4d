//! What nodes that draw from authored data share.

use std::collections::BTreeMap;

use godot::prelude::*;

use karst_scene::last_error::Failure;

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

pub fn warnings<T>(checked: Result<T, Failure>) -> PackedStringArray {
    checked.err().map(|failure| GString::from(&failure.message)).into_iter().collect()
}
