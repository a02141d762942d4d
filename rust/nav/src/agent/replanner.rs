//! Keeps one agent's own path valid as the agent, its target and the grid change.

use glam::{IVec3, Vec3};
use karst_movement::PathFollower;

use super::events::{AgentEvent, EventQueue};
use super::grid::AgentGrid;
use crate::{Continuation, PathStatus, QueryError, QueryResult, QueryStatus, Route};

const MAX_BUDGET_DOUBLINGS: u32 = 32;
/// A path is kept until its target has moved by this share of its distance from the agent.
const TARGET_TOLERANCE: f32 = 0.05;

/// Distances are in metres.
#[derive(Clone, Copy, Debug)]
pub struct AgentSettings {
    /// Zero stands for the grid's own agent radius.
    pub radius: f64,
    /// A corner counts as passed from this near. Less than 0.001 counts as that.
    pub path_desired_distance: f32,
    /// The agent has arrived this near to the end of its path. Less than 0.001 counts as that.
    pub target_desired_distance: f32,
    /// Further than this from its path, the agent plans again. Less than 0.1 counts as that.
    pub path_max_distance: f32,
}

impl AgentSettings {
    fn arrival_distance(&self) -> f32 {
        self.target_desired_distance.max(1e-3)
    }
}

/// The result of one query, and how far along it the agent is.
pub(super) struct PlannedPath {
    result: QueryResult,
    pub follower: PathFollower,
    pub grid_id: u64,
    target: Vec3,
    /// The grid's revision when the path was last known to be open.
    revision: u64,
    /// Where a moving box was, if the target lay beyond it. The path then ends at its border only for now.
    box_position: Option<Vec3>,
}

impl PlannedPath {
    pub fn status(&self) -> QueryStatus {
        self.result.as_ref().map(|route| route.status).map_err(|error| *error)
    }

    fn route(&self) -> Option<&Route> {
        self.result.as_ref().ok().filter(|route| route.has_path())
    }

    fn is_within(&self, distance: f32, from: Vec3, to: Vec3) -> bool {
        self.follower.offset(from, to).length() <= distance
    }

    /// Returns the route if it is partial and the agent has come to its end.
    fn finished_segment(&self) -> Option<&Route> {
        self.route()
            .filter(|route| route.status == PathStatus::Partial && self.follower.remaining().is_empty())
    }

    fn is_completed_at(&self, position: Vec3, arrival_distance: f32) -> bool {
        let is_at_end = match self.follower.remaining() {
            [] => true,
            [end] => self.is_within(arrival_distance, position, *end),
            _ => false,
        };
        is_at_end && self.box_position.is_none() && self.status() == Ok(PathStatus::Found)
    }
}

/// The inputs of one update.
pub(super) struct ReplanContext<'a, G> {
    pub grid: &'a mut G,
    pub events: &'a mut EventQueue,
    pub settings: AgentSettings,
    pub position: Vec3,
    pub target: Vec3,
}

#[derive(Default)]
pub(super) struct Replanner {
    pub path: Option<PlannedPath>,
    /// How many times the grid's expansion budget is doubled. This outlasts a path, or a moving target would lead
    /// the agent back into each dead end.
    budget_doublings: u32,
}

impl Replanner {
    /// Whether the agent stands at the end of a path that was planned for about this target.
    pub fn has_arrived_for(&self, target: Vec3, position: Vec3, settings: &AgentSettings) -> bool {
        let arrival_distance = settings.arrival_distance();
        self.path.as_ref().is_some_and(|path| {
            let end = path.follower.points().last();
            end.is_some_and(|&end| path.is_within(arrival_distance + 0.01, position, end))
                && path.target.distance(target) <= arrival_distance
        })
    }

    /// Moves on along the path, and plans again if that is needed. Returns whether the agent has arrived.
    pub fn update(&mut self, mut context: ReplanContext<impl AgentGrid>) -> bool {
        let position = context.position;
        let corner_distance = context.settings.path_desired_distance.max(1e-3);
        let kept = self.path.take().and_then(|path| context.revalidate(path));
        let mut path = kept.unwrap_or_else(|| context.plan(&[], self.budget_doublings));
        path.follower.advance(position, corner_distance);

        for attempt in 0..MAX_BUDGET_DOUBLINGS {
            let Some(segment) = path.finished_segment() else { break };
            // A budget too small to see past an obstacle leads nowhere, so it is doubled until it does.
            if attempt > 0 {
                self.budget_doublings = (self.budget_doublings + 1).min(MAX_BUDGET_DOUBLINGS);
            }
            path = context.plan(&segment.coarse, self.budget_doublings);
            path.follower.advance(position, corner_distance);
        }

        let arrival_distance = context.settings.arrival_distance();
        let has_arrived = path.is_completed_at(position, arrival_distance);
        if has_arrived {
            context.events.push_arrival(path.is_within(arrival_distance, position, path.target));
        }
        self.path = Some(path);
        has_arrived
    }
}

impl<G: AgentGrid> ReplanContext<'_, G> {
    /// Returns the path if it is still good.
    fn revalidate(&mut self, mut path: PlannedPath) -> Option<PlannedPath> {
        let tolerance =
            if path.route().is_some() { TARGET_TOLERANCE * self.position.distance(path.target) } else { 0.0 };
        let is_same_target = path.target.distance(self.target) <= tolerance;
        let has_strayed =
            path.follower.distance_from_path(self.position) > self.settings.path_max_distance.max(0.1);
        let has_box_moved = path.box_position.is_some_and(|position| position != self.grid.position());
        // A query that was refused is cheap to repeat, and its cause may have been put right.
        if !is_same_target || has_strayed || has_box_moved || path.result.is_err() {
            return None;
        }
        let revision = self.grid.revision();
        if path.revision != revision {
            // A search that found no path is repeated too, because the change may have opened one.
            let route = path.route()?;
            if !self.grid.is_route_open(route, path.follower.next_index(), self.settings.radius) {
                self.events.push(AgentEvent::PathCut);
                return None;
            }
            path.revision = revision;
        }
        Some(path)
    }

    fn plan(&mut self, coarse: &[IVec3], budget_doublings: u32) -> PlannedPath {
        let continuation = Continuation { coarse, budget_doublings };
        let result = self.grid.plan_segment(self.position, self.target, self.settings.radius, continuation);
        let points = result.iter().flat_map(|route| &route.points).map(|point| point.as_vec3()).collect();
        let path = PlannedPath {
            result,
            follower: PathFollower::new(points, self.grid.is_for_walking()),
            grid_id: self.grid.id(),
            target: self.target,
            box_position: self.grid.is_beyond_moving_box(self.target).then(|| self.grid.position()),
            revision: self.grid.revision(),
        };
        if !path.follower.points().is_empty() {
            self.events.last_failure = None;
            self.events.push(AgentEvent::PathChanged);
        } else if path.status() != Err(QueryError::NotBaked) {
            // A grid that is not baked yet is no failure. The agent just waits for it.
            self.events.push_failure(path.status());
        }
        path
    }
}
