//! The wind. `wind.gdshaderinc` has the same formula.

use std::f64::consts::TAU;

use glam::DVec2;

/// The gusts repeat after this many metres. A breeze crosses a whole number of periods in the hour after which a
/// shader's time starts again.
const PERIOD: f64 = 720.0;
/// Gusts come down from faster air, so they outrun the wind at the ground.
const GUST_SPEED: f64 = 2.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Wind {
    /// The mean, in metres a second along X and Z.
    pub velocity: DVec2,
    /// At 1, the speed goes from nothing to twice the mean.
    pub gusts: f64,
    /// How far the gusts have come, within one period.
    pub travelled: DVec2,
    /// Adding this to a global position undoes all shifts of the origin, within one period.
    pub origin: DVec2,
}

impl Wind {
    pub const BREEZE: Self =
        Self { velocity: DVec2::new(3.0, 0.0), gusts: 0.6, travelled: DVec2::ZERO, origin: DVec2::ZERO };

    pub fn advance(&mut self, seconds: f64) {
        self.travelled = wrapped(self.travelled + self.velocity * GUST_SPEED * seconds);
    }

    /// Follows a world whose every position has moved `by` so much.
    pub fn shift(&mut self, by: DVec2) {
        self.origin = wrapped(self.origin - by);
    }

    pub fn at(&self, position: DVec2) -> DVec2 {
        let place = (position + self.origin - self.travelled) * (TAU / PERIOD);
        let wave = |x: f64, z: f64, phase: f64| (place.dot(DVec2::new(x, z)) + phase).sin();
        let broad = wave(7.0, -4.0, 0.0);
        let across = wave(5.0, 13.0, broad);
        let fine = wave(29.0, 11.0, 2.0 * across);
        let finest = wave(-19.0, 37.0, 2.0 * broad);
        let gust = 0.3 * broad + 0.2 * across + 0.3 * fine + 0.2 * finest;
        let sideways = self.velocity.perp() * 0.15 * (across - finest);
        self.velocity + (self.velocity * gust + sideways) * self.gusts
    }
}

fn wrapped(metres: DVec2) -> DVec2 {
    metres.rem_euclid(DVec2::splat(PERIOD))
}
