//! Masks say how strongly something applies at each place, from 0 to 1. They know nothing of what they mask.

mod curvature;
mod shape;
mod stack;

use glam::DVec2;
use karst_base::{SettingError, check_range};

pub use self::shape::{MAX_SHAPE_POINTS, MaskShape, Outline};
pub(crate) use self::stack::{MaskField, MaskedLand, bounds, noise_patches, rings, within};
use crate::cover::{MAX_BIOMES, MAX_SURFACES};
use crate::fields::{Fields, Source, choices, settings};
use crate::layers::MAX_HEIGHT;
use crate::{Landscape, Raster};

const MAX_MASKS: usize = 16;
/// A mask or a layer reads at most this many cells around its own.
pub(crate) const MAX_RINGS: i64 = 16;
/// A shift of the origin rounds the positions of nodes. A shape that is within this many metres has not moved.
const SHAPE_TOLERANCE: f64 = 0.01;

choices!(MaskInput: Height, Slope, Noise, Image, Flow, Curvature, Shape, Sediment, Biome, Surface, Water);
choices!(MaskOperation: Multiply, Add, Subtract);

settings! {
    /// These are named as the properties of `KarstMask` are.
    Mask {
        kind: MaskInput = MaskInput::Height;
        enabled: bool = true;
        operation: MaskOperation = MaskOperation::Multiply;
        strength: f32 = 1.0, 0.0..=1.0;
        invert: bool = false;
        height_range: [f32; 2] = [0.0, 10_000.0], -MAX_HEIGHT..=MAX_HEIGHT;
        height_falloff: f32 = 5.0, 0.0..=MAX_HEIGHT;
        slope_range: [f32; 2] = [20.0, 90.0], 0.0..=90.0;
        slope_falloff: f32 = 5.0, 0.0..=90.0;
        noise_frequency: f32 = 0.01, 0.0..=1000.0;
        noise_coverage: f32 = 0.5, 0.0..=1.0;
        noise_seed: i64 = 0;
        image: Source<Raster> = Source::default();
        flow_range: [f32; 2] = [500.0, 1e9], 0.0..=f32::INFINITY;
        flow_falloff: f32 = 4.0, 1.0..=1e6;
        curvature_range: [f32; 2] = [2.0, 90.0], -90.0..=90.0;
        curvature_falloff: f32 = 2.0, 0.0..=90.0;
        curvature_radius: i64 = 4, 1..=MAX_RINGS;
        node: String = String::new();
        shape_size: [f32; 2] = [30.0; 2], 0.0..=1e6;
        shape_path_width: f32 = 6.0, 0.0..=1e6;
        shape_falloff: f32 = 5.0, 0.0..=1e6;
        sediment_range: [f32; 2] = [0.3, 10_000.0], 0.0..=MAX_HEIGHT;
        sediment_falloff: f32 = 0.2, 0.0..=MAX_HEIGHT;
        biome: i64 = 0, 0..=MAX_BIOMES as i64 - 1;
        surface: i64 = 0, 0..=MAX_SURFACES as i64 - 1;
        water_range: [f32; 2] = [0.0, 0.6], -MAX_HEIGHT..=MAX_HEIGHT;
        water_falloff: f32 = 0.4, 0.0..=MAX_HEIGHT;
        full_share: f32 = 1.0, 0.01..=1.0;
    }
    resolved { shape: MaskShape }
}

impl Mask {
    /// Whether it is enabled and reads this input.
    pub fn reads(&self, input: MaskInput) -> bool {
        self.enabled && self.kind == input
    }

    /// A mask without its picture is left out. One without its node covers nothing.
    fn is_in_use(&self) -> bool {
        self.enabled && !(self.kind == MaskInput::Image && self.image.data.is_none())
    }

    fn missing_input(&self) -> Option<String> {
        if self.reads(MaskInput::Image) && self.image.data.is_none() {
            Some("an image".into())
        } else if !self.reads(MaskInput::Shape) || !self.shape.is_empty() {
            None
        } else if self.node.is_empty() {
            Some("a node".into())
        } else {
            Some(format!("a Node3D with a shape at {}", self.node))
        }
    }
}

pub fn check(masks: &[Mask]) -> Result<(), SettingError> {
    check_range("the number of masks", masks.len(), 0..=MAX_MASKS)?;
    masks.iter().enumerate().try_for_each(|(index, mask)| {
        mask.check_ranges().map_err(|cause| SettingError(format!("in mask {index}, {cause}")))
    })
}

/// Whether any of some masks is enabled and reads an input.
pub fn any_reads(masks: &[Mask], input: MaskInput) -> bool {
    masks.iter().any(|mask| mask.reads(input))
}

/// Whether any of some masks depends on paint, or on the rules of surfaces or biomes.
pub fn reads_cover(masks: &[Mask]) -> bool {
    any_reads(masks, MaskInput::Biome) || any_reads(masks, MaskInput::Surface)
}

/// Refuses masks that read what is itself made from their owner's result.
pub(crate) fn refuse(masks: &[Mask], input: MaskInput, owner: &str) -> Result<(), SettingError> {
    masks.iter().position(|mask| mask.reads(input)).map_or(Ok(()), |index| {
        Err(SettingError(format!("mask {index} is of the kind {input:?}, which {owner} cannot have")))
    })
}

/// Names the first biome or surface that a mask reads and that the terrain does not have. Such a mask covers nothing.
pub fn missing_index(masks: &[Mask], biomes: usize, surfaces: usize) -> Option<String> {
    masks.iter().enumerate().find_map(|(position, mask)| {
        let (kind, index, count) = match mask.kind {
            MaskInput::Biome => ("biome", mask.biome, biomes),
            MaskInput::Surface => ("surface", mask.surface, surfaces),
            _ => return None,
        };
        (mask.enabled && index >= count as i64)
            .then(|| format!("{kind} {index} for mask {position}, but the terrain has {count}"))
    })
}

/// Names the first thing that the designer has still to fill in.
pub fn missing_input(masks: &[Mask]) -> Option<String> {
    masks
        .iter()
        .enumerate()
        .find_map(|(index, mask)| Some(format!("{} for mask {index}", mask.missing_input()?)))
}

/// Moves the shapes of all masks by some metres.
pub fn shift(masks: &mut [Mask], by: DVec2) {
    masks.iter_mut().filter(|_| by != DVec2::ZERO).for_each(|mask| mask.shape = mask.shape.shifted(by));
}

/// Moves the shapes from the terrain's space to the land's. `centre` is the cell under the terrain's node.
pub(crate) fn move_to_land(masks: &mut [Mask], land: &Landscape, centre: DVec2) {
    shift(masks, (centre - land.extent().home_centre) * f64::from(land.cell_size()));
}

/// Takes over each earlier shape that has not really moved, so that the two lists stay equal.
pub(crate) fn keep_unmoved_shapes(masks: &mut [Mask], earlier: &[Mask]) {
    for (mask, earlier) in masks.iter_mut().zip(earlier) {
        if mask.shape.is_near(&earlier.shape, SHAPE_TOLERANCE) {
            mask.shape = earlier.shape.clone();
        }
    }
}
