//! What has been done to the land by hand: height changes, holes, paint, and scattered things that were added or removed.
//!
//! Edits are sparse tiles in world cells. A clone shares them, so each snapshot of the land can have its own for free.

mod brush;
mod erosion;
mod file;
mod instances;
mod paint;
mod stroke;
mod tile;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use glam::{I64Vec2, USizeVec2};
use karst_base::SettingError;
use rpds::RedBlackTreeMapSync;

pub use self::brush::{Brush, BrushTool, MAX_BRUSH_CELLS};
pub use self::file::EditsFileError;
pub use self::paint::PaintKind;
use self::tile::{EditTile, SIDE, TileKey, corners, first_cell, key_of};
use crate::Raster;
use crate::change::CellRect;

/// So many tiles of heights take 560 MB.
const MAX_TILES: usize = 1 << 17;
/// A reader that is more changes behind than this has to compare all tiles.
const HISTORY_LENGTH: usize = 64;

/// What a reader cares about, or what a change has touched.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct EditKinds {
    /// Heights and holes.
    pub ground: bool,
    pub instances: bool,
    /// Which surfaces and biomes lie where.
    pub cover: bool,
}

impl EditKinds {
    pub const GROUND: Self = Self { ground: true, instances: false, cover: false };

    pub const fn with_cover(self) -> Self {
        Self { cover: true, ..self }
    }

    fn overlaps(self, other: Self) -> bool {
        self.ground && other.ground || self.instances && other.instances || self.cover && other.cover
    }

    fn joined(self, other: Self) -> Self {
        Self {
            ground: self.ground || other.ground,
            instances: self.instances || other.instances,
            cover: self.cover || other.cover,
        }
    }
}

#[derive(Clone)]
struct Entry {
    /// A tile that has become empty stays, so that peers learn of that.
    tile: Arc<EditTile>,
    revision: u64,
}

#[derive(Clone, Copy)]
struct Change {
    state_before: u64,
    cells: CellRect,
    kinds: EditKinds,
}

#[derive(Clone, Default)]
pub struct Edits {
    tiles: RedBlackTreeMapSync<TileKey, Entry>,
    /// The size of the cells that they were made for.
    cell_size: f32,
    revision: u64,
    /// Two values with the same state hold the same tiles.
    state: u64,
    history: Arc<Vec<Change>>,
    filled_tiles: usize,
    tiles_with_holes: usize,
    /// No vertex has ever been moved further than this.
    largest_rise: f32,
}

impl Edits {
    /// Grows with each change.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    pub fn is_empty(&self) -> bool {
        self.filled_tiles == 0
    }

    pub fn is_same_state(&self, other: &Self) -> bool {
        self.state == other.state
    }

    pub fn has_holes(&self) -> bool {
        self.tiles_with_holes > 0
    }

    pub fn memory_bytes(&self) -> usize {
        self.tiles.values().map(|entry| entry.tile.memory_bytes()).sum()
    }

    pub(crate) fn largest_rise(&self) -> f32 {
        self.largest_rise
    }

    pub fn check_cell_size(&self, cell_size: f32) -> Result<(), SettingError> {
        if self.is_empty() || self.cell_size == cell_size {
            return Ok(());
        }
        Err(SettingError(format!(
            "the edits were made for a cell_size of {}, not {cell_size}",
            self.cell_size
        )))
    }

    fn tile(&self, key: TileKey) -> Option<&EditTile> {
        self.tiles.get(&key).map(|entry| &*entry.tile)
    }

    /// Lists the tiles of one row that hold any cell between two columns of cells.
    fn tiles_in_row(&self, row: i64, [first, last]: [i64; 2]) -> impl Iterator<Item = (TileKey, &EditTile)> {
        let keys = [row, first.div_euclid(SIDE)]..=[row, last.div_euclid(SIDE).max(first.div_euclid(SIDE))];
        self.tiles.range(keys).map(|(&key, entry)| (key, &*entry.tile))
    }

    /// Visits each tile that holds any of the cells with these rising columns and rows, with the indices of those in it.
    fn for_each_tile(
        &self,
        [columns, rows]: [&[i64]; 2],
        mut visit: impl FnMut(&EditTile, [std::ops::Range<usize>; 2]),
    ) {
        let (Some(&first), Some(&last), false) = (columns.first(), columns.last(), self.is_empty()) else {
            return;
        };
        let mut z = 0;
        for band in rows.chunk_by(|a, b| a.div_euclid(SIDE) == b.div_euclid(SIDE)) {
            for (key, tile) in self.tiles_in_row(band[0].div_euclid(SIDE), [first, last]) {
                let [from, to] =
                    [0, SIDE].map(|end| columns.partition_point(|&x| x < first_cell(key).x + end));
                visit(tile, [from..to, z..z + band.len()]);
            }
            z += band.len();
        }
    }

    /// Adds the height changes to a grid with these rising columns and rows of world cells.
    pub(crate) fn add_heights(&self, lines: [&[i64]; 2], heights: &mut Arc<Raster>) {
        self.for_each_tile(lines, |tile, [columns, rows]| {
            let Some(rises) = tile.heights.as_ref().filter(|_| !columns.is_empty()) else { return };
            let values = &mut Arc::make_mut(heights).values;
            for z in rows {
                let row = &rises[(lines[1][z].rem_euclid(SIDE) * SIDE) as usize..];
                for x in columns.clone() {
                    values[z * lines[0].len() + x] += row[lines[0][x].rem_euclid(SIDE) as usize];
                }
            }
        });
    }

    pub(crate) fn rise_at(&self, cell: I64Vec2) -> Option<f32> {
        let within = cell.rem_euclid(I64Vec2::splat(SIDE));
        Some(self.tile(key_of(cell))?.heights.as_ref()?[(within.y * SIDE + within.x) as usize])
    }

    /// Lists which of the quads that begin at these rising columns and rows are holes.
    pub(crate) fn holes(&self, lines: [&[i64]; 2]) -> Vec<USizeVec2> {
        let mut holes = Vec::new();
        self.for_each_tile(lines, |tile, [columns, rows]| {
            for z in rows {
                let row = tile.holes[lines[1][z].rem_euclid(SIDE) as usize];
                let open =
                    columns.clone().filter(|&x| row != 0 && row >> lines[0][x].rem_euclid(SIDE) & 1 == 1);
                holes.extend(open.map(|x| USizeVec2::new(x, z)));
            }
        });
        holes
    }

    pub(crate) fn is_hole(&self, quad: I64Vec2) -> bool {
        self.has_holes() && !self.holes([&[quad.x], &[quad.y]]).is_empty()
    }

    /// Replaces some tiles as one revision. Without `cells`, the change is as large as those tiles.
    fn commit(
        &mut self,
        mut tiles: Vec<(TileKey, Arc<EditTile>)>,
        cell_size: f32,
        cells: Option<CellRect>,
    ) -> Result<(), SettingError> {
        static NEXT_STATE: AtomicU64 = AtomicU64::new(1);
        tiles.retain(|(key, tile)| self.tile(*key).map_or(!tile.is_empty(), |old| old != &**tile));
        if tiles.is_empty() {
            return Ok(());
        }
        let blank = EditTile::default();
        let mut next = self.clone();
        let mut kinds = EditKinds::default();
        next.revision += 1;
        for (key, tile) in tiles {
            let old = self.tile(key).unwrap_or(&blank);
            kinds = kinds.joined(old.differences(&tile));
            next.filled_tiles =
                next.filled_tiles + usize::from(!tile.is_empty()) - usize::from(!old.is_empty());
            next.tiles_with_holes =
                next.tiles_with_holes + usize::from(tile.has_holes()) - usize::from(old.has_holes());
            let rises = tile.heights.iter().flat_map(|heights| heights.iter());
            next.largest_rise = rises.fold(next.largest_rise, |largest, rise| largest.max(rise.abs()));
            next.tiles.insert_mut(key, Entry { tile, revision: next.revision });
        }
        if next.filled_tiles > MAX_TILES {
            return Err(SettingError(format!(
                "edits can cover at most {MAX_TILES} squares of {SIDE} by {SIDE} cells"
            )));
        }
        let kept = &self.history[self.history.len().saturating_sub(HISTORY_LENGTH - 1)..];
        let change = cells.map(|cells| Change { state_before: self.state, cells, kinds });
        next.history = Arc::new(change.map(|change| [kept, &[change]].concat()).unwrap_or_default());
        next.state = NEXT_STATE.fetch_add(1, Relaxed);
        next.cell_size = cell_size;
        *self = next;
        Ok(())
    }

    /// Takes on all that another holds, as one more revision of its own.
    pub fn copy_from(&mut self, other: &Self) {
        let gone =
            self.tiles.keys().filter(|key| !other.tiles.contains_key(*key)).map(|&key| (key, Arc::default()));
        let others = other.tiles.iter().filter(|(key, entry)| !self.shares_tile(key, entry));
        let tiles = gone.chain(others.map(|(&key, entry)| (key, Arc::clone(&entry.tile)))).collect();
        // Peers are told of the tiles that have been emptied, and those need a cell size too.
        let cell_size = if other.is_empty() { self.cell_size } else { other.cell_size };
        self.commit(tiles, cell_size, None).expect("the other is within the limit");
        self.cell_size = cell_size;
    }

    fn shares_tile(&self, key: &TileKey, entry: &Entry) -> bool {
        self.tiles.get(key).is_some_and(|own| Arc::ptr_eq(&own.tile, &entry.tile))
    }

    /// Lists rectangles of world cells that hold all in which two values differ.
    pub(crate) fn difference(&self, before: &Self, kinds: EditKinds) -> Vec<CellRect> {
        if self.is_same_state(before) {
            return Vec::new();
        }
        if let Some(start) = self.history.iter().position(|change| change.state_before == before.state) {
            let changes = self.history[start..].iter();
            return changes
                .filter(|change| change.kinds.overlaps(kinds))
                .map(|change| change.cells)
                .collect();
        }
        let blank = EditTile::default();
        let differs = |&key: &TileKey| {
            let [own, other] = [self, before].map(|edits| edits.tile(key).unwrap_or(&blank));
            own.differences(other).overlaps(kinds)
        };
        let own =
            self.tiles.iter().filter(|(key, entry)| !before.shares_tile(key, entry)).map(|(key, _)| key);
        let gone = before.tiles.keys().filter(|key| !self.tiles.contains_key(*key));
        let keys: Vec<TileKey> = own.chain(gone).copied().filter(differs).collect();
        let runs = keys.chunk_by(|a, b| a[0] == b[0] && a[1] + 1 == b[1]);
        runs.map(|run| [corners(run[0])[0], corners(run[run.len() - 1])[1]]).collect()
    }
}
