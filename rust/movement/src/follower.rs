//! Goes from point to point of a path.

use glam::Vec3;

use crate::body::AgentBody;
use crate::link_crossing::LINK_END_DISTANCE;
use crate::path::Path;
use crate::queries::NavigationMap;
use crate::status::ReachedLink;

/// A body that overshot a point has passed it only if it is this near to the line of that leg.
const MAX_OVERSHOOT_OFFSET: f32 = 0.3;
/// A body that is wider than its map allows for cannot reach a corner. Against a wall, it passes one from this near.
const BLOCKED_CORNER_DISTANCE: f32 = 0.25;
/// A body that is off its line may cut a corner from this near. From further away it could cross costly ground.
const CORNER_CUT_DISTANCE: f32 = 2.5;
/// Lines of sight on the map are checked this far.
const SIGHT_DISTANCE: f32 = 8.0;
/// Corners lie on the border of the map, so a line that ends this near to one has reached it.
const SIGHT_TOLERANCE: f32 = 0.15;

#[derive(Clone, Debug, Default)]
pub struct PathFollower {
    path: Path,
    next: usize,
    /// How high the body was above the path when that was planned. A script may keep it hovering there.
    initial_height: f32,
}

/// A walker that is further than this above or below its path is not on it.
fn height_tolerance(body: &AgentBody) -> f32 {
    (0.55 * body.capsule.height).max(0.8)
}

impl PathFollower {
    pub fn new(path: Path, body: &AgentBody) -> Self {
        let initial_height = path.points.first().map_or(0.0, |start| body.position().y - start.y);
        Self { path, next: 0, initial_height }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn initial_height(&self) -> f32 {
        self.initial_height
    }

    pub fn next_index(&self) -> usize {
        self.next
    }

    pub fn remaining(&self) -> &[Vec3] {
        &self.path.points[self.next..]
    }

    /// Returns the link that starts at the point of this index.
    pub fn link_at(&self, index: usize) -> Option<ReachedLink> {
        let link = self.path.links.iter().find(|link| link.start == index)?;
        let &[entry, exit] = self.path.points.get(index..index + 2)? else { return None };
        Some(ReachedLink { kind: link.kind, index, entry, exit })
    }

    /// Heads for the far end of the link that starts at the next point.
    pub fn enter_link(&mut self) {
        self.next += 1;
    }

    /// Whether the next point is the far end of a link.
    pub fn is_on_link(&self) -> bool {
        self.next.checked_sub(1).is_some_and(|start| self.link_at(start).is_some())
    }

    /// Checks whether the body is at the height of a point of the path. A flyer always is.
    pub fn is_level_with(&self, body: &AgentBody, point: Vec3) -> bool {
        let height = body.position().y - point.y;
        body.flies || height.abs().min((height - self.initial_height).abs()) <= height_tolerance(body)
    }

    /// Moves on past the points that the body is within `tolerance` of, or has overshot. It stops at a link.
    /// A body that `is_off_line` may have been led round the end of its path, and must come back to that.
    pub fn advance(&mut self, body: &AgentBody, tolerance: f32, is_off_line: bool) {
        while let Some(&point) = self.remaining().first() {
            let is_end = self.remaining().len() == 1;
            let leg = body.flatten(point - self.previous_point());
            let past = -body.offset_to(point);
            let has_overshot = !(is_end && is_off_line)
                && leg.dot(past) > 0.0
                && past.reject_from(leg).length() <= MAX_OVERSHOOT_OFFSET;
            let least_tolerance = match body.wall_normal {
                _ if self.is_on_link() => LINK_END_DISTANCE,
                Some(_) if !is_end => BLOCKED_CORNER_DISTANCE,
                _ => 0.0,
            };
            let is_passed = past.length() <= tolerance.max(least_tolerance) || has_overshot;
            if !is_passed || !self.is_level_with(body, point) || self.link_at(self.next).is_some() {
                return;
            }
            self.next += 1;
        }
    }

    /// Finds the point to head for, for a body that is off its line. Returns false if a wall hides the path.
    pub fn rejoin(&mut self, map: &mut impl NavigationMap, body: &AgentBody, may_cut: bool) -> bool {
        let mut is_in_sight = |point: Vec3| {
            let offset = body.offset_to(point).clamp_length_max(SIGHT_DISTANCE);
            let border = map.find_border(body, body.position(), body.position() + offset);
            border.is_none_or(|border| border.distance >= offset.length() - SIGHT_TOLERANCE)
        };
        let mut has_cut = false;
        while let &[corner, beyond, ..] = self.remaining() {
            let can_cut = may_cut
                && body.offset_to(corner).length() <= CORNER_CUT_DISTANCE
                && self.is_level_with(body, corner)
                && self.is_level_with(body, nearest_on_leg(body, corner, beyond))
                && self.link_at(self.next).is_none();
            if !can_cut || !is_in_sight(beyond) {
                break;
            }
            self.next += 1;
            has_cut = true;
        }
        has_cut || self.remaining().first().is_none_or(|&point| is_in_sight(point))
    }

    /// Returns the point of the current leg that is nearest to the body.
    pub fn nearest_point(&self, body: &AgentBody) -> Vec3 {
        let previous = self.previous_point();
        self.remaining().first().map_or(previous, |&next| nearest_on_leg(body, previous, next))
    }

    /// Returns the length of the path from the body to its end.
    pub fn remaining_length(&self, body: &AgentBody) -> f32 {
        let first = self.remaining().first().map_or(0.0, |&next| body.offset_to(next).length());
        first + self.remaining().windows(2).map(|leg| body.flatten(leg[1] - leg[0]).length()).sum::<f32>()
    }

    fn previous_point(&self) -> Vec3 {
        self.path.points[self.next.saturating_sub(1)]
    }
}

fn nearest_on_leg(body: &AgentBody, start: Vec3, end: Vec3) -> Vec3 {
    let leg = body.flatten(end - start);
    let share = -body.offset_to(start).dot(leg) / leg.length_squared().max(1e-12);
    start.lerp(end, share.clamp(0.0, 1.0))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test_world::walker_at;

    const CORNERS: [Vec3; 4] =
        [Vec3::ZERO, Vec3::new(7.3, 0.0, 0.0), Vec3::new(7.3, 0.0, 0.9), Vec3::new(1.0, 0.0, 0.9)];

    #[test]
    fn an_overshot_point_is_passed_but_not_one_missed_to_the_side_or_from_below() {
        for (feet, next) in
            [(Vec3::new(8.0, 0.0, 0.0), 2), (Vec3::new(8.0, 0.0, -2.0), 1), (Vec3::new(7.3, -2.0, 0.0), 1)]
        {
            let path = Path { points: CORNERS.into(), ..Path::default() };
            let mut follower = PathFollower::new(path, &walker_at(Vec3::ZERO));
            [Vec3::ZERO, feet].into_iter().for_each(|feet| follower.advance(&walker_at(feet), 0.05, false));
            assert_eq!(follower.next_index(), next);
        }
    }

    #[test]
    fn a_body_that_was_led_round_the_end_has_not_reached_it() {
        let path = Path { points: CORNERS[..2].into(), ..Path::default() };
        let mut follower = PathFollower::new(path, &walker_at(Vec3::ZERO));
        follower.advance(&walker_at(Vec3::ZERO), 0.05, false);
        follower.advance(&walker_at(Vec3::X * 9.0), 0.05, true);
        assert_eq!(follower.remaining(), [CORNERS[1]]);
    }
}
