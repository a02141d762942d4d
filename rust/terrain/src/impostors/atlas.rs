//! Lays a model's pictures out in a grid. `impostor.gdshader` knows the same grid.

use glam::{Vec3, Vec4};
use karst_base::{Cancelled, Progress};

use super::frame::Frame;
use super::{ModelBounds, ModelSurface};
use crate::plants::{Picture, TextureBytes};

/// The columns go round the model, and the rows rise from level to straight above.
const COLUMNS: usize = 8;
const ROWS: usize = 4;
const FRAME_TEXELS: usize = 128;
/// A texel has this many samples along each side.
const SAMPLES: usize = 2;

pub struct ImpostorAtlas {
    /// The colour in sRGB, with an alpha to cut at one half.
    pub albedo: TextureBytes,
    /// The mean normal in the model's space, and the nearness, each taken from -1 and 1 to 0 and 1. The shorter a mean
    /// normal is, the more those under its texel differ.
    pub normals: TextureBytes,
}

impl ImpostorAtlas {
    pub fn bake(
        surfaces: &[ModelSurface],
        bounds: &ModelBounds,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let mut albedo = Picture::from_fn(COLUMNS * FRAME_TEXELS, ROWS * FRAME_TEXELS, |_, _| Vec4::ZERO);
        let mut normals = albedo.clone();
        let side = SAMPLES * FRAME_TEXELS;
        let weight = 1.0 / (SAMPLES * SAMPLES) as f32;
        for (column, row) in (0..COLUMNS * ROWS).map(|index| (index % COLUMNS, index / COLUMNS)) {
            let azimuth = 360.0 * column as f64 / COLUMNS as f64;
            let mut frame = Frame::new(side, bounds, azimuth, 90.0 * row as f64 / (ROWS - 1) as f64);
            surfaces.iter().try_for_each(|surface| frame.draw(surface, progress))?;
            for (index, sample) in frame.samples.iter().enumerate().filter(|(_, sample)| sample.color.w > 0.0)
            {
                let x = column * FRAME_TEXELS + index % side / SAMPLES;
                let y = row * FRAME_TEXELS + index / side / SAMPLES;
                let texel = y * albedo.width + x;
                albedo.texels[texel] +=
                    sample.color.truncate().clamp(Vec3::ZERO, Vec3::ONE).extend(1.0) * weight;
                normals.texels[texel] += (0.5 + 0.5 * sample.normal.extend(sample.nearness)) * weight;
            }
        }
        let plain = albedo.mipmaps();
        Ok(Self {
            albedo: TextureBytes::new(&Picture::cut_out(&plain), true),
            normals: TextureBytes::new(&normals.mipmaps_weighted_by(&plain), false),
        })
    }
}
