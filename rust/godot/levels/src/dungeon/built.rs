//! A dungeon that is in the scene, as scripts see it.

use glam::IVec2;
use godot::prelude::*;
use karst_levels::dungeon::{Dungeon, Exploration, Generator, RoomKind, Spawn};
use karst_levels::{SIDES, sides_in};
use karst_scene::convert::{ToEngine, dictionary};

use super::output::DungeonOutput;
use super::settings::RoomScenes;
use crate::spawning::{ScenePlacement, SpawnScenes};

/// The methods take the `KarstDungeon` as `node`, since its transform places the built-in rooms.
pub struct BuiltDungeon {
    pub dungeon: Dungeon,
    pub output: DungeonOutput,
    pub exploration: Exploration<InstanceId>,
    /// The dungeon refers to its templates and kinds of room by their indices in this generator.
    generator: Generator,
}

impl BuiltDungeon {
    pub fn new(dungeon: Dungeon, generator: Generator, output: DungeonOutput) -> Self {
        Self { exploration: Exploration::new(&dungeon), dungeon, generator, output }
    }

    /// Returns the global position of an index into the dungeon's tiles.
    fn position_of(&self, node: &Node3D, tile: IVec2) -> Variant {
        self.output.position_of(node, tile - self.dungeon.origin())
    }

    /// Returns the index into the dungeon's tiles for a global position. It may be out of bounds.
    pub fn tile_at(&self, node: &Node3D, position: &Variant) -> Option<IVec2> {
        Some(self.output.tile_at(node, position)?.saturating_add(self.dungeon.origin()))
    }

    pub fn room_at(&self, node: &Node3D, position: &Variant) -> Option<usize> {
        self.dungeon.room_at(self.tile_at(node, position)?)
    }

    /// Updates the room of a target. If it has entered a new one, this returns that room as it was before.
    pub fn track_target(
        &mut self,
        node: &Node3D,
        target: InstanceId,
        position: &Variant,
    ) -> Option<VarDictionary> {
        let room = self.room_at(node, position)?;
        if self.exploration.room_of(target) == Some(room) {
            return None;
        }
        let before = self.room_dictionary(node, room);
        self.exploration.enter(target, room);
        Some(before)
    }

    pub fn room_dictionary(&self, node: &Node3D, index: usize) -> VarDictionary {
        let dungeon = &self.dungeon;
        let room = dungeon.rooms[index];
        let cell = room.planned.cell;
        let template = &self.generator.templates.rooms[room.template];
        let doors: Array<Vector2i> = sides_in(room.doors).map(|side| SIDES[side].engine()).collect();
        let door_positions: VarArray =
            sides_in(room.doors).map(|side| self.position_of(node, dungeon.door_tile(cell, side))).collect();
        let tiles =
            Rect2i::new((dungeon.first_tile(cell) - dungeon.origin()).engine(), dungeon.room_size.engine());
        let pool = if room.planned.kind == RoomKind::Normal { template.pool.name() } else { "" };
        dictionary([
            ("door_positions", door_positions.to_variant()),
            ("cell", cell.engine().to_variant()),
            ("kind", self.generator.planner.settings.name_of(room.planned.kind).to_variant()),
            ("distance", room.planned.distance.to_variant()),
            ("doors", doors.to_variant()),
            ("position", self.position_of(node, dungeon.middle_tile(cell))),
            ("tiles", tiles.to_variant()),
            ("template", template.name.to_variant()),
            ("pool", pool.to_variant()),
            ("visited", self.exploration.is_visited(index).to_variant()),
        ])
    }

    pub fn spawn_dictionary(&self, node: &Node3D, spawn: &Spawn) -> VarDictionary {
        dictionary([
            ("kind", spawn.kind.name().to_variant()),
            ("position", self.position_of(node, spawn.tile)),
            ("tile", (spawn.tile - self.dungeon.origin()).engine().to_variant()),
            ("cell", self.dungeon.rooms[spawn.room].planned.cell.engine().to_variant()),
        ])
    }

    /// Returns the designer's scenes to add: first those of the rooms, and then those of the spawns.
    pub fn scene_placements(
        &self,
        node: &Node3D,
        room_scenes: &RoomScenes,
        spawn_scenes: &SpawnScenes,
    ) -> Vec<ScenePlacement> {
        let placement = |scene, kind: &str, tile| ScenePlacement {
            scene,
            position: self.position_of(node, tile),
            kind: kind.into(),
            tile: tile - self.dungeon.origin(),
        };
        let rooms = self.dungeon.rooms.iter().filter_map(|room| {
            // The generator's fallback templates come after the last entry of `room_scenes`.
            let scene = room_scenes.get(room.template)?.clone()?;
            Some(placement(scene, "room", self.dungeon.middle_tile(room.planned.cell)))
        });
        let spawns = self.dungeon.spawns.iter().filter_map(|spawn| {
            let kind = spawn.kind.name();
            Some(placement(spawn_scenes.get(kind)?, kind, spawn.tile))
        });
        rooms.chain(spawns).collect()
    }
}
