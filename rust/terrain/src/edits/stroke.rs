//! Applies a brush to the edits of some land.

use std::sync::Arc;

use glam::{I64Vec2, USizeVec2};
use karst_base::{Progress, SettingError};

use super::brush::{Brush, BrushTool};
use super::tile::{AREA, EditTile, SIDE, first_cell, key_of};
use super::{Edits, erosion};
use crate::layers::MAX_HEIGHT;
use crate::math::lerp;
use crate::noise::Window;
use crate::raster::Workers;
use crate::{Landscape, Raster};

/// Smoothing averages over this share of the brush's radius, and at most this many cells.
const SMOOTHING_SHARE: f32 = 0.2;
const MAX_SMOOTHING_CELLS: f32 = 8.0;

/// The ground around a brush, and the heights that its tool brings that to.
struct Aim {
    window: Window,
    ground: Raster,
    wanted: Raster,
}

impl Landscape {
    /// Returns its edits with one more dab of a brush.
    pub fn brushed(&self, brush: &Brush) -> Result<Edits, SettingError> {
        let cell_size = self.cell_size();
        brush.check(cell_size)?;
        let [low, high] = brush.bounds(cell_size);
        let [first, last] = self.limits();
        if low.cmpgt(last).any() || high.cmplt(first).any() {
            return Err(SettingError("the position is off the terrain".into()));
        }
        // The vertices just beyond the rim shape its normals.
        let low = low.floor().max(first - 1.0).as_i64vec2();
        let high = high.ceil().min(last + 1.0).as_i64vec2();
        let aim = self.aim(brush, Window { first: low, size: (high - low + 1).as_usizevec2() });
        let origin = self.extent().origin;
        let mut edits = self.edits().clone();
        let mut tiles = Vec::new();
        let mut reaches_a_cell = false;
        let [from, to] = [low, high].map(|cell| key_of(cell + origin));
        for key in (from[0]..=to[0]).flat_map(|row| (from[1]..=to[1]).map(move |column| [row, column])) {
            let mut tile = edits.tile(key).cloned().unwrap_or_default();
            let corner = first_cell(key) - origin;
            let part = [low.max(corner), high.min(corner + SIDE - 1)];
            reaches_a_cell |= brush_tile(&mut tile, corner, part, brush, aim.as_ref(), cell_size);
            tiles.push((key, Arc::new(tile)));
        }
        if !reaches_a_cell && brush.radius < cell_size {
            return Err(SettingError(format!(
                "a radius of {} falls between cells of {cell_size}",
                brush.radius
            )));
        }
        edits.commit(tiles, cell_size, Some([low, high].map(|cell| (cell + origin).as_dvec2())))?;
        Ok(edits)
    }

    /// Returns `None` for a tool that does not read the ground.
    fn aim(&self, brush: &Brush, window: Window) -> Option<Aim> {
        const CANNOT_FAIL: &str = "nothing can cancel it";
        let progress = Progress::default();
        let workers = Workers { threads: 1, progress: &progress };
        let blur = (brush.radius / self.cell_size() * SMOOTHING_SHARE).clamp(1.0, MAX_SMOOTHING_CELLS);
        let window = match brush.tool {
            BrushTool::Smooth => window.grown(blur as usize + 1),
            BrushTool::Flatten(_) | BrushTool::Ramp { .. } | BrushTool::Erode => window,
            _ => return None,
        };
        let ground = self.heights(0, window.first, window.size, &progress).expect(CANNOT_FAIL);
        let wanted = match brush.tool {
            BrushTool::Flatten(height) => Raster::filled(window.size, height),
            BrushTool::Ramp { heights: [from, to], .. } => {
                let cell = |x, z| (window.first + USizeVec2::new(x, z).as_i64vec2()).as_dvec2();
                let height = |x, z| lerp(from, to, brush.share_along(cell(x, z)) as f32);
                workers.cells(window.size, height).expect(CANNOT_FAIL)
            }
            BrushTool::Erode => erosion::eroded(&ground, self.cell_size()),
            _ => ground.blurred(blur, workers).expect(CANNOT_FAIL),
        };
        Some(Aim { window, ground, wanted })
    }
}

/// Changes the cells of `part`, in a tile that begins at `corner`. Returns whether the brush reaches any.
fn brush_tile(
    tile: &mut EditTile,
    corner: I64Vec2,
    [low, high]: [I64Vec2; 2],
    brush: &Brush,
    aim: Option<&Aim>,
    cell_size: f32,
) -> bool {
    let mut rises = tile.heights.take().unwrap_or_else(|| Box::new([0.0; AREA]));
    let mut paint_shares = [0.0; AREA];
    let mut reaches_a_cell = false;
    for cell in (low.y..=high.y).flat_map(|z| (low.x..=high.x).map(move |x| I64Vec2::new(x, z))) {
        let within = (cell - corner).as_usizevec2();
        if matches!(brush.tool, BrushTool::CutHole | BrushTool::FillHole | BrushTool::Erase)
            && brush.weight(cell.as_dvec2() + 0.5, cell_size) >= 0.5
        {
            let row = &mut tile.holes[within.y];
            *row =
                if brush.tool == BrushTool::CutHole { *row | 1 << within.x } else { *row & !(1 << within.x) };
            reaches_a_cell = true;
        }
        let weight = brush.weight(cell.as_dvec2(), cell_size);
        if weight == 0.0 || matches!(brush.tool, BrushTool::CutHole | BrushTool::FillHole) {
            continue;
        }
        reaches_a_cell = true;
        let index = within.y * SIDE as usize + within.x;
        paint_shares[index] = weight * brush.strength;
        if matches!(brush.tool, BrushTool::Paint(..)) {
            continue;
        }
        let rise = &mut rises[index];
        let whole_change = match aim {
            Some(Aim { window, ground, wanted }) => {
                let at = (cell - window.first).as_usizevec2();
                wanted.at(at.x, at.y) - ground.at(at.x, at.y)
            }
            None if brush.tool == BrushTool::Erase => -*rise,
            None => 1.0,
        };
        *rise = (*rise + whole_change * weight * brush.strength).clamp(-MAX_HEIGHT, MAX_HEIGHT);
    }
    match brush.tool {
        BrushTool::Paint(kind, index) => tile.paint[kind as usize].cover(index, &paint_shares),
        BrushTool::Erase => tile.paint.iter_mut().for_each(|paint| paint.cover(None, &paint_shares)),
        _ => {}
    }
    tile.heights = rises.iter().any(|&rise| rise != 0.0).then_some(rises);
    reaches_a_cell
}
