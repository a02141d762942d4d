//! Corrects for the cylindrical projections, which stretch land by far more than a few per cent.

use glam::DVec2;

use crate::math::{cos_degrees, exp2};

/// The equatorial radius of WGS 84, in metres.
const EQUATORIAL_RADIUS: f64 = 6_378_137.0;
const ECCENTRICITY_SQUARED: f64 = 0.006_694_38;
/// The cosine of 89.5°. Nearer to a pole, a cell would have no width.
const SMALLEST_COSINE: f64 = 0.0087;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Mercator,
    /// This applies Mercator's formula for a sphere.
    WebMercator,
    Equidistant,
    EqualArea,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Projection {
    pub method: Method,
    pub scale_factor: f64,
    /// The latitude of true scale, in degrees.
    pub standard_parallel: f64,
    /// The false northing, in metres.
    pub false_northing: f64,
}

impl Projection {
    pub const WEB_MERCATOR: Self =
        Self { method: Method::WebMercator, scale_factor: 1.0, standard_parallel: 0.0, false_northing: 0.0 };

    /// Returns the true length of a step at a northing. Both are given in the map's metres. `radius` is set
    /// for a body other than the Earth.
    pub fn on_ground(self, step: DVec2, northing: f64, radius: Option<f64>) -> DVec2 {
        let from_equator = (northing - self.false_northing) / radius.unwrap_or(EQUATORIAL_RADIUS);
        let parallel_cosine = cos_degrees(self.standard_parallel.clamp(-89.5, 89.5));
        let eccentricity_squared = if radius.is_none() { ECCENTRICITY_SQUARED } else { 0.0 };
        // A parallel of the ellipsoid is longer than that of a sphere by the inverse of this.
        let flattening = |cosine: f64| (1.0 - eccentricity_squared * (1.0 - cosine * cosine)).sqrt();
        let scale = self.scale_factor * parallel_cosine / flattening(parallel_cosine);
        match self.method {
            Method::WebMercator => {
                let growth = exp(from_equator);
                step * 2.0 / (growth + 1.0 / growth)
            }
            Method::Mercator => {
                let on_sphere = exp(from_equator / scale);
                let sine = (on_sphere - 1.0 / on_sphere) / (on_sphere + 1.0 / on_sphere);
                // One round of the inverse's iteration is within 0.003%.
                let growth = exp(from_equator / scale + eccentricity_squared * sine);
                let cosine = 2.0 / (growth + 1.0 / growth);
                step * cosine / flattening(cosine) / scale
            }
            Method::Equidistant => {
                let cosine = cos_degrees(from_equator.to_degrees().clamp(-89.5, 89.5));
                step * DVec2::new(cosine / flattening(cosine) / scale, 1.0)
            }
            Method::EqualArea => {
                // The ellipsoid's area grows a little more slowly toward the poles than the sphere's.
                let on_sphere = from_equator * scale / (1.0 - eccentricity_squared);
                let sine = on_sphere * (1.0 - 2.0 / 3.0 * eccentricity_squared * on_sphere * on_sphere);
                let cosine = (1.0 - sine * sine).max(0.0).sqrt().max(SMALLEST_COSINE);
                let shrink = cosine / flattening(cosine) / scale;
                step * DVec2::new(shrink, 1.0 / shrink)
            }
        }
    }
}

fn exp(power: f64) -> f64 {
    exp2((power * std::f64::consts::LOG2_E).clamp(-9.0, 9.0) as f32).into()
}
