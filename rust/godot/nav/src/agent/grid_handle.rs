//! A `NavGrid3D` as an agent's rules see it.

use glam::Vec3;
use godot::prelude::*;
use karst_nav::agent::AgentGrid;
use karst_nav::{Continuation, QueryResult, Route};
use karst_scene::convert::{ToEngine, ToGlam};

use crate::grid::NavGrid3D;

/// Each call borrows the grid only for as long as it needs to, because agents on other threads share it.
pub struct GridHandle(pub Gd<NavGrid3D>);

impl AgentGrid for GridHandle {
    fn id(&self) -> u64 {
        self.0.instance_id().to_i64() as u64
    }

    fn revision(&self) -> u64 {
        self.0.bind().revision()
    }

    fn position(&self) -> Vec3 {
        self.0.get_global_position().glam()
    }

    fn is_for_walking(&self) -> bool {
        self.0.bind().is_for_walking()
    }

    fn is_beyond_moving_box(&mut self, target: Vec3) -> bool {
        let mut grid = self.0.bind_mut();
        grid.follow_target_position().is_some() && !grid.contains_position(target.engine())
    }

    fn plan_segment(&mut self, from: Vec3, to: Vec3, radius: f64, continuation: Continuation) -> QueryResult {
        self.0.bind_mut().plan_segment(from.engine(), to.engine(), radius, 1, continuation)
    }

    fn is_route_open(&mut self, route: &Route, next: usize, radius: f64) -> bool {
        self.0.bind_mut().is_route_open(route, next, radius, 1)
    }
}
