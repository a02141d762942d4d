//! A generated dungeon: its rooms, tiles and spawn points.

use glam::IVec2;

use super::plan::PlannedRoom;
use crate::grid::{Grid2D, SIDES};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tile {
    Nothing,
    Floor,
    Wall,
    Rock,
    Door,
    /// A secret door looks like a wall, but can be walked through.
    SecretDoor,
}

impl Tile {
    pub fn is_open(self) -> bool {
        matches!(self, Self::Floor | Self::Door | Self::SecretDoor)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpawnKind {
    Player,
    Enemy,
    MiniBoss,
    Boss,
    Item,
    TreasureRock,
}

impl SpawnKind {
    pub const NAMES: [&str; 6] = ["player", "enemy", "mini_boss", "boss", "item", "treasure_rock"];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spawn {
    pub kind: SpawnKind,
    pub tile: IVec2,
    /// An index into [`Dungeon::rooms`].
    pub room: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Room {
    pub planned: PlannedRoom,
    /// A side mask of the room's doors, including secret ones.
    pub doors: u8,
    /// An index into the generator's templates.
    pub template: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Dungeon {
    pub rooms: Vec<Room>,
    /// The size of a room's interior, in tiles. Neighbouring rooms share the wall between them.
    pub room_size: IVec2,
    pub tiles: Grid2D<Tile>,
    pub spawns: Vec<Spawn>,
}

impl Dungeon {
    pub fn first_tile(&self, cell: IVec2) -> IVec2 {
        cell * (self.room_size + 1) + 1
    }

    pub fn middle_tile(&self, cell: IVec2) -> IVec2 {
        self.first_tile(cell) + self.room_size / 2
    }

    /// Returns the middle tile of the start room, from which scripts count tiles.
    pub fn origin(&self) -> IVec2 {
        self.middle_tile(self.rooms[0].planned.cell)
    }

    /// Returns the wall tile that holds the door on one side of a room, if the room has a door there.
    pub fn door_tile(&self, cell: IVec2, side: usize) -> IVec2 {
        let first = self.first_tile(cell);
        (self.middle_tile(cell) + SIDES[side] * self.room_size).clamp(first - 1, first + self.room_size)
    }

    pub fn room_in_cell(&self, cell: IVec2) -> Option<usize> {
        self.rooms.iter().position(|room| room.planned.cell == cell)
    }

    /// Returns the room whose interior holds a tile. A doorway belongs to no room.
    pub fn room_at(&self, tile: IVec2) -> Option<usize> {
        let pitch = self.room_size + 1;
        let is_inside = tile.rem_euclid(pitch).min_element() > 0;
        self.room_in_cell(tile.div_euclid(pitch)).filter(|_| is_inside)
    }

    pub fn difficulty(&self) -> u32 {
        let difficulty_of = |spawn: &Spawn| match spawn.kind {
            SpawnKind::Enemy => 1,
            SpawnKind::MiniBoss => 4,
            SpawnKind::Boss => 8,
            SpawnKind::Player | SpawnKind::Item | SpawnKind::TreasureRock => 0,
        };
        self.spawns.iter().map(difficulty_of).sum()
    }
}
