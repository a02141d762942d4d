//! Picks the hollows that hold a lake.

use glam::{USizeVec2, Vec2};

use super::Water;
use super::grid::NodeGrid;
use crate::Raster;

/// A hollow must be this many metres deep for a lake. A river crosses a shallower one between banks.
const LEAST_DEPTH: f32 = 0.5;

pub struct Lake {
    pub level: f32,
    pub nodes: Vec<usize>,
    /// The node at which `inside` begins.
    first: Vec2,
    /// This is 1 on its nodes, 0 on those around them, and -1 further out.
    inside: Raster,
}

impl Lake {
    fn new(grid: &NodeGrid, nodes: Vec<usize>, level: f32) -> Self {
        let places = || nodes.iter().map(|&node| grid.node_of(node));
        let low = places().fold(USizeVec2::MAX, USizeVec2::min);
        let size = places().fold(low, USizeVec2::max) - low + 5;
        let mut inside = Raster::filled(size, -1.0);
        let indices = || places().map(|node| node - low + 2).map(|own| own.y * size.x + own.x);
        for index in indices() {
            [index - size.x, index, index + size.x]
                .into_iter()
                .for_each(|middle| inside.values[middle - 1..=middle + 1].fill(0.0));
        }
        indices().for_each(|index| inside.values[index] = 1.0);
        Self { level, first: low.as_vec2() - 2.0, inside, nodes }
    }

    /// The lake ends where this is 0, if its shore has not come sooner. `place` is counted in nodes.
    pub fn inside_at(&self, place: Vec2) -> f32 {
        self.inside.bilinear(place - self.first)
    }
}

/// `levels` has the height of the water at each node, and `river_sizes` is above 0 where there is a river.
pub fn find(water: &Water, grid: &NodeGrid, levels: &[f32], river_sizes: &[f32]) -> Vec<Lake> {
    let depth = |node: usize| levels[node] - grid.heights.values[node];
    let is_sea = |node: usize| water.settings.sea().is_some_and(|sea| levels[node] <= sea);
    let mut is_waiting: Vec<bool> =
        (0..levels.len()).map(|node| depth(node) > 0.0 && !is_sea(node)).collect();
    let placed: Vec<_> = water.bowls.iter().filter_map(|bowl| grid.index_near(bowl.centre)).collect();
    let least_side = water.settings.lake_min_size / (grid.stride * water.ground.cell_size);
    let mut lakes = Vec::new();
    for start in 0..levels.len() {
        if !std::mem::take(&mut is_waiting[start]) {
            continue;
        }
        let mut nodes = vec![start];
        let mut next = 0;
        while let Some(&node) = nodes.get(next) {
            let joins =
                |other: &usize| levels[*other] == levels[start] && std::mem::take(&mut is_waiting[*other]);
            nodes.extend(grid.neighbours(node).map(|(other, _)| other).filter(joins));
            next += 1;
        }
        let is_deep = nodes.iter().any(|&node| depth(node) >= LEAST_DEPTH);
        let is_wanted = nodes.len() as f32 >= least_side * least_side
            || nodes.iter().any(|&node| river_sizes[node] > 0.0);
        if is_deep && is_wanted || nodes.iter().any(|node| placed.contains(node)) {
            lakes.push(Lake::new(grid, nodes, levels[start]));
        }
    }
    lakes
}
