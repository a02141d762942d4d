//! Straight lines through free cells, and paths shortened by them. Positions are in cells.

use glam::DVec3;

use crate::Octree;
use crate::octree::{Brick, Cube};

/// How far a line keeps from solid cells, so that it cannot slip between two that touch.
const MARGIN: f64 = 0.01;

/// Part of a line, whose start is at 0 and whose end is at 1.
type Span = (f64, f64);

struct Line {
    from: DVec3,
    along: DVec3,
    inverse: DVec3,
}

impl Line {
    /// The part of `span` that is within the margin of `count` layers of cells across an axis.
    fn clip(&self, span: Span, axis: usize, first: i32, count: i32) -> Option<Span> {
        let low = f64::from(first) - MARGIN - self.from[axis];
        let high = low + f64::from(count) + 2.0 * MARGIN;
        if self.along[axis] == 0.0 {
            return (low <= 0.0 && high >= 0.0).then_some(span);
        }
        let a = low * self.inverse[axis];
        let b = high * self.inverse[axis];
        let span = (span.0.max(a.min(b)), span.1.min(a.max(b)));
        (span.0 <= span.1).then_some(span)
    }

    fn clip_to_cube(&self, cube: Cube) -> Option<Span> {
        (0..3).try_fold((0.0, 1.0), |span, axis| self.clip(span, axis, cube.corner[axis], cube.side()))
    }

    /// The layers of a brick, 0 to 7, that `span` comes near.
    fn layers(&self, span: Span, axis: usize, cube: Cube) -> std::ops::RangeInclusive<i32> {
        let at = |part: f64| self.from[axis] + self.along[axis] * part - f64::from(cube.corner[axis]);
        let a = at(span.0);
        let b = at(span.1);
        ((a.min(b) - MARGIN) as i32).clamp(0, 7)..=((a.max(b) + MARGIN) as i32).clamp(0, 7)
    }

    fn hits_brick(&self, cube: Cube, brick: &Brick) -> bool {
        let hits_row = |span: Span, row: u64| self.layers(span, 0, cube).any(|x| row >> x & 1 == 1);
        let hits_layer = |span: Span, layer: u64| {
            self.layers(span, 1, cube).any(|y| {
                self.clip(span, 1, cube.corner.y + y, 1).is_some_and(|span| hits_row(span, layer >> (y * 8)))
            })
        };
        self.clip_to_cube(cube).is_some_and(|span| {
            self.layers(span, 2, cube).any(|z| {
                self.clip(span, 2, cube.corner.z + z, 1)
                    .is_some_and(|span| hits_layer(span, brick[z as usize]))
            })
        })
    }
}

/// Whether the line between two positions in the box keeps clear of solid cells.
pub(crate) fn is_clear(tree: &Octree, from: DVec3, to: DVec3) -> bool {
    // An end on the border of its cell would otherwise be within the margin of the next cell.
    let inside_cell = |position: DVec3| {
        let cell = position.floor().clamp(DVec3::ZERO, tree.size().as_dvec3() - 1.0);
        position.clamp(cell + MARGIN * 1.001, cell + (1.0 - MARGIN * 1.001))
    };
    let from = inside_cell(from);
    let along = inside_cell(to) - from;
    let line = Line { from, along, inverse: along.recip() };
    !tree.any_solid_part(&|cube| line.clip_to_cube(cube).is_some(), &|cube, brick| {
        brick.is_none_or(|brick| line.hits_brick(cube, brick))
    })
}

/// Inserts a point about every cell along each leg, except on the borders of cells.
pub(crate) fn subdivide(points: &[DVec3]) -> Vec<DVec3> {
    let between = |leg: &[DVec3]| {
        let from = leg[0];
        let to = leg[1];
        let parts = leg[0].distance(leg[1]).ceil();
        let inner = (1..parts as u32).map(move |part| from.lerp(to, f64::from(part) / parts));
        inner.filter(|point| (point.fract() - 0.5).abs().max_element() < 0.5 - 2.0 * MARGIN).chain([to])
    };
    [points[0]].into_iter().chain(points.windows(2).flat_map(between)).collect()
}

/// Returns the indices of the points to keep, out of `count`. `can_connect` tells whether a shortcut may
/// lead from one point to a later one. Each point is assumed to connect to the next.
pub(crate) fn shortcut(count: usize, mut can_connect: impl FnMut(usize, usize) -> bool) -> Vec<usize> {
    let last = count - 1;
    let mut kept = vec![0];
    let mut anchor = 0;
    while anchor < last {
        let mut can_reach = |index: usize| can_connect(anchor, index);
        // Doubling and then halving the stride costs a few lines for each corner, not one for each cell.
        let mut reach = if can_reach(last) { last } else { anchor + 1 };
        let mut stride = 1;
        while reach + stride < last && can_reach(reach + stride) {
            reach += stride;
            stride *= 2;
        }
        while stride > 1 {
            stride /= 2;
            if reach + stride < last && can_reach(reach + stride) {
                reach += stride;
            }
        }
        while kept.len() > 1 && can_connect(kept[kept.len() - 2], reach) {
            kept.pop();
        }
        kept.push(reach);
        anchor = reach;
    }
    kept
}

#[cfg(test)]
mod tests {
    use glam::IVec3;
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_line_does_not_slip_between_cells_that_share_an_edge() {
        let mut tree = Octree::new(IVec3::new(2, 1, 2));
        let from = DVec3::splat(0.5);
        let to = DVec3::new(1.5, 0.5, 1.5);
        assert!(is_clear(&tree, from, to));
        tree.set_solid(IVec3::X, true);
        assert!(!is_clear(&tree, from, to));
    }

    proptest! {
        #[test]
        fn lines_agree_with_fine_sampling(
            solids in prop::collection::vec([0..20, 0..20, 0..20], 300),
            ends in [[0..20, 0..20, 0..20], [0..20, 0..20, 0..20]],
        ) {
            let mut tree = Octree::new(IVec3::splat(20));
            for cell in solids {
                tree.set_solid(cell.into(), true);
            }
            let [from, to] = ends.map(|cell| IVec3::from(cell).as_dvec3() + DVec3::new(0.3, 0.5, 0.8));
            let passes_within = |margin: f64| (0..=4000).any(|step| {
                let at = from.lerp(to, f64::from(step) / 4000.0);
                crate::octree::cells_between((at - margin).as_ivec3(), (at + margin).as_ivec3())
                    .any(|cell| tree.is_solid(cell))
            });
            if is_clear(&tree, from, to) {
                prop_assert!(!passes_within(MARGIN * 0.99));
            } else {
                prop_assert!(passes_within(MARGIN * 2.0));
            }
        }
    }
}
