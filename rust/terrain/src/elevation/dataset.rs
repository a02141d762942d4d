//! Converts what a file states into true heights and distances.

use glam::{DVec2, USizeVec2};

use super::crs::{Crs, HorizontalCrs, is_foot};
use super::placement::Placement;
use super::{
    Elevation, ElevationError, FOOT, GroundUnit, HeightUnit, Hints, MAX_PLAUSIBLE_HEIGHT, Unit, reject,
};
use crate::Raster;

/// The range from the deepest trench to the highest peak, with a margin, in metres.
const EARTH_HEIGHT_RANGE: std::ops::RangeInclusive<f32> = -11_500.0..=9000.0;
/// Filters and half floats take normalised heights a little past 0 and 1.
const NORMALIZED: std::ops::RangeInclusive<f32> = -0.05..=1.05;

/// A file's metadata about its values.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Band {
    pub nodata: Option<f32>,
    /// A height is `value * scale + offset`.
    pub scale: Option<f64>,
    pub offset: Option<f64>,
    /// The unit is free text, such as `ft`.
    pub unit: Option<String>,
}

/// A file's samples and statements, before any interpretation.
pub struct Dataset {
    /// A sample is NaN where a mask or a missing block marks a void.
    pub samples: Raster,
    /// This is set if the samples are an image's grey levels. They still count as heights if the file says
    /// what they measure.
    pub levels: Option<GreyLevels>,
    pub band: Band,
    pub placement: Option<Placement>,
    pub crs: Crs,
    pub assumptions: Vec<String>,
}

#[derive(Clone, Copy)]
pub struct GreyLevels {
    pub highest: u16,
    /// Whether zero is white, which is high ground.
    pub is_inverted: bool,
    /// Whether GIS tools keep measured heights in this format, with sidecars that place them.
    pub may_be_measured: bool,
    pub height_range: Option<[f32; 2]>,
}

impl GreyLevels {
    pub fn up_to(highest: u16) -> Self {
        Self { highest, is_inverted: false, may_be_measured: false, height_range: None }
    }
}

impl Dataset {
    pub fn new(size: USizeVec2, values: Vec<f32>) -> Self {
        Self {
            samples: Raster::new(size, values),
            levels: None,
            band: Band::default(),
            placement: None,
            crs: Crs::default(),
            assumptions: Vec::new(),
        }
    }

    pub fn into_elevation(mut self, hints: &Hints) -> Result<Elevation, ElevationError> {
        let levels = self.levels.filter(|levels| !self.is_measured(levels, hints));
        if levels.is_none() {
            self.mark_voids();
        }
        let placement = self.placement.filter(|_| levels.is_none());
        let ground = placement.map(|placement| self.ground(&placement, hints));
        let spacing = match (hints.sample_spacing > 0.0, placement.zip(ground)) {
            (true, _) => Some(DVec2::splat(hints.sample_spacing)),
            (false, Some((placement, ground))) => Some(ground.spacing(&placement, self.crs.radius)),
            (false, None) => None,
        };
        let unit = match levels {
            Some(levels) => Unit::Levels(levels.highest),
            None => self.scale_heights(ground, hints),
        };
        let Self { mut samples, mut assumptions, .. } = self;
        if let Some(levels) = levels.filter(|levels| levels.is_inverted) {
            samples = samples.map(|level| f32::from(levels.highest) - level);
        }
        if let Some(placement) = placement {
            placement.orient(&mut samples, &mut assumptions);
        }

        let voids = samples.values.iter().filter(|value| value.is_nan()).count();
        if voids == samples.values.len() {
            return reject("all of its samples are voids");
        }
        let is_whole = valid_samples(&samples).all(|value| value == value as i32 as f32);
        let is_normalized =
            levels.is_none() && valid_samples(&samples).all(|value| NORMALIZED.contains(&value));
        samples.fill_gaps();
        Ok(Elevation {
            samples,
            is_south_first: placement.is_some_and(|placement| placement.step.y < 0.0),
            voids,
            unit,
            is_whole,
            is_normalized,
            spacing: spacing.filter(|spacing| {
                spacing.is_finite() && spacing.min_element() > 1e-6 && spacing.max_element() < 1e8
            }),
            height_range: levels.and_then(|levels| levels.height_range),
            assumptions,
        })
    }

    /// Unsigned samples count as heights instead of grey levels once anything says what they measure.
    fn is_measured(&self, levels: &GreyLevels, hints: &Hints) -> bool {
        let is_described =
            self.placement.is_some() || self.crs.ground.is_some() || self.band != Band::default();
        levels.may_be_measured && is_described || hints.height_unit != HeightUnit::Auto
    }

    fn mark_voids(&mut self) {
        let values = &mut self.samples.values;
        // Many files use -9999 for voids without saying so. It counts as a depth only if there are other such
        // depths.
        let has_depths = || values.iter().any(|value| (-9998.0..-5000.0).contains(value));
        let nodata = self.band.nodata.or_else(|| (!has_depths()).then_some(-9999.0));
        let scale = self.band.scale.unwrap_or(1.0).abs() as f32;
        // The samples may be in a unit as small as the millimetre, which has not been applied yet.
        let largest = 1000.0 * MAX_PLAUSIBLE_HEIGHT / scale;
        for value in values {
            if value.abs() > largest || [Some(-32_768.0), Some(-32_767.0), nodata].contains(&Some(*value)) {
                *value = f32::NAN;
            }
        }
    }

    /// Returns the unit of the placement: the user's choice, or else the file's, or else the likeliest.
    fn ground(&mut self, placement: &Placement, hints: &Hints) -> HorizontalCrs {
        match (hints.ground_unit, self.crs.ground) {
            (GroundUnit::Degrees, _) => HorizontalCrs::DEGREES,
            (GroundUnit::Metres, stated) => HorizontalCrs::with_unit(stated, 1.0),
            (GroundUnit::Feet, stated) => HorizontalCrs::with_unit(stated, FOOT.into()),
            (GroundUnit::Auto, Some(stated)) => stated,
            (GroundUnit::Auto, None) => {
                let is_degrees = placement.looks_like_degrees(&self.samples);
                if hints.sample_spacing == 0.0 {
                    self.assumptions.push(format!(
                        "it names no coordinate system that Karst knows, so its cell size of {} is taken as {}; set ground_unit to settle that",
                        placement.step.x.abs() as f32,
                        if is_degrees { "degrees" } else { "metres" }
                    ));
                }
                if is_degrees { HorizontalCrs::DEGREES } else { HorizontalCrs::with_unit(None, 1.0) }
            }
        }
    }

    /// Applies the band's scale, and converts any unit but the foot to metres.
    fn scale_heights(&mut self, ground: Option<HorizontalCrs>, hints: &Hints) -> Unit {
        let stated = self.stated_height_unit(hints);
        let is_ground_in_feet = ground.is_some_and(HorizontalCrs::is_in_feet);
        if stated.is_none() && is_ground_in_feet {
            self.assumptions.push(
                "it names no unit for its heights, so they are taken as feet, like its coordinates; set height_unit to settle that"
                    .into(),
            );
        }
        let metres = stated.unwrap_or(if is_ground_in_feet { FOOT.into() } else { 1.0 });
        let (unit, factor) = if is_foot(metres) { (Unit::Feet, 1.0) } else { (Unit::Metres, metres) };
        let factor = if self.crs.is_depth { -factor } else { factor };
        let scale = self.band.scale.unwrap_or(1.0);
        let offset = self.band.offset;
        for value in &mut self.samples.values {
            let scaled = f64::from(*value) * scale;
            let height = (offset.map_or(scaled, |offset| scaled + offset) * factor) as f32;
            *value = if height.abs() > MAX_PLAUSIBLE_HEIGHT { f32::NAN } else { height };
        }
        let is_guessed =
            stated.is_none() && unit == Unit::Metres && ground.is_some() && self.crs.radius.is_none();
        if let Some(height) =
            valid_samples(&self.samples).find(|height| is_guessed && !EARTH_HEIGHT_RANGE.contains(height))
        {
            self.assumptions.push(format!(
                "it names no unit for its heights, so they are taken as metres, though one is {height}; set height_unit to settle that"
            ));
        }
        unit
    }

    /// Returns the unit's size in metres. The user's choice overrides the band's unit, which overrides the
    /// coordinate system's.
    fn stated_height_unit(&mut self, hints: &Hints) -> Option<f64> {
        let chosen = match hints.height_unit {
            HeightUnit::Auto => None,
            HeightUnit::Metres => Some(1.0),
            HeightUnit::Feet => Some(FOOT.into()),
            HeightUnit::Decimetres => Some(0.1),
            HeightUnit::Centimetres => Some(0.01),
            HeightUnit::Millimetres => Some(0.001),
        };
        let of_band = || {
            let name = self.band.unit.as_ref()?;
            let length = super::crs::parse_length_unit(name);
            if length.is_none() {
                let assumption =
                    format!("its unit of height, `{name}`, is unknown and ignored; set height_unit");
                self.assumptions.push(assumption);
            }
            length
        };
        chosen.or_else(of_band).or(self.crs.height_unit)
    }
}

/// Iterates over the samples that are not voids.
fn valid_samples(samples: &Raster) -> impl Iterator<Item = f32> {
    samples.values.iter().copied().filter(|value| !value.is_nan())
}
