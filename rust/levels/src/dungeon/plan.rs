//! Which cells of the grid are rooms, and of what kind.

use glam::IVec2;
use karst_base::{SettingError, Stream, check_range, mix};

const MAX_SIDE: i32 = 64;
/// A floor with more rooms is big.
const SMALL_FLOOR: usize = 16;
/// The rooms that all attempts at one plan may place. It bounds the time, whatever the settings.
const EFFORT: usize = 40_000;
/// Floors that are grown until they are full, to find what fits.
const SOUNDINGS: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Start,
    Normal,
    Boss,
    Secret,
    /// By its place in `special_rooms`.
    Special(u8),
}

#[derive(Clone, Debug, PartialEq)]
pub struct PlanSettings {
    /// 0 to 1,000,000.
    pub level: i64,
    pub grid_size: IVec2,
    pub start_cell: IVec2,
    /// There are ⌊(0 to `random_rooms`) + `base_rooms` + `rooms_per_level` × `level`⌋ rooms, and the secret one.
    pub base_rooms: f64,
    pub rooms_per_level: f64,
    pub random_rooms: i64,
    /// 0 for what fits.
    pub max_rooms: i64,
    /// Each takes a dead end.
    pub special_rooms: Vec<String>,
    pub has_secret_room: bool,
}

impl Default for PlanSettings {
    fn default() -> Self {
        Self {
            level: 1,
            grid_size: IVec2::new(9, 8),
            start_cell: IVec2::new(4, 3),
            base_rooms: 5.0,
            rooms_per_level: 2.6,
            random_rooms: 1,
            max_rooms: 0,
            special_rooms: vec!["shop".into(), "treasure".into()],
            has_secret_room: true,
        }
    }
}

impl PlanSettings {
    pub fn name_of(&self, kind: Kind) -> &str {
        match kind {
            Kind::Start => "start",
            Kind::Normal => "normal",
            Kind::Boss => "boss",
            Kind::Secret => "secret",
            Kind::Special(index) => &self.special_rooms[usize::from(index)],
        }
    }

    /// Before any cap.
    pub fn room_count(&self, extra: i64) -> usize {
        // 2.6 × 5 must come to 13, however it rounds.
        (extra as f64 + self.base_rooms + self.rooms_per_level * self.level as f64 + 1e-6) as usize
    }

    fn check(&self) -> Result<(), SettingError> {
        check_range("level", self.level, 0..=1_000_000)?;
        for (axis, name) in ["x", "y"].into_iter().enumerate() {
            check_range(&format!("grid_size.{name}"), self.grid_size[axis], 1..=MAX_SIDE)?;
            check_range(&format!("start_cell.{name}"), self.start_cell[axis], 0..=self.grid_size[axis] - 1)?;
        }
        check_range("base_rooms", self.base_rooms, 0.0..=1e6)?;
        check_range("rooms_per_level", self.rooms_per_level, 0.0..=1e6)?;
        check_range("random_rooms", self.random_rooms, 0..=32)?;
        check_range("max_rooms", self.max_rooms, 0..=1_000_000)?;
        check_range("the number of special_rooms", self.special_rooms.len(), 0..=64)?;
        match self
            .special_rooms
            .iter()
            .find(|name| ["", "start", "normal", "boss", "secret"].contains(&name.as_str()))
        {
            Some(name) => {
                Err(SettingError(format!("special_rooms has \"{name}\", but each needs a name of its own")))
            }
            None => Ok(()),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PlannedRoom {
    pub cell: IVec2,
    pub kind: Kind,
    /// Doors from the start.
    pub distance: u32,
}

/// The start is first, and the secret room last.
pub type Plan = Vec<PlannedRoom>;

/// Settings for which every seed has a plan.
pub struct Planner {
    pub settings: PlanSettings,
    /// A plan for each number of random rooms. It proves that there is one, and serves a seed that finds none.
    proofs: Vec<(usize, Plan)>,
}

/// Coin tosses, many from one draw.
struct Coins {
    stream: Stream,
    bits: u64,
    left: u32,
}

impl Coins {
    fn new(seed: u64) -> Self {
        Self { stream: Stream::new(seed, "dungeon layout"), bits: 0, left: 0 }
    }

    fn toss(&mut self, count: u32) -> usize {
        if self.left < count {
            (self.bits, self.left) = (self.stream.bits(), 64);
        }
        let result = self.bits & ((1 << count) - 1);
        (self.bits, self.left) = (self.bits >> count, self.left - count);
        result as usize
    }

    fn below(&mut self, count: usize) -> usize {
        (self.toss(16) * count) >> 16
    }
}

/// A floor in the making, on a grid with a border.
struct Floor<'a> {
    settings: &'a PlanSettings,
    steps: [isize; 4],
    /// For each cell, the rooms that it touches, and `TAKEN` for a room or the border.
    cells: Vec<u8>,
    /// Each with its distance.
    rooms: Vec<(usize, u32)>,
    /// Of places in `rooms`.
    queue: Vec<usize>,
}

const TAKEN: u8 = 0x10;

impl<'a> Floor<'a> {
    fn new(settings: &'a PlanSettings, count: usize) -> Self {
        let (width, depth) = (settings.grid_size.x as usize + 2, settings.grid_size.y as usize + 2);
        Self {
            settings,
            steps: [-(width as isize), 1, width as isize, -1],
            cells: vec![0; width * depth],
            rooms: Vec::with_capacity(count),
            queue: Vec::with_capacity(4 * count),
        }
    }

    fn width(&self) -> usize {
        self.steps[2] as usize
    }

    fn add(&mut self, cell: usize, distance: u32) {
        self.queue.push(self.rooms.len());
        self.rooms.push((cell, distance));
        self.cells[cell] += TAKEN;
        self.steps.iter().for_each(|&step| self.cells[cell.wrapping_add_signed(step)] += 1);
    }

    /// Breadth first, until it has `count` rooms or is full. A room is skipped if `tosses` coins all come up tails.
    fn grow(&mut self, count: usize, tosses: u32, coins: &mut Coins) {
        let (width, start) = (self.width(), self.settings.start_cell + 1);
        self.cells.fill(TAKEN);
        let inner = self.cells.chunks_exact_mut(width).skip(1).take(self.settings.grid_size.y as usize);
        inner.for_each(|row| row[1..width - 1].fill(0));
        self.rooms.clear();
        self.queue.clear();
        self.add(start.y as usize * width + start.x as usize, 0);
        let (mut next, mut has_space) = (0, true);
        while self.rooms.len() < count {
            if next == self.queue.len() {
                // All coins have lost. Each room gets another turn, the start first.
                if !std::mem::take(&mut has_space) {
                    return;
                }
                self.queue.clear();
                self.queue.extend(0..self.rooms.len());
                next = 0;
            }
            let ((cell, distance), first_side) = (self.rooms[self.queue[next]], coins.toss(2));
            next += 1;
            for side in first_side..first_side + 4 {
                let neighbour = cell.wrapping_add_signed(self.steps[side % 4]);
                if self.cells[neighbour] == 1 && self.rooms.len() < count {
                    has_space = true;
                    if coins.toss(tosses) != 0 {
                        self.add(neighbour, distance + 1);
                        if count > SMALL_FLOOR && self.rooms.len().is_multiple_of(8) {
                            self.queue.push(0);
                        }
                    }
                }
            }
        }
    }

    /// Gives each room its kind, if there is a place for all.
    fn cast(&mut self, coins: &mut Coins) -> Option<Plan> {
        let (specials, width) = (self.settings.special_rooms.len(), self.width());
        let Self { queue: dead_ends, rooms, cells, .. } = self;
        dead_ends.clear();
        dead_ends.extend((1..rooms.len()).filter(|&room| cells[rooms[room].0] == TAKEN + 1));
        let farthest = (0..dead_ends.len()).max_by_key(|&end| rooms[dead_ends[end]].1)?;
        let boss = Some(dead_ends.swap_remove(farthest))
            .filter(|&boss| rooms[boss].1 > 1 && dead_ends.len() >= specials)?;
        let planned = |cell: usize, kind, distance| PlannedRoom {
            cell: IVec2::new((cell as u32 % width as u32) as i32, (cell as u32 / width as u32) as i32) - 1,
            kind,
            distance,
        };
        let mut plan = Vec::with_capacity(rooms.len() + 1);
        plan.extend(rooms.iter().map(|&(cell, distance)| planned(cell, Kind::Normal, distance)));
        (plan[0].kind, plan[boss].kind) = (Kind::Start, Kind::Boss);
        for special in 0..specials {
            plan[dead_ends.swap_remove(coins.below(dead_ends.len()))].kind = Kind::Special(special as u8);
        }
        if self.settings.has_secret_room {
            let cell = self.secret_cell(self.rooms[boss].0, coins)?;
            let beside = self.rooms.iter().filter(|(room, _)| [1, width].contains(&room.abs_diff(cell)));
            plan.push(planned(cell, Kind::Secret, beside.map(|(_, distance)| distance + 1).min()?));
        }
        Some(plan)
    }

    fn secret_cell(&mut self, boss: usize, coins: &mut Coins) -> Option<usize> {
        self.steps.iter().for_each(|&step| self.cells[boss.wrapping_add_signed(step)] |= TAKEN);
        let worth = |&touches: &u8| if touches < TAKEN { touches.min(3) } else { 0 };
        let best = self.cells.iter().map(worth).max().filter(|&best| best > 0)?;
        let drawn = coins.below(self.cells.iter().filter(|cell| worth(cell) == best).count());
        self.cells.iter().enumerate().filter(|(_, cell)| worth(cell) == best).nth(drawn).map(|(cell, _)| cell)
    }

    fn find(&mut self, count: usize, coins: &mut Coins) -> Option<Plan> {
        let attempts = (EFFORT / count.max(1)).max(SOUNDINGS);
        (0..attempts).find_map(|attempt| {
            // Where dead ends are scarce, rooms that branch more give more of them.
            self.grow(count, if attempt < attempts / 2 { 1 } else { 1 + attempt as u32 % 3 }, coins);
            (self.rooms.len() == count).then(|| self.cast(coins))?
        })
    }

    /// The largest of some floors that were grown until they were full.
    fn fullest(&mut self) -> Option<(usize, Plan)> {
        let mut coins = Coins::new(0);
        let sound = |_| {
            self.grow(usize::MAX, 1, &mut coins);
            Some((self.rooms.len(), self.cast(&mut coins)?))
        };
        (0..SOUNDINGS).filter_map(sound).max_by_key(|(count, _)| *count)
    }
}

impl Planner {
    pub fn new(settings: PlanSettings) -> Result<Self, SettingError> {
        settings.check()?;
        let (mut floor, IVec2 { x: columns, y: rows }) = (Floor::new(&settings, 0), settings.grid_size);
        let cap = if settings.max_rooms == 0 { usize::MAX } else { settings.max_rooms as usize };
        let is_crowded = settings.room_count(settings.random_rooms).min(cap) > (columns * rows / 3) as usize;
        let fullest = is_crowded.then(|| floor.fullest()).flatten();
        let mut prove = |extra| {
            let count = settings.room_count(extra).min(cap);
            match &fullest {
                Some((fits, _)) if count > *fits && settings.max_rooms != 0 => Err(format!(
                    "{count} rooms are too many for a grid of {columns} by {rows}, which takes {fits}; lower max_rooms or raise grid_size"
                )),
                Some(fullest) if count >= fullest.0 => Ok(fullest.clone()),
                _ => {
                    let is_possible =
                        count <= (columns * rows) as usize && count > settings.special_rooms.len() + 2;
                    is_possible.then(|| floor.find(count, &mut Coins::new(0))).flatten().map(|plan| (count, plan)).ok_or_else(|| {
                        let wanted = ["boss"].into_iter().chain(settings.special_rooms.iter().map(String::as_str));
                        let wanted: Vec<_> = wanted.chain(settings.has_secret_room.then_some("secret")).collect();
                        format!(
                            "{count} rooms on a grid of {columns} by {rows} have no place for all of {}; add rooms, raise grid_size, or shorten special_rooms",
                            wanted.join(", ")
                        )
                    })
                }
            }
        };
        let proofs =
            (0..=settings.random_rooms).map(&mut prove).collect::<Result<_, _>>().map_err(SettingError)?;
        Ok(Self { settings, proofs })
    }

    /// The numbers of rooms that a plan can have, without the secret one.
    pub fn counts(&self) -> impl Iterator<Item = usize> {
        self.proofs.iter().map(|(count, _)| *count)
    }

    /// Each level of a run has its own, from the one seed.
    pub(super) fn floor_seed(&self, seed: i64) -> u64 {
        mix(mix(seed as u64) ^ self.settings.level as u64)
    }

    pub fn plan(&self, seed: i64) -> Plan {
        let mut coins = Coins::new(self.floor_seed(seed));
        let (count, proof) = &self.proofs[coins.below(self.proofs.len())];
        Floor::new(&self.settings, *count).find(*count, &mut coins).unwrap_or_else(|| proof.clone())
    }
}
