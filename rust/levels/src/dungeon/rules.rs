//! Checks a dungeon against its rules. The checks read only the result, so they do not share the generator's
//! mistakes.

use std::collections::VecDeque;

use glam::IVec2;
use karst_base::SettingError;

use super::generator::Generator;
use super::level::{Dungeon, Spawn, SpawnKind, Tile};
use super::plan::{PlannedRoom, RoomKind};
use super::planner::FloorPlanner;
use crate::grid::{Grid2D, SIDES};
use crate::seed_check::{LevelGenerator, LevelStats, first_broken};

impl LevelGenerator for Generator {
    type Level = Dungeon;

    fn try_generate(&self, seed: i64) -> Result<Dungeon, SettingError> {
        Ok(self.generate(seed))
    }

    fn stats(dungeon: &Dungeon) -> LevelStats {
        LevelStats { size: dungeon.rooms.len() as i64, difficulty: dungeon.difficulty().into() }
    }

    fn broken_rule(&self, dungeon: &Dungeon) -> Option<&'static str> {
        broken_rule(&self.planner, dungeon)
    }
}

pub fn broken_plan_rule(planner: &FloorPlanner, plan: &[PlannedRoom]) -> Option<&'static str> {
    let settings = &planner.settings;
    let is_not_secret = |room: &&PlannedRoom| room.kind != RoomKind::Secret;
    let mut taken = Grid2D::filled(settings.grid_size, false);
    let mut distances = Grid2D::filled(settings.grid_size, None);
    for room in plan {
        if taken.get(room.cell) != Some(false) {
            return Some("a room is outside the grid or on another");
        }
        taken.set(room.cell, is_not_secret(&room));
    }
    let mut pending = VecDeque::from([(settings.start_cell, 0)]);
    while let Some((cell, distance)) = pending.pop_front() {
        if taken.is_set(cell) && distances.get(cell) == Some(None) {
            distances.set(cell, Some(distance));
            pending.extend(SIDES.map(|side| (cell + side, distance + 1)));
        }
    }
    let touches = |cell: IVec2| SIDES.iter().filter(|&&side| taken.is_set(cell + side)).count();
    let the_only = |kind: RoomKind| {
        let mut all = plan.iter().filter(|room| room.kind == kind);
        all.next().filter(|_| all.next().is_none())
    };
    let Some(boss) = the_only(RoomKind::Boss) else { return Some("there is not just one boss") };
    let rooms = plan.iter().filter(is_not_secret);
    let is_by_boss = |cell: IVec2| cell.manhattan_distance(boss.cell) == 1;
    let empty = taken.cells().filter(|&(cell, is_taken)| !is_taken && !is_by_boss(cell));
    let best_secret = empty.map(|(cell, _)| touches(cell).min(3)).max().unwrap_or(0).max(1);
    let is_dead_end = |room: &PlannedRoom| touches(room.cell) == 1;
    first_broken([
        (planner.room_counts().any(|count| count == rooms.clone().count()), "the number of rooms is wrong"),
        (
            the_only(RoomKind::Start).is_some_and(|start| start.cell == settings.start_cell),
            "the start is misplaced",
        ),
        (
            rooms.clone().all(|room| distances.get(room.cell) == Some(Some(room.distance))),
            "a room is cut off",
        ),
        (
            rooms.clone().map(|room| touches(room.cell)).sum::<usize>() == 2 * (rooms.clone().count() - 1),
            "there is a loop",
        ),
        (
            is_dead_end(boss) && rooms.clone().all(|room| room.distance <= boss.distance),
            "the boss is not in the farthest dead end",
        ),
        (!is_by_boss(settings.start_cell), "the boss is beside the start"),
        (
            (0..settings.special_rooms.len() as u8)
                .all(|index| the_only(RoomKind::Special(index)).is_some_and(is_dead_end)),
            "a special room is in no dead end",
        ),
        (the_only(RoomKind::Secret).is_some() == settings.has_secret_room, "the secret room is missing"),
        (
            the_only(RoomKind::Secret)
                .is_none_or(|secret| touches(secret.cell) >= best_secret && !is_by_boss(secret.cell)),
            "the secret room is misplaced",
        ),
    ])
}

pub fn broken_rule(planner: &FloorPlanner, dungeon: &Dungeon) -> Option<&'static str> {
    let plan: Vec<_> = dungeon.rooms.iter().map(|room| room.planned).collect();
    let Some(player) = dungeon.spawns.iter().find(|spawn| spawn.kind == SpawnKind::Player) else {
        return Some("the player has no place");
    };
    // Every room except the secret one must be reachable without a secret door.
    let [with_secrets, without_secrets] = [true, false].map(|uses_secret_doors| {
        dungeon
            .tiles
            .flood_fill(player.tile, |tile| tile.is_open() && (uses_secret_doors || tile != Tile::SecretDoor))
    });
    let is_reached = |tile: IVec2, room: usize| {
        (if plan[room].kind == RoomKind::Secret { &with_secrets } else { &without_secrets }).get(tile)
            == Some(true)
    };
    let doors_hold = |(index, room): (usize, &PlannedRoom)| {
        SIDES.into_iter().all(|side| {
            let first = dungeon.first_tile(room.cell);
            let step = (dungeon.middle_tile(room.cell) + side * dungeon.room_size)
                .clamp(first, first + dungeon.room_size - 1);
            let is_used = plan.iter().any(|other| other.cell == room.cell + side);
            dungeon.tiles.get(step + side).is_some_and(Tile::is_open) == is_used
                && (!is_used || is_reached(step, index))
        })
    };
    let spawn_holds = |spawn: &Spawn| match spawn.kind {
        SpawnKind::TreasureRock => SIDES.iter().any(|&side| is_reached(spawn.tile + side, spawn.room)),
        _ => is_reached(spawn.tile, spawn.room),
    };
    broken_plan_rule(planner, &plan).or_else(|| {
        first_broken([
            (plan.iter().enumerate().all(doors_hold), "a door is blocked, or leads nowhere"),
            (dungeon.spawns.iter().all(spawn_holds), "a spawn cannot be reached"),
        ])
    })
}
