//! The maps that the models are trained on. None is from a benchmark.

use std::sync::{Arc, LazyLock};

use glam::{IVec2, IVec3};
use karst_base::Stream;
use karst_levels::dungeon::{self, FloorPlanner, PlanSettings};
use karst_levels::platform::{self, Generator, Moves, Solver};
use karst_nav::Octree;

static DUNGEONS: LazyLock<dungeon::Generator> = LazyLock::new(|| {
    let templates = dungeon::Templates::parse(include_str!("../../../addons/karst/rooms/dungeon.ron"))
        .expect("they are ours");
    let planner = FloorPlanner::new(PlanSettings { level: 12, ..PlanSettings::default() }).expect("they fit");
    dungeon::Generator::new(planner, templates, Default::default()).expect("they are ours")
});

static CAVES: LazyLock<Generator> = LazyLock::new(|| {
    let templates = platform::Templates::parse(include_str!("../../../addons/karst/rooms/platform.ron"))
        .expect("they are ours");
    let solver = Arc::new(Solver::new(Moves::default()).expect("they are the default"));
    let settings = platform::Settings { allows_pits: true, ..Default::default() };
    Generator::new(settings, templates, Vec::new(), solver).expect("they are ours")
});

pub fn cells(size: IVec3) -> impl Iterator<Item = IVec3> {
    (0..size.element_product()).map(move |at| IVec3::new(at / size.z / size.y, at / size.z, at) % size)
}

pub fn random_between(random: &mut Stream, min: i32, max: i32) -> i32 {
    min + random.below((max - min + 1).max(1) as u64) as i32
}

pub fn random_cell(random: &mut Stream, size: IVec3) -> IVec3 {
    size.to_array().map(|side| random_between(random, 0, side - 1)).into()
}

/// A map with one flag for each cell, which is quicker to generate than an octree.
pub struct Map {
    pub size: IVec3,
    solid: Vec<bool>,
}

impl Map {
    /// Generates a map in which no passage or obstacle is narrower than `min_width` cells.
    pub fn generate(random: &mut Stream, size: IVec3, min_width: i32) -> Self {
        let mut map = Self { size, solid: vec![false; size.element_product() as usize] };
        match random.below(if size.y == 1 { 6 } else { 4 }) {
            0 => map.scatter(random, min_width, 2 * min_width),
            1 => map.scatter(random, min_width, size.max_element() / 3),
            2 => map.divide_into_rooms(random, IVec3::ZERO, size - 1, min_width),
            3 => map.dig_halls(random, min_width),
            4 => {
                let tiles = DUNGEONS.generate(random.bits() as i64).tiles;
                map.copy(
                    random,
                    min_width,
                    &tiles.map(|tile| !matches!(tile, dungeon::Tile::Floor | dungeon::Tile::Door)),
                );
            }
            _ => match CAVES.generate(random.bits() as i64) {
                Ok(level) => {
                    map.copy(random, min_width, &level.tiles.map(|tile| tile == platform::Tile::Ground))
                }
                Err(_) => map.dig_halls(random, min_width),
            },
        }
        map
    }

    pub fn index(&self, cell: IVec3) -> usize {
        ((cell.x * self.size.y + cell.y) * self.size.z + cell.z) as usize
    }

    pub fn is_free(&self, cell: IVec3) -> bool {
        cell.cmpge(IVec3::ZERO).all() && cell.cmplt(self.size).all() && !self.solid[self.index(cell)]
    }

    pub fn tree(&self) -> Octree {
        let mut tree = Octree::new(self.size);
        cells(self.size).filter(|&cell| !self.is_free(cell)).for_each(|cell| _ = tree.set_solid(cell, true));
        tree
    }

    /// Returns how many cells it changed.
    fn fill(&mut self, low: IVec3, high: IVec3, solid: bool) -> usize {
        let low = low.max(IVec3::ZERO);
        let high = high.min(self.size - 1);
        let change = |offset: &IVec3| {
            let index = self.index(low + offset);
            std::mem::replace(&mut self.solid[index], solid) != solid
        };
        cells((high - low + 1).max(IVec3::ZERO)).filter(change).count()
    }

    fn scatter(&mut self, random: &mut Stream, min: i32, max: i32) {
        let mut left = self.solid.len() as f32 * random.between(0.08, 0.33);
        while left > 0.0 {
            let low = random_cell(random, self.size);
            let mut sides = [0; 3].map(|_| random_between(random, min, max));
            if random.below(2) == 0 {
                sides[random.below(3) as usize] = min;
            }
            left -= self.fill(low, low + IVec3::from(sides) - 1, true) as f32;
        }
    }

    /// Splits a box recursively into rooms, with walls that have a few doors.
    fn divide_into_rooms(&mut self, random: &mut Stream, low: IVec3, high: IVec3, min_width: i32) {
        let axis = (high - low).max_position();
        if high[axis] - low[axis] < min_width * random_between(random, 5, 14) {
            return;
        }
        let at = random_between(random, low[axis] + 2 * min_width, high[axis] - 2 * min_width);
        let on = |mut cell: IVec3, place: i32| {
            cell[axis] = place;
            cell
        };
        self.divide_into_rooms(random, low, on(high, at - 1), min_width);
        self.divide_into_rooms(random, on(low, at + 1), high, min_width);
        self.fill(on(low, at), on(high, at), true);
        for _ in 0..random_between(random, 1, 3) {
            let door = low + random_cell(random, high - low + 1);
            self.fill(
                on(door, at),
                on(door + random_between(random, min_width, 3 * min_width) - 1, at),
                false,
            );
        }
    }

    /// Digs halls out of solid space, and joins each to an earlier one by corridors.
    fn dig_halls(&mut self, random: &mut Stream, min_width: i32) {
        self.solid.fill(true);
        let mut left = self.solid.len() as f32 * random.between(0.3, 0.6);
        let mut halls = vec![random_cell(random, self.size)];
        while left > 0.0 {
            let hall = random_cell(random, self.size);
            let mut from = halls[random.below(halls.len() as u64) as usize];
            let reach = random_cell(random, self.size / 6 + 1);
            let width = random_between(random, min_width, 3 * min_width);
            left -= self.fill(hall - reach, hall + reach, false) as f32;
            for axis in 0..3 {
                let before = from;
                from[axis] = hall[axis];
                left -= self.fill(before.min(from), before.max(from) + width - 1, false) as f32;
            }
            halls.push(hall);
        }
    }

    fn copy(&mut self, random: &mut Stream, min_width: i32, level: &karst_levels::Grid2D<bool>) {
        let spare = level.size() - IVec2::new(self.size.x, self.size.z) / min_width;
        let first = IVec2::new(random_between(random, 0, spare.x), random_between(random, 0, spare.y));
        self.solid = cells(self.size)
            .map(|cell| level.get(first + IVec2::new(cell.x, cell.z) / min_width) != Some(false))
            .collect();
    }
}
