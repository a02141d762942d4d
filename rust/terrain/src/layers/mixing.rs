//! What every layer has: how it is blended in, how strongly, and where.

use karst_base::Cancelled;

use super::interface::MAX_HEIGHT;
use crate::Raster;
use crate::canvas::Canvas;
use crate::channels::Channels;
use crate::cover::PaintedBiomes;
use crate::fields::{Source, choices, settings};
use crate::masks::{self, Mask, MaskField, MaskedLand, noise_patches, within};

choices!(Blend: Auto, Add, Multiply, Min, Max, Replace);
choices!(MaskKind: None, Height, Slope, Noise, Image);

settings! {
    Mixing {
        enabled: bool = true;
        blend_mode: Blend = Blend::Auto;
        strength: f32 = 1.0, -100.0..=100.0;
        seed: i64 = 0;
        mask: MaskKind = MaskKind::None;
        mask_height_range: [f32; 2] = [0.0, 10_000.0], -MAX_HEIGHT..=MAX_HEIGHT;
        mask_slope_range: [f32; 2] = [20.0, 90.0], 0.0..=90.0;
        mask_falloff: f32 = 5.0, 0.0..=MAX_HEIGHT;
        mask_frequency: f32 = 0.005, 0.0..=1000.0;
        mask_coverage: f32 = 0.5, 0.0..=1.0;
        mask_image: Source<Raster> = Source::default();
        mask_invert: bool = false;
        masks: Vec<Mask> = Vec::new() => "Vec::is_empty";
    }
    resolved { biomes: Option<PaintedBiomes> }
}

impl Blend {
    /// Tells whether a result that equals the land leaves the land as it is.
    pub(super) fn keeps_equal_heights(self, adds: bool) -> bool {
        matches!(self, Self::Min | Self::Max | Self::Replace) || self == Self::Auto && !adds
    }

    /// `Auto` adds if `adds` is set, and replaces otherwise.
    #[inline(always)]
    pub(super) fn combine(self, height: f32, result: f32, adds: bool) -> f32 {
        match self {
            Self::Add => height + result,
            Self::Auto if adds => height + result,
            Self::Multiply => height * result,
            Self::Min => height.min(result),
            Self::Max => height.max(result),
            Self::Auto | Self::Replace => result,
        }
    }
}

impl Mixing {
    pub(super) fn is_default(&self) -> bool {
        *self == Self::default()
    }

    pub(super) fn rings(&self) -> usize {
        let of_biomes = self.biomes.as_ref().map_or(0, |painted| painted.biomes.rings());
        masks::rings(&self.masks).max(of_biomes).max(usize::from(self.mask == MaskKind::Slope))
    }

    /// Returns how strongly the layer works at each cell, from 0 to 1. `None` stands for 1 everywhere.
    pub(super) fn shares(
        &self,
        canvas: &Canvas,
        terrain_seed: u64,
        land: &Channels,
    ) -> Result<Option<Raster>, Cancelled> {
        let mut masked = MaskedLand::new(terrain_seed, land);
        if let Some(PaintedBiomes { biomes, edits }) = &self.biomes {
            masked.biomes = biomes.shares(canvas, &masked, edits)?;
        }
        let listed = MaskField::new(&self.masks, canvas, &masked)?.map(|field| field.shares()).transpose()?;
        Ok(match (self.mask(canvas, &land.heights)?, listed) {
            (Some(single), Some(listed)) => Some(single.zip(&listed, |single, listed| single * listed)),
            (single, listed) => single.or(listed),
        })
    }

    /// Like [`Self::shares`], but for the single `mask` alone.
    pub(crate) fn mask(&self, canvas: &Canvas, heights: &Raster) -> Result<Option<Raster>, Cancelled> {
        let within = |range| within(range, self.mask_falloff);
        let mask = match (self.mask, &self.mask_image.data) {
            (MaskKind::None, _) | (MaskKind::Image, None) => return Ok(None),
            (MaskKind::Height, _) => heights.clone().map(within(self.mask_height_range)),
            (MaskKind::Slope, _) => heights.slopes(canvas.cell_size).map(within(self.mask_slope_range)),
            (MaskKind::Image, Some(picture)) => canvas.picture(picture)?,
            (MaskKind::Noise, _) => noise_patches(canvas, self.mask_frequency, self.mask_coverage)?,
        };
        Ok(Some(if self.mask_invert { mask.map(|share| 1.0 - share) } else { mask }))
    }
}
