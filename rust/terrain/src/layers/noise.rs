//! A layer of noise, with domain warp.

use karst_base::Cancelled;

use super::{Canvas, MAX_HEIGHT};
use crate::fields::settings;
use crate::noise::Recipe;
use crate::{Fractal, NoiseKind, Raster};

/// The noise is made this much larger than the terrain, at most.
pub(super) const MAX_WARP_CELLS: f32 = 1024.0;

settings! {
    NoiseLayer {
        noise_type: NoiseKind = NoiseKind::Simplex;
        fractal_type: Fractal = Fractal::Fbm;
        amplitude: f32 = 6.0, 0.0..=100_000.0;
        bias: f32 = 0.0, -MAX_HEIGHT..=MAX_HEIGHT;
        frequency: f32 = 0.02, 0.0..=1000.0;
        octaves: i64 = 4, 1..=16;
        lacunarity: f32 = 2.0, 0.01..=16.0;
        persistence: f32 = 0.45, 0.0..=4.0;
        warp: f32 = 0.0, 0.0..=MAX_HEIGHT;
        warp_frequency: f32 = 0.01, 0.0..=1000.0;
    }
}

impl NoiseLayer {
    pub(super) fn make(&self, canvas: &Canvas) -> Result<Raster, Cancelled> {
        let Self {
            noise_type: kind,
            fractal_type: fractal,
            amplitude,
            frequency,
            octaves,
            lacunarity,
            persistence,
            ..
        } = *self;
        let recipe = Recipe { kind, fractal, amplitude, frequency, octaves, lacunarity, persistence };
        let reach = self.warp / canvas.cell_size;
        if reach == 0.0 {
            return Ok(canvas.noise(&recipe, "noise", 0)?.map(|height| height + self.bias));
        }
        // Reading a wider grid at shifted places warps every kind of noise, and keeps its row-wise speed.
        let margin = reach as usize + 3;
        let (noise, drift) = (canvas.noise(&recipe, "noise", margin)?, canvas.drift(self.warp_frequency, 2)?);
        canvas.workers.cells(canvas.size(), |x, z| {
            let shift = [0, 1].map(|axis| drift[axis].at(x, z) * reach);
            noise.sample_near([x + margin, z + margin], shift).clamp(-amplitude, amplitude) + self.bias
        })
    }
}
