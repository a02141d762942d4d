//! A body that presses grass aside, and the trail in which that rises again.

use glam::Vec3;

/// The shader has room for no more.
pub const MAX_BENDERS: usize = 16;
/// The seconds in which the end of a trail covers about two thirds of its way to the body.
const RISING_TIME: f32 = 0.6;
/// A body that moves this many metres in a frame has been teleported, or the origin has shifted.
const LONGEST_STEP: f32 = 5.0;
const LONGEST_TRAIL: f32 = 6.0;

/// Its positions are global.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bender {
    pub feet: Vec3,
    pub radius: f32,
    /// The way from its feet to where the grass has risen again.
    pub trail: Vec3,
}

impl Bender {
    pub fn new(feet: Vec3, radius: f32) -> Self {
        Self { feet, radius, trail: Vec3::ZERO }
    }

    /// Takes the body as it is `seconds` later.
    pub fn follow(&mut self, feet: Vec3, radius: f32, seconds: f32) {
        let step = feet - self.feet;
        let trail = if step.length() < LONGEST_STEP { self.trail - step } else { Vec3::ZERO };
        let trail = (trail / (1.0 + seconds / RISING_TIME)).clamp_length_max(LONGEST_TRAIL);
        *self = Self { feet, radius, trail: if trail.length() > 1e-3 { trail } else { Vec3::ZERO } };
    }
}
