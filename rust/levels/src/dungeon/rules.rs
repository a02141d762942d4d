//! The rules of a floor, checked from the result alone and with none of the generator's bookkeeping.

use std::collections::VecDeque;

use glam::IVec2;

use super::{Dungeon, Kind, PlannedRoom, Planner, SpawnKind, Tile};
use crate::grid::SIDES;
use crate::{Grid, first_broken};

pub fn broken_plan_rule(planner: &Planner, plan: &[PlannedRoom]) -> Option<&'static str> {
    let (settings, is_plain) = (&planner.settings, |room: &&PlannedRoom| room.kind != Kind::Secret);
    let (mut taken, mut distances) =
        (Grid::filled(settings.grid_size, false), Grid::filled(settings.grid_size, None));
    for room in plan {
        if taken.get(room.cell) != Some(false) {
            return Some("a room is outside the grid or on another");
        }
        taken.set(room.cell, is_plain(&room));
    }
    let mut waiting = VecDeque::from([(settings.start_cell, 0)]);
    while let Some((cell, distance)) = waiting.pop_front() {
        if taken.get(cell) == Some(true) && distances.get(cell) == Some(None) {
            distances.set(cell, Some(distance));
            waiting.extend(SIDES.map(|side| (cell + side, distance + 1)));
        }
    }
    let touches = |cell: IVec2| SIDES.iter().filter(|&&side| taken.get(cell + side) == Some(true)).count();
    let only = |kind: Kind| {
        let mut all = plan.iter().filter(|room| room.kind == kind);
        all.next().filter(|_| all.next().is_none())
    };
    let Some(boss) = only(Kind::Boss) else { return Some("there is not just one boss") };
    let (rooms, is_by_boss) =
        (plan.iter().filter(is_plain), |cell: IVec2| cell.manhattan_distance(boss.cell) == 1);
    let empty = taken.cells().filter(|&(cell, is_taken)| !is_taken && !is_by_boss(cell));
    let best_secret = empty.map(|(cell, _)| touches(cell).min(3)).max().unwrap_or(0).max(1);
    let is_dead_end = |room: &PlannedRoom| touches(room.cell) == 1;
    first_broken([
        (planner.counts().any(|count| count == rooms.clone().count()), "the number of rooms is wrong"),
        (only(Kind::Start).is_some_and(|start| start.cell == settings.start_cell), "the start is misplaced"),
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
                .all(|index| only(Kind::Special(index)).is_some_and(is_dead_end)),
            "a special room is in no dead end",
        ),
        (only(Kind::Secret).is_some() == settings.has_secret_room, "the secret room is missing"),
        (
            only(Kind::Secret)
                .is_none_or(|secret| touches(secret.cell) >= best_secret && !is_by_boss(secret.cell)),
            "the secret room is misplaced",
        ),
    ])
}

pub fn broken_rule(planner: &Planner, dungeon: &Dungeon) -> Option<&'static str> {
    let plan: Vec<_> = dungeon.rooms.iter().map(|room| room.planned).collect();
    let Some(player) = dungeon.spawns.iter().find(|spawn| spawn.kind == SpawnKind::Player) else {
        return Some("the player has no place");
    };
    // All but the secret room must be reached without finding it.
    let [all, plain] = [true, false].map(|knows| {
        dungeon.tiles.reached_from(player.tile, |tile| tile.is_open() && (knows || tile != Tile::SecretDoor))
    });
    let is_reached = |tile: IVec2, room: usize| {
        (if plan[room].kind == Kind::Secret { &all } else { &plain }).get(tile) == Some(true)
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
    let spawn_holds = |spawn: &super::Spawn| match spawn.kind {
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
