//! Reads numeric properties into settings that can be compared.

use godot::prelude::*;
use karst_scene::convert::comparable;

/// Replaces NaN, which is not equal to itself and would make the editor regenerate in every frame.
pub fn comparable_f32(value: f64) -> f32 {
    comparable(value) as f32
}

pub fn comparable_weights(weights: Vector3) -> [f32; 3] {
    weights.to_array().map(|weight| comparable_f32(weight.into()))
}
