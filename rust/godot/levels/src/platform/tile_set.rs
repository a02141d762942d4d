//! The default tile set of a platform level.

use std::cell::Cell;

use godot::classes::image::Format;
use godot::classes::tile_set::{CellNeighbor, TerrainMode};
use godot::classes::{Image, ImageTexture, TileData, TileSet, TileSetAtlasSource};
use godot::prelude::*;
use karst_levels::platform::atlas::{self, GROUND_ROW, KINDS_ROW, TILE_SIZE};
use karst_levels::platform::{Surface, Tile};
use karst_levels::sides_in;
use karst_scene::convert::ToEngine;
use karst_scene::objects::shared;

use super::layer_reader::{HAZARD_DATA, LADDER_DATA};

/// These are in the order of the bits of a side mask.
const NEIGHBORS: [CellNeighbor; 4] =
    [CellNeighbor::TOP_SIDE, CellNeighbor::RIGHT_SIDE, CellNeighbor::BOTTOM_SIDE, CellNeighbor::LEFT_SIDE];

fn apply_surface(data: &mut TileData, surface: Surface) {
    if surface.is_solid || surface.is_one_way {
        let half = TILE_SIZE as f32 / 2.0;
        let bottom = if surface.is_solid { 1.0 } else { -0.5 };
        let corners = [(-1.0, -1.0), (1.0, -1.0), (1.0, bottom), (-1.0, bottom)];
        data.add_collision_polygon(0);
        data.set_collision_polygon_points(0, 0, &corners.map(|(x, y)| Vector2::new(x, y) * half).into());
        data.set_collision_polygon_one_way(0, 0, surface.is_one_way);
    }
    data.set_custom_data(LADDER_DATA, &surface.is_ladder.to_variant());
    data.set_custom_data(HAZARD_DATA, &surface.is_hazard.to_variant());
}

pub fn new_tile_set() -> Gd<TileSet> {
    let pixels = atlas::pixels();
    let bytes = pixels.cells().flat_map(|(_, color)| color.to_be_bytes()).collect();
    let image = Image::create_from_data(pixels.size().x, pixels.size().y, false, Format::RGBA8, &bytes);
    let mut set = TileSet::new_gd();
    let mut source = TileSetAtlasSource::new_gd();
    source.set_texture(ImageTexture::create_from_image(image.as_ref()).as_ref());
    set.add_physics_layer();
    set.add_terrain_set();
    set.set_terrain_set_mode(0, TerrainMode::SIDES);
    set.add_terrain(0);
    set.set_terrain_name(0, 0, "Ground");
    for (index, name) in (0..).zip([LADDER_DATA, HAZARD_DATA]) {
        set.add_custom_data_layer();
        set.set_custom_data_layer_name(index, name);
        set.set_custom_data_layer_type(index, VariantType::BOOL);
    }
    // The tiles are created before the source joins the set, so that its texture is padded only once.
    for tile in atlas::tiles() {
        source.create_tile(tile.engine());
    }
    set.add_source(&source);
    for tile in atlas::tiles() {
        let Some(mut data) = source.get_tile_data(tile.engine(), 0) else { continue };
        if tile.y == KINDS_ROW {
            apply_surface(&mut data, Tile::ALL[tile.x as usize].surface());
        } else if tile.y == GROUND_ROW {
            apply_surface(&mut data, Tile::Ground.surface());
            data.set_terrain_set(0);
            data.set_terrain(0);
            let exposed = tile.x as u8;
            for side in sides_in(!exposed) {
                data.set_terrain_peering_bit(NEIGHBORS[side], 0);
            }
        }
    }
    set
}

pub fn shared_tile_set() -> Gd<TileSet> {
    thread_local!(static SLOT: Cell<Option<InstanceId>> = const { Cell::new(None) });
    shared(&SLOT, new_tile_set)
}
