//! From a plan to tiles and spawns. Plan, interiors, enemies and loot each have a random stream of their own.

use glam::{BVec2, IVec2};
use karst_base::{SettingError, Stream, check_range};

use super::templates::{doorstep, is_open};
use super::{Kind, PlanSettings, PlannedRoom, Planner, Pool, Template, Templates};
use crate::Grid;
use crate::dice::{chance, weighted};
use crate::grid::SIDES;

const MAX_TILES: i32 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tile {
    Nothing,
    Floor,
    Wall,
    Rock,
    Door,
    /// It can be walked through, but looks like a wall.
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
    /// Its place in the dungeon's rooms.
    pub room: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Room {
    pub planned: PlannedRoom,
    /// A bit for each of north, east, south and west, secret doors included.
    pub doors: u8,
    /// Its place in the furnisher's templates.
    pub template: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Dungeon {
    pub rooms: Vec<Room>,
    /// In tiles. Neighbours share the wall between them.
    pub room_size: IVec2,
    pub tiles: Grid<Tile>,
    pub spawns: Vec<Spawn>,
}

impl Dungeon {
    pub fn first_tile(&self, cell: IVec2) -> IVec2 {
        cell * (self.room_size + 1) + 1
    }

    pub fn middle_tile(&self, cell: IVec2) -> IVec2 {
        self.first_tile(cell) + self.room_size / 2
    }

    /// `None` in a doorway too.
    pub fn room_at(&self, tile: IVec2) -> Option<usize> {
        let pitch = self.room_size + 1;
        let is_inside = tile.rem_euclid(pitch).min_element() > 0;
        self.rooms.iter().position(|room| is_inside && room.planned.cell == tile.div_euclid(pitch))
    }

    /// An enemy counts 1, a mini-boss 4 and a boss 8.
    pub fn difficulty(&self) -> u32 {
        self.spawns.iter().map(|spawn| [0, 1, 4, 8, 0, 0][spawn.kind as usize]).sum()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FurnishSettings {
    /// Of the easy, medium and hard pool on level 1, and what each further level adds.
    pub pool_weights: [f32; 3],
    pub pool_weights_per_level: [f32; 3],
    /// For each `e`, and for each `i` of a normal room.
    pub enemy_chance: f32,
    pub item_chance: f32,
    /// For the whole floor.
    pub mini_boss_chance: f32,
    pub treasure_rock_chance: f32,
}

impl Default for FurnishSettings {
    fn default() -> Self {
        Self {
            pool_weights: [6.0, 3.0, 1.0],
            pool_weights_per_level: [0.0, 1.0, 1.0],
            enemy_chance: 0.8,
            item_chance: 0.4,
            mini_boss_chance: 0.15,
            treasure_rock_chance: 0.3,
        }
    }
}

/// A template, mirrored or not.
struct Variant {
    template: usize,
    letters: Grid<u8>,
    joined_doors: Vec<u8>,
    weight: f32,
}

/// Settings for which every plan can be furnished.
pub struct Furnisher {
    pub planner: Planner,
    pub templates: Templates,
    settings: FurnishSettings,
    pool_weights: [f32; 3],
    variants: Vec<Variant>,
}

impl Furnisher {
    /// A kind of room that has no template, but for the normal one, gets a bare one.
    pub fn new(
        planner: Planner,
        mut templates: Templates,
        settings: FurnishSettings,
    ) -> Result<Self, SettingError> {
        let FurnishSettings { pool_weights, pool_weights_per_level, .. } = settings;
        for pool in 0..3 {
            check_range("each of pool_weights", pool_weights[pool], 0.0..=1e6)?;
            check_range("each of pool_weights_per_level", pool_weights_per_level[pool], -1e6..=1e6)?;
        }
        check_range("enemy_chance", settings.enemy_chance, 0.0..=1.0)?;
        check_range("item_chance", settings.item_chance, 0.0..=1.0)?;
        check_range("mini_boss_chance", settings.mini_boss_chance, 0.0..=1.0)?;
        check_range("treasure_rock_chance", settings.treasure_rock_chance, 0.0..=1.0)?;
        let (plans, size) = (&planner.settings, templates.size);
        check_range(
            "the number of tiles, from grid_size and the rooms' size",
            (plans.grid_size * (size + 1)).element_product(),
            0..=MAX_TILES,
        )?;
        let specials = (0..plans.special_rooms.len() as u8).map(Kind::Special);
        let kinds: Vec<_> = [Kind::Start, Kind::Boss]
            .into_iter()
            .chain(specials)
            .chain(plans.has_secret_room.then_some(Kind::Secret))
            .collect();
        for &kind in &kinds {
            if !templates.rooms.iter().any(|room| room.kind == plans.name_of(kind)) {
                check_spelling(&templates, plans, plans.name_of(kind))?;
                let mut bare = Template::bare("bare", plans.name_of(kind), size);
                bare.letters.set(
                    size / 2,
                    match kind {
                        Kind::Start => b'.',
                        Kind::Boss => b'B',
                        _ => b'i',
                    },
                );
                templates.rooms.push(bare);
            }
        }
        let variants_of = |(index, template): (usize, &Template)| {
            let count: u8 = if template.mirrors { 4 } else { 1 };
            let variant = |letters| Variant {
                template: index,
                joined_doors: Template::joined_doors(&letters),
                letters,
                weight: template.weight / f32::from(count),
            };
            (0..count)
                .map(|flips| template.letters.flipped(BVec2::new(flips & 1 > 0, flips & 2 > 0)))
                .map(variant)
                .collect::<Vec<_>>()
        };
        let later_levels = (plans.level - 1).max(0) as f32;
        let furnisher = Self {
            pool_weights: [0, 1, 2]
                .map(|pool| (pool_weights[pool] + pool_weights_per_level[pool] * later_levels).max(0.0)),
            variants: templates.rooms.iter().enumerate().flat_map(variants_of).collect(),
            planner,
            templates,
            settings,
        };
        kinds
            .into_iter()
            .chain([Kind::Normal])
            .try_for_each(|kind| furnisher.check_doors(kind))
            .map(|()| furnisher)
    }

    /// For all doors that any seed could ask for, so that no seed fails where others work.
    fn check_doors(&self, kind: Kind) -> Result<(), SettingError> {
        let most = match kind {
            Kind::Boss => 1,
            Kind::Special(_) => 1 + u32::from(self.planner.settings.has_secret_room),
            _ => 4,
        };
        let lacks = |&doors: &u8| {
            doors.count_ones() <= most && self.pools(kind, doors).all(|(_, weight)| weight == 0.0)
        };
        let Some(doors) = (1..16).filter(lacks).min_by_key(|doors| doors.count_ones()) else { return Ok(()) };
        let sides = ["north", "east", "south", "west"]
            .into_iter()
            .enumerate()
            .filter(|(side, _)| doors >> side & 1 == 1);
        let (sides, kind): (Vec<_>, _) =
            (sides.map(|(_, name)| name).collect(), self.planner.settings.name_of(kind));
        Err(SettingError(format!(
            "no template of the kind \"{kind}\" that has any weight is open to the {}; a door is in the middle of a side, and pool_weights count too",
            sides.join(" and ")
        )))
    }

    fn fitting(&self, kind: Kind, doors: u8, pool: Pool) -> impl Iterator<Item = (&Variant, f32)> + Clone {
        let fits = move |variant: &&Variant| {
            let template = &self.templates.rooms[variant.template];
            (kind != Kind::Normal || template.pool == pool)
                && template.kind == self.planner.settings.name_of(kind)
                && variant.joined_doors.iter().any(|joined| joined & doors == doors)
        };
        self.variants.iter().filter(fits).map(|variant| (variant, variant.weight))
    }

    /// A pool in which nothing fits weighs nothing. Only normal rooms go by pools.
    fn pools(&self, kind: Kind, doors: u8) -> impl Iterator<Item = (Pool, f32)> + Clone {
        let weigh = |pool: Pool| {
            let weight = if kind == Kind::Normal { self.pool_weights[pool as usize] } else { 1.0 };
            (pool, weight * f32::from(self.fitting(kind, doors, pool).any(|(_, weight)| weight > 0.0)))
        };
        [Pool::Easy, Pool::Medium, Pool::Hard].map(weigh).into_iter()
    }

    pub fn furnish(&self, seed: i64) -> Dungeon {
        let (plan, size, grid_size) =
            (self.planner.plan(seed), self.templates.size, self.planner.settings.grid_size);
        let [mut interiors, mut enemies, mut loot] = ["dungeon interiors", "dungeon enemies", "dungeon loot"]
            .map(|purpose| Stream::new(self.planner.floor_seed(seed), purpose));
        let mut kinds = Grid::filled(grid_size, None);
        plan.iter().for_each(|room| kinds.set(room.cell, Some(room.kind)));
        let tiles = Grid::filled(grid_size * (size + 1) + 1, Tile::Nothing);
        let (mut dungeon, mut rocks) =
            (Dungeon { rooms: Vec::new(), room_size: size, tiles, spawns: Vec::new() }, Vec::new());
        for (room, planned) in plan.into_iter().enumerate() {
            let neighbours = SIDES.map(|side| kinds.get(planned.cell + side).flatten());
            let doors = (0..4).map(|side| u8::from(neighbours[side].is_some()) << side).sum();
            let pool = weighted(&mut interiors, self.pools(planned.kind, doors)).unwrap_or_default();
            let variant = weighted(&mut interiors, self.fitting(planned.kind, doors, pool))
                .expect("all doors have been checked");
            dungeon.rooms.push(Room { planned, doors, template: variant.template });
            let first = dungeon.first_tile(planned.cell);
            lay(&mut dungeon.tiles, first, &variant.letters, planned.kind, neighbours);

            let reached =
                variant.letters.reached_from(doorstep(size, doors.trailing_zeros() as usize), is_open);
            let is_reached = |at: IVec2| reached.get(at) == Some(true);
            let spawn = |kind, at: IVec2| Spawn { kind, tile: first + at, room };
            if planned.kind == Kind::Start {
                let places = reached.cells().map(|(at, _)| at).filter(|&at| is_reached(at));
                dungeon.spawns.extend(
                    places
                        .min_by_key(|at| at.distance_squared(size / 2))
                        .map(|at| spawn(SpawnKind::Player, at)),
                );
            }
            for (at, letter) in variant.letters.cells() {
                match letter {
                    b'e' if chance(&mut enemies, self.settings.enemy_chance) => {
                        dungeon.spawns.push(spawn(SpawnKind::Enemy, at))
                    }
                    b'i' if planned.kind != Kind::Normal || chance(&mut loot, self.settings.item_chance) => {
                        dungeon.spawns.push(spawn(SpawnKind::Item, at))
                    }
                    b'B' => dungeon.spawns.push(spawn(SpawnKind::Boss, at)),
                    b'o' if SIDES.iter().any(|&side| is_reached(at + side)) => {
                        rocks.push(spawn(SpawnKind::TreasureRock, at))
                    }
                    _ => {}
                }
            }
        }
        let Dungeon { spawns, rooms, .. } = &mut dungeon;
        let is_common = |spawn: &&mut Spawn| {
            spawn.kind == SpawnKind::Enemy && rooms[spawn.room].planned.kind == Kind::Normal
        };
        let common = spawns.iter_mut().filter(is_common).collect();
        rare(&mut enemies, self.settings.mini_boss_chance, common)
            .into_iter()
            .for_each(|enemy| enemy.kind = SpawnKind::MiniBoss);
        spawns.extend(rare(&mut loot, self.settings.treasure_rock_chance, rocks));
        dungeon
    }
}

/// A file may have rooms of kinds that this floor lacks, but one that is a letter away from a kind without any is a slip.
fn check_spelling(templates: &Templates, plans: &PlanSettings, lacking: &str) -> Result<(), SettingError> {
    let is_slip = |room: &&Template| {
        let mut letters: Vec<_> = room.kind.to_lowercase().chars().collect();
        let lower = lacking.to_lowercase();
        let missing = lower.chars().filter(|letter| {
            letters.iter().position(|own| own == letter).map(|index| letters.swap_remove(index)).is_none()
        });
        missing.count() + letters.len() <= 1
            && room.kind != "normal"
            && !plans.special_rooms.contains(&room.kind)
    };
    templates.rooms.iter().find(is_slip).map_or(Ok(()), |Template { name, kind, .. }| {
        Err(SettingError(format!(
            "\"{name}\" has the kind \"{kind}\", which no room has; is \"{lacking}\" meant?"
        )))
    })
}

fn rare<T>(random: &mut Stream, share: f32, mut all: Vec<T>) -> Option<T> {
    (chance(random, share) && !all.is_empty())
        .then(|| all.swap_remove(random.below(all.len() as u64) as usize))
}

/// A room with its walls, and a door toward each neighbour.
fn lay(tiles: &mut Grid<Tile>, first: IVec2, letters: &Grid<u8>, kind: Kind, neighbours: [Option<Kind>; 4]) {
    let size = letters.size();
    for at in (-1..=size.y).flat_map(|y| (-1..=size.x).map(move |x| IVec2::new(x, y))) {
        let tile = match letters.get(at) {
            None | Some(b'#') => Tile::Wall,
            Some(b'o') => Tile::Rock,
            Some(_) => Tile::Floor,
        };
        tiles.set(first + at, tile);
    }
    for (side, neighbour) in
        neighbours.into_iter().enumerate().filter_map(|(side, neighbour)| Some((side, neighbour?)))
    {
        let door = if [kind, neighbour].contains(&Kind::Secret) { Tile::SecretDoor } else { Tile::Door };
        tiles.set(first + doorstep(size, side) + SIDES[side], door);
    }
}
