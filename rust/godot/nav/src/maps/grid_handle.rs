//! A `NavGrid3D` as one mover sees it.

use glam::Vec3;
use godot::prelude::*;
use karst_movement::{MapBorder, RayCaster};
use karst_nav::agent::{AgentGrid, SearchTicket};
use karst_nav::far::{FarTrip, Leg};
use karst_nav::{Continuation, QueryResult, Route};
use karst_scene::convert::{ToEngine, ToGlam};

use crate::grid::NavGrid3D;

/// Each call borrows the grid only for as long as it needs to, because agents on other threads share it.
pub struct GridHandle {
    pub grid: Gd<NavGrid3D>,
    /// Zero stands for the grid's own agent radius.
    pub radius: f64,
    pub layers: u32,
}

impl AgentGrid for GridHandle {
    fn id(&self) -> u64 {
        self.grid.instance_id_unchecked().to_i64() as u64
    }

    fn revision(&self) -> u64 {
        self.grid.bind().revision()
    }

    fn position(&self) -> Vec3 {
        self.grid.get_global_position().glam()
    }

    fn expects_new_cells(&self) -> bool {
        self.grid.bind().is_rebaking_new_land()
    }

    fn is_beyond_moving_box(&mut self, target: Vec3) -> bool {
        self.grid.bind_mut().is_beyond_moving_box(target)
    }

    fn next_leg(&mut self, trip: &mut FarTrip, rays: &mut impl RayCaster, from: Vec3, to: Vec3) -> Leg {
        self.grid.bind_mut().next_leg(trip, rays, [from, to], self.radius, self.layers)
    }

    fn plan_path(&mut self, from: Vec3, to: Vec3) -> QueryResult {
        self.grid.bind_mut().path_within_box(from.engine(), to.engine(), self.radius, self.layers)
    }

    fn plan_segment(&mut self, from: Vec3, to: Vec3, continuation: Continuation) -> QueryResult {
        self.grid.bind_mut().plan_segment(from.engine(), to.engine(), self.radius, self.layers, continuation)
    }

    fn plan_ends(&mut self, from: Vec3, to: Vec3) -> QueryResult {
        self.grid.bind_mut().path_ends(from.engine(), to.engine(), self.radius, self.layers)
    }

    fn start_search(&mut self, from: Vec3, to: Vec3, continuation: Continuation) -> Option<SearchTicket> {
        self.grid.bind_mut().start_search(
            [from.engine(), to.engine()],
            self.radius,
            self.layers,
            continuation,
        )
    }

    fn take_search(&mut self, ticket: &SearchTicket) -> Option<Route> {
        self.grid.bind_mut().take_search(ticket)
    }

    fn is_route_open(&mut self, route: &Route, next: usize) -> bool {
        self.grid.bind_mut().is_route_open(route, next, self.radius, self.layers)
    }

    fn find_border(&mut self, from: Vec3, to: Vec3) -> Option<MapBorder> {
        self.grid.bind_mut().find_border(from, to, self.radius, self.layers)
    }
}
