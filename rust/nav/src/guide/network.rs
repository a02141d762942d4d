//! The network of `training/guide_network.py`: a U-Net with attention between the convolutions of its lowest level.

use karst_neural::{Attention, Convolution, Dense, Features, ModelError, Weights, relu};

use super::CoarseGrid;

struct Level {
    /// This layer reads the level above, or the inputs.
    enter: Convolution,
    before: Convolution,
    /// This layer reads the level below.
    lift: Dense,
    after: Convolution,
}

pub struct Network {
    levels: [Level; 2],
    enter: Convolution,
    core: Vec<(Convolution, Attention)>,
    head: Dense,
}

fn refine(features: &mut Features, convolution: &Convolution) {
    features.add(&convolution.apply(&features.clone().map(relu)).values);
}

impl Network {
    pub fn load(file: &Weights, is_flat: bool) -> Result<Self, ModelError> {
        let (prefix, widths, depth) =
            if is_flat { ("flat", [16, 32, 48], 3) } else { ("deep", [16, 16, 32], 2) };
        let convolution = |name: String, side: usize, channels| {
            Convolution::load(
                file,
                &format!("{prefix}.{name}"),
                [side, if is_flat { 1 } else { side }, side],
                channels,
            )
        };
        let level = |index: usize, side: usize, channels: usize| {
            let width = widths[index];
            Ok(Level {
                enter: convolution(format!("enter.{index}"), side, [channels, width])?,
                before: convolution(format!("before.{index}"), 3, [width; 2])?,
                lift: Dense::load(file, &format!("{prefix}.lift.{index}"), widths[index + 1], width)?,
                after: convolution(format!("after.{index}"), 3, [width; 2])?,
            })
        };
        let block = |index| {
            let attention = Attention::load(file, &format!("{prefix}.attention.{index}"), widths[2])?;
            Ok((convolution(format!("core.{index}"), 3, [widths[2]; 2])?, attention))
        };
        Ok(Self {
            levels: [level(0, 3, CoarseGrid::CHANNELS)?, level(1, 2, widths[0])?],
            enter: convolution("enter.2".into(), 2, [widths[1], widths[2]])?,
            core: (0..depth).map(block).collect::<Result<_, ModelError>>()?,
            head: Dense::load(file, &format!("{prefix}.head"), widths[0], 2)?,
        })
    }

    /// Returns two logits for each block.
    pub fn apply(&self, inputs: &Features) -> Vec<f32> {
        self.head.apply(&relu(self.descend(0, inputs).values))
    }

    fn descend(&self, depth: usize, above: &Features) -> Features {
        let Some(level) = self.levels.get(depth) else {
            let mut features = self.enter.apply(above);
            for (convolution, attention) in &self.core {
                refine(&mut features, convolution);
                features.add(&attention.apply(&features.values));
            }
            return features;
        };
        let mut features = level.enter.apply(above);
        refine(&mut features, &level.before);
        let below = self.descend(depth + 1, &features.clone().map(relu));
        features.add(&below.map(|values| level.lift.apply(&relu(values))).enlarged(features.size));
        refine(&mut features, &level.after);
        features
    }
}
