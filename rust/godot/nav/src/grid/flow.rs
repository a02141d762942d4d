//! The queries in which those who head for one goal share a search.

use glam::DVec3;
use godot::prelude::*;
use karst_nav::{Continuation, QueryResult};
use karst_scene::convert::{ToEngine, precise};
use karst_scene::threads::threads;

use super::NavGrid3D;
use crate::path::points_of;

#[threads(any)]
#[godot_api(secondary)]
impl NavGrid3D {
    /// Like `find_path()`, for a crowd. Once enough calls ask for about the same `to`, their paths come from one
    /// flow field. Such a path is about as short, but may differ from that of `find_path()`.
    #[func]
    fn find_shared_path(
        &mut self,
        from: Vector3,
        to: Vector3,
        #[opt(default = 0.0)] radius: f64,
        #[opt(default = 1)] navigation_layers: i64,
    ) -> PackedVector3Array {
        self.await_rebake();
        let result = self.shared_route([from, to].map(precise), radius, navigation_layers as u32, None);
        result.as_ref().map(points_of).unwrap_or_default()
    }

    /// The unit direction in which `find_shared_path()` sets off. For a walker it is level. It is zero at the goal,
    /// and when there is no path; `get_last_error()` then says why.
    #[func]
    fn get_flow_direction(
        &mut self,
        from: Vector3,
        to: Vector3,
        #[opt(default = 0.0)] radius: f64,
        #[opt(default = 1)] navigation_layers: i64,
    ) -> Vector3 {
        self.await_rebake();
        let result = self.shared_route([from, to].map(precise), radius, navigation_layers as u32, None);
        let found = result.ok().zip(self.cells.volume());
        found.map_or(Vector3::ZERO, |(route, volume)| volume.first_direction(&route, precise(from)).engine())
    }

    /// How many paths have come from a flow field so far, and so needed no search of their own.
    #[func]
    fn get_shared_path_count(&self) -> i64 {
        (self.searchers.flow_fields.shared_count() + self.searchers.of_agents.shared_count()) as i64
    }
}

impl NavGrid3D {
    /// With a `continuation`, PRA* may refine only one segment of the route.
    pub(super) fn shared_route(
        &mut self,
        ends: [DVec3; 2],
        radius: f64,
        layers: u32,
        continuation: Option<Continuation>,
    ) -> QueryResult {
        let mut fields = std::mem::take(&mut self.searchers.flow_fields);
        fields.keep_up_with(self.cells.volume().filter(|_| self.shares_searches));
        let result = self.search(radius, |query, searcher| {
            fields.route(&query.with_layers(layers), searcher, ends, continuation)
        });
        self.searchers.flow_fields = fields;
        result
    }
}
