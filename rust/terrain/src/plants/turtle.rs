//! Interprets a word with a 3D turtle. The turtle starts at the origin, heading up, with its back to +Z.

use glam::{Quat, Vec3};
use karst_base::Stream;

use super::PlantSettings;
use super::grammar::Symbol;
use crate::math::{cos_degrees, pow};

/// A branch's radius to this power is about the sum of those of the branches that it carries.
const PIPE_EXPONENT: f32 = 2.2;

#[derive(Clone, Copy, Debug)]
pub struct Segment {
    pub from: Vec3,
    pub to: Vec3,
    /// The radii at `from` and at `to`.
    pub radii: [f32; 2],
    /// The segment that this one grows out of.
    pub parent: Option<usize>,
    /// The thickest of the segments that grow out of this one.
    pub main_child: Option<usize>,
    /// This is set if no `!` has given the radius, so that the pipe model decides it.
    is_tapered: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Leaf {
    pub stem: Vec3,
    /// Before this rotation, the leaf points along +Y and faces +Z.
    pub rotation: Quat,
    pub length: f32,
}

#[derive(Debug, Default)]
pub struct Skeleton {
    pub segments: Vec<Segment>,
    pub leaves: Vec<Leaf>,
}

#[derive(Clone, Copy, Default)]
struct Turtle {
    position: Vec3,
    rotation: Quat,
    radius: Option<f32>,
    segment: Option<usize>,
}

/// Returns the sine and the cosine, with the same bits on every platform.
pub fn sin_cos_degrees(degrees: f64) -> (f32, f32) {
    let cos = |degrees: f64| match (degrees.rem_euclid(360.0) - 180.0).abs() {
        from_half @ ..90.0 => -cos_degrees(from_half),
        from_half => cos_degrees(180.0 - from_half),
    };
    (cos(degrees - 90.0) as f32, cos(degrees) as f32)
}

/// Rotates a vector with scalar arithmetic, since glam's SIMD code rounds differently from one processor to
/// the next.
pub fn rotate_vector(rotation: Quat, vector: Vec3) -> Vec3 {
    let axis = Vec3::new(rotation.x, rotation.y, rotation.z);
    vector + 2.0 * axis.cross(axis.cross(vector) + rotation.w * vector)
}

/// Returns `rotation` followed by a turn of `degrees` about its own `axis`.
fn rotate_local(rotation: Quat, axis: Vec3, degrees: f32) -> Quat {
    let (sin, cos) = sin_cos_degrees(f64::from(degrees) / 2.0);
    let own = Vec3::new(rotation.x, rotation.y, rotation.z);
    let other = axis * sin;
    let vector = rotation.w * other + cos * own + own.cross(other);
    let scalar = rotation.w * cos - own.dot(other);
    let length = (vector.length_squared() + scalar * scalar).sqrt();
    Quat::from_xyzw(vector.x / length, vector.y / length, vector.z / length, scalar / length)
}

impl Turtle {
    /// Returns the world's up direction in the turtle's frame.
    fn world_up(&self) -> Vec3 {
        rotate_vector(self.rotation.conjugate(), Vec3::Y)
    }

    /// Bends toward the ground, most strongly when the turtle is heading horizontally.
    fn droop(&mut self, degrees: f32) {
        let lever = self.world_up().cross(Vec3::Y);
        if let Some(axis) = lever.try_normalize().filter(|_| degrees != 0.0) {
            self.rotation = rotate_local(self.rotation, axis, degrees * lever.length());
        }
    }

    /// Rolls the turtle until its back faces up.
    fn roll_upright(&mut self) {
        let world_up = self.world_up();
        let angle = crate::math::atan_degrees(world_up.x.abs() / world_up.z.abs().max(1e-9));
        self.rotation = rotate_local(
            self.rotation,
            Vec3::Y,
            if world_up.z < 0.0 { 180.0 - angle } else { angle }.copysign(world_up.x),
        );
    }
}

impl Skeleton {
    pub fn trace(word: &[Symbol], settings: &PlantSettings, random: &mut Stream) -> Self {
        let mut skeleton = Self::default();
        let mut turtle = Turtle::default();
        let mut stack = Vec::new();
        for symbol in word {
            let given = symbol.parameters().first().copied();
            let mut varied = |usual: f32| {
                given.unwrap_or(usual) * (1.0 + random.between(-settings.variation, settings.variation))
            };
            match symbol.letter {
                'F' | 'G' | 'f' => {
                    let from = turtle.position;
                    let radii = [turtle.radius.unwrap_or(0.0); 2];
                    turtle.position += rotate_vector(turtle.rotation, Vec3::Y) * varied(settings.step);
                    if symbol.letter == 'f' {
                        turtle.segment = None;
                    } else if from != turtle.position {
                        let parent = turtle.segment.replace(skeleton.segments.len());
                        skeleton.segments.push(Segment {
                            from,
                            to: turtle.position,
                            radii,
                            parent,
                            main_child: None,
                            is_tapered: turtle.radius.is_none(),
                        });
                    }
                    turtle.droop(settings.droop);
                }
                'L' => skeleton.leaves.push(Leaf {
                    stem: turtle.position,
                    rotation: turtle.rotation,
                    length: varied(1.0) * settings.leaf_length,
                }),
                '[' => stack.push(turtle),
                ']' => turtle = stack.pop().unwrap_or(turtle),
                '!' => turtle.radius = given.map(f32::abs),
                '|' => turtle.rotation = rotate_local(turtle.rotation, Vec3::Z, 180.0),
                '$' => turtle.roll_upright(),
                letter => {
                    let axes = [
                        ('+', Vec3::Z),
                        ('-', Vec3::NEG_Z),
                        ('&', Vec3::NEG_X),
                        ('^', Vec3::X),
                        ('/', Vec3::Y),
                        ('\\', Vec3::NEG_Y),
                    ];
                    if let Some((_, axis)) = axes.into_iter().find(|(sign, _)| *sign == letter) {
                        turtle.rotation = rotate_local(turtle.rotation, axis, varied(settings.angle));
                    }
                }
            }
        }
        skeleton.taper(settings.radius);
        skeleton
    }

    /// Sets each segment's radius from the length of wood that it carries.
    fn taper(&mut self, trunk: f32) {
        let segments = &mut self.segments;
        let mut carried = Vec::new();
        carried.extend(segments.iter().map(|segment| segment.from.distance(segment.to)));
        for index in (0..segments.len()).rev() {
            if let Some(parent) = segments[index].parent {
                carried[parent] += carried[index];
                segments[parent].main_child = segments[parent]
                    .main_child
                    .filter(|&main_child| carried[main_child] > carried[index])
                    .or(Some(index));
            }
        }
        let max_carried = carried.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
        for index in (0..segments.len()).rev() {
            let Segment { radii, main_child, is_tapered, .. } = segments[index];
            let base = if is_tapered {
                trunk * pow((carried[index] / max_carried).max(1e-9), 1.0 / PIPE_EXPONENT)
            } else {
                radii[0]
            };
            segments[index].radii = [
                base,
                main_child.map_or(if is_tapered { 0.2 * base } else { base }, |main_child| {
                    segments[main_child].radii[0]
                }),
            ];
        }
    }
}
