//! A matrix and a bias, which all other layers are made of.

use multiversion::multiversion;

use crate::{ModelError, Weights};

/// The kernel keeps the sums of this many outputs, for `ROWS` rows, in registers.
pub(crate) const LANES: usize = 16;
const ROWS: usize = 4;

pub struct Dense {
    pub inputs: usize,
    pub outputs: usize,
    /// Each group of `LANES` outputs has its biases first, and then its weights for each input.
    pub(crate) panels: Vec<[f32; LANES]>,
}

impl Dense {
    /// `weight` is called with the index of an output and the index of an input.
    pub fn new(inputs: usize, biases: &[f32], weight: impl Fn(usize, usize) -> f32) -> Self {
        let outputs = biases.len();
        let mut panels = Vec::new();
        for first in (0..outputs).step_by(LANES) {
            let output = |lane: usize| (first + lane).min(outputs - 1);
            panels.push(std::array::from_fn(|lane| biases[output(lane)]));
            panels.extend((0..inputs).map(|input| std::array::from_fn(|lane| weight(output(lane), input))));
        }
        Self { inputs, outputs, panels }
    }

    /// Loads the tensors that PyTorch saves for a `Linear` layer.
    pub fn load(file: &Weights, name: &str, inputs: usize, outputs: usize) -> Result<Self, ModelError> {
        let weights = file.tensor(&format!("{name}.weight"), &[outputs, inputs])?;
        let biases = file.tensor(&format!("{name}.bias"), &[outputs])?;
        Ok(Self::new(inputs, &biases, |output, input| weights[output * inputs + input]))
    }

    /// Returns a row of outputs for each row of inputs.
    pub fn apply(&self, rows: &[f32]) -> Vec<f32> {
        let mut results = vec![0.0; rows.len() / self.inputs * self.outputs];
        multiply(self, rows, &mut results);
        results
    }
}

/// The sums are passed by value. If they are updated in place, the compiler gathers across rows, which is 50
/// times slower.
#[inline(always)]
pub(crate) fn multiply_add(sums: [f32; LANES], weights: &[f32; LANES], value: f32) -> [f32; LANES] {
    std::array::from_fn(|lane| sums[lane] + weights[lane] * value)
}

#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl", "x86_64+avx2"))]
pub(crate) fn multiply(dense: &Dense, rows: &[f32], results: &mut [f32]) {
    let Dense { inputs, outputs, panels } = dense;
    for (rows, results) in rows.chunks(ROWS * inputs).zip(results.chunks_mut(ROWS * outputs)) {
        let row = |index: usize| &rows[(index * inputs).min(rows.len() - inputs)..][..*inputs];
        for (panel, first) in panels.chunks_exact(inputs + 1).zip((0..).step_by(LANES)) {
            let mut sums = [panel[0]; ROWS];
            for ((((weights, a), b), c), d) in
                panel[1..].iter().zip(row(0)).zip(row(1)).zip(row(2)).zip(row(3))
            {
                sums = [
                    multiply_add(sums[0], weights, *a),
                    multiply_add(sums[1], weights, *b),
                    multiply_add(sums[2], weights, *c),
                    multiply_add(sums[3], weights, *d),
                ];
            }
            for (result, sums) in results.chunks_exact_mut(*outputs).zip(sums) {
                match result[first..].first_chunk_mut() {
                    Some(whole) => *whole = sums,
                    None => result[first..].copy_from_slice(&sums[..outputs - first]),
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_the_plain_sum_in_order_for_any_size() {
        let number = |index: usize| (index * 7919 % 101) as f32 / 13.0 - 4.0;
        for (count, inputs, outputs) in [(0, 3, 2), (1, 1, 1), (5, 7, 17), (8, 33, 48)] {
            let biases: Vec<_> = (0..outputs).map(number).collect();
            let rows: Vec<_> = (0..count * inputs).map(number).collect();
            let weight = |output, input| number(output * 31 + input);
            let plain = |index: usize| {
                let row = &rows[index / outputs * inputs..];
                let output = index % outputs;
                (0..inputs).fold(biases[output], |sum, input| sum + weight(output, input) * row[input])
            };
            assert_eq!(
                Dense::new(inputs, &biases, weight).apply(&rows),
                (0..count * outputs).map(plain).collect::<Vec<_>>()
            );
        }
    }
}
