//! Finds where a line meets the surface. A vertical in the scene is slanted on a terrain that is tilted.

use glam::{DVec3, Vec3Swizzles};

use super::Landscape;
use crate::SurfacePoint;

/// Finds where the endless line through `point` meets the surface, coming along `direction`.
pub fn meet_line(land: &Landscape, point: DVec3, direction: DVec3) -> Option<SurfacePoint> {
    if direction.xz().length() <= 1e-7 * direction.y.abs() {
        land.surface_at(point.xz())
    } else if land.is_bounded() {
        walk_creases(land, point, direction)
    } else {
        bisect(land, point, direction)
    }
}

/// The surface is flat between the lines of the grid and its diagonals, so the first meeting lies between two of those.
fn walk_creases(land: &Landscape, point: DVec3, direction: DVec3) -> Option<SurfacePoint> {
    let start = land.cell_at(point.xz());
    let pace = direction.xz() / f64::from(land.cell_size());
    let last = land.limits()[1];
    let mut creases = Vec::new();
    let diagonals = (start.element_sum(), pace.element_sum(), last.element_sum());
    for (start, pace, last) in [(start.x, pace.x, last.x), (start.y, pace.y, last.y), diagonals] {
        creases.extend((0..=last as usize).map(|line| (line as f64 - start) / pace));
    }
    // A line that is almost upright may cross none of them.
    let (low, high) = land.height_range();
    creases
        .extend([f64::from(low) - 1.0, f64::from(high) + 1.0].map(|height| (height - point.y) / direction.y));
    creases.retain(|along| along.is_finite());
    creases.sort_by(f64::total_cmp);

    let mut clearances = creases.into_iter().filter_map(|along| {
        let on_line = point + direction * along;
        Some((along, on_line.y - land.surface_at(on_line.xz())?.position.y))
    });
    let mut previous = clearances.next()?;
    for next in clearances {
        if previous.1 * next.1 <= 0.0 && previous.1 != next.1 {
            let along = previous.0 + (next.0 - previous.0) * previous.1 / (previous.1 - next.1);
            return land.surface_at((point + direction * along).xz());
        }
        previous = next;
    }
    None
}

/// Endless land has too many creases to walk, so the height is bracketed and the bracket is halved.
fn bisect(land: &Landscape, point: DVec3, direction: DVec3) -> Option<SurfacePoint> {
    let sideways = direction.xz() / direction.y;
    let surface_at = |height: f64| land.surface_at(point.xz() + sideways * (height - point.y));
    let is_above = |height: f64| Some(height > surface_at(height)?.position.y);
    let mut high = 1.0;
    while !is_above(high)? || is_above(-high)? {
        high *= 2.0;
    }
    let mut low = -high;
    while high - low > 1e-5 {
        let middle = (low + high) / 2.0;
        if is_above(middle)? { high = middle } else { low = middle }
    }
    surface_at(high)
}
