//! A way through a level, as steps to take.

use glam::{IVec2, Vec2};

use super::flight::{Flight, Moves};
use super::solver::Way;
use super::terrain::Terrain;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Walk,
    Climb,
    Jump,
    Fall,
}

impl Action {
    pub fn name(self) -> &'static str {
        ["walk", "climb", "jump", "fall"][self as usize]
    }
}

/// Positions are those of the feet, in tiles from the map's corner.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step {
    pub action: Action,
    pub from: Vec2,
    pub to: Vec2,
    /// Since the route's start.
    pub start_time: f32,
    pub duration: f32,
    /// It ends with nothing under its feet.
    pub ends_on_ladder: bool,
    flight: Option<Flight>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Route {
    pub start: Vec2,
    pub steps: Vec<Step>,
    pub expansions: u32,
    pub moves: Moves,
}

/// Of a body that rests in this cell.
pub fn feet_in(cell: IVec2) -> Vec2 {
    cell.as_vec2() + Vec2::new(0.5, 1.0)
}

impl Route {
    /// From each cell with the way that it was come to, the start first.
    pub(super) fn new(moves: Moves, terrain: &Terrain, ways: &[(IVec2, Way)], expansions: u32) -> Self {
        let mut route = Self { start: feet_in(ways[0].0), steps: Vec::new(), expansions, moves };
        for &(cell, way) in &ways[1..] {
            let (from, to, hangs) = (route.end(), feet_in(cell), !terrain.standing.has(cell));
            if let Way::Fly(&flight) = way {
                route.go(Action::Walk, from + Vec2::X * flight.start, false);
                let duration = flight.time_down_at(&moves, to.y - from.y);
                route.steps.push(Step {
                    action: if flight.is_jump { Action::Jump } else { Action::Fall },
                    from: route.end(),
                    to: Vec2::new(from.x + flight.x_at(moves.air_speed(), duration), to.y),
                    start_time: route.duration(),
                    duration,
                    ends_on_ladder: hangs,
                    flight: Some(flight),
                });
            }
            route.go(if matches!(way, Way::Climb) { Action::Climb } else { Action::Walk }, to, hangs);
        }
        route
    }

    /// In a straight line. One that goes on in the same direction joins the step before.
    fn go(&mut self, action: Action, to: Vec2, ends_on_ladder: bool) {
        let (from, start_time) = (self.end(), self.duration());
        let speed = if action == Action::Walk { self.moves.walk_speed } else { self.moves.climb_speed };
        let duration = from.distance(to) / speed;
        match self.steps.last_mut() {
            _ if from == to => {}
            Some(last) if last.action == action && (last.to - last.from).dot(to - from) > 0.0 => {
                (last.to, last.duration, last.ends_on_ladder) =
                    (to, last.duration + duration, ends_on_ladder);
            }
            _ => {
                self.steps.push(Step { action, from, to, start_time, duration, ends_on_ladder, flight: None })
            }
        }
    }

    pub fn end(&self) -> Vec2 {
        self.steps.last().map_or(self.start, |step| step.to)
    }

    pub fn duration(&self) -> f32 {
        self.steps.last().map_or(0.0, |step| step.start_time + step.duration)
    }

    pub fn position_at(&self, time: f32) -> Vec2 {
        let begun = self.steps.partition_point(|step| step.start_time <= time);
        let Some(step) = self.steps[..begun].last() else { return self.start };
        match (time - step.start_time, step.flight) {
            (time, _) if time >= step.duration => step.to,
            (time, Some(flight)) => {
                step.from + flight.position_at(&self.moves, time) - Vec2::X * flight.start
            }
            (time, None) => step.from + (step.to - step.from) * (time / step.duration),
        }
    }

    /// A line to draw, with the curve of each flight.
    pub fn points(&self) -> Vec<Vec2> {
        let mut points = vec![self.start];
        for step in &self.steps {
            let count = if step.flight.is_some() { 16 } else { 1 };
            let time = |index: i32| step.start_time + step.duration * index as f32 / count as f32;
            points.extend((1..count).map(|index| self.position_at(time(index))).chain([step.to]));
        }
        points
    }

    /// Marks the cells that the body passes through.
    pub(super) fn mark_cells(&self, mut mark: impl FnMut(IVec2)) {
        let (half, height) = (self.moves.body_size.x / 2.0, self.moves.body_size.y);
        let points = self.points();
        for (from, to) in points.iter().zip(points.iter().skip(1).chain(points.last())) {
            let first = (from.min(*to) - Vec2::new(half, height - 0.01)).floor().as_ivec2();
            let last = (from.max(*to) + Vec2::new(half, -0.01)).floor().as_ivec2();
            (first.y..=last.y).for_each(|y| (first.x..=last.x).for_each(|x| mark(IVec2::new(x, y))));
        }
    }
}
