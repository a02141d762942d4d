//! A* over the cells in which a body can rest. The cost is travel time.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::{Arc, Mutex};

use glam::{IVec2, Vec2};
use karst_base::{SettingError, lock};

use super::arcs::{ArcTable, FlightArc, Footing, STEERED_ROWS};
use super::collision::{CollisionMap, Surface, WINDOW_CENTER};
use super::flight::Moves;
use super::route::{Route, Transition};
use crate::grid::Grid2D;

/// An arc spans at most this many rows: a body of 4 rows that jumps 12, and then a steered fall.
const MAX_ROWS: usize = 18 + STEERED_ROWS as usize;
/// A solver takes milliseconds to build, and a game has few kinds of character.
const MAX_CACHED_SOLVERS: usize = 8;

pub struct Solver {
    pub moves: Moves,
    arcs: ArcTable,
    /// The shortest time in which any move covers one tile sideways, and one tile upward.
    min_seconds_per_tile: [f32; 2],
}

impl Solver {
    pub fn new(moves: Moves) -> Result<Self, SettingError> {
        moves.check()?;
        let arcs = ArcTable::new(&moves);
        let mut min_seconds_per_tile = [1.0 / moves.walk_speed, 1.0 / moves.climb_speed];
        for (end, arc) in arcs.all() {
            min_seconds_per_tile[0] = min_seconds_per_tile[0].min(arc.time / end.x.abs() as f32);
            min_seconds_per_tile[1] = min_seconds_per_tile[1].min(arc.time / (-end.y).max(0) as f32);
        }
        Ok(Self { moves, arcs, min_seconds_per_tile: min_seconds_per_tile.map(|pace| pace.min(1e6)) })
    }

    /// Returns a shared solver for these moves. The most recently used ones are kept.
    pub fn cached(moves: Moves) -> Result<Arc<Self>, SettingError> {
        static CACHE: Mutex<Vec<Arc<Solver>>> = Mutex::new(Vec::new());
        let mut cache = lock(&CACHE);
        let solver = match cache.iter().position(|solver| solver.moves == moves) {
            Some(index) => cache.remove(index),
            None => Arc::new(Self::new(moves)?),
        };
        cache.truncate(MAX_CACHED_SOLVERS - 1);
        cache.insert(0, Arc::clone(&solver));
        Ok(solver)
    }

    pub fn collision_map(&self, mut surfaces: Grid2D<Surface>) -> CollisionMap {
        if self.moves.climb_speed == 0.0 {
            surfaces = surfaces.map(|surface| Surface { is_ladder: false, ..surface });
        }
        CollisionMap::new(surfaces, self.moves.body_rows())
    }

    /// Returns the cell in which a body with its feet at this position rests, or would land. A body that
    /// overhangs a ledge rests on the ledge.
    pub fn rest_near(&self, collision: &CollisionMap, feet: Vec2) -> Option<IVec2> {
        let half = self.moves.body_size.x / 2.0;
        let is_level = (feet.y - feet.y.round()).abs() < 0.05;
        let cell = |across: f32| (feet + Vec2::new(across, -0.05)).floor().as_ivec2();
        let ledge =
            [0.0, -half, half].map(cell).into_iter().find(|&at| is_level && collision.standing.has(at));
        feet.is_finite().then(|| ledge.or_else(|| collision.rest_below(cell(0.0))))?
    }

    /// Returns a lower bound on the travel time, which is the heuristic of the search.
    pub fn min_time(&self, from: IVec2, to: IVec2) -> f32 {
        let offset = (to - from).as_vec2();
        let down = self.moves.time_to_fall(offset.y).min(offset.y.max(0.0) / self.moves.climb_speed);
        (offset.x.abs() * self.min_seconds_per_tile[0])
            .max(-offset.y * self.min_seconds_per_tile[1])
            .max(down)
    }

    /// Fills `found` with the quickest move to each wanted cell that is one move away.
    pub(super) fn moves_from<'a>(
        &'a self,
        collision: &CollisionMap,
        from: IVec2,
        is_wanted: impl Fn(IVec2) -> bool,
        found: &mut Vec<(IVec2, f32, Transition<'a>)>,
    ) {
        found.clear();
        for side in [IVec2::NEG_X, IVec2::X] {
            // The body cannot move sideways from ladder to ladder, since few character controllers can.
            if collision.standing.has(from + side) {
                found.push((from + side, 1.0 / self.moves.walk_speed, Transition::Walk));
            }
        }
        for (to, rung) in [(from - IVec2::Y, from), (from + IVec2::Y, from + IVec2::Y)] {
            if collision.is_ladder(rung) && collision.resting.has(to) {
                found.push((to, 1.0 / self.moves.climb_speed, Transition::Climb));
            }
        }
        let first_row = self.arcs.first_row;
        let mut around = [[0; 2]; MAX_ROWS];
        for (row, masks) in (first_row..=STEERED_ROWS).zip(&mut around) {
            *masks = [&collision.blocked, &collision.one_way].map(|bits| bits.window(from + IVec2::Y * row));
        }
        let footing = if collision.standing.has(from) { Footing::Ground } else { Footing::Ladder };
        let is_clear = |arc: &&FlightArc| {
            (arc.footing == Footing::Any || arc.footing == footing)
                && arc
                    .swept
                    .iter()
                    .zip(&around)
                    .all(|(swept, map)| swept[0] & map[0] | swept[1] & map[1] == 0)
                && arc.ceiling.is_none_or(|ceiling| collision.solid.has(from + ceiling))
        };
        for (index, row) in (first_row..=STEERED_ROWS).enumerate() {
            let open = if row == STEERED_ROWS {
                !around[index][0]
            } else {
                collision.resting.window(from + IVec2::Y * row)
            };
            let mut bits = open & self.arcs.ends[index];
            while bits != 0 {
                let bit = bits.trailing_zeros() as usize;
                bits &= bits - 1;
                let end = from + IVec2::new(bit as i32 - WINDOW_CENTER, row);
                let to = if row == STEERED_ROWS { collision.rest_below(end) } else { Some(end) };
                let is_safe =
                    |to: &IVec2| self.moves.max_fall == 0.0 || (to.y - from.y) as f32 <= self.moves.max_fall;
                let Some(to) = to.filter(|to| is_safe(to) && is_wanted(*to)) else { continue };
                if let Some(FlightArc { flight, time, .. }) =
                    self.arcs.ending_at[index][bit].iter().find(is_clear)
                {
                    let fallen = |y: i32| self.moves.time_to_fall((y - from.y) as f32 + flight.top);
                    found.push((to, time + (fallen(to.y) - fallen(end.y)), Transition::Fly(flight)));
                }
            }
        }
    }

    /// Finds the quickest route between two positions, in tiles. Each is first dropped to where a body would rest.
    pub fn solve_between(
        &self,
        collision: &CollisionMap,
        from: Vec2,
        to: Vec2,
    ) -> Result<Route, &'static str> {
        let start =
            self.rest_near(collision, from).ok_or("there is no place to rest at the start, or below it")?;
        let goal =
            self.rest_near(collision, to).ok_or("there is no place to rest at the goal, or below it")?;
        self.solve(collision, start, goal).ok_or("the goal cannot be reached")
    }

    /// Finds the quickest route between two resting cells.
    pub fn solve(&self, collision: &CollisionMap, start: IVec2, goal: IVec2) -> Option<Route> {
        self.search(collision, start, goal, |at| self.min_time(at, goal))
    }

    /// Runs the search with any heuristic that never overestimates.
    pub fn search(
        &self,
        collision: &CollisionMap,
        start: IVec2,
        goal: IVec2,
        heuristic: impl Fn(IVec2) -> f32,
    ) -> Option<Route> {
        // This holds each cell's index into `nodes` plus one, or 0 for a cell that has not been seen.
        let mut node_numbers = Grid2D::filled(collision.surfaces.size(), 0_u32);
        let mut nodes = vec![SearchNode::new(start, 0.0, 0, Transition::Walk)];
        let mut found = Vec::new();
        let mut open = BinaryHeap::from([(Reverse(0), 0)]);
        let mut expansions = 0;
        if !collision.resting.has(start) {
            return None;
        }
        node_numbers.set(start, 1);
        while let Some((_, index)) = open.pop() {
            let SearchNode { cell, time, is_closed, .. } = nodes[index];
            if cell == goal {
                let back =
                    std::iter::successors(Some(index), |&index| (index > 0).then(|| nodes[index].parent));
                let mut transitions: Vec<_> =
                    back.map(|index| (nodes[index].cell, nodes[index].transition)).collect();
                transitions.reverse();
                return Some(Route::new(self.moves, collision, &transitions, expansions));
            } else if is_closed {
                continue;
            }
            nodes[index].is_closed = true;
            expansions += 1;
            let node_of =
                |node_numbers: &Grid2D<u32>, cell| (node_numbers.get(cell)? as usize).checked_sub(1);
            let is_open =
                |cell| node_of(&node_numbers, cell).is_none_or(|node_index| !nodes[node_index].is_closed);
            self.moves_from(collision, cell, is_open, &mut found);
            for &(to, move_time, transition) in &found {
                let node = SearchNode::new(to, time + move_time, index, transition);
                let node_index = match node_of(&node_numbers, to) {
                    Some(node_index)
                        if nodes[node_index].is_closed || nodes[node_index].time <= node.time =>
                    {
                        continue;
                    }
                    Some(node_index) => node_index,
                    None => {
                        nodes.push(node);
                        node_numbers.set(to, nodes.len() as u32);
                        nodes.len() - 1
                    }
                };
                nodes[node_index] = node;
                // The bit patterns of non-negative floats sort in the same order as their values.
                open.push((Reverse((node.time + heuristic(to)).to_bits()), node_index));
            }
        }
        None
    }
}

#[derive(Clone, Copy)]
struct SearchNode<'a> {
    cell: IVec2,
    time: f32,
    parent: usize,
    transition: Transition<'a>,
    is_closed: bool,
}

impl<'a> SearchNode<'a> {
    fn new(cell: IVec2, time: f32, parent: usize, transition: Transition<'a>) -> Self {
        Self { cell, time, parent, transition, is_closed: false }
    }
}
