//! Fits the points of a walker's path to the floor: away from its rim, and near its height.

use glam::DVec3;

use super::Floors;
use super::corners::without_zigzags;
use crate::sight_line::is_clear;

/// A point beside a drop is moved at most this many metres, or one cell.
const MAX_SHIFT: f64 = 0.3;
/// A leg gets a point where its floor is more than this many metres above or below it.
const HEIGHT_TOLERANCE: f64 = 0.4;

impl Floors<'_> {
    /// Returns a point in a free cell that is as near to `point` as walls and drops allow.
    pub fn away_from_rim(&self, point: DVec3) -> DVec3 {
        let Some(floor) = self.under(point.as_ivec3()) else { return point };
        if self.neighbors(floor).missing == 0 {
            return point;
        }
        let point = self.within_margin(floor, point);
        if self.is_safe(floor, point) {
            return point;
        }
        let feet = point.with_y(self.height(floor) / self.frame.cell.y);
        let Some((floor, safe)) = self.nearest_safe_point(feet, MAX_SHIFT) else { return point };
        self.within_margin(floor, floor.clamp_to_layers(safe.with_y(point.y)))
    }

    /// Smooths a path whose points are in neighbouring cells. `smooth` only sees points that are away from the rim.
    pub fn smooth_with(&self, points: &[DVec3], smooth: impl FnOnce(&[DVec3]) -> Vec<DVec3>) -> Vec<DVec3> {
        let tree = self.grid.cells();
        let [start, goal] = [points[0], points[points.len() - 1]];
        let mut inner = Vec::with_capacity(points.len());
        for (index, &point) in points.iter().enumerate() {
            let moved = self.away_from_rim(point);
            let neighbors =
                [inner.last().copied().unwrap_or(start), points.get(index + 1).copied().unwrap_or(goal)];
            let can_move = moved != point && neighbors.into_iter().all(|other| is_clear(tree, other, moved));
            inner.push(if can_move { moved } else { point });
        }
        let corners = self.clear_of_drops(smooth(&inner));
        self.with_ends(without_zigzags(corners), [start, goal])
    }

    /// Puts the real ends on a path that leads between points near them, and adds points for the floor's height.
    pub fn with_ends(&self, mut points: Vec<DVec3>, ends: [DVec3; 2]) -> Vec<DVec3> {
        for end in ends {
            if end != points[0] {
                if self.can_leave_rim(end, points[1]) {
                    points[0] = end;
                } else {
                    points.insert(0, end);
                }
            }
            points.reverse();
        }
        let mut fitted = vec![points[0]];
        points.windows(2).for_each(|leg| self.add_leg(leg[0], leg[1], &mut fitted));
        fitted
    }

    /// Whether a path may lead straight to `next` from an end that is nearer to the rim than other points are.
    fn can_leave_rim(&self, end: DVec3, next: DVec3) -> bool {
        let stays_on_floor = self.under(end.as_ivec3()).is_some_and(|floor| {
            self.is_safe(floor, end) && self.walk(floor, end, (next - end).with_y(0.0), |_, _| true).is_ok()
        });
        stays_on_floor && is_clear(self.grid.cells(), end, next)
    }

    /// Appends the end of a leg, after the points at which its floor leaves the straight line.
    fn add_leg(&self, from: DVec3, to: DVec3, points: &mut Vec<DVec3>) {
        let cell = self.frame.cell.y;
        // Small cells tell the height well enough. A leg stays in the few free ones over its floor, so if it is in
        // the lowest layer at both ends, the floor is nowhere above it and at most a step below.
        let is_fine = cell < HEIGHT_TOLERANCE;
        let is_in_lowest_layer =
            |end: DVec3| self.under(end.as_ivec3()).is_some_and(|floor| floor.cell.y == from.y as i32);
        if is_fine
            && f64::from(self.walking.step_height) < HEIGHT_TOLERANCE
            && to.y as i32 == from.y as i32
            && [from, to].into_iter().all(is_in_lowest_layer)
        {
            return points.push(to);
        }
        let mut entries = Vec::new();
        if let Some(first) = self.under(from.as_ivec3()) {
            entries.push((0.0, first));
            _ = self.walk(first, from, (to - from).with_y(0.0), |floor, fraction| {
                entries.push((fraction, floor));
                true
            });
        }
        let sample = |index: usize| {
            let (entry, floor) = entries[index];
            let exit = entries.get(index + 1).map_or(1.0, |next| next.0);
            let height = if is_fine { f64::from(floor.cell.y) * cell } else { self.height(floor) };
            ((entry + exit) / 2.0, height)
        };
        let profile: Vec<_> = (0..entries.len()).map(sample).collect();
        let mut fractions = Vec::new();
        add_bends(&profile, &mut fractions);
        // A point on the border of its cell could be taken for one in the next.
        let is_inside = |point: &DVec3| !self.grid.cells().is_solid(point.as_ivec3());
        points.extend(fractions.into_iter().map(|fraction| from.lerp(to, fraction)).filter(is_inside));
        points.push(to);
    }
}

/// Appends the positions at which a profile of heights must bend, by the method of Douglas and Peucker.
fn add_bends(profile: &[(f64, f64)], bends: &mut Vec<f64>) {
    let [(start, low), .., (end, high)] = *profile else { return };
    let error = |index: &usize| {
        let (position, height) = profile[*index];
        (low + (high - low) * (position - start) / (end - start) - height).abs()
    };
    let worst = (1..profile.len() - 1).max_by(|a, b| error(a).total_cmp(&error(b)));
    if let Some(worst) = worst.filter(|worst| error(worst) > HEIGHT_TOLERANCE) {
        add_bends(&profile[..=worst], bends);
        bends.push(profile[worst].0);
        add_bends(&profile[worst..], bends);
    }
}
