//! Erosion at one scale. Amounts are relative to the land's typical drop, so that small and large landforms
//! erode alike.

use karst_base::{Cancelled, mix};

use super::ErosionLayer;
use super::breach::Basins;
use super::flow::{Flow, NEARNESS, offsets};
use super::processes::{Cutting, cut, deposit, slump, soften, typical_drop};
use crate::Raster;
use crate::math::tan_degrees;
use crate::raster::Workers;

/// The number of cutting steps at the coarsest scale, which lays out the valleys, and at each later one.
const FIRST_CUTS: u64 = 16;
const LATER_CUTS: u64 = 5;
const CUT_RATE: f32 = 0.024;
const CUT_LIMIT: f32 = 2.0;
const SLUMPS: usize = 6;
/// Fewer than this many cells drain through a ridge.
const RIDGE_DRAINAGE: f32 = 2.0;
/// At least this share of the land drains through a river.
const RIVER_DRAINAGE: f32 = 0.001;

/// The settings for giving hollows an outlet.
#[derive(Clone, Copy)]
pub struct Drainage {
    /// The share of a hollow's depth that silts up first.
    pub silting: f32,
    /// The gradient of a channel, in typical drops for each cell.
    pub fall: f32,
    pub lowers_rim: bool,
}

pub struct ErodedLand {
    pub heights: Raster,
    pub sediment: Raster,
    /// The heights before erosion.
    pub uneroded: Raster,
}

pub struct Scale<'a> {
    pub layer: &'a ErosionLayer,
    pub effect: f32,
    pub cell_size: f32,
    pub softness: Raster,
    pub drainage: Drainage,
    /// Each of these cells must not get higher than its given height.
    pub riverbeds: &'a [(usize, f32)],
    pub seed: u64,
    /// The number of the first cell, and the step from row to row. Tiles that overlap agree on these.
    pub numbering: [u64; 2],
    /// The units of progress that this scale accounts for.
    pub units: u64,
    pub workers: Workers<'a>,
}

impl Scale<'_> {
    pub fn erode(
        &self,
        coarser: Option<ErodedLand>,
        uneroded: Raster,
        flow: &mut Flow,
    ) -> Result<ErodedLand, Cancelled> {
        let workers = self.workers;
        let cuts = if coarser.is_none() { FIRST_CUTS } else { LATER_CUTS };
        let (mut heights, sediment) = match &coarser {
            Some(coarser) => {
                (self.refined(coarser, &uneroded)?, coarser.sediment.resized(uneroded.size(), workers)?)
            }
            None => (uneroded.clone(), Raster::filled(uneroded.size(), 0.0)),
        };
        let drop = typical_drop(&heights);
        if drop < 1e-6 * self.cell_size {
            return workers.progress.advance(self.units).map(|()| ErodedLand { heights, sediment, uneroded });
        }
        heights = self.roughened(heights, drop)?;
        self.clear_riverbeds(&mut heights);
        let cutting =
            Cutting { typical_drop: drop, rate: CUT_RATE * self.effect, limit: CUT_LIMIT * self.effect };
        let lowest = if self.drainage.lowers_rim { uneroded.range().0 } else { f32::MAX };
        for round in 0..cuts {
            if self.layer.drains_hollows && (round == 0 || coarser.is_none()) {
                let basins = Basins::of(&heights, workers)?;
                basins.fill(&mut heights, if round == 0 { self.drainage.silting } else { 0.0 });
                basins.carve(&mut heights, drop * self.drainage.fall);
            }
            flow.route(&heights, workers)?;
            with_sinking_rim(&mut heights, lowest, |heights| {
                cut(heights, flow, &self.softness, cutting, workers)
            })?;
            workers.progress.advance(self.units / (cuts + 4))?;
        }

        let bare = heights.clone();
        heights = self.settled(heights, drop, flow)?;
        let sediment = bare
            .zip(&heights, |before, after| (after - before).max(0.0))
            .zip(&sediment, |new, old| new + 0.3 * old);
        if self.layer.keeps_peaks {
            heights = restore_ridges(heights, &uneroded, flow, 0.7 * drop * self.effect.max(1.0), workers)?;
        }
        if self.layer.deposition > 0.0 {
            heights = soften(heights, 0.2 - 1.55 * self.layer.deposition, workers)?;
        }
        if !self.riverbeds.is_empty() {
            // The cut is spread, or it would leave a ragged slot.
            let mut cleared = heights.clone();
            self.clear_riverbeds(&mut cleared);
            let cut = cleared.zip(&heights, |after, before| before - after).blurred(2.0, workers)?;
            heights = heights.zip(&cut, |height, cut| height - 1.5 * cut.max(0.0));
        }
        workers.progress.advance(4 * self.units / (cuts + 4))?;
        Ok(ErodedLand { heights, sediment, uneroded })
    }

    fn clear_riverbeds(&self, heights: &mut Raster) {
        let bank = tan_degrees(self.layer.talus_angle) * self.cell_size;
        let around = offsets(heights.size().x);
        for &(cell, level) in self.riverbeds {
            let banks = around.into_iter().zip(NEARNESS).map(|(step, nearness)| (step, bank / nearness));
            for (step, rise) in banks.chain([(0, 0.0)]) {
                let height = &mut heights.values[cell.wrapping_add_signed(step)];
                *height = height.min(level + rise);
            }
        }
    }

    /// Returns the coarser land with this scale's own detail added, except where that has been buried or worn
    /// away.
    fn refined(&self, coarser: &ErodedLand, uneroded: &Raster) -> Result<Raster, Cancelled> {
        let eroded = coarser.heights.resized(uneroded.size(), self.workers)?;
        let smooth = coarser.uneroded.resized(uneroded.size(), self.workers)?;
        let drop = typical_drop(uneroded).max(f32::MIN_POSITIVE);
        self.workers.cells(uneroded.size(), |x, z| {
            let change = eroded.at(x, z) - smooth.at(x, z);
            eroded.at(x, z)
                + (uneroded.at(x, z) - smooth.at(x, z)) * drop / (drop + change.max(-0.15 * change))
        })
    }

    /// Adds a little noise, since water on a smooth slope would run along the grid in straight lines. Plains
    /// stay smooth.
    fn roughened(&self, heights: Raster, drop: f32) -> Result<Raster, Cancelled> {
        let size = heights.size();
        let amount = self.effect.min(1.0);
        let number = |x: usize, z: usize| {
            (z as u64).wrapping_mul(self.numbering[1]).wrapping_add(self.numbering[0]).wrapping_add(x as u64)
        };
        let random =
            |x: usize, z: usize| (mix(self.seed ^ number(x, z)) >> 40) as f32 / (1 << 23) as f32 - 1.0;
        let grain = self.workers.cells(size, random)?.blurred(1.0, self.workers)?;
        self.workers.cells(size, |x, z| {
            let steepness = heights.gradient(x, z, 1.0).clamp(0.05 * drop, drop);
            heights.at(x, z) + grain.at(x, z) * self.softness.at(x, z) * steepness * amount
        })
    }

    /// Returns the land after slumping and deposition. `flow` is left routed for nearly that land.
    fn settled(&self, mut heights: Raster, drop: f32, flow: &mut Flow) -> Result<Raster, Cancelled> {
        // Hard rock stands steeper.
        let talus = tan_degrees(self.layer.talus_angle) * self.cell_size;
        let talus = self.softness.clone().map(|soft| talus * (1.7 - soft));
        for _ in 0..SLUMPS {
            heights = slump(&heights, &talus, self.workers)?;
        }
        flow.route(&heights, self.workers)?;
        deposit(&mut heights, flow, drop, 1.5 * self.layer.deposition, self.workers)?;
        Ok(heights)
    }
}

/// Measures the height lost at ridges, interpolates it smoothly between them, and adds it back. Rivers get
/// none, or they would be dammed. The addition rises by at most `steepest` for each cell, or a lone ridge
/// cell would become a spike.
fn restore_ridges(
    heights: Raster,
    original: &Raster,
    flow: &Flow,
    steepest: f32,
    workers: Workers,
) -> Result<Raster, Cancelled> {
    let around = heights.blurred(4.0, workers)?;
    let size = heights.size();
    let river = (RIVER_DRAINAGE * heights.values.len() as f32).max(4.0 * RIDGE_DRAINAGE);
    let mut lost = workers.cells(size, |x, z| match flow.drainage[z * size.x + x] {
        drainage if drainage >= river => 0.0,
        ..RIDGE_DRAINAGE if heights.at(x, z) >= around.at(x, z) => {
            (original.at(x, z) - heights.at(x, z)).max(0.0)
        }
        _ => f32::NAN,
    })?;
    lost.fill_gaps();
    limit_slope(&mut lost, steepest);
    Ok(heights.zip(&lost.blurred(1.0, workers)?, |height, lost| height + lost))
}

/// Lowers the raster until no slope exceeds `steepest` for each cell, with one sweep in each direction.
fn limit_slope(raster: &mut Raster, steepest: f32) {
    let width = raster.size().x;
    let diagonal = steepest * std::f32::consts::SQRT_2;
    for _ in 0..2 {
        for start in (width..raster.values.len()).step_by(width) {
            let (above, row) = raster.values[start - width..start + width].split_at_mut(width);
            for (cell, above) in row[1..].iter_mut().zip(above.windows(3)) {
                *cell = cell.min(above[1] + steepest).min(above[0].min(above[2]) + diagonal);
            }
            for x in 1..width {
                let limit = row[x - 1] + steepest;
                // A branch is quicker than `min` here, since it is seldom taken and leaves no chain from cell to cell.
                if limit < row[x] {
                    row[x] = limit;
                }
            }
        }
        raster.values.reverse();
    }
}

/// Runs `work`, which leaves the rim alone because water exits there. Each rim cell then sinks as far as the
/// cell inside it did, but not below `lowest`. Otherwise the rim would be left as a wall.
fn with_sinking_rim(
    heights: &mut Raster,
    lowest: f32,
    work: impl FnOnce(&mut Raster) -> Result<(), Cancelled>,
) -> Result<(), Cancelled> {
    let size = heights.size();
    let across = (0..size.x).flat_map(|x| [(x, 0), (x, size.y - 1)]);
    let rim = across.chain((1..size.y - 1).flat_map(|z| [(0, z), (size.x - 1, z)]));
    let inside = |(x, z): (usize, usize)| z.clamp(1, size.y - 2) * size.x + x.clamp(1, size.x - 2);
    let before: Vec<f32> = rim.clone().map(|cell| heights.values[inside(cell)]).collect();
    work(heights)?;
    for ((x, z), before) in rim.zip(before) {
        let height = heights.at(x, z);
        let change = heights.values[inside((x, z))] - before;
        heights.values[z * size.x + x] = (height + change).max(lowest.min(height));
    }
    Ok(())
}
