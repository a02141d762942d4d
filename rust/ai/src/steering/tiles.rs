//! Chases and flees on a grid of tiles, a step at a time.

use glam::{I64Vec2, IVec2};

fn offset(from: IVec2, to: IVec2) -> I64Vec2 {
    to.as_i64vec2() - from.as_i64vec2()
}

/// Without diagonals, it closes the longer side first.
fn step_along(offset: I64Vec2, diagonal: bool) -> IVec2 {
    let step = offset.signum().as_ivec2();
    match (diagonal, offset.x.abs() >= offset.y.abs()) {
        (true, _) => step,
        (false, true) => step.with_y(0),
        (false, false) => step.with_x(0),
    }
}

/// Returns the neighbouring tile toward `target`, or `from` itself if that is the target.
pub fn chase(from: IVec2, target: IVec2, diagonal: bool) -> IVec2 {
    from + step_along(offset(from, target), diagonal)
}

/// Returns the neighbouring tile away from `threat`. From the threat's own tile, that is the one along +X.
pub fn flee(from: IVec2, threat: IVec2, diagonal: bool) -> IVec2 {
    from.saturating_add(if from == threat { IVec2::X } else { step_along(offset(threat, from), diagonal) })
}

/// Returns Bresenham's line, from the tile after `from` up to and including `to`.
pub fn line(from: IVec2, to: IVec2) -> impl ExactSizeIterator<Item = IVec2> {
    let offset = offset(from, to);
    let mut at = from;
    let steps = offset.abs().max_element();
    let sizes = offset.abs();
    let mut errors = I64Vec2::splat(steps / 2);
    (0..steps as usize).map(move |_| {
        errors -= sizes;
        let moves = I64Vec2::from(errors.cmplt(I64Vec2::ZERO));
        errors += moves * steps;
        at += (moves * offset.signum()).as_ivec2();
        at
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn one_step_closes_or_opens_the_gap() {
        let from = IVec2::ZERO;
        let other = IVec2::new(2, -5);
        assert_eq!([chase(from, other, true), chase(from, other, false)], [IVec2::new(1, -1), IVec2::NEG_Y]);
        assert_eq!([flee(from, other, true), flee(from, other, false)], [IVec2::new(-1, 1), IVec2::Y]);
        assert_eq!([chase(from, from, true), flee(from, from, true)], [from, IVec2::X]);
        assert_eq!(
            [chase(IVec2::MIN, IVec2::MAX, true), flee(IVec2::MIN, from, true)],
            [IVec2::MIN + 1, IVec2::MIN]
        );
    }

    proptest! {
        #[test]
        fn a_line_keeps_within_half_a_tile_of_the_true_one(to in prop::array::uniform2(-40..40_i32)) {
            let to = IVec2::from(to);
            let mut at = IVec2::ZERO;
            let steps = to.abs().max_element();
            for (index, tile) in (1..).zip(line(IVec2::ZERO, to)) {
                prop_assert_eq!((tile - at).abs().max_element(), 1);
                prop_assert!((2 * (tile * steps - to * index)).abs().max_element() <= steps);
                at = tile;
            }
            prop_assert_eq!(at, to);
        }
    }
}
