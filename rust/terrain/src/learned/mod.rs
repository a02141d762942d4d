//! Endless land from a network that doubles the resolution of whatever it is given.
//!
//! Level `n` has every 2ⁿth sample, and heights are in the spacing of level 0. The top level is eroded noise.
//! The network makes each level from the one above, and hollows are drained before it goes on.

mod cascade;
mod model;

pub(crate) use cascade::Cascade;
use glam::DVec2;
use karst_base::{Cancelled, Progress};
pub use model::{LATENTS, MARGIN, TerrainModel};

use crate::Raster;
use crate::erosion::{drain, soften};
use crate::raster::Workers;

/// The level that the network starts from.
pub const TOP: u32 = 4;

fn drained(heights: Raster, level: u32, workers: Workers) -> Result<Raster, Cancelled> {
    match level {
        // The network makes valley floors too narrow, so their creases silt up.
        0 => drain(soften(heights, -0.3, workers)?, 0.7, &[1.5], workers),
        // Coarse hollows are mostly valleys whose way out is too narrow to see, so little of them silts up.
        _ => drain(heights, 0.3, &[1.5], workers),
    }
}

/// Real land at each level, from 0 up, as the network will meet it. It needs 48 samples a side.
pub fn pyramid(land: Raster) -> Result<Vec<Raster>, Cancelled> {
    let workers = Workers { threads: 1, progress: &Progress::default() };
    let mut levels = vec![land.clone()];
    let mut halved = land;
    for level in 1..=TOP {
        halved = halved.resampled((halved.size() + 1) / 2, DVec2::ZERO, DVec2::splat(2.0), workers)?;
        levels.push(drained(halved.clone(), level, workers)?);
    }
    Ok(levels)
}
