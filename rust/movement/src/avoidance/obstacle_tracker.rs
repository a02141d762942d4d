//! Follows an obstacle that something else moves, and of which only the place can be read.

use glam::Vec3;

use crate::body::UprightCapsule;

/// Shapes and layers are read once in this many ticks, and the place of a node at rest once in `REST_PERIOD`.
const MEASURE_PERIOD: u32 = 30;
const REST_PERIOD: u32 = 5;
/// A body that is lower than this, in metres, is debris or a bullet. One with a larger radius is a platform or a vehicle.
const MIN_HEIGHT: f32 = 0.35;
const MAX_RADIUS: f32 = 2.0;
/// A body that seems faster than this, in metres a second, has been put elsewhere.
const MAX_SPEED: f32 = 50.0;

pub fn is_worth_avoiding(capsule: UprightCapsule) -> bool {
    capsule.height >= MIN_HEIGHT && capsule.radius <= MAX_RADIUS
}

/// Each obstacle counts ticks from its own start, called its phase, so that not all are read in the same tick.
#[derive(Default)]
pub struct ObstacleTracker {
    last_feet: Option<Vec3>,
    is_at_rest: bool,
}

impl ObstacleTracker {
    /// Whether the obstacle's shape and layers must be read in this tick.
    pub fn is_shape_due(phase: u32) -> bool {
        phase.is_multiple_of(MEASURE_PERIOD)
    }

    /// Whether the obstacle's place must be read in this tick.
    pub fn is_due(&self, phase: u32) -> bool {
        !self.is_at_rest || phase.is_multiple_of(REST_PERIOD)
    }

    pub fn forget_place(&mut self) {
        self.last_feet = None;
    }

    /// Notes the obstacle's place, and returns its velocity since the last. A tick lasts `step` seconds.
    pub fn velocity(&mut self, feet: Vec3, step: f32) -> Vec3 {
        let elapsed = if self.is_at_rest { step * REST_PERIOD as f32 } else { step };
        let moved = self.last_feet.replace(feet).map(|last| (feet - last) / elapsed);
        let velocity = moved.filter(|velocity| velocity.length() < MAX_SPEED).unwrap_or_default();
        self.is_at_rest = velocity.length() < 0.01;
        velocity
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_resting_obstacle_is_read_seldom_and_a_teleport_is_no_velocity() {
        let mut tracker = ObstacleTracker::default();
        assert_eq!(tracker.velocity(Vec3::ZERO, 0.5), Vec3::ZERO);
        assert!(!tracker.is_due(1) && tracker.is_due(REST_PERIOD));
        assert_eq!(tracker.velocity(Vec3::X * 5.0, 0.5), Vec3::X * 2.0);
        assert!(tracker.is_due(1));
        assert_eq!(tracker.velocity(Vec3::X * 7.0, 0.5), Vec3::X * 4.0);
        assert_eq!(tracker.velocity(Vec3::X * 500.0, 0.5), Vec3::ZERO);
    }

    #[test]
    fn debris_and_platforms_are_not_avoided() {
        let is_avoided =
            |height, radius| is_worth_avoiding(UprightCapsule { feet: Vec3::ZERO, height, radius });
        assert!(is_avoided(1.8, 0.4) && !is_avoided(0.1, 0.1) && !is_avoided(1.0, 5.0));
    }
}
