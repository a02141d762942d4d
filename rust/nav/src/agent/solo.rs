//! An agent that plans for itself. It turns what its mover does into the events of a navigation agent.

use glam::Vec3;
use karst_movement::{
    AgentBody, Crowd, MoveFailure, MoveRequest, Mover, MoverSettings, NavigationMap, ReplanPolicy,
    TravelStatus,
};

use super::events::{AgentEvent, EventQueue};
use super::grid::AgentGrid;
use super::planner::GridPlanner;
use super::travel_map::{Surroundings, TravelMap};
use crate::{PathStatus, QueryError, QueryStatus};

/// A path is kept until its target has moved by this share of its distance from the agent.
const TARGET_TOLERANCE: f32 = 0.05;
/// An agent that could not get free stands for this many seconds before it tries again.
const RETRY_DELAY: f32 = 1.5;

/// Returns the settings of an agent with these distances, in metres. Each has a least value that is used instead.
pub fn agent_settings(corner_distance: f32, arrival_distance: f32, max_path_distance: f32) -> MoverSettings {
    MoverSettings {
        arrival_distance: arrival_distance.max(1e-3),
        corner_distance: corner_distance.max(1e-3),
        max_path_distance: max_path_distance.max(0.1),
        leaves_map: false,
        replan: ReplanPolicy { distance: 0.0, share: TARGET_TOLERANCE, interval: 0.0 },
        ..MoverSettings::default()
    }
}

/// The target of the last trip, and where the agent stands since that has ended.
#[derive(Clone, Copy)]
struct TripEnd {
    target: Vec3,
    position: Vec3,
}

pub(super) struct SoloTrip {
    pub mover: Mover,
    pub planner: GridPlanner,
    /// The status of the last query, on whichever map.
    pub status: Option<QueryStatus>,
    end: Option<TripEnd>,
    /// The last failure reported in this trip is kept, so that it is reported only once.
    last_failure: Option<MoveFailure>,
    retry_time_left: f32,
}

impl Default for SoloTrip {
    fn default() -> Self {
        Self {
            mover: Mover::default(),
            planner: GridPlanner::for_agent(),
            status: None,
            end: None,
            last_failure: None,
            retry_time_left: 0.0,
        }
    }
}

impl SoloTrip {
    /// Forgets the trip. The body keeps its velocity, and finishes a link that it is on.
    pub fn reset(&mut self) {
        self.mover.reset();
        self.planner.reset();
        *self = Self {
            mover: std::mem::take(&mut self.mover),
            planner: std::mem::take(&mut self.planner),
            ..Self::default()
        };
    }

    pub fn forget_path(&mut self) {
        self.mover.forget_path();
        self.planner.forget_route();
        self.status = None;
    }

    pub fn shift_origin(&mut self, by: Vec3) {
        self.mover.shift_origin(by);
        self.end = self.end.map(|end| TripEnd { target: end.target + by, position: end.position + by });
    }

    /// Whether the agent still stands where a trip for about this target has left it.
    pub fn has_ended_for(&self, target: Vec3, body: &AgentBody) -> bool {
        let tolerance = self.mover.settings.arrival_distance;
        self.end.is_some_and(|end| {
            end.target.distance(target) <= tolerance
                && body.offset_to(end.position).length() <= tolerance + 0.01
                && (end.position.y - body.position().y).abs() <= tolerance + body.capsule.height / 2.0
        })
    }

    /// Moves on along the path, and plans again if that is needed. Returns whether the trip goes on.
    pub fn update(
        &mut self,
        surroundings: &mut Surroundings<impl AgentGrid, impl NavigationMap>,
        body: &AgentBody,
        target: Vec3,
        events: &mut EventQueue,
    ) -> bool {
        let status =
            self.mover.update(&mut TravelMap { surroundings, planner: &mut self.planner }, body, target);
        self.pass_on_events(events);
        let query_status = self.planner.status().unwrap_or(match status {
            TravelStatus::Failed(MoveFailure::NoPath(_)) => Ok(PathStatus::Unreachable),
            _ if self.mover.next_point(target).is_none() => Err(QueryError::NotBaked),
            _ => Ok(PathStatus::Found),
        });
        self.status = Some(query_status);
        // A map that is not ready yet is no failure. The agent just waits for it.
        if !matches!(query_status, Ok(PathStatus::Found | PathStatus::Partial) | Err(QueryError::NotBaked)) {
            let reason = if let TravelStatus::Failed(MoveFailure::NoPath(reason)) = status {
                Some(reason)
            } else {
                None
            };
            events.push_failure_because(query_status, reason);
        }
        self.take_status(status, body, target, events)
    }

    pub fn pass_on_events(&mut self, events: &mut EventQueue) {
        let happened = self.mover.take_events();
        if happened.is_path_cut {
            events.push(AgentEvent::PathCut);
        }
        if happened.has_new_path {
            events.last_failure = None;
            events.push(AgentEvent::PathChanged);
        }
        if let Some(link) = happened.reached_link {
            events.push(AgentEvent::LinkReached(link));
        }
    }

    /// Returns whether the trip goes on.
    fn take_status(
        &mut self,
        status: TravelStatus,
        body: &AgentBody,
        target: Vec3,
        events: &mut EventQueue,
    ) -> bool {
        use MoveFailure as F;
        match status {
            TravelStatus::Moving | TravelStatus::Failed(F::NoPath(_)) => return true,
            TravelStatus::Arrived | TravelStatus::Failed(F::GoalOffMap) => {}
            TravelStatus::Failed(failure) => {
                if self.last_failure.replace(failure) != Some(failure) {
                    events.push(AgentEvent::MoveFailed(failure));
                }
                if !matches!(failure, F::GoalOutOfReach | F::GoalOnAnotherFloor | F::GoalOccupied) {
                    self.retry_time_left = if failure == F::NotMoved { 0.0 } else { RETRY_DELAY };
                    return true;
                }
            }
        }
        events.push_arrival(status == TravelStatus::Arrived);
        self.end = Some(TripEnd { target, position: body.position() });
        false
    }

    /// Sets what the body wants for `step` seconds, after [`Self::update`]. Returns whether the trip goes on.
    pub fn head_for(
        &mut self,
        surroundings: &mut Surroundings<impl AgentGrid, impl NavigationMap>,
        body: &AgentBody,
        target: Vec3,
        [speed, step]: [f32; 2],
        events: &mut EventQueue,
    ) -> bool {
        self.retry_time_left -= step;
        if self.retry_time_left > 0.0 {
            return true;
        }
        let map = &mut TravelMap { surroundings, planner: &mut self.planner };
        let status = self.mover.head_for(map, body, target, speed, step);
        self.take_status(status, body, target, events)
    }

    /// One that waits to try again counts its ticks, and so skips none.
    pub fn keep_move(&mut self, body: &AgentBody, request: MoveRequest) {
        if self.retry_time_left <= 0.0 {
            self.mover.keep_move(body, request);
        }
    }

    pub fn commit(
        &mut self,
        surroundings: &mut Surroundings<impl AgentGrid, impl NavigationMap>,
        crowd: Option<&mut Crowd>,
        body: &AgentBody,
        step: f32,
    ) -> Vec3 {
        let map = &mut TravelMap { surroundings, planner: &mut self.planner };
        let velocity = match crowd {
            Some(crowd) => self.mover.commit(map, crowd, body, step),
            None => self.mover.commit_alone(map, body, step),
        };
        // Making way for others does not undo an arrival.
        if let Some(end) = self.end.as_mut().filter(|_| velocity != Vec3::ZERO) {
            end.position = body.position();
        }
        velocity
    }
}
