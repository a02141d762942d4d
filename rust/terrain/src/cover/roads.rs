//! Lays the roads' surfaces over those of the rules.

use glam::I64Vec2;

use super::shares::Shares;
use crate::canvas::Canvas;
use crate::math::smoothstep;
use crate::{Landscape, Raster};

/// The ground under a bridge is paved where the deck is less than this many metres above it, or grass would grow through.
const LOW_DECK: f32 = 1.0;

/// Returns how much of each cell is road, unless no road comes near.
pub(super) fn pave(
    land: &Landscape,
    canvas: &Canvas,
    heights: &Raster,
    shares: &mut Shares,
) -> Option<Raster> {
    let size = canvas.size();
    let cell_at = |index: usize| {
        (canvas.window.first + I64Vec2::new((index % size.x) as i64, (index / size.x) as i64)).as_dvec2()
            * canvas.stride
    };
    let count = size.element_product();
    let mut paved = None;
    for road in land.overlay().geography.roads_within([cell_at(0), cell_at(count - 1)]) {
        let verge = road.settings.verge_width.max(0.5 * canvas.cell_size);
        // On coarse land it is widened to a cell, or it would fall apart into dots.
        let widening = (0.6 * canvas.cell_size - 0.5 * road.settings.width).max(0.0);
        let share_at = |index: usize| {
            let point = road
                .nearest_to(cell_at(index))
                .filter(|point| !point.is_bridge || point.height - heights.values[index] < LOW_DECK);
            point.map_or(0.0, |point| smoothstep(verge, -0.5 * verge, point.to_edge - widening))
        };
        let own = Raster::new(size, (0..count).map(share_at).collect());
        let chosen = usize::try_from(road.settings.surface).ok().filter(|&index| index < shares.len());
        let surface = chosen.unwrap_or(land.cover.road_surface);
        for (index, slot) in shares.iter_mut().enumerate() {
            let laid = f32::from(index == surface);
            let before = slot.take().or_else(|| (index == surface).then(|| Raster::filled(size, 0.0)));
            *slot = before.map(|before| before.zip(&own, |before, share| before + (laid - before) * share));
        }
        paved = Some(paved.map_or(own.clone(), |paved: Raster| paved.zip(&own, f32::max)));
    }
    paved
}
