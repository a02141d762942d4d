//! Connects a grid with the agents that have `avoidance_enabled` on it. This file knows both classes, so that the
//! grid need not know its agents.

use std::cell::LazyCell;

use godot::prelude::*;
use karst_nav::QueryError;
use karst_nav::team::{ConvoyAgent, ConvoyMember, MoveOrder, PlanView};
use karst_scene::objects::set_ticking;
use rustc_hash::FxHashSet;

use crate::agent::KarstNavAgent;
use crate::grid::NavGrid3D;

#[godot_api(secondary)]
impl NavGrid3D {
    #[func(gd_self)]
    fn _update_convoy(mut this: Gd<Self>) {
        let grid_id = this.instance_id();
        let mut roster = std::mem::take(&mut this.bind_mut().convoy);
        let agents: Vec<Gd<KarstNavAgent>> = (roster.agents.iter())
            .filter_map(|&id| Gd::<KarstNavAgent>::try_from_instance_id(id).ok())
            .filter(|agent| agent.bind().convoy_grid() == Some(grid_id))
            .collect();
        let Some(first) = agents.first() else {
            return set_ticking(&this, "physics_frame", "_update_convoy", false);
        };
        let delta = first.get_physics_process_delta_time();
        roster.agents = agents.iter().map(Gd::instance_id).collect();

        let mut grid = this.bind_mut();
        // The clock stops while all agents are paused, or they would count as stalled.
        if grid.is_baked() && agents.iter().any(|agent| agent.can_process()) {
            roster.coordinator.update(&mut *grid, agents.into_iter().map(AgentHandle).collect(), delta);
        }
        grid.convoy = roster;
    }
}

struct AgentHandle(Gd<KarstNavAgent>);

impl ConvoyAgent for AgentHandle {
    fn radius(&self) -> f64 {
        self.0.bind().planning_radius()
    }

    fn member(&self) -> ConvoyMember {
        self.0.bind().convoy_member()
    }

    fn reject(&mut self, error: QueryError) {
        self.0.bind_mut().state.reject(error);
    }

    fn receive_order(&mut self, order: MoveOrder, plan: PlanView) {
        self.0.bind_mut().state.receive_order(order, plan);
    }

    /// A body that a teammate's body has held back stops colliding with that one.
    fn resolve_contacts(agents: &mut [Self], members: &[ConvoyMember]) {
        let mut blocked = Vec::new();
        // Most frames have no contact, and then need no set.
        let team_bodies = LazyCell::new(|| {
            let bodies = agents.iter().filter_map(|agent| agent.0.bind().parent());
            bodies.map(|body| body.instance_id()).collect::<FxHashSet<_>>()
        });
        for (index, member) in members.iter().enumerate() {
            let blockers = agents[index].0.bind().blocking_bodies(member.position);
            let teammates = blockers.into_iter().filter(|body| team_bodies.contains(&body.instance_id()));
            blocked.extend(teammates.map(|body| (index, body)));
        }
        for (index, teammate) in blocked {
            agents[index].0.bind_mut().stop_colliding_with(&teammate);
        }
    }
}
