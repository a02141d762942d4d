//! An agent's whole state, whether it plans for itself or takes orders from a convoy.

use glam::{DVec3, Vec3};
use karst_movement::{AgentBody, Crowd, MoveRequest, Mover, NavigationMap, PathFollower};

use super::convoy_state::ConvoyState;
use super::events::{AgentEvent, EventQueue};
use super::grid::AgentGrid;
use super::solo::SoloTrip;
use super::travel_map::Surroundings;
use crate::team::{ConvoyMember, MoveOrder, PlanView};
use crate::{PathStatus, QueryError, QueryStatus};

#[derive(Default)]
pub struct NavAgent {
    /// The target outlasts arriving, so that an agent in a convoy comes back after giving way.
    target: Option<DVec3>,
    /// This is set from getting a target until arriving there.
    is_navigating: bool,
    uses_convoy: bool,
    solo: SoloTrip,
    convoy: ConvoyState,
    events: EventQueue,
}

impl NavAgent {
    /// Sets off for `target`. The target that the agent has just arrived at starts nothing, so a script may set it
    /// in every frame without hearing of the same arrival again.
    pub fn set_target(&mut self, target: Vec3, body: Option<&AgentBody>) {
        let previous = self.target.replace(target.as_dvec3());
        if self.uses_convoy {
            self.is_navigating |=
                !previous.is_some_and(|previous| previous.distance(target.as_dvec3()) < 1e-4);
        } else if !self.is_navigating && !body.is_some_and(|body| self.solo.has_ended_for(target, body)) {
            self.is_navigating = true;
            self.solo.reset();
        }
    }

    /// Forgets the target, and the events that have not been taken.
    pub fn stop(&mut self) {
        self.target = None;
        self.is_navigating = false;
        self.solo.reset();
        self.events = EventQueue::default();
    }

    /// Makes an agent that is on its way plan again in its next update.
    pub fn repath(&mut self) {
        if self.is_navigating {
            self.solo.forget_path();
        }
    }

    pub fn shift_origin(&mut self, offset: DVec3) {
        if let Some(target) = &mut self.target {
            *target += offset;
        }
        self.solo.shift_origin(offset.as_vec3());
        self.repath();
    }

    /// Switches between planning alone and taking orders. The agent keeps its target.
    pub fn set_uses_convoy(&mut self, uses_convoy: bool) {
        self.uses_convoy = uses_convoy;
        self.solo.forget_path();
        self.leave_convoy();
    }

    pub fn leave_convoy(&mut self) {
        self.convoy = ConvoyState::default();
    }

    /// Whether the agent needs a grid now. One in a convoy always does, because it may have to give way.
    pub fn needs_grid(&self) -> bool {
        self.is_navigating || self.uses_convoy
    }

    /// Whether a trip has ended, and no other has begun.
    pub fn has_ended_trip(&self) -> bool {
        self.target.is_some() && !self.is_navigating
    }

    /// Whether it is repeating a move, which never ends a trip.
    pub fn is_steadily_under_way(&self) -> bool {
        self.is_navigating && self.solo.mover.has_steady_move()
    }

    pub fn mover(&self) -> &Mover {
        &self.solo.mover
    }

    pub fn mover_mut(&mut self) -> &mut Mover {
        &mut self.solo.mover
    }

    /// Advances an agent that plans for itself.
    pub fn update(
        &mut self,
        surroundings: &mut Surroundings<impl AgentGrid, impl NavigationMap>,
        body: &AgentBody,
    ) {
        if let Some(target) = self.active_target() {
            self.is_navigating = self.solo.update(surroundings, body, target, &mut self.events);
        }
    }

    /// Returns the velocity of an agent that plans for itself, after [`Self::update`]. It is at most `speed`, except on
    /// a link, and does not overshoot the next point within `step` seconds. With a crowd, it avoids the others in that.
    pub fn steer(
        &mut self,
        surroundings: &mut Surroundings<impl AgentGrid, impl NavigationMap>,
        crowd: Option<&mut Crowd>,
        body: &AgentBody,
        speed: f32,
        step: f32,
    ) -> Vec3 {
        self.solo.mover.stand();
        if let Some(target) = self.active_target() {
            self.is_navigating =
                self.solo.head_for(surroundings, body, target, [speed, step], &mut self.events);
        }
        let velocity = self.solo.commit(surroundings, crowd, body, step);
        self.solo.pass_on_events(&mut self.events);
        velocity
    }

    /// See [`Mover::keep_move`].
    pub fn keep_move(&mut self, body: &AgentBody, request: MoveRequest) {
        self.solo.keep_move(body, request);
    }

    /// Like [`Self::steer`], from a velocity that a script has chosen.
    pub fn make_safe(
        &mut self,
        surroundings: &mut Surroundings<impl AgentGrid, impl NavigationMap>,
        crowd: Option<&mut Crowd>,
        body: &AgentBody,
        velocity: Vec3,
        step: f32,
    ) -> Vec3 {
        self.solo.mover.keep_velocity(body.flatten(velocity));
        self.solo.commit(surroundings, crowd, body, step)
    }

    /// For an agent whose script steers from point to point, and so crosses links by itself.
    pub fn leave_link_to_script(&mut self, body: &AgentBody) {
        self.solo.mover.leave_link_to_script(body);
        self.solo.pass_on_events(&mut self.events);
    }

    /// Tells the agent that there is no grid at all. Returns whether that is news to it.
    pub fn report_missing_grid(&mut self) -> bool {
        self.solo.forget_path();
        let is_new = self.events.push_failure(Err(QueryError::NotBaked));
        if self.uses_convoy {
            self.reject(QueryError::NotBaked);
        }
        is_new
    }

    pub fn take_events(&mut self) -> Vec<AgentEvent> {
        self.events.take()
    }

    /// Describes the agent to its convoy.
    pub fn convoy_member(&self, id: u64, position: DVec3) -> ConvoyMember {
        ConvoyMember {
            id,
            position,
            target: self.target,
            speed: self.convoy.speed.map(|speed| speed.max(0.0).into()),
        }
    }

    /// Tells an agent in a convoy that it cannot be planned for.
    pub fn reject(&mut self, error: QueryError) {
        self.convoy.order = None;
        self.convoy.status = Some(Err(error));
        self.events.push_failure(Err(error));
    }

    pub fn receive_order(&mut self, order: MoveOrder, plan: PlanView) {
        if self.convoy.receive(order, plan) {
            self.events.push(AgentEvent::PathChanged);
        }
        match order.status.filter(|_| self.is_navigating) {
            Some(PathStatus::Found) if order.is_done => {
                self.events.push_arrival(order.is_on_target);
                self.events.last_failure = None;
                self.is_navigating = false;
            }
            None | Some(PathStatus::Found | PathStatus::Partial) => {}
            Some(status) => _ = self.events.push_failure(Ok(status)),
        }
    }

    /// Whether something has kept the agent from where its last order sent it.
    pub fn is_behind_order(&self, position: DVec3) -> bool {
        self.convoy.is_behind_order(position)
    }

    /// Tells the convoy how fast the agent can go in this frame. Its clock runs at the pace of the slowest.
    pub fn announce_speed(&mut self, speed: f32) {
        if self.uses_convoy {
            self.convoy.speed = Some(speed);
        }
    }

    /// Tells the convoy that the agent steers toward its corners at a speed of its own.
    pub fn announce_steering(&mut self) {
        self.convoy.speed.get_or_insert(0.0);
    }

    /// Returns the point to head for, which is `position` itself when there is nowhere to go.
    pub fn next_position(&self, position: Vec3) -> Vec3 {
        match self.convoy.order {
            Some(order) => order.corner.as_vec3(),
            None => self.next_point().unwrap_or(position),
        }
    }

    /// Returns the velocity that an agent in a convoy is ordered to take.
    pub fn convoy_velocity(&self, position: Vec3, speed: f32, delta: f32) -> Vec3 {
        self.convoy.velocity(position, speed, delta)
    }

    /// Returns how much a walker without a body must rise to stay on its path, while it moves by `shift`. Its velocity
    /// is level, so nothing else would take it up a slope.
    pub fn rise_onto_path(&self, position: Vec3, shift: Vec3) -> f32 {
        if let Some(order) = self.convoy.order {
            return if shift.y == 0.0 { order.aim.y as f32 - position.y } else { 0.0 };
        }
        let Some(follower) = self.follower() else { return 0.0 };
        let Some(&next) = follower.remaining().first() else { return 0.0 };
        // A grid's paths lie on the floor, and a navmesh's somewhat above it.
        let lift = if self.path_grid_id().is_some() { 0.0 } else { follower.initial_height() };
        let offset = next + Vec3::Y * lift - position;
        offset.y * (shift.length() / offset.with_y(0.0).length().max(1e-6)).min(1.0)
    }

    /// Whether there is nowhere to go. An agent in a convoy that has arrived may still have to give way.
    pub fn is_finished(&self) -> bool {
        if !self.uses_convoy {
            return self.next_point().is_none() && !self.solo.mover.is_unsettled();
        }
        let has_failed = self.events.last_failure.is_some() && self.events.last_failure == self.convoy.status;
        (!self.is_navigating || has_failed) && self.convoy.order.is_none_or(|order| order.is_done)
    }

    /// Returns the status of the last query. Once an agent has joined a convoy, its path counts as partial until
    /// there is a plan for its target.
    pub fn status(&self, has_joined_convoy: bool) -> QueryStatus {
        match self.solo.status {
            Some(status) => status,
            None if has_joined_convoy && self.target.is_some() => {
                self.convoy.status.unwrap_or(Ok(PathStatus::Partial))
            }
            None => Err(QueryError::NotBaked),
        }
    }

    pub fn path_points(&self) -> impl Iterator<Item = Vec3> {
        let own = self.follower().into_iter().flat_map(|follower| &follower.path().points).copied();
        own.chain(self.convoy.points.iter().map(|point| point.as_vec3()))
    }

    /// Returns which of [`Self::path_points`] the agent is heading for.
    pub fn next_point_index(&self) -> usize {
        let own = self.follower().map(PathFollower::next_index);
        own.or(self.convoy.order.map(|order| order.next_index)).unwrap_or(0)
    }

    /// Returns the [`AgentGrid::id`] of the grid that the agent's own path was planned on.
    pub fn path_grid_id(&self) -> Option<u64> {
        self.solo.planner.grid_id()
    }

    fn follower(&self) -> Option<&PathFollower> {
        self.solo.mover.follower()
    }

    fn active_target(&self) -> Option<Vec3> {
        self.target.filter(|_| self.is_navigating).map(|target| target.as_vec3())
    }

    fn next_point(&self) -> Option<Vec3> {
        let crossing = self.solo.mover.crossing.map(|crossing| crossing.curve.to);
        crossing.or_else(|| self.solo.mover.next_point(self.active_target()?))
    }
}
