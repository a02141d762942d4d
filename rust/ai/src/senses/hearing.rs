//! Decides whether a noise gets through the walls in its way.

use glam::Vec3;

use crate::senses::inbox::NoiseEvent;
use crate::senses::queries::SenseQueries;

const MAX_WALLS: usize = 4;
/// A noise on the floor is taken to be this far above it, so that the floor does not muffle it.
const NOISE_LIFT: f32 = 0.25;

/// `faintness` is the share of its range that the noise has come. Each wall takes the share `muffling` of that range.
pub fn carries_through_walls(
    world: &mut impl SenseQueries,
    ear: Vec3,
    noise: NoiseEvent,
    mut faintness: f32,
    muffling: f32,
) -> bool {
    if muffling <= 0.0 {
        return true;
    }
    let origin = noise.position + Vec3::Y * NOISE_LIFT;
    let onward = (origin - ear).normalize_or_zero();
    let mut from = ear;
    // Stopping short leaves out the wall or the bell that the noise is on.
    let to = origin - onward * NOISE_LIFT;
    for _ in 0..MAX_WALLS {
        let wall = ((to - from).dot(onward) > 0.0).then(|| world.find_occluder(from, to, noise.source));
        let Some(wall) = wall.flatten() else { break };
        // A ray from inside a solid does not hit it. If the way back is clear, this solid made the noise.
        if world.find_occluder(origin, wall.position - onward * 0.05, noise.source).is_none() {
            break;
        }
        faintness /= 1.0 - muffling;
        if faintness > 1.0 {
            return false;
        }
        from = wall.position + onward * 0.05;
    }
    true
}
