//! Every flight that is worth trying, with the tiles that it sweeps. They are worked out once for a character, so
//! that the search tests a flight with a few masks.

use glam::IVec2;

use super::flight::{Flight, Moves};
use super::terrain::MIDDLE;

/// Below this many rows, a fall goes straight down.
pub(super) const DEPTH: i32 = 6;
const MOST_COLUMNS: i32 = MIDDLE - 2;
/// Steering may be this many seconds early or late, and the body still touches nothing.
const LEEWAY: f32 = 0.025;
/// By how much feet must clear a ledge.
const CLEARANCE: f32 = 0.05;
/// A platform still catches feet that are this far below its top.
const CATCH: f32 = 0.1;
const MOST_TURNS: f32 = 16.0;
const TOUCH: f32 = 1e-3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Footing {
    Any,
    Ground,
    Ladder,
}

pub(super) struct Arc {
    pub flight: Flight,
    pub footing: Footing,
    /// The solid tile that stops its rise.
    pub ceiling: Option<IVec2>,
    /// From the middle of one tile to that of the other.
    pub time: f32,
    /// From the table's first row on: the tiles that must be free, and those that must not be platforms.
    pub swept: Vec<[u64; 2]>,
}

pub(super) struct Arcs {
    /// The highest that a head or a ceiling can be in.
    pub first_row: i32,
    /// By the row from `first_row` and the bit of a window in which they end, the quickest first.
    pub ending_at: Vec<[Vec<Arc>; 64]>,
    /// For each row, the bits that have any.
    pub ends: Vec<u64>,
}

impl Arc {
    fn makes_needless(&self, other: &Self) -> bool {
        (self.footing == Footing::Any || self.footing == other.footing)
            && self.ceiling.is_none_or(|ceiling| Some(ceiling) == other.ceiling)
            && self
                .swept
                .iter()
                .zip(&other.swept)
                .all(|(own, more)| own[0] & !more[0] | own[1] & !more[1] == 0)
    }
}

impl Arcs {
    pub fn new(moves: &Moves) -> Self {
        let first_row = -((moves.jump_height + moves.height()).ceil() as i32);
        let ending_in = |row| {
            std::array::from_fn(|bit| {
                let mut all = arcs_to(moves, IVec2::new(bit as i32 - MIDDLE, row), first_row);
                let breadth = |arc: &Arc| arc.swept.iter().map(|masks| masks[0].count_ones()).sum::<u32>();
                all.sort_by(|a, b| a.time.total_cmp(&b.time).then(breadth(a).cmp(&breadth(b))));
                all.into_iter().fold(Vec::<Arc>::new(), |mut kept, arc| {
                    if !kept.iter().any(|quicker| quicker.makes_needless(&arc)) {
                        kept.push(arc);
                    }
                    kept
                })
            })
        };
        let ending_at: Vec<[_; 64]> = (first_row..=DEPTH).map(ending_in).collect();
        let bits = |row: &[Vec<Arc>; 64]| (0..64).map(|bit| u64::from(!row[bit].is_empty()) << bit).sum();
        Self { first_row, ends: ending_at.iter().map(bits).collect(), ending_at }
    }

    /// With where each ends.
    pub fn all(&self) -> impl Iterator<Item = (IVec2, &Arc)> {
        (self.first_row..).zip(&self.ending_at).flat_map(|(y, row)| {
            (-MIDDLE..)
                .zip(row)
                .flat_map(move |(x, arcs)| arcs.iter().map(move |arc| (IVec2::new(x, y), arc)))
        })
    }
}

fn arcs_to(moves: &Moves, target: IVec2, first_row: i32) -> Vec<Arc> {
    let (mut all, end, speed) = (Vec::new(), target.as_vec2(), moves.air_speed());
    if target.x.abs() > MOST_COLUMNS || target == IVec2::ZERO {
        return all;
    }
    // How far from a tile's middle it may land: with half of its body on it, and not missing it if it is late.
    let landing = (0.5 + moves.body_size.x / 2.0 - 2.0 * LEEWAY * speed).clamp(0.0, 0.5);
    // Where it sets off, where it steers first, and from what. A jump may start at the edge, or go round an overhang.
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
            // A fall that goes on must be in the middle of its column.
            let allowed = if target.y == DEPTH { 0.0 } else { landing } + TOUCH;
            if end.y + top < CLEARANCE || (end.x - start).abs() > speed * airborne + allowed {
                continue;
            }
            let latest = (airborne - ((end.x - via).abs() - allowed).max(0.0) / speed).max(0.0);
            let turns = (latest / LEEWAY).ceil().clamp(1.0, MOST_TURNS);
            for turn in 0..=turns as i32 {
                let flight = Flight { turn: (latest - TOUCH).max(0.0) * turn as f32 / turns, ..flight };
                let short = (flight.x_at(speed, airborne) - end.x).abs();
                let column = flight.x_at(speed, moves.time_to_rise(top)).round() as i32;
                if short <= allowed {
                    all.push(Arc {
                        flight,
                        footing,
                        ceiling: ceiling.map(|row| IVec2::new(column, row)),
                        time: airborne + (start.abs() + short) / moves.walk_speed,
                        swept: sweep(moves, &flight, first_row, target.y),
                    });
                }
            }
        }
    }
    all
}

fn sweep(moves: &Moves, flight: &Flight, first_row: i32, last_row: i32) -> Vec<[u64; 2]> {
    let (speed, half_width, top) = (moves.air_speed(), moves.body_size.x / 2.0, flight.top);
    let columns = |from: f32, to: f32| {
        let (from, to) = (from - LEEWAY, to + LEEWAY);
        let [a, b, c] = [from, flight.turn.max(from).min(to), to].map(|time| flight.x_at(speed, time));
        let bit = |x: f32| x.round() as i32 + MIDDLE;
        u64::MAX << bit(a.min(b).min(c) - half_width) & u64::MAX >> (63 - bit(a.max(b).max(c) + half_width))
    };
    let masks = |row: i32| {
        // The body is in this row while its feet are between these.
        let (highest, lowest) = ((row as f32 - 1.0 + TOUCH).max(-top), row as f32 + moves.height() - TOUCH);
        let (up_from, down_to, mut free) = (lowest.min(0.0), lowest.min(last_row as f32), 0);
        if highest <= up_from {
            free |= columns(moves.time_to_rise(-up_from), moves.time_to_rise(-highest));
        }
        if highest <= down_to {
            free |= columns(flight.time_down_at(moves, highest), flight.time_down_at(moves, down_to));
        }
        let (surface, passing) = (row as f32 - 1.0, flight.time_down_at(moves, row as f32 - 1.0));
        [
            free,
            if surface >= -top - CLEARANCE && row <= last_row {
                columns(passing, flight.time_down_at(moves, surface + CATCH))
            } else {
                0
            },
        ]
    };
    (first_row..=last_row.max(0)).map(masks).collect()
}
