//! Builds many tiles at once, for a caller who waits.

use std::cmp::Reverse;
use std::sync::Mutex;

use karst_base::{Cancelled, Progress, for_each_parallel, lock};

use super::{Tile, TileLayout};
use crate::Landscape;
use crate::noise::Window;
use crate::raster::Workers;

/// So few tiles are built at a time that the land computed for them is still cached when their turn comes.
const BATCH_SIZE: usize = 16;

/// Calls `build` for each tile, on all threads. A tile reads the land of its square on the level that `level_of` gives.
pub fn build_tiles<T: Send>(
    land: &Landscape,
    layout: &TileLayout,
    tiles: &[Tile],
    level_of: impl Fn(Tile) -> u32,
    progress: &Progress,
    build: impl Fn(Tile, &Progress) -> Result<T, Cancelled> + Sync,
) -> Result<Vec<(Tile, T)>, Cancelled> {
    let uncounted = progress.uncounted();
    let built = Mutex::new(Vec::new());
    let mut tiles = tiles.to_vec();
    tiles.sort_by_key(|tile| (Reverse(tile.level), tile.place.y, tile.place.x));
    for batch in tiles.chunk_by(|a, b| a.level == b.level).flat_map(|level| level.chunks(BATCH_SIZE)) {
        let level = level_of(batch[0]);
        let window = |&tile: &Tile| {
            let [low, high] = layout.corners(tile).map(|corner| corner.as_i64vec2() >> level);
            Window { first: low, size: (high - low).as_usizevec2() + 1 }.grown(1)
        };
        let windows: Vec<_> = batch.iter().map(window).collect();
        land.sampler.prefetch(level, &windows, Workers { threads: land.threads, progress: &uncounted })?;
        for_each_parallel(land.threads, batch.iter(), |&tile| {
            let result = build(tile, &uncounted)?;
            lock(&built).push((tile, result));
            progress.advance(1)
        })?;
    }
    Ok(std::mem::take(&mut lock(&built)))
}
