//! The surfaces in a window of the land. What is drawn, what grows and what scripts are told all come from here.

use std::sync::Arc;

use glam::{DVec2, DVec3, Vec3Swizzles};
use karst_base::Cancelled;

use super::Cover;
use super::sampling::{Placement, around};
use super::shares::{Shares, paint_over, stack, strongest};
use crate::canvas::Canvas;
use crate::channels::Channel;
use crate::masks::{MaskField, MaskedLand};
use crate::math::smoothstep;
use crate::noise::{NoiseSettings, Window};
use crate::raster::Workers;
use crate::shading::river_size;
use crate::{Landscape, PaintKind, Raster};

/// Water shows between these sizes of a river, and plants are lusher between the next two.
const WATER_SIZES: [f32; 2] = [0.56, 0.7];
const GULLY_SIZES: [f32; 2] = [0.16, 0.42];
/// Up to this share of water, the shader only darkens the ground.
const WET_SHARE: f32 = 0.36;

pub struct SurfaceField {
    pub(super) place: Placement,
    pub(super) shares: Shares,
    pub(super) heights: Arc<Raster>,
    pub(super) dryness: Raster,
    /// How much of each cell is drawn as a river.
    pub(super) water: Option<Raster>,
    /// The depth of real water, which is negative above it.
    depths: Option<Raster>,
    /// How much of each cell is road.
    paved: Option<Raster>,
    cover: Arc<Cover>,
}

impl SurfaceField {
    /// The share that each surface has at a cell.
    pub fn shares_at(&self, cell: DVec2) -> impl Iterator<Item = f32> {
        self.place.read_all(&self.shares, cell)
    }

    pub fn strongest_at(&self, cell: DVec2) -> usize {
        strongest(self.shares_at(cell)).map_or(0, |(index, _)| index)
    }

    /// How much grass the surfaces at a cell want, from 0 to 1.
    pub fn grass_at(&self, cell: DVec2) -> f32 {
        // A border is drawn sharper than its shares are, and the grass must end where its surface does.
        let (wanted, total) =
            self.shares_at(cell).zip(&self.cover.surfaces).fold((0.0, 1e-9), |sums, (share, rule)| {
                let weight = share * share * share * share;
                (sums.0 + weight * rule.grass_density, sums.1 + weight)
            });
        let drawn_river = self.water.as_ref().filter(|_| self.depths.is_none());
        let water = drawn_river.map_or(0.0, |water| self.place.read(water, cell));
        wanted / total * (1.0 - smoothstep(0.0, 0.4, water))
    }

    /// How free a cell is of roads, and perhaps of water, from 0 to 1.
    pub fn open_ground_at(&self, cell: DVec2, avoids_water: bool) -> f32 {
        let paved = self.paved.as_ref().map_or(0.0, |paved| self.place.read(paved, cell));
        let depth = self.depths.as_ref().filter(|_| avoids_water).map(|depths| self.place.read(depths, cell));
        smoothstep(0.6, 0.1, paved) * depth.map_or(1.0, |depth| smoothstep(-0.02, -0.12, depth))
    }

    /// The surface that wants the most grass at a cell, or the strongest if none wants any.
    pub fn grassiest_at(&self, cell: DVec2) -> usize {
        let wanted = self.shares_at(cell).zip(&self.cover.surfaces);
        strongest(wanted.map(|(share, rule)| share * (rule.grass_density + 1e-3)))
            .map_or(0, |(index, _)| index)
    }

    /// From 0 for lush ground to 1 for dry.
    pub fn dryness_at(&self, cell: DVec2) -> f32 {
        self.place.read(&self.dryness, cell)
    }
}

/// Makes a noise of about ±1 whose features are `size` metres wide on fine land, and somewhat wider on coarse land.
fn mottle(land: &Landscape, canvas: &Canvas, size: f32, purpose: &str) -> Result<Raster, Cancelled> {
    let frequency = 1.0 / (size * land.cell_size().sqrt().max(land.cell_size() / 4.0));
    let recipe = NoiseSettings { amplitude: 3.6, persistence: 0.75, ..NoiseSettings::unit(frequency, 5) };
    canvas.noise(&recipe, purpose, 0)
}

/// Returns the surfaces' shares, how much of each cell is painted, and how much is road.
pub(super) fn surface_shares(
    land: &Landscape,
    canvas: &Canvas,
    masked: &MaskedLand,
) -> Result<(Shares, Option<Raster>, Option<Raster>), Cancelled> {
    let noise = mottle(land, canvas, 45.0, "surface borders")?;
    let mut claims = vec![Some(Raster::filled(canvas.size(), 1.0))];
    for (index, rule) in land.cover.surfaces.iter().enumerate().skip(1) {
        let claim = MaskField::new(&rule.masks, canvas, masked)?.map(|field| field.shares()).transpose()?;
        // The sign alternates, so that the borders of neighbours in the list do not run side by side.
        let amount = rule.border_noise * if index % 2 == 0 { 2.0 } else { -2.0 };
        let roughen =
            |share: f32, noise: f32| (share + amount * noise * share * (1.0 - share)).clamp(0.0, 1.0);
        claims.push(claim.map(|claim| claim.zip(&noise, roughen)));
    }
    let mut shares = stack(claims, |claim, uncovered| claim * uncovered);
    let paved = super::roads::pave(land, canvas, &masked.channels.heights, &mut shares);
    let painted = paint_over(&mut shares, land.edits(), PaintKind::Surface, canvas);
    Ok((shares, painted, paved))
}

/// Returns the mean slope at which the ground falls from each cell to its four neighbours. The rim gets zero.
fn bends(heights: &Raster, canvas: &Canvas) -> Result<Raster, Cancelled> {
    let last = heights.size().y - 1;
    canvas.workers.raster(heights.size(), |z, row| {
        if z > 0 && z < last {
            let around =
                heights.row(z).windows(3).zip(&heights.row(z - 1)[1..]).zip(&heights.row(z + 1)[1..]);
            for (bend, ((here, north), south)) in row[1..].iter_mut().zip(around) {
                *bend = (here[1] - 0.25 * (here[0] + here[2] + north + south)) / canvas.cell_size;
            }
        }
    })
}

/// Ground is drier higher up, on crests, away from gullies, in dry climates, and in patches.
fn dryness(
    land: &Landscape,
    canvas: &Canvas,
    masked: &MaskedLand,
    rivers: Option<&Raster>,
) -> Result<Raster, Cancelled> {
    let [low, high] = land.cover.height_range;
    let per_metre = 1.0 / (high - low).max(1e-3);
    let by_height =
        |patch: f32, height: f32| 0.75 * patch + 1.6 * (((height - low) * per_metre).clamp(0.0, 1.0) - 0.5);
    let mut sum = mottle(land, canvas, 70.0, "dryness")?.zip(&masked.channels.heights, by_height);
    let bends = bends(&masked.channels.heights, canvas)?;
    sum = sum.zip(&bends, |sum, bend| sum + (3.0 * bend).clamp(-0.6, 0.6));
    if let Some(rivers) = rivers {
        sum = sum
            .zip(rivers, |sum, river| sum + 0.15 - 0.6 * smoothstep(GULLY_SIZES[0], GULLY_SIZES[1], river));
    }
    if land.cover.biome_count() > 0 {
        let moistures = land.cover.biomes.climate.moistures(canvas, masked)?;
        sum = sum.zip(&moistures, |sum, moisture| sum + 2.0 * (0.5 - moisture));
    }
    Ok(sum.map(|sum| smoothstep(-0.8, 1.0, sum)))
}

impl Landscape {
    /// `window` is counted in the cells of its level. The field has at least one more cell on every side.
    pub(crate) fn surface_field(
        &self,
        level: u32,
        window: Window,
        workers: Workers,
    ) -> Result<SurfaceField, Cancelled> {
        let sample = self.sample_around(level, window, self.cover.rings().max(1), workers)?;
        let channels = self.cover_channels(&sample);
        let masked = self.with_biomes(&sample.canvas, &channels)?;
        let (shares, painted, paved) = surface_shares(self, &sample.canvas, &masked)?;
        let rivers = channels.get(Channel::Flow).map(|flows| flows.clone().map(river_size(self)));
        let dryness = dryness(self, &sample.canvas, &masked, rivers.as_ref())?;
        let depths = channels.get(Channel::Water).cloned();
        let water = rivers.filter(|_| self.cover.has_rivers && depths.is_none()).map(|rivers| {
            let slopes = masked.slopes(&sample.canvas);
            // Water does not stand on a cliff, and paint covers it.
            let water = rivers.zip(slopes, |size, slope| {
                smoothstep(WATER_SIZES[0], WATER_SIZES[1], size) * (1.0 - smoothstep(10.0, 35.0, slope))
            });
            [&painted, &paved]
                .into_iter()
                .flatten()
                .fold(water, |water, cover| water.zip(cover, |water, cover| water * (1.0 - cover)))
        });
        // Banks are wet. From afar, where a river is too narrow for its mesh, the ground shows its water too.
        let is_far = f32::from(level > 0);
        let wetness = |depth: f32| {
            WET_SHARE * smoothstep(-0.3, 0.0, depth)
                + is_far * (1.0 - WET_SHARE) * smoothstep(0.0, 0.5, depth)
        };
        let water = water.or_else(|| depths.clone().map(|depths| depths.map(wetness)));
        let heights = Arc::clone(&channels.heights);
        Ok(SurfaceField {
            place: sample.place,
            shares,
            heights,
            dryness,
            water,
            depths,
            paved,
            cover: Arc::clone(&self.cover),
        })
    }

    /// Returns the share that each surface has at a point, which is that of the floor if the point is in a cave.
    pub fn surface_shares_at(&self, point: DVec3) -> Vec<f32> {
        if self.is_on_cave_floor(point) {
            let floor = self.cover.cave_surfaces[1];
            return (0..self.cover.surface_count()).map(|index| f32::from(index == floor)).collect();
        }
        let cell = self.cell_at(point.xz());
        let query = |window, workers: Workers| {
            let sample = self.sample_around(0, window, self.cover.rings(), workers)?;
            let (shares, ..) =
                surface_shares(self, &sample.canvas, &self.with_biomes(&sample.canvas, &sample.channels)?)?;
            Ok(sample.place.read_all(&shares, cell).collect())
        };
        around(cell, query).unwrap_or_default()
    }

    pub fn strongest_surface_at(&self, point: DVec3) -> Option<usize> {
        strongest(self.surface_shares_at(point).into_iter()).map(|(index, _)| index)
    }
}
