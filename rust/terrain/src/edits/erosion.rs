//! The erosion of a brush: rain on its own window cuts gullies, and what is too steep slumps.

use crate::Raster;

const DIAGONAL: f32 = std::f32::consts::SQRT_2;
const NEIGHBORS: [(isize, isize, f32); 8] = [
    (-1, 0, 1.0),
    (1, 0, 1.0),
    (0, -1, 1.0),
    (0, 1, 1.0),
    (-1, -1, DIAGONAL),
    (1, -1, DIAGONAL),
    (-1, 1, DIAGONAL),
    (1, 1, DIAGONAL),
];
/// How deep one dab cuts, for each root of the cells that drain through a vertex.
const CUTTING: f32 = 0.12;
/// Ground slumps beyond this rise over run, by this share of the excess.
const TALUS: f32 = 1.0;
const SLUMPING: f32 = 0.1;

pub fn eroded(ground: &Raster, cell_size: f32) -> Raster {
    let size = ground.size();
    let neighbors = |index: usize| {
        NEIGHBORS.into_iter().filter_map(move |(dx, dz, distance)| {
            let x = (index % size.x).checked_add_signed(dx).filter(|&x| x < size.x)?;
            let z = (index / size.x).checked_add_signed(dz).filter(|&z| z < size.y)?;
            Some((z * size.x + x, distance))
        })
    };
    let heights = &ground.values;
    let steepest = |index: usize| {
        let falls = neighbors(index)
            .map(|(other, distance)| (other, distance, (heights[index] - heights[other]) / distance));
        falls.filter(|fall| fall.2 > 0.0).max_by(|a, b| a.2.total_cmp(&b.2))
    };
    let receivers: Vec<_> = (0..heights.len()).map(steepest).collect();
    let mut lowest_first: Vec<usize> = (0..heights.len()).collect();
    lowest_first.sort_unstable_by(|&a, &b| heights[a].total_cmp(&heights[b]).then(a.cmp(&b)));
    let mut drained = vec![1.0_f32; heights.len()];
    for &index in lowest_first.iter().rev() {
        if let Some((receiver, ..)) = receivers[index] {
            drained[receiver] += drained[index];
        }
    }
    let mut result = heights.clone();
    for &index in &lowest_first {
        let Some((receiver, distance, _)) = receivers[index] else { continue };
        // The implicit form of the stream power law never cuts below the receiver. Crests drain nothing, and stay.
        let power = CUTTING * (drained[index] - 1.0).sqrt() / distance;
        result[index] = (heights[index] + power * heights[receiver]) / (1.0 + power);
    }
    let cut = result.clone();
    for index in 0..cut.len() {
        for (other, distance) in neighbors(index) {
            let excess = (cut[index] - cut[other] - TALUS * distance * cell_size).max(0.0) * SLUMPING / 2.0;
            result[index] -= excess;
            result[other] += excess;
        }
    }
    Raster::new(size, result)
}
