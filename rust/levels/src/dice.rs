//! Draws that the generators share.

use karst_base::Stream;

/// One of the items, as often as its weight says. `None` if none weighs anything.
pub fn weighted<T>(random: &mut Stream, items: impl Iterator<Item = (T, f32)> + Clone) -> Option<T> {
    let mut left = random.between(0.0, items.clone().map(|(_, weight)| weight).sum());
    let mut last = None;
    for (item, weight) in items.filter(|(_, weight)| *weight > 0.0) {
        (left, last) = (left - weight, Some(item));
        if left < 0.0 {
            break;
        }
    }
    last
}

/// From the first to the second, both included.
pub fn from_to(random: &mut Stream, (least, most): (i64, i64)) -> i64 {
    least + random.below(most.abs_diff(least) + 1) as i64
}

pub fn chance(random: &mut Stream, share: f32) -> bool {
    random.between(0.0, 1.0) < share
}
