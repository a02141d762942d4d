//! Heights from an elevation file, in their true proportions.

use std::sync::Arc;

use glam::DVec2;
use karst_base::{Cancelled, SettingError, check_range};

use super::interface::{Dependence, LandBelow, LayerSettings, MAX_HEIGHT, Operation};
use crate::Raster;
use crate::canvas::Canvas;
use crate::channels::Channels;
use crate::elevation::{Elevation, Unit};
use crate::fields::{Source, choices, settings};

/// A picture that says nothing of its heights gets this share of the terrain's width as its relief.
const DEFAULT_RELIEF: f32 = 0.15;

choices! {
    ElevationScale:
    /// The region is scaled to cover the terrain, and its heights alike.
    Fit,
    /// A metre is a metre, around the middle of the region.
    TrueSize,
}

settings! {
    /// Takes the heights from a map of a real place, or from a heightmap.
    ElevationLayer {
        /// An elevation file from the FileSystem dock. A PNG or EXR must first be imported as one.
        map: Source<Elevation> = Source::default();
        /// The part of the map to use, in shares of its width and height from the north-west corner.
        #[hint = "0,1,0.001"]
        region: [f32; 4] = [0.0, 0.0, 1.0, 1.0], 0.0..=1.0;
        /// Whether the region is fitted to the terrain.
        #[constants = "SCALE"]
        scale_mode: ElevationScale = ElevationScale::Fit;
        /// Multiplies the heights. At 1, slopes are as steep as they really are.
        #[hint = "0,10,0.01,or_less,or_greater"]
        exaggeration: f32 = 1.0, -1000.0..=1000.0;
        /// Sea level is at the node's height. Otherwise the lowest ground of a real place is.
        keeps_altitude: bool = false;
        /// The heights of black and white in a PNG or RAW file, or of 0 and 1 in a file of floats between
        /// those. While both are the same, Karst chooses.
        #[hint = "suffix:m"]
        height_range: [f32; 2] = [0.0; 2], -MAX_HEIGHT..=MAX_HEIGHT;
    }
}

impl LayerSettings for ElevationLayer {
    fn prepare(&self, below: &dyn LandBelow) -> Result<Box<dyn Operation>, Cancelled> {
        let map = self.map.data.clone().expect("a layer that lacks an input is not prepared");
        let home = below.home();
        let mut prepared = PreparedElevation { settings: self.clone(), map, smoothed: None, lowest: 0.0 };
        let is_coarse = prepared.map.unit == Unit::Levels(255)
            || prepared.placement(&home).step.abs().max_element() < 0.67;
        if prepared.map.is_whole && is_coarse {
            prepared.smoothed = Some(without_steps(&prepared.map.samples, &home)?);
        }
        if prepared.map.spacing.is_some() && !self.keeps_altitude {
            prepared.lowest = prepared.resampled(&home)?.without_rim().range().0;
        }
        Ok(Box::new(prepared))
    }

    fn dependence(&self) -> Dependence {
        Dependence::SameCell
    }

    fn check(&self, _cell_size: f32) -> Result<(), SettingError> {
        check_range("the size of region", self.region[2].min(self.region[3]), 1e-5..=1.0).map(drop)
    }

    fn missing_input(&self) -> Option<&'static str> {
        self.map.data.is_none().then_some("an elevation file as its map")
    }
}

struct PreparedElevation {
    settings: ElevationLayer,
    map: Arc<Elevation>,
    /// These replace the map's samples where its whole numbers would show as terraces.
    smoothed: Option<Raster>,
    /// The lowest sample in the home square, which real land is lowered by.
    lowest: f32,
}

/// How a canvas lies on the map.
struct Placement {
    /// The sample under the middle of the home square.
    middle: DVec2,
    /// The samples from one cell to the next.
    step: DVec2,
    /// The map's metres for each cell.
    ground_per_cell: f64,
}

impl ElevationLayer {
    /// The metres of the terrain from one sample of the map to the next, on the wider side.
    pub(crate) fn map_cell_size(&self, canvas: &Canvas) -> Option<f32> {
        let step = self.placement(self.map.data.as_ref()?, canvas).step;
        Some(canvas.cell_size / step.abs().min_element() as f32)
    }

    fn placement(&self, map: &Elevation, canvas: &Canvas) -> Placement {
        let [x, y, width, height] = self.region.map(f64::from);
        // What hangs over the edge of the map is cut off.
        let corner = DVec2::new(x, y).min(DVec2::splat(0.999));
        let size = DVec2::new(width, height).min(1.0 - corner);
        let last = (map.samples.size() - 1).as_dvec2();
        let spacing = map.spacing.unwrap_or(DVec2::ONE);
        // A fitted region covers the terrain, and is cut to its shape.
        let ground_per_cell = match (self.scale_mode, map.spacing) {
            (ElevationScale::Fit, _) => (size * last * spacing / canvas.home_cells).min_element(),
            (ElevationScale::TrueSize, Some(_)) => canvas.cell_size.into(),
            (ElevationScale::TrueSize, None) => canvas.stride,
        };
        let south = DVec2::new(1.0, if map.is_south_first { -1.0 } else { 1.0 });
        let middle = (corner + size / 2.0) * last;
        Placement {
            middle: last / 2.0 + (middle - last / 2.0) * south,
            step: ground_per_cell / spacing * south,
            ground_per_cell,
        }
    }
}

impl PreparedElevation {
    fn placement(&self, canvas: &Canvas) -> Placement {
        self.settings.placement(&self.map, canvas)
    }

    fn resampled(&self, canvas: &Canvas) -> Result<Raster, Cancelled> {
        let Placement { middle, step, .. } = self.placement(canvas);
        let samples = self.smoothed.as_ref().unwrap_or(&self.map.samples);
        samples.resampled(canvas.size(), middle - step * canvas.centre, step, canvas.workers)
    }

    /// Returns the height of a sample of zero, and the metres in one unit of a sample.
    fn zero_and_scale(&self, canvas: &Canvas) -> (f32, f32) {
        let metres = self.map.unit.in_metres().unwrap_or(1.0);
        let own_range = Some(self.settings.height_range).filter(|[low, high]| low != high);
        match (self.map.unit, own_range, self.map.spacing) {
            (Unit::Levels(most), ..) => {
                let relief = [0.0, 2.0 * canvas.half_extent().max_element() * DEFAULT_RELIEF];
                let [low, high] = own_range.or(self.map.height_range).unwrap_or(relief);
                (low, (high - low) / f32::from(most))
            }
            (_, Some([low, high]), _) if self.map.is_normalized => (low, high - low),
            (_, _, None) => (0.0, metres),
            (_, _, Some(_)) => {
                let scale = (f64::from(canvas.cell_size) / self.placement(canvas).ground_per_cell.max(1e-6))
                    as f32
                    * metres;
                (if self.settings.keeps_altitude { 0.0 } else { -self.lowest * scale }, scale)
            }
        }
    }
}

impl Operation for PreparedElevation {
    fn make(&self, canvas: &Canvas, _below: &Raster) -> Result<Channels, Cancelled> {
        let (zero, scale) = self.zero_and_scale(canvas);
        let height = |sample: f32| {
            ((zero + sample * scale) * self.settings.exaggeration).clamp(-MAX_HEIGHT, MAX_HEIGHT)
        };
        Ok(self.resampled(canvas)?.map(height).into())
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
