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
/// Stands for a position that snaps to no free cell. It is outside every grid, so planning treats it as solid.
const NO_CELL: IVec3 = IVec3::NEG_ONE;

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

#[derive(Default)]
struct MemberState {
    cells: Vec<IVec3>,
    /// The first point is where the member was when the plan arrived. The others are the centres of `cells`.
    points: Vec<DVec3>,
    /// The goal that the current plan was made for, and the status of that plan.
    planned_goal: Option<(Option<IVec3>, PathStatus)>,
    goal: Option<IVec3>,
    /// The cells that it has passed through. An agent with partial sight remembers what it saw from them.
    trail: Vec<IVec3>,
    /// Its smallest lag since it fell behind.
    best_lag: f64,
    /// The seconds for which it has been behind without getting nearer.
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

    fn has_moves(&self) -> bool {
        self.points.len() > 1
    }

    fn is_stuck(&self) -> bool {
        self.stuck_for > STALL_SECONDS
    }

    fn is_displaced(&self, position: DVec3, step: usize, cell_size: f64) -> bool {
        let step_length = self.point(step).distance(self.point(step + 1));
        position.distance(self.point(step)) > DISPLACED_DISTANCE * cell_size + step_length
    }

    /// Whether the member cannot go on with the current plan even for a few steps.
    fn needs_plan_now(&self) -> bool {
        let has_stopped = self.goal.is_none() && matches!(self.planned_goal, Some((Some(_), _)));
        has_stopped || self.cells.is_empty() || self.is_stuck()
    }

    fn needs_plan_soon(&self, may_retry: bool) -> bool {
        self.planned_goal.is_none_or(|(goal, status)| {
            goal != self.goal
                || (may_retry && matches!(status, PathStatus::Partial | PathStatus::StartBlocked))
        })
    }

    fn record_lag(&mut self, lag: f64, tolerance: f64, delta: f64) {
        if lag <= tolerance {
            self.best_lag = f64::INFINITY;
            self.stuck_for = 0.0;
        } else if lag < self.best_lag - 0.1 * tolerance {
            self.best_lag = lag;
            self.stuck_for = 0.0;
        } else {
            self.stuck_for += delta;
        }
    }
}

/// A plan that has been requested but not accepted yet.
struct PendingPlan {
    /// The step of the current plan at which it takes over.
    first_step: usize,
    /// The id and the goal of each member that it is for.
    goals: Vec<(u64, Option<IVec3>)>,
}

/// A walker's height does not count, because physics decides it.
fn distance(query: &NavQuery, from: DVec3, to: DVec3) -> f64 {
    let axes = if query.is_walking() { DVec3::new(1.0, 0.0, 1.0) } else { DVec3::ONE };
    ((from - to) * axes).length()
}

/// Returns how many metres a member may be behind before the clock waits for it.
fn lag_tolerance(query: &NavQuery, member: &ConvoyMember) -> f64 {
    let has_speed = member.speed.is_some_and(|speed| speed > 0.0);
    query.cell_size() * if has_speed { LAG_TOLERANCE } else { STEERING_LAG_TOLERANCE }
}

#[derive(Default)]
pub struct Convoy {
    states: FxHashMap<u64, MemberState>,
    /// Each member is on its way from its point with this index to the next.
    step: usize,
    /// How much of the current step is done, from 0 to 1.
    phase: f64,

    pending_plan: Option<PendingPlan>,
    is_invalid: bool,
    /// The seconds since the plan ran out.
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
        self.update_members(query, members);
        if self.pending_plan.is_some() {
            return None;
        }
        let first_step = self.next_plan_start()?;
        let requests = members.iter().map(|member| self.member_request(query, member, first_step)).collect();
        let goals = members.iter().map(|member| (member.id, self.states[&member.id].goal)).collect();
        self.pending_plan = Some(PendingPlan { first_step, goals });
        self.is_invalid = false;
        Some(requests)
    }

    /// Whether the convoy has reached the step at which the pending plan starts, or cannot reach it.
    pub fn is_ready_for_plan(&self) -> bool {
        self.pending_plan.as_ref().is_some_and(|plan| {
            self.step >= plan.first_step || self.states.values().any(MemberState::is_stuck)
        })
    }

    /// Accepts the result for the last `request_plan`. It is dropped if the convoy never reached the step at
    /// which it starts.
    pub fn accept_plan(&mut self, query: &NavQuery, members: &[ConvoyMember], plan: Vec<Assignment>) {
        let Some(PendingPlan { first_step, goals }) = self.pending_plan.take() else { return };
        if self.step < first_step {
            return;
        }
        let positions: FxHashMap<_, _> = members.iter().map(|member| (member.id, member.position)).collect();
        for ((id, goal), Assignment { cells, status }) in goals.into_iter().zip(plan) {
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
            let status = if goal == Some(NO_CELL) { PathStatus::GoalBlocked } else { status };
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
        let must_wait = self.measure_lags(query, members, delta);
        let end = self.pending_plan.as_ref().map_or(self.end(), |plan| plan.first_step);
        self.idle_for = if self.step >= end { self.idle_for + delta } else { 0.0 };
        let mut time = if must_wait { 0.0 } else { delta };
        while time > 0.0 && self.step < end {
            let duration = self.step_duration(query, members);
            self.phase += time / duration;
            time = (self.phase - 1.0) * duration;
            if self.phase >= 1.0 {
                self.finish_step();
                // A member that gave no speed may be a whole step behind, and must not cut the corner.
                if members.iter().any(|member| member.speed == Some(0.0)) {
                    break;
                }
            }
        }
        members.iter().map(|member| self.order_for(query, member)).collect()
    }

    /// Drops the members that have left, and starts afresh for those that are new or have been displaced.
    fn update_members(&mut self, query: &NavQuery, members: &[ConvoyMember]) {
        let mut previous = std::mem::take(&mut self.states);
        for member in members {
            let mut state = previous.remove(&member.id).unwrap_or_default();
            if state.points.is_empty() || state.is_displaced(member.position, self.step, query.cell_size()) {
                state = MemberState {
                    points: vec![member.position],
                    trail: state.trail,
                    ..MemberState::default()
                };
            }
            state.goal = member.target.map(|target| query.cell_at(target).unwrap_or(NO_CELL));
            self.states.insert(member.id, state);
        }
    }

    /// Returns the step at which a new plan should take over, if one is needed.
    fn next_plan_start(&self) -> Option<usize> {
        if self.is_invalid || self.states.values().any(MemberState::needs_plan_now) {
            return Some(self.step);
        }
        let end = self.end();
        if self.states.values().any(|state| state.needs_plan_soon(self.idle_for > RETRY_SECONDS)) {
            return Some((self.step + LOOK_AHEAD).min(end).max(self.step));
        }
        // A partial plan is continued shortly before it runs out, so that the members need not stop.
        let is_partial =
            self.states.values().any(|state| matches!(state.planned_goal, Some((_, PathStatus::Partial))));
        let ends_soon = end > 2 && (self.step + 1..self.step + 3 * LOOK_AHEAD).contains(&end);
        (is_partial && ends_soon).then_some(end)
    }

    fn member_request(
        &mut self,
        query: &NavQuery,
        member: &ConvoyMember,
        first_step: usize,
    ) -> MemberRequest {
        let state = self.states.entry(member.id).or_default();
        state.is_stalled = state.is_stuck() || (state.is_stalled && member.speed.is_none());
        state.is_in_pending_plan = true;
        let start = if first_step > self.step {
            state.cells[(first_step - 1).min(state.cells.len() - 1)]
        } else {
            // The first step of a member far outside the box would hold up all the others.
            let max_distance = 3.0 * DISPLACED_DISTANCE * query.cell_size();
            let is_near = |cell: &IVec3| query.cell_center(*cell).distance(member.position) < max_distance;
            query.cell_at(member.position).filter(is_near).unwrap_or(NO_CELL)
        };
        MemberRequest { start, goal: state.goal, is_stalled: state.is_stalled, trail: state.trail.clone() }
    }

    /// Returns whether any member is so far behind that the clock must wait.
    fn measure_lags(&mut self, query: &NavQuery, members: &[ConvoyMember], delta: f64) -> bool {
        let mut must_wait = false;
        for member in members {
            let Some(state) = self.states.get_mut(&member.id).filter(|state| state.has_moves()) else {
                continue;
            };
            let from = state.point(self.step);
            let to = state.point(self.step + 1);
            let lag = distance(query, member.position, to) - distance(query, from, to) * (1.0 - self.phase);
            let tolerance = lag_tolerance(query, member);
            state.record_lag(lag, tolerance, delta);
            must_wait |= lag > tolerance;
        }
        must_wait
    }

    /// Returns the seconds that the slowest member needs for the current step.
    fn step_duration(&self, query: &NavQuery, members: &[ConvoyMember]) -> f64 {
        let duration = |member: &ConvoyMember| {
            let state = self.states.get(&member.id)?;
            let speed = member.speed.filter(|speed| *speed > 0.0)?;
            Some(distance(query, state.point(self.step), state.point(self.step + 1)) / speed)
        };
        members.iter().filter_map(duration).fold(1.0 / MAX_STEPS_PER_SECOND, f64::max)
    }

    fn order_for(&self, query: &NavQuery, member: &ConvoyMember) -> MoveOrder {
        let state = &self.states[&member.id];
        let from = state.point(self.step);
        let to = state.point(self.step + usize::from(self.phase > 0.0));
        let aim = if state.has_moves() { from.lerp(to, self.phase) } else { member.position };
        let goal_cell = state.goal.map(|goal| canonical_cell(query.grid().cells(), query.is_walking(), goal));
        MoveOrder {
            aim,
            corner: if state.has_moves() { to } else { aim },
            next_index: (self.step + 1).min(state.points.len() - 1),
            is_done: self.step + 1 >= state.points.len()
                && distance(query, member.position, aim) <= lag_tolerance(query, member),
            status: state.planned_goal.filter(|(goal, _)| *goal == state.goal).map(|(_, status)| status),
            is_on_target: goal_cell == state.cells.last().copied(),
        }
    }

    /// Returns the step at which the last member's path ends.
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
