//! Writes a platform level's tiles to the scene, and prepares its spawns.

use glam::IVec2;
use godot::classes::canvas_item::TextureFilter;
use godot::classes::{TileMapLayer, TileSet, TileSetAtlasSource};
use godot::prelude::*;
use karst_base::SettingError;
use karst_levels::platform::{Level, Tile, atlas};
use karst_scene::children::{add_generated_child, remove_generated_child};
use karst_scene::convert::ToEngine;
use karst_scene::objects::in_editor;

use super::built::BuiltLevel;
use super::guide::GUIDE_CHILD;
use super::layer_reader::{read_surface, tile_to_global};
use super::tile_set::shared_tile_set;
use crate::map_writes::{MapWrite, check_tile, set_tile};
use crate::node_ref::NodeRef;
use crate::spawning::{ScenePlacement, SpawnScenes};

const BACKDROP_CHILD: &str = "Backdrop";
const TILES_CHILD: &str = "Tiles";
const SPAWNS_CHILD: &str = "Spawns";
const EMPTY_TILE: Vector3i = Vector3i::splat(-1);

#[derive(Clone, PartialEq)]
pub struct PlatformOutput {
    /// The designer's layer. Without one, the level gets built-in layers.
    pub layer: Option<NodeRef<TileMapLayer>>,
    /// The layer's tile set is part of the snapshot, so that assigning a new one counts as a change.
    pub tile_set: Option<Gd<TileSet>>,
    pub ground_terrain: Vector2i,
    /// The designer's tile for each kind of [`Tile`] except air.
    pub tiles: [Vector3i; 7],
}

/// Makes a layer with the default tile set, from cells and their atlas coordinates.
fn new_built_in_layer(cells: impl Iterator<Item = (IVec2, IVec2)>) -> Gd<TileMapLayer> {
    let mut layer = TileMapLayer::new_alloc();
    layer.set_tile_set(&shared_tile_set());
    layer.set_texture_filter(TextureFilter::NEAREST);
    for (cell, tile) in cells {
        set_tile(&mut layer, cell.engine(), Vector3i::new(0, tile.x, tile.y));
    }
    layer
}

/// Returns the layer that holds the tiles.
fn add_built_in_layers(node: &mut Node, level: &Level) -> Gd<TileMapLayer> {
    let cells = || level.tiles.cells().map(|(cell, _)| cell);
    let backdrop = new_built_in_layer(cells().map(|cell| (cell, atlas::backdrop_at(cell))));
    let mut tiles =
        new_built_in_layer(cells().filter_map(|cell| Some((cell, atlas::tile_at(&level.tiles, cell)?))));
    for (role, mut layer) in [(BACKDROP_CHILD, backdrop), (TILES_CHILD, tiles.clone())] {
        // This also puts the layer behind the designer's own children.
        layer.set_draw_behind_parent(true);
        add_generated_child(node, role, &layer);
    }
    tiles.update_internals();
    tiles
}

impl PlatformOutput {
    fn paints_terrain(&self) -> bool {
        self.ground_terrain.x >= 0
    }

    /// Iterates over the tiles that are in use, each with its kind and the name of its property.
    fn used_tiles(&self) -> impl Iterator<Item = (Tile, String, Vector3i)> {
        let tiles = Tile::ALL.into_iter().zip(self.tiles);
        let used = tiles.filter(|&(kind, _)| kind != Tile::Ground || !self.paints_terrain());
        used.map(|(kind, tile)| (kind, format!("{}_tile", kind.name()), tile))
    }

    pub fn check(&self) -> Result<(), SettingError> {
        let Some(layer) = self.layer else { return Ok(()) };
        let layer = layer.access("tile_map_layer")?;
        tile_to_global(&layer, IVec2::ZERO)?;
        let Vector2i { x: terrain_set, y: terrain } = self.ground_terrain;
        let has_terrain = |set: &Gd<TileSet>| {
            terrain_set < set.get_terrain_sets_count()
                && (0..set.get_terrains_count(terrain_set)).contains(&terrain)
        };
        if self.paints_terrain() && !self.tile_set.as_ref().is_some_and(has_terrain) {
            let cause = "the TileMapLayer's tile_set has no such terrain set and terrain";
            return Err(SettingError(format!("ground_terrain is {}, but {cause}", self.ground_terrain)));
        }
        self.used_tiles().try_for_each(|(_, name, tile)| check_tile(&layer, &name, tile))
    }

    /// Returns a warning for each of the designer's tiles whose collision differs from what the solver assumes.
    pub fn collision_warnings(&self) -> PackedStringArray {
        let Some(set) = &self.tile_set else { return PackedStringArray::new() };
        let warning = |(kind, name, tile): (Tile, String, Vector3i)| {
            let coords = Vector2i::new(tile.y, tile.z);
            // A route never touches spikes, so their collision does not matter.
            if kind == Tile::Spikes || !set.has_source(tile.x) {
                return None;
            }
            let source = set.get_source(tile.x)?.try_cast::<TileSetAtlasSource>().ok()?;
            if !source.has_tile(coords) {
                return None;
            }
            let data = source.get_tile_data(coords, 0)?;
            let actual = read_surface(set, &data, u32::MAX);
            let expected = kind.surface();
            if actual.is_solid == expected.is_solid && actual.is_one_way == expected.is_one_way {
                return None;
            }
            let advice = if expected.is_solid {
                "a collision polygon"
            } else if expected.is_one_way {
                "a one-way collision polygon"
            } else {
                "no collision polygon"
            };
            Some(GString::from(&format!("Give {name} {advice}, or a level may not play as it was proved.")))
        };
        self.used_tiles().filter_map(warning).collect()
    }

    /// Replaces the previous level's tiles. Returns the layer that holds the new ones, and the handle of the
    /// write if that layer is the designer's.
    pub fn write(&self, node: &mut Node, level: &Level) -> (NodeRef<TileMapLayer>, Option<MapWrite>) {
        for role in [BACKDROP_CHILD, TILES_CHILD, GUIDE_CHILD] {
            remove_generated_child(node, role);
        }
        match self.layer {
            Some(layer) => (layer, layer.get().map(|layer| self.write_layer(layer, level))),
            None => (NodeRef::new(&add_built_in_layers(node, level)), None),
        }
    }

    fn write_layer(&self, mut layer: Gd<TileMapLayer>, level: &Level) -> MapWrite {
        // Painting a terrain also changes the cells around it.
        let area =
            Rect2i::new(Vector2i::ZERO, level.tiles.size().engine()).grow(self.paints_terrain().into());
        let row = |y| (area.position.x..area.end().x).map(move |x| Vector2i::new(x, y));
        let map_write = MapWrite::begin_tiles(&layer, (area.position.y..area.end().y).flat_map(row));
        let mut ground = Array::new();
        for (cell, kind) in level.tiles.cells() {
            let tile = match kind {
                Tile::Air => EMPTY_TILE,
                Tile::Ground if self.paints_terrain() => {
                    ground.push(cell.engine());
                    EMPTY_TILE
                }
                _ => self.tiles[kind as usize],
            };
            set_tile(&mut layer, cell.engine(), tile);
        }
        if self.paints_terrain() {
            layer.set_cells_terrain_connect(&ground, self.ground_terrain.x, self.ground_terrain.y);
        }
        layer.update_internals();
        map_write
    }
}

/// Replaces the parent of the spawned scenes with an empty one, and returns it with the scenes to add. In the
/// editor, a spawn that has no scene gets a marker.
pub fn prepare_spawns(
    node: &mut Node,
    built: &BuiltLevel,
    scenes: &SpawnScenes,
) -> (Gd<Node>, Vec<ScenePlacement>) {
    let mut parent = Node2D::new_alloc();
    remove_generated_child(node, SPAWNS_CHILD);
    add_generated_child(node, SPAWNS_CHILD, &parent);
    let mut placements = Vec::new();
    let mut markers = Vec::new();
    for spawn in &built.level.spawns {
        let rule = &built.generator.rules[spawn.rule];
        match scenes.get(&rule.kind) {
            Some(scene) => placements.push(ScenePlacement {
                scene,
                position: built.tile_center(spawn.tile).to_variant(),
                kind: rule.kind.clone(),
                tile: spawn.tile,
            }),
            None => markers.push((spawn.tile, atlas::marker_of(rule))),
        }
    }
    if in_editor()
        && parent.is_inside_tree()
        && let Some(transform) = built.tile_to_global()
    {
        let mut layer = new_built_in_layer(markers.into_iter());
        parent.add_child(&layer);
        layer.set_z_index(1);
        layer.set_global_transform(transform.scaled_local(Vector2::ONE / atlas::TILE_SIZE as f32));
    }
    (parent.upcast(), placements)
}
