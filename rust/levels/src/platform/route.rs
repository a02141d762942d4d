//! A route through a level, as a list of timed steps.

use glam::{IVec2, Vec2};

use super::collision::CollisionMap;
use super::flight::{Flight, Moves};

/// The way in which the search got from one resting cell to the next.
#[derive(Clone, Copy)]
pub(super) enum Transition<'a> {
    Walk,
    Climb,
    Fly(&'a Flight),
}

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

/// Positions are those of the feet, in tiles from the corner of the map.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step {
    pub action: Action,
    pub from: Vec2,
    pub to: Vec2,
    /// The number of seconds since the start of the route.
    pub start_time: f32,
    pub duration: f32,
    /// This is set if the step ends with no floor under the feet.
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

/// Returns the position of the feet of a body that rests in a cell.
pub fn feet_in(cell: IVec2) -> Vec2 {
    cell.as_vec2() + Vec2::new(0.5, 1.0)
}

impl Route {
    /// Builds a route from its cells, the start first, each with the transition that led to it.
    pub(super) fn new(
        moves: Moves,
        collision: &CollisionMap,
        transitions: &[(IVec2, Transition)],
        expansions: u32,
    ) -> Self {
        let mut route = Self { start: feet_in(transitions[0].0), steps: Vec::new(), expansions, moves };
        for &(cell, transition) in &transitions[1..] {
            let from = route.end();
            let to = feet_in(cell);
            let ends_on_ladder = !collision.standing.has(cell);
            if let Transition::Fly(&flight) = transition {
                route.push_straight(Action::Walk, from + Vec2::X * flight.start, false);
                let duration = flight.time_down_at(&moves, to.y - from.y);
                route.steps.push(Step {
                    action: if flight.is_jump { Action::Jump } else { Action::Fall },
                    from: route.end(),
                    to: Vec2::new(from.x + flight.x_at(moves.air_speed(), duration), to.y),
                    start_time: route.duration(),
                    duration,
                    ends_on_ladder,
                    flight: Some(flight),
                });
            }
            route.push_straight(
                if matches!(transition, Transition::Climb) { Action::Climb } else { Action::Walk },
                to,
                ends_on_ladder,
            );
        }
        route
    }

    /// Appends a straight step, or lengthens the last step if that has the same action and direction.
    fn push_straight(&mut self, action: Action, to: Vec2, ends_on_ladder: bool) {
        let from = self.end();
        let start_time = self.duration();
        let speed = if action == Action::Walk { self.moves.walk_speed } else { self.moves.climb_speed };
        let duration = from.distance(to) / speed;
        match self.steps.last_mut() {
            _ if from == to => {}
            Some(last) if last.action == action && (last.to - last.from).dot(to - from) > 0.0 => {
                last.to = to;
                last.duration += duration;
                last.ends_on_ladder = ends_on_ladder;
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

    /// Returns a polyline that follows the curve of each flight.
    pub fn points(&self) -> Vec<Vec2> {
        let mut points = vec![self.start];
        for step in &self.steps {
            let count = if step.flight.is_some() { 16 } else { 1 };
            let time = |index: i32| step.start_time + step.duration * index as f32 / count as f32;
            points.extend((1..count).map(|index| self.position_at(time(index))).chain([step.to]));
        }
        points
    }

    /// Calls `mark` for each cell that the body passes through.
    pub(super) fn mark_cells(&self, mut mark: impl FnMut(IVec2)) {
        let half = self.moves.body_size.x / 2.0;
        let height = self.moves.body_size.y;
        let points = self.points();
        for (from, to) in points.iter().zip(points.iter().skip(1).chain(points.last())) {
            let first = (from.min(*to) - Vec2::new(half, height - 0.01)).floor().as_ivec2();
            let last = (from.max(*to) + Vec2::new(half, -0.01)).floor().as_ivec2();
            for y in first.y..=last.y {
                for x in first.x..=last.x {
                    mark(IVec2::new(x, y));
                }
            }
        }
    }
}
