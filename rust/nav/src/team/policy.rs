//! The network of `training/policy_network.py`, which scores each move of an agent with partial sight.

use karst_neural::{Dense, ModelError, Weights, relu};

use super::observation::FEATURES;

const WIDTH: usize = 64;

pub struct Policy([Dense; 3]);

impl Policy {
    pub const FEATURES: usize = FEATURES;
    pub const MAX_MOVES: usize = super::observation::MAX_MOVES;

    pub fn read(bytes: &[u8]) -> Result<Self, ModelError> {
        let file = Weights::read(bytes, "Karst policy 1")?;
        let layer = |name, inputs, outputs| Dense::load(&file, name, inputs, outputs);
        Ok(Self([
            layer("alone", FEATURES, WIDTH)?,
            layer("compared", 2 * WIDTH, WIDTH / 2)?,
            layer("score", WIDTH / 2, 1)?,
        ]))
    }

    /// Returns a logit for each row of features. Each move is embedded alone, and then compared with the
    /// element-wise maximum over all moves.
    pub fn logits(&self, rows: &[f32]) -> Vec<f32> {
        let [alone, compared, score] = &self.0;
        let embeddings = relu(alone.apply(rows));
        let moves = embeddings.as_chunks::<WIDTH>().0;
        let pooled = moves
            .iter()
            .fold([0.0; WIDTH], |pooled, own| std::array::from_fn(|index| own[index].max(pooled[index])));
        let pairs: Vec<_> = moves.iter().flat_map(|own| [*own, pooled]).collect();
        score.apply(&relu(compared.apply(pairs.as_flattened())))
    }
}
