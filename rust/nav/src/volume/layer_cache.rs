//! Values that are computed for a mask of navigation layers when a query first needs them.

use std::sync::OnceLock;

/// A list that only grows while it is shared, so that queries on any thread can borrow its values. A game has
/// few kinds of agent, so it stays short.
#[derive(Clone)]
pub(super) struct LayerCache<T>(OnceLock<Box<Entry<T>>>);

#[derive(Clone)]
struct Entry<T> {
    layers: u32,
    value: T,
    rest: LayerCache<T>,
}

impl<T> Default for LayerCache<T> {
    fn default() -> Self {
        Self(OnceLock::new())
    }
}

impl<T> LayerCache<T> {
    /// No lock is held during `compute`, because it may wait for the thread pool.
    pub fn get_or_compute(&self, layers: u32, compute: impl Fn() -> T) -> &T {
        let mut list = self;
        loop {
            match list.0.get() {
                Some(entry) if entry.layers == layers => return &entry.value,
                Some(entry) => list = &entry.rest,
                // If another thread has taken this place meanwhile, the loop goes on from its entry.
                None => _ = list.0.set(Box::new(Entry { layers, value: compute(), rest: Self::default() })),
            }
        }
    }

    pub fn for_each_mut(&mut self, mut visit: impl FnMut(&mut T)) {
        let mut list = self;
        while let Some(entry) = list.0.get_mut() {
            visit(&mut entry.value);
            list = &mut entry.rest;
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.get().is_none()
    }

    pub fn clear(&mut self) {
        self.0.take();
    }
}
