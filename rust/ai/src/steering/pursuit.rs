//! Works out where to meet something that moves.

use glam::Vec3;

/// Nobody keeps a course for longer than this many seconds, so no aim is further ahead.
const MAX_LEAD_TIME: f32 = 10.0;

/// Returns the first time at which a chaser of this speed can be where the target is, if there is one.
/// `offset` leads from the chaser to the target.
pub fn intercept_time(offset: Vec3, target_velocity: Vec3, speed: f32) -> Option<f32> {
    let offset = offset.as_dvec3();
    let velocity = target_velocity.as_dvec3();
    let a = velocity.length_squared() - f64::from(speed).powi(2);
    let b = offset.dot(velocity);
    let c = offset.length_squared();
    if c == 0.0 {
        return Some(0.0);
    }
    // This form of the smaller root of a·t² + 2b·t + c also holds for equal speeds, where a is zero.
    let time = (c / ((b * b - a * c).sqrt() - b)) as f32;
    (time.is_finite() && time >= 0.0).then_some(time)
}

/// Returns the offset to the intercept, or without one, to where the gap will be smallest.
pub fn lead(offset: Vec3, target_velocity: Vec3, speed: f32) -> Vec3 {
    let time = intercept_time(offset, target_velocity, speed).unwrap_or_else(|| {
        let target_speed = target_velocity.length();
        let along = offset.dot(target_velocity) / target_speed;
        let across = (offset.length_squared() - along * along).max(0.0).sqrt();
        let share = (speed / target_speed).min(0.999);
        let time = (across * share / (1.0 - share * share).sqrt() - along) / target_speed;
        time.max(0.0)
    });
    offset + target_velocity * time.min(MAX_LEAD_TIME)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn the_intercept_is_the_first_meeting() {
        let ahead = Vec3::X * 12.0;
        for (velocity, speed, time) in [
            (Vec3::ZERO, 3.0, Some(4.0)),
            (Vec3::Z * 4.0, 5.0, Some(4.0)),
            (Vec3::X * -3.0, 3.0, Some(2.0)),
            (Vec3::X * -9.0, 3.0, Some(1.0)),
            (Vec3::X * 3.0, 3.0, None),
            (Vec3::Z * 3.0, 3.0, None),
            (Vec3::X * 9.0, 3.0, None),
            (Vec3::ZERO, 0.0, None),
        ] {
            assert_eq!(intercept_time(ahead, velocity, speed), time, "{velocity} at {speed}");
        }
    }

    #[test]
    fn a_faster_target_that_runs_straight_away_is_followed_straight() {
        assert_eq!(lead(Vec3::X, Vec3::X * 9.0, 3.0), Vec3::X);
    }

    proptest! {
        #[test]
        fn the_lead_is_always_finite_and_an_intercept_meets(
            offset in prop::array::uniform3(-3..3_i8), velocity in prop::array::uniform3(-3..3_i8), speed in 0..5_u8,
        ) {
            let [offset, velocity] = [offset, velocity].map(|parts| Vec3::from(parts.map(f32::from)));
            prop_assert!(lead(offset, velocity, speed.into()).is_finite());
            if let Some(time) = intercept_time(offset, velocity, speed.into()) {
                prop_assert!(((offset + velocity * time).length() - f32::from(speed) * time).abs() < 1e-3);
            }
        }
    }
}
