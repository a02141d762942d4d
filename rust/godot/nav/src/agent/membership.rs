//! An agent with `avoidance_enabled`, which takes its orders from its grid.

use std::ops::Deref;

use glam::{DVec3, Vec3};
use godot::classes::{CharacterBody3D, PhysicsBody3D};
use godot::prelude::*;
use karst_nav::PathStatus;
use karst_nav::team::{ConvoyMember, MoveOrder};
use rustc_hash::FxHashSet;

use super::KarstNavAgent;
use crate::NavGrid3D;
use crate::path::{KarstPath, Refusal};
use karst_scene::convert::precise;

#[derive(Default)]
pub struct Membership {
    grid: Option<InstanceId>,
    /// It outlasts arriving, so that the agent comes back after giving way.
    pub target: Option<DVec3>,
    pub speed: Option<f32>,
    pub order: Option<MoveOrder>,
    pub status: Option<i64>,
    pub points: Vec<DVec3>,
    revision: u64,
    walks: bool,
    /// Its own body, and a teammate's that it has stopped colliding with.
    exceptions: Vec<[InstanceId; 2]>,
}

impl Membership {
    pub fn velocity(&self, position: Vec3, speed: f32, delta: f32) -> Vec3 {
        let way = self.order.map_or(Vec3::ZERO, |order| order.aim.as_vec3() - position);
        let velocity =
            (if self.walks { way.with_y(0.0) } else { way } / delta).clamp_length_max(speed.max(0.0));
        if velocity.is_finite() && delta > 0.0 { velocity } else { Vec3::ZERO }
    }

    pub fn leave(&mut self) {
        for pair in &self.exceptions {
            if let [Ok(mut own), Ok(other)] = pair.map(Gd::<PhysicsBody3D>::try_from_instance_id) {
                own.remove_collision_exception_with(&other);
            }
        }
        *self = Self { target: self.target, ..Self::default() };
    }
}

impl KarstNavAgent {
    /// The grid whose team it is in.
    pub fn team_grid(&self) -> Option<InstanceId> {
        self.membership.grid.filter(|_| self.avoidance_enabled && self.parent().is_some())
    }

    pub fn clearance(&self) -> f64 {
        self.radius
    }

    pub fn member(&self) -> ConvoyMember {
        let position = self.parent().map_or(DVec3::ZERO, |parent| precise(parent.get_global_position()));
        ConvoyMember {
            id: self.base().instance_id().to_i64() as u64,
            position,
            target: self.membership.target,
            speed: self.membership.speed.map(|speed| speed.max(0.0).into()),
        }
    }

    pub fn body(&self) -> Option<InstanceId> {
        self.parent().map(|parent| parent.instance_id())
    }

    /// Those of the team's `bodies` that kept it from where it was sent.
    pub fn bumped(
        &self,
        position: DVec3,
        bodies: &impl Deref<Target = FxHashSet<InstanceId>>,
    ) -> Vec<Gd<PhysicsBody3D>> {
        let lag = self.membership.order.map_or(DVec3::ZERO, |order| order.aim - position);
        let is_behind = if self.membership.walks { lag.with_y(0.0) } else { lag }.length() > 0.01;
        let body = is_behind.then(|| self.parent()?.try_cast::<CharacterBody3D>().ok()).flatten();
        let Some(body) = body else { return Vec::new() };
        let count = body.get_slide_collision_count();
        let other = |index| body.get_slide_collision(index)?.get_collider()?.try_cast::<PhysicsBody3D>().ok();
        (0..count).filter_map(other).filter(|other| bodies.contains(&other.instance_id())).collect()
    }

    /// The plan keeps teammates' origins apart. Bodies that are wider than that would jam for good.
    pub fn pass_through(&mut self, other: &Gd<PhysicsBody3D>) {
        let Some(mut own) = self.parent().and_then(|parent| parent.try_cast::<PhysicsBody3D>().ok()) else {
            return;
        };
        let (exceptions, pair) = (&mut self.membership.exceptions, [own.instance_id(), other.instance_id()]);
        exceptions.retain(|[_, other]| other.lookup_validity());
        if !exceptions.contains(&pair) {
            own.add_collision_exception_with(other);
            exceptions.push(pair);
        }
    }

    pub(super) fn join(&mut self, grid: &mut Gd<NavGrid3D>) {
        if self.membership.grid.replace(grid.instance_id()) != Some(grid.instance_id()) {
            grid.bind_mut().enlist(self.base().instance_id());
        }
    }

    pub fn refuse(&mut self, refusal: Refusal) {
        let status = KarstPath::status_of(&Err(refusal));
        (self.membership.order, self.membership.status) = (None, Some(status));
        self.journey.fail(status);
    }

    /// The signals wait for the agent's own turn.
    pub fn obey(&mut self, order: MoveOrder, revision: u64, points: &[DVec3], walks: bool) {
        let Self { membership, journey, .. } = self;
        if std::mem::replace(&mut membership.revision, revision) != revision && points.len() > 1 {
            membership.points = points.to_vec();
            if points.iter().any(|point| point.distance(points[0]) > 1e-3) {
                journey.announce("path_changed", Vec::new());
            }
        }
        (membership.order, membership.walks, membership.speed) = (Some(order), walks, None);
        membership.status = order.status.map(|status| KarstPath::describe(status).0);
        match order.status.filter(|_| journey.is_under_way) {
            Some(PathStatus::Found) if order.is_done => {
                if order.is_on_target {
                    journey.announce("target_reached", Vec::new());
                }
                journey.announce("navigation_finished", Vec::new());
                (journey.is_under_way, journey.failure) = (false, None);
            }
            None | Some(PathStatus::Found | PathStatus::Partial) => {}
            Some(status) => _ = journey.fail(KarstPath::describe(status).0),
        }
    }

    /// One that has arrived may have to move again, to give way.
    pub(super) fn is_at_rest(&self) -> bool {
        let has_failed = self.journey.failure.is_some() && self.journey.failure == self.membership.status;
        (!self.journey.is_under_way || has_failed) && self.membership.order.is_none_or(|order| order.is_done)
    }
}
