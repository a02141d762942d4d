//! What a mover needs from the grid that it plans on.

use glam::Vec3;
use karst_movement::{MapBorder, RayCaster};

use super::search_queue::SearchTicket;
use crate::far::{FarTrip, Leg};
use crate::{Continuation, QueryResult, Route};

/// A grid as one body sees it, with its radius and its layers.
pub trait AgentGrid {
    /// Tells this grid from any other.
    fn id(&self) -> u64;

    /// Changes whenever the cells do.
    fn revision(&self) -> u64;

    fn position(&self) -> Vec3;

    /// Whether a worker is baking cells that will replace these, so that a failure says little.
    fn expects_new_cells(&self) -> bool {
        false
    }

    /// Whether `target` is outside a box that follows some node, so that the box may yet come to contain it.
    fn is_beyond_moving_box(&mut self, target: Vec3) -> bool;

    /// Says how a trip goes on that a following box cannot plan alone.
    fn next_leg(&mut self, _trip: &mut FarTrip, _rays: &mut impl RayCaster, _from: Vec3, _to: Vec3) -> Leg {
        Leg::ToGoal
    }

    /// Plans a whole path that gets as near to `to` as the box allows.
    fn plan_path(&mut self, from: Vec3, to: Vec3) -> QueryResult;

    /// Plans the next segment of such a path.
    fn plan_segment(&mut self, from: Vec3, to: Vec3, continuation: Continuation) -> QueryResult;

    /// Like [`Self::plan_path`], for a caller who needs only the path's ends.
    fn plan_ends(&mut self, from: Vec3, to: Vec3) -> QueryResult {
        self.plan_path(from, to)
    }

    /// Has a worker do what [`Self::plan_segment`] does. Returns `None` if the grid answers at once.
    fn start_search(&mut self, _from: Vec3, _to: Vec3, _continuation: Continuation) -> Option<SearchTicket> {
        None
    }

    /// Returns `None` until the result is due.
    fn take_search(&mut self, _ticket: &SearchTicket) -> Option<Route> {
        None
    }

    /// Whether a route is still open from the leg that leads to its point `next`.
    fn is_route_open(&mut self, route: &Route, next: usize) -> bool;

    fn find_border(&mut self, from: Vec3, to: Vec3) -> Option<MapBorder>;
}
