//! Rasterises a model from one direction.

use glam::{Vec2, Vec3, Vec3Swizzles, Vec4};
use karst_base::{Cancelled, Progress};

use super::{ModelBounds, ModelSurface, ModelVertex, Sides};
use crate::math::smoothstep;
use crate::plants::sin_cos_degrees;

/// The nearest surface at one sample. An alpha of 0 means that there is none.
#[derive(Clone, Copy, Default)]
pub struct Sample {
    pub color: Vec4,
    pub normal: Vec3,
    /// This is measured from the middle toward the viewer, in half diagonals of the bounds.
    pub nearness: f32,
}

pub struct Frame {
    side: usize,
    middle: Vec3,
    /// These take an offset from the middle to a column, a row and a nearness.
    axes: [Vec3; 3],
    pub samples: Vec<Sample>,
}

impl Frame {
    /// The angles are in degrees. At 0 and 0, the viewer is on the side of +Z.
    pub fn new(side: usize, bounds: &ModelBounds, azimuth: f64, elevation: f64) -> Self {
        let (east, south) = sin_cos_degrees(azimuth);
        let (rise, run) = sin_cos_degrees(elevation);
        let toward = Vec3::new(east * run, rise, south * run);
        let right = Vec3::new(south, 0.0, -east);
        let half = side as f32 / 2.0;
        let axes = [
            right * half / bounds.radius,
            right.cross(toward) * half / (bounds.half_height * run + bounds.radius * rise),
            toward / Vec2::new(bounds.radius, bounds.half_height).length(),
        ];
        Self { side, middle: bounds.middle, axes, samples: vec![Sample::default(); side * side] }
    }

    pub fn draw(&mut self, surface: &ModelSurface, progress: &Progress) -> Result<(), Cancelled> {
        for corners in surface.indices.chunks_exact(3) {
            let vertex = |corner: usize| surface.vertices.get(corners[corner] as usize);
            if let (Some(a), Some(b), Some(c)) = (vertex(0), vertex(1), vertex(2)) {
                self.draw_triangle([a, b, c], surface);
            }
        }
        progress.check()
    }

    fn draw_triangle(&mut self, vertices: [&ModelVertex; 3], surface: &ModelSurface) {
        let half = self.side as f32 / 2.0;
        let projected = vertices.map(|vertex| {
            let offset = vertex.position - self.middle;
            Vec3::from(self.axes.map(|axis| axis.dot(offset))) + Vec3::new(half - 0.5, half - 0.5, 0.0)
        });
        let [a, b, c] = projected.map(Vec3::xy);
        let area = (b - a).perp_dot(c - a);
        let is_front = area > 0.0;
        let is_culled = surface.sides == if is_front { Sides::Back } else { Sides::Front };
        if is_culled || !area.is_normal() {
            return;
        }
        let facing = if is_front || surface.sides == Sides::BothAlike { 1.0 } else { -1.0 };
        let [first, second, third] = vertices;
        let mut alpha_cut = surface.alpha_cut;
        if surface.sides == Sides::BothAlike && surface.picture.is_some() {
            let face = (second.position - first.position).cross(third.position - first.position);
            alpha_cut /= smoothstep(0.0, 0.2, face.normalize().dot(self.axes[2].normalize()).abs());
        }
        let nearnesses = Vec3::from(projected.map(|corner| corner.z));
        let low = a.min(b).min(c).ceil().as_usizevec2();
        let end = (a.max(b).max(c) + 1.0).min(Vec2::splat(self.side as f32)).as_usizevec2();
        let per_column = Vec3::new(b.y - c.y, c.y - a.y, a.y - b.y) / area;
        let per_row = Vec3::new(c.x - b.x, a.x - c.x, b.x - a.x) / area;
        for y in low.y..end.y {
            for x in low.x..end.x {
                let shares = Vec3::X + per_column * (x as f32 - a.x) + per_row * (y as f32 - a.y);
                let nearness = shares.dot(nearnesses);
                let sample = &mut self.samples[y * self.side + x];
                if shares.min_element() < -1e-4 || sample.color.w > 0.0 && nearness <= sample.nearness {
                    continue;
                }
                let uv = first.uv * shares.x + second.uv * shares.y + third.uv * shares.z;
                let texel = surface.picture.as_ref().map_or(Vec4::ONE, |picture| picture.sample(uv));
                let color =
                    texel * (first.color * shares.x + second.color * shares.y + third.color * shares.z);
                if color.w >= alpha_cut {
                    let normal = first.normal * shares.x + second.normal * shares.y + third.normal * shares.z;
                    let normal = facing * normal.normalize_or(Vec3::Y);
                    *sample = Sample { color: color.with_w(1.0), normal, nearness };
                }
            }
        }
    }
}
