//! Self-attention with one head.

use crate::{Dense, ModelError, Weights, softmax};

pub struct Attention([Dense; 3]);

impl Attention {
    pub fn load(file: &Weights, name: &str, width: usize) -> Result<Self, ModelError> {
        let part = |part: &str| Dense::load(file, &format!("{name}.{part}"), width, width);
        Ok(Self([part("query")?, part("key")?, part("value")?]))
    }

    /// Applies the layer, after scaling each row to a root mean square of 1.
    pub fn apply(&self, rows: &[f32]) -> Vec<f32> {
        let width = self.0[0].inputs;
        let mut rows = rows.to_vec();
        for row in rows.chunks_exact_mut(width) {
            let scale =
                1.0 / (row.iter().map(|value| value * value).sum::<f32>() / width as f32 + 1e-5).sqrt();
            row.iter_mut().for_each(|value| *value *= scale);
        }
        let [queries, keys, values] = self.0.each_ref().map(|part| part.apply(&rows));
        let count = rows.len() / width;
        let scale = 1.0 / (width as f32).sqrt();
        let mut attention =
            Dense::new(width, &vec![0.0; count], |row, lane| keys[row * width + lane] * scale)
                .apply(&queries);
        attention.chunks_exact_mut(count).for_each(softmax);
        Dense::new(count, &vec![0.0; width], |lane, row| values[row * width + lane]).apply(&attention)
    }
}
