//! What happens to land at each scale: rivers cut, slopes slump, and sediment settles.

use karst_base::Cancelled;
use multiversion::multiversion;

use super::flow::{Flow, NEARNESS, neighbour_rows};
use crate::Raster;
use crate::math::pow;
use crate::raster::Workers;

const DRAINAGE_EXPONENT: f32 = 0.8;
/// The share of the excess that slides between two cells in a step. With eight neighbours, more could overshoot.
const SLUMP_RATE: f32 = 0.11;

/// In the units of one scale, so that a molehill and a mountain erode alike.
#[derive(Clone, Copy)]
pub struct Cutting {
    /// The metres by which typical ground falls from cell to cell.
    pub typical_drop: f32,
    /// What a step takes from such ground with a drainage of one cell, in typical drops.
    pub rate: f32,
    /// The most that a step takes, in typical drops.
    pub limit: f32,
}

/// One implicit step of drainage^0.8 × slope². It goes upstream, so each cell knows its receiver's new height.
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
    let (heights, limit) = (&mut heights.values, cutting.limit * cutting.typical_drop);
    for cell in flow.order.iter().rev().map(|&cell| cell as usize) {
        let Some((receiver, nearness)) = flow.steepest(cell) else { continue };
        let (floor, drop) = (heights[receiver], heights[cell] - heights[receiver]);
        // The root of left + power · left² = drop, which lies between zero and the drop.
        let left = 2.0 * drop / (1.0 + (1.0 + power.values[cell] * nearness * nearness * drop).sqrt());
        let lowest = (heights[cell] - limit * softness.values[cell]).max(floor.next_up());
        heights[cell] = (floor + left).max(lowest).min(heights[cell]);
    }
    Ok(())
}

#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl", "x86_64+avx2"))]
fn stream_power(row: &mut [f32], drainage: &[f32], softness: &[f32], scale: f32) {
    for ((power, &drainage), softness) in row.iter_mut().zip(drainage).zip(softness) {
        *power = pow(drainage, DRAINAGE_EXPONENT) * softness * scale;
    }
}

/// One step in which whatever is steeper than `talus`, in metres for each cell, slides down. Nothing is lost.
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
        let (own, other, run) = (usize::from(x < 0), usize::from(x > 0), 0.5 / nearness);
        let pairs = heights.row(z)[own..].iter().zip(&heights.row(other_z)[other..]);
        let limits = talus.row(z)[own..].iter().zip(&talus.row(other_z)[other..]);
        for ((cell, (height, other)), (limit, other_limit)) in row[own..].iter_mut().zip(pairs).zip(limits) {
            let (rise, most) = (other - height, (limit + other_limit) * run);
            let held = if rise > most {
                most
            } else if rise < -most {
                -most
            } else {
                rise
            };
            *cell += (rise - held) * SLUMP_RATE;
        }
    }
}

/// Carries a load downstream, and drops what exceeds the flow's capacity. Each cell supplies `supply`
/// typical drops' worth if it is typically steep.
pub fn deposit(heights: &mut Raster, flow: &Flow, typical_drop: f32, supply: f32) {
    /// The load that a flow can carry, for each cell of drainage and each typical drop that it falls.
    const CAPACITY: f32 = 1.2;
    let heights = &mut heights.values;
    let mut loads = vec![0.0_f32; heights.len()];
    for cell in flow.order.iter().map(|&cell| cell as usize) {
        let Some((receiver, nearness)) = flow.steepest(cell) else { continue };
        let (height, drop) = (heights[cell], (heights[cell] - heights[receiver]) * nearness);
        let mut load = loads[cell] + supply * drop.min(typical_drop);
        let excess = load - CAPACITY * flow.drainage[cell] * drop;
        if excess > 0.0 {
            // It stays below whatever feeds it, so it dams nothing.
            let room = flow.donors(cell).fold(typical_drop, |room, donor| room.min(heights[donor] - height));
            let dropped = (excess / flow.drainage[cell].sqrt()).min(0.9 * room);
            (heights[cell], load) = (height + dropped, load - dropped);
        }
        flow.receivers(cell, |receiver, share| loads[receiver] += load * share);
    }
}

/// Silts up creases, and blunts spikes, until the skewness of the land's curvature is down to `skew`.
/// A lower skew gives wider valley floors. It chooses a look, and is no measure of realism.
pub fn soften(mut heights: Raster, skew: f32, workers: Workers) -> Result<Raster, Cancelled> {
    const MAX_PASSES: usize = 7;
    /// The curvature that is left alone, in units of the usual.
    const CREASE: f32 = 0.6;
    const CREST: f32 = 3.0;
    for _ in 0..MAX_PASSES {
        let hollowness = heights.blurred(1.0, workers)?.zip(&heights, |around, height| around - height);
        let values = hollowness.values.iter().map(|&value| f64::from(value));
        let (squares, cubes) = values.fold((0.0, 0.0), |(squares, cubes), value| {
            (squares + value * value, cubes + value * value * value)
        });
        let usual = (squares / heights.values.len() as f64).sqrt();
        if cubes <= f64::from(skew) * squares * usual {
            break;
        }
        let excess =
            |hollowness: f32| hollowness - hollowness.clamp(-CREST * usual as f32, CREASE * usual as f32);
        heights = heights.zip(&hollowness, |height, hollowness| height + excess(hollowness));
    }
    Ok(heights)
}

/// The mean drop to the lowest neighbour, in metres for each cell.
pub fn typical_drop(heights: &Raster) -> f32 {
    let (size, mut sum) = (heights.size(), 0.0);
    for z in 1..size.y - 1 {
        let around = neighbour_rows(heights, z, 1, size.x - 2);
        let drop = |(x, height): (usize, &f32)| {
            (0..8).fold(0.0, |most, way| f32::max(most, (height - around[way][x]) * NEARNESS[way]))
        };
        sum += f64::from(heights.row(z)[1..size.x - 1].iter().enumerate().map(drop).sum::<f32>());
    }
    (sum / (size - 2).element_product() as f64) as f32
}
