//! The built-in 3D rooms: one multimesh with a box for each tile, and merged boxes for collision.

use glam::IVec2;
use godot::classes::base_material_3d::Flags;
use godot::classes::multi_mesh::TransformFormat;
use godot::classes::{BoxMesh, BoxShape3D, MultiMesh, MultiMeshInstance3D, StandardMaterial3D, StaticBody3D};
use godot::prelude::*;
use karst_base::mix;
use karst_levels::Grid2D;
use karst_levels::dungeon::{Dungeon, RoomKind, Tile};

/// The floor's thickness, as a fraction of the tile size.
const FLOOR_THICKNESS: f32 = 0.25;
/// A rock's height, as a fraction of the wall height.
const ROCK_HEIGHT: f32 = 0.55;
/// A secret door is a little lower than a wall, as a hint for observant players.
const SECRET_DOOR_HEIGHT: f32 = 0.9;
/// A multimesh instance is a 3×4 transform and a colour.
const FLOATS_PER_INSTANCE: usize = 16;

pub fn room_color(kind: RoomKind) -> Color {
    let specials = [(0.3, 0.5, 0.62), (0.74, 0.6, 0.25), (0.3, 0.58, 0.52), (0.68, 0.42, 0.55)];
    let (red, green, blue) = match kind {
        RoomKind::Start => (0.4, 0.55, 0.36),
        RoomKind::Normal => (0.52, 0.48, 0.42),
        RoomKind::Boss => (0.62, 0.27, 0.24),
        RoomKind::Secret => (0.45, 0.35, 0.6),
        RoomKind::Special(index) => specials[usize::from(index) % specials.len()],
    };
    Color::from_rgb(red, green, blue)
}

#[derive(Clone, Copy, PartialEq)]
pub struct BlockSettings {
    pub tile_size: f32,
    pub wall_height: f32,
    pub collision_layer: u32,
}

struct Block {
    center: Vector3,
    size: Vector3,
}

impl BlockSettings {
    pub fn build(&self, parent: &mut Gd<Node3D>, dungeon: &Dungeon) {
        let body = self.build_body(parent, dungeon);
        parent.add_child(&body);
        parent.add_child(&self.build_mesh(dungeon));
    }

    fn floor_bottom(&self) -> f32 {
        -FLOOR_THICKNESS * self.tile_size
    }

    /// Returns the box that covers a rectangle of tiles between two heights.
    fn block(&self, dungeon: &Dungeon, first: IVec2, size: IVec2, low: f32, high: f32) -> Block {
        let center = ((first - dungeon.origin()).as_vec2() + (size - 1).as_vec2() / 2.0) * self.tile_size;
        Block {
            center: Vector3::new(center.x, low.midpoint(high), center.y),
            size: Vector3::new(size.x as f32 * self.tile_size, high - low, size.y as f32 * self.tile_size),
        }
    }

    fn build_body(&self, shape_owner: &Gd<Node3D>, dungeon: &Dungeon) -> Gd<StaticBody3D> {
        let mut body = StaticBody3D::new_alloc();
        body.set_collision_layer(self.collision_layer);
        let tops = [
            (Tile::Floor, 0.0),
            (Tile::Wall, self.wall_height),
            (Tile::Rock, ROCK_HEIGHT * self.wall_height),
        ];
        for (kind, top) in tops {
            // The floor continues under walls and rocks, so that it merges into few boxes.
            let matches = |tile| tile == kind || kind == Tile::Floor && tile != Tile::Nothing;
            for (first, size) in dungeon.tiles.rectangles(matches) {
                let block = self.block(dungeon, first, size, self.floor_bottom(), top);
                let mut shape = BoxShape3D::new_gd();
                shape.set_size(block.size);
                let owner = body.create_shape_owner(shape_owner);
                body.shape_owner_set_transform(owner, Transform3D::IDENTITY.translated(block.center));
                body.shape_owner_add_shape(owner, &shape);
            }
        }
        body
    }

    fn instance_buffer(&self, dungeon: &Dungeon) -> Vec<f32> {
        let pitch = dungeon.room_size + 1;
        let mut kinds = Grid2D::filled(dungeon.tiles.size() / pitch, RoomKind::Normal);
        for room in &dungeon.rooms {
            kinds.set(room.planned.cell, room.planned.kind);
        }
        let mut buffer = Vec::new();
        let mut push = |Block { center, size }, Color { r, g, b, .. }| {
            buffer.extend([size.x, 0.0, 0.0, center.x]);
            buffer.extend([0.0, size.y, 0.0, center.y]);
            buffer.extend([0.0, 0.0, size.z, center.z]);
            buffer.extend([r, g, b, 1.0]);
        };
        for (at, tile) in dungeon.tiles.cells().filter(|(_, tile)| *tile != Tile::Nothing) {
            let block = |low, high| self.block(dungeon, at, IVec2::ONE, low, high);
            let noise = (mix((at.x << 16 | at.y) as u64) % 100) as f32 / 100.0;
            let checker = ((at.x + at.y) % 2) as f32;
            let kind = kinds.get(at / pitch).filter(|_| matches!(tile, Tile::Floor | Tile::Rock));
            let floor_color =
                room_color(kind.unwrap_or(RoomKind::Normal)) * (0.9 + 0.07 * checker + 0.04 * noise);
            push(block(self.floor_bottom(), 0.0), floor_color);
            let wall_color = Color::from_rgb(0.33, 0.34, 0.39) * (0.9 + 0.2 * noise);
            match tile {
                Tile::Wall => push(block(0.0, self.wall_height), wall_color),
                Tile::SecretDoor => push(block(0.0, SECRET_DOOR_HEIGHT * self.wall_height), wall_color),
                Tile::Rock => {
                    let mut rock = block(0.0, ROCK_HEIGHT * self.wall_height);
                    rock.size *= Vector3::new(0.9, 1.0, 0.9);
                    push(rock, Color::from_rgb(0.45, 0.35, 0.26) * (0.85 + 0.3 * noise));
                }
                Tile::Nothing | Tile::Floor | Tile::Door => {}
            }
        }
        buffer
    }

    fn build_mesh(&self, dungeon: &Dungeon) -> Gd<MultiMeshInstance3D> {
        let buffer = self.instance_buffer(dungeon);
        let mut multimesh = MultiMesh::new_gd();
        multimesh.set_transform_format(TransformFormat::TRANSFORM_3D);
        multimesh.set_use_colors(true);
        multimesh.set_mesh(&BoxMesh::new_gd());
        multimesh.set_instance_count((buffer.len() / FLOATS_PER_INSTANCE) as i32);
        multimesh.set_buffer(&buffer.into());
        let mut material = StandardMaterial3D::new_gd();
        material.set_flag(Flags::ALBEDO_FROM_VERTEX_COLOR, true);
        material.set_flag(Flags::SRGB_VERTEX_COLOR, true);
        let mut instance = MultiMeshInstance3D::new_alloc();
        instance.set_multimesh(&multimesh);
        instance.set_material_override(&material);
        instance
    }
}
