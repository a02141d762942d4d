//! White noise: every cell has a value of its own, whatever the frequency.

use karst_base::mix;

use super::lattice::Octave;
use super::{Kernel, Lanes};

pub struct White {
    key: u64,
    first_column: i64,
}

impl Kernel for White {
    #[inline(always)]
    fn new(octave: &Octave, first_column: i64) -> Self {
        Self { key: octave.origin[0], first_column }
    }

    #[inline(always)]
    fn add_row(&mut self, row: i64, sums: &mut Lanes<f32>, shape: impl Fn(f32) -> f32) {
        let row_key = mix(self.key ^ row as u64);
        for (column, sum) in (self.first_column..).zip(&mut sums.0) {
            *sum +=
                shape((mix(row_key.wrapping_add(column as u64)) >> 32) as i32 as f32 / (1u32 << 31) as f32);
        }
    }
}
