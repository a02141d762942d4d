//! Leads bodies through a team's plan. The plan is safe only if all take each step together, so they share a clock, which waits for
//! the slowest.

use glam::{DVec3, IVec3};
use rustc_hash::FxHashMap;

use super::graph::settled;
use super::muster::{Assignment, Wish};
use crate::{Agent, Status};

/// In cells: how far a body may be behind before the clock waits, and how far off before it counts as moved by others.
const SLACK: f64 = 0.05;
/// For one that heads for corners at its own speed, and overshoots them.
const STEERING_SLACK: f64 = 0.4;
const ASTRAY: f64 = 3.0;
/// In seconds: how long the clock waits for a body that gets no nearer, and how long until a plan that fell short is made again.
const PATIENCE: f64 = 1.0;
const RETRY: f64 = 1.0;
/// A plan for new targets starts so many steps on, and is made while those are taken.
const LOOK_AHEAD: usize = 3;
const MOST_STEPS_PER_SECOND: f64 = 60.0;
const LONGEST_TRAIL: usize = 512;

#[derive(Clone, Copy)]
pub struct Member {
    pub id: u64,
    pub position: DVec3,
    pub target: Option<DVec3>,
    /// `None` if it has not asked for its way in the last frame, and 0 if it did so without a speed.
    pub speed: Option<f64>,
}

/// What one member is to do in this frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Order {
    /// Where to be at its end, and at that of the step.
    pub aim: DVec3,
    pub corner: DVec3,
    pub next_index: usize,
    /// It has no more moves in the plan.
    pub is_done: bool,
    /// `None` until there is a plan for its target.
    pub status: Option<Status>,
    /// Its goal is its target's own cell.
    pub is_on_target: bool,
}

/// A member, and its goal.
type Errand = (u64, Option<IVec3>);

#[derive(Default)]
struct Seat {
    cells: Vec<IVec3>,
    /// The first is where it was when the plan came, and the others are those of `cells`.
    points: Vec<DVec3>,
    /// The goal that was planned for, and how that went.
    outcome: Option<(Option<IVec3>, Status)>,
    goal: Option<IVec3>,
    trail: Vec<IVec3>,
    least_lag: f64,
    stuck_for: f64,
    is_stalled: bool,
    /// The plan that is being made starts where it will be.
    is_expected: bool,
}

impl Seat {
    fn point(&self, index: usize) -> DVec3 {
        self.points[index.min(self.points.len() - 1)]
    }
}

#[derive(Default)]
pub struct Convoy {
    seats: FxHashMap<u64, Seat>,
    /// Members are on the way from this point of theirs to the next.
    step: usize,
    phase: f64,
    /// For a plan that is being made: the point at which it starts, and whom it is for.
    awaited: Option<(usize, Vec<Errand>)>,
    is_outdated: bool,
    idle_for: f64,
    /// Counts the plans.
    pub revision: u64,
}

impl Convoy {
    /// After the cells have changed. It goes on as soon as it can, from where its members are.
    pub fn outdate(&mut self) {
        self.is_outdated = true;
    }

    pub fn points_of(&self, id: u64) -> &[DVec3] {
        self.seats.get(&id).map_or(&[], |seat| &seat.points)
    }

    /// What to `muster`, if a new plan is due and none is awaited.
    pub fn wishes(&mut self, agent: &Agent, members: &[Member]) -> Option<Vec<Wish>> {
        let (step, mut is_urgent) = (self.step, self.is_outdated);
        let mut seats = FxHashMap::default();
        for member in members {
            let mut seat = self.seats.remove(&member.id).unwrap_or_default();
            seat.goal = member.target.map(|target| agent.cell_at(target).unwrap_or(IVec3::NEG_ONE));
            if seat.points.is_empty()
                || member.position.distance(seat.point(step))
                    > ASTRAY * agent.cell_size() + seat.point(step).distance(seat.point(step + 1))
            {
                seat = Seat {
                    points: vec![member.position],
                    goal: seat.goal,
                    trail: seat.trail,
                    ..Seat::default()
                };
            }
            let has_stopped = seat.goal.is_none() && matches!(seat.outcome, Some((Some(_), _)));
            is_urgent |= has_stopped || seat.cells.is_empty() || seat.stuck_for > PATIENCE;
            seats.insert(member.id, seat);
        }
        self.seats = seats;
        let is_due = |seat: &Seat| {
            let is_retried =
                |status| matches!(status, Status::Partial | Status::StartBlocked) && self.idle_for > RETRY;
            seat.outcome.is_none_or(|(goal, status)| goal != seat.goal || is_retried(status))
        };
        let (end, falls_short) =
            (self.end(), self.seats.values().any(|seat| matches!(seat.outcome, Some((_, Status::Partial)))));
        let first = match (is_urgent, self.seats.values().any(is_due)) {
            _ if self.awaited.is_some() => return None,
            (true, _) => step,
            (_, true) => (step + LOOK_AHEAD).min(end).max(step),
            _ if falls_short && end > 2 && (step + 1..step + 3 * LOOK_AHEAD).contains(&end) => end,
            _ => return None,
        };
        let wish = |member: &Member| {
            let seat = self.seats.entry(member.id).or_default();
            seat.is_stalled = seat.stuck_for > PATIENCE || (seat.is_stalled && member.speed.is_none());
            seat.is_expected = true;
            // From far outside the box, its first step would hold everybody up.
            let is_near = |cell: &IVec3| {
                agent.middle_of(*cell).distance(member.position) < 3.0 * ASTRAY * agent.cell_size()
            };
            let planned = (first > step).then(|| seat.cells[(first - 1).min(seat.cells.len() - 1)]);
            let start =
                planned.or_else(|| agent.cell_at(member.position).filter(is_near)).unwrap_or(IVec3::NEG_ONE);
            Wish { start, goal: seat.goal, is_stalled: seat.is_stalled, trail: seat.trail.clone() }
        };
        let wishes = members.iter().map(wish).collect();
        self.awaited =
            Some((first, members.iter().map(|member| (member.id, self.seats[&member.id].goal)).collect()));
        self.is_outdated = false;
        Some(wishes)
    }

    /// Whether it has come to where the awaited plan starts, or cannot get there.
    pub fn is_ready_for_plan(&self) -> bool {
        self.awaited.as_ref().is_some_and(|(first, _)| {
            self.step >= *first || self.seats.values().any(|seat| seat.stuck_for > PATIENCE)
        })
    }

    /// For the last `wishes`.
    pub fn take_plan(&mut self, agent: &Agent, members: &[Member], plan: Vec<Assignment>) {
        let Some((first, planned)) = self.awaited.take() else { return };
        if self.step < first {
            return;
        }
        let positions: FxHashMap<_, _> = members.iter().map(|member| (member.id, member.position)).collect();
        for ((id, goal), Assignment { cells, status }) in planned.into_iter().zip(plan) {
            let (Some(seat), Some(&position)) =
                (self.seats.get_mut(&id).filter(|seat| seat.is_expected), positions.get(&id))
            else {
                continue;
            };
            let moves = !(cells.len() == 1 && matches!(status, Status::Partial | Status::StartBlocked));
            seat.points = [position]
                .into_iter()
                .chain(cells.iter().filter(|_| moves).map(|&cell| agent.middle_of(cell)))
                .collect();
            let status = if goal == Some(IVec3::NEG_ONE) { Status::GoalBlocked } else { status };
            (seat.cells, seat.outcome, seat.stuck_for) = (cells, Some((goal, status)), 0.0);
        }
        (self.step, self.phase, self.idle_for, self.revision) = (0, 0.0, 0.0, self.revision + 1);
    }

    /// Moves the clock on by a frame. It follows `wishes` with the same members.
    pub fn orders(&mut self, agent: &Agent, members: &[Member], delta: f64) -> Vec<Order> {
        let level = if agent.is_walking() { DVec3::new(1.0, 0.0, 1.0) } else { DVec3::ONE };
        let apart = |a: DVec3, b: DVec3| ((a - b) * level).length();
        let slack_of = |member: &Member| {
            agent.cell_size()
                * if member.speed.is_some_and(|speed| speed > 0.0) { SLACK } else { STEERING_SLACK }
        };
        let mut is_waiting = false;
        for member in members {
            let Some(seat) = self.seats.get_mut(&member.id).filter(|seat| seat.points.len() > 1) else {
                continue;
            };
            let (from, to) = (seat.point(self.step), seat.point(self.step + 1));
            let lag = apart(member.position, to) - apart(from, to) * (1.0 - self.phase);
            let slack = slack_of(member);
            let gets_nearer = lag <= slack || lag < seat.least_lag - 0.1 * slack;
            (seat.least_lag, seat.stuck_for) = match (lag <= slack, gets_nearer) {
                (true, _) => (f64::INFINITY, 0.0),
                (_, true) => (lag, 0.0),
                _ => (seat.least_lag, seat.stuck_for + delta),
            };
            is_waiting |= lag > slack;
        }
        let end = self.awaited.as_ref().map_or(self.end(), |(first, _)| *first);
        self.idle_for = if self.step >= end { self.idle_for + delta } else { 0.0 };
        let mut time = if is_waiting { 0.0 } else { delta };
        while time > 0.0 && self.step < end {
            let takes = |member: &Member| {
                let seat = self.seats.get(&member.id)?;
                Some(
                    apart(seat.point(self.step), seat.point(self.step + 1))
                        / member.speed.filter(|speed| *speed > 0.0)?,
                )
            };
            let duration = members.iter().filter_map(takes).fold(1.0 / MOST_STEPS_PER_SECOND, f64::max);
            self.phase += time / duration;
            time = (self.phase - 1.0) * duration;
            if self.phase >= 1.0 {
                // One that has not said its speed may be a whole step behind, and must not cut the corner.
                time *= f64::from(members.iter().all(|member| member.speed != Some(0.0)));
                self.finish_step();
            }
        }
        let order = |member: &Member| {
            let seat = &self.seats[&member.id];
            let (from, to) = (seat.point(self.step), seat.point(self.step + usize::from(self.phase > 0.0)));
            let aim = if seat.points.len() > 1 { from.lerp(to, self.phase) } else { member.position };
            Order {
                aim,
                corner: if seat.points.len() > 1 { to } else { aim },
                next_index: (self.step + 1).min(seat.points.len() - 1),
                is_done: self.step + 1 >= seat.points.len()
                    && apart(member.position, aim) <= slack_of(member),
                status: seat.outcome.filter(|(goal, _)| *goal == seat.goal).map(|(_, status)| status),
                is_on_target: seat.goal.map(|goal| settled(agent.grid().cells(), agent.is_walking(), goal))
                    == seat.cells.last().copied(),
            }
        };
        members.iter().map(order).collect()
    }

    fn end(&self) -> usize {
        self.seats.values().map(|seat| seat.points.len() - 1).max().unwrap_or(0)
    }

    fn finish_step(&mut self) {
        for seat in self.seats.values_mut() {
            seat.trail.extend(seat.cells.get(self.step).filter(|cell| seat.trail.last() != Some(cell)));
            seat.trail.drain(..seat.trail.len().saturating_sub(LONGEST_TRAIL));
        }
        (self.step, self.phase) = (self.step + 1, 0.0);
    }
}
