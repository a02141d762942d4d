//! The built-in rooms: boxes to look at, and fewer to collide with.

use glam::IVec2;
use godot::classes::base_material_3d::Flags;
use godot::classes::multi_mesh::TransformFormat;
use godot::classes::{BoxMesh, BoxShape3D, MultiMesh, MultiMeshInstance3D, StandardMaterial3D, StaticBody3D};
use godot::prelude::*;
use karst_levels::dungeon::{Dungeon, Kind, Tile};

use super::output::origin_of;

/// As shares of a tile's side, and of a wall's height.
const FLOOR_THICKNESS: f32 = 0.25;
const ROCK_HEIGHT: f32 = 0.55;

pub fn color_of(kind: Kind) -> Color {
    let specials = [(0.3, 0.5, 0.62), (0.74, 0.6, 0.25), (0.3, 0.58, 0.52), (0.68, 0.42, 0.55)];
    let (red, green, blue) = match kind {
        Kind::Start => (0.4, 0.55, 0.36),
        Kind::Normal => (0.52, 0.48, 0.42),
        Kind::Boss => (0.62, 0.27, 0.24),
        Kind::Secret => (0.45, 0.35, 0.6),
        Kind::Special(index) => specials[usize::from(index) % specials.len()],
    };
    Color::from_rgb(red, green, blue)
}

pub fn build(parent: &mut Gd<Node3D>, dungeon: &Dungeon, tile_size: f32, wall_height: f32, layer: u32) {
    // The middle and the size of the box over some tiles, between two heights.
    let block = |(first, size): (IVec2, IVec2), low: f32, high: f32| {
        let middle = ((first - origin_of(dungeon)).as_vec2() + (size - 1).as_vec2() / 2.0) * tile_size;
        (
            Vector3::new(middle.x, low.midpoint(high), middle.y),
            Vector3::new(size.x as f32 * tile_size, high - low, size.y as f32 * tile_size),
        )
    };
    let (bottom, mut body) = (-FLOOR_THICKNESS * tile_size, StaticBody3D::new_alloc());
    body.set_collision_layer(layer);
    for (kind, top) in
        [(Tile::Floor, 0.0), (Tile::Wall, wall_height), (Tile::Rock, ROCK_HEIGHT * wall_height)]
    {
        let counts = |tile| tile == kind || kind == Tile::Floor && tile != Tile::Nothing;
        for (middle, size) in
            dungeon.tiles.rectangles(counts).into_iter().map(|tiles| block(tiles, bottom, top))
        {
            let (mut shape, owner) = (BoxShape3D::new_gd(), body.create_shape_owner(&*parent));
            shape.set_size(size);
            body.shape_owner_set_transform(owner, Transform3D::IDENTITY.translated(middle));
            body.shape_owner_add_shape(owner, &shape);
        }
    }
    parent.add_child(&body);

    let (mut buffer, mut kinds) = (
        Vec::new(),
        karst_levels::Grid::filled(dungeon.tiles.size() / (dungeon.room_size + 1), Kind::Normal),
    );
    dungeon.rooms.iter().for_each(|room| kinds.set(room.planned.cell, room.planned.kind));
    let mut draw = |(middle, size): (Vector3, Vector3), Color { r, g, b, .. }: Color| {
        buffer.extend([
            size.x, 0.0, 0.0, middle.x, 0.0, size.y, 0.0, middle.y, 0.0, 0.0, size.z, middle.z, r, g, b, 1.0,
        ]);
    };
    for (at, tile) in dungeon.tiles.cells().filter(|(_, tile)| *tile != Tile::Nothing) {
        let (one, grain) =
            ((at, IVec2::ONE), (karst_base::mix((at.x << 16 | at.y) as u64) % 100) as f32 / 100.0);
        let kind =
            kinds.get(at / (dungeon.room_size + 1)).filter(|_| tile == Tile::Floor || tile == Tile::Rock);
        draw(
            block(one, bottom, 0.0),
            color_of(kind.unwrap_or(Kind::Normal)) * (0.9 + 0.07 * ((at.x + at.y) % 2) as f32 + 0.04 * grain),
        );
        if matches!(tile, Tile::Wall | Tile::SecretDoor) {
            // A secret door is a little lower, for those who look.
            let top = wall_height * if tile == Tile::Wall { 1.0 } else { 0.9 };
            draw(block(one, 0.0, top), Color::from_rgb(0.33, 0.34, 0.39) * (0.9 + 0.2 * grain));
        } else if tile == Tile::Rock {
            let (middle, size) = block(one, 0.0, ROCK_HEIGHT * wall_height);
            draw(
                (middle, size * Vector3::new(0.9, 1.0, 0.9)),
                Color::from_rgb(0.45, 0.35, 0.26) * (0.85 + 0.3 * grain),
            );
        }
    }
    let (mut many, mut view, mut material) =
        (MultiMesh::new_gd(), MultiMeshInstance3D::new_alloc(), StandardMaterial3D::new_gd());
    [Flags::ALBEDO_FROM_VERTEX_COLOR, Flags::SRGB_VERTEX_COLOR]
        .into_iter()
        .for_each(|flag| material.set_flag(flag, true));
    many.set_transform_format(TransformFormat::TRANSFORM_3D);
    many.set_use_colors(true);
    many.set_mesh(&BoxMesh::new_gd());
    many.set_instance_count(buffer.len() as i32 / 16);
    many.set_buffer(&buffer.into());
    view.set_multimesh(&many);
    view.set_material_override(&material);
    parent.add_child(&view);
}
