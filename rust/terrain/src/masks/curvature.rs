//! How far the ground stands out from the ground around it.

use glam::Vec2;
use karst_base::Cancelled;

use crate::Raster;
use crate::canvas::Canvas;
use crate::math::atan_degrees;

/// Half of a circle in steps of 22.5°. Each direction is read together with its opposite.
const DIRECTIONS: [[f32; 2]; 8] = [
    [1.0, 0.0],
    [0.924, 0.383],
    [0.71, 0.71],
    [0.383, 0.924],
    [0.0, 1.0],
    [-0.383, 0.924],
    [-0.71, 0.71],
    [-0.924, 0.383],
];

/// Returns the mean angle in degrees at which the ground falls away from each cell, to a circle of `radius` cells of
/// the finest level. It is positive on ridges, negative in hollows, and zero on any even slope.
pub fn curvatures(canvas: &Canvas, heights: &Raster, radius: i64) -> Result<Raster, Cancelled> {
    let radius = (radius as f64 / canvas.stride).max(1.0) as f32;
    let steps = DIRECTIONS.map(|direction| (Vec2::from(direction) * radius).round());
    let size = heights.size();
    canvas.workers.raster(size, |z, row| {
        let mut counts = vec![0.0_f32; size.x];
        for step in steps {
            let [across, down] = step.abs().as_usizevec2().to_array();
            // A pair that reaches past the rim is left out whole, since half of it would read a slope as a bend.
            if z < down || z + down >= size.y || 2 * across >= size.x {
                continue;
            }
            let [west, east] = if step.x < 0.0 { [z + down, z - down] } else { [z - down, z + down] };
            let pairs = heights.row(west).iter().zip(&heights.row(east)[2 * across..]);
            let cells = row[across..].iter_mut().zip(&mut counts[across..]).zip(&heights.row(z)[across..]);
            let per_metre = 1.0 / (step.length() * canvas.cell_size);
            for (((sum, count), height), (west, east)) in cells.zip(pairs) {
                *sum += (height - 0.5 * (west + east)) * per_metre;
                *count += 1.0;
            }
        }
        for (cell, count) in row.iter_mut().zip(counts) {
            *cell = atan_degrees(cell.abs() / count.max(1.0)).copysign(*cell);
        }
    })
}
