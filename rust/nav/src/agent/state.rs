//! An agent's whole state, whether it plans for itself or takes orders from a convoy.

use glam::{DVec3, Vec3};
use karst_movement::PathFollower;

use super::convoy_state::ConvoyState;
use super::events::{AgentEvent, EventQueue};
use super::grid::AgentGrid;
use super::replanner::{AgentSettings, ReplanContext, Replanner};
use crate::team::{ConvoyMember, MoveOrder, PlanView};
use crate::{PathStatus, QueryError, QueryStatus};

#[derive(Default)]
pub struct NavAgent {
    /// The target outlasts arriving, so that an agent in a convoy comes back after giving way.
    target: Option<DVec3>,
    /// This is set from getting a target until arriving there.
    is_navigating: bool,
    uses_convoy: bool,
    replanner: Replanner,
    convoy: ConvoyState,
    events: EventQueue,
}

impl NavAgent {
    /// Sets off for `target`. The target that the agent has just arrived at starts nothing, so a script may set it
    /// in every frame without hearing of the same arrival again.
    pub fn set_target(&mut self, target: Vec3, position: Option<Vec3>, settings: &AgentSettings) {
        let previous = self.target.replace(target.as_dvec3());
        if self.uses_convoy {
            self.is_navigating |=
                !previous.is_some_and(|previous| previous.distance(target.as_dvec3()) < 1e-4);
        } else if !self.is_navigating
            && !position.is_some_and(|position| self.replanner.has_arrived_for(target, position, settings))
        {
            self.is_navigating = true;
            self.replanner = Replanner::default();
        }
    }

    /// Forgets the target, and the events that have not been taken.
    pub fn stop(&mut self) {
        self.target = None;
        self.is_navigating = false;
        self.replanner = Replanner::default();
        self.events = EventQueue::default();
    }

    /// Makes an agent that is on its way plan again in its next update.
    pub fn repath(&mut self) {
        if self.is_navigating {
            self.replanner.path = None;
        }
    }

    pub fn shift_origin(&mut self, offset: DVec3) {
        if let Some(target) = &mut self.target {
            *target += offset;
        }
        self.repath();
    }

    /// Switches between planning alone and taking orders. The agent keeps its target.
    pub fn set_uses_convoy(&mut self, uses_convoy: bool) {
        self.uses_convoy = uses_convoy;
        self.replanner.path = None;
        self.leave_convoy();
    }

    pub fn leave_convoy(&mut self) {
        self.convoy = ConvoyState::default();
    }

    /// Whether the agent needs a grid now. One in a convoy always does, because it may have to give way.
    pub fn needs_grid(&self) -> bool {
        self.is_navigating || self.uses_convoy
    }

    /// Advances an agent that plans for itself.
    pub fn update(&mut self, grid: &mut impl AgentGrid, position: Vec3, settings: AgentSettings) {
        if let Some(target) = self.target
            && self.is_navigating
        {
            let context = ReplanContext {
                grid,
                events: &mut self.events,
                settings,
                position,
                target: target.as_vec3(),
            };
            self.is_navigating = !self.replanner.update(context);
        }
    }

    /// Tells the agent that there is no grid at all. Returns whether that is news to it.
    pub fn report_missing_grid(&mut self) -> bool {
        self.replanner.path = None;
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
            None => self.remaining_points().first().copied().unwrap_or(position),
        }
    }

    /// Returns a velocity of at most `speed` that does not overshoot the next point within `delta` seconds.
    pub fn velocity(&self, position: Vec3, speed: f32, delta: f32) -> Vec3 {
        if self.uses_convoy {
            return self.convoy.velocity(position, speed, delta);
        }
        let follower = self.active_follower().filter(|_| speed > 0.0 && delta > 0.0);
        follower.and_then(|follower| follower.velocity(position, speed, delta)).unwrap_or_default()
    }

    /// Returns how much a node without a body must rise, on top of `velocity`, to stay on its path for `delta`
    /// seconds. A walker's velocity is level, so nothing else would take it up a slope.
    pub fn rise_onto_path(&self, position: Vec3, velocity: Vec3, speed: f32, delta: f32) -> f32 {
        if let Some(order) = self.convoy.order {
            return if velocity.y == 0.0 && speed > 0.0 { order.aim.y as f32 - position.y } else { 0.0 };
        }
        let Some(follower) = self.follower() else { return 0.0 };
        let Some(&next) = follower.remaining().first() else { return 0.0 };
        let shift = velocity * delta;
        (next.y - position.y) * shift.length() / follower.offset(position, next).length().max(1e-6) - shift.y
    }

    /// Whether there is nowhere to go. An agent in a convoy that has arrived may still have to give way.
    pub fn is_finished(&self) -> bool {
        if !self.uses_convoy {
            return self.remaining_points().is_empty();
        }
        let has_failed = self.events.last_failure.is_some() && self.events.last_failure == self.convoy.status;
        (!self.is_navigating || has_failed) && self.convoy.order.is_none_or(|order| order.is_done)
    }

    /// Returns the status of the last query. Once an agent has joined a convoy, its path counts as partial until
    /// there is a plan for its target.
    pub fn status(&self, has_joined_convoy: bool) -> QueryStatus {
        match &self.replanner.path {
            Some(path) => path.status(),
            None if has_joined_convoy && self.target.is_some() => {
                self.convoy.status.unwrap_or(Ok(PathStatus::Partial))
            }
            None => Err(QueryError::NotBaked),
        }
    }

    pub fn path_points(&self) -> impl Iterator<Item = Vec3> {
        let own = self.follower().into_iter().flat_map(PathFollower::points).copied();
        own.chain(self.convoy.points.iter().map(|point| point.as_vec3()))
    }

    /// Returns which of [`Self::path_points`] the agent is heading for.
    pub fn next_point_index(&self) -> usize {
        let own = self.follower().map(PathFollower::next_index);
        own.or(self.convoy.order.map(|order| order.next_index)).unwrap_or(0)
    }

    /// Returns the [`AgentGrid::id`] of the grid that the agent's own path was planned on.
    pub fn path_grid_id(&self) -> Option<u64> {
        self.replanner.path.as_ref().map(|path| path.grid_id)
    }

    fn follower(&self) -> Option<&PathFollower> {
        self.replanner.path.as_ref().map(|path| &path.follower)
    }

    fn active_follower(&self) -> Option<&PathFollower> {
        self.follower().filter(|_| self.is_navigating)
    }

    fn remaining_points(&self) -> &[Vec3] {
        self.active_follower().map_or(&[], PathFollower::remaining)
    }
}
