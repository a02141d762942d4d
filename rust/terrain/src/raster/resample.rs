//! Resizes and blurs rasters. Both are separable filters: weighted sums along one axis and then the other.

use std::ops::Range;

use glam::{DVec2, USizeVec2};
use karst_base::Cancelled;
use multiversion::multiversion;

use super::{Raster, Workers};

/// A sample's first source sample, and the weights from there on.
type Tap = (usize, Vec<f32>);
type Taps = Vec<Tap>;

/// The Catmull-Rom kernel, which passes through the samples with no crease at them.
#[inline(always)]
pub(crate) fn cubic(distance: f32) -> f32 {
    match distance.abs() {
        near @ ..1.0 => 1.0 + near * near * (1.5 * near - 2.5),
        far @ ..2.0 => 2.0 + far * (-4.0 + far * (2.5 - 0.5 * far)),
        _ => 0.0,
    }
}

/// Beyond its ends, a line of samples is extended by point reflection, which preserves its slope.
fn taps(source: usize, centres: impl Iterator<Item = f64>, reach: f64, kernel: impl Fn(f32) -> f32) -> Taps {
    let last = source as i64 - 1;
    let for_centre = |centre: f64| {
        let centre = centre.clamp(-1.0, source as f64);
        let low = (centre - reach).ceil() as i64;
        let high = (centre + reach).floor() as i64;
        let first = low.min(2 * last - high).clamp(0, last);
        let mut weights = vec![0.0; (high.max(-low).clamp(0, last) - first + 1) as usize];
        let weight = |index: i64| kernel((index as f64 - centre) as f32);
        let total: f32 = (low..=high).map(weight).sum();
        for index in low..=high {
            let end = index.clamp(0, last);
            let share = weight(index) / total;
            let mirrored = (2 * end - index).clamp(0, last);
            weights[(end - first) as usize] += if end == index { share } else { 2.0 * share };
            weights[(mirrored - first) as usize] -= if end == index { 0.0 } else { share };
        }
        (first as usize, weights)
    };
    // Away from the ends, centres that lie alike between their samples have the same weights.
    let is_inside = |centre: f64| centre - reach >= 0.0 && centre + reach <= last as f64;
    let mut recent: Vec<(f64, Tap)> = Vec::new();
    let tap = |centre: f64| {
        let is_alike = |known: f64| {
            is_inside(centre) && known.fract() == centre.fract() && (2.0 * centre).fract() == 0.0
        };
        if let Some((known, (first, weights))) = recent.iter().find(|(known, _)| is_alike(*known)) {
            return (first.wrapping_add_signed((centre - known) as isize), weights.clone());
        }
        let tap = for_centre(centre);
        if is_alike(centre) {
            recent.push((centre, tap.clone()));
        }
        tap
    };
    centres.map(tap).collect()
}

/// Each of `runs` is a stretch of columns with the same weights. They read the columns of `span`.
#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl", "x86_64+avx2"))]
fn filter_row(source: &Raster, row_taps: &Tap, runs: &[&[Tap]], span: Range<usize>, row: &mut [f32]) {
    let mut mixed = vec![0.0; span.len()];
    for (z, &weight) in (row_taps.0..).zip(&row_taps.1).filter(|(_, weight)| **weight != 0.0) {
        for (sum, value) in mixed.iter_mut().zip(&source.row(z)[span.clone()]) {
            *sum += value * weight;
        }
    }
    let mut rest = row;
    for run in runs {
        let cells = rest.split_off_mut(..run.len()).expect("the runs cover the row");
        let (first, weights) = &run[0];
        let values = &mixed[first - span.start..];
        if let [cell] = cells {
            *cell = values.iter().zip(weights).map(|(value, weight)| value * weight).sum();
            continue;
        }
        // A sum of floats starts at minus zero, so both ways give the same bits.
        cells.fill(-0.0);
        for (tap, weight) in weights.iter().enumerate() {
            cells.iter_mut().zip(&values[tap..]).for_each(|(cell, value)| *cell += value * weight);
        }
    }
}

impl Raster {
    fn filtered(&self, [columns, rows]: [Taps; 2], workers: Workers) -> Result<Self, Cancelled> {
        let left = columns.iter().map(|(first, _)| *first).min().unwrap_or(0);
        let right = columns.iter().map(|(first, weights)| first + weights.len()).max().unwrap_or(0);
        // Most columns of a blur have the taps of the column before, and a run of those is summed with vector instructions.
        let runs: Vec<_> = columns.chunk_by(|a, b| a.0 + 1 == b.0 && a.1 == b.1).collect();
        workers.raster(USizeVec2::new(columns.len(), rows.len()), |z, row| {
            filter_row(self, &rows[z], &runs, left..right, row);
        })
    }

    /// Sample (x, z) of the result lies at `first + (x, z) * step` of this raster. Downsampling averages.
    pub(crate) fn resampled(
        &self,
        size: USizeVec2,
        first: DVec2,
        step: DVec2,
        workers: Workers,
    ) -> Result<Self, Cancelled> {
        let along = |axis: usize| {
            let width = step[axis].abs().clamp(1.0, self.size[axis] as f64);
            let centres = (0..size[axis]).map(|index| first[axis] + index as f64 * step[axis]);
            taps(self.size[axis], centres, 2.0 * width, |distance| cubic(distance / width as f32))
        };
        self.filtered([0, 1].map(along), workers)
    }

    /// Returns the same area at another resolution, with the corners aligned.
    pub(crate) fn resized(&self, size: USizeVec2, workers: Workers) -> Result<Self, Cancelled> {
        let step = (self.size - 1).as_dvec2() / (size - 1).as_dvec2().max(DVec2::ONE);
        if size == self.size { Ok(self.clone()) } else { self.resampled(size, DVec2::ZERO, step, workers) }
    }

    /// Blurs with a bell-shaped kernel that ends just beyond `radius` cells.
    pub(crate) fn blurred(&self, radius: f32, workers: Workers) -> Result<Self, Cancelled> {
        let bell = |distance: f32| crate::math::smoothstep(radius + 1.0, 0.0, distance.abs());
        let along = |axis: usize| {
            taps(self.size[axis], (0..self.size[axis]).map(|index| index as f64), radius.into(), bell)
        };
        self.filtered([0, 1].map(along), workers)
    }

    /// Samples at `cell + shift`, which must be at least two cells inside. The precision does not depend on
    /// how large `cell` is.
    #[inline(always)]
    pub(crate) fn sample_near(&self, cell: [usize; 2], shift: [f32; 2]) -> f32 {
        let whole = shift.map(f32::floor);
        let [x, z] = [0, 1].map(|axis| cell[axis].wrapping_add_signed(whole[axis] as isize - 1));
        let [across, down] =
            [0, 1].map(|axis| [1.0, 0.0, -1.0, -2.0].map(|tap| cubic(shift[axis] - whole[axis] + tap)));
        let along = |row: usize| {
            self.row(z + row)[x..x + 4].iter().zip(across).map(|(value, weight)| value * weight).sum::<f32>()
        };
        (0..4).map(|row| along(row) * down[row]).sum()
    }
}

#[cfg(test)]
mod tests {
    use karst_base::Progress;

    use super::*;

    #[test]
    fn a_ramp_stays_a_ramp_at_any_size_and_under_any_blur() {
        let workers = Workers { threads: 1, progress: &Progress::default() };
        let ramp = |size: USizeVec2| {
            workers
                .cells(size, |x, z| 8.0 * x as f32 / (size.x - 1) as f32 + z as f32 / (size.y - 1) as f32)
                .unwrap()
        };
        let source = ramp(USizeVec2::new(33, 21));
        let sizes = [[33, 21], [200, 77], [9, 6], [2, 2]].map(USizeVec2::from);
        let results = sizes.map(|size| source.resized(size, workers).unwrap());
        for result in results.iter().take(3).chain([&source.blurred(4.0, workers).unwrap()]) {
            let (low, high) = result.clone().zip(&ramp(result.size), |a, b| a - b).range();
            assert!(low > -0.01 && high < 0.01, "{}: {low} to {high}", result.size);
        }
    }
}
