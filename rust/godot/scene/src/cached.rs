//! Keeping the last result of a costly step.

use crate::last_error::Failure;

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
