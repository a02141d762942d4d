//! The processes that act at each scale: rivers cut, slopes slump, and sediment settles.

use karst_base::Cancelled;
use multiversion::multiversion;

use super::flow::{Flow, NEARNESS, neighbour_rows};
use crate::Raster;
use crate::math::pow;
use crate::raster::Workers;

const DRAINAGE_EXPONENT: f32 = 0.8;
/// The share of the excess that slides between two cells in a step. With eight neighbours, more could overshoot.
const SLUMP_RATE: f32 = 0.11;

/// The parameters of stream erosion. They are in the units of one scale, so that small and large landforms
/// erode alike.
#[derive(Clone, Copy)]
pub struct Cutting {
    /// The metres by which typical ground falls from cell to cell.
    pub typical_drop: f32,
    /// The depth that one step removes from such ground at a drainage of one cell, in typical drops.
    pub rate: f32,
    /// The greatest depth that one step removes, in typical drops.
    pub limit: f32,
}

/// Takes one implicit step of the stream power law, drainage^0.8 × slope². It runs upstream, so each cell
/// sees its receiver's new height.
pub fn cut(
    heights: &mut Raster,
    flow: &Flow,
    softness: &Raster,
    cutting: Cutting,
    workers: Workers,
) -> Result<(), Cancelled> {
    let width = heights.size().x;
    let power = workers.raster(heights.size(), |z, row| {
        stream_power(
            row,
            &flow.drainage[z * width..][..width],
            softness.row(z),
            4.0 * cutting.rate / cutting.typical_drop,
        );
    })?;
    let limit = cutting.limit * cutting.typical_drop;
    flow.for_each_upstream(&mut heights.values, workers, |cell, heights| {
        let Some((receiver, nearness)) = flow.steepest(cell) else { return };
        let height = heights[cell];
        let floor = heights[receiver];
        let drop = height - floor;
        // This solves remaining + power · remaining² = drop. The root lies between zero and the drop.
        let remaining = 2.0 * drop / (1.0 + (1.0 + power.values[cell] * nearness * nearness * drop).sqrt());
        let lowest = (height - limit * softness.values[cell]).max(floor.next_up());
        heights[cell] = (floor + remaining).max(lowest).min(height);
    })
}

#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl", "x86_64+avx2"))]
fn stream_power(row: &mut [f32], drainage: &[f32], softness: &[f32], scale: f32) {
    for ((power, &drainage), softness) in row.iter_mut().zip(drainage).zip(softness) {
        *power = pow(drainage, DRAINAGE_EXPONENT) * softness * scale;
    }
}

/// Takes one step of thermal erosion: ground that is steeper than `talus`, in metres for each cell, slides
/// down. Mass is conserved.
pub fn slump(heights: &Raster, talus: &Raster, workers: Workers) -> Result<Raster, Cancelled> {
    workers.raster(heights.size(), |z, row| slump_row(heights, talus, z, row))
}

#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl", "x86_64+avx2"))]
fn slump_row(heights: &Raster, talus: &Raster, z: usize, row: &mut [f32]) {
    let size = heights.size();
    row.copy_from_slice(heights.row(z));
    for (&(x, down), nearness) in super::flow::NEIGHBOURS.iter().zip(NEARNESS) {
        let other_z = z.wrapping_add_signed(down);
        if other_z >= size.y {
            continue;
        }
        let own = usize::from(x < 0);
        let other = usize::from(x > 0);
        let run = 0.5 / nearness;
        let pairs = heights.row(z)[own..].iter().zip(&heights.row(other_z)[other..]);
        let limits = talus.row(z)[own..].iter().zip(&talus.row(other_z)[other..]);
        for ((cell, (height, other)), (limit, other_limit)) in row[own..].iter_mut().zip(pairs).zip(limits) {
            let rise = other - height;
            let max = (limit + other_limit) * run;
            let stable_rise = if rise > max {
                max
            } else if rise < -max {
                -max
            } else {
                rise
            };
            *cell += (rise - stable_rise) * SLUMP_RATE;
        }
    }
}

/// Carries a load downstream, and drops what exceeds the flow's capacity. Each cell supplies `supply`
/// typical drops' worth if it is typically steep.
pub fn deposit(
    heights: &mut Raster,
    flow: &Flow,
    typical_drop: f32,
    supply: f32,
    workers: Workers,
) -> Result<(), Cancelled> {
    /// The load that a flow can carry, for each cell of drainage and each typical drop that it falls.
    const CAPACITY: f32 = 1.2;
    let mut loads = vec![0.0_f32; heights.values.len()];
    flow.carry_downstream(&mut loads, &mut heights.values, workers, |cell, heights, arriving| {
        let Some((receiver, nearness)) = flow.steepest(cell) else { return arriving };
        let height = heights[cell];
        let drop = (height - heights[receiver]) * nearness;
        let mut load = arriving + supply * drop.min(typical_drop);
        let excess = load - CAPACITY * flow.drainage[cell] * drop;
        if excess > 0.0 {
            // The cell stays below every cell that feeds it, so it creates no dam.
            let room = flow.donors(cell).fold(typical_drop, |room, donor| room.min(heights[donor] - height));
            let dropped = (excess / flow.drainage[cell].sqrt()).min(0.9 * room);
            heights[cell] = height + dropped;
            load -= dropped;
        }
        load
    })
}

/// Fills creases and blunts spikes until the skewness of the land's curvature is down to `skew`. A lower skew
/// gives wider valley floors. The value chooses a look, and is not a measure of realism.
pub fn soften(mut heights: Raster, skew: f32, workers: Workers) -> Result<Raster, Cancelled> {
    const MAX_PASSES: usize = 7;
    /// Curvature up to these multiples of its root mean square is left alone.
    const CREASE: f32 = 0.6;
    const CREST: f32 = 3.0;
    for _ in 0..MAX_PASSES {
        let hollowness =
            workers.zip(heights.blurred(1.0, workers)?, &heights, |around, height| around - height)?;
        let values = hollowness.values.iter().map(|&value| f64::from(value));
        let (squares, cubes) = values.fold((0.0, 0.0), |(squares, cubes), value| {
            (squares + value * value, cubes + value * value * value)
        });
        let rms = (squares / heights.values.len() as f64).sqrt();
        if cubes <= f64::from(skew) * squares * rms {
            break;
        }
        let excess =
            |hollowness: f32| hollowness - hollowness.clamp(-CREST * rms as f32, CREASE * rms as f32);
        heights = workers.zip(heights, &hollowness, |height, hollowness| height + excess(hollowness))?;
    }
    Ok(heights)
}

/// Returns the mean drop to the lowest neighbour, in metres for each cell.
#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl", "x86_64+avx2"))]
pub fn typical_drop(heights: &Raster) -> f32 {
    let size = heights.size();
    let mut drops = vec![0.0_f32; size.x - 2];
    let mut sum = 0.0;
    for z in 1..size.y - 1 {
        drops.fill(0.0);
        for (others, nearness) in neighbour_rows(heights, z, 1, size.x - 2).into_iter().zip(NEARNESS) {
            for ((max, height), other) in drops.iter_mut().zip(&heights.row(z)[1..]).zip(others) {
                let drop = (height - other) * nearness;
                *max = if drop > *max { drop } else { *max };
            }
        }
        sum += f64::from(drops.iter().sum::<f32>());
    }
    (sum / (size - 2).element_product() as f64) as f32
}
