//! Writing into a designer's map so that it can be undone.

use std::sync::Mutex;

use godot::classes::{GridMap, TileMapLayer};
use godot::prelude::*;
use karst_base::{SettingError, lock};

/// A cell and what it held: a source, atlas coordinates and an alternative, or an item and an orientation.
type Before = (Vector3i, [i32; 4]);

/// For each map, the last writing. It outlasts a generator, so that the next one does not build over its level.
static WRITINGS: Mutex<Vec<(InstanceId, u64, Vec<Before>)>> = Mutex::new(Vec::new());

/// The right to undo one writing, until the map is written again.
#[derive(Default)]
pub struct Written(u64);

fn restore(map: InstanceId, cells: Vec<Before>) {
    if let Ok(mut layer) = Gd::<TileMapLayer>::try_from_instance_id(map) {
        for (Vector3i { x, y, .. }, [source, column, row, alternative]) in cells {
            let cell = layer.set_cell_ex(Vector2i::new(x, y)).source_id(source);
            cell.atlas_coords(Vector2i::new(column, row)).alternative_tile(alternative).done();
        }
    } else if let Ok(mut map) = Gd::<GridMap>::try_from_instance_id(map) {
        cells
            .into_iter()
            .for_each(|(cell, [item, turn, ..])| map.set_cell_item_ex(cell, item).orientation(turn).done());
    }
}

fn undo_all(is_wanted: impl Fn(InstanceId, u64) -> bool) {
    let undone: Vec<_> = lock(&WRITINGS)
        .extract_if(.., |(map, number, _)| is_wanted(*map, *number) || !map.lookup_validity())
        .collect();
    undone.into_iter().for_each(|(map, _, cells)| restore(map, cells));
}

impl Written {
    fn new(map: InstanceId, cells: impl Iterator<Item = Before>) -> Self {
        static COUNT: std::sync::atomic::AtomicU64 = std::sync::atomic::AtomicU64::new(1);
        undo_all(|other, _| other == map);
        let (number, cells) = (COUNT.fetch_add(1, std::sync::atomic::Ordering::Relaxed), cells.collect());
        lock(&WRITINGS).push((map, number, cells));
        Self(number)
    }

    /// To be called before these cells are written.
    pub fn of_tiles(map: &Gd<TileMapLayer>, cells: impl Iterator<Item = Vector2i>) -> Self {
        let before = |cell: Vector2i| {
            let Vector2i { x, y } = map.get_cell_atlas_coords(cell);
            (
                Vector3i::new(cell.x, cell.y, 0),
                [map.get_cell_source_id(cell), x, y, map.get_cell_alternative_tile(cell)],
            )
        };
        Self::new(map.instance_id(), cells.map(before))
    }

    /// The same for a `GridMap`.
    pub fn of_items(map: &Gd<GridMap>, cells: impl Iterator<Item = Vector3i>) -> Self {
        let before =
            |cell| (cell, [map.get_cell_item(cell), map.get_cell_item_orientation(cell).max(0), 0, 0]);
        Self::new(map.instance_id(), cells.map(before))
    }

    pub fn undo(self) {
        undo_all(|_, number| number == self.0);
    }
}

/// A tile is a source and atlas coordinates. One with a negative source leaves its cell empty.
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
