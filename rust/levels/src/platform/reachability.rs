//! Finds everywhere that a body can get to, and which of those places lead on to a goal.

use glam::IVec2;

use super::collision::CollisionMap;
use super::solver::Solver;
use crate::grid::Grid2D;

/// The graph of all cells that a body can reach from one start.
pub(super) struct Reachability {
    pub is_reached: Grid2D<bool>,
    /// Each edge is a move, stored as its end cell and then its start cell.
    pub edges: Vec<(IVec2, IVec2)>,
}

impl Reachability {
    pub fn new(solver: &Solver, collision: &CollisionMap, start: IVec2) -> Self {
        let mut reachability =
            Self { is_reached: Grid2D::filled(collision.surfaces.size(), false), edges: Vec::new() };
        let mut pending = Vec::new();
        let mut found = Vec::new();
        if collision.resting.has(start) {
            reachability.is_reached.set(start, true);
            pending.push(start);
        }
        while let Some(from) = pending.pop() {
            solver.moves_from(collision, from, |_| true, &mut found);
            for &(to, ..) in &found {
                reachability.edges.push((to, from));
                if reachability.is_reached.get(to) == Some(false) {
                    reachability.is_reached.set(to, true);
                    pending.push(to);
                }
            }
        }
        reachability
    }

    /// Marks the cells from which `goal` can be reached.
    pub fn leading_to(&self, goal: IVec2) -> Grid2D<bool> {
        let size = self.is_reached.size();
        // The edges that end in each cell form a linked list: `last` holds its head, and `earlier` its links.
        let mut last = Grid2D::filled(size, None);
        let mut chain = |(index, &(to, _)): (usize, &(IVec2, IVec2))| {
            let earlier = last.get(to).flatten();
            last.set(to, Some(index));
            earlier
        };
        let earlier: Vec<_> = self.edges.iter().enumerate().map(&mut chain).collect();
        let mut leads = Grid2D::filled(size, false);
        let mut pending = vec![goal];
        while let Some(at) = pending.pop() {
            if leads.get(at) == Some(false) {
                leads.set(at, true);
                let edges = std::iter::successors(last.get(at).flatten(), |&link| earlier[link]);
                pending.extend(edges.map(|link| self.edges[link].1));
            }
        }
        leads
    }
}
