//! Passes rivers from the coarser scale down to a tile of an endless world.

use glam::{I64Vec2, USizeVec2};
use karst_base::mix;

use super::flow::{NEARNESS, NEIGHBOURS};
use crate::Raster;
use crate::canvas::Canvas;
use crate::math::lerp;

/// At least this many of the tile's cells drain through a large river.
const LARGE_RIVER: f32 = 4000.0;

/// Returns the inflow of the coarser scale's rivers: cells on a ring inside the tile's rim, each with the
/// area in cells that drains to it. Water that is flowing outward leaves again at once.
pub fn inflow(coarser: &Raster, canvas: &Canvas) -> Vec<(usize, f32)> {
    const INSET: usize = 3;
    let last = coarser.size().x - 1 - INSET;
    let area = canvas.cell_size * canvas.cell_size;
    let ring = (INSET..last).flat_map(|at| [(at, INSET), (at, last), (INSET, at), (last, at)]);
    ring.map(|(x, z)| (2 * z * canvas.size().x + 2 * x, coarser.at(x, z) / area)).collect()
}

/// Returns the cells and the heights of the coarser scale's large rivers. A tile sees too little of such a
/// river to know which way it runs, and would leave it dammed where detail or scree has narrowed its gorge.
pub fn riverbeds(coarser: &Raster, flow: &Raster, canvas: &Canvas) -> Vec<(usize, f32)> {
    let min_area = LARGE_RIVER * canvas.cell_size * canvas.cell_size;
    let end = coarser.size() - 2;
    // Each scale moves the bends a little, or rivers would keep the straight lines of the coarsest grid.
    let bend = |at: USizeVec2| {
        let cell = 2 * at.as_i64vec2();
        let in_world = (cell + canvas.window.first).as_u64vec2();
        let hash = mix(mix(canvas.seed ^ in_world.x) ^ in_world.y) >> 1;
        (cell + I64Vec2::new(hash as i64, hash as i64 >> 32) % 3 - 1).as_vec2()
    };
    let height = |at: USizeVec2| coarser.at(at.x, at.y);
    let mut beds = Vec::new();
    let cells = (2..end.y).flat_map(|z| (2..end.x).map(move |x| USizeVec2::new(x, z)));
    for from in cells.filter(|at| flow.at(at.x, at.y) >= min_area) {
        let around = NEIGHBOURS
            .map(|(x, z)| USizeVec2::new(from.x.wrapping_add_signed(x), from.y.wrapping_add_signed(z)));
        let slopes = around
            .into_iter()
            .zip(NEARNESS)
            .map(|(to, nearness)| (to, (height(from) - height(to)) * nearness));
        let to = slopes.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(from, |(to, _)| to);
        beds.extend([0.0, 0.25, 0.5, 0.75].map(|share| {
            let cell = (bend(from).lerp(bend(to), share) + 0.5).as_usizevec2();
            (cell.y * canvas.size().x + cell.x, lerp(height(from), height(to), share))
        }));
    }
    beds
}
