//! Convex shapes, and whether two of them come within a distance of each other (GJK).

use glam::{DAffine3, DVec3};

use super::Bounds;

pub trait Convex {
    /// The point that lies furthest along `direction`.
    fn support(&self, direction: DVec3) -> DVec3;

    fn bounds(&self) -> Bounds {
        let reach =
            |sign: f64| DVec3::from_array([0, 1, 2].map(|axis| self.support(DVec3::AXES[axis] * sign)[axis]));
        Bounds { low: reach(-1.0), high: reach(1.0) }
    }
}

/// A slice stands for the convex hull of its points. It must not be empty.
impl Convex for [DVec3] {
    fn support(&self, direction: DVec3) -> DVec3 {
        let mut best = (self[0], self[0].dot(direction));
        for &point in &self[1..] {
            if point.dot(direction) > best.1 {
                best = (point, point.dot(direction));
            }
        }
        best.0
    }
}

impl<const COUNT: usize> Convex for [DVec3; COUNT] {
    fn support(&self, direction: DVec3) -> DVec3 {
        self.as_slice().support(direction)
    }
}

impl Convex for Bounds {
    fn support(&self, direction: DVec3) -> DVec3 {
        DVec3::select(direction.cmpgt(DVec3::ZERO), self.high, self.low)
    }
}

/// A convex collider under any transform.
#[derive(Clone)]
pub enum Primitive {
    Hull(Vec<DVec3>),
    /// A segment of the Y axis, widened to a cylinder or a capsule. A sphere is a capsule of no length.
    Round {
        transform: DAffine3,
        radius: f64,
        half_length: f64,
        flat_ends: bool,
    },
}

impl Convex for Primitive {
    fn support(&self, direction: DVec3) -> DVec3 {
        match self {
            Self::Hull(points) => points.support(direction),
            Self::Round { transform, radius, half_length, flat_ends } => {
                let local = transform.matrix3.transpose() * direction;
                let outward = if *flat_ends { local.with_y(0.0) } else { local };
                transform.transform_point3(
                    outward.normalize_or_zero() * radius + DVec3::Y * half_length.copysign(local.y),
                )
            }
        }
    }
}

/// A unit direction from `a` to `b` along which they are more than `gap` apart, if they are.
/// Shapes that are too close to call count as not apart.
pub fn separation(a: &(impl Convex + ?Sized), b: &(impl Convex + ?Sized), gap: f64) -> Option<DVec3> {
    let support = |direction: DVec3| b.support(-direction) - a.support(direction);
    let mut simplex = Simplex::of(&[support(DVec3::Y)]);
    let mut nearest = simplex.points[0];
    for _ in 0..64 {
        let distance = nearest.length();
        if distance <= gap {
            break;
        }
        let point = support(nearest);
        if point.dot(nearest) > gap * distance {
            return Some(nearest / distance);
        }
        simplex.points[simplex.count] = point;
        (nearest, simplex) = match simplex.points[..=simplex.count] {
            [a, b] => nearest_on_segment(a, b),
            [a, b, c] => nearest_on_triangle(a, b, c),
            _ => nearest_on_tetrahedron(simplex.points)?,
        };
    }
    None
}

#[derive(Clone, Copy)]
struct Simplex {
    points: [DVec3; 4],
    count: usize,
}

impl Simplex {
    fn of(corners: &[DVec3]) -> Self {
        let mut points = [DVec3::ZERO; 4];
        points[..corners.len()].copy_from_slice(corners);
        Self { points, count: corners.len() }
    }
}

/// The point nearest to the origin, and the corners that it lies between.
type ClosestPoint = (DVec3, Simplex);

fn nearer(a: ClosestPoint, b: ClosestPoint) -> ClosestPoint {
    if a.0.length_squared() <= b.0.length_squared() { a } else { b }
}

fn nearest_on_segment(a: DVec3, b: DVec3) -> ClosestPoint {
    let along = a.dot(a - b);
    let length_squared = a.distance_squared(b);
    if along <= 0.0 {
        (a, Simplex::of(&[a]))
    } else if along >= length_squared {
        (b, Simplex::of(&[b]))
    } else {
        (a + (b - a) * (along / length_squared), Simplex::of(&[a, b]))
    }
}

/// `c` is the newest corner, so the nearest point is never on the edge without it.
fn nearest_on_triangle(a: DVec3, b: DVec3, c: DVec3) -> ClosestPoint {
    let normal = (b - a).cross(c - a);
    let inside = [(a, b), (b, c), (c, a)].iter().all(|(from, to)| from.cross(*to - *from).dot(normal) > 0.0);
    if inside {
        return (normal * (normal.dot(a) / normal.length_squared()), Simplex::of(&[a, b, c]));
    }
    nearer(nearest_on_segment(a, c), nearest_on_segment(b, c))
}

/// Returns `None` if the tetrahedron contains the origin. The last corner is the newest.
fn nearest_on_tetrahedron([a, b, c, newest]: [DVec3; 4]) -> Option<ClosestPoint> {
    let faces_origin = |&(a, b, opposite): &(DVec3, DVec3, DVec3)| {
        let normal = (a - newest).cross(b - newest);
        normal.dot(newest) * normal.dot(opposite - newest) >= 0.0
    };
    let faces = [(a, b, c), (b, c, a), (c, a, b)].into_iter().filter(faces_origin);
    faces.map(|(a, b, _)| nearest_on_triangle(a, b, newest)).reduce(nearer)
}

#[cfg(test)]
mod tests {
    use glam::DQuat;
    use proptest::prelude::*;

    use super::*;

    proptest! {
            #![proptest_config(ProptestConfig::with_cases(5000))]

            #[test]
            fn a_sphere_and_a_turned_box_are_as_far_apart_as_the_formula_says(
                centre in [-4.0..4.0, -4.0..4.0, -4.0..4.0],
                half in [0.0..3.0, 0.0..3.0, 0.0..3.0],
                turn in [-3.0..3.0, -3.0..3.0, -3.0..3.0],
            ) {
    let centre = DVec3::from(centre);
    let half = DVec3::from(half);
                let turn = DQuat::from_scaled_axis(turn.into());
                let corners = Bounds { low: -half, high: half }.corners().map(|corner| turn * corner);
                let transform = DAffine3::from_translation(turn * centre);
                let sphere = Primitive::Round { transform, radius: 0.5, half_length: 0.0, flat_ends: false };
                let distance = (centre.distance(centre.clamp(-half, half)) - 0.5).max(0.0);
                prop_assert!(separation(&corners, &sphere, distance + 1e-4).is_none());
                prop_assert!(distance < 2e-4 || separation(&corners, &sphere, distance - 1e-4).is_some());
            }

            #[test]
            fn aligned_boxes_are_as_far_apart_as_the_formula_says(offset in [-6..6, -6..6, -6..6]) {
                let offset = glam::IVec3::from(offset).as_dvec3() / 2.0;
                let unit = Bounds { low: DVec3::ZERO, high: DVec3::ONE };
                let other = Bounds { low: offset, high: offset + 1.0 }.corners();
                let distance = (offset.abs() - 1.0).max(DVec3::ZERO).length();
                prop_assert!(separation(&other, &unit, distance + 1e-4).is_none());
                prop_assert!(distance == 0.0 || separation(&other, &unit, distance - 1e-4).is_some());
            }
        }
}
