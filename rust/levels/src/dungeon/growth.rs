//! Growing one floor. Few of its branches depend on a coin, since no processor can foresee those.

use glam::IVec2;
use karst_base::mix;

use super::plan::{Kind, Plan, PlanSettings, PlannedRoom};

/// A floor with more rooms is big.
const SMALL_FLOOR: usize = 16;
/// The rooms that all attempts at one plan may place. It bounds the time, whatever the settings.
const EFFORT: usize = 40_000;
/// Floors that are grown until they are full, to find what fits.
const SOUNDINGS: usize = 32;
const TAKEN: u8 = 0x10;

/// Hashes of a seed and a count. Starting a `Stream` takes about as long as a whole plan.
pub struct Coins(u64);

impl Coins {
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    fn toss(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        mix(self.0)
    }

    pub fn below(&mut self, count: usize) -> usize {
        (((self.toss() >> 32) * count as u64) >> 32) as usize
    }
}

/// Cells, of which there are never as many as `CELLS`.
struct List<const CELLS: usize> {
    cells: [u16; CELLS],
    len: usize,
}

impl<const CELLS: usize> List<CELLS> {
    fn new() -> Self {
        Self { cells: [0; CELLS], len: 0 }
    }

    fn push_if(&mut self, is_wanted: bool, cell: usize) {
        self.cells[self.len % CELLS] = cell as u16;
        self.len += usize::from(is_wanted);
    }

    fn get(&self, index: usize) -> usize {
        usize::from(self.cells[index % CELLS]) % CELLS
    }

    fn take(&mut self, index: usize) -> usize {
        let cell = self.get(index);
        self.len -= 1;
        self.cells[index % CELLS] = self.cells[self.len % CELLS];
        cell
    }
}

/// A floor in the making, on a grid with a border. `CELLS` is a power of two, so that a remainder replaces each check of an index.
pub struct Floor<'a, const CELLS: usize> {
    settings: &'a PlanSettings,
    width: usize,
    /// With the border, and up to a multiple of 8.
    area: usize,
    blank: [u8; CELLS],
    /// For each cell, the rooms that it touches, and `TAKEN` for a room or the border.
    touches: [u8; CELLS],
    distances: [u16; CELLS],
    codes: [u8; CELLS],
    rooms: List<CELLS>,
    queue: List<CELLS>,
    secret: Option<usize>,
}

impl<'a, const CELLS: usize> Floor<'a, CELLS> {
    #[inline]
    pub fn new(settings: &'a PlanSettings) -> Self {
        let [columns, rows] = settings.grid_size.to_array().map(|side| side as usize);
        let (width, mut blank) = (columns + 2, [TAKEN; CELLS]);
        (1..=rows).for_each(|row| blank[row * width + 1..][..columns].fill(0));
        Self {
            settings,
            width,
            area: (width * (rows + 2)).next_multiple_of(8),
            blank,
            touches: blank,
            distances: [0; CELLS],
            codes: [0; CELLS],
            rooms: List::new(),
            queue: List::new(),
            secret: None,
        }
    }

    fn neighbours(&self, cell: usize) -> [usize; 4] {
        [cell.wrapping_sub(self.width), cell + 1, cell + self.width, cell.wrapping_sub(1)]
            .map(|cell| cell % CELLS)
    }

    fn add(&mut self, cell: usize, distance: u16) {
        self.queue.push_if(true, cell);
        self.rooms.push_if(true, cell);
        self.distances[cell] = distance;
        self.touches[cell] += TAKEN;
        self.neighbours(cell).into_iter().for_each(|neighbour| self.touches[neighbour] += 1);
    }

    /// Breadth first, until it has `count` rooms or is full. A room is skipped if `tosses` coins all come up tails.
    fn grow(&mut self, count: usize, tosses: u32, coins: &mut Coins) {
        let start = (self.settings.start_cell + 1).as_usizevec2();
        let start = (start.y * self.width + start.x) % CELLS;
        (self.touches, self.rooms.len, self.queue.len) = (self.blank, 0, 0);
        self.add(start, 0);
        let (mut next, mut space) = (0, 1);
        while self.rooms.len < count {
            if next == self.queue.len {
                // All coins have lost. Each room gets another turn, the start first.
                if std::mem::take(&mut space) == 0 {
                    return;
                }
                (self.queue.cells, self.queue.len, next) = (self.rooms.cells, self.rooms.len, 0);
            }
            let (cell, bits) = (self.queue.get(next), coins.toss() as u32);
            next += 1;
            // No two of them touch, so taking one leaves the others free.
            let neighbours = self.neighbours(cell);
            let free =
                (0..4).fold(0, |free, side| free | u32::from(self.touches[neighbours[side]] == 1) << side);
            let heads =
                (0..3).fold(0, |heads, toss| heads | if toss < tosses { bits >> (4 * toss) } else { 0 });
            let first_side = bits >> 30;
            let mut won = (((free & heads) * 0x11) >> first_side) & 0xf;
            space |= free;
            while won != 0 && self.rooms.len < count {
                self.add(
                    neighbours[(won.trailing_zeros() + first_side) as usize % 4],
                    self.distances[cell] + 1,
                );
                self.queue.push_if(count > SMALL_FLOOR && self.rooms.len.is_multiple_of(8), start);
                won &= won - 1;
            }
        }
    }

    /// Gives each room its kind, if there is a place for all.
    fn cast(&mut self, coins: &mut Coins) -> bool {
        let Self { queue: dead_ends, rooms, touches, distances, codes, .. } = self;
        dead_ends.len = 0;
        let mut farthest = 0;
        for cell in (1..rooms.len).map(|room| rooms.get(room)) {
            let is_end = touches[cell] == TAKEN + 1;
            farthest =
                farthest.max(usize::from(is_end) * (usize::from(distances[cell]) * CELLS + dead_ends.len));
            dead_ends.push_if(is_end, cell);
        }
        if farthest / CELLS < 2 || dead_ends.len <= self.settings.special_rooms.len() {
            return false;
        }
        let boss = dead_ends.take(farthest % CELLS);
        *codes = touches.map(|touches| touches / TAKEN * Kind::Normal.code());
        (codes[rooms.get(0)], codes[boss]) = (Kind::Start.code(), Kind::Boss.code());
        for special in 0..self.settings.special_rooms.len() {
            codes[dead_ends.take(coins.below(dead_ends.len))] = Kind::Special(special as u8).code();
        }
        if self.settings.has_secret_room {
            self.secret = self.secret_cell(boss, coins);
            self.secret.iter().for_each(|&cell| self.codes[cell] = Kind::Secret.code());
        }
        self.secret.is_some() == self.settings.has_secret_room
    }

    /// It looks at eight cells at a time.
    fn secret_cell(&mut self, boss: usize, coins: &mut Coins) -> Option<usize> {
        const ONES: u64 = u64::MAX / 0xff;
        self.neighbours(boss).into_iter().for_each(|neighbour| self.touches[neighbour] |= TAKEN);
        let words =
            self.touches[..self.area].as_chunks::<8>().0.iter().map(|bytes| u64::from_le_bytes(*bytes));
        // A 1 in each byte that is not taken and touches enough.
        let fitting = |word: u64, least: u64| (word + (8 - least) * ONES) >> 3 & !(word >> 4) & ONES;
        let sum = |bytes: u64| (bytes.wrapping_mul(ONES) >> 56) as usize;
        let count = |least| (least, words.clone().map(|word| sum(fitting(word, least))).sum::<usize>());
        let (least, count) = [3, 2, 1].into_iter().map(count).find(|(_, count)| *count > 0)?;
        let (drawn, mut before, mut cell) = (coins.below(count), 0, 0);
        // The cell is the number of those up to which no more than `drawn` fit.
        for word in words {
            let (bytes, left) = (fitting(word, least), (drawn + 1).saturating_sub(before).min(9) as u64);
            cell += sum(!(bytes.wrapping_mul(ONES) + (16 - left) * ONES) >> 4 & ONES);
            before += sum(bytes);
        }
        Some(cell % CELLS)
    }

    #[inline]
    pub fn find(&mut self, count: usize, coins: &mut Coins) -> bool {
        let is_within = |attempt: usize, share: usize| {
            attempt * share < SOUNDINGS || attempt * share * count.max(1) < EFFORT
        };
        (0..).take_while(|attempt| is_within(*attempt, 1)).any(|attempt| {
            // Where dead ends are scarce, rooms that branch more give more of them.
            self.grow(count, if is_within(attempt, 2) { 1 } else { 1 + attempt as u32 % 3 }, coins);
            self.rooms.len == count && self.cast(coins)
        })
    }

    /// The largest of some floors that were grown until they were full.
    pub fn fullest(&mut self) -> Option<(usize, Plan)> {
        let mut coins = Coins::new(0);
        let sound = |_| {
            self.grow(usize::MAX, 1, &mut coins);
            self.cast(&mut coins).then(|| (self.rooms.len, self.plan()))
        };
        (0..SOUNDINGS).filter_map(sound).max_by_key(|(count, _)| *count)
    }

    pub fn plan(&self) -> Plan {
        let planned = |cell: usize, distance: u16| PlannedRoom {
            cell: IVec2::new((cell % self.width) as i32, (cell / self.width) as i32) - 1,
            kind: Kind::of_code(self.codes[cell]),
            distance: distance.into(),
        };
        let secret = self.secret.map(|secret| {
            let is_room = |cell: &usize| self.codes[*cell] != 0 && self.blank[*cell] == 0;
            let beside = self.neighbours(secret).into_iter().filter(is_room);
            planned(secret, beside.map(|cell| self.distances[cell]).min().unwrap_or(0) + 1)
        });
        let rooms = (0..self.rooms.len).map(|room| self.rooms.get(room));
        rooms.map(|cell| planned(cell, self.distances[cell])).chain(secret).collect()
    }

    pub fn write(&self, cells: &mut [u8]) {
        let rows = self.codes[self.width + 1..].chunks(self.width);
        cells
            .chunks_exact_mut(self.width - 2)
            .zip(rows)
            .for_each(|(to, from)| to.copy_from_slice(&from[..to.len()]));
    }
}
