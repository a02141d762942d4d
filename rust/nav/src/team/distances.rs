//! How far each vertex is from one agent's goal.

use rustc_hash::FxHashMap;

use super::graph::{CellGraph, STEP_COST, Vertex};

pub const UNREACHED: u32 = u32::MAX / 2;

enum Table {
    Dense(Vec<u32>),
    Sparse(FxHashMap<Vertex, u32>),
}

impl Table {
    fn get(&self, vertex: Vertex) -> u32 {
        match self {
            Self::Dense(all) => all.get(vertex as usize),
            Self::Sparse(all) => all.get(&vertex),
        }
        .map_or(UNREACHED, |distance| *distance)
    }

    fn entry(&mut self, vertex: Vertex) -> &mut u32 {
        match self {
            Self::Dense(all) => &mut all[vertex as usize],
            Self::Sparse(all) => all.entry(vertex).or_insert(UNREACHED),
        }
    }
}

/// A breadth-first search that advances one layer at a time, on demand. Started from the goal alone, it is
/// exact. On a grid too large for that, it starts from one shortest path. It then overestimates away from
/// that path, but still has no local minimum.
pub struct Distances {
    table: Table,
    layer: Vec<Vertex>,
}

impl Distances {
    /// The graph must already have all of its vertices.
    pub fn exact(graph: &CellGraph, goal: Vertex) -> Self {
        let mut table = Table::Dense(vec![UNREACHED; graph.len()]);
        *table.entry(goal) = 0;
        Self { table, layer: vec![goal] }
    }

    pub fn along(graph: &mut CellGraph, path: &[Vertex]) -> Self {
        let mut table = Table::Sparse(FxHashMap::default());
        let mut distance = 0;
        let mut after = path[path.len() - 1];
        for &vertex in path.iter().rev() {
            distance += graph
                .edges(vertex)
                .iter()
                .find(|edge| edge.0 == after)
                .map_or(u32::from(vertex != after) * STEP_COST, |edge| edge.1);
            *table.entry(vertex) = distance;
            after = vertex;
        }
        Self { table, layer: path.to_vec() }
    }

    /// Returns the distance of a vertex, and adds the number of edges that it had to follow to `work`.
    #[inline]
    pub fn get(&mut self, graph: &mut CellGraph, vertex: Vertex, work: &mut u64) -> u32 {
        loop {
            match self.table.get(vertex) {
                UNREACHED if !self.layer.is_empty() => self.expand_layer(graph, work),
                distance => return distance,
            }
        }
    }

    #[cold]
    fn expand_layer(&mut self, graph: &mut CellGraph, work: &mut u64) {
        let is_sparse = matches!(self.table, Table::Sparse(_));
        for vertex in std::mem::take(&mut self.layer) {
            let distance = self.table.get(vertex);
            let edges = graph.edges(vertex);
            // Dense tables have a limit of their own.
            *work += u64::from(is_sparse) * edges.len() as u64;
            for &(next, cost) in edges {
                let known = self.table.entry(next);
                self.layer.extend((*known == UNREACHED).then_some(next));
                *known = (distance + cost).min(*known).min(UNREACHED - 1);
            }
        }
    }
}
