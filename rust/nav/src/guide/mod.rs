//! Learned heuristics, after TransPath (Kirilenko, Andreychuk, Panov and Yakovlev, 2023).

mod coarse;
mod network;

use glam::{IVec3, Vec2};
use karst_neural::{Features, ModelError, Weights, sigmoid};

pub use self::coarse::Coarse;
use self::network::Network;

/// No estimate is corrected to more than 20 times itself.
const LEAST_FACTOR: f32 = 0.05;

pub struct Guide {
    flat: Network,
    deep: Network,
}

/// What the network says of one query.
pub(crate) struct Hints<'a> {
    coarse: &'a Coarse,
    /// For each block, as `at` gives them.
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

    pub(crate) fn hints<'a>(&self, coarse: &'a Coarse, ends: [IVec3; 2]) -> Hints<'a> {
        let logits = self.logits(&coarse.inputs(ends));
        // `max` also replaces NaN.
        let hint =
            |pair: &[f32]| Vec2::new(sigmoid(pair[0]).max(0.0), 1.0 / sigmoid(pair[1]).max(LEAST_FACTOR));
        Hints { coarse, values: logits.chunks_exact(2).map(hint).collect() }
    }
}

impl Hints<'_> {
    /// How likely a cell is to be on a shortest path, and how many times its estimate the way to the goal is. Steps between blocks
    /// would be traps for a search, so it interpolates.
    pub fn at(&self, cell: IVec3) -> Vec2 {
        let place = self.coarse.place_of(cell);
        let low = place.as_ivec3();
        let (high, share) = ((low + 1).min(self.coarse.size - 1), place - low.as_vec3());
        let value = |x, y, z| self.values[self.coarse.index(IVec3::new(x, y, z))];
        let line = |x, y| value(x, y, low.z).lerp(value(x, y, high.z), share.z);
        let plane = |y| line(low.x, y).lerp(line(high.x, y), share.x);
        if low.y == high.y { plane(low.y) } else { plane(low.y).lerp(plane(high.y), share.y) }
    }
}
