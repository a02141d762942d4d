//! What a brain or a steering behaviour asks of the motor.

use glam::{Quat, Vec3, Vec3Swizzles};

/// A turn of less than this many radians is not made, so that a body at rest is left alone.
const MIN_TURN: f32 = 1e-3;

/// What the body should do until the next tick.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct MoveIntent {
    pub velocity: Vec3,
    /// The body turns by this many radians about +Y.
    pub turn: f32,
}

impl MoveIntent {
    /// The body turns from `forward` toward `facing`, or else toward its velocity, by at most `max_turn` radians.
    pub fn new(velocity: Vec3, facing: Option<Vec3>, forward: Vec3, max_turn: f32) -> Self {
        let facing = facing.unwrap_or(velocity).zx();
        let sine = forward.zx().perp_dot(facing);
        let cosine = forward.zx().dot(facing);
        let is_facing = sine.abs() <= MIN_TURN * cosine || facing.length_squared() < 1e-6;
        Self { velocity, turn: if is_facing { 0.0 } else { sine.atan2(cosine).clamp(-max_turn, max_turn) } }
    }

    pub fn turned(&self, forward: Vec3) -> Vec3 {
        Quat::from_rotation_y(self.turn) * forward
    }
}
