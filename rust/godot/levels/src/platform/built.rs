//! A platform level that is in the scene, as scripts see it.

use glam::{IVec2, Vec2};
use godot::classes::TileMapLayer;
use godot::prelude::*;
use karst_levels::platform::{CollisionMap, Generator, Level, Room, Spawn, Tile};
use karst_scene::convert::{ToEngine, ToGlam, dictionary};

use super::layer_reader::tile_to_global;
use crate::node_ref::NodeRef;

pub struct BuiltLevel {
    pub level: Level,
    pub generator: Generator,
    pub collision: CollisionMap,
    /// The layer that holds the tiles, which is either the designer's or a built-in one.
    pub layer: NodeRef<TileMapLayer>,
    /// The cell that the guide starts from, while it is shown.
    pub guide_start: Option<IVec2>,
    targets_in_exit: Vec<InstanceId>,
}

impl BuiltLevel {
    pub fn new(level: Level, generator: Generator, layer: NodeRef<TileMapLayer>) -> Self {
        let collision = generator.solver.collision_map(level.tiles.map(Tile::surface));
        Self { level, generator, collision, layer, guide_start: None, targets_in_exit: Vec::new() }
    }

    /// Returns `None` if the layer has been freed or can no longer show the level.
    pub fn tile_to_global(&self) -> Option<Transform2D> {
        let layer = self.layer.get()?;
        tile_to_global(&layer, IVec2::ZERO).ok()
    }

    pub fn global_to_tiles(&self, position: Vector2) -> Option<Vec2> {
        let in_tiles = (self.tile_to_global()?.affine_inverse() * position).glam();
        in_tiles.is_finite().then_some(in_tiles)
    }

    /// Returns a global position, which is infinite if the layer is gone.
    pub fn tile_center(&self, tile: IVec2) -> Vector2 {
        self.tile_to_global().map_or(Vector2::INF, |transform| transform * (tile.as_vec2() + 0.5).engine())
    }

    /// Takes each target's global position, and returns the targets that have entered the exit since the last call.
    pub fn track_exit(&mut self, targets: &[(InstanceId, Vector2)]) -> Vec<InstanceId> {
        let is_in_exit =
            |position| self.global_to_tiles(position).is_some_and(|feet| self.level.is_in_exit(feet));
        let inside: Vec<_> =
            targets.iter().filter(|&&(_, position)| is_in_exit(position)).map(|&(id, _)| id).collect();
        let arrivals = inside.iter().copied().filter(|id| !self.targets_in_exit.contains(id)).collect();
        self.targets_in_exit = inside;
        arrivals
    }

    pub fn room_dictionary(&self, cell: IVec2, room: Room) -> VarDictionary {
        let size = self.level.room_size;
        dictionary([
            ("cell", cell.engine().to_variant()),
            ("template", self.generator.templates.rooms[room.template].name.to_variant()),
            ("mirrored", room.is_mirrored.to_variant()),
            ("on_path", self.level.path.contains(&cell).to_variant()),
            ("tiles", Rect2i::new((cell * size + 1).engine(), size.engine()).to_variant()),
        ])
    }

    pub fn spawn_dictionary(&self, spawn: &Spawn) -> VarDictionary {
        let rule = &self.generator.rules[spawn.rule];
        dictionary([
            ("kind", rule.kind.to_variant()),
            ("group", rule.group.name().to_variant()),
            ("on", rule.on.name().to_variant()),
            ("tile", spawn.tile.engine().to_variant()),
            ("position", self.tile_center(spawn.tile).to_variant()),
        ])
    }
}
