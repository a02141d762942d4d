//! Writes a dungeon's tiles to the scene, and converts between tiles and global positions.
//!
//! Tile coordinates in this module count from the dungeon's origin, which is the middle of the start room.

use glam::{IVec2, Vec2};
use godot::classes::{GridMap, TileMapLayer};
use godot::prelude::*;
use karst_base::{SettingError, check_range};
use karst_levels::dungeon::{Dungeon, Tile};
use karst_scene::children::{SOLID, add_generated_child, remove_generated_child};
use karst_scene::convert::ToEngine;
use karst_scene::objects::global_transform;
use karst_scene::threads::check_access;

use super::blocks::BlockSettings;
use super::tile_layout::TileLayout;
use crate::map_writes::{MapWrite, check_tile, set_tile};
use crate::node_ref::NodeRef;

/// The generated child that holds the built-in rooms and the designer's scenes.
pub const ROOMS_CHILD: &str = "Rooms";

/// The three looks that a designer's map has for tiles. They index `items` and `tiles`.
#[derive(Clone, Copy, PartialEq)]
enum Appearance {
    Floor,
    Wall,
    Rock,
}

#[derive(Clone, Copy, PartialEq)]
pub enum DungeonOutput {
    Blocks(BlockSettings),
    GridMap { map: NodeRef<GridMap>, items: [i32; 3], floor_y: i64 },
    TileMap { map: NodeRef<TileMapLayer>, tiles: [Vector3i; 3] },
}

fn appearances(dungeon: &Dungeon) -> impl Iterator<Item = (IVec2, Appearance)> {
    dungeon.tiles.cells().filter_map(|(at, tile)| {
        let appearance = match tile {
            Tile::Nothing => return None,
            Tile::Wall => Appearance::Wall,
            Tile::Rock => Appearance::Rock,
            Tile::Floor | Tile::Door | Tile::SecretDoor => Appearance::Floor,
        };
        Some((at - dungeon.origin(), appearance))
    })
}

fn write_grid_map(mut map: Gd<GridMap>, dungeon: &Dungeon, items: [i32; 3], floor_y: i32) -> MapWrite {
    let mut cells = Vec::new();
    for (at, appearance) in appearances(dungeon) {
        let is_floor = appearance == Appearance::Floor;
        // A floor at a Y of 0 shares its cells with walls and rocks, which replace it.
        if is_floor || floor_y != 0 {
            cells.push((Vector3i::new(at.x, floor_y, at.y), items[Appearance::Floor as usize]));
        }
        if !is_floor {
            cells.push((Vector3i::new(at.x, 0, at.y), items[appearance as usize]));
        }
    }
    let map_write = MapWrite::begin_items(&map, cells.iter().map(|(cell, _)| *cell));
    for (cell, item) in cells {
        map.set_cell_item(cell, item);
    }
    map_write
}

fn write_tile_map(mut map: Gd<TileMapLayer>, dungeon: &Dungeon, tiles: [Vector3i; 3]) -> MapWrite {
    let layout = TileLayout::new(&map);
    let cells: Vec<_> = appearances(dungeon)
        .map(|(at, appearance)| (layout.cell_of(at), tiles[appearance as usize]))
        .collect();
    let map_write = MapWrite::begin_tiles(&map, cells.iter().map(|(cell, _)| *cell));
    for (cell, tile) in cells {
        set_tile(&mut map, cell, tile);
    }
    map.update_internals();
    map_write
}

impl DungeonOutput {
    pub fn check(&self) -> Result<(), SettingError> {
        match self {
            Self::Blocks(blocks) => {
                check_range("tile_size", blocks.tile_size, 0.01..=1000.0)?;
                check_range("wall_height", blocks.wall_height, 0.01..=1000.0)?;
            }
            Self::GridMap { map, items, floor_y } => {
                let map = map.access("grid_map")?;
                check_range("grid_map_floor_y", *floor_y, -1..=0)?;
                let known = map.get_mesh_library().map(|library| library.get_item_list()).unwrap_or_default();
                if let Some(item) = items.iter().find(|&&item| !known.contains(item)) {
                    return Err(SettingError(format!(
                        "grid_map_items has {item}, but the GridMap's mesh_library has no such item"
                    )));
                }
            }
            Self::TileMap { map, tiles } => {
                let map = map.access("tile_map_layer")?;
                for (name, tile) in ["floor_tile", "wall_tile", "rock_tile"].into_iter().zip(tiles) {
                    check_tile(&map, name, *tile)?;
                }
            }
        }
        Ok(())
    }

    /// Fails if this thread cannot convert positions. The engine gives a 2D node's transform only to the main thread.
    pub fn check_thread(&self) -> Result<(), SettingError> {
        match self {
            Self::TileMap { map, .. } => map.get().map_or(Ok(()), |map| check_access(&map, "tile_map_layer")),
            Self::Blocks(_) | Self::GridMap { .. } => Ok(()),
        }
    }

    /// Returns the designer's map, unless it has been freed.
    pub fn map(&self) -> Option<Gd<Node>> {
        match self {
            Self::Blocks(_) => None,
            Self::GridMap { map, .. } => map.get().map(Gd::upcast),
            Self::TileMap { map, .. } => map.get().map(Gd::upcast),
        }
    }

    /// Replaces the previous dungeon. Returns the handle of the write, if a designer's map was written.
    pub fn write(&self, node: &mut Node, dungeon: &Dungeon) -> Option<MapWrite> {
        // This runs the `_exit_tree()` of the previous dungeon's scenes, which may free the map.
        remove_generated_child(node, ROOMS_CHILD);
        let mut rooms = Node3D::new_alloc();
        rooms.set_meta(SOLID, &true.to_variant());
        let map_write = match *self {
            Self::Blocks(blocks) => {
                blocks.build(&mut rooms, dungeon);
                None
            }
            Self::GridMap { map, items, floor_y } => {
                map.get().map(|map| write_grid_map(map, dungeon, items, floor_y as i32))
            }
            Self::TileMap { map, tiles } => map.get().map(|map| write_tile_map(map, dungeon, tiles)),
        };
        add_generated_child(node, ROOMS_CHILD, &rooms);
        map_write
    }

    /// Returns the global position of the middle of a tile's floor. It is a `Vector2` on a tile map, and null if
    /// the map has been freed.
    pub fn position_of(&self, node: &Node3D, tile: IVec2) -> Variant {
        let position = match self {
            Self::Blocks(blocks) => {
                let local = Vector3::new(tile.x as f32, 0.0, tile.y as f32) * blocks.tile_size;
                Some((global_transform(node).engine() * local).to_variant())
            }
            Self::GridMap { map, .. } => map.get().map(|map| {
                let center = map.map_to_local(Vector3i::new(tile.x, 0, tile.y));
                (global_transform(&map).engine() * Vector3 { y: 0.0, ..center }).to_variant()
            }),
            Self::TileMap { map, .. } => map
                .get()
                .map(|map| map.to_global(map.map_to_local(TileLayout::new(&map).cell_of(tile))).to_variant()),
        };
        position.unwrap_or_default()
    }

    /// Returns the tile at a global position, which must be of the type that `position_of` returns.
    pub fn tile_at(&self, node: &Node3D, position: &Variant) -> Option<IVec2> {
        let local_to = |node: &Node3D| {
            let local = global_transform(node).inverse().engine() * position.try_to::<Vector3>().ok()?;
            local.is_finite().then_some(local)
        };
        match self {
            Self::Blocks(blocks) => {
                let local = local_to(node)?;
                Some((Vec2::new(local.x, local.z) / blocks.tile_size).round().as_ivec2())
            }
            Self::GridMap { map, .. } => {
                let map = map.get()?;
                let cell = map.local_to_map(local_to(&map)?);
                Some(IVec2::new(cell.x, cell.z))
            }
            Self::TileMap { map, .. } => {
                let map = map.get()?;
                let cell = map.local_to_map(map.to_local(position.try_to().ok()?));
                Some(TileLayout::new(&map).tile_of(cell))
            }
        }
    }
}
