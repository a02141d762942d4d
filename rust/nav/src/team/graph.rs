//! The free cells as a graph, which is worked out as far as it is used.

use glam::{IVec3, U64Vec3};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Octree;
use crate::octree::cells_between;
use crate::search::moves::{STEPS, STRAIGHT_MOVES, legal_moves, move_of, moves_in};

pub type Vertex = u32;

/// What a time step costs. A diagonal costs 1 or 2 more, which only breaks ties.
pub const STEP: u32 = 1 << 12;

pub fn cost_of(step: IVec3) -> u32 {
    STEP + (step.abs().min(IVec3::ONE).element_sum() as u32).saturating_sub(1)
}

/// A sum of two is that of their cells.
pub fn pack(cell: IVec3) -> u64 {
    (cell.x as u64) << 40 | (cell.y as u64) << 20 | cell.z as u64
}

/// The cell that stands for all in which an agent is in the same place.
pub fn settled(tree: &Octree, is_walking: bool, mut cell: IVec3) -> IVec3 {
    while is_walking && !tree.is_solid(cell - IVec3::Y) {
        cell.y -= 1;
    }
    cell
}

pub struct Graph<'a> {
    pub tree: &'a Octree,
    pub diagonal_moves: bool,
    /// A walker takes up its whole column of a floor's band, and is in the lowest cell of that.
    pub is_walking: bool,
    /// Taken by agents that never move.
    fixed: FxHashSet<u64>,
    cells: Vec<IVec3>,
    by_cell: FxHashMap<u64, Vertex>,
    /// For each vertex whose edges are known, where they start and end.
    spans: Vec<Option<(u32, u32)>>,
    edges: Vec<(Vertex, u32)>,
}

impl<'a> Graph<'a> {
    pub fn new(tree: &'a Octree, diagonal_moves: bool, is_walking: bool, fixed: &[IVec3]) -> Self {
        let (cells, by_cell, spans, edges) = Default::default();
        let mut graph = Self {
            tree,
            diagonal_moves,
            is_walking,
            fixed: FxHashSet::default(),
            cells,
            by_cell,
            spans,
            edges,
        };
        graph.fixed = fixed.iter().map(|&cell| pack(graph.settled(cell))).collect();
        graph
    }

    pub fn len(&self) -> usize {
        self.cells.len()
    }

    pub fn edge_count(&self) -> usize {
        self.edges.len()
    }

    /// Of all free cells, from a fixed sample of them.
    pub fn guessed_edges(&self) -> usize {
        const SAMPLES: u64 = 256;
        let size = self.tree.size().as_u64vec3();
        let edges = |sample: u64| {
            let bits = karst_base::mix(sample);
            let cell = (U64Vec3::new(bits >> 42, bits >> 21, bits) % size).as_ivec3();
            let counts = !self.tree.is_solid(cell) && self.settled(cell) == cell;
            if counts { self.steps(self.solid_around(cell)).count() as u64 } else { 0 }
        };
        ((0..SAMPLES).map(edges).sum::<u64>() * size.element_product() / SAMPLES) as usize
    }

    pub fn cell(&self, vertex: Vertex) -> IVec3 {
        self.cells[vertex as usize]
    }

    pub fn settled(&self, cell: IVec3) -> IVec3 {
        settled(self.tree, self.is_walking, cell)
    }

    /// For a free cell.
    pub fn vertex(&mut self, cell: IVec3) -> Vertex {
        let cell = self.settled(cell);
        *self.by_cell.entry(pack(cell)).or_insert_with(|| {
            self.cells.push(cell);
            self.spans.push(None);
            self.cells.len() as Vertex - 1
        })
    }

    /// The 3×3×3 cells around one, as a mask.
    pub fn solid_around(&self, cell: IVec3) -> u32 {
        let solid = cells_between(IVec3::NEG_ONE, IVec3::ONE).filter(|&step| {
            (!self.diagonal_moves && step.length_squared() > 1)
                || self.tree.is_solid(cell + step)
                || self.fixed.contains(&pack(cell + step))
        });
        solid.fold(0, |mask, step| mask | 1 << move_of(step))
    }

    pub fn steps(&self, solid: u32) -> impl Iterator<Item = IVec3> + use<> {
        moves_in(legal_moves(solid) & if self.diagonal_moves { u32::MAX } else { STRAIGHT_MOVES })
            .map(|step| STEPS[step])
    }

    /// Each neighbour, with the cost of going there.
    pub fn edges(&mut self, vertex: Vertex) -> &[(Vertex, u32)] {
        let (first, end) = self.spans[vertex as usize].unwrap_or_else(|| self.connect(vertex));
        &self.edges[first as usize..end as usize]
    }

    /// Its neighbours and itself.
    pub fn options(&mut self, vertex: Vertex, into: &mut Vec<(Vertex, u32)>) {
        into.clear();
        into.extend(self.edges(vertex));
        into.push((vertex, STEP));
    }

    #[cold]
    fn connect(&mut self, vertex: Vertex) -> (u32, u32) {
        let (own, first) = (self.cell(vertex), self.edges.len());
        let mut cell = own;
        while cell == own || (self.is_walking && !self.tree.is_solid(cell)) {
            for step in self.steps(self.solid_around(cell)) {
                let next = self.vertex(cell + step);
                let is_taken = self.fixed.contains(&pack(self.cell(next)));
                if next != vertex && !is_taken && self.edges[first..].iter().all(|edge| edge.0 != next) {
                    self.edges.push((next, cost_of(self.cell(next) - own)));
                }
            }
            cell.y += 1;
        }
        *self.spans[vertex as usize].insert((first as u32, self.edges.len() as u32))
    }

    /// Two moves of one time step swap or cross just if they have the same middle. Walkers' moves are seen from above.
    pub fn lane(&self, from: Vertex, to: Vertex) -> u64 {
        let sum = self.cell(from) + self.cell(to);
        pack(if self.is_walking { sum.with_y(0) } else { sum })
    }
}
