//! Measures how well land drains. The layers breach hollows on purpose, so this says nothing of realism.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use karst_terrain::Raster;

/// The percentage of the land that would hold more than half a metre of water.
pub fn sinks(heights: &Raster) -> f64 {
    let (width, depth) = heights.size().into();
    let millimetres: Vec<i64> = heights.values.iter().map(|height| (height * 1000.0) as i64).collect();
    let on_rim =
        |cell: usize| [0, width - 1].contains(&(cell % width)) || [0, depth - 1].contains(&(cell / width));
    let mut is_seen: Vec<bool> = (0..width * depth).map(on_rim).collect();
    let mut queue: BinaryHeap<_> = (0..width * depth)
        .filter(|&cell| on_rim(cell))
        .map(|cell| Reverse((millimetres[cell], cell)))
        .collect();
    let mut flooded = 0;
    while let Some(Reverse((level, cell))) = queue.pop() {
        flooded += usize::from(level - millimetres[cell] > 500);
        // A step that wraps round a row's end lands on the rim, which has been seen.
        for next in [1, width - 1, width, width + 1]
            .into_iter()
            .flat_map(|step| [cell + step, cell.wrapping_sub(step)])
        {
            if is_seen.get(next) == Some(&false) {
                is_seen[next] = true;
                queue.push(Reverse((level.max(millimetres[next]), next)));
            }
        }
    }
    100.0 * flooded as f64 / is_seen.len() as f64
}
