//! 2D convolutions without padding, so that a pixel's result does not depend on the window that it is
//! computed in.
//!
//! Weights have 11 significant bits and values 13, so each product is exact. A fused multiply-add then
//! gives the same bits as a multiply and an add, and each processor can use the quicker.

use multiversion::multiversion;
use multiversion::target::match_target;

use crate::dense::LANES;
use crate::{Dense, ModelError, Weights};

/// At most this many pixels are computed together. A plane has this many spare pixels after its last.
const MAX_RUN: usize = 12;
/// Between these two magnitudes, no product overflows or loses bits to underflow.
const SMALLEST: f32 = 1e-12;
const LARGEST: f32 = 65_504.0;

/// An image, stored row by row with each pixel's channels together.
pub struct Plane<const CHANNELS: usize> {
    width: usize,
    depth: usize,
    pixels: Vec<[f32; CHANNELS]>,
}

/// Truncates a value to 13 significant bits. A negative value or NaN becomes zero.
#[inline(always)]
fn rectified(value: f32) -> f32 {
    let kept = if value > SMALLEST { value } else { 0.0 };
    f32::from_bits(if kept < LARGEST { kept } else { LARGEST }.to_bits() & !0x7FF)
}

impl<const CHANNELS: usize> Plane<CHANNELS> {
    fn zeroed(width: usize, depth: usize) -> Self {
        Self { width, depth, pixels: vec![[0.0; CHANNELS]; width * depth + MAX_RUN] }
    }

    pub fn from_fn([width, depth]: [usize; 2], pixel: impl Fn(usize, usize) -> [f32; CHANNELS]) -> Self {
        let mut plane = Self::zeroed(width, depth);
        for (z, row) in plane.pixels.chunks_exact_mut(width).take(depth).enumerate() {
            for (x, channels) in row.iter_mut().enumerate() {
                *channels = pixel(x, z).map(|value| rectified(value.abs()).copysign(value));
            }
        }
        plane
    }

    pub fn at(&self, x: usize, z: usize) -> &[f32; CHANNELS] {
        &self.pixels[z * self.width + x]
    }
}

/// Maps 16 channels to 4 through 3×3 convolutions of 32 channels. The type is not generic, so that it is
/// compiled with this crate's optimisation level.
pub struct UnpaddedNetwork {
    first: UnpaddedConvolution<1, 16, 32>,
    hidden: Vec<UnpaddedConvolution<3, 32, 32>>,
    last: UnpaddedConvolution<1, 32, 4>,
}

impl UnpaddedNetwork {
    /// Each of the `depth` hidden layers removes one pixel from each side of a plane.
    pub fn load(file: &Weights, depth: usize) -> Result<Self, ModelError> {
        let hidden = (0..depth).map(|index| UnpaddedConvolution::load(file, &format!("hidden.{index}")));
        Ok(Self {
            first: UnpaddedConvolution::load(file, "first")?,
            hidden: hidden.collect::<Result<_, _>>()?,
            last: UnpaddedConvolution::load(file, "last")?,
        })
    }

    pub fn apply(&self, inputs: &Plane<16>) -> Plane<4> {
        self.last.apply_linear(
            &self
                .hidden
                .iter()
                .fold(self.first.apply_with_relu(inputs), |plane, layer| layer.apply_with_relu(&plane)),
        )
    }
}

/// A square kernel. Its output is `SIDE - 1` pixels narrower and shallower than its input.
struct UnpaddedConvolution<const SIDE: usize, const INPUTS: usize, const OUTPUTS: usize>(Dense);

impl<const SIDE: usize, const INPUTS: usize, const OUTPUTS: usize>
    UnpaddedConvolution<SIDE, INPUTS, OUTPUTS>
{
    /// Loads the tensors that PyTorch saves for a `Conv2d`, and rounds the weights to half precision.
    fn load(file: &Weights, name: &str) -> Result<Self, ModelError> {
        let weights = file.tensor(&format!("{name}.weight"), &[OUTPUTS, INPUTS, SIDE, SIDE])?;
        Ok(Self::new(&weights, &file.tensor(&format!("{name}.bias"), &[OUTPUTS])?))
    }

    fn new(weights: &[f32], biases: &[f32]) -> Self {
        let weight = |output: usize, input: usize| {
            let weight = weights[(output * INPUTS + input % INPUTS) * SIDE * SIDE + input / INPUTS];
            half::f16::from_f32(weight.clamp(-LARGEST, LARGEST)).to_f32()
        };
        Self(Dense::new(SIDE * SIDE * INPUTS, biases, weight))
    }

    fn apply_with_relu(&self, from: &Plane<INPUTS>) -> Plane<OUTPUTS> {
        convolve::<SIDE, INPUTS, OUTPUTS, true>(&self.0.panels, from)
    }

    /// The results keep all their bits, so no other layer may read them.
    fn apply_linear(&self, from: &Plane<INPUTS>) -> Plane<OUTPUTS> {
        convolve::<SIDE, INPUTS, OUTPUTS, false>(&self.0.panels, from)
    }
}

#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl", "x86_64+avx2+fma"))]
fn convolve<const SIDE: usize, const INPUTS: usize, const OUTPUTS: usize, const RECTIFIES: bool>(
    panels: &[[f32; LANES]],
    from: &Plane<INPUTS>,
) -> Plane<OUTPUTS> {
    // Each target computes as many pixels at once as it has registers for.
    match_target! {
        "x86_64+avx512f" => convolve_in_runs::<SIDE, INPUTS, OUTPUTS, RECTIFIES, MAX_RUN>(panels, from, |sums, weights, value| {
            use std::arch::x86_64::{__m512, _mm512_fmadd_ps, _mm512_set1_ps};
            let [sums, weights] = [sums, *weights].map(bytemuck::cast::<_, __m512>);
            // SAFETY: this version is chosen only where the processor has AVX-512. Left to itself, the compiler gathers across places.
            bytemuck::cast(unsafe { _mm512_fmadd_ps(weights, _mm512_set1_ps(value), sums) })
        }),
        "x86_64+fma" => convolve_in_runs::<SIDE, INPUTS, OUTPUTS, RECTIFIES, 6>(panels, from, fused),
        "aarch64" => convolve_in_runs::<SIDE, INPUTS, OUTPUTS, RECTIFIES, 5>(panels, from, fused),
        _ => convolve_in_runs::<SIDE, INPUTS, OUTPUTS, RECTIFIES, 2>(panels, from, crate::dense::multiply_add),
    }
}

#[inline(always)]
#[allow(dead_code, reason = "some targets have no such instruction")]
fn fused(sums: [f32; LANES], weights: &[f32; LANES], value: f32) -> [f32; LANES] {
    std::array::from_fn(|lane| weights[lane].mul_add(value, sums[lane]))
}

#[inline(always)]
fn convolve_in_runs<
    const SIDE: usize,
    const INPUTS: usize,
    const OUTPUTS: usize,
    const RECTIFIES: bool,
    const RUN: usize,
>(
    panels: &[[f32; LANES]],
    from: &Plane<INPUTS>,
    add: impl Fn([f32; LANES], &[f32; LANES], f32) -> [f32; LANES],
) -> Plane<OUTPUTS> {
    let mut to = Plane::<OUTPUTS>::zeroed(from.width + 1 - SIDE, from.depth + 1 - SIDE);
    for z in 0..to.depth {
        for (panel, first) in panels.chunks_exact(SIDE * SIDE * INPUTS + 1).zip((0..).step_by(LANES)) {
            // The last run spills into the next row, which is written afterwards.
            for x in (0..to.width).step_by(RUN) {
                let mut sums = [panel[0]; RUN];
                for (down, weights) in panel[1..].chunks_exact(SIDE * INPUTS).enumerate() {
                    let values = from.pixels[(z + down) * from.width + x..][..RUN + SIDE - 1].as_flattened();
                    for input in 0..SIDE * INPUTS {
                        let weights = &weights[input];
                        for pixel in 0..RUN {
                            sums[pixel] = add(sums[pixel], weights, values[pixel * INPUTS + input]);
                        }
                    }
                }
                for (pixel, sums) in to.pixels[z * to.width + x..][..RUN].iter_mut().zip(sums) {
                    let sums: [f32; LANES] =
                        std::array::from_fn(
                            |lane| if RECTIFIES { rectified(sums[lane]) } else { sums[lane] },
                        );
                    let count =
                        if OUTPUTS.is_multiple_of(LANES) { LANES } else { LANES.min(OUTPUTS - first) };
                    pixel[first..][..count].copy_from_slice(&sums[..count]);
                }
            }
        }
    }
    to
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kernel_gives_the_bits_of_the_plain_sum() {
        let number = |index: usize| (index * 7919 % 1009) as f32 / 131.0 - 3.9;
        let weights: Vec<_> = (0..20 * 5 * 9).map(number).collect();
        let biases: Vec<_> = (0..20).map(number).collect();
        let layer = UnpaddedConvolution::<3, 5, 20>::new(&weights, &biases);
        let extremes = [1.0, 1e-9, 1.0, 1e-30, 1e9];
        for size in [[3, 3], [9, 4], [31, 7]] {
            let from = Plane::from_fn(size, |x, z| {
                std::array::from_fn(|input| number(x * 57 + z * 1001 + input) * extremes[(x / 4 + z / 3) % 5])
            });
            let plain = |x: usize, z: usize, output: usize| {
                (0..45).fold(biases[output], |sum, index| {
                    let tap = index / 5;
                    let input = index % 5;
                    let weight = half::f16::from_f32(weights[(output * 5 + input) * 9 + tap]).to_f32();
                    sum + weight * from.at(x + tap % 3, z + tap / 3)[input]
                })
            };
            let results = [
                layer.apply_linear(&from),
                convolve_in_runs::<3, 5, 20, false, MAX_RUN>(&layer.0.panels, &from, fused),
                convolve_in_runs::<3, 5, 20, false, 2>(&layer.0.panels, &from, crate::dense::multiply_add),
            ];
            let hidden = layer.apply_with_relu(&from);
            for (x, z) in (0..size[1] - 2).flat_map(|z| (0..size[0] - 2).map(move |x| (x, z))) {
                let wanted = std::array::from_fn(|output| plain(x, z, output));
                results.iter().for_each(|result| assert_eq!(*result.at(x, z), wanted));
                assert_eq!(*hidden.at(x, z), wanted.map(rectified));
            }
        }
    }
}
