//! Points on nested lattices. Each square of a level has the point of one of its four squares on the level below.

use glam::{DVec2, I64Vec2, Vec2};
use karst_base::mix;

use crate::math::{lerp, smoothstep};
use crate::scatter::points::{hash_of, unit};

pub struct Point {
    /// It is counted in squares of level 0.
    pub place: DVec2,
    /// The highest level that has it.
    pub level: u32,
    pub hash: u64,
}

fn chosen_child(seed: u64, level: u32, square: I64Vec2) -> I64Vec2 {
    let hash = hash_of(seed ^ mix(level.into()), square) as i64;
    square * 2 + I64Vec2::new(hash & 1, hash >> 1 & 1)
}

/// Finds the point of a square. No level is higher than `top`.
pub fn point_in(seed: u64, level: u32, square: I64Vec2, top: u32) -> Point {
    let finest = (1..=level).rev().fold(square, |square, level| chosen_child(seed, level, square));
    let is_chosen = |&above: &u32| chosen_child(seed, above, finest >> above) == finest >> (above - 1);
    let hash = mix(hash_of(seed, finest));
    Point {
        place: finest.as_dvec2() + Vec2::new(unit(hash, 0), unit(hash, 1)).as_dvec2(),
        level: (level + 1..=top).take_while(is_chosen).last().unwrap_or(level),
        hash,
    }
}

/// Smooth noise from 0 to 1, whose patches are about one unit wide.
pub fn patches(seed: u64, place: DVec2) -> f32 {
    // The turn keeps the patches from lining up with the tufts' lattice.
    let place = DVec2::new(0.8, 0.6).rotate(place);
    let first = place.floor();
    let [x, z] = (place - first).as_vec2().to_array().map(|share| smoothstep(0.0, 1.0, share));
    let at = |step: [i64; 2]| unit(hash_of(seed, first.as_i64vec2() + I64Vec2::from(step)), 0);
    lerp(lerp(at([0, 0]), at([1, 0]), x), lerp(at([0, 1]), at([1, 1]), x), z)
}
