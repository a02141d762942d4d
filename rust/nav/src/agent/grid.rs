//! What an agent needs from the grid that it plans on.

use glam::Vec3;

use crate::{Continuation, QueryResult, Route};

pub trait AgentGrid {
    /// Tells this grid from any other.
    fn id(&self) -> u64;

    /// Changes whenever the cells do.
    fn revision(&self) -> u64;

    fn position(&self) -> Vec3;

    fn is_for_walking(&self) -> bool;

    /// Whether `target` is outside a box that follows some node, so that the box may yet come to contain it.
    fn is_beyond_moving_box(&mut self, target: Vec3) -> bool;

    /// Plans the next segment of a path that gets as near to `to` as the box allows.
    fn plan_segment(&mut self, from: Vec3, to: Vec3, radius: f64, continuation: Continuation) -> QueryResult;

    /// Whether a route is still open from the leg that leads to its point `next`.
    fn is_route_open(&mut self, route: &Route, next: usize, radius: f64) -> bool;
}
