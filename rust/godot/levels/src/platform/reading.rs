//! Any `TileMapLayer`, as the solver sees it.

use std::collections::HashMap;

use glam::IVec2;
use godot::classes::tile_set::TileShape;
use godot::classes::{TileData, TileMapLayer, TileSet};
use godot::prelude::*;
use karst_base::{SettingError, check_range};
use karst_levels::Grid;
use karst_levels::platform::{Moves, Surface};

use karst_scene::convert::{ToEngine, ToGlam};

const MAX_CELLS: i64 = 1 << 24;

/// The custom data that marks a ladder, and a hazard.
pub const MARKS: [&str; 2] = ["ladder", "hazard"];

pub struct Reading {
    /// The layer's cell at the grid's corner.
    pub first: IVec2,
    pub surfaces: Grid<Surface>,
}

pub fn square_tile_set(layer: &TileMapLayer) -> Result<Gd<TileSet>, SettingError> {
    match layer.get_tile_set() {
        Some(set) if set.get_tile_shape() == TileShape::SQUARE => Ok(set),
        Some(_) => Err(SettingError("the TileMapLayer's tile_set must have the tile_shape Square".into())),
        None => Err(SettingError("the TileMapLayer has no tile_set".into())),
    }
}

/// From tiles, counted from the corner of the cell `first`, to global positions.
pub fn space_of(layer: &TileMapLayer, first: IVec2) -> Result<Transform2D, SettingError> {
    let size = square_tile_set(layer)?.get_tile_size().to_vector2();
    let own = if layer.is_inside_tree() { layer.get_global_transform() } else { layer.get_transform() };
    Some(own.scaled_local(size).translated_local(first.engine().to_vector2()))
        .filter(|space| space.is_finite() && space.determinant() != 0.0)
        .ok_or_else(|| SettingError("the TileMapLayer's scale is 0".into()))
}

/// `mask` is of the physics layers that count.
pub fn surface_of(set: &TileSet, tile: &TileData, mask: u32) -> Surface {
    let layers = (0..set.get_physics_layers_count())
        .filter(|&layer| set.get_physics_layer_collision_layer(layer) & mask != 0);
    let polygons = |layer| (0..tile.get_collision_polygons_count(layer)).map(move |index| (layer, index));
    let one_ways: Vec<_> = layers
        .flat_map(polygons)
        .map(|(layer, index)| tile.is_collision_polygon_one_way(layer, index))
        .collect();
    let [is_ladder, is_hazard] =
        MARKS.map(|mark| tile.has_custom_data(mark) && tile.get_custom_data(mark).booleanize());
    let is_solid = one_ways.contains(&false);
    Surface { is_solid, is_one_way: !is_solid && !one_ways.is_empty(), is_ladder, is_hazard }
}

impl Reading {
    /// With room above the tiles to stand and jump in, and beside them to fall in.
    pub fn of(layer: &TileMapLayer, mask: u32, moves: &Moves) -> Result<Self, SettingError> {
        let (set, used) = (square_tile_set(layer)?, layer.get_used_rect());
        let margin = IVec2::new(1, (moves.jump_height + moves.body_size.y).ceil() as i32 + 1);
        let (first, size) = (used.position.glam() - margin, used.size.glam() + margin + IVec2::X);
        check_range(
            "the area of the TileMapLayer's used rectangle",
            size.as_i64vec2().element_product(),
            0..=MAX_CELLS,
        )?;
        let (mut surfaces, mut known) = (Grid::filled(size, Surface::default()), HashMap::new());
        for cell in layer.get_used_cells().iter_shared() {
            let Some(tile) = layer.get_cell_tile_data(cell) else { continue };
            let surface = known.entry(tile.instance_id()).or_insert_with(|| surface_of(&set, &tile, mask));
            surfaces.set(cell.glam() - first, *surface);
        }
        Ok(Self { first, surfaces })
    }
}
