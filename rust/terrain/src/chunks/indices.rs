//! A chunk's triangles. Its vertices are those of the ground row by row, then of its skirt, then of its caves.

use std::sync::OnceLock;

use glam::{BVec2, USizeVec2};

use super::MeshBuffer;
use crate::caves::CaveMesh;
use crate::heightfield::rim;

/// A buffer of indices, and their number.
pub type Indices = (MeshBuffer, usize);

/// Packs the indices into 16 bits each if there are at most 65,536 vertices.
pub fn packed(mut triangles: Vec<[u32; 3]>, vertex_count: usize) -> Indices {
    triangles.resize(triangles.len().next_multiple_of(2), [0; 3]);
    let indices = triangles.into_flattened();
    let pair = |pair: &[u32; 2]| bytemuck::cast(pair.map(|index| index as u16));
    let count = indices.len();
    (
        if vertex_count <= 1 << 16 { indices.as_chunks().0.iter().map(pair).collect() } else { indices }
            .into(),
        count,
    )
}

/// `is_at_edge` tells which of its first and last sides are the end of the land. Most chunks share one buffer.
pub fn indices(size: USizeVec2, is_at_edge: [BVec2; 2], caves: &CaveMesh) -> Indices {
    static USUAL: [OnceLock<Indices>; 8] = [const { OnceLock::new() }; 8];
    let is_usual =
        !(is_at_edge[0] | is_at_edge[1]).any() && caves.vertices.is_empty() && caves.open.is_empty();
    match USUAL.get((size.x - 1).ilog2() as usize).filter(|_| is_usual) {
        Some(usual) => usual.get_or_init(|| make(size, is_at_edge, caves)).clone(),
        None => make(size, is_at_edge, caves),
    }
}

fn make(size: USizeVec2, is_at_edge: [BVec2; 2], caves: &CaveMesh) -> Indices {
    let width = size.x as u32;
    let index = |at: USizeVec2| (at.y * size.x + at.x) as u32;
    let mut is_open = vec![false; size.element_product()];
    caves.open.iter().for_each(|&quad| is_open[index(quad) as usize] = true);
    let quads = (0..size.y as u32 - 1)
        .flat_map(|z| z * width..(z + 1) * width - 1)
        .filter(|&near| !is_open[near as usize]);
    let mut triangles: Vec<[u32; 3]> = quads
        .flat_map(|near| [[near, near + 1, near + width], [near + 1, near + width + 1, near + width]])
        .collect();

    // The skirt closes the gaps to a neighbour that has not met it, as under a material that does not slide.
    let (around, skirt): (Vec<_>, _) = (rim(size).collect(), size.element_product() as u32);
    for (step, next) in (0..around.len()).map(|step| (step, (step + 1) % around.len())) {
        let from = around[step];
        let to = around[next];
        let is_along = |line: USizeVec2| from.cmpeq(line) & to.cmpeq(line);
        let is_end = (is_along(USizeVec2::ZERO) & is_at_edge[0] | is_along(size - 1) & is_at_edge[1]).any();
        // It would hang in a tunnel like a curtain.
        if !is_end && !caves.hollow_rim.contains(&from.min(to).min(size - 2)) {
            let under_from = skirt + step as u32;
            let under_to = skirt + next as u32;
            triangles.extend([[index(to), index(from), under_from], [index(to), under_from, under_to]]);
        }
    }
    let first = skirt + around.len() as u32;
    triangles.extend(caves.triangles.iter().map(|triangle| triangle.map(|index| first + index)));
    packed(triangles, first as usize + caves.vertices.len())
}
