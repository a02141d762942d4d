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
        let gaps: Vec<u32> =
            (0..).zip(&self.values).filter(|(_, value)| value.is_nan()).map(|(index, _)| index).collect();
        if gaps.len() == self.values.len() {
            return self.values.fill(0.0);
        }
        if gaps.is_empty() {
            return;
        }
        let mut coarse = self.halved();
        let size = self.size;
        coarse.fill_gaps();
        let coordinates = |index: u32| ((index % size.x as u32) as usize, (index / size.x as u32) as usize);
        for &index in &gaps {
            // Each coarse cell's centre lies a quarter of its width from a fine one's.
            let pair = |at: usize, side: usize| {
                [
                    at / 2,
                    if at.is_multiple_of(2) {
                        (at / 2).saturating_sub(1)
                    } else {
                        (at / 2 + 1).min(side - 1)
                    },
                ]
            };
            let [x0, x1] = pair(coordinates(index).0, coarse.size.x);
            let [z0, z1] = pair(coordinates(index).1, coarse.size.y);
            let sum =
                9.0 * coarse.at(x0, z0) + 3.0 * (coarse.at(x1, z0) + coarse.at(x0, z1)) + coarse.at(x1, z1);
            self.values[index as usize] = sum / 16.0;
        }
        for sweep in 0..SWEEPS {
            let relax = |&index: &u32| {
                let (x, z) = coordinates(index);
                let across = self.at(x.saturating_sub(1), z) + self.at((x + 1).min(size.x - 1), z);
                let down = self.at(x, z.saturating_sub(1)) + self.at(x, (z + 1).min(size.y - 1));
                self.values[index as usize] = (across + down) / 4.0;
            };
            if sweep % 2 == 0 { gaps.iter().for_each(relax) } else { gaps.iter().rev().for_each(relax) }
        }
    }

    /// Returns the mean of the known values in each block of two by two cells.
    fn halved(&self) -> Self {
        let size = USizeVec2::new(self.size.x.div_ceil(2), self.size.y.div_ceil(2));
        let mean = |x: usize, z: usize| {
            let cells = [(0, 0), (1, 0), (0, 1), (1, 1)].map(|(right, down)| {
                self.at((2 * x + right).min(self.size.x - 1), (2 * z + down).min(self.size.y - 1))
            });
            let (sum, count) = cells
                .iter()
                .filter(|value| !value.is_nan())
                .fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
            sum / count
        };
        Self::new(size, (0..size.y).flat_map(|z| (0..size.x).map(move |x| mean(x, z))).collect())
    }
}
