//! Finds the height to which each hollow fills.
//!
//! This is a closing by diameter, with union-find as in Meijster and Wilkinson, 2002. A hollow stops filling at its outlet,
//! or once it is as wide as the limit. Each result therefore depends only on the land within that limit, which is what
//! lets the tiles of endless land agree.

use glam::UVec2;

use super::grid::NodeGrid;
use crate::math::sort_key;

pub struct Filling {
    /// The height to which water would stand on each node, or that of the ground.
    pub levels: Vec<f32>,
    /// The nodes from the lowest to the highest.
    pub rising: Vec<u32>,
}

fn root_of(parents: &mut [u32], node: usize) -> usize {
    let mut at = node;
    while parents[at] as usize != at {
        parents[at] = parents[parents[at] as usize];
        at = parents[at] as usize;
    }
    at
}

/// `widest` is counted in nodes. Water leaves at each node for which `is_outlet` holds.
pub fn fill(grid: &NodeGrid, widest: u32, is_outlet: &[bool]) -> Filling {
    const UNSEEN: u32 = u32::MAX;
    let heights = &grid.heights.values;
    let mut keys: Vec<u64> =
        (0..).zip(heights).map(|(node, &height)| u64::from(sort_key(height)) << 32 | node).collect();
    keys.sort_unstable();
    let rising: Vec<u32> = keys.into_iter().map(|key| key as u32).collect();
    let mut parents = vec![UNSEEN; heights.len()];
    let mut is_full = is_outlet.to_vec();
    let mut boxes = vec![[UVec2::ZERO; 2]; heights.len()];
    for node in rising.iter().map(|&node| node as usize) {
        parents[node] = node as u32;
        let [mut low, mut high] = [grid.node_of(node).as_uvec2(); 2];
        for (other, _) in grid.neighbours(node) {
            if parents[other] == UNSEEN {
                continue;
            }
            let root = root_of(&mut parents, other);
            if is_full[root] {
                is_full[node] = true;
            } else if root != node {
                parents[root] = node as u32;
                low = low.min(boxes[root][0]);
                high = high.max(boxes[root][1]);
            }
        }
        boxes[node] = [low, high];
        is_full[node] |= (high - low).max_element() >= widest;
    }
    let mut levels = heights.clone();
    for node in rising.iter().rev().map(|&node| node as usize) {
        levels[node] = levels[parents[node] as usize];
    }
    Filling { levels, rising }
}
