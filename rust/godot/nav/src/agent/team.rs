//! What an agent does as a member of its grid's convoy.

use glam::DVec3;
use godot::classes::{CharacterBody3D, PhysicsBody3D};
use godot::prelude::*;
use karst_nav::team::ConvoyMember;
use karst_scene::convert::precise;

use super::KarstNavAgent;
use crate::grid::NavGrid3D;

impl KarstNavAgent {
    pub(super) fn uses_convoy(&self) -> bool {
        self.avoidance_enabled && self.avoidance_mode != Self::AVOIDANCE_VELOCITY
    }

    pub(crate) fn planning_radius(&self) -> f64 {
        self.radius
    }

    /// Returns the grid whose convoy the agent is in.
    pub(crate) fn convoy_grid(&self) -> Option<InstanceId> {
        self.convoy_grid_id.filter(|_| self.uses_convoy() && self.parent().is_some())
    }

    pub(super) fn join_convoy(&mut self, mut grid: Gd<NavGrid3D>) {
        if self.convoy_grid_id != Some(grid.instance_id()) {
            self.convoy_grid_id = Some(grid.instance_id());
            grid.bind_mut().add_convoy_agent(self.base().instance_id());
        }
    }

    /// The grid drops the agent from its roster in its next update.
    pub(super) fn leave_convoy(&mut self) {
        self.convoy_grid_id = None;
        self.collision_exceptions.remove_all();
        self.state.leave_convoy();
    }

    pub(crate) fn convoy_member(&self) -> ConvoyMember {
        let position = self.parent().map_or(DVec3::ZERO, |parent| precise(parent.get_global_position()));
        self.state.convoy_member(self.base().instance_id().to_i64() as u64, position)
    }

    /// Returns the bodies that the parent slid along, if its last move fell short of its order.
    pub(crate) fn blocking_bodies(&self, position: DVec3) -> Vec<Gd<PhysicsBody3D>> {
        if !self.state.is_behind_order(position) {
            return Vec::new();
        }
        let Some(Ok(body)) = self.parent().map(Gd::try_cast::<CharacterBody3D>) else { return Vec::new() };
        let collider = |index| body.get_slide_collision(index)?.get_collider()?.try_cast().ok();
        (0..body.get_slide_collision_count()).filter_map(collider).collect()
    }

    pub(crate) fn stop_colliding_with(&mut self, teammate: &Gd<PhysicsBody3D>) {
        if let Some(Ok(body)) = self.parent().map(Gd::try_cast::<PhysicsBody3D>) {
            self.collision_exceptions.add(body, teammate);
        }
    }
}
