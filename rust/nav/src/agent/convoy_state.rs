//! What an agent in a convoy remembers of its orders.

use glam::{DVec3, Vec3};

use crate::QueryStatus;
use crate::team::{MoveOrder, PlanView};

#[derive(Default)]
pub(super) struct ConvoyState {
    /// The speed that the agent has asked for since its last order. See [`crate::team::ConvoyMember::speed`].
    pub speed: Option<f32>,
    pub order: Option<MoveOrder>,
    pub status: Option<QueryStatus>,
    pub points: Vec<DVec3>,
    plan_revision: u64,
    is_walking: bool,
}

impl ConvoyState {
    /// Returns whether the order comes with a new path that leads anywhere.
    pub fn receive(&mut self, order: MoveOrder, plan: PlanView) -> bool {
        let has_new_points = self.plan_revision != plan.revision && plan.points.len() > 1;
        if has_new_points {
            self.points = plan.points.to_vec();
        }
        self.plan_revision = plan.revision;
        self.order = Some(order);
        self.status = order.status.map(Ok);
        self.is_walking = plan.is_walking;
        self.speed = None;
        has_new_points && plan.points.iter().any(|point| point.distance(plan.points[0]) > 1e-3)
    }

    pub fn velocity(&self, position: Vec3, speed: f32, delta: f32) -> Vec3 {
        let offset = self.order.map_or(Vec3::ZERO, |order| order.aim.as_vec3() - position);
        let offset = if self.is_walking { offset.with_y(0.0) } else { offset };
        let velocity = (offset / delta).clamp_length_max(speed.max(0.0));
        if velocity.is_finite() && delta > 0.0 { velocity } else { Vec3::ZERO }
    }

    pub fn is_behind_order(&self, position: DVec3) -> bool {
        let lag = self.order.map_or(DVec3::ZERO, |order| order.aim - position);
        let lag = if self.is_walking { lag.with_y(0.0) } else { lag };
        lag.length() > 0.01
    }
}
