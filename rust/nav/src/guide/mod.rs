//! Learned heuristics, after TransPath (Kirilenko, Andreychuk, Panov and Yakovlev, 2023).

mod coarse;
mod network;

use glam::{IVec3, Vec2};
use karst_neural::{Features, ModelError, Weights, sigmoid};

pub use self::coarse::CoarseGrid;
use self::network::Network;

/// No estimate is corrected to more than 20 times itself.
const MIN_FACTOR: f32 = 0.05;

pub struct Guide {
    flat: Network,
    deep: Network,
}

/// The network's predictions for one query.
pub(crate) struct GuideHints<'a> {
    coarse: &'a CoarseGrid,
    /// The path probability and the correction factor of each block.
    values: Vec<Vec2>,
}

impl Guide {
    pub fn read(bytes: &[u8]) -> Result<Self, ModelError> {
        let file = Weights::read(bytes, "Karst guide 1")?;
        Ok(Self { flat: Network::load(&file, true)?, deep: Network::load(&file, false)? })
    }

    /// For each block, the logits of its path probability and of its correction factor.
    pub fn logits(&self, inputs: &Features) -> Vec<f32> {
        if inputs.size[1] == 1 { &self.flat } else { &self.deep }.apply(inputs)
    }

    pub(crate) fn hints<'a>(&self, coarse: &'a CoarseGrid, ends: [IVec3; 2]) -> GuideHints<'a> {
        let logits = self.logits(&coarse.inputs(ends));
        // `max` also replaces NaN.
        let hint =
            |pair: &[f32]| Vec2::new(sigmoid(pair[0]).max(0.0), 1.0 / sigmoid(pair[1]).max(MIN_FACTOR));
        GuideHints { coarse, values: logits.chunks_exact(2).map(hint).collect() }
    }
}

impl GuideHints<'_> {
    /// Returns how likely a cell is to be on a shortest path, and how many times longer than its estimate
    /// the path to the goal is. The values are interpolated, because steps between blocks would trap a
    /// search.
    pub fn at(&self, cell: IVec3) -> Vec2 {
        let place = self.coarse.position_in_blocks(cell);
        let low = place.as_ivec3();
        let high = (low + 1).min(self.coarse.size - 1);
        let share = place - low.as_vec3();
        let value = |x, y, z| self.values[self.coarse.index(IVec3::new(x, y, z))];
        let line = |x, y| value(x, y, low.z).lerp(value(x, y, high.z), share.z);
        let plane = |y| line(low.x, y).lerp(line(high.x, y), share.x);
        if low.y == high.y { plane(low.y) } else { plane(low.y).lerp(plane(high.y), share.y) }
    }
}
