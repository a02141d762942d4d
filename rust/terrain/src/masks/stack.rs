//! Evaluates a list of masks on a piece of land.

use glam::DVec2;
use karst_base::{Cancelled, derive_seed, mix};

use super::curvature::curvatures;
use super::shape::{Bounds, NOWHERE, joined};
use super::{Mask, MaskInput, MaskOperation};
use crate::Raster;
use crate::canvas::Canvas;
use crate::channels::{Channel, Channels};
use crate::math::{lerp, log2, smoothstep};
use crate::noise::NoiseSettings;

/// Returns a function that is 1 between two values, and fades to 0 over `falloff` beyond them.
pub fn within([a, b]: [f32; 2], falloff: f32) -> impl Fn(f32) -> f32 {
    let low = a.min(b);
    let high = a.max(b);
    move |value| smoothstep(low - falloff, low, value) * smoothstep(-high - falloff, -high, -value)
}

/// Makes patches that cover about `coverage` of the land.
pub fn noise_patches(canvas: &Canvas, frequency: f32, coverage: f32) -> Result<Raster, Cancelled> {
    // The noise is mostly near zero, and only its rare extremes lie toward ±1.
    let off_middle = 1.0 - 2.0 * coverage;
    let level =
        0.2 * off_middle + 0.9 * off_middle.abs() * off_middle * (off_middle * off_middle * off_middle).abs();
    let noise = canvas.noise(&NoiseSettings::unit(frequency, 3), "mask", 0)?;
    Ok(noise.map(|value| smoothstep(level - 0.1, level + 0.1, value)))
}

fn in_use(masks: &[Mask]) -> impl Iterator<Item = &Mask> {
    masks.iter().filter(|mask| mask.is_in_use())
}

/// Counts the rings of cells that the masks read around a cell. That many are wrong at the rim of a tile.
pub fn rings(masks: &[Mask]) -> usize {
    let rings = |mask: &Mask| match mask.kind {
        MaskInput::Slope => 1,
        MaskInput::Curvature => mask.curvature_radius as usize,
        _ => 0,
    };
    in_use(masks).map(rings).max().unwrap_or(0)
}

/// A list starts from everywhere, unless its first mask adds, which would then do nothing.
fn starts_empty(masks: &[Mask]) -> bool {
    in_use(masks).next().is_some_and(|mask| mask.operation == MaskOperation::Add)
}

/// Returns the rectangle in metres outside which the masks are exactly zero, if there is one.
pub fn bounds(masks: &[Mask]) -> Option<Bounds> {
    in_use(masks).fold(starts_empty(masks).then_some(NOWHERE), |so_far, mask| {
        let is_bounded = mask.kind == MaskInput::Shape && !mask.invert;
        let own = is_bounded.then(|| mask.shape.bounds(mask.shape_falloff.into()));
        match (mask.operation, so_far, own) {
            (MaskOperation::Add, ..) => Some(joined(so_far?, own?)),
            (MaskOperation::Multiply, None, _) if mask.strength == 1.0 => own,
            (MaskOperation::Multiply, Some(one), Some(other)) if mask.strength == 1.0 => {
                Some([one[0].max(other[0]), one[1].min(other[1])])
            }
            _ => so_far,
        }
    })
}

/// A list of masks on one canvas.
pub struct MaskField<'a> {
    canvas: Canvas<'a>,
    start: f32,
    /// A shape has no raster, since it can be asked at any position.
    masks: Vec<(&'a Mask, Option<Raster>)>,
}

impl<'a> MaskField<'a> {
    /// Returns `None` if no mask is in use. Noise depends on `terrain_seed` and not on the canvas's seed, so that a
    /// mask has the same patches for all who use it. Shapes are counted from the middle of the home square.
    pub fn new(
        masks: &'a [Mask],
        canvas: &Canvas<'a>,
        terrain_seed: u64,
        land: &Channels,
    ) -> Result<Option<Self>, Cancelled> {
        let with_raster = |mask| Ok((mask, raster_of(mask, canvas, terrain_seed, land)?));
        let start = if starts_empty(masks) { 0.0 } else { 1.0 };
        let masks = in_use(masks).map(with_raster).collect::<Result<Vec<_>, _>>()?;
        Ok((!masks.is_empty()).then_some(Self { canvas: *canvas, start, masks }))
    }

    /// `cell` is counted from the canvas's first. Shapes are read exactly there, and the rest at the nearest vertex.
    pub fn share_at(&self, cell: DVec2) -> f32 {
        let nearest = (cell + 0.5).as_usizevec2();
        let position = (cell - self.canvas.centre) * f64::from(self.canvas.cell_size);
        self.masks.iter().fold(self.start, |so_far, (mask, raster)| {
            let own = match raster {
                Some(raster) => raster.at(nearest.x, nearest.y),
                None => mask
                    .shape
                    .distance_within(position, mask.shape_falloff.into())
                    .map_or(0.0, |distance| smoothstep(-mask.shape_falloff, 0.0, -distance as f32)),
            };
            let own = if mask.invert { 1.0 - own } else { own };
            match mask.operation {
                MaskOperation::Multiply => so_far * lerp(1.0, own, mask.strength),
                MaskOperation::Add => (so_far + own * mask.strength).min(1.0),
                MaskOperation::Subtract => (so_far - own * mask.strength).max(0.0),
            }
        })
    }

    pub fn shares(&self) -> Result<Raster, Cancelled> {
        self.canvas.workers.cells(self.canvas.size(), |x, z| self.share_at(DVec2::new(x as f64, z as f64)))
    }
}

fn raster_of(
    mask: &Mask,
    canvas: &Canvas,
    terrain_seed: u64,
    land: &Channels,
) -> Result<Option<Raster>, Cancelled> {
    let heights = &*land.heights;
    Ok(Some(match mask.kind {
        MaskInput::Height => heights.clone().map(within(mask.height_range, mask.height_falloff)),
        MaskInput::Slope => {
            heights.slopes(canvas.cell_size).map(within(mask.slope_range, mask.slope_falloff))
        }
        MaskInput::Noise => {
            let seed = derive_seed(terrain_seed, "masks") ^ mix(mask.noise_seed as u64);
            noise_patches(&Canvas { seed, ..*canvas }, mask.noise_frequency, mask.noise_coverage)?
        }
        MaskInput::Image => {
            return mask.image.data.as_ref().map(|picture| canvas.picture(picture)).transpose();
        }
        MaskInput::Flow => {
            // Flow spans many powers of ten, so it fades by a factor.
            let doublings = |flow: f32| log2(flow.clamp(1e-12, 1e30));
            let share = within(mask.flow_range.map(doublings), log2(mask.flow_falloff));
            let flow =
                land.get(Channel::Flow).cloned().unwrap_or_else(|| Raster::filled(heights.size(), 0.0));
            flow.map(|flow| share(doublings(flow)))
        }
        MaskInput::Curvature => curvatures(canvas, heights, mask.curvature_radius)?
            .map(within(mask.curvature_range, mask.curvature_falloff)),
        MaskInput::Shape => return Ok(None),
    }))
}
