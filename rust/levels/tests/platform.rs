use std::sync::Arc;

use glam::{IVec2, Vec2};
use karst_base::{Stream, derive_seed};
use karst_levels::Grid2D;
use karst_levels::platform::*;

const BUILT_IN: &str = include_str!("../../../addons/karst/rooms/platform.ron");

fn generator_of(text: &str, settings: Settings, moves: Moves) -> Result<Generator, String> {
    let templates = Templates::parse(text).map_err(|cause| cause.to_string())?;
    let rules = templates.spawns.clone().unwrap_or_default();
    let solver = Solver::new(moves).map_err(|cause| cause.0)?;
    Generator::new(settings, templates, rules, Arc::new(solver)).map_err(|cause| cause.0)
}

fn generator(settings: Settings) -> Generator {
    generator_of(BUILT_IN, settings, Moves::default()).unwrap()
}

fn assert_holds(generator: &Generator, seeds: std::ops::Range<i64>) {
    for seed in seeds {
        let level = generator.generate(seed).unwrap_or_else(|cause| panic!("seed {seed}: {cause}"));
        assert_eq!(broken_rule(generator, &level), None, "seed {seed} with {:?}", generator.solver.moves);
    }
}

fn file_with(rooms: &[&str]) -> String {
    let room = |rows: &&str| format!("(rows: {:?})", rows.split(' ').collect::<Vec<_>>());
    format!(
        "PlatformTemplates(version: 1, size: (4, 4), rooms: [{}])",
        rooms.iter().map(room).collect::<Vec<_>>().join(",")
    )
}

/// Finds the route from `S` to `G` on a map whose rows are separated by spaces.
fn route_on(map: &str, moves: Moves) -> Option<Route> {
    let rows: Vec<_> = map.split_whitespace().collect();
    let mut letters = Grid2D::filled(IVec2::new(rows[0].len() as i32, rows.len() as i32), b'.');
    for (y, row) in (0..).zip(rows) {
        for (x, letter) in (0..).zip(row.bytes()) {
            letters.set(IVec2::new(x, y), letter);
        }
    }
    let surfaces =
        letters.map(|letter| Tile::ALL[b"#=HT^".iter().position(|&it| it == letter).unwrap_or(7)].surface());
    let [start, goal] = [b'S', b'G'].map(|mark| letters.cells().find(|cell| cell.1 == mark).unwrap().0);
    let solver = Solver::new(moves).unwrap();
    let route = solver.solve(&solver.collision_map(surfaces.clone()), start, goal)?;
    assert_eq!(broken_route_rule(&route, |at| surfaces.get(at).unwrap_or_default()), None);
    Some(route)
}

fn jumping(jump_height: f32, jump_reach: f32) -> Moves {
    Moves { jump_height, jump_reach, ..Moves::default() }
}

#[test]
fn no_seed_breaks_a_rule() {
    assert_holds(&generator(Settings::default()), -500..1500);
    assert_holds(&generator(Settings { allows_pits: true, level: 9, ..Settings::default() }), 0..300);
    for grid_size in [(1, 1), (1, 5), (6, 1), (2, 2), (10, 10)].map(IVec2::from) {
        assert_holds(&generator(Settings { grid_size, ..Settings::default() }), 0..20);
    }
}

#[test]
fn the_built_in_rooms_serve_weak_tall_and_frail_characters() {
    for moves in [
        jumping(1.3, 2.0),
        jumping(5.0, 9.0),
        Moves { body_size: Vec2::new(0.9, 1.8), ..Moves::default() },
        Moves { max_fall: 7.0, ..Moves::default() },
        Moves { climb_speed: 0.0, ..Moves::default() },
    ] {
        assert_holds(&generator_of(BUILT_IN, Settings::default(), moves).unwrap(), 0..100);
    }
}

#[test]
fn the_path_goes_by_its_odds_and_turns_round_at_an_edge() {
    let generator = generator(Settings::default());
    let mut firsts = [0.0_f32; 3];
    let mut turns = 0;
    for path in (0..20_000).map(|seed| generator.room_path(seed)) {
        if [1, 2].contains(&path[0].x) {
            firsts[(path[1].x - path[0].x + 1) as usize] += 1.0;
        }
        turns += path.windows(4).filter(|rooms| rooms.iter().map(|room| room.x).eq([1, 0, 0, 1])).count();
    }
    let shares = firsts.map(|count| count / firsts.iter().sum::<f32>());
    assert!(
        shares.iter().zip([0.4, 0.2, 0.4]).all(|(share, odds)| (share - odds).abs() < 0.015),
        "{shares:?}"
    );
    assert!(turns > 10_000, "{turns}");
    let snake = self::generator(Settings { path_odds: [1.0, 0.0, 0.0], ..Settings::default() }).room_path(1);
    let second_row: Vec<_> = snake.iter().filter(|room| room.y == 1).map(|room| room.x).collect();
    assert_eq!(second_row, [0, 1, 2, 3]);
}

#[test]
fn no_place_that_can_be_got_to_is_a_pit_unless_that_is_allowed() {
    let pits = |allows_pits| {
        let generator =
            generator_of(BUILT_IN, Settings { allows_pits, ..Settings::default() }, jumping(1.3, 3.0))
                .unwrap();
        let has_pit = |level: &Level| {
            let solver = &generator.solver;
            let terrain = generator.solver.collision_map(level.tiles.map(Tile::surface));
            let mut rests =
                level.tiles.cells().map(|cell| cell.0).filter(|&at| terrain.rest_below(at) == Some(at));
            rests.any(|at| {
                solver.solve(&terrain, at, level.exit).is_none()
                    && solver.solve(&terrain, level.entrance, at).is_some()
            })
        };
        (0..12).map(|seed| generator.generate(seed).unwrap()).filter(has_pit).count()
    };
    assert_eq!(pits(false), 0);
    assert!(pits(true) > 0);
}

#[test]
fn loot_moves_no_wall_and_no_enemy_and_traps_keep_off_the_route() {
    let [plain, rich, deadly] = [[1.0, 1.0, 1.0], [1.0, 1.0, 9.0], [1000.0, 9.0, 1.0]]
        .map(|densities| generator(Settings { densities, ..Settings::default() }));
    for seed in 0..30 {
        let [a, b, c] = [&plain, &rich, &deadly].map(|generator| generator.generate(seed).unwrap());
        let of = |level: &Level, group| -> Vec<_> {
            level
                .spawns
                .iter()
                .filter(|spawn| plain.rules[spawn.rule].group == group)
                .map(|spawn| spawn.tile)
                .collect()
        };
        assert!(a.tiles == b.tiles && a.tiles == c.tiles && of(&a, Group::Enemy) == of(&b, Group::Enemy));
        assert!(of(&b, Group::Item).len() > of(&a, Group::Item).len());
        let traps = of(&c, Group::Trap);
        let trapped = |at| Surface { is_hazard: traps.contains(&at), ..c.tiles.get(at).unwrap().surface() };
        assert!(traps.len() > 30 && broken_route_rule(&c.route, trapped).is_none());
    }
}

#[test]
fn a_seed_keeps_its_level() {
    let generator = generator(Settings::default());
    // The hash was recorded over exactly this text.
    let text = |level: Level| {
        let cells: Vec<_> = level.tiles.cells().map(|(_, tile)| tile).collect();
        let size = level.tiles.size();
        format!("(Grid {{ size: {size:?}, cells: {cells:?} }}, {:?}, {:?})", level.spawns, level.path)
    };
    let hash = (0..40).fold(0, |hash, seed| derive_seed(hash, &text(generator.generate(seed).unwrap())));
    assert_eq!(hash, 14043843287973311988);
}

#[test]
fn the_checks_notice_a_level_that_was_tampered_with() {
    let generator = generator(Settings::default());
    let level = generator.generate(1).unwrap();
    let tampered = |change: &dyn Fn(&mut Level)| {
        let mut level = level.clone();
        change(&mut level);
        broken_rule(&generator, &level).unwrap_or_default()
    };
    let midway = (level.route.position_at(2.0) - Vec2::Y * 0.3).as_ivec2();
    assert!(tampered(&|level| level.tiles.set(midway, Tile::Ground)).contains("through a wall"));
    assert!(tampered(&|level| level.tiles.set(level.entrance + IVec2::Y, Tile::Air)).contains("in the air"));
    assert!(tampered(&|level| level.spawns[0].tile = level.entrance).contains("spawn"));
    assert!(tampered(&|level| level.path.swap(1, 2)).contains("path"));
}

#[test]
fn jump_height_and_reach_decide_what_can_be_crossed() {
    let ledge = "..G ..# S.# ###";
    assert!(route_on(ledge, jumping(2.2, 4.0)).is_some() && route_on(ledge, jumping(1.9, 4.0)).is_none());
    let gap = "S...G #^^^#";
    assert!(route_on(gap, jumping(2.4, 3.0)).is_some() && route_on(gap, jumping(2.4, 2.9)).is_none());
    // A low ceiling cuts the jump short.
    assert!(route_on("##### S...G #^^^#", jumping(2.4, 4.0)).is_none());
    assert!(route_on("#### ...G S.## ####", jumping(2.4, 4.0)).is_some());
}

#[test]
fn ladders_platforms_falls_and_the_body_count() {
    let actions =
        |map, moves| Some(route_on(map, moves)?.steps.iter().map(|step| step.action).collect::<Vec<_>>());
    let shaft = "..G #T# #H# #H# #H# #H# #H# SH# ###";
    assert!(actions(shaft, Moves::default()).unwrap().contains(&Action::Climb));
    assert_eq!(actions(shaft, Moves { climb_speed: 0.0, ..Moves::default() }), None);
    assert_eq!(actions("G = S #", Moves::default()), Some(vec![Action::Jump]));
    assert_eq!(actions("#S# #=# #G# ###", Moves::default()), None);
    assert_eq!(actions("S = G #", Moves::default()), Some(vec![Action::Walk, Action::Fall]));
    let cliff = format!("S. {} #G ##", "#. ".repeat(19));
    assert!(actions(&cliff, Moves { max_fall: 20.0, ..Moves::default() }).unwrap().contains(&Action::Fall));
    assert_eq!(actions(&cliff, Moves { max_fall: 19.0, ..Moves::default() }), None);
    let crawl = "### .#. S.G ###";
    assert_eq!(actions(crawl, Moves::default()), Some(vec![Action::Walk]));
    assert_eq!(actions(crawl, Moves { body_size: Vec2::new(0.6, 1.5), ..Moves::default() }), None);
    assert!(
        (route_on("S............G ##############", Moves::default()).unwrap().duration() - 2.0).abs() < 1e-4
    );
}

#[test]
fn on_random_maps_routes_are_possible_and_as_quick_as_without_a_heuristic() {
    let mut random = Stream::new(1, "maps");
    let mut found = 0;
    let mut expansions = [0, 0];
    for _ in 0..60 {
        let moves = Moves {
            gravity: random.between(10.0, 90.0),
            walk_speed: random.between(2.0, 12.0),
            climb_speed: random.between(1.0, 20.0),
            body_size: Vec2::new(random.between(0.2, 0.95), random.between(0.3, 2.2)),
            ..jumping(random.between(0.5, 6.0), random.between(1.0, 9.0))
        };
        let solver = Solver::new(moves).unwrap();
        let kinds = [0, 0, 0, 0, 1, 2, 3, 4];
        let surfaces = Grid2D::filled(IVec2::new(90, 30), ())
            .map(|()| Tile::ALL[*kinds.get(random.below(40) as usize).unwrap_or(&7)].surface());
        let terrain = solver.collision_map(surfaces.clone());
        for _ in 0..20 {
            let mut place =
                || terrain.rest_below(IVec2::new(random.below(90) as i32, random.below(30) as i32));
            let Some((start, goal)) = place().zip(place()) else { continue };
            let guided = solver.solve(&terrain, start, goal);
            let blind = solver.search(&terrain, start, goal, |_| 0.0);
            assert_eq!(guided.is_some(), blind.is_some());
            let Some((guided, blind)) = guided.zip(blind) else { continue };
            assert!((guided.duration() - blind.duration()).abs() < 1e-2, "{moves:?}");
            assert_eq!(
                broken_route_rule(&guided, |at| surfaces.get(at).unwrap_or_default()),
                None,
                "{moves:?}"
            );
            found += 1;
            expansions = [expansions[0] + guided.expansions, expansions[1] + blind.expansions];
        }
    }
    assert!(found > 200 && expansions[0] < expansions[1] * 3 / 4, "{found} {expansions:?}");
}

#[test]
fn the_extremes_of_every_range_work() {
    for bits in 0..32 {
        let pick = |bit: u32, low: f32, high: f32| if bits >> bit & 1 == 0 { low } else { high };
        let body_size = Vec2::new(pick(3, 0.2, 0.95), pick(4, 0.2, 4.0));
        let moves = Moves {
            gravity: pick(2, 1.0, 1000.0),
            body_size,
            ..jumping(pick(0, 0.1, 12.0), pick(1, 0.1, 20.0))
        };
        assert!(route_on("S.G ###", moves).is_some());
    }
}

#[test]
fn what_cannot_work_is_refused_with_its_cause() {
    let refusal = |text: &str, settings, moves| {
        generator_of(text, settings, moves)
            .and_then(|it| it.generate(1).map_err(|cause| cause.0))
            .map(drop)
            .unwrap_err()
    };
    let settings = Settings::default();
    let moves = Moves::default();
    for (error, part) in [
        (refusal(&file_with(&["#..# .... .... ####"]), settings, moves), "bottom"),
        (refusal(&file_with(&[]), settings, moves), "no template"),
        (refusal(&file_with(&["#..# .... ..x. ####"]), settings, moves), "row 3, column 3: `x` is no tile"),
        (refusal(&file_with(&["#..# ... .... ####"]), settings, moves), "row 2, column 4: the row has 3"),
        (
            refusal(&BUILT_IN.replacen("\"..a.......\"", "\".......a..\"", 1), settings, moves),
            "row 5, column 8: a block",
        ),
        (
            refusal(&BUILT_IN.replace("chance: 0.25", "chance: 25"), settings, moves),
            "\"chest\", chance is 25",
        ),
        (refusal(&BUILT_IN.replace("version: 1", "version: 2, new: 1"), settings, moves), "version 2"),
        (refusal("RoomTemplates(version: 1)", settings, moves), "begin with `PlatformTemplates(`"),
        (refusal(BUILT_IN, Settings { grid_size: IVec2::splat(11), ..settings }, moves), "number of rooms"),
        (refusal(BUILT_IN, Settings { path_odds: [0.0; 3], ..settings }, moves), "path_odds"),
        (refusal(BUILT_IN, settings, jumping(f32::NAN, 1.0)), "jump_height is NaN"),
        (
            refusal(&file_with(&["#..# .... .##. ####", "#..# .... .##. .##."]), settings, jumping(0.5, 1.0)),
            "jump_height of 0.5",
        ),
    ] {
        assert!(error.contains(part), "{error} lacks {part}");
    }
    let straight_down = Settings { path_odds: [0.0, 0.0, 1.0], ..settings };
    assert_holds(
        &generator_of(&file_with(&["#..# #..# #..# ##.#", "#..# #..# #..# ####"]), straight_down, moves)
            .unwrap(),
        0..20,
    );
}

#[test]
fn solvers_are_shared_and_say_why_there_is_no_route() {
    let solver = Solver::cached(Moves::default()).unwrap();
    assert!(Arc::ptr_eq(&solver, &Solver::cached(Moves::default()).unwrap()));
    assert!(!Arc::ptr_eq(&solver, &Solver::cached(jumping(1.0, 1.0)).unwrap()));
    let level = generator(Settings::default()).generate(1).unwrap();
    let map = solver.collision_map(level.tiles.map(Tile::surface));
    let entrance = feet_in(level.entrance);
    let route = solver.solve_between(&map, entrance, feet_in(level.exit)).unwrap();
    assert!(level.is_in_exit(route.end()) && !level.is_in_exit(entrance));
    assert!(solver.solve_between(&map, Vec2::NAN, entrance).unwrap_err().contains("at the start"));
    assert!(solver.solve_between(&map, entrance, Vec2::splat(-9.0)).unwrap_err().contains("at the goal"));
}
