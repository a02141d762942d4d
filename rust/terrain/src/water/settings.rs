//! What a designer sets on the water.

use glam::DVec2;
use karst_base::{SettingError, check_above_zero, check_range};

use crate::fields::{Fields, settings};
use crate::layers::MAX_HEIGHT;

const MAX_PLACED: usize = 256;
/// A placed lake's radius and a drawn river's length are at most this many cells.
const MAX_LAKE_CELLS: f32 = 1024.0;
const MAX_RIVER_CELLS: f64 = 20_000.0;
const MAX_WIDTH_CELLS: f32 = 128.0;

settings! {
    /// These are named as the properties of `KarstWater` are.
    WaterSettings {
        river_density: f32 = 0.5, 0.0..=1.0;
        river_width: f32 = 10.0, 0.01..=10_000.0;
        river_depth: f32 = 1.8, 0.01..=1000.0;
        lake_min_size: f32 = 20.0, 0.0..=1e9;
        lake_max_size: f32 = 500.0, 1.0..=1e9;
        sea_enabled: bool = false;
        sea_level: f32 = 0.0, -MAX_HEIGHT..=MAX_HEIGHT;
    }
    resolved { lakes: Vec<PlacedLake>, rivers: Vec<DrawnRiver> }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PlacedLake {
    /// A world cell.
    pub centre: DVec2,
    /// In metres.
    pub radius: f32,
    pub depth: f32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct DrawnRiver {
    /// World cells, from either end.
    pub points: Vec<DVec2>,
    /// In metres. It is never wider than `river_width`.
    pub width: f32,
}

impl WaterSettings {
    pub fn check(&self, cell_size: f32) -> Result<(), SettingError> {
        self.check_ranges()?;
        check_range("river_width / cell_size", self.river_width / cell_size, 0.0..=MAX_WIDTH_CELLS)?;
        check_range("the number of markers and paths", self.lakes.len() + self.rivers.len(), 0..=MAX_PLACED)?;
        for lake in &self.lakes {
            crate::geography::check_line(&[lake.centre], 0.0)?;
            check_above_zero("a lake's radius", lake.radius, MAX_LAKE_CELLS * cell_size)?;
            check_above_zero("a lake's depth", lake.depth, 10_000.0)?;
        }
        self.rivers.iter().try_for_each(|river| {
            check_above_zero("a river's width", river.width, 10_000.0)?;
            crate::geography::check_line(&river.points, MAX_RIVER_CELLS)
        })
    }

    pub fn sea(&self) -> Option<f32> {
        self.sea_enabled.then_some(self.sea_level)
    }
}
