//! What lies on top of the layers: first the stamps that come after erosion, then water and roads, and then the edits.

use std::sync::Arc;

use glam::I64Vec2;
use karst_base::Cancelled;

use crate::change::CellRect;
use crate::water::{CacheMissPolicy, WaterSample};
use crate::{EditKinds, Edits, Geography, Raster, Stamps};

/// All of its cells are world cells.
#[derive(Clone, Default)]
pub struct Overlay {
    pub stamps: Stamps,
    pub geography: Geography,
    pub edits: Edits,
}

impl Overlay {
    pub fn is_empty(&self) -> bool {
        self.stamps.is_empty() && self.geography.is_empty() && self.edits.is_empty()
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.edits.is_same_state(&other.edits)
            && self.stamps == other.stamps
            && self.geography.is_same(&other.geography)
    }

    /// Changes a grid of a level with these rising columns and rows. It is copied only if anything lies on it.
    pub(crate) fn apply(
        &self,
        level: u32,
        lines: [&[i64]; 2],
        heights: &mut Arc<Raster>,
        reading: CacheMissPolicy,
        visit: impl FnMut(usize, &WaterSample),
    ) -> Result<(), Cancelled> {
        self.stamps.apply(lines, heights);
        self.geography.apply(level, lines, heights, reading, visit)?;
        self.edits.add_heights(lines, heights);
        Ok(())
    }

    /// Returns the same height as [`Self::apply`] for one cell, if there is no geography.
    pub(crate) fn height_at(&self, cell: I64Vec2, ground: f32) -> f32 {
        let stamped = self.stamps.height_at(cell.as_dvec2(), ground);
        self.edits.rise_at(cell).map_or(stamped, |rise| stamped + rise)
    }

    pub(crate) fn difference(&self, before: &Self, kinds: EditKinds) -> Vec<CellRect> {
        [
            self.stamps.difference(&before.stamps),
            self.geography.road_difference(&before.geography),
            self.edits.difference(&before.edits, kinds),
        ]
        .concat()
    }
}
