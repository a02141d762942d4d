//! Where water goes: to all lower neighbours, in an order in which each cell comes after all that feed it.

use karst_base::Cancelled;
use multiversion::multiversion;

use crate::Raster;
use crate::math::pow;
use crate::raster::Workers;

pub const NEIGHBOURS: [(isize, isize); 8] =
    [(-1, -1), (0, -1), (1, -1), (-1, 0), (1, 0), (-1, 1), (0, 1), (1, 1)];
const DIAGONAL: f32 = std::f32::consts::FRAC_1_SQRT_2;
/// One over the distance to each.
pub const NEARNESS: [f32; 8] = [DIAGONAL, 1.0, DIAGONAL, 1.0, 1.0, DIAGONAL, 1.0, DIAGONAL];
const SLOPE_EXPONENT: f32 = 1.3;
/// Columns that are worked together.
const STRIP: usize = 64;

pub fn offsets(width: usize) -> [isize; 8] {
    NEIGHBOURS.map(|(x, z)| z * width as isize + x)
}

/// The eight neighbours of `count` cells from column `left` on, none of which is on the rim.
#[inline(always)]
pub fn neighbour_rows(heights: &Raster, z: usize, left: usize, count: usize) -> [&[f32]; 8] {
    NEIGHBOURS
        .map(|(x, down)| &heights.row(z.wrapping_add_signed(down))[left.wrapping_add_signed(x)..][..count])
}

/// A byte for each neighbour. The steepest has 255, and one that is not lower has 0.
type Shares = [u8; 8];

#[derive(Default)]
pub struct Flow {
    shares: Vec<Shares>,
    /// For each cell, the neighbours that feed it and have not been visited.
    waiting: Vec<u8>,
    offsets: [isize; 8],
    /// Cells at which more than their own rain comes in.
    pub springs: Vec<(usize, f32)>,
    /// From the ridges down.
    pub order: Vec<u32>,
    /// The cells' worth of land that drains through each.
    pub drainage: Vec<f32>,
}

impl Flow {
    /// Water leaves at the rim.
    pub fn route(&mut self, heights: &Raster, workers: Workers) -> Result<(), Cancelled> {
        let (size, count) = (heights.size(), heights.values.len());
        self.offsets = offsets(size.x);
        self.shares.resize(count, [0; 8]);
        workers.rows(&mut self.shares, size.x, |z, row| {
            row.fill([0; 8]);
            if z > 0 && z < size.y - 1 {
                share_out(heights, z, row);
            }
        })?;
        self.waiting.resize(count, 0);
        workers.rows(&mut self.waiting, size.x, |z, row| count_donors(heights, z, row))?;
        self.accumulate();
        Ok(())
    }

    /// Goes through the rows, and at once follows the water into any earlier cell that it completes.
    fn accumulate(&mut self) {
        let Self { shares, waiting, offsets, springs, order, drainage } = self;
        order.clear();
        drainage.clear();
        drainage.resize(shares.len(), 1.0);
        springs.iter().for_each(|&(cell, water)| drainage[cell] += water);
        let mut ready = Vec::new();
        for scanned in 0..shares.len() {
            ready.extend((waiting[scanned] == 0).then_some(scanned));
            while let Some(cell) = ready.pop() {
                order.push(cell as u32);
                let water = drainage[cell];
                for_each_receiver(shares[cell], offsets, cell, |receiver, share| {
                    drainage[receiver] += water * share;
                    waiting[receiver] -= 1;
                    if waiting[receiver] == 0 && receiver < scanned {
                        ready.push(receiver);
                    }
                });
            }
        }
    }

    /// With the share of the cell's water that each gets.
    #[inline(always)]
    pub fn receivers(&self, cell: usize, visit: impl FnMut(usize, f32)) {
        for_each_receiver(self.shares[cell], &self.offsets, cell, visit);
    }

    /// Those that feed a cell that is not on the rim.
    #[inline(always)]
    pub fn donors(&self, cell: usize) -> impl Iterator<Item = usize> {
        let neighbours = self.offsets.iter().map(move |&offset| cell.wrapping_add_signed(offset));
        neighbours
            .enumerate()
            .filter(|&(way, other)| self.shares[other][7 - way] != 0)
            .map(|(_, other)| other)
    }

    /// The neighbour down the steepest slope, and one over the distance to it.
    #[inline(always)]
    pub fn steepest(&self, cell: usize) -> Option<(usize, f32)> {
        // Finds the first byte that is 255.
        let inverse = !u64::from_le_bytes(self.shares[cell]);
        let way = (inverse.wrapping_sub(0x0101_0101_0101_0101) & !inverse & 0x8080_8080_8080_8080)
            .trailing_zeros() as usize
            / 8;
        Some((cell.wrapping_add_signed(*self.offsets.get(way)?), NEARNESS[way]))
    }
}

#[inline(always)]
fn for_each_receiver(shares: Shares, offsets: &[isize; 8], cell: usize, mut visit: impl FnMut(usize, f32)) {
    let unit = 1.0 / shares.iter().map(|&share| u32::from(share)).sum::<u32>() as f32;
    let mut left = u64::from_le_bytes(shares);
    while left != 0 {
        let way = left.trailing_zeros() as usize / 8 % 8;
        left &= !(0xFF << (8 * way));
        visit(cell.wrapping_add_signed(offsets[way]), f32::from(shares[way]) * unit);
    }
}

#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl", "x86_64+avx2"))]
fn share_out(heights: &Raster, z: usize, row: &mut [Shares]) {
    let width = row.len();
    for (left, cells) in (1..).step_by(STRIP).zip(row[1..width - 1].chunks_mut(STRIP)) {
        let count = cells.len();
        let (here, around) = (&heights.row(z)[left..][..count], neighbour_rows(heights, z, left, count));
        let mut steepest = [0.0_f32; STRIP];
        for (others, nearness) in around.into_iter().zip(NEARNESS) {
            for ((most, height), other) in steepest.iter_mut().zip(here).zip(others) {
                let slope = (height - other) * nearness;
                *most = if slope > *most { slope } else { *most };
            }
        }
        let mut packed = [[0_u32; STRIP]; 2];
        for (way, others) in around.into_iter().enumerate() {
            for (((bytes, most), height), other) in
                packed[way / 4].iter_mut().zip(&steepest).zip(here).zip(others)
            {
                let slope = (height - other) * NEARNESS[way];
                // Adding 2²³ leaves the rounded number in the low bits. Every lower neighbour gets at least 1.
                let share = (pow(slope / most, SLOPE_EXPONENT) * 253.0 + 8_388_609.0).to_bits() & 0xFF;
                let share = if slope < *most { share } else { 255 };
                *bytes |= if height > other { share << (8 * (way % 4)) } else { 0 };
            }
        }
        for ((cell, low), high) in cells.iter_mut().zip(packed[0]).zip(packed[1]) {
            *cell = (u64::from(low) | u64::from(high) << 32).to_le_bytes();
        }
    }
}

/// Cells on the rim feed nobody.
#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl", "x86_64+avx2"))]
fn count_donors(heights: &Raster, z: usize, row: &mut [u8]) {
    let size = heights.size();
    row.fill(0);
    for (x, down) in NEIGHBOURS {
        if (1..size.y - 1).contains(&z.wrapping_add_signed(down)) {
            let (donors, first) =
                (&heights.row(z.wrapping_add_signed(down))[1..size.x - 1], (1 - x) as usize);
            for ((count, height), donor) in row[first..].iter_mut().zip(&heights.row(z)[first..]).zip(donors)
            {
                *count += u8::from(donor > height);
            }
        }
    }
}
