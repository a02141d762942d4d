//! Fractal noise over the world's grid of cells.
//!
//! A height is a pure function of the settings and its cell. The kernels use plain IEEE multiplies
//! and adds in a fixed order, so every instruction set gives the same bits.

mod lattice;
mod library;
mod perlin;
mod simplex;
mod white;

use glam::{I64Vec2, USizeVec2};
use karst_base::{Cancelled, Progress, Stream, for_each_parallel};
use multiversion::multiversion;

use crate::fields::choices;
use lattice::Octave;

choices!(NoiseKind: Perlin, Simplex, OpenSimplex, SuperSimplex, Value, White);
choices!(Fractal: Fbm, Ridged, Billow);

/// All settings of a fractal noise except its seed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct NoiseSettings {
    pub kind: NoiseKind,
    pub fractal: Fractal,
    pub amplitude: f32,
    /// The frequency is in cycles per metre.
    pub frequency: f32,
    pub octaves: i64,
    pub lacunarity: f32,
    pub persistence: f32,
}

impl NoiseSettings {
    /// Returns the settings for Perlin noise within ±1.
    pub fn unit(frequency: f32, octaves: i64) -> Self {
        let kind = NoiseKind::Perlin;
        let fractal = Fractal::Fbm;
        Self { kind, fractal, amplitude: 1.0, frequency, octaves, lacunarity: 2.0, persistence: 0.5 }
    }
}

/// A rectangle of world cells.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Window {
    pub first: I64Vec2,
    pub size: USizeVec2,
}

impl Window {
    pub fn grown(self, margin: usize) -> Self {
        Self { first: self.first - margin as i64, size: self.size + 2 * margin }
    }

    /// Returns the smallest window that contains both.
    pub fn joined(self, other: Self) -> Self {
        let first = self.first.min(other.first);
        Self { first, size: (self.last().max(other.last()) - first + 1).as_usizevec2() }
    }

    pub fn last(self) -> I64Vec2 {
        self.first + self.size.as_i64vec2() - 1
    }
}

/// This many columns are processed together. It is few enough that six octaves' tables stay in the L1 cache.
const STRIP: usize = 128;
/// A thread takes this many rows at a time.
const BAND: usize = 128;

/// One row of a strip, aligned for the widest vectors.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Lanes<T>([T; STRIP]);

/// One octave over one strip of columns.
trait Kernel {
    fn new(octave: &Octave, first_column: i64) -> Self;
    /// Adds `shape(noise)` to each sum. The noise lies within ±1.
    fn add_row(&mut self, row: i64, sums: &mut Lanes<f32>, shape: impl Fn(f32) -> f32);
}

pub(crate) struct FractalNoise {
    kind: NoiseKind,
    fractal: Fractal,
    amplitude: f32,
    octaves: Vec<Octave>,
}

impl FractalNoise {
    pub fn new(settings: &NoiseSettings, cell_size: f32, mut stream: Stream) -> Self {
        let powers = |first: f64, ratio: f32| {
            std::iter::successors(Some(first), move |value| Some(value * f64::from(ratio)))
                .take(settings.octaves as usize)
        };
        let total: f64 = powers(1.0, settings.persistence).sum();
        let weights = powers(f64::from(settings.amplitude) / total, settings.persistence);
        let steps = powers(f64::from(settings.frequency) * f64::from(cell_size), settings.lacunarity);
        let octaves = steps.zip(weights).map(|(step, weight)| Octave::new(step, weight as f32, &mut stream));
        Self {
            kind: settings.kind,
            fractal: settings.fractal,
            amplitude: settings.amplitude,
            octaves: octaves.collect(),
        }
    }

    /// Writes the window's heights row by row, and counts a unit of progress for each row.
    pub fn fill(
        &self,
        window: Window,
        heights: &mut [f32],
        threads: usize,
        progress: &Progress,
    ) -> Result<(), Cancelled> {
        let width = window.size.x;
        for_each_parallel(threads, heights.chunks_mut(width * BAND).enumerate(), |(index, band)| {
            fill_band_vectorised(self, window.first + I64Vec2::new(0, (index * BAND) as i64), width, band);
            progress.advance((band.len() / width) as u64)
        })
    }

    #[inline(always)]
    fn fill_band(&self, first: I64Vec2, width: usize, band: &mut [f32]) {
        match self.kind {
            NoiseKind::Perlin => self.sum_octaves::<perlin::Perlin>(first, width, band),
            NoiseKind::Simplex => self.sum_octaves::<simplex::Simplex>(first, width, band),
            NoiseKind::OpenSimplex => {
                self.sum_octaves::<library::LibraryKernel<noise::OpenSimplex>>(first, width, band)
            }
            NoiseKind::SuperSimplex => {
                self.sum_octaves::<library::LibraryKernel<noise::SuperSimplex>>(first, width, band)
            }
            NoiseKind::Value => self.sum_octaves::<library::LibraryKernel<noise::Value>>(first, width, band),
            NoiseKind::White => self.sum_octaves::<white::White>(first, width, band),
        }
    }

    #[inline(always)]
    fn sum_octaves<K: Kernel>(&self, first: I64Vec2, width: usize, band: &mut [f32]) {
        let mut kernels = Vec::with_capacity(self.octaves.len());
        for left in (0..width).step_by(STRIP) {
            kernels.clear();
            for octave in &self.octaves {
                kernels.push(K::new(octave, first.x + left as i64));
            }
            for (row, heights) in (first.y..).zip(band.chunks_exact_mut(width)) {
                let mut sums = Lanes([0.0; STRIP]);
                for (kernel, octave) in kernels.iter_mut().zip(&self.octaves) {
                    let weight = octave.weight;
                    let twice = 2.0 * octave.weight;
                    match self.fractal {
                        Fractal::Fbm => kernel.add_row(row, &mut sums, |noise| noise * weight),
                        Fractal::Ridged => {
                            kernel.add_row(row, &mut sums, |noise| weight - noise.abs() * twice)
                        }
                        Fractal::Billow => {
                            kernel.add_row(row, &mut sums, |noise| noise.abs() * twice - weight)
                        }
                    }
                }
                for (height, sum) in heights[left..].iter_mut().zip(&sums.0) {
                    *height = sum.clamp(-self.amplitude, self.amplitude);
                }
            }
        }
    }
}

#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl", "x86_64+avx2", "x86_64+sse4.1"))]
fn fill_band_vectorised(noise: &FractalNoise, first: I64Vec2, width: usize, band: &mut [f32]) {
    noise.fill_band(first, width, band);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_widest_vectors_give_the_bits_of_the_baseline_instruction_set() {
        for noise in [NoiseKind::Perlin, NoiseKind::Simplex, NoiseKind::Value] {
            let noise = FractalNoise::new(
                &NoiseSettings { kind: noise, ..NoiseSettings::unit(0.01, 5) },
                1.0,
                Stream::new(0, ""),
            );
            let mut wide = vec![0.0; 300 * 40];
            let mut narrow = vec![0.0; 300 * 40];
            fill_band_vectorised(&noise, I64Vec2::new(-150, 9), 300, &mut wide);
            noise.fill_band(I64Vec2::new(-150, 9), 300, &mut narrow);
            assert!(wide.iter().zip(&narrow).all(|(a, b)| a.to_bits() == b.to_bits()));
        }
    }
}
