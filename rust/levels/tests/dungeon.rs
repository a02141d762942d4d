use std::collections::HashSet;

use glam::IVec2;
use karst_base::mix;
use karst_levels::dungeon::*;

const BUILT_IN: &str = include_str!("../../../addons/karst/rooms/dungeon.ron");

fn on_level(level: i64) -> PlanSettings {
    PlanSettings { level, ..PlanSettings::default() }
}

fn generator(
    plan_settings: PlanSettings,
    text: &str,
    settings: ContentSettings,
) -> Result<Generator, String> {
    let templates = Templates::parse(text).map_err(|cause| cause.to_string())?;
    FloorPlanner::new(plan_settings)
        .and_then(|planner| Generator::new(planner, templates, settings))
        .map_err(|cause| cause.0)
}

fn usual(level: i64) -> Generator {
    generator(on_level(level), BUILT_IN, ContentSettings::default()).unwrap()
}

fn small_rooms(rooms: &str) -> Result<Generator, String> {
    generator(
        on_level(3),
        &format!("RoomTemplates(version: 1, size: (4, 3), rooms: [\n{rooms}])"),
        ContentSettings::default(),
    )
}

#[test]
fn every_level_keeps_the_rules_and_a_seed_keeps_its_floor() {
    let mut hash = 0;
    for level in (1..=16).chain([1000]) {
        let generator = usual(level);
        let floors: Vec<_> = (0..200).map(|seed| generator.generate(seed)).collect();
        for (seed, floor) in floors.iter().enumerate() {
            assert_eq!(broken_rule(&generator.planner, floor), None, "level {level}, seed {seed}");
        }
        let shapes: HashSet<Vec<_>> =
            floors.iter().map(|floor| floor.rooms.iter().map(|room| room.planned.cell).collect()).collect();
        assert!(shapes.len() > 180, "level {level} has only {} shapes", shapes.len());
        let spawns =
            floors[0].spawns.iter().flat_map(|spawn| [spawn.kind as i32, spawn.tile.x, spawn.tile.y]);
        hash = floors[0]
            .tiles
            .cells()
            .map(|(_, tile)| tile as i32)
            .chain(spawns)
            .fold(hash, |hash, part| mix(hash ^ part as u64));
    }
    assert_eq!(hash, 11590080479451896026);
}

#[test]
fn the_room_count_follows_the_formula_up_to_its_cap() {
    let counts = |settings| {
        let planner = FloorPlanner::new(settings).unwrap();
        let mut counts: Vec<_> =
            (0..60).map(|seed| planner.plan(seed).len() - 1).collect::<HashSet<_>>().into_iter().collect();
        counts.sort();
        counts
    };
    for (level, fewest) in [(1, 7), (2, 10), (3, 12), (5, 18), (10, 31), (13, 38)] {
        assert_eq!(counts(on_level(level)), [fewest, fewest + 1]);
    }
    assert_eq!(counts(PlanSettings { max_rooms: 20, ..on_level(9) }), [20]);
    assert_eq!(counts(on_level(99)), [48]);
}

#[test]
fn odd_grids_and_many_special_rooms_work_for_every_seed_or_for_none() {
    let mut working = 0;
    let mut refused = 0;
    for (size, start) in
        [((1, 20), (0, 9)), ((2, 9), (0, 0)), ((3, 3), (1, 1)), ((5, 4), (4, 3)), ((40, 30), (0, 0))]
    {
        for (level, specials) in [(0, 0), (1, 1), (1, 4), (4, 7), (30, 2), (200, 20)] {
            let special_rooms = (0..specials).map(|index| format!("room {index}")).collect();
            let Ok(planner) = FloorPlanner::new(PlanSettings {
                grid_size: size.into(),
                start_cell: start.into(),
                special_rooms,
                ..on_level(level)
            }) else {
                refused += 1;
                continue;
            };
            working += 1;
            for seed in 0..20 {
                assert_eq!(broken_plan_rule(&planner, &planner.plan(seed)), None, "{size:?}, {level}")
            }
        }
    }
    assert!(working > 12 && refused > 5, "{working}, {refused}");
}

#[test]
fn impossible_settings_name_their_cause() {
    let vaults = (0..9).map(|index| format!("vault{index}")).collect();
    for (settings, cause) in [
        (PlanSettings { max_rooms: 70, ..on_level(30) }, "70 rooms are too many for a grid of 9 by 8"),
        (
            PlanSettings { special_rooms: vaults, ..on_level(1) },
            "7 rooms on a grid of 9 by 8 have no place for all of boss, vault0",
        ),
        (PlanSettings { start_cell: IVec2::new(9, 0), ..on_level(1) }, "start_cell.x is 9"),
        (PlanSettings { special_rooms: vec!["boss".into()], ..on_level(1) }, "a name of its own"),
        (PlanSettings { base_rooms: f64::NAN, ..on_level(1) }, "base_rooms is NaN"),
    ] {
        let error = FloorPlanner::new(settings).err().unwrap().0;
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_mistake_in_a_template_names_its_place() {
    for (room, cause) in [
        (
            r#"(name: "A", rows: ["....", "..x.", "...."])"#,
            r#"line 2, column 31: in "A", row 2, column 3: `x` is no tile"#,
        ),
        (r#"(rows: ["....", "....", "..."])"#, r#"in "room 1", row 3, column 4: the row has 3 tiles"#),
        (r#"(rows: ["....", "...."])"#, "there are 2 rows, but size asks for 3"),
        (
            r##"(rows: ["e#..", "#...", "...."])"##,
            "no door, in the middle of a side, leads in and on to all of its spawns",
        ),
        (
            r##"(rows: [".##.", "....", ".##."])"##,
            r#"no template of the kind "normal" that has any weight is open to the north"#,
        ),
        (r#"(wieght: 2)"#, "weight"),
        ("", "no template of the kind \"normal\""),
    ] {
        let error = small_rooms(room).err().unwrap();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_template_is_used_only_where_it_joins_the_doors_and_as_often_as_it_weighs() {
    let rooms = r#####"(weight: 3, rows: ["....", "....", "...."]), (rows: ["e...", "....", "...."]),
        (weight: 900, rows: ["####", "....", "####"]), (weight: 0, rows: ["....", "....", "...."])"#####;
    let generator = small_rooms(rooms).unwrap();
    let mut uses = [0.0_f32; 4];
    for floor in (0..600).map(|seed| generator.generate(seed)) {
        assert_eq!(broken_rule(&generator.planner, &floor), None);
        for room in floor.rooms.iter().filter(|room| room.planned.kind == RoomKind::Normal) {
            uses[room.template] += 1.0;
        }
    }
    assert!((2.6..3.4).contains(&(uses[0] / uses[1])) && uses[2] > 100.0 && uses[3] == 0.0, "{uses:?}");
}

#[test]
fn deeper_levels_are_harder_and_extras_are_rare() {
    let share = |level, counts: fn(&Generator, &Dungeon) -> f32| {
        let generator = usual(level);
        (0..1000).map(|seed| counts(&generator, &generator.generate(seed))).sum::<f32>() / 1000.0
    };
    let hard = |generator: &Generator, floor: &Dungeon| {
        let pools = floor
            .rooms
            .iter()
            .filter(|room| room.planned.kind == RoomKind::Normal)
            .map(|room| generator.templates.rooms[room.template].pool);
        pools.clone().filter(|&pool| pool == Pool::Hard).count() as f32 / pools.count() as f32
    };
    assert!((share(1, hard) - 0.1).abs() < 0.03 && (share(6, hard) - 0.3).abs() < 0.03);
    let mini_bosses = share(3, |_, floor| {
        floor.spawns.iter().filter(|spawn| spawn.kind == SpawnKind::MiniBoss).count() as f32
    });
    let rocks = share(3, |_, floor| {
        floor.spawns.iter().filter(|spawn| spawn.kind == SpawnKind::TreasureRock).count() as f32
    });
    assert!((mini_bosses - 0.15).abs() < 0.04 && (rocks - 0.3).abs() < 0.05);
}

#[test]
fn loot_moves_neither_a_wall_nor_an_enemy() {
    let richer =
        ContentSettings { item_chance: 1.0, treasure_rock_chance: 1.0, ..ContentSettings::default() };
    let [plain, rich] =
        [usual(4), generator(on_level(4), BUILT_IN, richer).unwrap()].map(|generator| generator.generate(9));
    let enemies = |floor: &Dungeon| {
        floor.spawns.iter().copied().filter(|spawn| spawn.kind == SpawnKind::Enemy).collect::<Vec<_>>()
    };
    assert!(
        plain.tiles == rich.tiles
            && enemies(&plain) == enemies(&rich)
            && plain.spawns.len() < rich.spawns.len()
    );
}

#[test]
fn the_checker_notices_a_spoilt_floor() {
    let generator = usual(4);
    let spoilt = |spoil: fn(&mut Dungeon)| {
        let mut floor = generator.generate(1);
        spoil(&mut floor);
        broken_rule(&generator.planner, &floor).unwrap()
    };
    assert_eq!(
        spoilt(|floor| floor.rooms[3].planned.cell = floor.rooms[2].planned.cell),
        "a room is outside the grid or on another"
    );
    assert_eq!(spoilt(|floor| floor.rooms[2].planned.kind = RoomKind::Boss), "there is not just one boss");
    assert_eq!(spoilt(|floor| floor.rooms.truncate(floor.rooms.len() - 1)), "the secret room is missing");
    assert_eq!(spoilt(|floor| floor.spawns[1].tile = IVec2::ZERO), "a spawn cannot be reached");
    let wall_up = |floor: &mut Dungeon| {
        let (door, _) = floor.tiles.cells().find(|(_, tile)| *tile == Tile::Door).unwrap();
        floor.tiles.set(door, Tile::Wall);
    };
    assert_eq!(spoilt(wall_up), "a door is blocked, or leads nowhere");
}

#[test]
fn a_floor_has_one_boss_and_a_slip_in_a_kind_is_named() {
    let hall = r#"(rows: ["....", "....", "...."]),"#;
    let with = |room: &str| small_rooms(&format!("{hall} {room}"));
    let floor = with(r#"(kind: "boss", scene: "lair.tscn"), (kind: "library", scene: "a.tscn")"#)
        .unwrap()
        .generate(1);
    assert_eq!(floor.spawns.iter().filter(|spawn| spawn.kind == SpawnKind::Boss).count(), 1);
    assert!(with(r#"(rows: ["....", ".B..", "...."])"#).err().unwrap().contains("its kind is not"));
    for slip in ["Shop", "shpo", "shops"] {
        assert!(
            with(&format!(r#"(kind: "{slip}", scene: "a.tscn")"#)).err().unwrap().contains("\"shop\" meant")
        );
    }
}

#[test]
fn each_door_tile_is_a_door_that_belongs_to_no_room() {
    let dungeon = usual(4).generate(2);
    assert_eq!(dungeon.room_at(dungeon.origin()), Some(0));
    for room in &dungeon.rooms {
        for tile in karst_levels::sides_in(room.doors).map(|side| dungeon.door_tile(room.planned.cell, side))
        {
            assert!(matches!(dungeon.tiles.get(tile), Some(Tile::Door | Tile::SecretDoor)));
            assert_eq!(dungeon.room_at(tile), None);
        }
    }
}

#[test]
fn exploring_reveals_neighbours_but_not_the_secret_room() {
    let dungeon = usual(4).generate(2);
    let secret = dungeon.rooms.len() - 1;
    let mut exploration = Exploration::new(&dungeon);
    assert_eq!(exploration.visibility(&dungeon, 0), Visibility::Hidden);
    exploration.enter("hero", 0);
    assert_eq!(exploration.visibility(&dungeon, 0), Visibility::Visited);
    assert_eq!(exploration.visibility(&dungeon, 1), Visibility::Adjacent);
    for room in 1..secret {
        exploration.enter("hero", room);
    }
    assert!(!exploration.is_occupied(0) && exploration.room_of("hero") == Some(secret - 1));
    assert_eq!(exploration.visibility(&dungeon, secret), Visibility::Hidden);
    assert!(!exploration.has_found_secret(&dungeon));
    exploration.set_visited(secret, true);
    assert!(exploration.has_found_secret(&dungeon));
    exploration.retain_targets(|_| false);
    assert_eq!(exploration.room_of("hero"), None);
}
