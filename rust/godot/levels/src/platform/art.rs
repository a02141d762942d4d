//! The default tile set, drawn from the pictures in `tiles.txt` and from noise.
//!
//! Row 0 has a tile for each kind, row 1 the ground for each set of bare sides, row 2 the backdrop and row 3 the markers.

use std::cell::Cell;

use glam::IVec2;
use godot::classes::image::Format;
use godot::classes::tile_set::{CellNeighbor, TerrainMode};
use godot::classes::{Image, ImageTexture, TileData, TileSet, TileSetAtlasSource};
use godot::prelude::*;
use karst_base::mix;
use karst_levels::platform::{SpawnRule, Surface, Tile};
use karst_levels::{Grid, SIDES};

use super::reading::MARKS;
use karst_scene::objects::shared;

pub const SIDE: i32 = 16;
const COLUMNS: [i32; 4] = [7, 16, 4, 5];
const MARKERS: [&str; 5] = ["snare", "snake", "coin", "bat", "chest"];
/// Two bands of pictures side by side, with a space between: row 0 from the platform on, and row 3.
const PICTURES: &str = include_str!("tiles.txt");

fn color_of(letter: u8) -> u32 {
    match letter {
        b'k' => 0x14101aff,
        b'd' => 0x5a3820ff,
        b'w' => 0x9a6632ff,
        b'W' => 0xd09a52ff,
        b's' => 0x6f7684ff,
        b'S' => 0xc4ccd8ff,
        b'r' => 0xd8434bff,
        b'g' => 0x3f8f4aff,
        b'G' => 0x8fd45aff,
        b'y' => 0xd9962bff,
        b'Y' => 0xffe27aff,
        b'p' => 0x8a68c0ff,
        _ => 0,
    }
}

fn hash(at: IVec2, salt: i32) -> u64 {
    mix((at.x as u64) << 40 ^ (at.y as u64) << 20 ^ salt as u64)
}

/// Earth with stones in it, grass where its top is bare, and a dark line along its other bare sides.
fn ground(at: IVec2, bare: i32) -> u32 {
    let depths = [at.y, SIDE - 1 - at.x, SIDE - 1 - at.y, at.x];
    let depth = |side: usize| if bare >> side & 1 == 1 { depths[side] } else { SIDE };
    let (grass, edge) = (2 + (hash(IVec2::X * at.x, 1) % 3) as i32, (1..4).map(depth).min().unwrap_or(SIDE));
    let stone = |at: IVec2| hash((at + IVec2::X * (at.y / 2)) / IVec2::new(3, 2), bare).is_multiple_of(9);
    match () {
        _ if depth(0).min(depth(2)) + depth(1).min(depth(3)) == 0 => 0,
        _ if depth(0) == 0 => 0x8fd45aff,
        _ if depth(0) < grass => 0x4f9f48ff,
        _ if depth(0) == grass || edge == 0 => 0x40291fff,
        _ if edge == 1 => 0x664330ff,
        _ if stone(at) => 0x8d6547ff,
        _ if hash(at, bare).is_multiple_of(17) => 0x664330ff,
        _ => 0x7a5339ff,
    }
}

/// Dark masonry.
fn backdrop(at: IVec2, variant: i32) -> u32 {
    let along = (at.x + at.y / 8 * 8) % SIDE;
    match () {
        _ if at.y % 8 == 7 || along == 0 => 0x1e1a26ff,
        _ if at.y < 8 && variant == 1 || hash(at, variant).is_multiple_of(23) => 0x2b2636ff,
        _ => 0x26212fff,
    }
}

fn pixel(tile: IVec2, at: IVec2) -> u32 {
    let picture = |band: i32, index: i32| {
        let line = PICTURES.lines().nth((band * (SIDE + 1) + at.y) as usize).unwrap_or_default();
        line.as_bytes().get((index * (SIDE + 1) + at.x) as usize).map_or(0, |&letter| color_of(letter))
    };
    match (tile.x, tile.y) {
        (0, 0) => ground(at, 0),
        (index, 0) => picture(0, index - 1),
        (bare, 1) => ground(at, bare),
        (variant, 2) => backdrop(at, variant),
        (index, _) => picture(1, index),
    }
}

fn describe(data: &mut TileData, surface: Surface) {
    if surface.is_solid || surface.is_one_way {
        let (half, bottom) = (SIDE as f32 / 2.0, if surface.is_solid { 1.0 } else { -0.5 });
        let corners = [(-1.0, -1.0), (1.0, -1.0), (1.0, bottom), (-1.0, bottom)];
        data.add_collision_polygon(0);
        data.set_collision_polygon_points(0, 0, &corners.map(|(x, y)| Vector2::new(x, y) * half).into());
        data.set_collision_polygon_one_way(0, 0, surface.is_one_way);
    }
    data.set_custom_data(MARKS[0], &surface.is_ladder.to_variant());
    data.set_custom_data(MARKS[1], &surface.is_hazard.to_variant());
}

pub fn tile_set() -> Gd<TileSet> {
    let tiles = || (0..).zip(COLUMNS).flat_map(|(y, count)| (0..count).map(move |x| IVec2::new(x, y)));
    let mut pixels = Grid::filled(IVec2::new(16, 4) * SIDE, 0);
    for (tile, index) in tiles().flat_map(|tile| (0..SIDE * SIDE).map(move |index| (tile, index))) {
        let at = IVec2::new(index % SIDE, index / SIDE);
        pixels.set(tile * SIDE + at, pixel(tile, at));
    }
    let bytes = pixels.cells().flat_map(|(_, color)| color.to_be_bytes()).collect();
    let image = Image::create_from_data(pixels.size().x, pixels.size().y, false, Format::RGBA8, &bytes);
    let (mut set, mut atlas) = (TileSet::new_gd(), TileSetAtlasSource::new_gd());
    atlas.set_texture(ImageTexture::create_from_image(image.as_ref()).as_ref());
    set.add_physics_layer();
    set.add_terrain_set();
    set.set_terrain_set_mode(0, TerrainMode::SIDES);
    set.add_terrain(0);
    set.set_terrain_name(0, 0, "Ground");
    for (index, mark) in (0..).zip(MARKS) {
        set.add_custom_data_layer();
        set.set_custom_data_layer_name(index, mark);
        set.set_custom_data_layer_type(index, VariantType::BOOL);
    }
    // Before the source is in the set, so that its texture is padded only once.
    tiles().for_each(|tile| atlas.create_tile(Vector2i::new(tile.x, tile.y)));
    set.add_source(&atlas);
    for tile in tiles().filter(|tile| tile.y < 2) {
        let Some(mut data) = atlas.get_tile_data(Vector2i::new(tile.x, tile.y), 0) else { continue };
        describe(&mut data, Tile::ALL[if tile.y == 0 { tile.x as usize } else { 0 }].surface());
        if tile.y == 1 {
            data.set_terrain_set(0);
            data.set_terrain(0);
            let sides = [
                CellNeighbor::TOP_SIDE,
                CellNeighbor::RIGHT_SIDE,
                CellNeighbor::BOTTOM_SIDE,
                CellNeighbor::LEFT_SIDE,
            ];
            (0..4)
                .filter(|side| tile.x >> side & 1 == 0)
                .for_each(|side| data.set_terrain_peering_bit(sides[side], 0));
        }
    }
    set
}

pub fn shared_tile_set() -> Gd<TileSet> {
    thread_local!(static SLOT: Cell<Option<InstanceId>> = const { Cell::new(None) });
    shared(&SLOT, tile_set)
}

pub fn tile_at(tiles: &Grid<Tile>, cell: IVec2) -> Option<Vector2i> {
    let is_bare = |side: usize| tiles.get(cell + SIDES[side]).is_some_and(|tile| tile != Tile::Ground);
    match tiles.get(cell)? {
        Tile::Air => None,
        Tile::Ground => Some(Vector2i::new((0..4).map(|side| i32::from(is_bare(side)) << side).sum(), 1)),
        kind => Some(Vector2i::new(kind as i32, 0)),
    }
}

pub fn backdrop_at(cell: IVec2) -> Vector2i {
    Vector2i::new((hash(cell, 0) % COLUMNS[2] as u64) as i32, 2)
}

/// A designer's own kind gets the marker of its group.
pub fn marker_of(rule: &SpawnRule) -> Vector2i {
    Vector2i::new(MARKERS.iter().position(|kind| *kind == rule.kind).unwrap_or(rule.group as usize) as i32, 3)
}
