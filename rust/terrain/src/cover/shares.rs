//! Divides each cell among surfaces or among biomes.

use std::collections::BTreeMap;

use crate::canvas::Canvas;
use crate::{Edits, PaintKind, Raster};

/// The share that each has of each cell. It is `None` for one that has none on the canvas.
pub type Shares = Vec<Option<Raster>>;

/// Turns claims into shares, where each claim covers those before it. `take` gives a share from a claim and from what
/// is still uncovered.
pub fn stack(mut claims: Shares, take: impl Fn(f32, f32) -> f32) -> Shares {
    let mut uncovered: Option<Vec<f32>> = None;
    for slot in claims.iter_mut().rev() {
        let Some(claim) = slot else { continue };
        let uncovered = uncovered.get_or_insert_with(|| vec![1.0; claim.values.len()]);
        for (share, uncovered) in claim.values.iter_mut().zip(uncovered) {
            *share = take(*share, *uncovered);
            *uncovered -= *share;
        }
        slot.take_if(|share| share.range().1 <= 0.0);
    }
    claims
}

/// Lays the paint over the shares. Paint with an index beyond them is left out. Returns how much of each cell is painted.
pub fn paint_over(shares: &mut Shares, edits: &Edits, kind: PaintKind, canvas: &Canvas) -> Option<Raster> {
    let mut paint = paint_on(canvas, edits, kind);
    paint.retain(|&index, _| usize::from(index) < shares.len());
    let painted =
        paint.values().cloned().reduce(|sum, one| sum.zip(&one, |sum, one| (sum + one).min(1.0)))?;
    for (index, slot) in (0..).zip(shares) {
        let rest = slot.take().map(|share| share.zip(&painted, |share, painted| share * (1.0 - painted)));
        *slot = match (rest, paint.remove(&index)) {
            (Some(rest), Some(own)) => Some(rest.zip(&own, |rest, own| rest + own)),
            (rest, own) => rest.or(own),
        };
    }
    Some(painted)
}

/// A coarse cell is the mean of four samples, so that a narrow path does not break up into dots.
fn paint_on(canvas: &Canvas, edits: &Edits, kind: PaintKind) -> BTreeMap<u8, Raster> {
    if edits.is_empty() {
        return BTreeMap::new();
    }
    let stride = canvas.stride as i64;
    let steps: &[i64] = if stride == 1 { &[0] } else { &[-stride / 4, (stride + 3) / 4] };
    let weight = 1.0 / (steps.len() * steps.len()) as f32;
    let line = |axis: usize, step: i64| -> Vec<i64> {
        (0..canvas.size()[axis] as i64)
            .map(|index| (canvas.window.first[axis] + index) * stride + step)
            .collect()
    };
    let mut sums = BTreeMap::<u8, Raster>::new();
    for (across, down) in steps.iter().flat_map(|&across| steps.iter().map(move |&down| (across, down))) {
        for (index, sample) in edits.paint(kind, [&line(0, across), &line(1, down)]) {
            let sum = sums.remove(&index).unwrap_or_else(|| Raster::filled(canvas.size(), 0.0));
            sums.insert(index, sum.zip(&sample, |sum, sample| sum + sample * weight));
        }
    }
    sums
}

/// Finds the largest of some shares, and the last of those that are equal.
pub fn strongest(shares: impl Iterator<Item = f32>) -> Option<(usize, f32)> {
    shares.enumerate().max_by(|a, b| a.1.total_cmp(&b.1))
}
