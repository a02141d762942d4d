//! Fills the gaps in a raster by multigrid diffusion of the known values.

use glam::USizeVec2;

use super::Raster;

/// The number of relaxation sweeps at each level. Few are needed, since the coarser level has done most of
/// the work.
const SWEEPS: usize = 6;

impl Raster {
    /// Replaces each NaN so that the surface there is like a stretched membrane. If all values are NaN, all
    /// become zero.
    pub(crate) fn fill_gaps(&mut self) {
        let width = self.size.x;
        let gaps: Vec<Vec<u32>> = self.values.chunks_exact(width).map(gaps_in).collect();
        match gaps.iter().map(Vec::len).sum() {
            0 => return,
            count if count == self.values.len() => return self.values.fill(0.0),
            _ => {}
        }
        let mut coarse = self.halved();
        coarse.fill_gaps();
        // Each coarse cell's centre lies a quarter of its width from a fine one's.
        let pair = |at: usize, side: usize| [at / 2, (at / 2 + at % 2 * 2).saturating_sub(1).min(side - 1)];
        for (z, (row, gaps)) in self.values.chunks_exact_mut(width).zip(&gaps).enumerate() {
            let [near, far] = pair(z, coarse.size.y).map(|z| coarse.row(z));
            for &x in gaps {
                let [x0, x1] = pair(x as usize, coarse.size.x);
                row[x as usize] = (9.0 * near[x0] + 3.0 * (near[x1] + far[x0]) + far[x1]) / 16.0;
            }
        }
        for _ in 0..SWEEPS / 2 {
            for (z, gaps) in gaps.iter().enumerate() {
                self.relax(z, gaps.iter());
            }
            for (z, gaps) in gaps.iter().enumerate().rev() {
                self.relax(z, gaps.iter().rev());
            }
        }
    }

    /// Sets some cells of a row to the mean of their neighbours, one after another.
    #[inline(always)]
    fn relax<'a>(&mut self, z: usize, columns: impl Iterator<Item = &'a u32>) {
        let last = self.size - 1;
        let [north, here, south] = [z.saturating_sub(1), z, (z + 1).min(last.y)].map(|z| z * self.size.x);
        let values = &mut self.values[..];
        for x in columns.map(|&x| x as usize) {
            let across = values[here + x.saturating_sub(1)] + values[here + (x + 1).min(last.x)];
            values[here + x] = (across + (values[north + x] + values[south + x])) / 4.0;
        }
    }

    /// Returns the mean of the known values in each block of two by two cells.
    fn halved(&self) -> Self {
        let size = USizeVec2::new(self.size.x.div_ceil(2), self.size.y.div_ceil(2));
        let mean = |x: usize, z: usize| {
            let cells = [(0, 0), (1, 0), (0, 1), (1, 1)].map(|(right, down)| {
                self.at((2 * x + right).min(self.size.x - 1), (2 * z + down).min(self.size.y - 1))
            });
            let (sum, count) = cells.iter().fold((0.0, 0.0), |(sum, count), &value| {
                let is_known = !value.is_nan();
                (sum + if is_known { value } else { 0.0 }, count + f32::from(u8::from(is_known)))
            });
            sum / count
        };
        let mut values = Vec::with_capacity(size.element_product());
        (0..size.y).for_each(|z| values.extend((0..size.x).map(|x| mean(x, z))));
        Self::new(size, values)
    }
}

/// Gaps are scattered too irregularly for a branch, so every column is written and only a gap is kept.
fn gaps_in(row: &[f32]) -> Vec<u32> {
    let mut gaps = vec![0; row.len()];
    let mut count = 0;
    for (x, value) in (0..).zip(row) {
        gaps[count] = x;
        count += usize::from(value.is_nan());
    }
    gaps.truncate(count);
    gaps
}
