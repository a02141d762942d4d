//! The free cells as a graph, which is built lazily as planners explore it.

use glam::{IVec3, U64Vec3};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Octree;
use crate::moves::{STEPS, STRAIGHT_MOVES, legal_moves, move_of, moves_in};
use crate::octree::cells_between;

pub type Vertex = u32;

/// A vertex for each agent and time step.
pub type VertexPaths = Vec<Vec<Vertex>>;

/// What a time step costs. A diagonal costs 1 or 2 more, which only breaks ties.
pub const STEP_COST: u32 = 1 << 12;

pub fn cost_of(step: IVec3) -> u32 {
    STEP_COST + (step.abs().min(IVec3::ONE).element_sum() as u32).saturating_sub(1)
}

/// Packs a cell, or the sum of two cells, into one hash key.
pub fn pack(cell: IVec3) -> u64 {
    (cell.x as u64) << 40 | (cell.y as u64) << 20 | cell.z as u64
}

/// Returns the one cell that represents an agent's position. For a walker, that is the lowest free cell of
/// its column.
pub fn canonical_cell(tree: &Octree, is_walking: bool, mut cell: IVec3) -> IVec3 {
    while is_walking && !tree.is_solid(cell - IVec3::Y) {
        cell.y -= 1;
    }
    cell
}

pub struct CellGraph<'a> {
    pub tree: &'a Octree,
    pub diagonal_moves: bool,
    /// A walker occupies its whole column of the free band above a floor.
    pub is_walking: bool,
    /// The cells of agents that never move.
    immobile: FxHashSet<u64>,
    cells: Vec<IVec3>,
    by_cell: FxHashMap<u64, Vertex>,
    /// For each vertex whose edges are known, where they start and end.
    spans: Vec<Option<(u32, u32)>>,
    edges: Vec<(Vertex, u32)>,
}

impl<'a> CellGraph<'a> {
    pub fn new(tree: &'a Octree, diagonal_moves: bool, is_walking: bool, immobile: &[IVec3]) -> Self {
        let mut graph = Self {
            tree,
            diagonal_moves,
            is_walking,
            immobile: FxHashSet::default(),
            cells: Vec::new(),
            by_cell: FxHashMap::default(),
            spans: Vec::new(),
            edges: Vec::new(),
        };
        graph.immobile = immobile.iter().map(|&cell| pack(graph.canonical_cell(cell))).collect();
        graph
    }

    pub fn len(&self) -> usize {
        self.cells.len()
    }

    pub fn edge_count(&self) -> usize {
        self.edges.len()
    }

    /// Estimates the edge count of the whole graph from a fixed sample of cells.
    pub fn estimated_edge_count(&self) -> usize {
        const SAMPLES: u64 = 256;
        let size = self.tree.size().as_u64vec3();
        let edges = |sample: u64| {
            let bits = karst_base::mix(sample);
            let cell = (U64Vec3::new(bits >> 42, bits >> 21, bits) % size).as_ivec3();
            let counts = !self.tree.is_solid(cell) && self.canonical_cell(cell) == cell;
            if counts { self.steps(self.solid_around(cell)).count() as u64 } else { 0 }
        };
        ((0..SAMPLES).map(edges).sum::<u64>() * size.element_product() / SAMPLES) as usize
    }

    pub fn cell(&self, vertex: Vertex) -> IVec3 {
        self.cells[vertex as usize]
    }

    pub fn canonical_cell(&self, cell: IVec3) -> IVec3 {
        canonical_cell(self.tree, self.is_walking, cell)
    }

    /// Returns the vertex of a cell, which must be free.
    pub fn vertex(&mut self, cell: IVec3) -> Vertex {
        let cell = self.canonical_cell(cell);
        *self.by_cell.entry(pack(cell)).or_insert_with(|| {
            self.cells.push(cell);
            self.spans.push(None);
            self.cells.len() as Vertex - 1
        })
    }

    /// Returns the blocked cells among the 3×3×3 around one, as a mask.
    pub fn solid_around(&self, cell: IVec3) -> u32 {
        let solid = cells_between(IVec3::NEG_ONE, IVec3::ONE).filter(|&step| {
            (!self.diagonal_moves && step.length_squared() > 1)
                || self.tree.is_solid(cell + step)
                || self.immobile.contains(&pack(cell + step))
        });
        solid.fold(0, |mask, step| mask | 1 << move_of(step))
    }

    pub fn steps(&self, solid: u32) -> impl Iterator<Item = IVec3> + use<> {
        moves_in(legal_moves(solid) & if self.diagonal_moves { u32::MAX } else { STRAIGHT_MOVES })
            .map(|step| STEPS[step])
    }

    /// Returns each neighbour with the cost of moving there.
    pub fn edges(&mut self, vertex: Vertex) -> &[(Vertex, u32)] {
        let (first, end) = self.spans[vertex as usize].unwrap_or_else(|| self.connect(vertex));
        &self.edges[first as usize..end as usize]
    }

    /// Fills `into` with the neighbours of a vertex and, for waiting, the vertex itself.
    pub fn moves_from(&mut self, vertex: Vertex, into: &mut Vec<(Vertex, u32)>) {
        into.clear();
        into.extend(self.edges(vertex));
        into.push((vertex, STEP_COST));
    }

    #[cold]
    fn connect(&mut self, vertex: Vertex) -> (u32, u32) {
        let own = self.cell(vertex);
        let first = self.edges.len();
        let mut cell = own;
        while cell == own || (self.is_walking && !self.tree.is_solid(cell)) {
            for step in self.steps(self.solid_around(cell)) {
                let next = self.vertex(cell + step);
                let is_taken = self.immobile.contains(&pack(self.cell(next)));
                if next != vertex && !is_taken && self.edges[first..].iter().all(|edge| edge.0 != next) {
                    self.edges.push((next, cost_of(self.cell(next) - own)));
                }
            }
            cell.y += 1;
        }
        *self.spans[vertex as usize].insert((first as u32, self.edges.len() as u32))
    }

    /// Returns a key for the midpoint of a move. Two agents swap or cross exactly when their moves share a
    /// midpoint. Walkers' moves are compared as seen from above.
    pub fn move_midpoint(&self, from: Vertex, to: Vertex) -> u64 {
        let sum = self.cell(from) + self.cell(to);
        pack(if self.is_walking { sum.with_y(0) } else { sum })
    }
}
