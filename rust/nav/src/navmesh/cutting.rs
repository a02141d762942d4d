//! Cuts polygons along the borders of tiles.
//!
//! Every vertex on a border is rounded to whole cells. A cut so leaves no edge that is short enough for Godot to
//! mistake its ends for one point.

use glam::{DVec3, Vec3Swizzles};

use super::{Polygon, TILE_CELLS, TileKey};

const SIDE: f64 = TILE_CELLS as f64;
const X: usize = 0;
const Z: usize = 2;
/// A polygon that reaches further than this many cells from the origin is damaged.
const MAX_COORDINATE: f64 = (1 << 20) as f64;

pub(super) fn is_border(coordinate: f64) -> bool {
    coordinate % SIDE == 0.0
}

pub(super) fn edges(polygon: &[DVec3]) -> impl Iterator<Item = (DVec3, DVec3)> {
    polygon.iter().copied().zip(polygon.iter().copied().cycle().skip(1))
}

/// Removes each corner that is above or below the one before it.
fn remove_repeats(polygon: &mut Polygon) {
    polygon.dedup_by_key(|corner| corner.xz());
    if polygon.len() > 1 && polygon[0].xz() == polygon[polygon.len() - 1].xz() {
        polygon.pop();
    }
}

fn snapped(corner: DVec3) -> DVec3 {
    let rounded = corner.round().with_y(corner.y);
    if is_border(rounded.x) || is_border(rounded.z) { rounded } else { corner }
}

pub(super) fn cut(polygon: Polygon) -> Vec<(TileKey, Polygon)> {
    if !polygon.iter().all(|corner| corner.is_finite() && corner.xz().abs().max_element() < MAX_COORDINATE) {
        return Vec::new();
    }
    let polygon: Polygon = polygon.into_iter().map(snapped).collect();
    let mut pieces = Vec::new();
    for (x, strip) in strips(&polygon, X) {
        let is_flat =
            |piece: &Polygon| piece.iter().all(|corner| is_border(corner.x) && corner.x == piece[0].x);
        let tiles = strips(&strip, Z).into_iter().filter(|(_, piece)| !is_flat(piece));
        pieces.extend(tiles.map(|(z, piece)| ([x, z], piece)));
    }
    pieces
}

/// Splits a polygon at the borders across one axis. Each piece comes with its tile's number along that axis.
fn strips(polygon: &[DVec3], axis: usize) -> Vec<(i32, Polygon)> {
    let mut ring = Vec::new();
    for (from, to) in edges(polygon) {
        ring.push(from);
        // Both polygons of an edge work from its lower end, and so get the same bits.
        let (low, high) = if from[axis] < to[axis] { (from, to) } else { (to, from) };
        let start = ring.len();
        for line in (low[axis] / SIDE).floor() as i32 + 1..(high[axis] / SIDE).ceil() as i32 {
            let share = (f64::from(line) * SIDE - low[axis]) / (high[axis] - low[axis]);
            ring.push(snapped(low.lerp(high, share)));
        }
        if from[axis] > to[axis] {
            ring[start..].reverse();
        }
    }
    let tiles = polygon.iter().map(|corner| corner[axis] / SIDE);
    let first = tiles.clone().fold(f64::INFINITY, f64::min).floor() as i32;
    let end = tiles.fold(f64::NEG_INFINITY, f64::max).ceil() as i32;
    let piece = |tile: i32| {
        let span = f64::from(tile) * SIDE..=f64::from(tile + 1) * SIDE;
        let mut piece: Polygon = ring.iter().copied().filter(|corner| span.contains(&corner[axis])).collect();
        remove_repeats(&mut piece);
        (piece.len() > 2).then_some((tile, piece))
    };
    (first..end).filter_map(piece).collect()
}
