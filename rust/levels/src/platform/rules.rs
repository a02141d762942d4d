//! Checks a platform level against its rules. The checks read only the result, so they do not share the
//! generator's mistakes.

use glam::{IVec2, Vec2};
use karst_base::SettingError;

use super::collision::Surface;
use super::generator::Generator;
use super::level::{Level, Spawn, Tile};
use super::route::{Action, Route, feet_in};
use super::spawns::Group;
use crate::grid::Grid2D;
use crate::seed_check::{LevelGenerator, LevelStats, first_broken};

impl LevelGenerator for Generator {
    type Level = Level;

    fn try_generate(&self, seed: i64) -> Result<Level, SettingError> {
        self.generate(seed)
    }

    fn stats(level: &Level) -> LevelStats {
        LevelStats { size: level.path.len() as i64, difficulty: level.difficulty.into() }
    }

    fn broken_rule(&self, level: &Level) -> Option<&'static str> {
        broken_rule(self, level)
    }
}

/// Replays a route in small time steps, without the solver's bit masks.
pub fn broken_route_rule(route: &Route, surface_at: impl Fn(IVec2) -> Surface) -> Option<&'static str> {
    const TICK: f32 = 1.0 / 120.0;
    let size = route.moves.body_size;
    let gravity = route.moves.gravity;
    let touches = |first: Vec2, last: Vec2, predicate: &dyn Fn(Surface) -> bool| {
        let first = first.floor().as_ivec2();
        let last = last.floor().as_ivec2();
        (first.y..=last.y).any(|y| (first.x..=last.x).any(|x| predicate(surface_at(IVec2::new(x, y)))))
    };
    let across = |feet: Vec2, y: f32, half: f32, predicate: &dyn Fn(Surface) -> bool| {
        touches(Vec2::new(feet.x - half, y), Vec2::new(feet.x + half, y), predicate)
    };
    let carries = |surface: Surface| surface.is_solid || surface.is_one_way;
    let is_held = |feet: Vec2| {
        (feet.y.fract() == 0.0 && across(feet, feet.y, size.x / 2.0 + 0.03, &carries))
            || [-0.01, 0.0].iter().any(|up| across(feet, feet.y + up, 0.01, &|surface| surface.is_ladder))
    };
    route.steps.iter().find_map(|step| {
        let is_flight = matches!(step.action, Action::Jump | Action::Fall);
        let count = (step.duration / TICK).ceil();
        let tick = step.duration / count;
        let at = |index: usize| route.position_at(step.start_time + tick * index as f32);
        let feet: Vec<_> = (0..count as usize).map(at).chain([step.to]).collect();
        let hits = |feet: &Vec2| {
            let first = feet - size * Vec2::new(0.5, 1.0);
            let last = feet + size * Vec2::new(0.5, 0.0);
            touches(first + 0.01, last - 0.01, &|surface| surface.is_solid || surface.is_hazard)
        };
        let passes_floor = |pair: &[Vec2]| {
            let top = (pair[0].y + 0.01).ceil();
            let crossing = pair[0].lerp(pair[1], (top - pair[0].y) / (pair[1].y - pair[0].y));
            pair[1].y > top + 0.01 && across(crossing, top, size.x / 2.0 - 0.01, &carries)
        };
        let is_ballistic = |three: &[Vec2]| {
            let slowing = three[0].y - 2.0 * three[1].y + three[2].y - gravity * tick * tick;
            let head = three[1].y - size.y - route.moves.jump_speed() * tick - 0.03;
            slowing.abs() < 2e-3
                || (slowing > 0.0 && across(three[1], head, size.x / 2.0, &|above| above.is_solid))
        };
        let is_too_fast =
            |pair: &[Vec2]| (pair[1].x - pair[0].x).abs() > route.moves.air_speed() * tick + 0.01;
        first_broken([
            (!feet.iter().any(hits), "the route goes through a wall or a hazard"),
            (is_held(step.from) && is_held(step.to), "a step starts or ends in the air"),
            (is_flight || feet.iter().copied().all(is_held), "the route walks on air"),
            (!is_flight || !feet.windows(2).any(passes_floor), "the route falls through a floor"),
            (!is_flight || feet.windows(3).all(is_ballistic), "a flight defies gravity"),
            (!is_flight || !feet.windows(2).any(is_too_fast), "a flight goes too far"),
            (
                !is_flight || feet.iter().all(|at| step.from.y - at.y < route.moves.jump_height + 0.01),
                "a jump is too high",
            ),
        ])
    })
}

pub fn broken_rule(generator: &Generator, level: &Level) -> Option<&'static str> {
    let Level { path, tiles, route, .. } = level;
    let settings = &generator.settings;
    let first = path[0];
    let last = path[path.len() - 1];
    let mut visits = Grid2D::filled(settings.grid_size, 0);
    let is_new = |&room: &IVec2| {
        visits.get(room) == Some(0) && {
            visits.set(room, 1);
            true
        }
    };
    let is_step = |pair: &[IVec2]| [IVec2::X, IVec2::NEG_X, IVec2::Y].contains(&(pair[1] - pair[0]));
    let is_border = |at: IVec2| at.min_element() == 0 || (tiles.size() - at).min_element() == 1;
    let spawn_holds = |spawn: &Spawn| {
        let rule = &generator.rules[spawn.rule];
        let distance = spawn.tile.as_vec2().distance(level.entrance.as_vec2());
        rule.on.matches(tiles, spawn.tile)
            && distance > if rule.group == Group::Item { 0.0 } else { settings.safe_radius }
    };
    first_broken([
        (first.y == 0 && level.room_of(level.entrance) == first, "the entrance is not in the top row"),
        (
            last.y == settings.grid_size.y - 1 && level.room_of(level.exit) == last,
            "the exit is not in the bottom row",
        ),
        (path.iter().all(is_new) && path.windows(2).all(is_step), "the path is broken"),
        (tiles.cells().all(|(at, tile)| tile == Tile::Ground || !is_border(at)), "the border has a hole"),
        ([route.start, route.end()] == [level.entrance, level.exit].map(feet_in), "the route misses a door"),
        (level.spawns.iter().all(spawn_holds), "a spawn is misplaced"),
    ])
    .or_else(|| broken_route_rule(route, |at| tiles.get(at).map(Tile::surface).unwrap_or_default()))
}
