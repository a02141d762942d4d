//! Reads any `TileMapLayer` into the surfaces that the solver works on.

use std::collections::HashMap;

use glam::IVec2;
use godot::classes::tile_set::TileShape;
use godot::classes::{TileData, TileMapLayer, TileSet};
use godot::prelude::*;
use karst_base::{SettingError, check_range};
use karst_levels::Grid2D;
use karst_levels::platform::{Moves, Surface};
use karst_scene::convert::{ToEngine, ToGlam};

const MAX_CELLS: i64 = 1 << 24;

/// The name of the custom data layer that marks a ladder.
pub const LADDER_DATA: &str = "ladder";
/// The name of the custom data layer that marks a hazard.
pub const HAZARD_DATA: &str = "hazard";

pub struct LayerSurfaces {
    /// The layer's cell that is at the first cell of `surfaces`.
    pub first: IVec2,
    pub surfaces: Grid2D<Surface>,
}

fn square_tile_set(layer: &TileMapLayer) -> Result<Gd<TileSet>, SettingError> {
    match layer.get_tile_set() {
        Some(set) if set.get_tile_shape() == TileShape::SQUARE => Ok(set),
        Some(_) => Err(SettingError("the TileMapLayer's tile_set must have the tile_shape Square".into())),
        None => Err(SettingError("the TileMapLayer has no tile_set".into())),
    }
}

/// Returns the transform from tiles, counted from the corner of the cell `first`, to global positions.
pub fn tile_to_global(layer: &TileMapLayer, first: IVec2) -> Result<Transform2D, SettingError> {
    let size = square_tile_set(layer)?.get_tile_size().to_vector2();
    let layer_transform =
        if layer.is_inside_tree() { layer.get_global_transform() } else { layer.get_transform() };
    let transform = layer_transform.scaled_local(size).translated_local(first.engine().to_vector2());
    if !transform.is_finite() || transform.determinant() == 0.0 {
        return Err(SettingError("the TileMapLayer's scale is 0".into()));
    }
    Ok(transform)
}

/// Only the collision polygons on the physics layers in `mask` count.
pub fn read_surface(set: &TileSet, tile: &TileData, mask: u32) -> Surface {
    let layers = (0..set.get_physics_layers_count())
        .filter(|&layer| set.get_physics_layer_collision_layer(layer) & mask != 0);
    let polygons = |layer| (0..tile.get_collision_polygons_count(layer)).map(move |index| (layer, index));
    let one_ways: Vec<_> = layers
        .flat_map(polygons)
        .map(|(layer, index)| tile.is_collision_polygon_one_way(layer, index))
        .collect();
    let [is_ladder, is_hazard] = [LADDER_DATA, HAZARD_DATA]
        .map(|name| tile.has_custom_data(name) && tile.get_custom_data(name).booleanize());
    let is_solid = one_ways.contains(&false);
    Surface { is_solid, is_one_way: !is_solid && !one_ways.is_empty(), is_ladder, is_hazard }
}

impl LayerSurfaces {
    /// The grid has a margin above the tiles to stand and jump in, and beside them to fall in.
    pub fn read(layer: &TileMapLayer, mask: u32, moves: &Moves) -> Result<Self, SettingError> {
        let set = square_tile_set(layer)?;
        let used = layer.get_used_rect();
        let margin = IVec2::new(1, (moves.jump_height + moves.body_size.y).ceil() as i32 + 1);
        let first = used.position.glam() - margin;
        let size = used.size.glam() + margin + IVec2::X;
        check_range(
            "the area of the TileMapLayer's used rectangle",
            size.as_i64vec2().element_product(),
            0..=MAX_CELLS,
        )?;
        let mut surfaces = Grid2D::filled(size, Surface::default());
        let mut surface_by_tile = HashMap::new();
        for cell in layer.get_used_cells().iter_shared() {
            let Some(tile) = layer.get_cell_tile_data(cell) else { continue };
            let surface =
                surface_by_tile.entry(tile.instance_id()).or_insert_with(|| read_surface(&set, &tile, mask));
            surfaces.set(cell.glam() - first, *surface);
        }
        Ok(Self { first, surfaces })
    }
}
