//! What every layer has: how it is blended in, how strongly, and where.

use karst_base::Cancelled;

use super::interface::MAX_HEIGHT;
use crate::Raster;
use crate::canvas::Canvas;
use crate::fields::{Source, choices, settings};
use crate::math::smoothstep;
use crate::noise::NoiseSettings;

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
    }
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

/// Returns a function that is 1 between two values, and fades to 0 over `falloff` beyond them.
pub fn within([a, b]: [f32; 2], falloff: f32) -> impl Fn(f32) -> f32 {
    let low = a.min(b);
    let high = a.max(b);
    move |value| smoothstep(low - falloff, low, value) * smoothstep(-high - falloff, -high, -value)
}

impl Mixing {
    pub(super) fn is_default(&self) -> bool {
        *self == Self::default()
    }

    /// Returns how strongly the layer works at each cell, from 0 to 1. `None` stands for 1 everywhere.
    pub(crate) fn mask(&self, canvas: &Canvas, heights: &Raster) -> Result<Option<Raster>, Cancelled> {
        let within = |range| within(range, self.mask_falloff);
        let mask = match (self.mask, &self.mask_image.data) {
            (MaskKind::None, _) | (MaskKind::Image, None) => return Ok(None),
            (MaskKind::Height, _) => heights.clone().map(within(self.mask_height_range)),
            (MaskKind::Slope, _) => heights.slopes(canvas.cell_size).map(within(self.mask_slope_range)),
            (MaskKind::Image, Some(picture)) => canvas.picture(picture)?,
            (MaskKind::Noise, _) => {
                // The noise is mostly near zero, and only its rare extremes lie toward ±1.
                let off_middle = 1.0 - 2.0 * self.mask_coverage;
                let level = 0.2 * off_middle
                    + 0.9 * off_middle.abs() * off_middle * (off_middle * off_middle * off_middle).abs();
                let noise = canvas.noise(&NoiseSettings::unit(self.mask_frequency, 3), "mask", 0)?;
                noise.map(|value| smoothstep(level - 0.1, level + 0.1, value))
            }
        };
        Ok(Some(if self.mask_invert { mask.map(|share| 1.0 - share) } else { mask }))
    }
}
