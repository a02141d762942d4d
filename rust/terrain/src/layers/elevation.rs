//! Heights from an elevation file, in their true proportions.

use std::sync::Arc;

use glam::DVec2;
use karst_base::{Cancelled, SettingError, check_range};

use super::{Canvas, MAX_HEIGHT};
use crate::Raster;
use crate::elevation::{Elevation, Unit};
use crate::fields::{Source, choices, settings};

choices!(ElevationScale: Fit, TrueSize);

settings! {
    ElevationLayer {
        map: Source<Elevation> = Source::default();
        region: [f32; 4] = [0.0, 0.0, 1.0, 1.0], 0.0..=1.0;
        scale_mode: ElevationScale = ElevationScale::Fit;
        exaggeration: f32 = 1.0, -1000.0..=1000.0;
        keeps_altitude: bool = false;
        height_range: [f32; 2] = [0.0; 2], -MAX_HEIGHT..=MAX_HEIGHT;
    }
}

/// What is found from the whole terrain, and must be the same for each tile of a world.
#[derive(Debug, PartialEq)]
pub struct Survey {
    smoothed: Option<Raster>,
    lowest: f32,
}

impl ElevationLayer {
    /// The relief of a picture that says nothing of its heights, as a share of the terrain's width.
    const DEFAULT_RELIEF: f32 = 0.15;

    pub(super) fn check_region(&self) -> Result<(), SettingError> {
        check_range("the size of region", self.region[2].min(self.region[3]), 1e-5..=1.0).map(drop)
    }

    pub(crate) fn survey(&self, canvas: &Canvas) -> Result<Option<Arc<Survey>>, Cancelled> {
        Ok(self.make(canvas, None)?.map(|(_, survey)| survey))
    }

    /// `None` without a map.
    pub(super) fn make(
        &self,
        canvas: &Canvas,
        known: Option<&Arc<Survey>>,
    ) -> Result<Option<(Raster, Arc<Survey>)>, Cancelled> {
        let Some(map) = &self.map.data else { return Ok(None) };
        let [x, y, width, height] = self.region.map(f64::from);
        // What hangs over the edge is cut off.
        let (x, y) = (x.min(0.999), y.min(0.999));
        let (width, height) = (width.min(1.0 - x), height.min(1.0 - y));
        let (last, cells) = ((map.samples.size() - 1).as_dvec2(), canvas.home_cells);
        let (middle, span) =
            (DVec2::new(x + width / 2.0, y + height / 2.0) * last, DVec2::new(width, height) * last);
        let spacing = map.spacing.unwrap_or(DVec2::ONE);
        // The file's metres for each of the terrain's cells. The region covers the terrain, and is cut to its shape.
        let ground_per_cell = match (self.scale_mode, map.spacing) {
            (ElevationScale::Fit, _) => (span * spacing / cells).min_element(),
            (ElevationScale::TrueSize, Some(_)) => canvas.cell_size.into(),
            (ElevationScale::TrueSize, None) => canvas.stride,
        };
        let step = ground_per_cell / spacing;
        let is_coarse = map.unit == Unit::Levels(255) || step.max_element() < 0.67;
        let smoothed = (known.is_none() && map.is_whole && is_coarse)
            .then(|| without_steps(&map.samples, canvas))
            .transpose()?;
        let samples = known.map_or(&smoothed, |known| &known.smoothed).as_ref().unwrap_or(&map.samples);
        let south = DVec2::new(1.0, if map.is_south_first { -1.0 } else { 1.0 });
        let (middle, step) = (last / 2.0 + (middle - last / 2.0) * south, step * south);
        let heights =
            samples.resampled(canvas.size(), middle - step * canvas.centre, step, canvas.workers)?;

        let survey = known
            .cloned()
            .unwrap_or_else(|| Arc::new(Survey { smoothed, lowest: heights.without_rim().range().0 }));
        let metres = map.unit.in_metres().unwrap_or(1.0);
        let own_range = Some(self.height_range).filter(|[low, high]| low != high);
        let (zero, scale) = match (map.unit, map.spacing) {
            (Unit::Levels(most), _) => {
                let relief = [0.0, 2.0 * canvas.half_extent().max_element() * Self::DEFAULT_RELIEF];
                let [low, high] = own_range.or(map.height_range).unwrap_or(relief);
                (low, (high - low) / f32::from(most))
            }
            _ if map.is_normalized && own_range.is_some() => {
                (self.height_range[0], self.height_range[1] - self.height_range[0])
            }
            (_, None) => (0.0, metres),
            (_, Some(_)) => {
                let scale = (f64::from(canvas.cell_size) / ground_per_cell.max(1e-6)) as f32 * metres;
                (if self.keeps_altitude { 0.0 } else { -survey.lowest * scale }, scale)
            }
        };
        Ok(Some((
            heights
                .map(|sample| ((zero + sample * scale) * self.exaggeration).clamp(-MAX_HEIGHT, MAX_HEIGHT)),
            survey,
        )))
    }
}

/// Whole numbers show as terraces on gentle slopes. This smooths them as far as rounding could have changed them.
fn without_steps(samples: &Raster, canvas: &Canvas) -> Result<Raster, Cancelled> {
    [8.0, 4.0, 2.0, 1.0].into_iter().try_fold(samples.clone(), |smooth, radius| {
        Ok(smooth
            .blurred(radius, canvas.workers)?
            .zip(samples, |smooth, whole| smooth.clamp(whole - 0.5, whole + 0.5)))
    })
}
