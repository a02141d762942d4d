//! A layer of noise, with domain warp.

use karst_base::{Cancelled, SettingError, check_range};

use super::function::HeightFunction;
use super::interface::{Dependence, LandBelow, LayerSettings, MAX_HEIGHT, Operation};
use crate::canvas::Canvas;
use crate::channels::Channels;
use crate::fields::{Source, settings};
use crate::noise::NoiseSettings;
use crate::{Fractal, NoiseKind, Raster};

/// The noise is made this much larger than the terrain, at most.
const MAX_WARP_CELLS: f32 = 1024.0;

settings! {
    /// Adds noise of any kind, which can be warped.
    NoiseLayer {
        /// One of Godot's own noises, such as a [FastNoiseLite], to use instead of Karst's. Its coordinates are metres,
        /// and the terrain's and the layer's seeds are added to its own. A copy of it is read, on any thread.
        noise: Source<HeightFunction> = Source::default() => "Source::is_unset";
        /// The kind of noise, as in [member ProceduralTerrain.noise_type].
        #[hidden_by = "noise"]
        noise_type: NoiseKind = NoiseKind::Simplex;
        /// How the octaves are shaped.
        #[hint = "FBM,Ridged,Billow"]
        #[hidden_by = "noise"]
        fractal_type: Fractal = Fractal::Fbm;
        /// The noise stays within this much of [member bias].
        #[hint = "0,200,0.01,or_greater,suffix:m"]
        amplitude: f32 = 6.0, 0.0..=100_000.0;
        /// The middle of the noise. To multiply by it, set this to 1 and [member amplitude] below 1.
        #[hint = "-100,100,0.01,or_less,or_greater,suffix:m"]
        bias: f32 = 0.0, -MAX_HEIGHT..=MAX_HEIGHT;
        /// The first octave's frequency: 0.02 makes its hills about 50 m apart.
        #[hint = "0.0001,1,0.0001,exp,or_less,or_greater,suffix:/m"]
        #[hidden_by = "noise"]
        frequency: f32 = 0.02, 0.0..=1000.0;
        /// How many ever finer noises are added up.
        #[hint = "1,16,1"]
        #[hidden_by = "noise"]
        octaves: i64 = 4, 1..=16;
        /// How many times finer each octave is than the one before.
        #[hint = "1,4,0.01,or_less,or_greater"]
        #[hidden_by = "noise"]
        lacunarity: f32 = 2.0, 0.01..=16.0;
        /// How strong each octave is, relative to the one before.
        #[hint = "0,1,0.01,or_greater"]
        #[hidden_by = "noise"]
        persistence: f32 = 0.45, 0.0..=4.0;
        /// How far the noise is pushed about, into swirls and folds. At most 1,024 cells.
        #[hint = "0,200,0.01,or_greater,suffix:m"]
        warp: f32 = 0.0, 0.0..=MAX_HEIGHT;
        /// The frequency of the swirls.
        #[hint = "0.0001,1,0.0001,exp,or_less,or_greater,suffix:/m"]
        warp_frequency: f32 = 0.01, 0.0..=1000.0;
    }
}

impl LayerSettings for NoiseLayer {
    fn prepare(&self, _below: &dyn LandBelow) -> Result<Box<dyn Operation>, Cancelled> {
        Ok(Box::new(self.clone()))
    }

    fn dependence(&self) -> Dependence {
        Dependence::SameCell
    }

    fn adds(&self) -> bool {
        true
    }

    fn function(&self) -> Option<&HeightFunction> {
        self.noise.data.as_deref()
    }

    fn check(&self, cell_size: f32) -> Result<(), SettingError> {
        check_range("warp", self.warp, 0.0..=MAX_WARP_CELLS * cell_size).map(drop)
    }
}

impl Operation for NoiseLayer {
    fn make(&self, canvas: &Canvas, _below: &Raster) -> Result<Channels, Cancelled> {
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
        let recipe = NoiseSettings { kind, fractal, amplitude, frequency, octaves, lacunarity, persistence };
        let noise = |margin| match self.function() {
            Some(function) => function
                .fill(canvas, canvas.window.grown(margin), None, 0, |_| canvas.workers.progress.check())
                .map(|noise| noise.map(|value| value * amplitude)),
            None => canvas.noise(&recipe, "noise", margin),
        };
        let reach = self.warp / canvas.cell_size;
        if reach == 0.0 {
            return Ok(noise(0)?.map(|height| height + self.bias).into());
        }
        // Reading a wider grid at shifted places warps every kind of noise, and keeps its row-wise speed.
        let margin = reach as usize + 3;
        let noise = noise(margin)?;
        let drift = canvas.drift(self.warp_frequency, 2)?;
        let heights = canvas.workers.cells(canvas.size(), |x, z| {
            let shift = [0, 1].map(|axis| drift[axis].at(x, z) * reach);
            noise.sample_near([x + margin, z + margin], shift).clamp(-amplitude, amplitude) + self.bias
        })?;
        Ok(heights.into())
    }
}
