//! Leads bodies through a team's plan. The plan is collision-free only if all members take each step
//! together, so they share a clock that waits for the slowest.

use glam::{DVec3, IVec3};
use rustc_hash::FxHashMap;

use super::assignment::{Assignment, MemberRequest};
use super::graph::canonical_cell;
use crate::{NavQuery, PathStatus};

/// The clock waits for a body that is more than this many cells behind.
const LAG_TOLERANCE: f64 = 0.05;
/// A body that steers toward corners at its own speed overshoots them, so it may lag further.
const STEERING_LAG_TOLERANCE: f64 = 0.4;
/// A body this many cells off its path has been moved by something else, and needs a new plan.
const DISPLACED_DISTANCE: f64 = 3.0;
/// A body that gets no nearer for this long counts as stalled, and the others plan around it.
const STALL_SECONDS: f64 = 1.0;
/// A plan that ended before some goal is made again after the convoy has been idle for this long.
const RETRY_SECONDS: f64 = 1.0;
/// A plan for new targets starts this many steps ahead, and is computed while those steps are taken.
const LOOK_AHEAD: usize = 3;
const MAX_STEPS_PER_SECOND: f64 = 60.0;
const MAX_TRAIL_LENGTH: usize = 512;

#[derive(Clone, Copy)]
pub struct ConvoyMember {
    pub id: u64,
    pub position: DVec3,
    pub target: Option<DVec3>,
    /// This is `None` if the member did not ask for its path in the last frame, and 0 if it asked without
    /// giving a speed.
    pub speed: Option<f64>,
}

/// What one member is to do in this frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MoveOrder {
    /// Where the member should be at the end of this frame.
    pub aim: DVec3,
    /// Where it should be at the end of the current step.
    pub corner: DVec3,
    pub next_index: usize,
    /// Whether it has finished all its moves in the plan.
    pub is_done: bool,
    /// This is `None` until there is a plan for its current target.
    pub status: Option<PathStatus>,
    /// Whether its plan ends in the target's own cell, not in a free one nearby.
    pub is_on_target: bool,
}

/// A member's id and its goal cell.
type MemberGoal = (u64, Option<IVec3>);

#[derive(Default)]
struct MemberState {
    cells: Vec<IVec3>,
    /// The first point is where the member was when the plan arrived. The others are the centres of `cells`.
    points: Vec<DVec3>,
    /// The goal that the current plan was made for, and the status of that plan.
    planned_goal: Option<(Option<IVec3>, PathStatus)>,
    goal: Option<IVec3>,
    trail: Vec<IVec3>,
    best_lag: f64,
    stuck_for: f64,
    is_stalled: bool,
    /// Whether the pending plan starts where this member will be. That no longer holds once it has been
    /// displaced.
    is_in_pending_plan: bool,
}

impl MemberState {
    fn point(&self, index: usize) -> DVec3 {
        self.points[index.min(self.points.len() - 1)]
    }
}

#[derive(Default)]
pub struct Convoy {
    states: FxHashMap<u64, MemberState>,
    /// Each member is on its way from its point with this index to the next.
    step: usize,
    phase: f64,
    /// The step at which the plan being computed starts, and the members that it is for.
    pending_plan: Option<(usize, Vec<MemberGoal>)>,
    is_invalid: bool,
    idle_for: f64,
    /// The number of plans accepted so far.
    pub revision: u64,
}

impl Convoy {
    /// Asks for a new plan as soon as possible, from where the members are. Call this after the cells have
    /// changed.
    pub fn invalidate(&mut self) {
        self.is_invalid = true;
    }

    pub fn planned_points(&self, id: u64) -> &[DVec3] {
        self.states.get(&id).map_or(&[], |state| &state.points)
    }

    /// Returns the requests for `assign_and_plan`, if a new plan is due and none is pending.
    pub fn request_plan(&mut self, query: &NavQuery, members: &[ConvoyMember]) -> Option<Vec<MemberRequest>> {
        let step = self.step;
        let mut is_urgent = self.is_invalid;
        let mut states = FxHashMap::default();
        for member in members {
            let mut state = self.states.remove(&member.id).unwrap_or_default();
            state.goal = member.target.map(|target| query.cell_at(target).unwrap_or(IVec3::NEG_ONE));
            if state.points.is_empty()
                || member.position.distance(state.point(step))
                    > DISPLACED_DISTANCE * query.cell_size()
                        + state.point(step).distance(state.point(step + 1))
            {
                state = MemberState {
                    points: vec![member.position],
                    goal: state.goal,
                    trail: state.trail,
                    ..MemberState::default()
                };
            }
            let has_stopped = state.goal.is_none() && matches!(state.planned_goal, Some((Some(_), _)));
            is_urgent |= has_stopped || state.cells.is_empty() || state.stuck_for > STALL_SECONDS;
            states.insert(member.id, state);
        }
        self.states = states;
        let is_due = |state: &MemberState| {
            let is_retried = |status| {
                matches!(status, PathStatus::Partial | PathStatus::StartBlocked)
                    && self.idle_for > RETRY_SECONDS
            };
            state.planned_goal.is_none_or(|(goal, status)| goal != state.goal || is_retried(status))
        };
        let end = self.end();
        let has_partial_path =
            self.states.values().any(|state| matches!(state.planned_goal, Some((_, PathStatus::Partial))));
        let first = match (is_urgent, self.states.values().any(is_due)) {
            _ if self.pending_plan.is_some() => return None,
            (true, _) => step,
            (_, true) => (step + LOOK_AHEAD).min(end).max(step),
            _ if has_partial_path && end > 2 && (step + 1..step + 3 * LOOK_AHEAD).contains(&end) => end,
            _ => return None,
        };
        let request = |member: &ConvoyMember| {
            let state = self.states.entry(member.id).or_default();
            state.is_stalled =
                state.stuck_for > STALL_SECONDS || (state.is_stalled && member.speed.is_none());
            state.is_in_pending_plan = true;
            // The first step of a member far outside the box would hold up all the others.
            let is_near = |cell: &IVec3| {
                query.cell_center(*cell).distance(member.position)
                    < 3.0 * DISPLACED_DISTANCE * query.cell_size()
            };
            let planned = (first > step).then(|| state.cells[(first - 1).min(state.cells.len() - 1)]);
            let start =
                planned.or_else(|| query.cell_at(member.position).filter(is_near)).unwrap_or(IVec3::NEG_ONE);
            MemberRequest {
                start,
                goal: state.goal,
                is_stalled: state.is_stalled,
                trail: state.trail.clone(),
            }
        };
        let requests = members.iter().map(request).collect();
        self.pending_plan =
            Some((first, members.iter().map(|member| (member.id, self.states[&member.id].goal)).collect()));
        self.is_invalid = false;
        Some(requests)
    }

    /// Whether the convoy has reached the step at which the pending plan starts, or cannot reach it.
    pub fn is_ready_for_plan(&self) -> bool {
        self.pending_plan.as_ref().is_some_and(|(first, _)| {
            self.step >= *first || self.states.values().any(|state| state.stuck_for > STALL_SECONDS)
        })
    }

    /// Accepts the result for the last `request_plan`. It is dropped if the convoy never reached the step at
    /// which it starts.
    pub fn accept_plan(&mut self, query: &NavQuery, members: &[ConvoyMember], plan: Vec<Assignment>) {
        let Some((first, planned)) = self.pending_plan.take() else { return };
        if self.step < first {
            return;
        }
        let positions: FxHashMap<_, _> = members.iter().map(|member| (member.id, member.position)).collect();
        for ((id, goal), Assignment { cells, status }) in planned.into_iter().zip(plan) {
            let Some(state) = self.states.get_mut(&id).filter(|state| state.is_in_pending_plan) else {
                continue;
            };
            let Some(&position) = positions.get(&id) else { continue };
            let moves =
                !(cells.len() == 1 && matches!(status, PathStatus::Partial | PathStatus::StartBlocked));
            state.points = [position]
                .into_iter()
                .chain(cells.iter().filter(|_| moves).map(|&cell| query.cell_center(cell)))
                .collect();
            let status = if goal == Some(IVec3::NEG_ONE) { PathStatus::GoalBlocked } else { status };
            state.cells = cells;
            state.planned_goal = Some((goal, status));
            state.stuck_for = 0.0;
        }
        self.step = 0;
        self.phase = 0.0;
        self.idle_for = 0.0;
        self.revision += 1;
    }

    /// Advances the clock by one frame, and returns an order for each member. Call `request_plan` with the
    /// same members first.
    pub fn advance(&mut self, query: &NavQuery, members: &[ConvoyMember], delta: f64) -> Vec<MoveOrder> {
        let axes = if query.is_walking() { DVec3::new(1.0, 0.0, 1.0) } else { DVec3::ONE };
        let distance = |a: DVec3, b: DVec3| ((a - b) * axes).length();
        let tolerance_of = |member: &ConvoyMember| {
            query.cell_size()
                * if member.speed.is_some_and(|speed| speed > 0.0) {
                    LAG_TOLERANCE
                } else {
                    STEERING_LAG_TOLERANCE
                }
        };
        let mut is_waiting = false;
        for member in members {
            let Some(state) = self.states.get_mut(&member.id).filter(|state| state.points.len() > 1) else {
                continue;
            };
            let from = state.point(self.step);
            let to = state.point(self.step + 1);
            let lag = distance(member.position, to) - distance(from, to) * (1.0 - self.phase);
            let tolerance = tolerance_of(member);
            let gets_nearer = lag <= tolerance || lag < state.best_lag - 0.1 * tolerance;
            (state.best_lag, state.stuck_for) = match (lag <= tolerance, gets_nearer) {
                (true, _) => (f64::INFINITY, 0.0),
                (_, true) => (lag, 0.0),
                _ => (state.best_lag, state.stuck_for + delta),
            };
            is_waiting |= lag > tolerance;
        }
        let end = self.pending_plan.as_ref().map_or(self.end(), |(first, _)| *first);
        self.idle_for = if self.step >= end { self.idle_for + delta } else { 0.0 };
        let mut time = if is_waiting { 0.0 } else { delta };
        while time > 0.0 && self.step < end {
            let step_duration = |member: &ConvoyMember| {
                let state = self.states.get(&member.id)?;
                Some(
                    distance(state.point(self.step), state.point(self.step + 1))
                        / member.speed.filter(|speed| *speed > 0.0)?,
                )
            };
            let duration =
                members.iter().filter_map(step_duration).fold(1.0 / MAX_STEPS_PER_SECOND, f64::max);
            self.phase += time / duration;
            time = (self.phase - 1.0) * duration;
            if self.phase >= 1.0 {
                // A member that gave no speed may be a whole step behind, and must not cut the corner.
                time *= f64::from(members.iter().all(|member| member.speed != Some(0.0)));
                self.finish_step();
            }
        }
        let order = |member: &ConvoyMember| {
            let state = &self.states[&member.id];
            let from = state.point(self.step);
            let to = state.point(self.step + usize::from(self.phase > 0.0));
            let aim = if state.points.len() > 1 { from.lerp(to, self.phase) } else { member.position };
            MoveOrder {
                aim,
                corner: if state.points.len() > 1 { to } else { aim },
                next_index: (self.step + 1).min(state.points.len() - 1),
                is_done: self.step + 1 >= state.points.len()
                    && distance(member.position, aim) <= tolerance_of(member),
                status: state.planned_goal.filter(|(goal, _)| *goal == state.goal).map(|(_, status)| status),
                is_on_target: state
                    .goal
                    .map(|goal| canonical_cell(query.grid().cells(), query.is_walking(), goal))
                    == state.cells.last().copied(),
            }
        };
        members.iter().map(order).collect()
    }

    fn end(&self) -> usize {
        self.states.values().map(|state| state.points.len() - 1).max().unwrap_or(0)
    }

    fn finish_step(&mut self) {
        for state in self.states.values_mut() {
            state.trail.extend(state.cells.get(self.step).filter(|cell| state.trail.last() != Some(cell)));
            state.trail.drain(..state.trail.len().saturating_sub(MAX_TRAIL_LENGTH));
        }
        self.step += 1;
        self.phase = 0.0;
    }
}
