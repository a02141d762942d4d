//! Following a word through space. The turtle starts at the origin, heading up, with its back to +Z.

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
    /// At `from` and at `to`.
    pub radii: [f32; 2],
    /// The one that it grows out of.
    pub parent: Option<usize>,
    /// Of those that grow out of it, the thickest.
    pub heir: Option<usize>,
    /// Of the plant's own choosing, where `!` has set none.
    is_tapered: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Leaf {
    pub stem: Vec3,
    /// It points along +Y, and faces +Z.
    pub turn: Quat,
    pub length: f32,
}

#[derive(Debug, Default)]
pub struct Skeleton {
    pub segments: Vec<Segment>,
    pub leaves: Vec<Leaf>,
}

#[derive(Clone, Copy, Default)]
struct Turtle {
    place: Vec3,
    turn: Quat,
    radius: Option<f32>,
    segment: Option<usize>,
}

/// The sine and cosine, the same on every platform.
pub fn sin_cos_degrees(degrees: f64) -> (f32, f32) {
    let cos = |degrees: f64| match (degrees.rem_euclid(360.0) - 180.0).abs() {
        from_half @ ..90.0 => -cos_degrees(from_half),
        from_half => cos_degrees(180.0 - from_half),
    };
    (cos(degrees - 90.0) as f32, cos(degrees) as f32)
}

/// In plain sums, since glam's vector instructions round differently from one processor to the next.
pub fn turned(turn: Quat, vector: Vec3) -> Vec3 {
    let axis = Vec3::new(turn.x, turn.y, turn.z);
    vector + 2.0 * axis.cross(axis.cross(vector) + turn.w * vector)
}

/// `turn`, and then `degrees` about its own `axis`.
fn then(turn: Quat, axis: Vec3, degrees: f32) -> Quat {
    let (sin, cos) = sin_cos_degrees(f64::from(degrees) / 2.0);
    let (own, other) = (Vec3::new(turn.x, turn.y, turn.z), axis * sin);
    let (vector, scalar) = (turn.w * other + cos * own + own.cross(other), turn.w * cos - own.dot(other));
    let length = (vector.length_squared() + scalar * scalar).sqrt();
    Quat::from_xyzw(vector.x / length, vector.y / length, vector.z / length, scalar / length)
}

impl Turtle {
    /// The world's up, as the turtle sees it.
    fn sky(&self) -> Vec3 {
        turned(self.turn.conjugate(), Vec3::Y)
    }

    /// Bends toward the ground, most of all when it heads level.
    fn droop(&mut self, degrees: f32) {
        let lever = self.sky().cross(Vec3::Y);
        if let Some(axis) = lever.try_normalize().filter(|_| degrees != 0.0) {
            self.turn = then(self.turn, axis, degrees * lever.length());
        }
    }

    /// Rolls until its back is to the sky.
    fn level(&mut self) {
        let sky = self.sky();
        let angle = crate::math::atan_degrees(sky.x.abs() / sky.z.abs().max(1e-9));
        self.turn = then(self.turn, Vec3::Y, if sky.z < 0.0 { 180.0 - angle } else { angle }.copysign(sky.x));
    }
}

impl Skeleton {
    pub fn trace(word: &[Symbol], settings: &PlantSettings, random: &mut Stream) -> Self {
        let (mut skeleton, mut turtle, mut stack) = (Self::default(), Turtle::default(), Vec::new());
        for symbol in word {
            let given = symbol.parameters().first().copied();
            let mut varied = |usual: f32| {
                given.unwrap_or(usual) * (1.0 + random.between(-settings.variation, settings.variation))
            };
            match symbol.letter {
                'F' | 'G' | 'f' => {
                    let (from, radii) = (turtle.place, [turtle.radius.unwrap_or(0.0); 2]);
                    turtle.place += turned(turtle.turn, Vec3::Y) * varied(settings.step);
                    if symbol.letter == 'f' {
                        turtle.segment = None;
                    } else if from != turtle.place {
                        let parent = turtle.segment.replace(skeleton.segments.len());
                        skeleton.segments.push(Segment {
                            from,
                            to: turtle.place,
                            radii,
                            parent,
                            heir: None,
                            is_tapered: turtle.radius.is_none(),
                        });
                    }
                    turtle.droop(settings.droop);
                }
                'L' => skeleton.leaves.push(Leaf {
                    stem: turtle.place,
                    turn: turtle.turn,
                    length: varied(1.0) * settings.leaf_length,
                }),
                '[' => stack.push(turtle),
                ']' => turtle = stack.pop().unwrap_or(turtle),
                '!' => turtle.radius = given.map(f32::abs),
                '|' => turtle.turn = then(turtle.turn, Vec3::Z, 180.0),
                '$' => turtle.level(),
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
                        turtle.turn = then(turtle.turn, axis, varied(settings.angle));
                    }
                }
            }
        }
        skeleton.taper(settings.radius);
        skeleton
    }

    /// Each segment is as thick as the length of wood that it carries calls for.
    fn taper(&mut self, trunk: f32) {
        let (segments, mut carried) = (&mut self.segments, Vec::new());
        carried.extend(segments.iter().map(|segment| segment.from.distance(segment.to)));
        for index in (0..segments.len()).rev() {
            if let Some(parent) = segments[index].parent {
                carried[parent] += carried[index];
                segments[parent].heir =
                    segments[parent].heir.filter(|&heir| carried[heir] > carried[index]).or(Some(index));
            }
        }
        let most = carried.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
        for index in (0..segments.len()).rev() {
            let Segment { radii, heir, is_tapered, .. } = segments[index];
            let base = if is_tapered {
                trunk * pow((carried[index] / most).max(1e-9), 1.0 / PIPE_EXPONENT)
            } else {
                radii[0]
            };
            segments[index].radii = [
                base,
                heir.map_or(if is_tapered { 0.2 * base } else { base }, |heir| segments[heir].radii[0]),
            ];
        }
    }
}
