//! A grid of numbers, row by row, and the filters that layers and erosion share.

mod diffuse;
mod resample;

use glam::{USizeVec2, Vec2, Vec4};
use karst_base::{Cancelled, Progress, for_each_parallel};

pub(crate) use self::resample::cubic;
use crate::math::{atan_degrees, lerp};

/// Rows that one thread takes at a time.
const BAND: usize = 32;

/// How many threads a piece of work may use, and the progress that can cancel it.
#[derive(Clone, Copy)]
pub(crate) struct Workers<'a> {
    pub threads: usize,
    pub progress: &'a Progress,
}

impl Workers<'_> {
    /// Calls `work` with the number and the values of each row.
    pub fn rows<T: Send>(
        &self,
        values: &mut [T],
        width: usize,
        work: impl Fn(usize, &mut [T]) + Sync,
    ) -> Result<(), Cancelled> {
        // Waking a thread costs more than a small grid does.
        let threads = if values.len() < 1 << 14 { 1 } else { self.threads };
        for_each_parallel(threads, values.chunks_mut(width * BAND).enumerate(), |(band, rows)| {
            (band * BAND..).zip(rows.chunks_exact_mut(width)).for_each(|(z, row)| work(z, row));
            self.progress.check()
        })
    }

    pub fn raster(
        &self,
        size: USizeVec2,
        fill: impl Fn(usize, &mut [f32]) + Sync,
    ) -> Result<Raster, Cancelled> {
        let mut raster = Raster::filled(size, 0.0);
        self.rows(&mut raster.values, size.x, fill).map(|()| raster)
    }

    /// Like [`Raster::zip`], on all threads.
    pub fn zip(
        &self,
        mut raster: Raster,
        other: &Raster,
        combine: impl Fn(f32, f32) -> f32 + Sync,
    ) -> Result<Raster, Cancelled> {
        self.rows(&mut raster.values, other.size.x, |z, row| {
            row.iter_mut().zip(other.row(z)).for_each(|(value, &other)| *value = combine(*value, other));
        })?;
        Ok(raster)
    }

    /// A raster with `value(x, z)` in each cell.
    pub fn cells(
        &self,
        size: USizeVec2,
        value: impl Fn(usize, usize) -> f32 + Sync,
    ) -> Result<Raster, Cancelled> {
        self.raster(size, |z, row| row.iter_mut().enumerate().for_each(|(x, cell)| *cell = value(x, z)))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Raster {
    size: USizeVec2,
    pub values: Vec<f32>,
}

impl Raster {
    /// Neither side may be zero.
    pub fn new(size: USizeVec2, values: Vec<f32>) -> Self {
        assert!(size.min_element() > 0 && size.element_product() == values.len());
        Self { size, values }
    }

    pub fn filled(size: USizeVec2, value: f32) -> Self {
        Self::new(size, vec![value; size.element_product()])
    }

    pub fn size(&self) -> USizeVec2 {
        self.size
    }

    #[inline(always)]
    pub fn at(&self, x: usize, z: usize) -> f32 {
        self.values[z * self.size.x + x]
    }

    #[inline(always)]
    pub fn row(&self, z: usize) -> &[f32] {
        &self.values[z * self.size.x..][..self.size.x]
    }

    /// The values at the four corners of the quad that begins at a cell, row by row.
    pub(crate) fn quad(&self, first: USizeVec2) -> [f32; 4] {
        [0, 1, 2, 3].map(|corner| self.at(first.x + corner % 2, first.y + corner / 2))
    }

    /// The lowest and the highest value.
    pub fn range(&self) -> (f32, f32) {
        let mut lows = Vec4::MAX;
        let mut highs = Vec4::MIN;
        let (whole, rest) = self.values.as_chunks::<4>();
        for values in whole.iter().copied().map(Vec4::from) {
            lows = values.min(lows);
            highs = values.max(highs);
        }
        (
            rest.iter().copied().fold(lows.min_element(), f32::min),
            rest.iter().copied().fold(highs.max_element(), f32::max),
        )
    }

    pub fn map(mut self, change: impl Fn(f32) -> f32) -> Self {
        self.values.iter_mut().for_each(|value| *value = change(*value));
        self
    }

    /// `other` must have the same size.
    pub(crate) fn zip(mut self, other: &Self, combine: impl Fn(f32, f32) -> f32) -> Self {
        self.values.iter_mut().zip(&other.values).for_each(|(value, &other)| *value = combine(*value, other));
        self
    }

    pub(crate) fn without_rim(&self) -> Self {
        let mut values = Vec::with_capacity((self.size - 2).element_product());
        (1..self.size.y - 1).for_each(|z| values.extend_from_slice(&self.row(z)[1..self.size.x - 1]));
        Self::new(self.size - 2, values)
    }

    /// Interpolates between the four nearest values. `place` is in cells, and is kept within the raster.
    pub(crate) fn bilinear(&self, place: Vec2) -> f32 {
        let last = self.size - 1;
        let place = place.clamp(Vec2::ZERO, last.as_vec2());
        let near = place.as_usizevec2().min(last);
        let far = (near + 1).min(last);
        let within = place - near.as_vec2();
        let along = |z| lerp(self.at(near.x, z), self.at(far.x, z), within.x);
        lerp(along(near.y), along(far.y), within.y)
    }

    /// The rise over one cell along X and along Z, from a cell's neighbours on both sides where it has them.
    #[inline(always)]
    pub(crate) fn rise(&self, x: usize, z: usize) -> Vec2 {
        let west = x.saturating_sub(1);
        let east = (x + 1).min(self.size.x - 1);
        let north = z.saturating_sub(1);
        let south = (z + 1).min(self.size.y - 1);
        let along_x = (self.at(east, z) - self.at(west, z)) / (east - west).max(1) as f32;
        let along_z = (self.at(x, south) - self.at(x, north)) / (south - north).max(1) as f32;
        Vec2::new(along_x, along_z)
    }

    /// Rise over run at a cell.
    #[inline(always)]
    pub(crate) fn gradient(&self, x: usize, z: usize, cell_size: f32) -> f32 {
        let Vec2 { x: along_x, y: along_z } = self.rise(x, z);
        (along_x * along_x + along_z * along_z).sqrt() / cell_size
    }

    /// The slope at each cell, in degrees.
    pub(crate) fn slopes(&self, cell_size: f32) -> Self {
        let cells = (0..self.size.y).flat_map(|z| (0..self.size.x).map(move |x| (x, z)));
        // The angles are found in a pass of their own, which vectorises.
        Self::new(self.size, cells.map(|(x, z)| self.gradient(x, z, cell_size)).collect()).map(atan_degrees)
    }
}
