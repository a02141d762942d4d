//! Decides whether all of a body is hidden from an eye.

use glam::Vec3;
use karst_movement::UprightCapsule;

/// A body may stop this many metres beside its spot, and must be hidden there too.
const MARGIN: f32 = 0.12;
/// Each sample has its side, from −1 to 1, and its share of the height. Those that are most often seen come first.
const SAMPLES: [(f32, f32); 13] = [
    (0.0, 1.0),
    (-1.0, 0.5),
    (1.0, 0.5),
    (-1.0, 1.0),
    (1.0, 1.0),
    (0.0, 0.05),
    (-1.0, 0.05),
    (1.0, 0.05),
    (0.0, 0.5),
    (-0.5, 0.7),
    (0.5, 0.7),
    (-0.5, 0.3),
    (0.5, 0.3),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exposure {
    Hidden,
    Seen,
    /// Only one side sticks out. A step in this level direction may hide it.
    SeenAtSide(Vec3),
}

/// `is_blocked` tells whether the line from the eye to a point is.
pub fn exposure(eye: Vec3, body: UprightCapsule, mut is_blocked: impl FnMut(Vec3) -> bool) -> Exposure {
    let away = (body.feet - eye).with_y(0.0).normalize_or(Vec3::X);
    let right = away.cross(Vec3::Y);
    // An eye above the head sees its far edge first, and one below it the near edge.
    let edge = away * 0.5 * body.radius * (eye.y - body.feet.y - body.height).signum();
    let point = |(side, share): (f32, f32)| {
        let depth = if share == 1.0 { edge } else { Vec3::ZERO };
        body.feet + depth + right * side * (body.radius + MARGIN) + Vec3::Y * share * (body.height + 0.02)
    };
    match SAMPLES.into_iter().find(|&sample| !is_blocked(point(sample))) {
        None => Exposure::Hidden,
        Some((0.0, _)) => Exposure::Seen,
        Some((side, _)) => Exposure::SeenAtSide(right * -side.signum()),
    }
}
