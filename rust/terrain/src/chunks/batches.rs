//! Many tiles at once, for a caller who waits.

use glam::I64Vec2;
use karst_base::{Cancelled, Progress, for_each_parallel, lock};

use super::{Layout, Tile};
use crate::Landscape;
use crate::noise::Window;
use crate::raster::Workers;

impl Landscape {
    /// Does `make` for many tiles on all threads. Each reads the land of its square on the level that `level_of` gives.
    pub fn for_tiles<T: Send>(
        &self,
        layout: &Layout,
        tiles: &[Tile],
        level_of: impl Fn(Tile) -> u32,
        progress: &Progress,
        make: impl Fn(Tile, &Progress) -> Result<T, Cancelled> + Sync,
    ) -> Result<Vec<(Tile, T)>, Cancelled> {
        let (quiet, made) = (progress.silenced(), std::sync::Mutex::new(Vec::new()));
        let mut tiles = tiles.to_vec();
        tiles.sort_by_key(|tile| (std::cmp::Reverse(tile.level), tile.place.y, tile.place.x));
        // So few at a time that the land worked out for them is still kept when their turn comes.
        for batch in tiles.chunk_by(|a, b| a.level == b.level).flat_map(|level| level.chunks(16)) {
            if let Some(world) = self.world() {
                let level = level_of(batch[0]);
                let window = |&tile: &Tile| {
                    let [low, high]: [I64Vec2; 2] =
                        layout.corners(tile).map(|corner| corner.as_i64vec2() >> level);
                    Window { first: low, size: (high - low).as_usizevec2() + 1 }.grown(1)
                };
                world.prepare(
                    level,
                    batch.iter().map(window),
                    Workers { threads: self.threads, progress: &quiet },
                )?;
            }
            for_each_parallel(self.threads, batch.iter(), |&tile| {
                let result = make(tile, &quiet)?;
                lock(&made).push((tile, result));
                progress.advance(1)
            })?;
        }
        Ok(std::mem::take(&mut lock(&made)))
    }
}
