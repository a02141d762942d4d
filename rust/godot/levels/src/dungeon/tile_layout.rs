//! Maps a dungeon's rows and columns to the cells of a `TileMapLayer`.
//!
//! In some layouts, such as a stacked isometric one, cells whose coordinates differ by one do not share a side.

use glam::{IVec2, Mat2};
use godot::classes::TileMapLayer;
use godot::prelude::*;
use karst_scene::convert::{ToEngine, ToGlam};

pub struct TileLayout<'a> {
    map: &'a TileMapLayer,
    /// The pixel offsets of one column and of one row. This is `None` if the map's own coordinates form a
    /// grid.
    axes: Option<Mat2>,
}

impl<'a> TileLayout<'a> {
    pub fn new(map: &'a Gd<TileMapLayer>) -> Self {
        let neighbours = |cell| map.clone().get_surrounding_cells(cell);
        let is_grid = |cell| {
            [Vector2i::RIGHT, Vector2i::DOWN].iter().all(|&step| neighbours(cell).contains(cell + step))
        };
        // Every layout repeats after two cells.
        let needs_axes = map.get_tile_set().is_some()
            && ![Vector2i::ZERO, Vector2i::RIGHT, Vector2i::DOWN, Vector2i::ONE].into_iter().all(is_grid);
        // The engine lists neighbours clockwise, so 1 is down to the right and 2 is down to the left.
        let axis = |index| {
            (map.map_to_local(neighbours(Vector2i::ZERO).at(index)) - map.map_to_local(Vector2i::ZERO)).glam()
        };
        Self { map, axes: needs_axes.then(|| Mat2::from_cols(axis(1), axis(2))) }
    }

    pub fn cell_of(&self, tile: IVec2) -> Vector2i {
        let Some(axes) = self.axes else { return tile.engine() };
        self.map.local_to_map(self.map.map_to_local(Vector2i::ZERO) + (axes * tile.as_vec2()).engine())
    }

    pub fn tile_of(&self, cell: Vector2i) -> IVec2 {
        let Some(axes) = self.axes else { return cell.glam() };
        let pixels = (self.map.map_to_local(cell) - self.map.map_to_local(Vector2i::ZERO)).glam();
        (axes.inverse() * pixels).round().as_ivec2()
    }
}
