//! Writes a level into a designer's `TileMapLayer` or `GridMap` in a way that can be undone.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use godot::classes::{GridMap, TileMapLayer};
use godot::prelude::*;
use karst_base::{SettingError, lock};

use crate::node_ref::NodeRef;

struct SavedTile {
    cell: Vector2i,
    source: i32,
    atlas_coords: Vector2i,
    alternative: i32,
}

struct SavedItem {
    cell: Vector3i,
    item: i32,
    orientation: i32,
}

/// What a map's cells held before a level was written into them.
enum SavedCells {
    Tiles(Vec<SavedTile>),
    Items(Vec<SavedItem>),
}

struct WriteRecord {
    id: u64,
    map: NodeRef<Node>,
    saved: SavedCells,
}

/// The latest write to each map. A record outlives the level node that made it, so that the next node to use
/// the map removes the old level instead of building over it.
static RECORDS: Mutex<Vec<WriteRecord>> = Mutex::new(Vec::new());

impl WriteRecord {
    fn restore(self) {
        let Some(map) = self.map.get() else { return };
        match self.saved {
            SavedCells::Tiles(tiles) => {
                let mut layer = map.cast::<TileMapLayer>();
                for SavedTile { cell, source, atlas_coords, alternative } in tiles {
                    layer
                        .set_cell_ex(cell)
                        .source_id(source)
                        .atlas_coords(atlas_coords)
                        .alternative_tile(alternative)
                        .done();
                }
            }
            SavedCells::Items(items) => {
                let mut map = map.cast::<GridMap>();
                for SavedItem { cell, item, orientation } in items {
                    map.set_cell_item_ex(cell, item).orientation(orientation).done();
                }
            }
        }
    }
}

/// Undoes the matching writes, and drops the records of maps that have been freed.
fn undo_matching(matches: impl Fn(&WriteRecord) -> bool) {
    // The lock is released before the engine is called.
    let records: Vec<_> =
        lock(&RECORDS).extract_if(.., |record| matches(record) || !record.map.is_alive()).collect();
    for record in records {
        record.restore();
    }
}

/// A handle that undoes one write, unless the map has been written again since.
pub struct MapWrite(u64);

impl MapWrite {
    fn begin(map: NodeRef<Node>, save: impl FnOnce() -> SavedCells) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        // The previous level must be gone first, or its cells would be saved as the designer's.
        undo_matching(|record| record.map == map);
        let record = WriteRecord { id: NEXT_ID.fetch_add(1, Ordering::Relaxed), map, saved: save() };
        let handle = Self(record.id);
        lock(&RECORDS).push(record);
        handle
    }

    /// Saves the cells that the caller is about to overwrite.
    pub fn begin_tiles(layer: &Gd<TileMapLayer>, cells: impl Iterator<Item = Vector2i>) -> Self {
        let save = |cell| SavedTile {
            cell,
            source: layer.get_cell_source_id(cell),
            atlas_coords: layer.get_cell_atlas_coords(cell),
            alternative: layer.get_cell_alternative_tile(cell),
        };
        Self::begin(NodeRef::new(&layer.clone().upcast()), || SavedCells::Tiles(cells.map(save).collect()))
    }

    /// Saves the cells that the caller is about to overwrite.
    pub fn begin_items(map: &Gd<GridMap>, cells: impl Iterator<Item = Vector3i>) -> Self {
        let save = |cell| SavedItem {
            cell,
            item: map.get_cell_item(cell),
            // An empty cell reports an orientation of -1, which the setter does not accept.
            orientation: map.get_cell_item_orientation(cell).max(0),
        };
        Self::begin(NodeRef::new(&map.clone().upcast()), || SavedCells::Items(cells.map(save).collect()))
    }

    pub fn undo(self) {
        undo_matching(|record| record.id == self.0);
    }
}

/// Checks that a tile exists. `tile` holds a source id and atlas coordinates. A negative source is allowed,
/// and leaves the cell empty.
pub fn check_tile(map: &TileMapLayer, name: &str, tile: Vector3i) -> Result<(), SettingError> {
    let source =
        map.get_tile_set().filter(|set| set.has_source(tile.x)).and_then(|set| set.get_source(tile.x));
    if tile.x < 0 || source.is_some_and(|source| source.has_tile(Vector2i::new(tile.y, tile.z))) {
        return Ok(());
    }
    Err(SettingError(format!(
        "{name} is {tile}, but the TileMapLayer's tile_set has no such source and tile"
    )))
}

pub fn set_tile(map: &mut TileMapLayer, cell: Vector2i, tile: Vector3i) {
    map.set_cell_ex(cell).source_id(tile.x.max(-1)).atlas_coords(Vector2i::new(tile.y, tile.z)).done();
}
