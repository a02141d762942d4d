//! Perlin noise, rearranged so that hashing is shared by all rows between two lattice lines.
//!
//! Along one lattice line the noise is `value(x) + slope(x) * dz`. With those tables for the lines
//! before and after a row, a sample takes four multiplies.

use super::lattice::{
    Octave, X_PRIME, Z_PRIME, fade, fraction, gradient, integer_part, lattice_position, to_fixed,
};
use super::{Kernel, Lanes, STRIP};

/// The largest value is 1.061 / √2, in the middle of a cell.
const TO_UNIT_RANGE: f32 = 4.0 / 3.0;

#[derive(Clone, Copy)]
struct Line {
    value: Lanes<f32>,
    slope: Lanes<f32>,
}

pub struct Perlin {
    x_hash: Lanes<u32>,
    x_fraction: Lanes<f32>,
    /// Each lattice line is stored in the slot of its parity, so advancing by a line replaces only one.
    lines: [Line; 2],
    loaded: [Option<u32>; 2],
    key: u32,
    z_origin: u64,
    step: u64,
}

impl Perlin {
    #[inline(always)]
    fn load(&mut self, line: u32) {
        let slot = (line & 1) as usize;
        if self.loaded[slot].replace(line) == Some(line) {
            return;
        }
        let z_hash = line.wrapping_mul(Z_PRIME);
        // If the tables were written in place, the compiler could not rule out aliasing and would not
        // vectorise.
        let mut value = Lanes([0.0; STRIP]);
        let mut slope = Lanes([0.0; STRIP]);
        for lane in 0..STRIP {
            let x_hash = self.x_hash.0[lane];
            let x = self.x_fraction.0[lane];
            let left = gradient(self.key, x_hash, z_hash);
            let right = gradient(self.key, x_hash.wrapping_add(X_PRIME), z_hash);
            let from = left.0 * x;
            let to = right.0 * (x - 1.0);
            let blend = fade(x);
            value.0[lane] = from + (to - from) * blend;
            slope.0[lane] = left.1 + (right.1 - left.1) * blend;
        }
        self.lines[slot] = Line { value, slope };
    }
}

impl Kernel for Perlin {
    #[inline(always)]
    fn new(octave: &Octave, first_column: i64) -> Self {
        let step = to_fixed(octave.step);
        let mut x_hash = Lanes([0; STRIP]);
        let mut x_fraction = Lanes([0.0; STRIP]);
        for lane in 0..STRIP {
            let x = lattice_position(octave.origin[0], step, first_column + lane as i64);
            x_hash.0[lane] = integer_part(x).wrapping_mul(X_PRIME);
            x_fraction.0[lane] = fraction(x as u32);
        }
        let lines = [Line { value: Lanes([0.0; STRIP]), slope: Lanes([0.0; STRIP]) }; 2];
        Self {
            x_hash,
            x_fraction,
            lines,
            loaded: [None; 2],
            key: octave.key,
            z_origin: octave.origin[1],
            step,
        }
    }

    #[inline(always)]
    fn add_row(&mut self, row: i64, sums: &mut Lanes<f32>, shape: impl Fn(f32) -> f32) {
        let z = lattice_position(self.z_origin, self.step, row);
        let line = integer_part(z);
        let z = fraction(z as u32);
        self.load(line);
        self.load(line.wrapping_add(1));
        let before = &self.lines[(line & 1) as usize];
        let after = &self.lines[(!line & 1) as usize];
        let far = fade(z) * TO_UNIT_RANGE;
        let near = TO_UNIT_RANGE - far;
        let near_slope = near * z;
        let far_slope = far * (z - 1.0);
        for lane in 0..STRIP {
            let from_before = before.value.0[lane] * near + before.slope.0[lane] * near_slope;
            let from_after = after.value.0[lane] * far + after.slope.0[lane] * far_slope;
            sums.0[lane] += shape(from_before + from_after);
        }
    }
}
