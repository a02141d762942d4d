//! Finds a walker's way over a map of slopes.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::{DVec3, I64Vec2, IVec2};
use rustc_hash::FxHashMap;

use super::land::cell_of;
use super::slope_map::{HeightAccess, Interrupted, SlopeMap};

/// The estimate is inflated, since hardly any land is level. That saves most of the work, for a route a little longer.
const HEURISTIC_WEIGHT: f32 = 1.5;
const MAX_EXPANSIONS: usize = 1_000_000;
/// This many expansions take well under a millisecond.
const MAX_CACHED_EXPANSIONS: usize = 600;
/// A shortcut skips at most this many cells, and may cost this many times as much as they do.
const MAX_SHORTCUT: usize = 24;
const SHORTCUT_SLACK: f32 = 1.02;

pub(super) enum SearchOutcome {
    /// These are the route's corners in land space, with both ends.
    Found(Vec<DVec3>),
    /// One end lies in a pocket of so many cells.
    Enclosed { cells: usize },
    /// If there is a way, it is longer than the limit.
    TooFar,
}

/// Searches from both ends in turn, because the end that lies in a pocket proves that much sooner.
pub(super) fn search(
    map: &mut SlopeMap,
    ends: [DVec3; 2],
    max_length: f32,
) -> Result<SearchOutcome, Interrupted> {
    let [start, goal] = ends.map(|end| cell_of(end, map.level));
    let mut frontiers = [Frontier::new(start, goal), Frontier::new(goal, start)];
    let is_cached = matches!(map.reading, HeightAccess::Cached);
    let mut meeting = None;
    for expansion in 0..if is_cached { MAX_CACHED_EXPANSIONS } else { MAX_EXPANSIONS } {
        // A route through the first cell that both reach would have a kink there, so one of them goes on alone.
        let side = if meeting.is_some() { 0 } else { expansion % 2 };
        let Some(cell) = frontiers[side].expand(map, max_length)? else {
            let frontier = &frontiers[side];
            return Ok(if frontier.was_limited {
                SearchOutcome::TooFar
            } else {
                SearchOutcome::Enclosed { cells: frontier.visits.len() }
            });
        };
        if cell == frontiers[side].target {
            return route_through(map, &frontiers, cell, ends);
        }
        if meeting.is_none() && frontiers[1 - side].has_expanded(cell) {
            meeting = Some(cell);
        }
        if let HeightAccess::Computing(progress) = map.reading {
            progress.check().map_err(|_| Interrupted)?;
        }
    }
    match meeting {
        _ if is_cached => Err(Interrupted),
        Some(cell) => route_through(map, &frontiers, cell, ends),
        None => Ok(SearchOutcome::TooFar),
    }
}

/// Both frontiers must have visited the cell.
fn route_through(
    map: &mut SlopeMap,
    frontiers: &[Frontier; 2],
    cell: I64Vec2,
    ends: [DVec3; 2],
) -> Result<SearchOutcome, Interrupted> {
    let cells =
        frontiers[0].trace(cell).into_iter().rev().chain(frontiers[1].trace(cell).into_iter().skip(1));
    let middles = cells.map(|cell| map.middle_of(cell));
    let points: Vec<_> =
        [ends[0].with_y(0.0)].into_iter().chain(middles).chain([ends[1].with_y(0.0)]).collect();
    straighten(map, &points).map(SearchOutcome::Found)
}

#[derive(Clone, Copy)]
struct Visit {
    cost: f32,
    /// The move that led here, which is zero at the origin.
    step: [i8; 2],
    is_expanded: bool,
}

/// A* from one end. Its cells are counted from that end.
struct Frontier {
    origin: I64Vec2,
    target: I64Vec2,
    visits: FxHashMap<IVec2, Visit>,
    /// The bits of a positive float sort as its value does.
    open: BinaryHeap<Reverse<(u32, [i32; 2])>>,
    /// A cell was left out because any way through it would be too long.
    was_limited: bool,
}

impl Frontier {
    fn new(origin: I64Vec2, target: I64Vec2) -> Self {
        let first = Visit { cost: 0.0, step: [0; 2], is_expanded: false };
        Self {
            origin,
            target,
            visits: [(IVec2::ZERO, first)].into_iter().collect(),
            open: [Reverse((0, [0; 2]))].into(),
            was_limited: false,
        }
    }

    fn has_expanded(&self, cell: I64Vec2) -> bool {
        self.visits.get(&(cell - self.origin).as_ivec2()).is_some_and(|visit| visit.is_expanded)
    }

    /// Lists the cells from one that was visited back to the origin.
    fn trace(&self, cell: I64Vec2) -> Vec<I64Vec2> {
        let before = |cell: &I64Vec2| {
            let step = self.visits.get(&(cell - self.origin).as_ivec2())?.step;
            (step != [0; 2]).then(|| cell - I64Vec2::from(step.map(i64::from)))
        };
        std::iter::successors(Some(cell), before).collect()
    }

    fn take_best(&mut self) -> Option<(IVec2, f32)> {
        loop {
            let place = IVec2::from(self.open.pop()?.0.1);
            let visit = self.visits.get_mut(&place)?;
            if !std::mem::replace(&mut visit.is_expanded, true) {
                return Some((place, visit.cost));
            }
        }
    }

    /// Returns the cell that it expanded, or `None` if none is left.
    fn expand(&mut self, map: &mut SlopeMap, max_length: f32) -> Result<Option<I64Vec2>, Interrupted> {
        let Some((place, cost)) = self.take_best() else { return Ok(None) };
        let cell = self.origin + place.as_i64vec2();
        let cell_size = map.cell_size();
        let estimate = HEURISTIC_WEIGHT * map.least_weight();
        let metres = |cells: I64Vec2| (cells.as_dvec2() * cell_size).length() as f32;
        let mut weights = [[0.0; 3]; 3];
        for (x, z) in (0..9).map(|index| (index % 3, index / 3)) {
            weights[z][x] = map.weight(cell + I64Vec2::new(x as i64, z as i64) - 1)?;
        }
        let weight = |step: I64Vec2| weights[(step.y + 1) as usize][(step.x + 1) as usize];
        for step in
            (0..9).map(|index| I64Vec2::new(index % 3, index / 3) - 1).filter(|&step| step != I64Vec2::ZERO)
        {
            // A diagonal move needs both ways round its corner. For a straight one, both are the move itself.
            let is_open = [step.with_x(0), step.with_y(0)].into_iter().all(|part| {
                weight(part).is_finite()
                    && !map.has_barrier(cell, cell + part)
                    && !map.has_barrier(cell + part, cell + step)
            });
            if !is_open || !weight(step).is_finite() {
                continue;
            }
            let next = cell + step;
            let to_go = metres(self.target - next);
            if metres(next - self.origin) + to_go > max_length {
                self.was_limited = true;
                continue;
            }
            let cost = cost + metres(step) * (weight(I64Vec2::ZERO) + weight(step)) / 2.0;
            let place = place + step.as_ivec2();
            if self.visits.get(&place).is_none_or(|known| !known.is_expanded && cost < known.cost) {
                self.visits
                    .insert(place, Visit { cost, step: [step.x as i8, step.y as i8], is_expanded: false });
                self.open.push(Reverse(((cost + estimate * to_go).to_bits(), place.into())));
            }
        }
        Ok(Some(cell))
    }
}

/// Keeps only the points at which the route has to turn.
fn straighten(map: &mut SlopeMap, points: &[DVec3]) -> Result<Vec<DVec3>, Interrupted> {
    let mut spent = vec![0.0];
    for pair in points.windows(2) {
        spent.push(spent[spent.len() - 1] + map.line_cost([pair[0], pair[1]])?);
    }
    let mut corners = vec![points[0]];
    let mut from = 0;
    while from + 1 < points.len() {
        let mut furthest = from + 1;
        for to in (from + 2..points.len().min(from + MAX_SHORTCUT)).rev() {
            let cost = map.line_cost([points[from], points[to]])?;
            if cost.is_finite() && cost <= (spent[to] - spent[from]) * SHORTCUT_SLACK {
                furthest = to;
                break;
            }
        }
        corners.push(points[furthest]);
        from = furthest;
    }
    Ok(corners)
}
