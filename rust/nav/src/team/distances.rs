//! How far each vertex is from one agent's goal.

use rustc_hash::FxHashMap;

use super::graph::{Graph, STEP, Vertex};

pub const FAR: u32 = u32::MAX / 2;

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
        .map_or(FAR, |distance| *distance)
    }

    fn entry(&mut self, vertex: Vertex) -> &mut u32 {
        match self {
            Self::Dense(all) => &mut all[vertex as usize],
            Self::Sparse(all) => all.entry(vertex).or_insert(FAR),
        }
    }
}

/// A breadth-first search that goes on a layer at a time, as it is asked. From the goal alone, it is exact. On a grid too large for that,
/// it spreads from one shortest path, and is too long off that path, but still has no local minimum.
pub struct Distances {
    table: Table,
    layer: Vec<Vertex>,
}

impl Distances {
    /// The graph has all of its vertices.
    pub fn exact(graph: &Graph, goal: Vertex) -> Self {
        let mut table = Table::Dense(vec![FAR; graph.len()]);
        *table.entry(goal) = 0;
        Self { table, layer: vec![goal] }
    }

    pub fn along(graph: &mut Graph, path: &[Vertex]) -> Self {
        let mut table = Table::Sparse(FxHashMap::default());
        let (mut distance, mut after) = (0, path[path.len() - 1]);
        for &vertex in path.iter().rev() {
            distance += graph
                .edges(vertex)
                .iter()
                .find(|edge| edge.0 == after)
                .map_or(u32::from(vertex != after) * STEP, |edge| edge.1);
            (*table.entry(vertex), after) = (distance, vertex);
        }
        Self { table, layer: path.to_vec() }
    }

    /// Adds the edges that it follows to `work`.
    #[inline]
    pub fn get(&mut self, graph: &mut Graph, vertex: Vertex, work: &mut u64) -> u32 {
        loop {
            match self.table.get(vertex) {
                FAR if !self.layer.is_empty() => self.spread(graph, work),
                distance => return distance,
            }
        }
    }

    #[cold]
    fn spread(&mut self, graph: &mut Graph, work: &mut u64) {
        let is_sparse = matches!(self.table, Table::Sparse(_));
        for vertex in std::mem::take(&mut self.layer) {
            let (distance, edges) = (self.table.get(vertex), graph.edges(vertex));
            // Dense tables have a limit of their own.
            *work += u64::from(is_sparse) * edges.len() as u64;
            for &(next, cost) in edges {
                let known = self.table.entry(next);
                self.layer.extend((*known == FAR).then_some(next));
                *known = (distance + cost).min(*known).min(FAR - 1);
            }
        }
    }
}
