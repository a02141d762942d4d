//! Tracks which rooms of a dungeon have been visited, and which room each target is in.

use super::level::Dungeon;
use super::plan::RoomKind;

/// How much a minimap shows of a room.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visibility {
    Hidden,
    /// The room is next to a visited one. A secret room is never revealed in this way.
    Adjacent,
    Visited,
}

/// Rooms are indices into [`Dungeon::rooms`], and `Id` identifies a target such as a player.
pub struct Exploration<Id> {
    visited: Vec<bool>,
    /// The room that each target was last seen in. A target in a doorway keeps its last room.
    targets: Vec<(Id, usize)>,
}

impl<Id: Copy + PartialEq> Exploration<Id> {
    pub fn new(dungeon: &Dungeon) -> Self {
        Self { visited: vec![false; dungeon.rooms.len()], targets: Vec::new() }
    }

    pub fn is_visited(&self, room: usize) -> bool {
        self.visited[room]
    }

    pub fn set_visited(&mut self, room: usize, is_visited: bool) {
        self.visited[room] = is_visited;
    }

    pub fn is_occupied(&self, room: usize) -> bool {
        self.targets.iter().any(|&(_, occupied)| occupied == room)
    }

    pub fn room_of(&self, target: Id) -> Option<usize> {
        self.targets.iter().find(|&&(id, _)| id == target).map(|&(_, room)| room)
    }

    /// Moves a target into a room, and marks the room as visited.
    pub fn enter(&mut self, target: Id, room: usize) {
        self.retain_targets(|id| id != target);
        self.targets.push((target, room));
        self.visited[room] = true;
    }

    pub fn retain_targets(&mut self, keep: impl Fn(Id) -> bool) {
        self.targets.retain(|&(id, _)| keep(id));
    }

    pub fn visibility(&self, dungeon: &Dungeon, room: usize) -> Visibility {
        let planned = dungeon.rooms[room].planned;
        let mut rooms = dungeon.rooms.iter().zip(&self.visited);
        if self.visited[room] {
            Visibility::Visited
        } else if planned.kind != RoomKind::Secret
            && rooms
                .any(|(other, &visited)| visited && other.planned.cell.manhattan_distance(planned.cell) == 1)
        {
            Visibility::Adjacent
        } else {
            Visibility::Hidden
        }
    }

    pub fn has_found_secret(&self, dungeon: &Dungeon) -> bool {
        dungeon
            .rooms
            .iter()
            .zip(&self.visited)
            .any(|(room, &visited)| visited && room.planned.kind == RoomKind::Secret)
    }
}
