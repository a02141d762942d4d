//! Lays out a query's candidates.

use std::f32::consts::{PI, TAU};

use glam::Vec3;

pub const MAX_CANDIDATES: usize = 4096;
/// Candidates are no nearer to each other than this many metres, unless the query asks for that.
const USUAL_MIN_SPACING: f32 = 0.75;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shape {
    Ring,
    Grid,
    /// A grid on every floor, of which only what has a path counts.
    Reachable,
    Group(String),
}

#[derive(Clone, Debug)]
pub struct Generator {
    pub shape: Shape,
    pub inner_radius: Option<f32>,
    pub spacing: Option<f32>,
}

impl Generator {
    pub fn inner_radius(&self, radius: f32) -> f32 {
        self.inner_radius.unwrap_or(if self.shape == Shape::Ring { radius } else { 0.0 }).min(radius)
    }

    /// Returns the spacing that keeps the candidates within their limit.
    pub fn least_spacing(&self, radius: f32, flies: bool) -> f32 {
        let count = 0.95 * MAX_CANDIDATES as f32;
        match self.shape {
            Shape::Ring if self.inner_radius(radius) == radius => TAU * radius / count,
            Shape::Grid | Shape::Reachable if flies => radius / 9.7,
            _ => radius * (PI / count).sqrt(),
        }
    }

    pub fn spacing(&self, radius: f32, flies: bool) -> f32 {
        let usual = (radius / if flies { 5.0 } else { 9.0 }).max(USUAL_MIN_SPACING.min(radius / 2.0));
        self.spacing.unwrap_or(usual).max(self.least_spacing(radius, flies))
    }

    /// Returns where the candidates are, as seen from the centre. A flyer's grid fills a ball.
    pub fn offsets(&self, radius: f32, flies: bool) -> Vec<Vec3> {
        let spacing = self.spacing(radius, flies);
        let inner_radius = self.inner_radius(radius);
        if self.shape == Shape::Ring {
            let circle = |index: u32| {
                let radius = radius - index as f32 * spacing;
                let count = (TAU * radius / spacing).round().max(1.0);
                (0..count as u32).map(move |index| {
                    let (z, x) = (TAU * index as f32 / count).sin_cos();
                    Vec3::new(x, 0.0, z) * radius
                })
            };
            return (0..=((radius - inner_radius) / spacing) as u32).flat_map(circle).collect();
        }
        let steps = (radius / spacing) as i32;
        let layers = if flies { -steps..=steps } else { 0..=0 };
        let row =
            |y: i32, z: i32| (-steps..=steps).map(move |x| Vec3::new(x as f32, y as f32, z as f32) * spacing);
        let cube = layers.flat_map(|y| (-steps..=steps).flat_map(move |z| row(y, z)));
        cube.filter(|offset| (inner_radius..=radius).contains(&offset.length())).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_spacing_takes_a_generator_beyond_its_limit_or_its_radii() {
        for shape in [Shape::Ring, Shape::Grid] {
            for (inner_radius, flies) in
                [(None, false), (Some(0.0), false), (Some(20.0), false), (None, true)]
            {
                let generator = Generator { shape: shape.clone(), inner_radius, spacing: Some(0.01) };
                let offsets = generator.offsets(50.0, flies);
                assert!((1000..=MAX_CANDIDATES).contains(&offsets.len()), "{generator:?}: {}", offsets.len());
                let radii = generator.inner_radius(50.0) - 1e-3..=50.001;
                assert!(offsets.iter().all(|offset| radii.contains(&offset.length())));
            }
        }
    }
}
