//! The figures that tell real land from noise.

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

/// The skewness of the difference between Gaussian blurs of one cell and half a cell, away from the rim.
pub fn skew(heights: &Raster) -> f64 {
    let bell = |sigma: f64| {
        let weights: [f64; 9] =
            std::array::from_fn(|tap| (-0.5 * ((tap as f64 - 4.0) / sigma).powi(2)).exp());
        weights.map(|weight| weight / weights.iter().sum::<f64>())
    };
    let (wide, narrow, size) = (bell(1.0), bell(0.5), heights.size());
    let curvature = |x: usize, z: usize| {
        let tap = |(i, j): (usize, usize)| {
            f64::from(heights.at(x + i - 4, z + j - 4)) * (wide[i] * wide[j] - narrow[i] * narrow[j])
        };
        (0..81).map(|index| tap((index % 9, index / 9))).sum::<f64>()
    };
    let values: Vec<f64> =
        (12..size.y - 12).flat_map(|z| (12..size.x - 12).map(move |x| curvature(x, z))).collect();
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    let moment =
        |power| values.iter().map(|value| (value - mean).powi(power)).sum::<f64>() / values.len() as f64;
    moment(3) / moment(2).powf(1.5)
}
