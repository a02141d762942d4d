//! Things scattered over the land. Where each stands is a pure function of the settings and the place.

mod avoidance;
mod batch;
mod editing;
mod masking;
pub(crate) mod points;

use glam::{Affine3A, DVec2, I64Vec2, Mat3, Vec3};
use karst_base::{Cancelled, Progress, SettingError, check_range, derive_seed, mix};

pub use self::avoidance::MAX_AVOIDED_SCATTERS;
pub use self::batch::MeshBatch;
use self::points::{Points, hash_of, unit};
use crate::channels::{Channel, Selection};
use crate::chunks::TileLayout;
use crate::fields::{Fields, Source, choices, settings};
use crate::layers::MAX_HEIGHT;
use crate::masks::{Mask, within};
use crate::math::{atan_degrees, lerp};
use crate::noise::Window;
use crate::raster::Workers;
use crate::{Heightfield, Landscape, Raster, rect_around};

/// The land is read in squares of this many cells.
const BLOCK: f64 = 192.0;
/// Within this many cells of a viewer, endless land is read in full detail.
const FULL_DETAIL: f64 = 100.0;
/// Scenes need endless land in full detail, so their view is limited.
const MAX_VIEW_CELLS: f64 = 4096.0;

choices!(ScatterMask: None, Noise, Image);

settings! {
    /// These are named as the node's properties are.
    ScatterSettings {
        seed: i64 = 0;
        spacing: f32 = 7.0, 0.01..=100_000.0;
        density: f32 = 1.0, 0.0..=1.0;
        view_distance: f32 = 600.0, 0.01..=1e6;
        impostor_distance: f32 = 0.0, 0.0..=1e6;
        height_range: [f32; 2] = [-10_000.0, 10_000.0], -MAX_HEIGHT..=MAX_HEIGHT;
        height_falloff: f32 = 10.0, 0.0..=MAX_HEIGHT;
        slope_range: [f32; 2] = [0.0, 32.0], 0.0..=90.0;
        flow_range: [f32; 2] = [0.0, 20_000.0], 0.0..=f32::INFINITY;
        avoids_flattened: bool = true;
        avoids_water: bool = true;
        mask: ScatterMask = ScatterMask::Noise;
        mask_frequency: f32 = 0.008, 0.0..=1000.0;
        mask_coverage: f32 = 0.5, 0.0..=1.0;
        mask_image: Source<Raster> = Source::default();
        mask_invert: bool = false;
        masks: Vec<Mask> = Vec::new();
        avoid_distance: f32 = 3.0, 0.0..=1e6;
        scale_range: [f32; 2] = [0.8, 1.25], 0.001..=1000.0;
        random_rotation: bool = true;
        ground_alignment: f32 = 0.0, 0.0..=1.0;
        sink: f32 = 0.15, -10_000.0..=10_000.0;
    }
    resolved { edit_key: u64, avoided: Vec<ScatterSettings> }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ScatterInstance {
    /// Its origin is in metres from the middle of the rectangle that was asked for.
    pub transform: Affine3A,
    /// This is random, and the same on every visit.
    pub id: u64,
    /// The land's cell under its foot.
    pub cell: DVec2,
}

impl ScatterInstance {
    /// Says which of so many kinds the thing with an id is.
    pub fn kind_of(id: u64, kind_count: usize) -> usize {
        (id >> 32) as usize % kind_count
    }

    /// Its place is taken if `density` is above this.
    pub(crate) fn density_draw(&self) -> f32 {
        unit(self.id, 0)
    }
}

impl ScatterSettings {
    /// `most` is how many may be in view. Unless `is_batched`, all tiles are small.
    pub fn layout(&self, land: &Landscape, most: u64, is_batched: bool) -> Result<TileLayout, SettingError> {
        self.check_ranges()?;
        let [spacing, view] =
            [self.spacing, self.view_distance].map(|metres| f64::from(metres / land.cell_size()));
        let limits = land.limits();
        let with_hint = |cause| SettingError(format!("{cause}; lower view_distance"));
        if !land.is_bounded() && !is_batched {
            check_range("view_distance / cell_size", view.round(), 0.0..=MAX_VIEW_CELLS)
                .map_err(with_hint)?;
        }
        // Tiles reach beyond the view, and about half of the squares get a point.
        let area = (limits[1] - limits[0]).min(DVec2::splat(2.5 * view)).element_product();
        self.check_avoided(land, area)?;
        let count = area / (2.0 * spacing * spacing);
        check_range("the number of places in view", count as u64, 0..=most)
            .map_err(|cause| SettingError(format!("{}, or raise spacing", with_hint(cause))))?;
        let side = if is_batched { (6.0 * spacing).max(view / 64.0) } else { spacing.max(view / 24.0) };
        let layout = TileLayout { side, reach: 1.5 * side, top: 0, view, limits };
        Ok(if is_batched { layout.stacked_to(view / (2.0 * layout.reach)) } else { layout })
    }

    /// The level of the land that tiles of a level stand on. It is about that of the chunks that are drawn there.
    pub fn land_level(land: &Landscape, layout: &TileLayout, level: u32) -> u32 {
        let nearest = if level == 0 || land.is_bounded() { 0.0 } else { layout.reach_of(level - 1) };
        ((2.0 * nearest / FULL_DETAIL) as u64).max(1).ilog2()
    }

    /// Places the instances from the cell `low` up to, but not at, the cell `high`. On a level above 0, whose land is quicker to
    /// work out, they have the same places, but a few that are near the limit of a rule come or go.
    pub fn place(
        &self,
        land: &Landscape,
        level: u32,
        corners: [DVec2; 2],
        progress: &Progress,
    ) -> Result<Vec<ScatterInstance>, Cancelled> {
        self.place_around(land, level, corners, (corners[0] + corners[1]) / 2.0, progress)
    }

    /// Like [`Self::place`], but positions are measured from the cell `middle`. A part of a rectangle can so get the
    /// same bits as the whole.
    pub fn place_around(
        &self,
        land: &Landscape,
        level: u32,
        corners: [DVec2; 2],
        middle: DVec2,
        progress: &Progress,
    ) -> Result<Vec<ScatterInstance>, Cancelled> {
        self.place_all(land, level, corners, middle, true, progress)
    }

    /// Without `is_edited`, nothing has been added or removed by hand.
    fn place_all(
        &self,
        land: &Landscape,
        level: u32,
        [low, high]: [DVec2; 2],
        middle: DVec2,
        is_edited: bool,
        progress: &Progress,
    ) -> Result<Vec<ScatterInstance>, Cancelled> {
        let side = BLOCK * f64::from(1 << level);
        let mut all = Vec::new();
        let blocks = ((high - low) / side).ceil().as_uvec2();
        for block in (0..blocks.y).flat_map(|z| (0..blocks.x).map(move |x| DVec2::new(x.into(), z.into()))) {
            let corners = [0.0, 1.0].map(|end| (low + (block + end) * side).min(high));
            let workers = Workers { threads: 1, progress };
            all.extend(self.place_in_block(land, level, corners, middle, is_edited, workers)?);
        }
        Ok(all)
    }

    /// Lists the cell and the hash of each point that `density` leaves.
    fn candidates(&self, land: &Landscape, [low, high]: [DVec2; 2]) -> Vec<(DVec2, u64)> {
        let seed = self.seed_on(land);
        let origin = land.extent().origin.as_dvec2();
        let side = f64::from(self.spacing) / f64::from(land.cell_size());
        let [first, last] = [low, high].map(|cell| ((cell + origin) / side).floor().as_i64vec2());
        let points = Points::between(seed, first, last);
        let candidate = |square: I64Vec2| {
            let cell = (square.as_dvec2() + points.spot(square)?.as_dvec2()) * side - origin;
            (cell.cmpge(low).all() && cell.cmplt(high).all()).then(|| (cell, mix(hash_of(seed, square))))
        };
        let squares = (first.y..=last.y).flat_map(|z| (first.x..=last.x).map(move |x| I64Vec2::new(x, z)));
        squares.filter_map(candidate).filter(|&(_, hash)| unit(hash, 0) < self.density).collect()
    }

    fn seed_on(&self, land: &Landscape) -> u64 {
        derive_seed(land.recipe.base.seed, "scatter") ^ mix(self.seed as u64)
    }

    fn place_in_block(
        &self,
        land: &Landscape,
        level: u32,
        corners: [DVec2; 2],
        middle: DVec2,
        is_edited: bool,
        workers: Workers,
    ) -> Result<Vec<ScatterInstance>, Cancelled> {
        let (candidates, added) = if is_edited {
            self.edited_candidates(land, corners)
        } else {
            (self.candidates(land, corners), Default::default())
        };
        let cell_size = f64::from(land.cell_size());
        let [low, high] = rect_around(candidates.iter().map(|(cell, _)| *cell));
        let stride = f64::from(1 << level);
        let Some((first, size)) =
            land.vertices_between((low / stride).floor(), (high / stride).floor() + 1.0)
        else {
            return Ok(Vec::new());
        };
        let padded = Window { first, size }.grown(1);
        let uncounted = Workers { progress: &workers.progress.uncounted(), ..workers };
        let channels = land.sampler.sample(
            level,
            padded,
            Selection::Only(&[Channel::Flow, Channel::Water]),
            uncounted,
        )?;
        let mask = self.single_mask(land, level, padded, &channels.heights, workers)?;
        let listed_masks = land.masks_on(&self.masks, level, padded, uncounted)?;
        let obstacles = self.obstacles(land, level, [low, high], workers.progress)?;
        let ground = Heightfield::from_padded(channels.heights.clone(), land.cell_size() * stride as f32);
        let from_centre = |cell: DVec2| (cell - land.centre()) * cell_size;
        let near = [low, high].map(|cell| from_centre(cell).as_vec2());
        let clearings = land.clearings.iter().filter(|_| self.avoids_flattened);
        let clearings: Vec<_> = clearings.map(|layer| layer.covers(near)).collect();
        let origin = land.origin().as_dvec2();
        let is_on_pad = land.pads_within([low + origin, high + origin]);
        let by_height = within(self.height_range, self.height_falloff);
        let is_between = |[a, b]: [f32; 2], value: f32| (a.min(b)..=a.max(b)).contains(&value);
        let mut all = Vec::new();
        for (cell, hash) in candidates {
            let spot = ground.on_quad(cell / stride - first.as_dvec2());
            let nearest = (cell / stride + 0.5).floor().as_i64vec2() - padded.first;
            let at = |map: &Raster| map.at(nearest.x as usize, nearest.y as usize);
            let height = spot.position.y as f32;
            let normal = spot.normal;
            let is_fit = unit(hash, 1)
                < by_height(height) * mask.as_ref().map_or(1.0, at) * listed_masks.share_at(cell)
                && !obstacles.are_near(cell)
                && is_between(self.slope_range, atan_degrees(normal.with_y(0.0).length() / normal.y))
                && is_between(self.flow_range, channels.get(Channel::Flow).map_or(0.0, at))
                && !clearings.iter().any(|covers| covers(from_centre(cell).as_vec2()))
                && !(self.avoids_flattened
                    && (is_on_pad(cell + origin) || land.overlay().geography.is_cleared(cell + origin)))
                && !(self.avoids_water
                    && channels.get(Channel::Water).is_some_and(|depths| {
                        is_near_water(depths, cell / stride - padded.first.as_dvec2())
                    }))
                && !land.is_near_mouth(cell, height);
            if is_fit || added.contains(&hash) {
                let level = ((cell - middle) * cell_size).as_vec2();
                all.push(self.instance(hash, cell, Vec3::new(level.x, height, level.y), normal));
            }
        }
        workers.progress.check().map(|()| all)
    }

    fn instance(&self, hash: u64, cell: DVec2, position: Vec3, normal: Vec3) -> ScatterInstance {
        let scale = lerp(self.scale_range[0], self.scale_range[1], unit(hash, 2));
        let up = Vec3::Y.lerp(normal, self.ground_alignment).normalize();
        let (sin, cos) = crate::plants::sin_cos_degrees(if self.random_rotation {
            f64::from(unit(hash, 3)) * 360.0
        } else {
            0.0
        });
        let back = Vec3::new(cos, 0.0, sin).cross(up).normalize();
        let basis = Mat3::from_cols(up.cross(back), up, back) * scale;
        ScatterInstance {
            transform: Affine3A::from_mat3_translation(basis, position - up * self.sink * scale),
            id: hash,
            cell,
        }
    }
}

/// Whether any corner of the quad around a place is under water.
fn is_near_water(depths: &Raster, place: DVec2) -> bool {
    depths.quad(place.as_usizevec2().min(depths.size() - 2)).iter().any(|&depth| depth > 0.0)
}
