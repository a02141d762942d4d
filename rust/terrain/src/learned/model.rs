//! The network, which `training/terrain_network.py` mirrors.

use std::fmt;

use glam::USizeVec2;
use karst_neural::{ModelError, Plane, UnpaddedNetwork, Weights};

use super::TOP;
use crate::Raster;

const DEPTH: usize = 6;
/// The number of random inputs for each coarse sample.
pub const LATENTS: usize = 4;
/// The inputs are the rises to eight neighbours, the latents, and a flag for each level.
const INPUTS: usize = 8 + LATENTS + TOP as usize;
/// The network reads this many coarse samples on each side of those that it refines.
pub const MARGIN: usize = DEPTH + 1;

pub struct TerrainModel {
    /// The network outputs the details of the four fine samples of each coarse one.
    network: UnpaddedNetwork,
    /// For each level that the model makes, the typical rise between samples of the level above.
    rises: Vec<f32>,
    /// The top level's heights are multiplied by this.
    pub(super) relief: f32,
}

impl fmt::Debug for TerrainModel {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("TerrainModel").field("relief", &self.relief).finish_non_exhaustive()
    }
}

/// Evaluates a Catmull-Rom spline halfway between the middle two samples.
fn halfway([a, b, c, d]: [f32; 4]) -> f32 {
    (b + c) * 0.5625 - (a + d) * 0.0625
}

impl TerrainModel {
    pub fn read(bytes: &[u8]) -> Result<Self, ModelError> {
        let file = Weights::read(bytes, "Karst terrain 1")?;
        let scales = |name: &str, count: usize| {
            let scales = file.tensor(name, &[count])?;
            match scales.iter().all(|scale| (1e-6..=1e4).contains(scale)) {
                true => Ok(scales),
                false => Err(ModelError::BadScale(name.into())),
            }
        };
        Ok(Self {
            network: UnpaddedNetwork::load(&file, DEPTH)?,
            rises: scales("rises", TOP as usize)?,
            relief: scales("relief", 1)?[0],
        })
    }

    /// Makes `level` from the one above. The result begins on the coarse sample (`MARGIN`, `MARGIN`).
    pub fn refine(
        &self,
        level: u32,
        coarse: &Raster,
        latents: impl Fn(usize, usize) -> [f32; LATENTS],
    ) -> Raster {
        let rise = self.rises[level as usize];
        let size = coarse.size() - 2 * MARGIN;
        let per_rise = 1.0 / rise;
        let inputs = Plane::from_fn((coarse.size() - 2).to_array(), |x, z| {
            let mut inputs = [0.0; INPUTS];
            let height = coarse.at(x + 1, z + 1);
            for (input, direction) in inputs.iter_mut().zip([0, 1, 2, 3, 5, 6, 7, 8]) {
                *input = (coarse.at(x + direction % 3, z + direction / 3) - height) * per_rise;
            }
            // Steep land is rough, and plains stay smooth.
            let steepness = inputs[..8].iter().map(|rise| rise.abs()).sum::<f32>() / 8.0;
            inputs[8..8 + LATENTS].copy_from_slice(&latents(x + 1, z + 1).map(|latent| latent * steepness));
            inputs[8 + LATENTS + level as usize] = 1.0;
            inputs
        });
        let details = self.network.apply(&inputs);
        let mut fine = Raster::filled(size * 2, 0.0);
        for (z, rows) in fine.values.chunks_exact_mut(4 * size.x).enumerate() {
            for x in 0..size.x {
                let corner = USizeVec2::new(x, z) + MARGIN - 1;
                let around = [0, 1, 2, 3]
                    .map(|down| [0, 1, 2, 3].map(|across| coarse.at(corner.x + across, corner.y + down)));
                let on = around.map(|row| row[1]);
                let between = around.map(halfway);
                let smooth = [on[1], between[1], halfway(on), halfway(between)];
                for (part, (smooth, detail)) in smooth.into_iter().zip(details.at(x, z)).enumerate() {
                    // No trained model comes near this limit. It keeps the heights of any other model finite.
                    rows[part / 2 * 2 * size.x + 2 * x + part % 2] =
                        smooth + detail.clamp(-100.0, 100.0) * rise;
                }
            }
        }
        fine
    }
}
