//! Multiple flow direction routing. Water flows to all lower neighbours, and each cell is ordered after all
//! cells that feed it.

use std::ops::{Index, IndexMut};

use karst_base::{Cancelled, for_each_parallel};
use multiversion::multiversion;

use super::flow_order::{FlowOrder, Role};
use crate::Raster;
use crate::math::pow;
use crate::raster::Workers;

pub const NEIGHBOURS: [(isize, isize); 8] =
    [(-1, -1), (0, -1), (1, -1), (-1, 0), (1, 0), (-1, 1), (0, 1), (1, 1)];
const DIAGONAL: f32 = std::f32::consts::FRAC_1_SQRT_2;
/// One over the distance to each neighbour.
pub const NEARNESS: [f32; 8] = [DIAGONAL, 1.0, DIAGONAL, 1.0, 1.0, DIAGONAL, 1.0, DIAGONAL];
const SLOPE_EXPONENT: f32 = 1.3;
/// This many columns are processed together.
const STRIP: usize = 64;

pub fn offsets(width: usize) -> [isize; 8] {
    NEIGHBOURS.map(|(x, z)| z * width as isize + x)
}

/// Returns a slice for each of the eight neighbours of `count` cells, from column `left` on. None of the
/// cells may be on the rim.
#[inline(always)]
pub fn neighbour_rows(heights: &Raster, z: usize, left: usize, count: usize) -> [&[f32]; 8] {
    NEIGHBOURS
        .map(|(x, down)| &heights.row(z.wrapping_add_signed(down))[left.wrapping_add_signed(x)..][..count])
}

/// A flow weight for each neighbour. The steepest has 255, and one that is not lower has 0.
pub(super) type FlowWeights = [u8; 8];

#[derive(Default)]
pub struct Flow {
    shares: Vec<FlowWeights>,
    /// For each cell, the number of neighbours that feed it.
    donor_counts: Vec<u8>,
    offsets: [isize; 8],
    order: FlowOrder,
    /// The cells at which water enters in addition to their own rain, with the amount.
    pub springs: Vec<(usize, f32)>,
    /// The area that drains through each cell, counted in cells.
    pub drainage: Vec<f32>,
}

/// The values of some rows, indexed by the cells of the whole raster.
pub struct Rows<'a> {
    first_cell: usize,
    values: &'a mut [f32],
}

impl Rows<'_> {
    fn empty() -> Self {
        Self { first_cell: 0, values: &mut [] }
    }
}

impl Index<usize> for Rows<'_> {
    type Output = f32;

    #[inline(always)]
    fn index(&self, cell: usize) -> &f32 {
        &self.values[cell - self.first_cell]
    }
}

impl IndexMut<usize> for Rows<'_> {
    #[inline(always)]
    fn index_mut(&mut self, cell: usize) -> &mut f32 {
        &mut self.values[cell - self.first_cell]
    }
}

impl Flow {
    /// Water leaves at the rim.
    pub fn route(&mut self, heights: &Raster, workers: Workers) -> Result<(), Cancelled> {
        let size = heights.size();
        let count = heights.values.len();
        self.offsets = offsets(size.x);
        self.shares.resize(count, [0; 8]);
        workers.rows(&mut self.shares, size.x, |z, row| {
            row.fill([0; 8]);
            if z > 0 && z < size.y - 1 {
                compute_flow_weights(heights, z, row);
            }
        })?;
        self.donor_counts.resize(count, 0);
        workers.rows(&mut self.donor_counts, size.x, |z, row| count_donors(heights, z, row))?;
        self.order.sort(&self.shares, &mut self.donor_counts, size.x, workers)?;

        let mut drainage = std::mem::take(&mut self.drainage);
        drainage.clear();
        drainage.resize(count, 1.0);
        for &(cell, water) in &self.springs {
            drainage[cell] += water;
        }
        self.carry_downstream(&mut drainage, &mut [], workers, |_, _, water| water)?;
        self.drainage = drainage;
        Ok(())
    }

    /// Visits each cell after all that feed it. `pass_on` gets the cell, `values` around it and the amount that has
    /// reached it. What it returns is left in `amounts`, and shared out among the cell's receivers.
    pub fn carry_downstream(
        &self,
        amounts: &mut [f32],
        values: &mut [f32],
        workers: Workers,
        pass_on: impl Fn(usize, &mut Rows, f32) -> f32 + Sync,
    ) -> Result<(), Cancelled> {
        let mut values_by_band = self.split(values);
        let bands = self.order.bands.iter().zip(self.split(amounts));
        let bands =
            bands.map(|(band, amounts)| (band, amounts, values_by_band.next().unwrap_or_else(Rows::empty)));
        for_each_parallel(
            workers.threads,
            bands.collect::<Vec<_>>().into_iter(),
            |(band, mut amounts, mut values)| {
                for cell in band.cells.iter().map(|&cell| cell as usize) {
                    let amount = pass_on(cell, &mut values, amounts[cell]);
                    amounts[cell] = amount;
                    match self.order.role(cell) {
                        Role::Own => self.share_out(cell, amount, &mut amounts),
                        _ => self.share_among(Role::is_in_band, cell, amount, &mut amounts),
                    }
                }
                workers.progress.check()
            },
        )?;
        drop(values_by_band);

        let mut amounts = Rows { first_cell: 0, values: amounts };
        let mut values = Rows { first_cell: 0, values };
        for cell in self.order.shared.iter().map(|&cell| cell as usize) {
            if self.order.role(cell) == Role::Shared {
                amounts[cell] = pass_on(cell, &mut values, amounts[cell]);
            }
            self.share_among(|role| role == Role::Shared, cell, amounts[cell], &mut amounts);
        }
        Ok(())
    }

    /// Visits each cell after all that it feeds, with `values` around it.
    pub fn for_each_upstream(
        &self,
        values: &mut [f32],
        workers: Workers,
        visit: impl Fn(usize, &mut Rows) + Sync,
    ) -> Result<(), Cancelled> {
        let shared = self.order.shared.iter().rev().map(|&cell| cell as usize);
        for cell in shared.filter(|&cell| self.order.role(cell) == Role::Shared) {
            visit(cell, &mut Rows { first_cell: 0, values });
        }
        for_each_parallel(
            workers.threads,
            self.order.bands.iter().zip(self.split(values)),
            |(band, mut values)| {
                band.cells.iter().rev().for_each(|&cell| visit(cell as usize, &mut values));
                workers.progress.check()
            },
        )
    }

    fn split<'a>(&self, values: &'a mut [f32]) -> impl ExactSizeIterator<Item = Rows<'a>> + Send + use<'a> {
        let length = self.order.band_length;
        values
            .chunks_mut(length)
            .enumerate()
            .map(move |(band, values)| Rows { first_cell: band * length, values })
    }

    /// Neighbours that get nothing have zero added, since a branch for each would be mispredicted.
    #[inline(always)]
    fn share_out(&self, cell: usize, amount: f32, amounts: &mut Rows) {
        let shares = self.shares[cell];
        if shares == [0; 8] {
            return;
        }
        let unit = share_unit(shares);
        let mut parts = [0.0; 8];
        parts.iter_mut().zip(shares).for_each(|(part, share)| *part = amount * (f32::from(share) * unit));
        let width = self.offsets[6] as usize;
        let around = &mut amounts.values[cell - amounts.first_cell - width - 1..][..2 * width + 3];
        let (north, rest) = around.split_at_mut(width);
        let (level, south) = rest.split_at_mut(width);
        north[..3].iter_mut().zip(&parts[..3]).for_each(|(sum, part)| *sum += part);
        level[0] += parts[3];
        level[2] += parts[4];
        south[..3].iter_mut().zip(&parts[5..]).for_each(|(sum, part)| *sum += part);
    }

    fn share_among(&self, is_wanted: impl Fn(Role) -> bool, cell: usize, amount: f32, amounts: &mut Rows) {
        self.receivers(cell, |receiver, share| {
            if is_wanted(self.order.role(receiver)) {
                amounts[receiver] += amount * share;
            }
        });
    }

    /// Visits each cell that a cell drains to, with the share of the water that it gets.
    #[inline(always)]
    pub fn receivers(&self, cell: usize, visit: impl FnMut(usize, f32)) {
        for_each_receiver(self.shares[cell], &self.offsets, cell, visit);
    }

    /// Iterates over the cells that feed a cell. The cell must not be on the rim.
    #[inline(always)]
    pub fn donors(&self, cell: usize) -> impl Iterator<Item = usize> {
        let neighbours = self.offsets.iter().map(move |&offset| cell.wrapping_add_signed(offset));
        neighbours
            .enumerate()
            .filter(|&(direction, other)| self.shares[other][7 - direction] != 0)
            .map(|(_, other)| other)
    }

    /// Returns the neighbour down the steepest slope, and one over the distance to it.
    #[inline(always)]
    pub fn steepest(&self, cell: usize) -> Option<(usize, f32)> {
        // This bit trick finds the first byte that is 255.
        let inverse = !u64::from_le_bytes(self.shares[cell]);
        let direction = (inverse.wrapping_sub(0x0101_0101_0101_0101) & !inverse & 0x8080_8080_8080_8080)
            .trailing_zeros() as usize
            / 8;
        Some((cell.wrapping_add_signed(*self.offsets.get(direction)?), NEARNESS[direction]))
    }
}

#[inline(always)]
fn share_unit(shares: FlowWeights) -> f32 {
    1.0 / shares.iter().map(|&share| u32::from(share)).sum::<u32>() as f32
}

#[inline(always)]
pub(super) fn for_each_receiver(
    shares: FlowWeights,
    offsets: &[isize; 8],
    cell: usize,
    mut visit: impl FnMut(usize, f32),
) {
    let unit = share_unit(shares);
    let mut left = u64::from_le_bytes(shares);
    while left != 0 {
        let direction = left.trailing_zeros() as usize / 8 % 8;
        left &= !(0xFF << (8 * direction));
        visit(cell.wrapping_add_signed(offsets[direction]), f32::from(shares[direction]) * unit);
    }
}

#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl", "x86_64+avx2"))]
fn compute_flow_weights(heights: &Raster, z: usize, row: &mut [FlowWeights]) {
    let width = row.len();
    for (left, cells) in (1..).step_by(STRIP).zip(row[1..width - 1].chunks_mut(STRIP)) {
        let count = cells.len();
        let here = &heights.row(z)[left..][..count];
        let around = neighbour_rows(heights, z, left, count);
        let mut steepest = [0.0_f32; STRIP];
        for (others, nearness) in around.into_iter().zip(NEARNESS) {
            for ((max_slope, height), other) in steepest.iter_mut().zip(here).zip(others) {
                let slope = (height - other) * nearness;
                *max_slope = if slope > *max_slope { slope } else { *max_slope };
            }
        }
        let mut packed = [[0_u32; STRIP]; 2];
        for (direction, others) in around.into_iter().enumerate() {
            for (((bytes, max_slope), height), other) in
                packed[direction / 4].iter_mut().zip(&steepest).zip(here).zip(others)
            {
                let slope = (height - other) * NEARNESS[direction];
                // Adding 2²³ leaves the rounded number in the low bits. Every lower neighbour gets at least 1.
                let share = (pow(slope / max_slope, SLOPE_EXPONENT) * 253.0 + 8_388_609.0).to_bits() & 0xFF;
                let share = if slope < *max_slope { share } else { 255 };
                *bytes |= if height > other { share << (8 * (direction % 4)) } else { 0 };
            }
        }
        for ((cell, low), high) in cells.iter_mut().zip(packed[0]).zip(packed[1]) {
            *cell = (u64::from(low) | u64::from(high) << 32).to_le_bytes();
        }
    }
}

/// Cells on the rim feed no other cell.
#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl", "x86_64+avx2"))]
fn count_donors(heights: &Raster, z: usize, row: &mut [u8]) {
    let size = heights.size();
    row.fill(0);
    for (x, down) in NEIGHBOURS {
        if (1..size.y - 1).contains(&z.wrapping_add_signed(down)) {
            let donors = &heights.row(z.wrapping_add_signed(down))[1..size.x - 1];
            let first = (1 - x) as usize;
            for ((count, height), donor) in row[first..].iter_mut().zip(&heights.row(z)[first..]).zip(donors)
            {
                *count += u8::from(donor > height);
            }
        }
    }
}
