//! Places rooms along a path, and redraws those in which the solver finds a problem.

use std::sync::Arc;

use glam::{BVec2, IVec2};
use karst_base::{SettingError, Stream};

use super::level::{Level, Room, Settings, Tile};
use super::path::{RoomRequirements, possible_requirements, random_path};
use super::reachability::Reachability;
use super::route::Action;
use super::solver::Solver;
use super::spawns::{self, SpawnRule};
use super::templates::{Role, Templates};
use crate::grid::{Grid2D, side_names};
use crate::progression::level_seed;
use crate::random::{chance, choose_weighted};
use crate::template_text::mirror_variants;

/// The bit of a side mask that stands for the bottom.
const BOTTOM: u8 = 1 << 2;
/// A seed fails once a single room has been blamed this often. That bounds the time for any templates.
const MAX_REDRAWS: u32 = 200;

/// A template in one of its mirrorings.
struct Variant {
    room: Room,
    connected_sides: Vec<u8>,
    weight: f32,
}

pub struct Generator {
    pub settings: Settings,
    pub templates: Templates,
    pub rules: Vec<SpawnRule>,
    pub solver: Arc<Solver>,
    variants: Vec<Variant>,
}

/// A level that has not been validated yet.
struct Draft<'a> {
    generator: &'a Generator,
    path: Vec<IVec2>,
    requirements: Grid2D<RoomRequirements>,
    rooms: Grid2D<Room>,
    letters: Grid2D<u8>,
    random: Stream,
}

/// The reason why a draft is not a valid level.
struct Defect {
    cause: &'static str,
    /// The rooms to redraw. The one that is most likely to blame comes first.
    rooms: Vec<IVec2>,
}

impl Generator {
    /// Fails unless the templates have the openings for every possible path. Otherwise some seeds would fail
    /// while others work.
    pub fn new(
        settings: Settings,
        templates: Templates,
        rules: Vec<SpawnRule>,
        solver: Arc<Solver>,
    ) -> Result<Self, SettingError> {
        settings.check(templates.size)?;
        let mut variants = Vec::new();
        for (index, room) in templates.rooms.iter().enumerate().filter(|(_, room)| room.weight > 0.0) {
            for (axes, weight) in mirror_variants(BVec2::new(room.mirrors, false), room.weight) {
                variants.push(Variant {
                    room: Room { template: index, is_mirrored: axes.x },
                    connected_sides: templates.connected_sides(room, axes.x),
                    weight,
                });
            }
        }
        let generator = Self { settings, templates, rules, solver, variants };
        let mut requirements = possible_requirements(settings.grid_size, settings.path_odds);
        if settings.grid_size.x > 1 {
            // A grid of more than one column can have rooms off the path.
            requirements.insert(RoomRequirements::default());
        }
        let unmet = requirements
            .into_iter()
            .filter(|&requirement| generator.matching_variants(requirement).is_empty());
        let Some(requirement) = unmet.max_by_key(|requirement| requirement.openings != 0) else {
            return Ok(generator);
        };
        let sides = side_names(requirement.openings, ["top", "right", "bottom", "left"]);
        let place = match requirement {
            RoomRequirements { has_entrance: true, .. } => "the entrance",
            RoomRequirements { has_exit: true, .. } => "the exit",
            RoomRequirements { openings: 0, .. } => "a room off the path",
            _ => "a room on the path",
        };
        let open = if sides.is_empty() { sides } else { format!(", open to the {sides}") };
        Err(SettingError(format!("there is no template with any weight for {place}{open}")))
    }

    /// Returns the best variants for a room. Those made for its role are preferred, and then, on the path,
    /// those without a needless hole in the floor.
    fn matching_variants(&self, requirement: RoomRequirements) -> Vec<&Variant> {
        let role = match requirement {
            RoomRequirements { has_entrance: true, .. } => Role::Entrance,
            RoomRequirements { has_exit: true, .. } => Role::Exit,
            RoomRequirements { openings: 0, .. } => Role::Side,
            _ => Role::Any,
        };
        let role_of = |variant: &Variant| self.templates.rooms[variant.room.template].role;
        let fits = |variant: &&Variant| {
            [role, Role::Any].contains(&role_of(variant))
                && (role == Role::Side
                    || variant.connected_sides.iter().any(|sides| requirement.openings & !sides == 0))
        };
        let rank = |variant: &Variant| {
            let has_hole =
                variant.connected_sides.iter().any(|sides| sides & !requirement.openings & BOTTOM != 0);
            (role != Role::Side).then_some((role_of(variant) == role, !has_hole))
        };
        let best = self.variants.iter().filter(fits).map(rank).max();
        self.variants.iter().filter(fits).filter(|variant| Some(rank(variant)) == best).collect()
    }

    fn level_seed(&self, seed: i64) -> u64 {
        level_seed(seed, self.settings.level)
    }

    pub fn room_path(&self, seed: i64) -> Vec<IVec2> {
        let Settings { grid_size, path_odds, .. } = self.settings;
        random_path(grid_size, path_odds, &mut Stream::new(self.level_seed(seed), "platform layout"))
    }

    pub fn generate(&self, seed: i64) -> Result<Level, SettingError> {
        let mut draft = Draft::new(self, seed);
        let mut blame_counts = Grid2D::filled(self.settings.grid_size, 0);
        loop {
            let Defect { cause, rooms } = match draft.validate(self.level_seed(seed)) {
                Ok(level) => return Ok(level),
                Err(defect) => defect,
            };
            let cell = rooms[0];
            let moves = self.solver.moves;
            let count = blame_counts.get(cell).unwrap_or_default() + 1;
            blame_counts.set(cell, count);
            if count == MAX_REDRAWS {
                let name = &self.templates.rooms[draft.rooms.get(cell).unwrap_or_default().template].name;
                let fall = if moves.max_fall > 0.0 {
                    format!(", a max_fall of {}", moves.max_fall)
                } else {
                    String::new()
                };
                return Err(SettingError(format!(
                    "the room at ({}, {}) {cause} with a jump_height of {}{fall} and a jump_reach of {}, in any of {MAX_REDRAWS} draws; the last was \"{name}\"",
                    cell.x, cell.y, moves.jump_height, moves.jump_reach
                )));
            }
            // The blamed room may be fine and its neighbour at fault, so each is redrawn only with some
            // probability.
            for (index, &cell) in rooms.iter().enumerate() {
                if chance(&mut draft.random, if index == 0 { 0.8 } else { 0.5 }) {
                    draft.redraw(cell);
                }
            }
        }
    }
}

impl<'a> Draft<'a> {
    fn new(generator: &'a Generator, seed: i64) -> Self {
        let grid_size = generator.settings.grid_size;
        let path = generator.room_path(seed);
        let mut requirements = Grid2D::filled(grid_size, RoomRequirements::default());
        for (index, &cell) in path.iter().enumerate() {
            let next = path.get(index + 1).unwrap_or(&cell);
            requirements
                .set(cell, RoomRequirements::between(cell - path[index.saturating_sub(1)], next - cell));
        }
        let mut draft = Self {
            generator,
            path,
            requirements: requirements.clone(),
            rooms: Grid2D::filled(grid_size, Room::default()),
            letters: Grid2D::filled(grid_size * generator.templates.size + 2, b'#'),
            random: Stream::new(generator.level_seed(seed), "platform interiors"),
        };
        for (cell, _) in requirements.cells() {
            draft.redraw(cell);
        }
        draft
    }

    /// Draws a new template for one room. The entrance is written as `<` and the exit as `>`.
    fn redraw(&mut self, cell: IVec2) {
        let templates = &self.generator.templates;
        let requirement = self.requirements.get(cell).unwrap_or_default();
        let variants = self.generator.matching_variants(requirement);
        let room =
            choose_weighted(&mut self.random, variants.iter().map(|variant| (variant.room, variant.weight)))
                .expect("all requirements have been checked");
        let letters =
            templates.instantiate(&templates.rooms[room.template], room.is_mirrored, &mut self.random);
        let first = cell * templates.size + 1;
        self.letters.paste(first, &letters);
        self.rooms.set(cell, room);
        if requirement.has_entrance {
            self.place_door(&letters, first, b'<');
        }
        if requirement.has_exit {
            self.place_door(&letters, first, b'>');
        }
    }

    /// Puts a door on the ground in a room: on a `D` if there is one, and otherwise in any air.
    fn place_door(&mut self, room: &Grid2D<u8>, first: IVec2, door: u8) {
        let on_ground = |letter: u8| -> Vec<_> {
            let matches = |&at: &IVec2| {
                self.letters.get(at) == Some(letter) && self.letters.get(at + IVec2::Y) == Some(b'#')
            };
            room.cells().map(|(at, _)| first + at).filter(matches).collect()
        };
        let mut places = on_ground(b'D');
        if places.is_empty() {
            places = on_ground(b'.');
        }
        if let Some(&place) = places.get(self.random.below(places.len() as u64) as usize) {
            self.letters.set(place, door);
        }
    }

    fn tiles(&self) -> Grid2D<Tile> {
        let mut tiles = Grid2D::filled(self.letters.size(), Tile::Air);
        for (at, letter) in self.letters.cells() {
            let is_beside = |side: IVec2, letters: &[u8]| {
                self.letters.get(at + side).is_some_and(|neighbour| letters.contains(&neighbour))
            };
            let tile = match letter {
                b'#' => Tile::Ground,
                b'=' => Tile::Platform,
                b'H' if is_beside(IVec2::NEG_Y, b"H#") => Tile::Ladder,
                b'H' => Tile::LadderTop,
                b'^' if is_beside(IVec2::Y, b"#") => Tile::Spikes,
                b'<' => Tile::Entrance,
                b'>' => Tile::Exit,
                _ => continue,
            };
            tiles.set(at, tile);
        }
        tiles
    }

    /// Checks that the level can be finished, and then places its spawns.
    fn validate(&self, seed: u64) -> Result<Level, Defect> {
        let Generator { solver, settings, templates, rules, .. } = self.generator;
        let tiles = self.tiles();
        let path = &self.path;
        let collision = solver.collision_map(tiles.map(Tile::surface));
        let door = |door: Tile, room: IVec2| {
            let found = tiles.find(|at, tile| tile == door && collision.standing.has(at));
            found.ok_or_else(|| Defect { cause: "has no floor for its door", rooms: vec![room] })
        };
        let entrance = door(Tile::Entrance, path[0])?;
        let exit = door(Tile::Exit, path[path.len() - 1])?;
        let reachability = Reachability::new(solver, &collision, entrance);
        let route = if reachability.is_reached.is_set(exit) {
            solver.solve(&collision, entrance, exit)
        } else {
            None
        };
        let route = route.ok_or_else(|| self.blockage(&reachability))?;
        if !settings.allows_pits
            && let Some(defect) = self.find_pit(&reachability, exit)
        {
            return Err(defect);
        }
        let jumps = route.steps.iter().filter(|step| step.action == Action::Jump).count() as u32;
        let path = path.clone();
        let rooms = self.rooms.clone();
        let room_size = templates.size;
        let mut level =
            Level { path, rooms, room_size, tiles, entrance, exit, route, spawns: Vec::new(), difficulty: 0 };
        level.spawns = spawns::place(&level, &collision, &reachability.is_reached, rules, settings, seed);
        let is_on_path = |tile: IVec2| level.path.contains(&level.room_of(tile));
        let spikes = level.tiles.positions_of(Tile::Spikes).filter(|&at| is_on_path(at)).count() as u32;
        let spawns_on_path = level.spawns.iter().filter(|spawn| is_on_path(spawn.tile));
        level.difficulty =
            jumps + spikes / 2 + spawns_on_path.map(|spawn| rules[spawn.rule].difficulty()).sum::<u32>();
        Ok(level)
    }

    fn room_of(&self, tile: IVec2) -> IVec2 {
        (tile - 1) / self.generator.templates.size
    }

    /// Blames the last room of the path that can be reached, and then the rooms after and before it.
    fn blockage(&self, reachability: &Reachability) -> Defect {
        let mut is_entered = Grid2D::filled(self.rooms.size(), false);
        for &(to, _) in &reachability.edges {
            is_entered.set(self.room_of(to), true);
        }
        let last = self.path.iter().rposition(|&room| is_entered.is_set(room)).unwrap_or(0);
        let rooms =
            [last, last + 1, last.wrapping_sub(1)].into_iter().filter_map(|index| self.path.get(index));
        Defect { cause: "cannot be got through", rooms: rooms.copied().collect() }
    }

    /// Blames the rooms in which a body can get trapped, the lowest first, and the rooms that lead into them.
    fn find_pit(&self, reachability: &Reachability, exit: IVec2) -> Option<Defect> {
        let leads_out = reachability.leading_to(exit);
        let mut trapped: Vec<_> =
            reachability.edges.iter().filter(|(to, _)| leads_out.get(*to) == Some(false)).collect();
        trapped.sort_by_key(|(to, _)| -to.y);
        let mut rooms = Vec::new();
        for room in trapped.iter().flat_map(|(to, from)| [to, from]).map(|&tile| self.room_of(tile)) {
            if !rooms.contains(&room) {
                rooms.push(room);
            }
        }
        (!rooms.is_empty())
            .then_some(Defect { cause: "has a pit that cannot be left (see allows_pits)", rooms })
    }
}
