//! Turns round wood into rock.

use glam::Vec3;
use karst_base::Stream;

use super::Shape;

const FACES: usize = 34;

/// Cuts flat faces off a shape.
pub fn chisel(shape: &mut Shape, random: &mut Stream) {
    let middle = shape.positions.iter().sum::<Vec3>() / shape.positions.len() as f32;
    let whole = shape.positions.clone();
    for _ in 0..FACES {
        let outward = Vec3::from_array([(); 3].map(|()| random.between(-1.0, 1.0))).normalize_or(Vec3::Y);
        let reach = whole.iter().map(|position| (position - middle).dot(outward)).fold(0.0, f32::max);
        let kept = reach * random.between(0.62, 0.92);
        for position in &mut shape.positions {
            *position -= outward * ((*position - middle).dot(outward) - kept).max(0.0);
        }
    }
}
