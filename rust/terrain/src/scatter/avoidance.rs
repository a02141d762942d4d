//! Keeps a scatter clear of others.
//!
//! The others are placed again from their settings, and not looked up, so the result does not depend on what is in view.

use glam::{DVec2, I64Vec2};
use karst_base::{Cancelled, Progress, SettingError, check_range};
use rustc_hash::FxHashMap;

use super::ScatterSettings;
use crate::change::{CellRect, ChangedArea};
use crate::{Landscape, masks};

/// One that is avoided by way of two others counts twice, since it is placed twice.
pub const MAX_AVOIDED_SCATTERS: usize = 16;
/// Each tile places the others this far around itself at most, in cells and in multiples of their spacing.
const MAX_REACH_CELLS: f64 = 128.0;
const MAX_REACH_SPACINGS: f64 = 32.0;
const MAX_AVOIDED_PLACES: u64 = 4_000_000;

/// The places to keep clear of, by squares as wide as the distance to keep.
pub(super) struct Obstacles {
    squares: FxHashMap<I64Vec2, Vec<DVec2>>,
    distance: f64,
}

impl Obstacles {
    fn square_of(&self, cell: DVec2) -> I64Vec2 {
        (cell / self.distance.max(1.0)).floor().as_i64vec2()
    }

    pub fn are_near(&self, cell: DVec2) -> bool {
        let around = (0..9).map(|index| self.square_of(cell) + I64Vec2::new(index % 3, index / 3) - 1);
        let mut others = around.filter_map(|square| self.squares.get(&square)).flatten();
        !self.squares.is_empty() && others.any(|other| other.distance(cell) < self.distance)
    }
}

impl ScatterSettings {
    fn avoid_cells(&self, land: &Landscape) -> f64 {
        f64::from(self.avoid_distance) / f64::from(land.cell_size())
    }

    /// Lists each scatter that is placed for this one's sake, with how many cells around a tile that is.
    fn all_avoided(&self, land: &Landscape) -> Vec<(&Self, f64)> {
        let with_its_own = |other| std::iter::once((other, 0.0)).chain(Self::all_avoided(other, land));
        let all = self.avoided.iter().flat_map(with_its_own);
        all.map(|(other, reach)| (other, reach + self.avoid_cells(land))).collect()
    }

    /// The spacing of the densest scatter that placing this one involves.
    pub fn smallest_spacing(&self) -> f32 {
        self.avoided.iter().map(Self::smallest_spacing).fold(self.spacing, f32::min)
    }

    /// `area` is the number of cells that may be in view.
    pub(super) fn check_avoided(&self, land: &Landscape, area: f64) -> Result<(), SettingError> {
        for (other, reach) in self.all_avoided(land) {
            let spacing = f64::from(other.spacing / land.cell_size());
            let most = MAX_REACH_CELLS.min(MAX_REACH_SPACINGS * spacing) * f64::from(land.cell_size());
            let name = "avoid_distance, with those of the scatters between,";
            check_range(name, (reach * f64::from(land.cell_size())) as f32, 0.0..=most as f32)?;
            let count = (area / (2.0 * spacing * spacing)) as u64;
            check_range("the number of an avoided scatter's places in view", count, 0..=MAX_AVOIDED_PLACES)
                .map_err(|cause| SettingError(format!("{cause}; let the denser scatter avoid the sparser")))?;
        }
        Ok(())
    }

    /// Finds what stands near a rectangle. Edits of single things do not count, so that felling a tree grows no rock.
    pub(super) fn obstacles(
        &self,
        land: &Landscape,
        level: u32,
        [low, high]: CellRect,
        progress: &Progress,
    ) -> Result<Obstacles, Cancelled> {
        let mut obstacles = Obstacles { squares: FxHashMap::default(), distance: self.avoid_cells(land) };
        let [first, last] = land.limits();
        let around = [(low - obstacles.distance).max(first), (high + obstacles.distance).min(last)];
        for other in self.avoided.iter().filter(|_| self.avoid_distance > 0.0) {
            for instance in other.place_all(land, level, around, around[0], false, progress)? {
                let square = obstacles.square_of(instance.cell);
                obstacles.squares.entry(square).or_default().push(instance.cell);
            }
        }
        Ok(obstacles)
    }

    /// Grows a change of the land to all places whose rules read it.
    pub fn affected_by(&self, land: &Landscape, change: &ChangedArea) -> ChangedArea {
        let all = || self.all_avoided(land).into_iter().chain([(self, 0.0)]);
        let reach = all().map(|(_, reach)| reach).fold(0.0, f64::max);
        let mut area = change.clone();
        area.rings += all().map(|(settings, _)| masks::rings(&settings.masks)).max().unwrap_or(0) as u32;
        area.rectangles.iter_mut().for_each(|[low, high]| [*low, *high] = [*low - reach, *high + reach]);
        area
    }
}
