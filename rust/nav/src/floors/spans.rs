//! The free cells of a walking grid as runs in each column, which are worked out a tile at a time on first use.

use std::ops::Range;
use std::sync::atomic::{AtomicU16, Ordering};
use std::sync::{Arc, OnceLock};

use glam::IVec3;

use crate::Octree;
use crate::octree::{FULL_BRICK, cells_between, word_and_bit};

#[derive(Clone, Copy)]
pub(super) struct Neighbors {
    /// It has a bit for each step of `AROUND` that leads to no floor.
    pub missing: u8,
    /// Whether all the others have the same layers as this span.
    pub are_level: bool,
}

/// The free cells over one floor in one column. It is kept small, because walks are bound by the cache.
pub(crate) struct Span {
    pub lowest: i16,
    pub highest: i16,
    /// This is 0 until the neighbours are known.
    packed_neighbors: AtomicU16,
}

impl Span {
    #[inline(always)]
    pub(super) fn neighbors(&self, find: impl FnOnce() -> Neighbors) -> Neighbors {
        const KNOWN: u16 = 1 << 8;
        const LEVEL: u16 = 1 << 9;
        let mut bits = self.packed_neighbors.load(Ordering::Relaxed);
        if bits == 0 {
            let found = find();
            bits = u16::from(found.missing) | KNOWN | if found.are_level { LEVEL } else { 0 };
            self.packed_neighbors.store(bits, Ordering::Relaxed);
        }
        Neighbors { missing: bits as u8, are_level: bits & LEVEL != 0 }
    }
}

/// What the colliders have said about a span.
#[derive(Clone, Default)]
pub(super) struct Measurements {
    /// The height of the floor in the middle of the column, in metres above the span's bottom.
    pub floor: OnceLock<f32>,
    /// Bit `z * 8 + x` is set for each patch of the column that is safe to stand on.
    pub safe_patches: OnceLock<u64>,
}

/// The spans of 8×8 columns.
struct Tile {
    /// The spans of column `z * 8 + x` begin at this index, from the lowest up.
    starts: [u32; 65],
    spans: Vec<Span>,
    /// These are in the order of the spans.
    measurements: OnceLock<Vec<Measurements>>,
}

impl Tile {
    fn new(tree: &Octree, block: IVec3) -> Self {
        let blocks = cells_between(block.with_y(0), block.with_y((tree.size().y - 1) >> 3));
        let bricks: Vec<_> = blocks
            .map(|block| (block.y, tree.brick(block)))
            .filter(|(_, brick)| *brick != FULL_BRICK)
            .collect();
        let mut tile = Self { starts: [0; 65], spans: Vec::with_capacity(64), measurements: OnceLock::new() };
        for column in 0..64 {
            let first = tile.spans.len();
            for (block_y, brick) in &bricks {
                for y in block_y * 8..block_y * 8 + 8 {
                    let (word, bit) = word_and_bit(IVec3::new(column & 7, y, column >> 3));
                    if brick[word] & bit != 0 {
                        continue;
                    }
                    let layer = y as i16;
                    match tile.spans[first..].last_mut() {
                        Some(span) if span.highest + 1 == layer => span.highest = layer,
                        _ => tile.spans.push(Span {
                            lowest: layer,
                            highest: layer,
                            packed_neighbors: AtomicU16::new(0),
                        }),
                    }
                }
            }
            tile.starts[column as usize + 1] = tile.spans.len() as u32;
        }
        tile
    }
}

/// A grid that is never asked allocates nothing.
#[derive(Clone, Default)]
pub(crate) struct SpanCache {
    tiles: OnceLock<Vec<OnceLock<Arc<Tile>>>>,
}

fn tile_counts(tree: &Octree) -> IVec3 {
    (tree.size() + 7) >> 3
}

impl SpanCache {
    /// Returns the spans of the column that holds `cell`. Outside the box there are none.
    #[inline(always)]
    pub fn column(&self, tree: &Octree, cell: IVec3) -> &[Span] {
        if !tree.contains(cell.with_y(0)) {
            return &[];
        }
        let (tile, indices) = self.locate(tree, cell);
        &tile.spans[indices]
    }

    /// `cell` must be the lowest of a span.
    pub(super) fn measurements(&self, tree: &Octree, cell: IVec3) -> &Measurements {
        let (tile, indices) = self.locate(tree, cell);
        let below = tile.spans[indices.clone()].partition_point(|span| i32::from(span.lowest) < cell.y);
        &tile.measurements.get_or_init(|| vec![Measurements::default(); tile.spans.len()])
            [indices.start + below]
    }

    #[inline(always)]
    fn locate(&self, tree: &Octree, cell: IVec3) -> (&Tile, Range<usize>) {
        let counts = tile_counts(tree);
        let tiles = self.tiles.get_or_init(|| vec![OnceLock::new(); (counts.x * counts.z) as usize]);
        let block: IVec3 = cell >> 3;
        let tile =
            tiles[(block.z * counts.x + block.x) as usize].get_or_init(|| Arc::new(Tile::new(tree, block)));
        let column = ((cell.z & 7) * 8 + (cell.x & 7)) as usize;
        (tile, tile.starts[column] as usize..tile.starts[column + 1] as usize)
    }

    /// A span's safe patches depend on its neighbours, so the columns around the changed cells go too.
    pub fn invalidate(&mut self, tree: &Octree, low: IVec3, high: IVec3) {
        let Some(tiles) = self.tiles.get_mut() else { return };
        let counts = tile_counts(tree);
        let [first, last] =
            [low - 1, high + 1].map(|cell| (cell >> 3_i32).clamp(IVec3::ZERO, counts - 1).with_y(0));
        for block in cells_between(first, last) {
            tiles[(block.z * counts.x + block.x) as usize].take();
        }
    }

    pub fn memory_bytes(&self) -> usize {
        let tile_bytes = |tile: &Arc<Tile>| {
            size_of::<Tile>()
                + tile.spans.capacity() * size_of::<Span>()
                + tile.measurements.get().map_or(0, |all| size_of_val(all.as_slice()))
        };
        let slots = self.tiles.get().into_iter().flatten();
        slots.map(|slot| size_of_val(slot) + slot.get().map_or(0, tile_bytes)).sum()
    }
}
