//! Finds the places at which tunnels break through the ground.

use glam::{DVec2, DVec3, Vec3Swizzles};
use karst_base::Progress;

use super::Landscape;
use crate::noise::Window;
use crate::raster::Workers;

const MAX_SEARCH_CELLS: f64 = 1024.0;

/// Returns a point in each mouth within `reach` cells of a cell, nearest first.
pub fn find_cave_mouths(land: &Landscape, cell: DVec2, reach: f64) -> Vec<DVec3> {
    let reach = reach.min(MAX_SEARCH_CELLS);
    let around = land.vertices_between(cell - reach, cell + reach).filter(|_| cell.is_finite());
    let (Some(tunnels), Some((first, size))) = (&land.tunnels, around) else { return Vec::new() };
    let workers = Workers { threads: land.threads, progress: &Progress::default() };
    let Ok(ground) = land.sampler.heightfield(Window { first, size }, workers) else { return Vec::new() };
    let width = f64::from(tunnels.settings.tunnel_width / land.cell_size());
    let step = (width / 3.0).max(0.25);
    let count = |cells: usize| (cells - 1) as f64;
    let spots = (0..(count(size.y) / step) as u32)
        .flat_map(|z| (0..(count(size.x) / step) as u32).map(move |x| DVec2::new(x.into(), z.into())));
    let mut open: Vec<(f32, DVec2, f64)> = spots
        .map(|spot| (first.as_dvec2() + spot * step, ground.on_quad(spot * step).position.y))
        .filter(|(spot, _)| spot.distance(cell) <= reach)
        .map(|(spot, height)| (land.rock_at(spot, height as f32, 0.0), spot, height))
        .filter(|(rock, ..)| *rock < -0.15)
        .collect();
    // The widest spot stands for all around it.
    open.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut mouths: Vec<(DVec2, f64)> = Vec::new();
    for (_, spot, height) in open {
        if mouths.iter().all(|(known, _)| known.distance(spot) > 3.0 * width) {
            mouths.push((spot, height));
        }
    }
    mouths.sort_by(|a, b| a.0.distance(cell).total_cmp(&b.0.distance(cell)));
    let point = |(spot, height): (DVec2, f64)| {
        ((spot - land.centre()) * f64::from(land.cell_size())).extend(height).xzy()
    };
    mouths.into_iter().map(point).collect()
}
