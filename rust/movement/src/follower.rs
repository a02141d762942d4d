//! Goes from point to point of a path. Characters and `KarstNavAgent` share this.

use glam::Vec3;

/// A body that overshot a point has passed it only if it is this near to the line of that leg.
const MAX_OVERSHOOT_OFFSET: f32 = 0.3;

#[derive(Clone, Debug, Default)]
pub struct PathFollower {
    points: Vec<Vec3>,
    next: usize,
    walks: bool,
}

impl PathFollower {
    pub fn new(points: Vec<Vec3>, walks: bool) -> Self {
        Self { points, next: 0, walks }
    }

    pub fn points(&self) -> &[Vec3] {
        &self.points
    }

    pub fn next_index(&self) -> usize {
        self.next
    }

    pub fn remaining(&self) -> &[Vec3] {
        &self.points[self.next..]
    }

    /// Returns the vector between two points. For a walker, height does not count.
    pub fn offset(&self, from: Vec3, to: Vec3) -> Vec3 {
        if self.walks { (to - from).with_y(0.0) } else { to - from }
    }

    /// Moves on past the points that `position` is within `tolerance` of, or has overshot.
    pub fn advance(&mut self, position: Vec3, tolerance: f32) {
        while let Some(&point) = self.remaining().first() {
            let leg = self.offset(self.points[self.next.saturating_sub(1)], point);
            let past = self.offset(point, position);
            let has_overshot = leg.dot(past) > 0.0 && past.reject_from(leg).length() <= MAX_OVERSHOOT_OFFSET;
            if past.length() > tolerance && !has_overshot {
                return;
            }
            self.next += 1;
        }
    }

    /// Returns how far `position` is from the current leg.
    pub fn distance_from_path(&self, position: Vec3) -> f32 {
        let Some(&point) = self.remaining().first() else { return 0.0 };
        let leg = self.offset(point, self.points[self.next.saturating_sub(1)]);
        let past = self.offset(point, position);
        let along =
            if leg == Vec3::ZERO { 0.0 } else { (past.dot(leg) / leg.length_squared()).clamp(0.0, 1.0) };
        past.distance(leg * along)
    }

    /// Returns the velocity toward the next point. Held for `step` seconds, it lands on that point rather than beyond it.
    pub fn velocity(&self, position: Vec3, speed: f32, step: f32) -> Option<Vec3> {
        Some((self.offset(position, *self.remaining().first()?) / step).clamp_length_max(speed))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CORNERS: [Vec3; 4] =
        [Vec3::ZERO, Vec3::new(7.3, 0.0, 0.0), Vec3::new(7.3, 0.0, 0.9), Vec3::new(1.0, 0.0, 0.9)];

    #[test]
    fn at_any_speed_and_tick_rate_it_lands_on_every_corner() {
        for (speed, step) in [(20.0, 0.1), (20.0, 1.0 / 60.0), (0.5, 0.1)] {
            let mut follower = PathFollower::new(CORNERS.into(), false);
            let mut visited = vec![Vec3::ZERO];
            follower.advance(Vec3::ZERO, 1e-3);
            while let Some(velocity) = follower.velocity(visited[visited.len() - 1], speed, step) {
                assert!(velocity.length() <= speed * 1.001 && visited.len() < 999);
                visited.push(visited[visited.len() - 1] + velocity * step);
                follower.advance(visited[visited.len() - 1], 1e-3);
            }
            assert!(CORNERS.iter().all(|corner| visited.iter().any(|place| place.distance(*corner) < 2e-3)));
        }
    }

    #[test]
    fn an_overshot_point_is_passed_but_not_one_missed_to_the_side() {
        for (position, next) in [(Vec3::new(8.0, 0.0, 0.0), 2), (Vec3::new(8.0, 0.0, -2.0), 1)] {
            let mut follower = PathFollower::new(CORNERS.into(), false);
            [Vec3::ZERO, position].into_iter().for_each(|position| follower.advance(position, 0.05));
            assert_eq!(follower.next_index(), next);
        }
    }
}
