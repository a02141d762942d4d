//! Writing into a designer's map so that it can be undone.

use godot::classes::TileMapLayer;
use godot::prelude::*;
use karst_base::SettingError;

/// What the cells of a map held before, as the arguments that put each back.
#[derive(Default)]
pub struct Written(Option<(InstanceId, &'static str, Vec<Vec<Variant>>)>);

impl Written {
    pub fn new(map: InstanceId, setter: &'static str, cells: Vec<Vec<Variant>>) -> Self {
        Self(Some((map, setter, cells)))
    }

    /// To be called before these cells are written.
    pub fn of_tiles(map: &Gd<TileMapLayer>, cells: impl Iterator<Item = Vector2i>) -> Self {
        let before = |cell: Vector2i| {
            let (source, coords) = (map.get_cell_source_id(cell), map.get_cell_atlas_coords(cell));
            vslice![cell, source, coords, map.get_cell_alternative_tile(cell)].to_vec()
        };
        Self::new(map.instance_id(), "set_cell", cells.map(before).collect())
    }

    pub fn undo(self) {
        let Some((map, setter, cells)) = self.0 else { return };
        if let Ok(mut map) = Gd::<Object>::try_from_instance_id(map) {
            cells.iter().for_each(|arguments| drop(map.call(setter, arguments)));
        }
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
