//! Impostors: pictures of a model from many sides, which stand in for it far away.
//!
//! They are drawn here and not by the engine, so that every renderer gets the same ones, and no frame waits for them.

mod atlas;
mod frame;
mod instances;

use glam::{Vec2, Vec3, Vec4};

pub use self::atlas::ImpostorAtlas;
pub use self::instances::{FLOATS_PER_IMPOSTOR, ImpostorBatch, MAX_IMPOSTOR_KINDS};
use crate::plants::Picture;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sides {
    Front,
    Back,
    /// The back is lit as the opposite of the front.
    Both,
    /// As in `leaves.gdshader`, the back has the front's normal, and a card fades when it is seen from its edge.
    BothAlike,
}

#[derive(Clone, Copy, Debug)]
pub struct ModelVertex {
    pub position: Vec3,
    pub normal: Vec3,
    pub uv: Vec2,
    /// This is in linear light, and multiplies the picture.
    pub color: Vec4,
}

/// The clockwise triangles of one material.
pub struct ModelSurface {
    pub vertices: Vec<ModelVertex>,
    pub indices: Vec<u32>,
    pub picture: Option<Picture>,
    /// Nothing is drawn where the alpha is below this.
    pub alpha_cut: f32,
    pub sides: Sides,
}

/// An upright cylinder around a model.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ModelBounds {
    pub middle: Vec3,
    pub radius: f32,
    pub half_height: f32,
}

impl ModelBounds {
    /// A rim stays empty, so that a picture does not bleed into the next.
    const MARGIN: f32 = 1.06;

    pub fn of(surfaces: &[ModelSurface]) -> Self {
        let positions = || {
            let vertices = surfaces.iter().flat_map(|surface| {
                surface.indices.iter().filter_map(|&index| surface.vertices.get(index as usize))
            });
            vertices.map(|vertex| vertex.position).filter(|position| position.is_finite())
        };
        let low = positions().reduce(Vec3::min).unwrap_or_default();
        let high = positions().reduce(Vec3::max).unwrap_or_default();
        let middle = low.midpoint(high);
        let radius =
            positions().map(|position| (position - middle).with_y(0.0).length()).fold(1e-3, f32::max);
        let half_height = (high.y - middle.y).max(1e-3);
        Self { middle, radius: radius * Self::MARGIN, half_height: half_height * Self::MARGIN }
    }

    /// How far it reaches from the model's foot.
    pub fn reach(&self) -> f32 {
        self.middle.length() + Vec2::new(self.radius, self.half_height).length()
    }
}
