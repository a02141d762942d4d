//! Tiles that have been worked out, up to a fixed amount of memory.

use std::sync::{Arc, Mutex};

use glam::I64Vec2;
use karst_base::{Cancelled, lock};
use rustc_hash::FxHashMap;

use crate::layers::Stage;

/// How far through the layers it is, its level, and its place on that level's lattice.
pub type Key = (usize, u32, I64Vec2);
/// Whoever works a tile out holds its lock, so that nobody does so twice.
type Slot = Arc<Mutex<Option<Arc<Stage>>>>;

struct Entry {
    slot: Slot,
    used_at: u64,
    bytes: usize,
}

#[derive(Default)]
struct Entries {
    by_key: FxHashMap<Key, Entry>,
    clock: u64,
    bytes: usize,
}

pub struct Cache {
    entries: Mutex<Entries>,
    max_bytes: usize,
}

impl Cache {
    pub fn new(max_bytes: usize) -> Self {
        Self { entries: Mutex::default(), max_bytes }
    }

    pub fn bytes(&self) -> usize {
        lock(&self.entries).bytes
    }

    /// `make` may ask for tiles that are less far or of a coarser level, and for no others. It takes about `bytes`.
    pub fn get(
        &self,
        key: Key,
        bytes: usize,
        make: impl FnOnce() -> Result<Stage, Cancelled>,
    ) -> Result<Arc<Stage>, Cancelled> {
        let slot = self.slot(key, bytes);
        let mut tile = lock(&slot);
        Ok(Arc::clone(match &mut *tile {
            Some(tile) => tile,
            empty => empty.insert(Arc::new(make()?)),
        }))
    }

    /// Makes room by dropping what has gone unused for longest.
    fn slot(&self, key: Key, bytes: usize) -> Slot {
        let Entries { by_key, clock, bytes: total } = &mut *lock(&self.entries);
        *clock += 1;
        let entry = by_key.entry(key).or_insert_with(|| {
            *total += bytes;
            Entry { slot: Slot::default(), used_at: 0, bytes }
        });
        entry.used_at = *clock;
        let slot = Arc::clone(&entry.slot);
        while *total > self.max_bytes {
            let oldest = by_key.iter().min_by_key(|(_, entry)| entry.used_at).map(|(key, _)| *key);
            *total -= oldest.and_then(|key| by_key.remove(&key)).map_or(*total, |entry| entry.bytes);
        }
        slot
    }
}
