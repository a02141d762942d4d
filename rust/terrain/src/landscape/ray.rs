//! Finds where a ray first meets the ground, without colliders.

use glam::{DVec2, DVec3, USizeVec2, Vec3Swizzles};
use karst_base::Progress;

use super::Landscape;
use crate::SurfacePoint;
use crate::chunks::MAX_LEVELS;

/// Endless land is read in full detail for this many cells along the ray, and ever more coarsely beyond.
const FULL_DETAIL_CELLS: f64 = 256.0;
/// A step is this share of the height above the ground, but at least half a cell and this share of the way so far.
const CLEARANCE_SHARE: f64 = 0.3;
const DISTANCE_SHARE: f64 = 0.002;

impl Landscape {
    /// Returns how far along the unit vector `direction` a ray comes down through the ground. All is in the land's own
    /// metres. Holes count as ground, and no erosion is worked out for it.
    pub fn cast_ray(&self, from: DVec3, direction: DVec3, length: f64) -> Option<f64> {
        let cell_size = f64::from(self.cell_size());
        let [first, last] = self.limits();
        // Off the land, the error is the distance to it.
        let clearance = |along: f64| {
            let point = from + direction * along;
            let cell = self.cell_at(point.xz());
            let outside = cell.distance(cell.clamp(first, last)) * cell_size;
            let coarseness = if self.is_bounded() {
                0.0
            } else {
                along * direction.xz().length() / cell_size / FULL_DETAIL_CELLS
            };
            let height = (outside == 0.0)
                .then(|| self.height_at_hand(cell, ((2.0 * coarseness) as u64).max(1).ilog2()));
            height.flatten().map(|height| point.y - height).ok_or(outside)
        };
        let mut along = 0.0;
        let mut above = None;
        loop {
            let here = clearance(along);
            if let (Some(mut above), Ok(..=0.0)) = (above, here) {
                for _ in 0..24 {
                    let middle = f64::midpoint(above, along);
                    if clearance(middle).is_ok_and(|height| height <= 0.0) {
                        along = middle
                    } else {
                        above = middle
                    }
                }
                return Some(along);
            }
            if along >= length {
                return None;
            }
            above = here.is_ok_and(|height| height > 0.0).then_some(along);
            let free = here.map_or_else(|outside| outside, |height| height.abs() * CLEARANCE_SHARE);
            along = (along + free.max(cell_size / 2.0).max(along * DISTANCE_SHARE)).min(length);
        }
    }

    /// Land that is slow to compute gives the finest level from `level` on that is cached.
    fn height_at_hand(&self, cell: DVec2, level: u32) -> Option<f64> {
        (level..MAX_LEVELS as u32).find_map(|level| {
            let place = cell / f64::from(1 << level);
            let first = place.floor().as_i64vec2();
            let quad = if self.is_slow_to_compute() {
                self.cached_heights(level, first, USizeVec2::splat(2))?
            } else {
                self.heights(level, first, USizeVec2::splat(2), &Progress::default()).ok()?
            };
            Some(
                SurfacePoint::on_quad(quad.quad(USizeVec2::ZERO), place - place.floor(), DVec2::ZERO, 1.0)
                    .position
                    .y,
            )
        })
    }
}
