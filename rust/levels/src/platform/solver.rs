//! A* over the places where a body can rest, with travel time as cost and heuristic.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::{IVec2, Vec2};
use karst_base::SettingError;

use super::arcs::{Arc, Arcs, DEPTH, Footing};
use super::flight::{Flight, Moves};
use super::route::Route;
use super::terrain::{MIDDLE, Surface, Terrain};
use crate::Grid;

/// A body of 4 rows that jumps 12, and the depth of a steered fall.
const MOST_ROWS: usize = 18 + DEPTH as usize;

#[derive(Clone, Copy)]
pub(super) enum Way<'a> {
    Walk,
    Climb,
    Fly(&'a Flight),
}

pub struct Solver {
    pub moves: Moves,
    arcs: Arcs,
    /// The fewest seconds that any move takes for a tile sideways, and for a tile up.
    best_paces: [f32; 2],
}

/// All that a body can get to from one place.
pub(super) struct Survey {
    pub is_reached: Grid<bool>,
    /// Each move between them, as where it ends and where it starts.
    pub links: Vec<(IVec2, IVec2)>,
}

impl Solver {
    pub fn new(moves: Moves) -> Result<Self, SettingError> {
        moves.check()?;
        let (arcs, mut best_paces) = (Arcs::new(&moves), [1.0 / moves.walk_speed, 1.0 / moves.climb_speed]);
        for (end, arc) in arcs.all() {
            best_paces[0] = best_paces[0].min(arc.time / end.x.abs() as f32);
            best_paces[1] = best_paces[1].min(arc.time / (-end.y).max(0) as f32);
        }
        Ok(Self { moves, arcs, best_paces: best_paces.map(|pace| pace.min(1e6)) })
    }

    pub fn terrain(&self, mut surfaces: Grid<Surface>) -> Terrain {
        if self.moves.climb_speed == 0.0 {
            surfaces = surfaces.map(|surface| Surface { is_ladder: false, ..surface });
        }
        Terrain::new(surfaces, self.moves.body_rows())
    }

    /// Where a body with its feet here is, or comes to rest. At a ledge's edge that is the ledge.
    pub fn rest_near(&self, terrain: &Terrain, feet: Vec2) -> Option<IVec2> {
        let (half, is_level) = (self.moves.body_size.x / 2.0, (feet.y - feet.y.round()).abs() < 0.05);
        let cell = |across: f32| (feet + Vec2::new(across, -0.05)).floor().as_ivec2();
        let ledge = [0.0, -half, half].map(cell).into_iter().find(|&at| is_level && terrain.standing.has(at));
        feet.is_finite().then(|| ledge.or_else(|| terrain.rest_below(cell(0.0))))?
    }

    /// No route takes less.
    pub fn least_time(&self, from: IVec2, to: IVec2) -> f32 {
        let way = (to - from).as_vec2();
        let down = self.moves.time_to_fall(way.y).min(way.y.max(0.0) / self.moves.climb_speed);
        (way.x.abs() * self.best_paces[0]).max(-way.y * self.best_paces[1]).max(down)
    }

    /// The quickest move to each place that one leads to, and that `is_wanted`.
    fn moves_from<'a>(
        &'a self,
        terrain: &Terrain,
        from: IVec2,
        is_wanted: impl Fn(IVec2) -> bool,
        found: &mut Vec<(IVec2, f32, Way<'a>)>,
    ) {
        found.clear();
        for side in [IVec2::NEG_X, IVec2::X] {
            // Between ladders it would have to hold on as it goes, which few characters do.
            if terrain.standing.has(from + side) {
                found.push((from + side, 1.0 / self.moves.walk_speed, Way::Walk));
            }
        }
        for (to, rung) in [(from - IVec2::Y, from), (from + IVec2::Y, from + IVec2::Y)] {
            if terrain.is_ladder(rung) && terrain.resting.has(to) {
                found.push((to, 1.0 / self.moves.climb_speed, Way::Climb));
            }
        }
        let (first_row, mut around) = (self.arcs.first_row, [[0; 2]; MOST_ROWS]);
        for (row, masks) in (first_row..=DEPTH).zip(&mut around) {
            *masks = [&terrain.blocked, &terrain.one_way].map(|bits| bits.window(from + IVec2::Y * row));
        }
        let footing = if terrain.standing.has(from) { Footing::Ground } else { Footing::Ladder };
        let is_clear = |arc: &&Arc| {
            (arc.footing == Footing::Any || arc.footing == footing)
                && arc
                    .swept
                    .iter()
                    .zip(&around)
                    .all(|(swept, map)| swept[0] & map[0] | swept[1] & map[1] == 0)
                && arc.ceiling.is_none_or(|ceiling| terrain.solid.has(from + ceiling))
        };
        for (index, row) in (first_row..=DEPTH).enumerate() {
            let open =
                if row == DEPTH { !around[index][0] } else { terrain.resting.window(from + IVec2::Y * row) };
            let mut bits = open & self.arcs.ends[index];
            while bits != 0 {
                let bit = bits.trailing_zeros() as usize;
                bits &= bits - 1;
                let end = from + IVec2::new(bit as i32 - MIDDLE, row);
                let to = if row == DEPTH { terrain.rest_below(end) } else { Some(end) };
                let is_safe =
                    |to: &IVec2| self.moves.max_fall == 0.0 || (to.y - from.y) as f32 <= self.moves.max_fall;
                let Some(to) = to.filter(|to| is_safe(to) && is_wanted(*to)) else { continue };
                if let Some(Arc { flight, time, .. }) = self.arcs.ending_at[index][bit].iter().find(is_clear)
                {
                    let fallen = |y: i32| self.moves.time_to_fall((y - from.y) as f32 + flight.top);
                    found.push((to, time + (fallen(to.y) - fallen(end.y)), Way::Fly(flight)));
                }
            }
        }
    }

    /// The quickest route between two places of rest, if there is any.
    pub fn solve(&self, terrain: &Terrain, start: IVec2, goal: IVec2) -> Option<Route> {
        self.search(terrain, start, goal, |at| self.least_time(at, goal))
    }

    /// With any heuristic that never overestimates.
    pub fn search(
        &self,
        terrain: &Terrain,
        start: IVec2,
        goal: IVec2,
        least_left: impl Fn(IVec2) -> f32,
    ) -> Option<Route> {
        // For each cell, its place in `visits`, counted from 1.
        let mut places = Grid::filled(terrain.surfaces.size(), 0_u32);
        let (mut visits, mut found) = (vec![Visit::new(start, 0.0, 0, Way::Walk)], Vec::new());
        let (mut open, mut expansions) = (BinaryHeap::from([(Reverse(0), 0)]), 0);
        terrain.resting.has(start).then(|| places.set(start, 1))?;
        while let Some((_, index)) = open.pop() {
            let Visit { cell, time, is_closed, .. } = visits[index];
            if cell == goal {
                let back =
                    std::iter::successors(Some(index), |&index| (index > 0).then(|| visits[index].before));
                let mut ways: Vec<_> = back.map(|index| (visits[index].cell, visits[index].way)).collect();
                ways.reverse();
                return Some(Route::new(self.moves, terrain, &ways, expansions));
            } else if is_closed {
                continue;
            }
            (visits[index].is_closed, expansions) = (true, expansions + 1);
            let place_of = |places: &Grid<u32>, cell| (places.get(cell)? as usize).checked_sub(1);
            let is_open = |cell| place_of(&places, cell).is_none_or(|place| !visits[place].is_closed);
            self.moves_from(terrain, cell, is_open, &mut found);
            for &(to, more, way) in &found {
                let visit = Visit::new(to, time + more, index, way);
                let place = match place_of(&places, to) {
                    Some(place) if visits[place].is_closed || visits[place].time <= visit.time => continue,
                    Some(place) => place,
                    None => {
                        visits.push(visit);
                        places.set(to, visits.len() as u32);
                        visits.len() - 1
                    }
                };
                visits[place] = visit;
                // The bits of numbers that are not negative are in their order.
                open.push((Reverse((visit.time + least_left(to)).to_bits()), place));
            }
        }
        None
    }

    pub(super) fn survey(&self, terrain: &Terrain, start: IVec2) -> Survey {
        let mut survey =
            Survey { is_reached: Grid::filled(terrain.surfaces.size(), false), links: Vec::new() };
        let (mut waiting, mut found) =
            (Vec::from_iter(terrain.resting.has(start).then_some(start)), Vec::new());
        waiting.iter().for_each(|&start| survey.is_reached.set(start, true));
        while let Some(from) = waiting.pop() {
            self.moves_from(terrain, from, |_| true, &mut found);
            for &(to, ..) in &found {
                survey.links.push((to, from));
                if survey.is_reached.get(to) == Some(false) {
                    survey.is_reached.set(to, true);
                    waiting.push(to);
                }
            }
        }
        survey
    }
}

#[derive(Clone, Copy)]
struct Visit<'a> {
    cell: IVec2,
    time: f32,
    before: usize,
    way: Way<'a>,
    is_closed: bool,
}

impl<'a> Visit<'a> {
    fn new(cell: IVec2, time: f32, before: usize, way: Way<'a>) -> Self {
        Self { cell, time, before, way, is_closed: false }
    }
}

impl Survey {
    /// The places from which there is a way to `goal`.
    pub fn leading_to(&self, goal: IVec2) -> Grid<bool> {
        let size = self.is_reached.size();
        // For each cell a chain of the links that end in it.
        let mut last = Grid::filled(size, None);
        let mut chain = |(index, &(to, _)): (usize, &(IVec2, IVec2))| {
            let earlier = last.get(to).flatten();
            last.set(to, Some(index));
            earlier
        };
        let earlier: Vec<_> = self.links.iter().enumerate().map(&mut chain).collect();
        let (mut leads, mut waiting) = (Grid::filled(size, false), vec![goal]);
        while let Some(at) = waiting.pop() {
            if leads.get(at) == Some(false) {
                leads.set(at, true);
                let links = std::iter::successors(last.get(at).flatten(), |&link| earlier[link]);
                waiting.extend(links.map(|link| self.links[link].1));
            }
        }
        leads
    }
}
