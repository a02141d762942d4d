//! A cache of tiles that threads share, and that forgets the least recently used.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use glam::I64Vec2;
use karst_base::{Cancelled, lock};
use lru::LruCache;
use rustc_hash::FxBuildHasher;

use crate::change::ChangedArea;
use crate::channels::Channels;
use crate::noise::Window;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TileKey {
    /// How many steps of the cache's owner, such as layers, the tile has been through.
    pub step: usize,
    pub level: u32,
    /// The tile's column and row on its lattice.
    pub place: I64Vec2,
}

#[derive(Clone)]
struct Entry {
    /// The cells of its level that the tile covers.
    window: Window,
    /// The thread that computes a tile holds this lock, so no tile is computed twice.
    tile: Arc<Mutex<Option<Channels>>>,
}

pub struct TileCache {
    entries: Mutex<LruCache<TileKey, Entry, FxBuildHasher>>,
    largest_tile_bytes: AtomicUsize,
}

impl TileCache {
    pub fn new(capacity: usize) -> Self {
        let capacity = NonZeroUsize::new(capacity).unwrap_or(NonZeroUsize::MIN);
        Self {
            entries: Mutex::new(LruCache::with_hasher(capacity, FxBuildHasher)),
            largest_tile_bytes: AtomicUsize::new(0),
        }
    }

    pub fn resize(&self, capacity: usize) {
        lock(&self.entries).resize(NonZeroUsize::new(capacity).unwrap_or(NonZeroUsize::MIN));
    }

    pub fn memory_bytes(&self) -> usize {
        lock(&self.entries).len() * self.largest_tile_bytes.load(Relaxed)
    }

    /// A tile that is still being computed counts too.
    pub fn contains(&self, key: TileKey) -> bool {
        lock(&self.entries).contains(&key)
    }

    /// Returns a finished tile, and neither computes one nor waits for one.
    pub fn try_get(&self, key: TileKey) -> Option<Channels> {
        lock(&self.entries).get(&key)?.tile.try_lock().ok()?.clone()
    }

    /// `compute` may ask only for tiles of an earlier step or a coarser level. Anything else could deadlock.
    pub fn get_or_compute(
        &self,
        key: TileKey,
        window: Window,
        compute: impl FnOnce() -> Result<Channels, Cancelled>,
    ) -> Result<Channels, Cancelled> {
        let entry = self.entry(key, window);
        let mut tile = lock(&entry.tile);
        if let Some(tile) = &*tile {
            return Ok(tile.clone());
        }
        let computed = compute()?;
        self.largest_tile_bytes.fetch_max(computed.memory_bytes(), Relaxed);
        Ok(tile.insert(computed).clone())
    }

    /// Makes a cache that shares the tiles of some steps with this one. Readers of this one are not disturbed.
    pub fn fork(&self, keeps_step: impl Fn(usize) -> bool) -> Self {
        let entries = lock(&self.entries);
        let mut kept = LruCache::with_hasher(entries.cap(), FxBuildHasher);
        for (key, entry) in entries.iter().rev().filter(|(key, _)| keeps_step(key.step)) {
            kept.put(*key, entry.clone());
        }
        Self { entries: Mutex::new(kept), largest_tile_bytes: self.largest_tile_bytes.load(Relaxed).into() }
    }

    /// Drops the tiles of a step that reach into a changed area, on every level.
    pub fn invalidate(&self, step: usize, area: &ChangedArea) {
        let mut entries = lock(&self.entries);
        let is_stale = |key: &TileKey, entry: &Entry| {
            let corners =
                [entry.window.first, entry.window.last()].map(|cell| (cell << key.level).as_dvec2());
            key.step == step && area.touches(corners, key.level)
        };
        let stale: Vec<_> =
            entries.iter().filter(|(key, entry)| is_stale(key, entry)).map(|(key, _)| *key).collect();
        for key in stale {
            entries.pop(&key);
        }
    }

    fn entry(&self, key: TileKey, window: Window) -> Entry {
        let mut entries = lock(&self.entries);
        if let Some(entry) = entries.get(&key) {
            return entry.clone();
        }
        let entry = Entry { window, tile: Arc::default() };
        let evicted = entries.push(key, entry.clone());
        // The evicted tile is freed after the lock is released, so that no other thread waits for that.
        drop(entries);
        drop(evicted);
        entry
    }
}

#[cfg(test)]
mod tests {
    use glam::{DVec2, USizeVec2};

    use super::*;
    use crate::Raster;

    fn key(step: usize, level: u32, column: i64) -> TileKey {
        TileKey { step, level, place: I64Vec2::new(column, 0) }
    }

    fn fill(cache: &TileCache, key: TileKey) {
        let window = Window { first: key.place * 100, size: USizeVec2::splat(101) };
        cache.get_or_compute(key, window, || Ok(Raster::filled(window.size, 0.0).into())).unwrap();
    }

    #[test]
    fn a_fork_drops_a_rectangle_on_each_level_and_leaves_the_original_whole() {
        let cache = TileCache::new(64);
        let keys: Vec<_> = (0..3)
            .flat_map(|step| (0..8).map(move |index| key(step, index / 4, i64::from(index % 4))))
            .collect();
        keys.iter().for_each(|&key| fill(&cache, key));
        let fork = cache.fork(|step| step < 2);
        let rectangles = vec![[DVec2::new(240.0, 40.0), DVec2::new(260.0, 60.0)]];
        fork.invalidate(1, &ChangedArea { rectangles, ..ChangedArea::default() });
        for key in keys {
            let is_touched = key == self::key(1, 0, 2) || key == self::key(1, 1, 1);
            assert_eq!(fork.try_get(key).is_some(), key.step < 2 && !is_touched);
            assert!(cache.try_get(key).is_some());
        }
    }

    #[test]
    fn the_least_recently_used_tile_goes_first() {
        let cache = TileCache::new(2);
        [0, 1, 0, 2].into_iter().for_each(|column| fill(&cache, key(0, 0, column)));
        assert_eq!([0, 1, 2].map(|column| cache.contains(key(0, 0, column))), [true, false, true]);
    }
}
