//! From a map's coordinates to metres on the ground.

use glam::DVec2;

use crate::math::{cos_degrees, exp2};

const MEAN_RADIUS: f64 = 6_371_008.8;
const MERCATOR_RADIUS: f64 = 6_378_137.0;

/// A degree of longitude shrinks toward the poles.
pub fn of_degrees(step: DVec2, latitude: f64) -> DVec2 {
    step * DVec2::new(cos_degrees(latitude.clamp(-89.5, 89.5)), 1.0) * MEAN_RADIUS.to_radians()
}

/// Web Mercator stretches both ways alike, by the hyperbolic cosine of the northing.
pub fn of_web_mercator(step: DVec2, northing: f64) -> DVec2 {
    let growth =
        f64::from(exp2((northing / MERCATOR_RADIUS * std::f64::consts::LOG2_E).clamp(-9.0, 9.0) as f32));
    step * 2.0 / (growth + 1.0 / growth)
}
