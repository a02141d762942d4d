//! Tiles that have been worked out, up to a fixed number of them.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use glam::I64Vec2;
use karst_base::{Cancelled, lock};
use rustc_hash::FxHashMap;

use crate::layers::Stage;

/// How far through the layers it is, its level, and its place on that level's lattice.
pub type Key = (usize, u32, I64Vec2);
/// Whoever works a tile out holds its lock, so that nobody does so twice.
type Slot = Arc<Mutex<Option<Arc<Stage>>>>;

#[derive(Default)]
struct Entries {
    /// With the time at which each was last used.
    by_key: FxHashMap<Key, (Slot, u64)>,
    clock: u64,
}

pub struct Cache {
    entries: Mutex<Entries>,
    capacity: usize,
    /// Of the largest tile.
    tile_bytes: AtomicUsize,
}

impl Cache {
    pub fn new(capacity: usize) -> Self {
        Self { entries: Mutex::default(), capacity, tile_bytes: AtomicUsize::new(0) }
    }

    pub fn bytes(&self) -> usize {
        lock(&self.entries).by_key.len() * self.tile_bytes.load(Relaxed)
    }

    /// Whether it is there or on its way.
    pub fn has(&self, key: Key) -> bool {
        lock(&self.entries).by_key.contains_key(&key)
    }

    /// `make` may ask for tiles that are less far or of a coarser level, and for no others.
    pub fn get(
        &self,
        key: Key,
        make: impl FnOnce() -> Result<Stage, Cancelled>,
    ) -> Result<Arc<Stage>, Cancelled> {
        let slot = self.slot(key);
        let mut tile = lock(&slot);
        Ok(Arc::clone(match &mut *tile {
            Some(tile) => tile,
            empty => {
                let tile = empty.insert(Arc::new(make()?));
                let rasters = if tile.maps.is_some() { 3 } else { 1 };
                self.tile_bytes.fetch_max(rasters * size_of_val(&*tile.heights.values), Relaxed);
                tile
            }
        }))
    }

    /// Makes room by dropping what has gone unused for longest.
    fn slot(&self, key: Key) -> Slot {
        let mut entries = lock(&self.entries);
        let Entries { by_key, clock } = &mut *entries;
        *clock += 1;
        let entry = by_key.entry(key).or_default();
        entry.1 = *clock;
        let slot = Arc::clone(&entry.0);
        if by_key.len() > self.capacity {
            let oldest = by_key.iter().min_by_key(|(_, (_, used_at))| *used_at).map(|(key, _)| *key);
            let dropped = oldest.and_then(|key| by_key.remove(&key));
            // Freeing takes a moment, for which nobody should have to wait.
            drop((entries, dropped));
        }
        slot
    }
}
