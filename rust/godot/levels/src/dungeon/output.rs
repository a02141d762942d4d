//! Where a dungeon's tiles go, and where they then are.

use glam::IVec2;
use godot::classes::{GridMap, TileMapLayer};
use godot::prelude::*;
use karst_base::{SettingError, check_range};
use karst_levels::dungeon::{Dungeon, Tile};

use super::settings::Checked;
use super::tile_layout::TileLayout;
use super::{KarstDungeon, blocks};
use crate::cells::{Written, check_tile, set_tile};
use crate::spawning::{Placed, Scenes};
use karst_scene::children::{add_generated_child, remove_generated_child};
use karst_scene::convert::ToEngine;
use karst_scene::objects::global_transform;
use karst_scene::threads::check_access;

/// Items and tiles are for floor, wall and rock.
#[derive(Clone, PartialEq)]
pub enum Output {
    Blocks { tile_size: f32, wall_height: f32, layer: u32 },
    GridMap { map: Gd<GridMap>, items: [i32; 3], floor_y: i64 },
    TileMap { map: Gd<TileMapLayer>, tiles: [Vector3i; 3] },
}

/// Scripts count tiles from the middle of the start.
pub fn origin_of(dungeon: &Dungeon) -> IVec2 {
    dungeon.middle_tile(dungeon.rooms[0].planned.cell)
}

fn art_of(tile: Tile) -> Option<usize> {
    match tile {
        Tile::Nothing => None,
        Tile::Wall => Some(1),
        Tile::Rock => Some(2),
        Tile::Floor | Tile::Door | Tile::SecretDoor => Some(0),
    }
}

impl Output {
    pub fn check(self) -> Result<Self, SettingError> {
        let lack = match &self {
            Self::Blocks { tile_size, wall_height, .. } => {
                check_range("tile_size", *tile_size, 0.01..=1000.0)?;
                check_range("wall_height", *wall_height, 0.01..=1000.0).map(|_| None)?
            }
            Self::GridMap { map, items, floor_y } => {
                check_access(map, "grid_map")?;
                check_range("grid_map_floor_y", *floor_y, -1..=0)?;
                let known = map.get_mesh_library().map(|library| library.get_item_list()).unwrap_or_default();
                items.iter().find(|&&item| !known.contains(item)).map(|item| {
                    format!("grid_map_items has {item}, but the GridMap's mesh_library has no such item")
                })
            }
            Self::TileMap { map, tiles } => {
                check_access(map, "tile_map_layer")?;
                let mut named = ["floor_tile", "wall_tile", "rock_tile"].into_iter().zip(tiles);
                named.try_for_each(|(name, tile)| check_tile(map, name, *tile)).map(|()| None)?
            }
        };
        lack.map_or(Ok(self), |lack| Err(SettingError(lack)))
    }

    /// The designer's map, unless it has been freed.
    pub fn map(&self) -> Option<Gd<Node>> {
        match self {
            Self::Blocks { .. } => None,
            Self::GridMap { map, .. } => map.is_instance_valid().then(|| map.clone().upcast()),
            Self::TileMap { map, .. } => map.is_instance_valid().then(|| map.clone().upcast()),
        }
    }

    pub fn write(&self, node: &mut Gd<KarstDungeon>, dungeon: &Dungeon) -> Written {
        remove_generated_child(node, "Rooms");
        let mut rooms = Node3D::new_alloc();
        rooms.set_meta(karst_scene::children::SOLID, &true.to_variant());
        let tiles =
            dungeon.tiles.cells().filter_map(|(at, tile)| Some((at - origin_of(dungeon), art_of(tile)?)));
        let written = match self.clone() {
            Self::Blocks { tile_size, wall_height, layer } => {
                blocks::build(&mut rooms, dungeon, tile_size, wall_height, layer);
                Written::default()
            }
            Self::GridMap { mut map, items, floor_y } => {
                let mut cells = Vec::new();
                for (at, art) in tiles {
                    let floor = (art == 0 || floor_y != 0).then_some((floor_y as i32, items[0]));
                    for (y, item) in floor.into_iter().chain((art != 0).then_some((0, items[art]))) {
                        cells.push((Vector3i::new(at.x, y, at.y), item));
                    }
                }
                let written = Written::of_items(&map, cells.iter().map(|cell| cell.0));
                cells.into_iter().for_each(|(cell, item)| map.set_cell_item(cell, item));
                written
            }
            Self::TileMap { mut map, tiles: arts } => {
                let layout = TileLayout::of(&map);
                let cells: Vec<_> = tiles.map(|(at, art)| (layout.cell_of(at), arts[art])).collect();
                let written = Written::of_tiles(&map, cells.iter().map(|(cell, _)| *cell));
                cells.into_iter().for_each(|(cell, art)| set_tile(&mut map, cell, art));
                map.update_internals();
                written
            }
        };
        add_generated_child(node, "Rooms", &rooms);
        written
    }

    /// Those of the rooms and of the spawns, each with its position.
    pub fn scenes(
        &self,
        node: &Node3D,
        dungeon: &Dungeon,
        checked: &Checked,
        spawns: &Scenes,
    ) -> Vec<Placed> {
        let rooms = dungeon.rooms.iter().map(|room| {
            (
                checked.scenes.get(room.template).cloned().flatten(),
                "room",
                dungeon.middle_tile(room.planned.cell),
            )
        });
        let all = rooms.chain(
            dungeon.spawns.iter().map(|spawn| (spawns.get(spawn.kind.name()), spawn.kind.name(), spawn.tile)),
        );
        let place = |(scene, kind, tile): (Option<_>, &str, IVec2)| {
            let tile = tile - origin_of(dungeon);
            Some(Placed { scene: scene?, position: self.position_of(node, tile), kind: kind.into(), tile })
        };
        all.filter_map(place).collect()
    }

    /// Global, in the middle of a tile's floor. It is a `Vector2` on a tile map, and null if the map has been freed.
    pub fn position_of(&self, node: &Node3D, tile: IVec2) -> Variant {
        match self {
            Self::Blocks { tile_size, .. } => (global_transform(node).engine()
                * (Vector3::new(tile.x as f32, 0.0, tile.y as f32) * *tile_size))
                .to_variant(),
            Self::GridMap { map, .. } if map.is_instance_valid() => {
                let middle = map.map_to_local(Vector3i::new(tile.x, 0, tile.y));
                (global_transform(map).engine() * Vector3 { y: 0.0, ..middle }).to_variant()
            }
            Self::TileMap { map, .. } if map.is_instance_valid() => {
                map.to_global(map.map_to_local(TileLayout::of(map).cell_of(tile))).to_variant()
            }
            _ => Variant::nil(),
        }
    }

    /// For a global position of the kind that `position_of` gives.
    pub fn tile_at(&self, node: &Node3D, position: &Variant) -> Option<IVec2> {
        let local = |node: &Node3D| {
            Some(global_transform(node).inverse().engine() * position.try_to::<Vector3>().ok()?)
                .filter(|at| at.is_finite())
        };
        match self {
            Self::Blocks { tile_size, .. } => {
                local(node).map(|at| (glam::Vec2::new(at.x, at.z) / *tile_size).round().as_ivec2())
            }
            Self::GridMap { map, .. } if map.is_instance_valid() => {
                local(map).map(|at| map.local_to_map(at)).map(|cell| IVec2::new(cell.x, cell.z))
            }
            Self::TileMap { map, .. } if map.is_instance_valid() => {
                Some(TileLayout::of(map).tile_of(map.local_to_map(map.to_local(position.try_to().ok()?))))
            }
            _ => None,
        }
    }
}
