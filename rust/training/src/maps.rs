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

pub fn from_to(random: &mut Stream, least: i32, most: i32) -> i32 {
    least + random.below((most - least + 1).max(1) as u64) as i32
}

pub fn any_cell(random: &mut Stream, size: IVec3) -> IVec3 {
    size.to_array().map(|side| from_to(random, 0, side - 1)).into()
}

/// Dense while it is drawn.
pub struct Map {
    pub size: IVec3,
    solid: Vec<bool>,
}

impl Map {
    /// Nothing in it is narrower than `grain` cells.
    pub fn draw(random: &mut Stream, size: IVec3, grain: i32) -> Self {
        let mut map = Self { size, solid: vec![false; size.element_product() as usize] };
        match random.below(if size.y == 1 { 6 } else { 4 }) {
            0 => map.scatter(random, grain, 2 * grain),
            1 => map.scatter(random, grain, size.max_element() / 3),
            2 => map.divide(random, IVec3::ZERO, size - 1, grain),
            3 => map.burrow(random, grain),
            4 => {
                let tiles = DUNGEONS.generate(random.bits() as i64).tiles;
                map.copy(
                    random,
                    grain,
                    &tiles.map(|tile| !matches!(tile, dungeon::Tile::Floor | dungeon::Tile::Door)),
                );
            }
            _ => match CAVES.generate(random.bits() as i64) {
                Ok(level) => map.copy(random, grain, &level.tiles.map(|tile| tile == platform::Tile::Ground)),
                Err(_) => map.burrow(random, grain),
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
        let (low, high) = (low.max(IVec3::ZERO), high.min(self.size - 1));
        let change = |offset: &IVec3| {
            let index = self.index(low + offset);
            std::mem::replace(&mut self.solid[index], solid) != solid
        };
        cells((high - low + 1).max(IVec3::ZERO)).filter(change).count()
    }

    fn scatter(&mut self, random: &mut Stream, least: i32, most: i32) {
        let mut left = self.solid.len() as f32 * random.between(0.08, 0.33);
        while left > 0.0 {
            let (low, mut sides) =
                (any_cell(random, self.size), [0; 3].map(|_| from_to(random, least, most)));
            if random.below(2) == 0 {
                sides[random.below(3) as usize] = least;
            }
            left -= self.fill(low, low + IVec3::from(sides) - 1, true) as f32;
        }
    }

    /// Rooms, by walls with a door or two.
    fn divide(&mut self, random: &mut Stream, low: IVec3, high: IVec3, grain: i32) {
        let axis = (high - low).max_position();
        if high[axis] - low[axis] < grain * from_to(random, 5, 14) {
            return;
        }
        let at = from_to(random, low[axis] + 2 * grain, high[axis] - 2 * grain);
        let on = |mut cell: IVec3, place: i32| {
            cell[axis] = place;
            cell
        };
        self.divide(random, low, on(high, at - 1), grain);
        self.divide(random, on(low, at + 1), high, grain);
        self.fill(on(low, at), on(high, at), true);
        for _ in 0..from_to(random, 1, 3) {
            let door = low + any_cell(random, high - low + 1);
            self.fill(on(door, at), on(door + from_to(random, grain, 3 * grain) - 1, at), false);
        }
    }

    /// Halls, each joined to one before by corridors.
    fn burrow(&mut self, random: &mut Stream, grain: i32) {
        self.solid.fill(true);
        let (mut left, mut halls) =
            (self.solid.len() as f32 * random.between(0.3, 0.6), vec![any_cell(random, self.size)]);
        while left > 0.0 {
            let (hall, mut from) =
                (any_cell(random, self.size), halls[random.below(halls.len() as u64) as usize]);
            let (reach, width) = (any_cell(random, self.size / 6 + 1), from_to(random, grain, 3 * grain));
            left -= self.fill(hall - reach, hall + reach, false) as f32;
            for axis in 0..3 {
                let before = from;
                from[axis] = hall[axis];
                left -= self.fill(before.min(from), before.max(from) + width - 1, false) as f32;
            }
            halls.push(hall);
        }
    }

    fn copy(&mut self, random: &mut Stream, grain: i32, level: &karst_levels::Grid2D<bool>) {
        let spare = level.size() - IVec2::new(self.size.x, self.size.z) / grain;
        let first = IVec2::new(from_to(random, 0, spare.x), from_to(random, 0, spare.y));
        self.solid = cells(self.size)
            .map(|cell| level.get(first + IVec2::new(cell.x, cell.z) / grain) != Some(false))
            .collect();
    }
}
