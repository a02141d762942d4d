//! The next leg of a route that leads through a grid's box.

use glam::Vec3;
use karst_movement::RayCaster;

use super::barriers::Survey;
use super::route::RouteAhead;
use super::trip::{FarTrip, Leg, LegRequest, PlanOutcome, TripFailure};
use crate::volume::ReachableSpace;

/// A leg ends at least this many of the grid's cells inside the box, since the outermost often have no way on.
const EXIT_MARGIN: f32 = 1.5;
/// A leg may end this many of the grid's cells from the route, or more where that is coarse.
const MIN_TOLERANCE: f32 = 3.0;
/// A flyer's leg may end up to this many times further from the route than a walker's.
const FLYER_TOLERANCES: [f32; 3] = [1.0, 2.0, 4.0];

impl FarTrip {
    /// Looks at most `limit` metres ahead. Returns `None` if the box has no way that gets on.
    pub(super) fn grid_leg(
        &mut self,
        request: &LegRequest<impl RayCaster>,
        space: &ReachableSpace,
        ahead: &RouteAhead,
        limit: f32,
    ) -> Option<PlanOutcome> {
        let LegRequest { land, traveller, from, goal, .. } = *request;
        let grid = space.query;
        let cell = grid.cell_size() as f32;
        let tolerance = self
            .tolerance(land)
            .max(MIN_TOLERANCE * cell)
            .min(space.box_size().x.min(space.box_size().z) / 8.0);
        let end = ahead.length().min(limit);
        let mut samples = Vec::new();
        for distance in (1..=(end / cell).ceil() as u32).map(|index| (index as f32 * cell).min(end)) {
            let point = self.on_the_ground(request, ahead.point_at(distance).0);
            if grid.contains_with_margin(point, EXIT_MARGIN * cell) {
                samples.push((distance, point));
            } else if !samples.is_empty() || distance > tolerance {
                break;
            }
        }
        let is_progress =
            |point: &Vec3| traveller.distance(from, *point).max((from.y - point.y).abs()) > 2.0 * cell;
        let leaves_box = samples.last()?.0 < ahead.length();
        if !leaves_box && !grid.contains_with_margin(goal, 0.0) {
            // The goal is above or below the box, which may yet follow the traveller up a tower or down a shaft.
            if let Some(point) =
                space.nearest(goal, space.box_size().with_x(tolerance).with_z(tolerance) * 2.0)
            {
                let is_nearer = point.distance(goal) < from.distance(goal) - 2.0 * cell;
                return Some(match (is_nearer, request.is_box_coming) {
                    (true, _) => PlanOutcome::Leg(Leg::OnGrid(point)),
                    (false, true) => PlanOutcome::Leg(Leg::Pending),
                    (false, false) if traveller.flies || (goal.y - from.y).abs() < traveller.height => {
                        return None;
                    }
                    (false, false) => PlanOutcome::Failure(TripFailure::GoalOffTheGround),
                });
            }
        }
        let level_reach = Vec3::splat(tolerance);
        let near = |point: Vec3| match traveller.flies {
            true => FLYER_TOLERANCES.into_iter().find_map(|scale| space.nearest(point, level_reach * scale)),
            false => space.nearest(point, level_reach.with_y(space.box_size().y)),
        };
        let stride = ((tolerance / cell) as usize).max(1);
        let candidates = samples.iter().rev().step_by(stride).take_while(|sample| sample.0 > tolerance);
        let furthest = candidates
            .enumerate()
            .find_map(|(index, &(distance, point))| Some((index, distance, near(point)?)));

        let (box_length, _) = *samples.last()?;
        let holds_goal = grid.contains_with_margin(goal, 0.0);
        let is_goal_missed = !leaves_box && holds_goal;
        let is_blocked = is_goal_missed || furthest.map_or(box_length > tolerance, |found| found.0 > 0);
        let can_learn = is_blocked && !traveller.flies && self.has_route();
        if can_learn && !space.touches_rim() {
            // Rays let a walker onto ground that the grid leaves out, and so they must lead it off again.
            return (!self.was_off_grid).then_some(PlanOutcome::Failure(TripFailure::Enclosed));
        }
        if can_learn {
            let survey = Survey {
                reached: space.positions(),
                covers: |position: Vec3| grid.contains_with_margin(position.with_y(space.middle().y), 0.0),
                missed_goal: holds_goal.then_some(goal),
            };
            if self.learn(request, survey, &ahead.up_to(box_length)) {
                return Some(PlanOutcome::Barrier);
            }
        }
        if let Some((_, distance, point)) = furthest.filter(|found| is_progress(&found.2)) {
            let tolerance = traveller.distance(point, ahead.point_at(distance).0) + cell;
            return Some(self.issue_leg(Leg::OnGrid(point), distance, tolerance));
        }
        // Near the rim, the way on may lie just outside. Elsewhere, what is in the way is smaller than a coarse cell.
        let is_deep_inside =
            grid.contains_with_margin(from, 2.0 * tolerance) && !space.is_near_top_or_bottom(from, tolerance);
        if !(can_learn && is_deep_inside) {
            return None;
        }
        let reached_length = furthest.map_or(0.0, |found| found.1);
        let is_apart = |point: Vec3| {
            [from, goal].into_iter().all(|end| !self.barriers.share_a_cell(land, &[end, point]))
        };
        let (_, point) =
            samples.into_iter().find(|&(distance, point)| distance > reached_length && is_apart(point))?;
        self.barriers.enclose(land, point);
        Some(PlanOutcome::Barrier)
    }
}
