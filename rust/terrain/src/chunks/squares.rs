//! Cuts finite land into the squares of its collider. Neighbouring squares share a line of vertices.

use glam::{I64Vec2, USizeVec2, Vec3};

use crate::{Landscape, VertexRect, middle_of};

const LARGE_CELLS: usize = 256;
const SMALL_CELLS: usize = 64;
/// Land with edits starts with small squares, unless that makes more than this many.
const MAX_SMALL_SQUARES: usize = 256;
/// Jolt takes about as long over a square of this many cells as a frame can spare, and more for the later sizes.
const STAGED_CELLS: [usize; 3] = [SMALL_CELLS, 96, 128];
/// A larger size is taken where a smaller would make more squares than this.
const MAX_STAGED_SQUARES: usize = 512;

fn split((first, size): VertexRect, side: usize) -> impl Iterator<Item = VertexRect> {
    let starts = (0..size.y - 1)
        .step_by(side)
        .flat_map(move |z| (0..size.x - 1).step_by(side).map(move |x| USizeVec2::new(x, z)));
    starts.map(move |start| (first + start.as_i64vec2(), (size - start).min(USizeVec2::splat(side + 1))))
}

/// Lists the squares of land that is built at once. `size` counts its vertices.
pub fn initial_squares(size: USizeVec2, expects_edits: bool) -> impl Iterator<Item = VertexRect> {
    let whole = (I64Vec2::ZERO, size);
    let starts_small = expects_edits && split(whole, SMALL_CELLS).count() <= MAX_SMALL_SQUARES;
    split(whole, if starts_small { SMALL_CELLS } else { LARGE_CELLS })
}

/// Lists the squares of land that is built over several frames.
pub fn staged_squares(size: USizeVec2) -> impl Iterator<Item = VertexRect> {
    let whole = (I64Vec2::ZERO, size);
    let fitting = STAGED_CELLS.into_iter().find(|&side| split(whole, side).count() <= MAX_STAGED_SQUARES);
    split(whole, fitting.unwrap_or(STAGED_CELLS[2]))
}

/// Splits a square that an edit has touched, so that the next edit there rebuilds less.
pub fn split_for_edits(square: VertexRect) -> impl Iterator<Item = VertexRect> {
    split(square, SMALL_CELLS)
}

/// Returns the middle of a square, in metres from the middle of the land.
pub fn offset_of(land: &Landscape, vertices: VertexRect) -> Vec3 {
    let middle = middle_of(vertices) - land.centre();
    Vec3::new(middle.x as f32, 0.0, middle.y as f32) * land.cell_size()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn squares_cover_each_quad_once() {
        let size = USizeVec2::new(300, 129);
        let quads = size - 1;
        let cuts: [Vec<_>; 3] = [
            initial_squares(size, true).collect(),
            initial_squares(size, false).flat_map(split_for_edits).collect(),
            staged_squares(size).collect(),
        ];
        for squares in cuts {
            let mut counts = vec![vec![0; quads.x]; quads.y];
            for (first, size) in squares {
                let first = first.as_usizevec2();
                for row in &mut counts[first.y..][..size.y - 1] {
                    row[first.x..][..size.x - 1].iter_mut().for_each(|count| *count += 1);
                }
            }
            assert!(counts.iter().flatten().all(|count| *count == 1));
        }
    }

    #[test]
    fn squares_grow_where_small_ones_would_be_too_many() {
        assert_eq!(initial_squares(USizeVec2::splat(1025), true).count(), 16 * 16);
        assert_eq!(initial_squares(USizeVec2::splat(2049), true).count(), 8 * 8);
        assert_eq!(staged_squares(USizeVec2::splat(2049)).count(), 22 * 22);
    }
}
