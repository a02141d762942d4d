//! Derives land with another overlay, and finds where two lands differ.

use std::sync::{Arc, OnceLock};

use super::Landscape;
use crate::change::{CellRect, ChangedArea};
use crate::cover::Cover;
use crate::{EditKinds, Overlay};

impl Landscape {
    /// This takes no time, since the two share all that has been generated.
    pub fn with_overlay(&self, overlay: Overlay) -> Self {
        let mut land = Self { field: OnceLock::new(), ..self.clone() };
        land.sampler.overlay = overlay;
        land
    }

    pub fn with_cover(&self, cover: Cover) -> Self {
        Self { cover: Arc::new(cover), ..self.clone() }
    }

    /// Whether the two differ at most in their overlays and their covers.
    pub fn is_same_generation(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.recipe, &other.recipe)
    }

    /// Finds where the ground differs from an earlier one. `None` means that everything must be made again, which is
    /// also the answer for a new generation of the same settings.
    pub fn change_since(&self, before: &Self) -> Option<ChangedArea> {
        self.change_of(before, EditKinds::GROUND)
    }

    pub fn change_of(&self, before: &Self, kinds: EditKinds) -> Option<ChangedArea> {
        if !self.overlay().geography.has_same_water(&before.overlay().geography) {
            return None;
        }
        let mut area = ChangedArea::default();
        if !self.is_same_generation(before) {
            let cave_settings = |land: &Self| land.tunnels.as_ref().map(|tunnels| tunnels.settings);
            let is_repeated = self.recipe == before.recipe && self.overlay().is_same(before.overlay());
            let is_comparable = cave_settings(self) == cave_settings(before) && !is_repeated;
            area = self
                .recipe
                .change_since(&before.recipe)
                .filter(|_| is_comparable)?
                .shifted(self.extent().home_centre);
        }
        let [first, last] = self.limits();
        let on_land = |corners: CellRect| {
            let [low, high] = corners.map(|corner| corner - self.origin().as_dvec2());
            Some([low.max(first - 1.0), high.min(last + 1.0)]).filter(|[low, high]| low.cmple(*high).all())
        };
        area.rectangles
            .extend(self.overlay().difference(before.overlay(), kinds).into_iter().filter_map(on_land));
        if kinds.cover {
            area.rings += self.cover.rings() as u32;
            if !Arc::ptr_eq(&self.cover, &before.cover) && self.cover != before.cover {
                area.rectangles = vec![self.limits()];
            }
        }
        Some(area)
    }

    /// Returns heights that the ground within a rectangle stays between, without reading it.
    pub fn height_bounds(&self, cells: CellRect) -> (f32, f32) {
        let (low, high) = self.height_range();
        let stamps =
            self.overlay().stamps.reach_within(cells.map(|corner| corner + self.origin().as_dvec2()));
        let stamps = stamps + self.overlay().geography.deepest_change();
        // The range of endless land is only an estimate.
        let reach = self.edits().largest_rise() + stamps + if self.is_bounded() { 0.0 } else { high - low };
        if stamps > 0.0 { (low.min(0.0) - reach, high.max(0.0) + reach) } else { (low - reach, high + reach) }
    }
}
