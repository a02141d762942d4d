//! Where a platform level's tiles and spawns go.

use glam::IVec2;
use godot::classes::canvas_item::TextureFilter;
use godot::classes::{TileMapLayer, TileSet, TileSetAtlasSource};
use godot::prelude::*;
use karst_base::SettingError;
use karst_levels::platform::{Generator, Level, Tile};

use super::reading::{space_of, surface_of};
use super::{Built, art};
use crate::cells::{Written, check_tile, set_tile};
use crate::spawning::{Placed, Scenes};
use karst_scene::children::{add_generated_child, remove_generated_child};
use karst_scene::convert::ToEngine;
use karst_scene::objects::in_editor;
use karst_scene::threads::check_access;

#[derive(Clone, PartialEq)]
pub struct Output {
    /// The designer's layer, after its tile set, so that a new one counts as a change.
    pub map: Option<(Option<Gd<TileSet>>, Gd<TileMapLayer>)>,
    pub ground_terrain: Vector2i,
    /// For each kind of tile but air.
    pub tiles: [Vector3i; 7],
    pub scenes: Scenes,
}

/// With Karst's own tile set.
fn new_layer(cells: impl Iterator<Item = (IVec2, Vector2i)>) -> Gd<TileMapLayer> {
    let mut layer = TileMapLayer::new_alloc();
    layer.set_tile_set(&art::shared_tile_set());
    layer.set_texture_filter(TextureFilter::NEAREST);
    cells.for_each(|(cell, tile)| set_tile(&mut layer, cell.engine(), Vector3i::new(0, tile.x, tile.y)));
    layer
}

impl Output {
    fn has_terrain(&self) -> bool {
        self.ground_terrain.x >= 0
    }

    fn named_tiles(&self) -> impl Iterator<Item = (Tile, String, Vector3i)> {
        let all = Tile::ALL.into_iter().zip(self.tiles).skip(self.has_terrain().into());
        all.map(|(kind, tile)| (kind, format!("{}_tile", kind.name()), tile))
    }

    pub fn check(&self, generator: &Generator) -> Result<(), SettingError> {
        self.scenes.check(&generator.rules.iter().map(|rule| rule.kind.as_str()).collect::<Vec<_>>())?;
        let Some((set, map)) = &self.map else { return Ok(()) };
        check_access(map, "tile_map_layer")?;
        space_of(map, IVec2::ZERO)?;
        let Vector2i { x: terrain_set, y: terrain } = self.ground_terrain;
        let has_it = |set: &Gd<TileSet>| {
            terrain_set < set.get_terrain_sets_count()
                && (0..set.get_terrains_count(terrain_set)).contains(&terrain)
        };
        if self.has_terrain() && !set.as_ref().is_some_and(has_it) {
            let cause = "the TileMapLayer's tile_set has no such terrain set and terrain";
            return Err(SettingError(format!("ground_terrain is {}, but {cause}", self.ground_terrain)));
        }
        self.named_tiles().try_for_each(|(_, name, tile)| check_tile(map, &name, tile))
    }

    /// The designer's tiles whose collision is not what the proof has counted on.
    pub fn doubts(&self) -> PackedStringArray {
        let Some((Some(set), _)) = &self.map else { return PackedStringArray::new() };
        let doubt = |(kind, name, tile): (Tile, String, Vector3i)| {
            let coords = Vector2i::new(tile.y, tile.z);
            let source = set
                .has_source(tile.x)
                .then(|| set.get_source(tile.x))??
                .try_cast::<TileSetAtlasSource>()
                .ok()?;
            let data = source.has_tile(coords).then(|| source.get_tile_data(coords, 0))??;
            let [has, needs] =
                [surface_of(set, &data, u32::MAX), kind.surface()].map(|it| (it.is_solid, it.is_one_way));
            let advice = match needs {
                (true, _) => "a collision polygon",
                (_, true) => "a one-way collision polygon",
                _ => "no collision polygon",
            };
            (has != needs && kind != Tile::Spikes).then(|| {
                GString::from(&format!("Give {name} {advice}, or a level may not play as it was proved."))
            })
        };
        self.named_tiles().filter_map(doubt).collect()
    }

    /// Returns the layer that holds the tiles.
    pub fn write(&self, node: &mut Node2D, level: &Level) -> (Gd<TileMapLayer>, Written) {
        ["Backdrop", "Tiles", "Guide"].into_iter().for_each(|role| remove_generated_child(node, role));
        let cells = || level.tiles.cells().map(|(cell, _)| cell);
        let Some((_, mut map)) = self.map.clone() else {
            let backdrop = new_layer(cells().map(|cell| (cell, art::backdrop_at(cell))));
            let mut tiles =
                new_layer(cells().filter_map(|cell| Some((cell, art::tile_at(&level.tiles, cell)?))));
            for (role, mut layer) in [("Backdrop", backdrop), ("Tiles", tiles.clone())] {
                // Behind the designer's own children too.
                layer.set_draw_behind_parent(true);
                add_generated_child(node, role, &layer);
            }
            tiles.update_internals();
            return (tiles, Written::default());
        };
        // Painting a terrain also changes the cells around it.
        let around = Rect2i::new(Vector2i::ZERO, level.tiles.size().engine()).grow(self.has_terrain().into());
        let row = |y| (around.position.x..around.end().x).map(move |x| Vector2i::new(x, y));
        let written = Written::of_tiles(&map, (around.position.y..around.end().y).flat_map(row));
        let (mut ground, nothing) = (Array::new(), Vector3i::splat(-1));
        for (cell, kind) in level.tiles.cells() {
            let is_painted = kind == Tile::Ground && self.has_terrain();
            ground.extend(is_painted.then_some(cell.engine()));
            set_tile(
                &mut map,
                cell.engine(),
                *self.tiles.get(kind as usize).filter(|_| !is_painted).unwrap_or(&nothing),
            );
        }
        if self.has_terrain() {
            map.set_cells_terrain_connect(&ground, self.ground_terrain.x, self.ground_terrain.y);
        }
        map.update_internals();
        (map, written)
    }

    /// An empty parent for the spawns' scenes, and each scene with its position. In the editor, the others get a marker.
    pub fn prepare_spawns(&self, node: &mut Node2D, built: &Built) -> (Gd<Node>, Vec<Placed>) {
        let (mut parent, mut scenes, mut markers) = (Node2D::new_alloc(), Vec::new(), Vec::new());
        remove_generated_child(node, "Spawns");
        add_generated_child(node, "Spawns", &parent);
        for spawn in &built.level.spawns {
            let rule = &built.generator.rules[spawn.rule];
            match self.scenes.get(&rule.kind) {
                Some(scene) => scenes.push(Placed {
                    scene,
                    position: built.middle_of(spawn.tile).to_variant(),
                    kind: rule.kind.clone(),
                    tile: spawn.tile,
                }),
                None => markers.push((spawn.tile, art::marker_of(rule))),
            }
        }
        if let Some(space) = built.space().filter(|_| in_editor() && parent.is_inside_tree()) {
            let mut layer = new_layer(markers.into_iter());
            parent.add_child(&layer);
            layer.set_z_index(1);
            layer.set_global_transform(space.scaled_local(Vector2::ONE / art::SIDE as f32));
        }
        (parent.upcast(), scenes)
    }
}
