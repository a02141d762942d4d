//! A table of every jump and fall that is worth trying, with the tiles that each one sweeps. The table is
//! computed once for a character, so that the search can test a flight with a few bit masks.

use glam::IVec2;

use super::collision::WINDOW_CENTER;
use super::flight::{Flight, Moves};

/// A fall is steered for this many rows, and goes straight down from there.
pub(super) const STEERED_ROWS: i32 = 6;
const MAX_COLUMNS: i32 = WINDOW_CENTER - 2;
/// Steering may be this many seconds early or late without the body touching anything.
const STEERING_TOLERANCE: f32 = 0.025;
/// The feet must clear a ledge by this many tiles.
const CLEARANCE: f32 = 0.05;
/// A one-way platform still catches feet that are this far below its top.
const PLATFORM_CATCH_DEPTH: f32 = 0.1;
/// The moment at which steering turns is sampled in at most this many steps.
const MAX_TURN_SAMPLES: f32 = 16.0;
const EPSILON: f32 = 1e-3;

/// What the body must be resting on to start an arc.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Footing {
    Any,
    Ground,
    Ladder,
}

pub(super) struct FlightArc {
    pub flight: Flight,
    pub footing: Footing,
    /// The offset of the solid tile that ends the rise, if the arc relies on one.
    pub ceiling: Option<IVec2>,
    /// The travel time from the middle of the start tile to the middle of the end tile.
    pub time: f32,
    /// Two masks for each row, from the table's first: the tiles that must be free, and the tiles that must
    /// not be one-way platforms.
    pub swept: Vec<[u64; 2]>,
}

pub(super) struct ArcTable {
    /// The highest row that the head or a ceiling can be in.
    pub first_row: i32,
    /// The arcs by the row and the window bit in which they end. Each list is sorted with the quickest first.
    pub ending_at: Vec<[Vec<FlightArc>; 64]>,
    /// For each row, a mask of the bits in which any arc ends.
    pub ends: Vec<u64>,
}

impl FlightArc {
    /// Returns whether this arc is possible wherever `other` is.
    fn dominates(&self, other: &Self) -> bool {
        (self.footing == Footing::Any || self.footing == other.footing)
            && self.ceiling.is_none_or(|ceiling| Some(ceiling) == other.ceiling)
            && self
                .swept
                .iter()
                .zip(&other.swept)
                .all(|(own, more)| own[0] & !more[0] | own[1] & !more[1] == 0)
    }
}

impl ArcTable {
    pub fn new(moves: &Moves) -> Self {
        let first_row = -((moves.jump_height + moves.height()).ceil() as i32);
        let ending_in = |row| {
            std::array::from_fn(|bit| {
                let mut all = arcs_to(moves, IVec2::new(bit as i32 - WINDOW_CENTER, row), first_row);
                let breadth =
                    |arc: &FlightArc| arc.swept.iter().map(|masks| masks[0].count_ones()).sum::<u32>();
                all.sort_by(|a, b| a.time.total_cmp(&b.time).then(breadth(a).cmp(&breadth(b))));
                all.into_iter().fold(Vec::<FlightArc>::new(), |mut kept, arc| {
                    if !kept.iter().any(|quicker| quicker.dominates(&arc)) {
                        kept.push(arc);
                    }
                    kept
                })
            })
        };
        let ending_at: Vec<[_; 64]> = (first_row..=STEERED_ROWS).map(ending_in).collect();
        let bits =
            |row: &[Vec<FlightArc>; 64]| (0..64).map(|bit| u64::from(!row[bit].is_empty()) << bit).sum();
        Self { first_row, ends: ending_at.iter().map(bits).collect(), ending_at }
    }

    /// Iterates over the arcs, each with the offset of its end tile.
    pub fn all(&self) -> impl Iterator<Item = (IVec2, &FlightArc)> {
        (self.first_row..).zip(&self.ending_at).flat_map(|(y, row)| {
            (-WINDOW_CENTER..)
                .zip(row)
                .flat_map(move |(x, arcs)| arcs.iter().map(move |arc| (IVec2::new(x, y), arc)))
        })
    }
}

fn arcs_to(moves: &Moves, target: IVec2, first_row: i32) -> Vec<FlightArc> {
    let mut all = Vec::new();
    let end = target.as_vec2();
    let speed = moves.air_speed();
    if target.x.abs() > MAX_COLUMNS || target == IVec2::ZERO {
        return all;
    }
    // The body may land this far from a tile's middle. Half of it is then on the tile, even if it steers
    // late.
    let landing = (0.5 + moves.body_size.x / 2.0 - 2.0 * STEERING_TOLERANCE * speed).clamp(0.0, 0.5);
    // A launch is whether it jumps, where it starts, where it steers first, and its footing. A jump may start
    // at the edge of a tile, or go around an overhang.
    let mut launches = vec![(true, 0.0, 0.0, Footing::Any), (false, 0.0, 0.0, Footing::Ladder)];
    for side in [-1.0, 1.0] {
        launches.extend([
            (true, 0.5 * side, 0.5 * side, Footing::Ground),
            (true, 0.5 * side, side, Footing::Ground),
            (false, (0.52 + moves.body_size.x / 2.0) * side, side, Footing::Ground),
        ]);
    }
    for (is_jump, start, via, footing) in launches {
        let ceilings = (moves.body_rows()..).map(|rows| (rows as f32 - moves.height(), Some(-rows)));
        let ceilings = ceilings.take_while(|(top, _)| is_jump && *top < moves.jump_height);
        for (top, ceiling) in ceilings.chain([(if is_jump { moves.jump_height } else { 0.0 }, None)]) {
            let flight = Flight { is_jump, top, start, via, turn: 0.0, end: end.x };
            let airborne = flight.time_down_at(moves, end.y);
            // A fall that continues below the table must be in the middle of its column.
            let allowed = if target.y == STEERED_ROWS { 0.0 } else { landing } + EPSILON;
            if end.y + top < CLEARANCE || (end.x - start).abs() > speed * airborne + allowed {
                continue;
            }
            let latest = (airborne - ((end.x - via).abs() - allowed).max(0.0) / speed).max(0.0);
            let turns = (latest / STEERING_TOLERANCE).ceil().clamp(1.0, MAX_TURN_SAMPLES);
            for turn in 0..=turns as i32 {
                let flight = Flight { turn: (latest - EPSILON).max(0.0) * turn as f32 / turns, ..flight };
                let shortfall = (flight.x_at(speed, airborne) - end.x).abs();
                let column = flight.x_at(speed, moves.time_to_rise(top)).round() as i32;
                if shortfall <= allowed {
                    all.push(FlightArc {
                        flight,
                        footing,
                        ceiling: ceiling.map(|row| IVec2::new(column, row)),
                        time: airborne + (start.abs() + shortfall) / moves.walk_speed,
                        swept: sweep(moves, &flight, first_row, target.y),
                    });
                }
            }
        }
    }
    all
}

fn sweep(moves: &Moves, flight: &Flight, first_row: i32, last_row: i32) -> Vec<[u64; 2]> {
    let speed = moves.air_speed();
    let half_width = moves.body_size.x / 2.0;
    let top = flight.top;
    let columns = |from: f32, to: f32| {
        let from = from - STEERING_TOLERANCE;
        let to = to + STEERING_TOLERANCE;
        let [a, b, c] = [from, flight.turn.max(from).min(to), to].map(|time| flight.x_at(speed, time));
        let bit = |x: f32| x.round() as i32 + WINDOW_CENTER;
        u64::MAX << bit(a.min(b).min(c) - half_width) & u64::MAX >> (63 - bit(a.max(b).max(c) + half_width))
    };
    let masks = |row: i32| {
        // The body overlaps this row while its feet are between these two heights.
        let highest = (row as f32 - 1.0 + EPSILON).max(-top);
        let lowest = row as f32 + moves.height() - EPSILON;
        let up_from = lowest.min(0.0);
        let down_to = lowest.min(last_row as f32);
        let mut free = 0;
        if highest <= up_from {
            free |= columns(moves.time_to_rise(-up_from), moves.time_to_rise(-highest));
        }
        if highest <= down_to {
            free |= columns(flight.time_down_at(moves, highest), flight.time_down_at(moves, down_to));
        }
        let surface = row as f32 - 1.0;
        let passing = flight.time_down_at(moves, row as f32 - 1.0);
        [
            free,
            if surface >= -top - CLEARANCE && row <= last_row {
                columns(passing, flight.time_down_at(moves, surface + PLATFORM_CATCH_DEPTH))
            } else {
                0
            },
        ]
    };
    (first_row..=last_row.max(0)).map(masks).collect()
}
