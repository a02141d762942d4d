//! Reads masks, biomes and the climate on the finished land.

use std::sync::Arc;

use glam::{DVec2, I64Vec2, USizeVec2};
use karst_base::{Cancelled, Progress};

use super::field::surface_shares;
use super::shares::strongest;
use crate::canvas::Canvas;
use crate::channels::{Channel, Channels, Selection};
use crate::masks::{self, Mask, MaskField, MaskInput, MaskedLand};
use crate::noise::Window;
use crate::raster::Workers;
use crate::{Landscape, Raster};

/// A window of the finished land on one level.
pub(super) struct Sample<'a> {
    pub canvas: Canvas<'a>,
    pub channels: Channels,
    pub place: Placement,
}

/// Where a raster lies on the land.
#[derive(Clone, Copy)]
pub(super) struct Placement {
    /// This is counted in the cells of its level.
    pub first: I64Vec2,
    pub stride: f64,
}

impl Placement {
    fn within(&self, cell: DVec2) -> DVec2 {
        cell / self.stride - self.first.as_dvec2()
    }

    pub fn read(&self, raster: &Raster, cell: DVec2) -> f32 {
        raster.bilinear(self.within(cell).as_vec2())
    }

    pub fn read_all(&self, shares: &[Option<Raster>], cell: DVec2) -> impl Iterator<Item = f32> {
        shares.iter().map(move |share| share.as_ref().map_or(0.0, |share| self.read(share, cell)))
    }
}

/// A list of masks around some places.
pub struct LandMasks<'a> {
    field: Option<(MaskField<'a>, Placement)>,
}

impl LandMasks<'_> {
    pub fn share_at(&self, cell: DVec2) -> f32 {
        self.field.as_ref().map_or(1.0, |(field, place)| field.share_at(place.within(cell)))
    }
}

/// Runs a query that nothing can cancel on the quad around a cell.
pub(super) fn around<T>(
    cell: DVec2,
    query: impl FnOnce(Window, Workers) -> Result<T, Cancelled>,
) -> Option<T> {
    let window = Window { first: cell.floor().as_i64vec2(), size: USizeVec2::splat(2) };
    query(window, Workers { threads: 1, progress: &Progress::default() }).ok()
}

impl Landscape {
    /// `window` is counted in the cells of its level.
    pub(crate) fn canvas<'a>(&self, level: u32, window: Window, workers: Workers<'a>) -> Canvas<'a> {
        let stride = f64::from(1 << level);
        // The first vertex of finite land may lie between two cells of a coarse level, and then takes the nearer.
        let origin = (self.origin().as_dvec2() / stride).round().as_i64vec2();
        Canvas {
            window: Window { first: window.first + origin, ..window },
            cell_size: self.cell_size() * stride as f32,
            seed: self.recipe.base.seed,
            centre: self.extent().home_centre / stride - window.first.as_dvec2(),
            home_cells: 2.0 * self.layers_field.half_cells() / stride,
            stride,
            workers,
        }
    }

    /// Reads a window with `rings` more cells on every side, as far as there is land.
    pub(super) fn sample_around<'a>(
        &self,
        level: u32,
        window: Window,
        rings: usize,
        workers: Workers<'a>,
    ) -> Result<Sample<'a>, Cancelled> {
        // Past its padding, finite land repeats its last heights, which would read as a bend.
        let [lowest, highest] = self.limits().map(|corner| corner.as_i64vec2());
        let [lowest, highest] =
            if self.is_bounded() { [lowest, highest >> level] } else { [lowest, highest] };
        let grown = window.grown(rings);
        let first = grown.first.clamp(lowest - 1, highest);
        let window =
            Window { first, size: (grown.last().clamp(first, highest + 1) - first + 1).as_usizevec2() };
        let uncounted = Workers { progress: &workers.progress.uncounted(), ..workers };
        let channels = self.sampler.sample(level, window, Selection::All, uncounted)?;
        let place = Placement { first, stride: f64::from(1 << level) };
        Ok(Sample { canvas: self.canvas(level, window, workers), channels, place })
    }

    /// Returns the channels that biomes and surfaces read. A stream of endless land is one cell wide on any level, so a
    /// coarse level counts less flow, or all far land would be a river bed.
    pub(super) fn cover_channels(&self, sample: &Sample) -> Channels {
        let stride = sample.place.stride as f32;
        match sample.channels.get(Channel::Flow).filter(|_| !self.is_bounded() && stride > 1.0) {
            Some(flows) => {
                sample.channels.clone().with(Channel::Flow, Arc::new(flows.clone().map(|flow| flow / stride)))
            }
            None => sample.channels.clone(),
        }
    }

    /// Returns what masks can read, with the biomes.
    pub(super) fn with_biomes<'a>(
        &self,
        canvas: &Canvas,
        channels: &'a Channels,
    ) -> Result<MaskedLand<'a>, Cancelled> {
        let mut land = MaskedLand::new(self.recipe.base.seed, channels);
        land.biomes = self.cover.biomes.shares(canvas, &land, self.edits())?;
        Ok(land)
    }

    /// Evaluates masks in a window, which is counted in the cells of its level.
    pub(crate) fn masks_on<'a>(
        &self,
        masks: &'a [Mask],
        level: u32,
        window: Window,
        workers: Workers<'a>,
    ) -> Result<LandMasks<'a>, Cancelled> {
        if masks.is_empty() {
            return Ok(LandMasks { field: None });
        }
        let reads_cover = masks::reads_cover(masks);
        let rings = masks::rings(masks).max(if reads_cover { self.cover.rings() } else { 0 });
        let sample = self.sample_around(level, window, rings, workers)?;
        let mut land = MaskedLand::new(self.recipe.base.seed, &sample.channels);
        if reads_cover {
            let channels = self.cover_channels(&sample);
            let covered = self.with_biomes(&sample.canvas, &channels)?;
            if masks::any_reads(masks, MaskInput::Surface) {
                land.surfaces = surface_shares(self, &sample.canvas, &covered)?.0;
            }
            land.biomes = covered.biomes;
        }
        let field = MaskField::new(masks, &sample.canvas, &land)?;
        Ok(LandMasks { field: field.map(|field| (field, sample.place)) })
    }

    /// Returns the share that each biome has at a cell. Their sum is less than 1 where land is unclaimed.
    pub fn biome_shares_at(&self, cell: DVec2) -> Vec<f32> {
        let query = |window, workers: Workers| {
            let sample = self.sample_around(0, window, self.cover.biomes.rings(), workers)?;
            let land = self.with_biomes(&sample.canvas, &sample.channels)?;
            Ok(sample.place.read_all(&land.biomes, cell).collect())
        };
        around(cell, query).unwrap_or_default()
    }

    /// Finds the strongest biome at a cell, unless more of the cell is unclaimed.
    pub fn biome_at(&self, cell: DVec2) -> Option<usize> {
        let shares = self.biome_shares_at(cell);
        let unclaimed = 1.0 - shares.iter().sum::<f32>();
        strongest(shares.into_iter()).filter(|&(_, share)| share >= unclaimed).map(|(index, _)| index)
    }

    /// Returns the temperature and the moisture at a cell, each from 0 to 1.
    pub fn climate_at(&self, cell: DVec2) -> Option<[f32; 2]> {
        around(cell, |window, workers| {
            let Sample { canvas, channels, place } = self.sample_around(0, window, 0, workers)?;
            let land = MaskedLand::new(self.recipe.base.seed, &channels);
            let climate = &self.cover.biomes.climate;
            let both = [climate.temperatures(&canvas, &land)?, climate.moistures(&canvas, &land)?];
            Ok(both.map(|values| place.read(&values, cell)))
        })
    }
}
