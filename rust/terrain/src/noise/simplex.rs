//! Simplex noise without branches or tables.
//!
//! Skewing is linear, so a sample's lattice position is the sum of a column's part and a row's part. They are
//! added as 32-bit halves, which keeps twice as many lanes in a vector.

use super::lattice::{
    Octave, X_PRIME, Z_PRIME, fraction, gradient, integer_part, lattice_position, to_fixed,
};
use super::{Kernel, Lanes, STRIP};

/// (√3 − 1) / 2
const SKEW: f64 = 0.366_025_403_784_438_6;
/// (3 − √3) / 6
const UNSKEW: f32 = 0.211_324_87;
/// The three corners sum to at most 0.010_08 with unit gradients, and ours are up to 1.061 long.
const TO_UNIT_RANGE: f32 = 93.5;

/// One skewed coordinate across the strip.
struct Axis {
    low: Lanes<u32>,
    hash: Lanes<u32>,
    prime: u32,
    row_step: u64,
}

impl Axis {
    #[inline(always)]
    fn new(origin: u64, [column_step, row_step]: [u64; 2], prime: u32, first_column: i64) -> Self {
        let mut low = Lanes([0; STRIP]);
        let mut hash = Lanes([0; STRIP]);
        for lane in 0..STRIP {
            let column = lattice_position(origin, column_step, first_column + lane as i64);
            low.0[lane] = column as u32;
            hash.0[lane] = integer_part(column).wrapping_mul(prime);
        }
        Self { low, hash, prime, row_step }
    }

    #[inline(always)]
    fn row_part(&self, row: i64) -> (u32, u32) {
        let part = lattice_position(0, self.row_step, row);
        (part as u32, integer_part(part).wrapping_mul(self.prime))
    }

    /// Returns the fraction within the lattice cell, and the cell's hash.
    #[inline(always)]
    fn at(&self, lane: usize, (row_low, row_hash): (u32, u32)) -> (f32, u32) {
        let low = self.low.0[lane].wrapping_add(row_low);
        let carry = if low < row_low { self.prime } else { 0 };
        (fraction(low), self.hash.0[lane].wrapping_add(row_hash).wrapping_add(carry))
    }
}

pub struct Simplex {
    u: Axis,
    v: Axis,
    key: u32,
}

#[inline(always)]
fn corner(key: u32, u_hash: u32, v_hash: u32, x: f32, z: f32) -> f32 {
    let (gradient_x, gradient_z) = gradient(key, u_hash, v_hash);
    let reach = 0.5 - x * x - z * z;
    let reach = if reach > 0.0 { reach } else { 0.0 };
    (reach * reach) * (reach * reach) * (gradient_x * x + gradient_z * z)
}

impl Kernel for Simplex {
    #[inline(always)]
    fn new(octave: &Octave, first_column: i64) -> Self {
        let along = to_fixed(octave.step * (1.0 + SKEW));
        let across = to_fixed(octave.step * SKEW);
        Self {
            u: Axis::new(octave.origin[0], [along, across], X_PRIME, first_column),
            v: Axis::new(octave.origin[1], [across, along], Z_PRIME, first_column),
            key: octave.key,
        }
    }

    #[inline(always)]
    fn add_row(&mut self, row: i64, sums: &mut Lanes<f32>, shape: impl Fn(f32) -> f32) {
        let u_row = self.u.row_part(row);
        let v_row = self.v.row_part(row);
        for lane in 0..STRIP {
            let (u, u_hash) = self.u.at(lane, u_row);
            let (v, v_hash) = self.v.at(lane, v_row);
            let u_next = u_hash.wrapping_add(X_PRIME);
            let v_next = v_hash.wrapping_add(Z_PRIME);
            let shift = (u + v) * UNSKEW;
            let x = u - shift;
            let z = v - shift;
            let (middle_u, middle_v) = if u > v { (u_next, v_hash) } else { (u_hash, v_next) };
            let (to_x, to_z) = if u > v { (UNSKEW - 1.0, UNSKEW) } else { (UNSKEW, UNSKEW - 1.0) };
            let to_last = 2.0 * UNSKEW - 1.0;
            let sum = corner(self.key, u_hash, v_hash, x, z)
                + corner(self.key, middle_u, middle_v, x + to_x, z + to_z)
                + corner(self.key, u_next, v_next, x + to_last, z + to_last);
            sums.0[lane] += shape(sum * TO_UNIT_RANGE);
        }
    }
}
