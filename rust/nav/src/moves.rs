//! The 26 moves, what they cost, and which of them are worth trying after another.
//!
//! A move is numbered like the cell it leads to in a 3×3×3 neighbourhood, so one 27-bit mask can
//! hold either cells or moves.

use std::sync::LazyLock;

use glam::IVec3;

pub type Move = usize;

/// The middle of a neighbourhood: the "move" that led to the start.
pub const STAY: Move = 13;

/// Costs are whole numbers, so that paths with the same moves tie exactly.
pub const STRAIGHT: u64 = 1 << 32;
const FACE_DIAGONAL: u64 = 6_074_001_000;
const SPACE_DIAGONAL: u64 = 7_439_101_574;

macro_rules! for_each_move {
    ($zero:expr, |$index:ident| $value:expr) => {{
        let mut table = [$zero; 27];
        let mut $index = 0;
        while $index < 27 {
            table[$index] = $value;
            $index += 1;
        }
        table
    }};
}

pub const STEPS: [IVec3; 27] =
    for_each_move!(IVec3::ZERO, |at| IVec3::new(at as i32 % 3 - 1, at as i32 / 3 % 3 - 1, at as i32 / 9 - 1));

pub const COSTS: [u64; 27] = for_each_move!(0, |at| {
    let IVec3 { x, y, z } = STEPS[at];
    [0, STRAIGHT, FACE_DIAGONAL, SPACE_DIAGONAL][(x * x + y * y + z * z) as usize]
});

/// The cells that a move from the middle needs free.
pub const SWEPT: [u32; 27] = for_each_move!(0, |at| box_between(IVec3::ZERO, STEPS[at]));

pub const fn box_between(from: IVec3, to: IVec3) -> u32 {
    let mut mask = 0;
    let mut corner = 0;
    while corner < 8 {
        let x = if corner & 1 == 0 { from.x } else { to.x };
        let y = if corner & 2 == 0 { from.y } else { to.y };
        let z = if corner & 4 == 0 { from.z } else { to.z };
        mask |= 1 << (x + 3 * y + 9 * z + STAY as i32);
        corner += 1;
    }
    mask
}

/// The moves along one axis only.
pub const STRAIGHT_MOVES: u32 = 1 << 4 | 1 << 10 | 1 << 12 | 1 << 14 | 1 << 16 | 1 << 22;

/// What a move along one, two and three axes costs.
pub const LENGTHS: [u64; 3] = [STRAIGHT, FACE_DIAGONAL, SPACE_DIAGONAL];

/// Returns the move for a step of at most one cell along each axis.
#[inline(always)]
pub fn move_of(step: IVec3) -> Move {
    (step.x + 3 * step.y + 9 * step.z + STAY as i32) as Move
}

/// The cost between two cells with nothing in the way.
#[inline(always)]
pub fn octile(from: IVec3, to: IVec3) -> u64 {
    octile_with(LENGTHS, from, to)
}

#[inline(always)]
pub fn octile_with([one, two, three]: [u64; 3], from: IVec3, to: IVec3) -> u64 {
    let apart = (to - from).abs();
    let most = apart.max_element();
    let least = apart.min_element();
    let middle = apart.element_sum() - most - least;
    most as u64 * one + middle as u64 * (two - one) + least as u64 * (three - two)
}

#[inline(always)]
pub fn moves_in(mut mask: u32) -> impl Iterator<Item = Move> {
    std::iter::from_fn(move || {
        let lowest = mask.trailing_zeros();
        mask &= mask.wrapping_sub(1);
        (lowest < 27).then_some(lowest as Move)
    })
}

/// The moves that cut no corner, given the solid cells around.
#[inline(always)]
pub fn legal_moves(solid: u32) -> u32 {
    const MIDDLE_X: u32 = 0b010_010_010_010_010_010_010_010_010;
    const MIDDLE_Y: u32 = 0b000_111_000_000_111_000_000_111_000;
    const MIDDLE_Z: u32 = 0b000_000_000_111_111_111_000_000_000;
    // A solid cell also blocks the moves that go further out along any axis on which it is central.
    let spread =
        |mask: u32, middle: u32, stride: u32| mask | (mask & middle) << stride | (mask & middle) >> stride;
    let blocked = spread(spread(spread(solid, MIDDLE_X, 1), MIDDLE_Y, 3), MIDDLE_Z, 9);
    !blocked & ((1 << 27) - 1) & !(1 << STAY)
}

/// For each pair of moves through the middle, the sets of free cells that allow a better way round.
///
/// Better means shorter, or as short and ending in a move that sorts earlier by (cost, number),
/// which puts diagonals first. So of the optimal ways into a cell, the one with the earliest last
/// move is never pruned, whichever optimal way led to the cell before it.
static DETOURS: LazyLock<[[Vec<u32>; 27]; 27]> =
    LazyLock::new(|| std::array::from_fn(|arrival| std::array::from_fn(|next| detours(arrival, next))));

fn detours(arrival: Move, next: Move) -> Vec<u32> {
    let from = -STEPS[arrival];
    let to = STEPS[next];
    let direct = (COSTS[arrival] + COSTS[next], COSTS[next], next);
    let mut found = if from == to { vec![0] } else { Vec::new() };
    let mut walks = vec![(from, 0, 0)];
    while let Some((at, cost, cells)) = walks.pop() {
        for step in moves_in(legal_moves(0)) {
            let reached = at + STEPS[step];
            let cost = cost + COSTS[step];
            if reached.abs().max_element() > 1 || cost + octile(reached, to) > direct.0 {
                continue;
            }
            let cells = cells | box_between(at, reached);
            if reached != to {
                walks.push((reached, cost, cells));
            } else if (cost, COSTS[step], step) < direct {
                found.push(cells);
            }
        }
    }
    // Cells that the two moves themselves need are free anyway.
    found.iter_mut().for_each(|cells| *cells &= !(SWEPT[26 - arrival] | SWEPT[next]));
    found.sort_by_key(|cells| cells.count_ones());
    let mut minimal: Vec<u32> = Vec::new();
    for cells in found {
        if minimal.iter().all(|smaller| smaller & !cells != 0) {
            minimal.push(cells);
        }
    }
    minimal
}

fn derive_successors(arrival: Move, solid: u32) -> u32 {
    let detours = &DETOURS[arrival];
    let needed = |&next: &Move| detours[next].iter().all(|cells| cells & solid != 0);
    moves_in(legal_moves(solid)).filter(needed).fold(0, |mask, next| mask | 1 << next)
}

/// The moves that survive JPS's pruning, cached for recent neighbourhoods.
pub struct Successors {
    natural: [u32; 27],
    recent: Box<[(u32, u32)]>,
}

impl Default for Successors {
    fn default() -> Self {
        let natural = std::array::from_fn(|arrival| derive_successors(arrival, 0));
        Self { natural, recent: vec![(0, 0); 1 << Self::RECENT_BITS].into() }
    }
}

impl Successors {
    const RECENT_BITS: u32 = 15;

    pub fn memory_bytes(&self) -> usize {
        size_of_val(&*self.recent)
    }

    /// Returns the successors in open space. Any other successor is a forced neighbour.
    #[inline(always)]
    pub fn natural(&self, arrival: Move) -> u32 {
        self.natural[arrival]
    }

    #[inline(always)]
    pub fn get(&mut self, arrival: Move, solid: u32) -> u32 {
        if solid == 0 {
            return self.natural[arrival];
        }
        let key = solid << 5 | arrival as u32;
        let slot = &mut self.recent[(key.wrapping_mul(0x9E37_79B1) >> (32 - Self::RECENT_BITS)) as usize];
        if slot.0 != key {
            *slot = (key, derive_successors(arrival, solid));
        }
        slot.1
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn costs_are_the_roots_rounded() {
        let rounded = |square: f64| (square.sqrt() * STRAIGHT as f64).round() as u64;
        assert_eq!([FACE_DIAGONAL, SPACE_DIAGONAL], [rounded(2.0), rounded(3.0)]);
    }

    #[test]
    fn natural_successors_are_a_move_and_its_parts() {
        let successors = Successors::default();
        for arrival in moves_in(legal_moves(0)) {
            assert_eq!(successors.natural(arrival), SWEPT[arrival] & !(1 << STAY));
        }
        assert_eq!(successors.natural(STAY).count_ones(), 26);
    }

    #[test]
    fn passing_the_end_of_a_wall_forces_the_turn_round_it() {
        let number = |x, y, z| STEPS.iter().position(|&step| step == IVec3::new(x, y, z)).unwrap();
        let floor_and_ceiling =
            (0..27).filter(|&cell| STEPS[cell].y != 0).fold(0, |mask, cell| mask | 1 << cell);
        let next = Successors::default().get(number(1, 0, 0), floor_and_ceiling | 1 << number(-1, 0, 1));
        assert_eq!(moves_in(next).collect::<Vec<_>>(), [number(1, 0, 0), number(0, 0, 1), number(1, 0, 1)]);
    }

    proptest! {
        #[test]
        fn a_move_is_legal_when_its_whole_box_is_free(a: u32, b: u32) {
            let solid = (a & b) >> 5 & !(1 << STAY);
            for next in (0..27).filter(|&next| next != STAY) {
                prop_assert_eq!(legal_moves(solid) >> next & 1 == 1, SWEPT[next] & solid == 0);
            }
        }
    }
}
