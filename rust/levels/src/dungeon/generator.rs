//! Turns a floor plan into tiles and spawn points.
//!
//! The plan, the interiors, the enemies and the loot each have their own random stream, so that tuning one
//! of them never changes the others.

use glam::{BVec2, IVec2};
use karst_base::{SettingError, Stream, check_range};

use super::level::{Dungeon, Room, Spawn, SpawnKind, Tile};
use super::plan::{PlanSettings, RoomKind};
use super::planner::FloorPlanner;
use super::templates::{Pool, Template, Templates, doorstep, is_open};
use crate::grid::{Grid2D, SIDES, side_mask, side_names};
use crate::progression::{level_seed, scale_with_level};
use crate::random::{chance, choose_weighted};
use crate::template_text::mirror_variants;

const MAX_TILES: i32 = 1 << 20;

/// The settings for what goes into the rooms of a plan.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ContentSettings {
    /// The weights of the easy, medium and hard pools on level 1.
    pub pool_weights: [f32; 3],
    /// Each level after the first adds these to `pool_weights`.
    pub pool_weights_per_level: [f32; 3],
    /// The probability that an `e` in a template gets an enemy.
    pub enemy_chance: f32,
    /// The probability that an `i` in a normal room gets an item. In other rooms it always does.
    pub item_chance: f32,
    /// The probability that the dungeon has one mini-boss.
    pub mini_boss_chance: f32,
    /// The probability that the dungeon has one treasure rock.
    pub treasure_rock_chance: f32,
}

impl Default for ContentSettings {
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

impl ContentSettings {
    fn check(&self) -> Result<(), SettingError> {
        for (weight, per_level) in self.pool_weights.into_iter().zip(self.pool_weights_per_level) {
            check_range("each of pool_weights", weight, 0.0..=1e6)?;
            check_range("each of pool_weights_per_level", per_level, -1e6..=1e6)?;
        }
        check_range("enemy_chance", self.enemy_chance, 0.0..=1.0)?;
        check_range("item_chance", self.item_chance, 0.0..=1.0)?;
        check_range("mini_boss_chance", self.mini_boss_chance, 0.0..=1.0)?;
        check_range("treasure_rock_chance", self.treasure_rock_chance, 0.0..=1.0)?;
        Ok(())
    }
}

/// A template in one of its mirrorings.
struct Variant {
    template: usize,
    letters: Grid2D<u8>,
    connected_doors: Vec<u8>,
    weight: f32,
}

/// Generates dungeons. Construction checks that the templates cover every plan, so generation cannot fail.
pub struct Generator {
    pub planner: FloorPlanner,
    pub templates: Templates,
    settings: ContentSettings,
    /// The pool weights on the planner's level.
    pool_weights: [f32; 3],
    variants: Vec<Variant>,
}

impl Generator {
    /// Any kind of room other than the normal one gets an empty template if it has none.
    pub fn new(
        planner: FloorPlanner,
        mut templates: Templates,
        settings: ContentSettings,
    ) -> Result<Self, SettingError> {
        settings.check()?;
        let plan_settings = &planner.settings;
        check_range(
            "the number of tiles, from grid_size and the rooms' size",
            (plan_settings.grid_size * (templates.size + 1)).element_product(),
            0..=MAX_TILES,
        )?;
        let unique_kinds: Vec<_> = plan_settings.unique_kinds().collect();
        for &kind in &unique_kinds {
            add_fallback_template(&mut templates, plan_settings, kind)?;
        }
        let mut variants = Vec::new();
        for (index, template) in templates.rooms.iter().enumerate() {
            for (axes, weight) in mirror_variants(BVec2::splat(template.mirrors), template.weight) {
                let letters = template.letters.flipped(axes);
                let connected_doors = Template::connected_doors(&letters);
                variants.push(Variant { template: index, letters, connected_doors, weight });
            }
        }
        let pool_weights = std::array::from_fn(|pool| {
            let per_level = settings.pool_weights_per_level[pool];
            scale_with_level(settings.pool_weights[pool], per_level, plan_settings.level).max(0.0)
        });
        let generator = Self { planner, templates, settings, pool_weights, variants };
        for kind in unique_kinds.into_iter().chain([RoomKind::Normal]) {
            generator.check_doors(kind)?;
        }
        Ok(generator)
    }

    /// Checks that a template exists for every set of doors that this kind of room can have. Otherwise some
    /// seeds would fail while others work.
    fn check_doors(&self, kind: RoomKind) -> Result<(), SettingError> {
        let max_doors = match kind {
            RoomKind::Boss => 1,
            RoomKind::Special(_) => 1 + u32::from(self.planner.settings.has_secret_room),
            _ => 4,
        };
        let is_uncovered = |&doors: &u8| {
            doors.count_ones() <= max_doors && self.pools(kind, doors).all(|(_, weight)| weight == 0.0)
        };
        let Some(doors) = (1..16).filter(is_uncovered).min_by_key(|doors| doors.count_ones()) else {
            return Ok(());
        };
        let sides = side_names(doors, ["north", "east", "south", "west"]);
        let kind = self.planner.settings.name_of(kind);
        Err(SettingError(format!(
            "no template of the kind \"{kind}\" that has any weight is open to the {sides}; a door is in the middle of a side, and pool_weights count too"
        )))
    }

    fn matching_variants(
        &self,
        kind: RoomKind,
        doors: u8,
        pool: Pool,
    ) -> impl Iterator<Item = (&Variant, f32)> + Clone {
        let fits = move |variant: &&Variant| {
            let template = &self.templates.rooms[variant.template];
            (kind != RoomKind::Normal || template.pool == pool)
                && template.kind == self.planner.settings.name_of(kind)
                && variant.connected_doors.iter().any(|joined| joined & doors == doors)
        };
        self.variants.iter().filter(fits).map(|variant| (variant, variant.weight))
    }

    /// Returns each pool with its weight, which is 0 if none of its templates fits. Only normal rooms are
    /// divided into pools.
    fn pools(&self, kind: RoomKind, doors: u8) -> impl Iterator<Item = (Pool, f32)> + Clone {
        let weigh = |pool: Pool| {
            let weight = if kind == RoomKind::Normal { self.pool_weights[pool as usize] } else { 1.0 };
            (
                pool,
                weight * f32::from(self.matching_variants(kind, doors, pool).any(|(_, weight)| weight > 0.0)),
            )
        };
        [Pool::Easy, Pool::Medium, Pool::Hard].map(weigh).into_iter()
    }

    pub fn generate(&self, seed: i64) -> Dungeon {
        let PlanSettings { grid_size, level, .. } = self.planner.settings;
        let room_size = self.templates.size;
        let stream = |purpose| Stream::new(level_seed(seed, level), purpose);
        let mut interiors = stream("dungeon interiors");
        let mut spawner = Spawner {
            settings: &self.settings,
            enemies: stream("dungeon enemies"),
            loot: stream("dungeon loot"),
            spawns: Vec::new(),
            reachable_rocks: Vec::new(),
        };
        let plan = self.planner.plan(seed);
        let mut kinds = Grid2D::filled(grid_size, None);
        for room in &plan {
            kinds.set(room.cell, Some(room.kind));
        }
        let tiles = Grid2D::filled(grid_size * (room_size + 1) + 1, Tile::Nothing);
        let mut dungeon = Dungeon { rooms: Vec::new(), room_size, tiles, spawns: Vec::new() };
        for (index, planned) in plan.into_iter().enumerate() {
            let neighbours = SIDES.map(|side| kinds.get(planned.cell + side).flatten());
            let doors = side_mask(|side| neighbours[side].is_some());
            let pool = choose_weighted(&mut interiors, self.pools(planned.kind, doors)).unwrap_or_default();
            let variant = choose_weighted(&mut interiors, self.matching_variants(planned.kind, doors, pool))
                .expect("all doors have been checked");
            dungeon.rooms.push(Room { planned, doors, template: variant.template });
            let first = dungeon.first_tile(planned.cell);
            write_room_tiles(&mut dungeon.tiles, first, &variant.letters, planned.kind, neighbours);
            spawner.populate_room(&dungeon, index, &variant.letters);
        }
        dungeon.spawns = spawner.finish(&dungeon.rooms);
        dungeon
    }
}

/// Collects the spawn points of a dungeon, room by room.
struct Spawner<'a> {
    settings: &'a ContentSettings,
    enemies: Stream,
    loot: Stream,
    spawns: Vec<Spawn>,
    /// These are the candidates for the treasure rock.
    reachable_rocks: Vec<Spawn>,
}

impl Spawner<'_> {
    fn populate_room(&mut self, dungeon: &Dungeon, room: usize, letters: &Grid2D<u8>) {
        let Room { planned, doors, .. } = dungeon.rooms[room];
        let first = dungeon.first_tile(planned.cell);
        let reached = letters.flood_fill(doorstep(letters.size(), doors.trailing_zeros() as usize), is_open);
        let spawn = |kind, at: IVec2| Spawn { kind, tile: first + at, room };
        if planned.kind == RoomKind::Start {
            let middle = letters.size() / 2;
            let nearest = reached.positions_of(true).min_by_key(|at| at.distance_squared(middle));
            self.spawns.extend(nearest.map(|at| spawn(SpawnKind::Player, at)));
        }
        for (at, letter) in letters.cells() {
            match letter {
                b'e' if chance(&mut self.enemies, self.settings.enemy_chance) => {
                    self.spawns.push(spawn(SpawnKind::Enemy, at));
                }
                b'i' if planned.kind != RoomKind::Normal
                    || chance(&mut self.loot, self.settings.item_chance) =>
                {
                    self.spawns.push(spawn(SpawnKind::Item, at));
                }
                b'B' => self.spawns.push(spawn(SpawnKind::Boss, at)),
                b'o' if SIDES.iter().any(|&side| reached.is_set(at + side)) => {
                    self.reachable_rocks.push(spawn(SpawnKind::TreasureRock, at));
                }
                _ => {}
            }
        }
    }

    /// Adds the extras of which a dungeon has at most one each: a mini-boss and a treasure rock.
    fn finish(mut self, rooms: &[Room]) -> Vec<Spawn> {
        let is_normal_enemy = |spawn: &&mut Spawn| {
            spawn.kind == SpawnKind::Enemy && rooms[spawn.room].planned.kind == RoomKind::Normal
        };
        let enemies = self.spawns.iter_mut().filter(is_normal_enemy).collect();
        if let Some(enemy) = maybe_choose(&mut self.enemies, self.settings.mini_boss_chance, enemies) {
            enemy.kind = SpawnKind::MiniBoss;
        }
        let rock = maybe_choose(&mut self.loot, self.settings.treasure_rock_chance, self.reachable_rocks);
        self.spawns.extend(rock);
        self.spawns
    }
}

/// Adds an empty template for a kind of room that has none.
fn add_fallback_template(
    templates: &mut Templates,
    settings: &PlanSettings,
    kind: RoomKind,
) -> Result<(), SettingError> {
    let name = settings.name_of(kind);
    if templates.rooms.iter().any(|room| room.kind == name) {
        return Ok(());
    }
    check_spelling(templates, settings, name)?;
    let middle_letter = match kind {
        RoomKind::Start => b'.',
        RoomKind::Boss => b'B',
        _ => b'i',
    };
    let mut template = Template::empty("bare", name, templates.size);
    template.letters.set(templates.size / 2, middle_letter);
    templates.rooms.push(template);
    Ok(())
}

/// A file may have templates for kinds of room that this dungeon does not use. But an unused kind that is one
/// letter away from a kind without a template is almost certainly a typo.
fn check_spelling(
    templates: &Templates,
    plan_settings: &PlanSettings,
    missing_kind: &str,
) -> Result<(), SettingError> {
    let is_typo = |room: &&Template| {
        let mut letters: Vec<_> = room.kind.to_lowercase().chars().collect();
        let lower = missing_kind.to_lowercase();
        let missing = lower.chars().filter(|letter| {
            letters.iter().position(|own| own == letter).map(|index| letters.swap_remove(index)).is_none()
        });
        missing.count() + letters.len() <= 1
            && room.kind != "normal"
            && !plan_settings.special_rooms.contains(&room.kind)
    };
    templates.rooms.iter().find(is_typo).map_or(Ok(()), |Template { name, kind, .. }| {
        Err(SettingError(format!(
            "\"{name}\" has the kind \"{kind}\", which no room has; is \"{missing_kind}\" meant?"
        )))
    })
}

/// With the given probability, picks one of the candidates.
fn maybe_choose<T>(random: &mut Stream, probability: f32, mut candidates: Vec<T>) -> Option<T> {
    (chance(random, probability) && !candidates.is_empty())
        .then(|| candidates.swap_remove(random.below(candidates.len() as u64) as usize))
}

/// Writes a room's interior, its walls, and a door toward each neighbour.
fn write_room_tiles(
    tiles: &mut Grid2D<Tile>,
    first: IVec2,
    letters: &Grid2D<u8>,
    kind: RoomKind,
    neighbours: [Option<RoomKind>; 4],
) {
    let size = letters.size();
    for at in (-1..=size.y).flat_map(|y| (-1..=size.x).map(move |x| IVec2::new(x, y))) {
        let tile = match letters.get(at) {
            None | Some(b'#') => Tile::Wall,
            Some(b'o') => Tile::Rock,
            Some(_) => Tile::Floor,
        };
        tiles.set(first + at, tile);
    }
    for (side, neighbour) in neighbours.into_iter().enumerate() {
        let Some(neighbour) = neighbour else { continue };
        let door = if [kind, neighbour].contains(&RoomKind::Secret) { Tile::SecretDoor } else { Tile::Door };
        tiles.set(first + doorstep(size, side) + SIDES[side], door);
    }
}
