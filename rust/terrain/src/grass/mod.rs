//! Tufts of grass on the land. Where each stands is a pure function of the settings and the place.
//!
//! A tile of each level holds the same number of tufts, which are a quarter of those of the level below. The shader
//! shrinks each of the others away before the tile that lacks it takes over, so that nothing is seen to change.

mod batch;
mod benders;
mod blades;
mod ground;
mod lattice;
mod tufts;

use glam::DVec2;
use karst_base::{Cancelled, Progress, SettingError, check_range, derive_seed, mix};

pub use self::batch::{TuftBatch, TuftRanges};
pub use self::benders::{Bender, MAX_BENDERS};
pub use self::blades::{BladeMesh, DETAIL_LEVELS};
use self::ground::Ground;
pub use self::tufts::Tuft;
use crate::chunks::{Tile, TileLayout};
use crate::fields::{Fields, settings};
use crate::masks::{self, Mask};
use crate::{CellRect, Landscape};

/// The shader has room for no more.
pub const MAX_GRASS_LEVELS: usize = 8;
/// A level reaches this many of its own tiles far.
const REACH: f64 = 1.5;
/// Level 0 reaches at least this many times the distance between tufts, so that sparse plants are not thinned out.
const LEAST_REACH: f64 = 24.0;
/// The main thread uploads a tile in one step.
const MAX_TUFTS_IN_TILE: u64 = 16_384;
/// A tile that is wider than this many cells reads coarser land.
const MAX_TILE_CELLS: f64 = 128.0;

/// The size of a designer's mesh, from its origin.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PlantSize {
    pub radius: f32,
    pub height: f32,
}

settings! {
    /// These are named as the node's properties are.
    GrassSettings {
        seed: i64 = 0;
        density: f32 = 14.0, 0.0001..=1000.0;
        height: f32 = 0.45, 0.001..=100.0;
        flower_share: f32 = 0.25, 0.0..=1.0;
        view_distance: f32 = 80.0, 0.1..=2000.0;
        detail_distance: f32 = 5.0, 0.1..=2000.0;
        needs_grassy_surface: bool = true;
        avoids_water: bool = true;
        masks: Vec<Mask> = Vec::new();
    }
    resolved { plant: Option<PlantSize> }
}

impl GrassSettings {
    pub fn layout(&self, land: &Landscape) -> Result<TileLayout, SettingError> {
        self.check_ranges()?;
        masks::check(&self.masks)?;
        let view = f64::from(self.view_distance);
        let wanted = (2.0 * f64::from(self.detail_distance)).max(LEAST_REACH * self.spacing());
        let reach = wanted.clamp(view / f64::from(1 << (MAX_GRASS_LEVELS - 1)), view);
        let count = (reach / REACH / self.spacing()).powi(2);
        check_range("the number of tufts in a tile", count as u64, 0..=MAX_TUFTS_IN_TILE).map_err(
            |cause| SettingError(format!("{cause}; lower density, detail_distance or view_distance")),
        )?;
        let times = view / reach;
        let [reach, view] = [reach, view].map(|metres| metres / f64::from(land.cell_size()));
        Ok(TileLayout { side: reach / REACH, reach, top: 0, view, limits: land.limits() }.stacked_to(times))
    }

    /// The level of the land that a family's tiles stand on.
    pub fn land_level(layout: &TileLayout, family: Tile) -> u32 {
        let side = layout.side * f64::from(1 << (family.level - 1));
        ((2.0 * side / MAX_TILE_CELLS) as u64).max(1).ilog2()
    }

    /// Takes the shapes of its masks from the terrain's space to the land. `centre` is the cell under the terrain's node.
    pub fn move_shapes_to_land(&mut self, land: &Landscape, centre: DVec2) {
        masks::move_to_land(&mut self.masks, land, centre);
    }

    /// Takes over each shape of earlier settings that has not really moved, so that the two stay equal.
    pub fn keep_shapes_of(&mut self, earlier: &Self) {
        masks::keep_unmoved_shapes(&mut self.masks, &earlier.masks);
    }

    /// How many tufts stand on a square metre around a cell, close to a viewer.
    pub fn density_at(&self, land: &Landscape, cell: DVec2) -> f32 {
        let progress = Progress::default();
        let ground = Ground::read(self, land, 0, [cell; 2], &progress).ok().flatten();
        let share = |ground: Ground| {
            let is_solid =
                ground.is_whole_at(cell) && !land.is_near_mouth(cell, ground.plane_at(cell).height);
            if is_solid { ground.share_at(cell) } else { 0.0 }
        };
        self.density * ground.map_or(0.0, share)
    }

    /// Places the tufts of a family's four tiles. Positions are in metres from the middle of each tile.
    pub fn place(
        &self,
        land: &Landscape,
        layout: &TileLayout,
        family: Tile,
        progress: &Progress,
    ) -> Result<[Vec<Tuft>; 4], Cancelled> {
        // A tuft looks this far for the rim of its ground.
        let margin = f64::from(self.radius() / land.cell_size()) * f64::from(2 << layout.top);
        let [low, high] = layout.corners(family);
        let around: CellRect = [low - margin, high + margin];
        let level = Self::land_level(layout, family);
        let Some(ground) = Ground::read(self, land, level, around, progress)? else {
            return Ok(Default::default());
        };
        let tufts = family.children().map(|tile| tufts::in_tile(self, &ground, layout, tile));
        progress.check().map(|()| tufts)
    }

    /// The metres between tufts.
    fn spacing(&self) -> f64 {
        f64::from(self.density).sqrt().recip()
    }

    /// How far the roots of a tuft lie from its middle, in metres.
    fn radius(&self) -> f32 {
        match self.plant {
            Some(plant) => plant.radius * self.height / plant.height,
            None => (0.85 * self.spacing() as f32).min(0.3),
        }
    }

    fn seed_on(&self, land: &Landscape) -> u64 {
        derive_seed(land.recipe.base.seed, "grass") ^ mix(self.seed as u64)
    }
}
