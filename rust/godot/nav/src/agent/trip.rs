//! When an agent plans, goes on and arrives.

use glam::Vec3;
use godot::prelude::*;
use karst_movement::PathFollower;
use karst_nav::{Continuation, PathStatus, Route};

use super::KarstNavAgent;
use crate::NavGrid3D;
use crate::grid::GRID_GROUP;
use crate::path::{Answer, KarstPath, Refusal};
use karst_scene::convert::{ToEngine, ToGlam};
use karst_scene::objects::{emit, members};

const MAX_DOUBLINGS: u32 = 32;
/// A path is kept until its target has moved by this share of its distance.
const TARGET_SLACK: f32 = 0.05;

/// One planned way to the target.
pub struct Trip {
    pub answer: Answer,
    pub follower: PathFollower,
    target: Vec3,
    /// That of the grid's cells when the path was last known to be open.
    revision: u64,
    grid: InstanceId,
    /// Where a moving box was that the target lay beyond.
    box_position: Option<Vector3>,
}

impl Trip {
    pub fn route(&self) -> Option<&Route> {
        self.answer.as_ref().ok().filter(|route| route.has_path())
    }

    fn is_within(&self, distance: f32, from: Vec3, to: Vec3) -> bool {
        self.follower.offset(from, to).length() <= distance
    }
}

/// All trips from setting a target to arriving.
#[derive(Default)]
pub struct Journey {
    pub is_under_way: bool,
    pub trip: Option<Trip>,
    /// Of the grid's budget. Kept from trip to trip, or a moving target would lead back into each dead end.
    budget_doublings: u32,
    /// The status of the failure that was last announced.
    pub failure: Option<i64>,
    /// Emitted once no borrow is held.
    signals: Vec<(&'static str, Vec<Variant>)>,
    is_emitting: bool,
}

impl Journey {
    pub fn stop(&mut self) {
        *self = Self { is_emitting: self.is_emitting, ..Self::default() };
    }

    /// What a level move toward the next point must rise to keep to the path.
    pub fn rise_along(&self, position: Vec3, shift: Vec3) -> f32 {
        let Some((trip, &next)) =
            self.trip.as_ref().and_then(|trip| Some((trip, trip.follower.remaining().first()?)))
        else {
            return 0.0;
        };
        (next.y - position.y) * shift.length() / trip.follower.offset(position, next).length().max(1e-6)
            - shift.y
    }

    pub fn announce(&mut self, signal: &'static str, arguments: Vec<Variant>) {
        if self.signals.iter().all(|(queued, _)| *queued != signal) {
            self.signals.push((signal, arguments));
        }
    }

    /// Returns whether this is news.
    pub fn fail(&mut self, status: i64) -> bool {
        let is_news = self.failure.replace(status) != Some(status);
        if is_news {
            self.announce("navigation_failed", vec![status.to_variant()]);
        }
        is_news
    }
}

impl KarstNavAgent {
    /// Returns whether the agent is still alive. What a handler's own calls cause is emitted next time,
    /// or one that asks for a new path would never end.
    pub(super) fn update(this: &Gd<Self>) -> bool {
        Self::advance_and_emit(this);
        this.is_instance_valid()
    }

    /// Returns whether it emitted anything.
    fn advance_and_emit(this: &Gd<Self>) -> bool {
        let mut agent = this.clone();
        let mut node = agent.bind_mut();
        node.advance();
        if std::mem::replace(&mut node.journey.is_emitting, true) {
            return false;
        }
        let signals = std::mem::take(&mut node.journey.signals);
        drop(node);
        let is_alive = signals.iter().all(|(signal, arguments)| emit(this, signal, arguments));
        if is_alive {
            agent.bind_mut().journey.is_emitting = false;
        }
        !signals.is_empty()
    }

    /// Given what is left of the path, and the parent's position.
    pub(super) fn read<T>(this: Gd<Self>, read: impl FnOnce(&PathFollower, Vec3) -> T) -> Option<T> {
        if Self::advance_and_emit(&this) && this.is_instance_valid() {
            // A handler may have set a new target.
            Self::advance_and_emit(&this);
        }
        let node = this.is_instance_valid().then(|| this.bind())?;
        let trip = node.journey.trip.as_ref().filter(|_| node.journey.is_under_way);
        Some(read(trip.map_or(&PathFollower::default(), |trip| &trip.follower), node.position()?))
    }

    pub(super) fn parent(&self) -> Option<Gd<Node3D>> {
        self.base().get_parent()?.try_cast::<Node3D>().ok().filter(|parent| parent.is_inside_tree())
    }

    pub(super) fn find_grid(&self, position: Vec3) -> Option<Gd<NavGrid3D>> {
        let known = self.team_grid().or(self.journey.trip.as_ref().map(|trip| trip.grid));
        let known = known.and_then(|grid| Gd::try_from_instance_id(grid).ok());
        self.get_nav_grid().or(known).or_else(|| {
            let mut grids = members::<NavGrid3D>(GRID_GROUP);
            grids.retain(|grid| {
                Some(grid.get_world_3d()) == self.parent().map(|parent| parent.get_world_3d())
            });
            let holding = grids.iter_mut().position(|grid| grid.bind_mut().holds(position.engine()));
            grids.into_iter().nth(holding.unwrap_or(0))
        })
    }

    /// A target that it has just arrived at does not finish the same journey again and again.
    pub(super) fn set_off_for(&mut self, target: Vec3) {
        let before = self.membership.target.replace(target.as_dvec3());
        if self.avoidance_enabled {
            self.journey.is_under_way |=
                !before.is_some_and(|before| before.distance(target.as_dvec3()) < 1e-4);
            return;
        }
        let is_there = |(trip, here): (&Trip, Vec3)| {
            let is_at_end = trip
                .follower
                .points()
                .last()
                .is_some_and(|&end| trip.is_within(self.arrival() + 0.01, here, end));
            is_at_end && trip.target.distance(target) <= self.arrival()
        };
        if !self.journey.is_under_way
            && !self.journey.trip.as_ref().zip(self.position()).is_some_and(is_there)
        {
            (self.journey.is_under_way, self.journey.trip, self.journey.budget_doublings) = (true, None, 0);
        }
    }

    pub(super) fn position(&self) -> Option<Vec3> {
        // Unlike the position alone, the transform can be read from any thread.
        Some(self.parent()?.get_global_transform().origin.glam())
    }

    fn arrival(&self) -> f32 {
        (self.target_desired_distance as f32).max(1e-3)
    }

    fn advance(&mut self) {
        let Some(position) = self.position().filter(|_| self.journey.is_under_way || self.avoidance_enabled)
        else {
            return;
        };
        let Some(mut grid) = self.find_grid(position) else {
            self.journey.trip = None;
            if self.journey.fail(KarstPath::status_of(&Err(Refusal::NotBaked))) {
                godot::global::push_warning(vslice!["KarstNavAgent: the scene has no NavGrid3D to plan on"]);
            }
            if self.avoidance_enabled {
                self.refuse(Refusal::NotBaked);
            }
            return;
        };
        if self.avoidance_enabled {
            return self.join(&mut grid);
        }
        let kept = self.journey.trip.take().and_then(|trip| self.keep(trip, &mut grid, position));
        let mut trip = kept.unwrap_or_else(|| self.plan(&mut grid, position, &[]));
        let corner = (self.path_desired_distance as f32).max(1e-3);
        trip.follower.advance(position, corner);
        for attempt in 0..MAX_DOUBLINGS {
            let is_used_up =
                |route: &&Route| route.status == PathStatus::Partial && trip.follower.remaining().is_empty();
            let Some(route) = trip.route().filter(is_used_up) else { break };
            // A budget too small to see past an obstacle leads nowhere, so it is doubled until it does.
            self.journey.budget_doublings =
                (self.journey.budget_doublings + attempt.min(1)).min(MAX_DOUBLINGS);
            trip = self.plan(&mut grid, position, &route.coarse);
            trip.follower.advance(position, corner);
        }
        let is_at_end = match trip.follower.remaining() {
            [] => true,
            [end] => trip.is_within(self.arrival(), position, *end),
            _ => false,
        };
        if is_at_end
            && trip.box_position.is_none()
            && trip.route().is_some_and(|route| route.status == PathStatus::Found)
        {
            if trip.is_within(self.arrival(), position, trip.target) {
                self.journey.announce("target_reached", Vec::new());
            }
            self.journey.announce("navigation_finished", Vec::new());
            self.journey.is_under_way = false;
        }
        self.journey.trip = Some(trip);
    }

    /// The trip, if it is still good.
    fn keep(&mut self, mut trip: Trip, grid: &mut Gd<NavGrid3D>, position: Vec3) -> Option<Trip> {
        let slack = if trip.route().is_some() { TARGET_SLACK * position.distance(trip.target) } else { 0.0 };
        let is_same_target = trip.target.distance(self.target_position.glam()) <= slack;
        let has_strayed =
            trip.follower.distance_from_path(position) > (self.path_max_distance as f32).max(0.1);
        let has_box_moved = trip.box_position.is_some_and(|position| position != grid.get_global_position());
        // A refusal is cheap to ask about again, and its cause may have been put right.
        if !is_same_target || has_strayed || has_box_moved || trip.answer.is_err() {
            return None;
        }
        let revision = grid.bind().revision();
        if std::mem::replace(&mut trip.revision, revision) != revision
            && !grid.bind_mut().is_route_open(trip.route()?, trip.follower.next_index(), self.radius)
        {
            self.journey.announce("path_cut", Vec::new());
            return None;
        }
        Some(trip)
    }

    fn plan(&mut self, grid: &mut Gd<NavGrid3D>, position: Vec3, coarse: &[glam::IVec3]) -> Trip {
        let (id, mut grid) = (grid.instance_id(), grid.bind_mut());
        let onward = Continuation { coarse, budget_doublings: self.journey.budget_doublings };
        let answer = grid.next_segment(position.engine(), self.target_position, self.radius, onward);
        let points: Vec<Vec3> =
            answer.iter().flat_map(|route| &route.points).map(|point| point.as_vec3()).collect();
        if !points.is_empty() {
            self.journey.failure = None;
            self.journey.announce("path_changed", Vec::new());
        } else if !matches!(answer, Err(Refusal::NotBaked)) {
            // A grid that is still to be baked is waited for in silence.
            self.journey.fail(KarstPath::status_of(&answer));
        }
        let follower = PathFollower::new(points, grid.is_for_walking());
        let is_beyond = grid.target_position().is_some() && !grid.holds(self.target_position);
        let box_position = is_beyond.then(|| grid.base().get_global_position());
        Trip {
            answer,
            follower,
            box_position,
            target: self.target_position.glam(),
            revision: grid.revision(),
            grid: id,
        }
    }
}
