//! Evaluates a list of masks on a piece of land.

use std::cell::OnceCell;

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
use crate::sampler::DRY_HEIGHT;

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

/// All that masks can read on one canvas.
pub struct MaskedLand<'a> {
    /// Noise depends on this and not on the canvas's seed, so that a mask has the same patches for all who use it.
    pub terrain_seed: u64,
    pub channels: &'a Channels,
    /// The share that each biome has of each cell. It is `None`, or left out, for one that has none.
    pub biomes: Vec<Option<Raster>>,
    /// The same for each surface.
    pub surfaces: Vec<Option<Raster>>,
    slopes: OnceCell<Raster>,
}

impl<'a> MaskedLand<'a> {
    pub fn new(terrain_seed: u64, channels: &'a Channels) -> Self {
        Self { terrain_seed, channels, biomes: Vec::new(), surfaces: Vec::new(), slopes: OnceCell::new() }
    }

    /// The slope at each cell, in degrees.
    pub fn slopes(&self, canvas: &Canvas) -> &Raster {
        self.slopes.get_or_init(|| self.channels.heights.slopes(canvas.cell_size))
    }
}

/// A list of masks on one canvas.
pub struct MaskField<'a> {
    canvas: Canvas<'a>,
    start: f32,
    /// A shape has no raster, since it can be asked at any position.
    masks: Vec<(&'a Mask, Option<Raster>)>,
}

impl<'a> MaskField<'a> {
    /// Returns `None` if no mask is in use. Shapes are counted from the middle of the home square.
    pub fn new(masks: &'a [Mask], canvas: &Canvas<'a>, land: &MaskedLand) -> Result<Option<Self>, Cancelled> {
        let with_raster = |mask| Ok((mask, raster_of(mask, canvas, land)?));
        let start = if starts_empty(masks) { 0.0 } else { 1.0 };
        let masks = in_use(masks).map(with_raster).collect::<Result<Vec<_>, _>>()?;
        Ok((!masks.is_empty()).then_some(Self { canvas: *canvas, start, masks }))
    }

    /// `cell` is counted from the canvas's first. Shapes, surfaces and water are read exactly there, and the rest at the nearest vertex.
    pub fn share_at(&self, cell: DVec2) -> f32 {
        let nearest = (cell + 0.5).as_usizevec2();
        self.masks.iter().fold(self.start, |so_far, (mask, raster)| {
            let own = match raster {
                None => self.shape_at(mask, cell),
                Some(own) if matches!(mask.kind, MaskInput::Surface | MaskInput::Water) => {
                    own.bilinear(cell.as_vec2())
                }
                Some(own) => own.at(nearest.x, nearest.y),
            };
            combine(mask, so_far, own)
        })
    }

    fn shape_at(&self, mask: &Mask, cell: DVec2) -> f32 {
        let position = (cell - self.canvas.centre) * f64::from(self.canvas.cell_size);
        let distance = mask.shape.distance_within(position, mask.shape_falloff.into());
        distance.map_or(0.0, |distance| smoothstep(-mask.shape_falloff, 0.0, -distance as f32))
    }

    /// Returns [`Self::share_at`] for each cell.
    pub fn shares(&self) -> Result<Raster, Cancelled> {
        self.canvas.workers.raster(self.canvas.size(), |z, row| {
            row.fill(self.start);
            for (mask, raster) in &self.masks {
                match raster {
                    Some(own) => row
                        .iter_mut()
                        .zip(own.row(z))
                        .for_each(|(cell, &own)| *cell = combine(mask, *cell, own)),
                    None => row.iter_mut().enumerate().for_each(|(x, cell)| {
                        *cell = combine(mask, *cell, self.shape_at(mask, DVec2::new(x as f64, z as f64)));
                    }),
                }
            }
        })
    }
}

#[inline(always)]
fn combine(mask: &Mask, so_far: f32, own: f32) -> f32 {
    let is_share = matches!(mask.kind, MaskInput::Biome | MaskInput::Surface);
    let own = if is_share { (own / mask.full_share).min(1.0) } else { own };
    let own = if mask.invert { 1.0 - own } else { own };
    match mask.operation {
        MaskOperation::Multiply => so_far * lerp(1.0, own, mask.strength),
        MaskOperation::Add => (so_far + own * mask.strength).min(1.0),
        MaskOperation::Subtract => (so_far - own * mask.strength).max(0.0),
    }
}

fn raster_of(mask: &Mask, canvas: &Canvas, land: &MaskedLand) -> Result<Option<Raster>, Cancelled> {
    let heights = &*land.channels.heights;
    let or_zeros =
        |raster: Option<&Raster>| raster.cloned().unwrap_or_else(|| Raster::filled(heights.size(), 0.0));
    let share_of =
        |shares: &[Option<Raster>], index: i64| or_zeros(shares.get(index as usize).and_then(Option::as_ref));
    Ok(Some(match mask.kind {
        MaskInput::Height => heights.clone().map(within(mask.height_range, mask.height_falloff)),
        MaskInput::Slope => land.slopes(canvas).clone().map(within(mask.slope_range, mask.slope_falloff)),
        MaskInput::Noise => {
            let seed = derive_seed(land.terrain_seed, "masks") ^ mix(mask.noise_seed as u64);
            noise_patches(&Canvas { seed, ..*canvas }, mask.noise_frequency, mask.noise_coverage)?
        }
        MaskInput::Image => {
            return mask.image.data.as_ref().map(|picture| canvas.picture(picture)).transpose();
        }
        MaskInput::Flow => {
            // Flow spans many powers of ten, so it fades by a factor.
            let doublings = |flow: f32| log2(flow.clamp(1e-12, 1e30));
            let share = within(mask.flow_range.map(doublings), log2(mask.flow_falloff));
            or_zeros(land.channels.get(Channel::Flow)).map(|flow| share(doublings(flow)))
        }
        MaskInput::Curvature => curvatures(canvas, heights, mask.curvature_radius)?
            .map(within(mask.curvature_range, mask.curvature_falloff)),
        MaskInput::Shape => return Ok(None),
        MaskInput::Sediment => or_zeros(land.channels.get(Channel::Sediment))
            .map(within(mask.sediment_range, mask.sediment_falloff)),
        MaskInput::Water => {
            let share = within(mask.water_range, mask.water_falloff);
            let near = |depths: &Raster| {
                depths.clone().map(|depth| if depth > -DRY_HEIGHT { share(-depth) } else { 0.0 })
            };
            land.channels.get(Channel::Water).map_or_else(|| or_zeros(None), near)
        }
        MaskInput::Biome => share_of(&land.biomes, mask.biome),
        MaskInput::Surface => share_of(&land.surfaces, mask.surface),
    }))
}
