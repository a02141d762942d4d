//! Draws a dungeon's minimap, with one pixel for each tile.

use glam::IVec2;
use godot::classes::Image;
use godot::classes::image::Format;
use godot::prelude::*;
use karst_levels::dungeon::{Dungeon, Exploration, Tile, Visibility};
use karst_scene::convert::ToEngine;

use super::blocks::room_color;

const WALL_COLOR: Color = Color::from_rgb(0.12, 0.12, 0.15);

/// A visited room is drawn with its walls and doors. A room next to one is only a dim block.
pub fn draw_minimap(
    dungeon: &Dungeon,
    exploration: &Exploration<InstanceId>,
    shows_all: bool,
) -> Option<Gd<Image>> {
    let size = dungeon.tiles.size();
    let mut image = Image::create_empty(size.x, size.y, false, Format::RGBA8)?;
    let shows_secret_doors = shows_all || exploration.has_found_secret(dungeon);
    for (index, room) in dungeon.rooms.iter().enumerate() {
        let first = dungeon.first_tile(room.planned.cell);
        let color = room_color(room.planned.kind);
        let visibility = if shows_all { Visibility::Visited } else { exploration.visibility(dungeon, index) };
        match visibility {
            Visibility::Hidden => {}
            Visibility::Adjacent => {
                image
                    .fill_rect(Rect2i::new(first.engine(), dungeon.room_size.engine()), color.darkened(0.35));
            }
            Visibility::Visited => {
                let floor_color = color.lightened(if exploration.is_occupied(index) { 0.6 } else { 0.1 });
                let row = |y| (-1..=dungeon.room_size.x).map(move |x| first + IVec2::new(x, y));
                for at in (-1..=dungeon.room_size.y).flat_map(row) {
                    let pixel = match dungeon.tiles.get(at) {
                        Some(Tile::Floor | Tile::Door) => floor_color,
                        Some(Tile::SecretDoor) if shows_secret_doors => color,
                        _ => WALL_COLOR,
                    };
                    image.set_pixel(at.x, at.y, pixel);
                }
            }
        }
    }
    Some(image)
}
