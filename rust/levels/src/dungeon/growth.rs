//! Grows one floor plan. The inner loops avoid branching on random bits, since a processor cannot predict
//! those.

use glam::IVec2;
use karst_base::mix;

use super::plan::{FloorPlan, PlanSettings, PlannedRoom, RoomKind};

/// In a plan with more rooms than this, the start room is queued again from time to time.
const REQUEUE_START_ABOVE: usize = 16;
/// All attempts at one plan together place about this many rooms at most. That bounds the time for any
/// settings.
const ROOM_BUDGET: usize = 40_000;
/// This many attempts are always made, even if they exceed the budget.
const MIN_ATTEMPTS: usize = 32;
/// This bit of `PlanBuilder::touches` marks a room or the border. The bits below it count adjacent rooms.
const OCCUPIED: u8 = 0x10;

/// A generator that hashes a counter. It replaces `Stream` here, since seeding one of those takes about as
/// long as growing a whole plan.
pub struct HashRng(u64);

impl HashRng {
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    fn next_u64(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        mix(self.0)
    }

    pub fn below(&mut self, count: usize) -> usize {
        (((self.next_u64() >> 32) * count as u64) >> 32) as usize
    }
}

/// A list of cell indices on the stack. It always holds fewer than `CELLS` of them.
struct CellList<const CELLS: usize> {
    cells: [u16; CELLS],
    len: usize,
}

impl<const CELLS: usize> CellList<CELLS> {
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

    fn swap_remove(&mut self, index: usize) -> usize {
        let cell = self.get(index);
        self.len -= 1;
        self.cells[index % CELLS] = self.cells[self.len % CELLS];
        cell
    }
}

/// The working state of one plan, on a grid with a border of one cell. `CELLS` is a power of two, so that a
/// cheap remainder replaces each bounds check.
pub struct PlanBuilder<'a, const CELLS: usize> {
    settings: &'a PlanSettings,
    width: usize,
    /// The number of cells including the border, rounded up to a multiple of 8.
    area: usize,
    /// The value of `touches` before any room is placed.
    blank: [u8; CELLS],
    /// For each cell, the number of adjacent rooms, plus `OCCUPIED` for a room or the border.
    touches: [u8; CELLS],
    distances: [u16; CELLS],
    /// For each cell, the [`RoomKind::code`] of its room.
    codes: [u8; CELLS],
    rooms: CellList<CELLS>,
    queue: CellList<CELLS>,
    secret: Option<usize>,
}

impl<'a, const CELLS: usize> PlanBuilder<'a, CELLS> {
    #[inline]
    pub fn new(settings: &'a PlanSettings) -> Self {
        let [columns, rows] = settings.grid_size.to_array().map(|side| side as usize);
        let width = columns + 2;
        let mut blank = [OCCUPIED; CELLS];
        for row in 1..=rows {
            blank[row * width + 1..][..columns].fill(0);
        }
        Self {
            settings,
            width,
            area: (width * (rows + 2)).next_multiple_of(8),
            blank,
            touches: blank,
            distances: [0; CELLS],
            codes: [0; CELLS],
            rooms: CellList::new(),
            queue: CellList::new(),
            secret: None,
        }
    }

    fn neighbours(&self, cell: usize) -> [usize; 4] {
        [cell.wrapping_sub(self.width), cell + 1, cell + self.width, cell.wrapping_sub(1)]
            .map(|cell| cell % CELLS)
    }

    fn add_room(&mut self, cell: usize, distance: u16) {
        self.queue.push_if(true, cell);
        self.rooms.push_if(true, cell);
        self.distances[cell] = distance;
        self.touches[cell] += OCCUPIED;
        for neighbour in self.neighbours(cell) {
            self.touches[neighbour] += 1;
        }
    }

    /// Adds rooms breadth first, until there are `count` or no more fit. A free neighbour is skipped if all
    /// of `tosses` coin tosses for it come up tails.
    fn grow(&mut self, count: usize, tosses: u32, random: &mut HashRng) {
        let start = (self.settings.start_cell + 1).as_usizevec2();
        let start = (start.y * self.width + start.x) % CELLS;
        self.touches = self.blank;
        self.rooms.len = 0;
        self.queue.len = 0;
        self.add_room(start, 0);
        let mut next = 0;
        let mut seen_free = 1;
        while self.rooms.len < count {
            if next == self.queue.len {
                // The queue has run dry. If any cell was still free, every room is queued again, the start
                // first.
                if std::mem::take(&mut seen_free) == 0 {
                    return;
                }
                self.queue.cells = self.rooms.cells;
                self.queue.len = self.rooms.len;
                next = 0;
            }
            let cell = self.queue.get(next);
            let bits = random.next_u64() as u32;
            next += 1;
            // No two neighbours of a cell touch each other, so taking one leaves the others free.
            let neighbours = self.neighbours(cell);
            let free =
                (0..4).fold(0, |free, side| free | u32::from(self.touches[neighbours[side]] == 1) << side);
            let heads =
                (0..3).fold(0, |heads, toss| heads | if toss < tosses { bits >> (4 * toss) } else { 0 });
            let first_side = bits >> 30;
            let mut accepted = (((free & heads) * 0x11) >> first_side) & 0xf;
            seen_free |= free;
            while accepted != 0 && self.rooms.len < count {
                self.add_room(
                    neighbours[(accepted.trailing_zeros() + first_side) as usize % 4],
                    self.distances[cell] + 1,
                );
                self.queue.push_if(count > REQUEUE_START_ABOVE && self.rooms.len.is_multiple_of(8), start);
                accepted &= accepted - 1;
            }
        }
    }

    /// Assigns a kind to each room. Returns false if the boss, a special room or the secret room has no
    /// place.
    fn assign_kinds(&mut self, random: &mut HashRng) -> bool {
        let Self { queue: dead_ends, rooms, touches, distances, codes, .. } = self;
        dead_ends.len = 0;
        let mut farthest = 0;
        for cell in (1..rooms.len).map(|room| rooms.get(room)) {
            let is_end = touches[cell] == OCCUPIED + 1;
            farthest =
                farthest.max(usize::from(is_end) * (usize::from(distances[cell]) * CELLS + dead_ends.len));
            dead_ends.push_if(is_end, cell);
        }
        if farthest / CELLS < 2 || dead_ends.len <= self.settings.special_rooms.len() {
            return false;
        }
        let boss = dead_ends.swap_remove(farthest % CELLS);
        *codes = touches.map(|touches| touches / OCCUPIED * RoomKind::Normal.code());
        codes[rooms.get(0)] = RoomKind::Start.code();
        codes[boss] = RoomKind::Boss.code();
        for special in 0..self.settings.special_rooms.len() {
            codes[dead_ends.swap_remove(random.below(dead_ends.len))] =
                RoomKind::Special(special as u8).code();
        }
        if self.settings.has_secret_room {
            self.secret = self.secret_cell(boss, random);
            if let Some(cell) = self.secret {
                self.codes[cell] = RoomKind::Secret.code();
            }
        }
        self.secret.is_some() == self.settings.has_secret_room
    }

    /// Picks an empty cell that touches as many rooms as possible, counting up to three, and does not touch
    /// the boss. Each `u64` holds eight cells, which are tested at once.
    fn secret_cell(&mut self, boss: usize, random: &mut HashRng) -> Option<usize> {
        const ONES: u64 = u64::MAX / 0xff;
        for neighbour in self.neighbours(boss) {
            self.touches[neighbour] |= OCCUPIED;
        }
        let words =
            self.touches[..self.area].as_chunks::<8>().0.iter().map(|bytes| u64::from_le_bytes(*bytes));
        // The result has a 1 in each byte whose cell is empty and touches at least `min` rooms.
        let candidates = |word: u64, min: u64| (word + (8 - min) * ONES) >> 3 & !(word >> 4) & ONES;
        let sum = |bytes: u64| (bytes.wrapping_mul(ONES) >> 56) as usize;
        let count = |min| (min, words.clone().map(|word| sum(candidates(word, min))).sum::<usize>());
        let (min, count) = [3, 2, 1].into_iter().map(count).find(|(_, count)| *count > 0)?;
        let drawn = random.below(count);
        let mut before = 0;
        let mut cell = 0;
        // The chosen cell's index is the number of cells whose running count of candidates is at most
        // `drawn`.
        for word in words {
            let bytes = candidates(word, min);
            let left = (drawn + 1).saturating_sub(before).min(9) as u64;
            cell += sum(!(bytes.wrapping_mul(ONES) + (16 - left) * ONES) >> 4 & ONES);
            before += sum(bytes);
        }
        Some(cell % CELLS)
    }

    /// Grows plans of `count` rooms until one has a place for every kind. Returns false if the budget runs
    /// out.
    #[inline]
    pub fn try_build(&mut self, count: usize, random: &mut HashRng) -> bool {
        let is_within_budget = |attempt: usize, divisor: usize| {
            attempt * divisor < MIN_ATTEMPTS || attempt * divisor * count.max(1) < ROOM_BUDGET
        };
        (0..).take_while(|attempt| is_within_budget(*attempt, 1)).any(|attempt| {
            // After half the budget, rooms branch more often, which gives more dead ends.
            self.grow(count, if is_within_budget(attempt, 2) { 1 } else { 1 + attempt as u32 % 3 }, random);
            self.rooms.len == count && self.assign_kinds(random)
        })
    }

    /// Grows several plans until no more rooms fit, and returns the largest with its number of rooms.
    pub fn fullest(&mut self) -> Option<(usize, FloorPlan)> {
        let mut random = HashRng::new(0);
        let grow_until_full = |_| {
            self.grow(usize::MAX, 1, &mut random);
            self.assign_kinds(&mut random).then(|| (self.rooms.len, self.plan()))
        };
        (0..MIN_ATTEMPTS).filter_map(grow_until_full).max_by_key(|(count, _)| *count)
    }

    pub fn plan(&self) -> FloorPlan {
        let planned = |cell: usize, distance: u16| PlannedRoom {
            cell: IVec2::new((cell % self.width) as i32, (cell / self.width) as i32) - 1,
            kind: RoomKind::from_code(self.codes[cell]),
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

    /// Writes the [`RoomKind::code`] of each cell, row by row and without the border.
    pub fn write_codes(&self, cells: &mut [u8]) {
        let rows = self.codes[self.width + 1..].chunks(self.width);
        for (to, from) in cells.chunks_exact_mut(self.width - 2).zip(rows) {
            to.copy_from_slice(&from[..to.len()]);
        }
    }
}
