//! Features on a grid of three axes, and convolutions over them. An axis may have length 1.

use crate::dense::multiply;
use crate::{Dense, ModelError, Weights};

/// A feature map. The last axis varies fastest, and each position has its channels together.
#[derive(Clone)]
pub struct Features {
    pub size: [usize; 3],
    pub values: Vec<f32>,
}

fn positions([a, b, c]: [usize; 3]) -> impl Iterator<Item = [usize; 3]> {
    (0..a).flat_map(move |x| (0..b).flat_map(move |y| (0..c).map(move |z| [x, y, z])))
}

impl Features {
    /// Returns `None` outside the map.
    fn at(&self, [x, y, z]: [usize; 3], channels: usize) -> Option<&[f32]> {
        let [a, b, c] = self.size;
        (x < a && y < b && z < c).then(|| &self.values[((x * b + y) * c + z) * channels..][..channels])
    }

    pub fn map(self, change: impl FnOnce(Vec<f32>) -> Vec<f32>) -> Self {
        Self { values: change(self.values), ..self }
    }

    pub fn add(&mut self, values: &[f32]) {
        self.values.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
    }

    /// Upsamples by repeating each position. `size` must be a multiple of the map's size.
    pub fn enlarged(&self, size: [usize; 3]) -> Vec<f32> {
        let channels = self.values.len() / self.size.iter().product::<usize>();
        let source = |position: [usize; 3]| {
            self.at(std::array::from_fn(|axis| position[axis] * self.size[axis] / size[axis]), channels)
        };
        positions(size).filter_map(source).flatten().copied().collect()
    }
}

/// A kernel that is 3 long keeps an axis as it is, with zeros beyond its ends. One that is 2 long halves it.
pub struct Convolution {
    kernel: [usize; 3],
    channels: usize,
    dense: Dense,
}

impl Convolution {
    /// Loads the tensors that PyTorch saves for a `Conv3d`, or for a `Conv2d` if the kernel has an axis of
    /// length 1.
    pub fn load(
        file: &Weights,
        name: &str,
        kernel: [usize; 3],
        [channels, outputs]: [usize; 2],
    ) -> Result<Self, ModelError> {
        let shape: Vec<_> =
            [outputs, channels].into_iter().chain(kernel.into_iter().filter(|side| *side > 1)).collect();
        let weights = file.tensor(&format!("{name}.weight"), &shape)?;
        let taps = kernel.iter().product::<usize>();
        let weight =
            |output, input| weights[(output * channels + input % channels) * taps + input / channels];
        let dense = Dense::new(taps * channels, &file.tensor(&format!("{name}.bias"), &[outputs])?, weight);
        Ok(Self { kernel, channels, dense })
    }

    pub fn apply(&self, from: &Features) -> Features {
        let strides = self.kernel.map(|side| 2 - side % 2);
        let taps = positions(self.kernel).collect::<Vec<_>>();
        let size: [usize; 3] = std::array::from_fn(|axis| from.size[axis] / strides[axis]);
        let mut values = vec![0.0; size.iter().product::<usize>() * self.dense.outputs];
        let mut patches = vec![0.0; size[2] * self.dense.inputs];
        for ([x, y, _], line) in
            positions([size[0], size[1], 1]).zip(values.chunks_exact_mut(size[2] * self.dense.outputs))
        {
            for (z, patch) in patches.chunks_exact_mut(self.dense.inputs).enumerate() {
                for (tap, into) in taps.iter().zip(patch.chunks_exact_mut(self.channels)) {
                    let source = |axis: usize| {
                        ([x, y, z][axis] * strides[axis] + tap[axis]).wrapping_sub(self.kernel[axis] / 3)
                    };
                    match from.at(std::array::from_fn(source), self.channels) {
                        Some(channels) => into.copy_from_slice(channels),
                        None => into.fill(0.0),
                    }
                }
            }
            multiply(&self.dense, &patches, line);
        }
        Features { size, values }
    }
}
