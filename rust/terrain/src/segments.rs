//! Finds the pieces of a river or a road that are near a cell.

use glam::{IVec2, Vec2};
use rustc_hash::FxHashMap;

/// Items are listed in squares of this many cells.
const SQUARE_CELLS: f32 = 8.0;

/// Positions are in cells.
#[derive(Default)]
pub(crate) struct NearIndex(FxHashMap<IVec2, Vec<u32>>);

fn square_of(place: Vec2) -> IVec2 {
    (place / SQUARE_CELLS).floor().as_ivec2()
}

impl NearIndex {
    /// Lists an item for all places within `reach` of a segment. Items must come in rising order.
    pub fn insert(&mut self, item: usize, ends: [Vec2; 2], reach: f32) {
        let low = square_of(ends[0].min(ends[1]) - reach);
        let high = square_of(ends[0].max(ends[1]) + reach);
        for square in (low.y..=high.y).flat_map(|z| (low.x..=high.x).map(move |x| IVec2::new(x, z))) {
            if nearest_on(ends, (square.as_vec2() + 0.5) * SQUARE_CELLS).1 <= reach + 0.71 * SQUARE_CELLS {
                let items = self.0.entry(square).or_default();
                if items.last() != Some(&(item as u32)) {
                    items.push(item as u32);
                }
            }
        }
    }

    pub fn near(&self, place: Vec2) -> impl Iterator<Item = usize> {
        self.0.get(&square_of(place)).into_iter().flatten().map(|&item| item as usize)
    }
}

/// Returns the share of the way along a segment at which it is nearest to a place, and that distance.
#[inline(always)]
pub(crate) fn nearest_on([start, end]: [Vec2; 2], place: Vec2) -> (f32, f32) {
    let along = end - start;
    let share = ((place - start).dot(along) / along.length_squared().max(1e-12)).clamp(0.0, 1.0);
    (share, place.distance(start + along * share))
}

/// The weight of a segment in a mean over all that are near. The nearest has almost all of it, and it falls to 0 as
/// `outward` goes from 0 to 1, so that the mean has no steps.
#[inline(always)]
pub(crate) fn weight_at(distance: f32, outward: f32) -> f32 {
    let spread = distance * distance + 0.1;
    let left = 1.0 - outward.max(0.0);
    left * left / (spread * spread * spread) + 1e-30
}

/// Steepens a bank without bound as `outward` nears 1, so that it always meets the ground within its reach.
#[inline(always)]
pub(crate) fn steepened(rise: f32, outward: f32) -> f32 {
    let square = outward.max(0.0) * outward.max(0.0);
    rise / (1.0 - square * square).max(1e-6)
}
