//! Lays rooms along a path, and draws those again that the solver finds fault with.

use std::sync::Arc;

use glam::IVec2;
use karst_base::{SettingError, Stream, mix};

use super::path::{Need, possible_needs, walk};
use super::solver::Survey;
use super::{Action, Level, Role, Room, Settings, Solver, SpawnRule, Templates, Tile, spawns};
use crate::Grid;
use crate::dice::{chance, weighted};

const BOTTOM: u8 = 1 << 2;
/// A seed is given up when one room has been at fault this often. That bounds the time, whatever the templates.
const MOST_FAULTS: u32 = 200;

struct Variant {
    room: Room,
    joined_sides: Vec<u8>,
    weight: f32,
}

pub struct Generator {
    pub settings: Settings,
    pub templates: Templates,
    pub rules: Vec<SpawnRule>,
    pub solver: Arc<Solver>,
    variants: Vec<Variant>,
}

/// A level in the making.
struct Draft<'a> {
    generator: &'a Generator,
    path: Vec<IVec2>,
    needs: Grid<Need>,
    rooms: Grid<Room>,
    letters: Grid<u8>,
    random: Stream,
}

/// Why a draft will not do, and the rooms to draw again, with the one that is to blame first.
struct Fault(&'static str, Vec<IVec2>);

impl Generator {
    /// It refuses templates that lack the openings for any path, so that no seed fails for that where others work.
    pub fn new(
        settings: Settings,
        templates: Templates,
        rules: Vec<SpawnRule>,
        solver: Arc<Solver>,
    ) -> Result<Self, SettingError> {
        settings.check(templates.size)?;
        let mut variants = Vec::new();
        for (index, room) in templates.rooms.iter().enumerate().filter(|(_, room)| room.weight > 0.0) {
            let flips = &[false, true][..1 + usize::from(room.mirrors)];
            variants.extend(flips.iter().map(|&is_mirrored| Variant {
                room: Room { template: index, is_mirrored },
                joined_sides: templates.joined_sides(room, is_mirrored),
                weight: room.weight / flips.len() as f32,
            }));
        }
        let generator = Self { settings, templates, rules, solver, variants };
        let mut needs = possible_needs(settings.grid_size, settings.path_odds);
        needs.extend((settings.grid_size.x > 1).then(Need::default));
        let lacking = needs.into_iter().filter(|&need| generator.fitting(need).is_empty());
        let Some(need) = lacking.max_by_key(|need| need.openings != 0) else { return Ok(generator) };
        let sides = ["top", "right", "bottom", "left"].into_iter().enumerate();
        let sides: Vec<_> =
            sides.filter(|(side, _)| need.openings >> side & 1 == 1).map(|side| side.1).collect();
        let place = match need {
            Need { has_entrance: true, .. } => "the entrance",
            Need { has_exit: true, .. } => "the exit",
            Need { openings: 0, .. } => "a room off the path",
            _ => "a room on the path",
        };
        let open =
            if sides.is_empty() { String::new() } else { format!(", open to the {}", sides.join(" and ")) };
        Err(SettingError(format!("there is no template with any weight for {place}{open}")))
    }

    /// Those made for the room's role if there are any, and on the path those without a needless hole in the floor.
    fn fitting(&self, need: Need) -> Vec<&Variant> {
        let role = match need {
            Need { has_entrance: true, .. } => Role::Entrance,
            Need { has_exit: true, .. } => Role::Exit,
            Need { openings: 0, .. } => Role::Side,
            _ => Role::Any,
        };
        let role_of = |variant: &Variant| self.templates.rooms[variant.room.template].role;
        let fits = |variant: &&Variant| {
            [role, Role::Any].contains(&role_of(variant))
                && (role == Role::Side
                    || variant.joined_sides.iter().any(|sides| need.openings & !sides == 0))
        };
        let rank = |variant: &Variant| {
            let has_hole = variant.joined_sides.iter().any(|sides| sides & !need.openings & BOTTOM != 0);
            (role != Role::Side).then_some((role_of(variant) == role, !has_hole))
        };
        let best = self.variants.iter().filter(fits).map(rank).max();
        self.variants.iter().filter(fits).filter(|variant| Some(rank(variant)) == best).collect()
    }

    /// Each level of a run has its own, from the one seed.
    fn level_seed(&self, seed: i64) -> u64 {
        mix(mix(seed as u64) ^ self.settings.level as u64)
    }

    pub fn room_path(&self, seed: i64) -> Vec<IVec2> {
        let Settings { grid_size, path_odds, .. } = self.settings;
        walk(grid_size, path_odds, &mut Stream::new(self.level_seed(seed), "platform layout"))
    }

    pub fn generate(&self, seed: i64) -> Result<Level, SettingError> {
        let mut draft = Draft::new(self, seed);
        let mut faults = Grid::filled(self.settings.grid_size, 0);
        loop {
            let Fault(cause, rooms) = match draft.prove(self.level_seed(seed)) {
                Ok(level) => return Ok(level),
                Err(fault) => fault,
            };
            let (cell, moves) = (rooms[0], self.solver.moves);
            let count = faults.get(cell).unwrap_or_default() + 1;
            faults.set(cell, count);
            if count == MOST_FAULTS {
                let name = &self.templates.rooms[draft.rooms.get(cell).unwrap_or_default().template].name;
                let fall = if moves.max_fall > 0.0 {
                    format!(", a max_fall of {}", moves.max_fall)
                } else {
                    String::new()
                };
                return Err(SettingError(format!(
                    "the room at ({}, {}) {cause} with a jump_height of {}{fall} and a jump_reach of {}, in any of {MOST_FAULTS} draws; the last was \"{name}\"",
                    cell.x, cell.y, moves.jump_height, moves.jump_reach
                )));
            }
            // Either of two neighbours may be the one that does not fit.
            for (index, &cell) in rooms.iter().enumerate() {
                if chance(&mut draft.random, if index == 0 { 0.8 } else { 0.5 }) {
                    draft.draw(cell);
                }
            }
        }
    }
}

impl<'a> Draft<'a> {
    fn new(generator: &'a Generator, seed: i64) -> Self {
        let (grid_size, path) = (generator.settings.grid_size, generator.room_path(seed));
        let mut needs = Grid::filled(grid_size, Need::default());
        for (index, &cell) in path.iter().enumerate() {
            let next = path.get(index + 1).unwrap_or(&cell);
            needs.set(cell, Need::between(cell - path[index.saturating_sub(1)], next - cell));
        }
        let mut draft = Self {
            generator,
            path,
            needs: needs.clone(),
            rooms: Grid::filled(grid_size, Room::default()),
            letters: Grid::filled(grid_size * generator.templates.size + 2, b'#'),
            random: Stream::new(generator.level_seed(seed), "platform interiors"),
        };
        needs.cells().for_each(|(cell, _)| draft.draw(cell));
        draft
    }

    /// The entrance and the exit become `<` and `>`.
    fn draw(&mut self, cell: IVec2) {
        let (templates, need) = (&self.generator.templates, self.needs.get(cell).unwrap_or_default());
        let fitting = self.generator.fitting(need);
        let room = weighted(&mut self.random, fitting.iter().map(|variant| (variant.room, variant.weight)))
            .expect("all needs have been checked");
        let letters = templates.cast(&templates.rooms[room.template], room.is_mirrored, &mut self.random);
        let first = cell * templates.size + 1;
        letters.cells().for_each(|(at, letter)| self.letters.set(first + at, letter));
        self.rooms.set(cell, room);
        for (_, door) in [(need.has_entrance, b'<'), (need.has_exit, b'>')].into_iter().filter(|door| door.0)
        {
            let on_ground = |letter: u8| -> Vec<_> {
                let is_fit = |&at: &IVec2| {
                    [at, at + IVec2::Y].map(|at| self.letters.get(at)) == [Some(letter), Some(b'#')]
                };
                letters.cells().map(|(at, _)| first + at).filter(is_fit).collect()
            };
            let places =
                Some(on_ground(b'D')).filter(|marked| !marked.is_empty()).unwrap_or_else(|| on_ground(b'.'));
            if let Some(&place) = places.get(self.random.below(places.len() as u64) as usize) {
                self.letters.set(place, door);
            }
        }
    }

    fn tiles(&self) -> Grid<Tile> {
        let mut tiles = Grid::filled(self.letters.size(), Tile::Air);
        for (at, letter) in self.letters.cells() {
            let is_by = |side: IVec2, letters: &[u8]| {
                self.letters.get(at + side).is_some_and(|by| letters.contains(&by))
            };
            let tile = match letter {
                b'#' => Tile::Ground,
                b'=' => Tile::Platform,
                b'H' if is_by(IVec2::NEG_Y, b"H#") => Tile::Ladder,
                b'H' => Tile::LadderTop,
                b'^' if is_by(IVec2::Y, b"#") => Tile::Spikes,
                b'<' => Tile::Entrance,
                b'>' => Tile::Exit,
                _ => continue,
            };
            tiles.set(at, tile);
        }
        tiles
    }

    fn prove(&self, seed: u64) -> Result<Level, Fault> {
        let Generator { solver, settings, templates, rules, .. } = self.generator;
        let (tiles, path) = (self.tiles(), &self.path);
        let terrain = solver.terrain(tiles.map(Tile::surface));
        let door = |door: Tile, room: IVec2| {
            let found = tiles.find(|at, tile| tile == door && terrain.standing.has(at));
            found.ok_or_else(|| Fault("has no floor for its door", vec![room]))
        };
        let (entrance, exit) = (door(Tile::Entrance, path[0])?, door(Tile::Exit, path[path.len() - 1])?);
        let survey = solver.survey(&terrain, entrance);
        let route =
            (survey.is_reached.get(exit) == Some(true)).then(|| solver.solve(&terrain, entrance, exit));
        let route = route.flatten().ok_or_else(|| self.blockage(&survey))?;
        if let Some(fault) = (!settings.allows_pits).then(|| self.pit(&survey, exit)).flatten() {
            return Err(fault);
        }
        let jumps = route.steps.iter().filter(|step| step.action == Action::Jump).count() as u32;
        let (path, rooms, room_size) = (path.clone(), self.rooms.clone(), templates.size);
        let mut level =
            Level { path, rooms, room_size, tiles, entrance, exit, route, spawns: Vec::new(), difficulty: 0 };
        level.spawns = spawns::place(&level, (&terrain, &survey.is_reached), rules, settings, seed);
        let is_on_path = |tile: IVec2| level.path.contains(&level.room_of(tile));
        let spikes =
            level.tiles.cells().filter(|&(at, tile)| tile == Tile::Spikes && is_on_path(at)).count() as u32;
        let met = level.spawns.iter().filter(|spawn| is_on_path(spawn.tile));
        level.difficulty = jumps + spikes / 2 + met.map(|spawn| rules[spawn.rule].difficulty()).sum::<u32>();
        Ok(level)
    }

    fn room_of(&self, tile: IVec2) -> IVec2 {
        (tile - 1) / self.generator.templates.size
    }

    /// The last room of the path that was reached, with those after and before it.
    fn blockage(&self, survey: &Survey) -> Fault {
        let mut is_entered = Grid::filled(self.rooms.size(), false);
        survey.links.iter().for_each(|&(to, _)| is_entered.set(self.room_of(to), true));
        let last = self.path.iter().rposition(|&room| is_entered.get(room) == Some(true)).unwrap_or(0);
        let rooms =
            [last, last + 1, last.wrapping_sub(1)].into_iter().filter_map(|index| self.path.get(index));
        Fault("cannot be got through", rooms.copied().collect())
    }

    /// The rooms that a body can be lost in, the lowest first, and those that it gets there from.
    fn pit(&self, survey: &Survey, exit: IVec2) -> Option<Fault> {
        let leads_out = survey.leading_to(exit);
        let mut lost: Vec<_> =
            survey.links.iter().filter(|(to, _)| leads_out.get(*to) == Some(false)).collect();
        lost.sort_by_key(|(to, _)| -to.y);
        let mut rooms = Vec::new();
        for room in lost.iter().flat_map(|(to, from)| [to, from]).map(|&tile| self.room_of(tile)) {
            rooms.extend((!rooms.contains(&room)).then_some(room));
        }
        (!rooms.is_empty()).then_some(Fault("has a pit that cannot be left (see allows_pits)", rooms))
    }
}
