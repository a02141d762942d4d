//! Depression breaching, which gives every hollow an outlet.
//!
//! Each pit has a basin. The lowest passes between basins form a tree that ends at the rim, and a channel
//! is cut from each pit over its pass.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use karst_base::Cancelled;
use rustc_hash::FxHashMap;

use super::flow::{NEARNESS, neighbour_rows, offsets};
use crate::Raster;
use crate::math::sort_key;
use crate::raster::Workers;

/// The basin of all that drains off the rim.
const OUTSIDE: u32 = 0;
const UNKNOWN: u32 = u32::MAX;

/// Two neighbouring cells in different basins. Passes sort by height, and then by their cells.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Pass {
    level: u32,
    cells: [u32; 2],
}

pub struct Basins {
    /// The cell that each cell drains to. A rim cell drains to itself, and so does a pit until it gets an
    /// outlet.
    receivers: Vec<u32>,
    /// The basin of each cell.
    labels: Vec<u32>,
    /// The pit of each basin except the outside.
    pits: Vec<u32>,
    /// The height to which each basin would fill.
    spill_levels: Vec<f32>,
}

impl Basins {
    pub fn of(heights: &Raster, workers: Workers) -> Result<Self, Cancelled> {
        let size = heights.size();
        let count = heights.values.len();
        let mut receivers = vec![0; count];
        let mut labels = vec![UNKNOWN; count];
        let around = offsets(size.x);
        workers.rows(&mut receivers, size.x, |z, row| {
            for (cell, receiver) in (z * size.x..).zip(row.iter_mut()) {
                *receiver = cell as u32;
            }
            if z > 0 && z < size.y - 1 {
                let mut steepest = vec![(0.0, 0); size.x - 2];
                for (direction, others) in neighbour_rows(heights, z, 1, size.x - 2).into_iter().enumerate() {
                    for ((best, height), other) in steepest.iter_mut().zip(&heights.row(z)[1..]).zip(others) {
                        let slope = (height - other) * NEARNESS[direction];
                        *best = if slope > best.0 { (slope, around[direction] as i32) } else { *best };
                    }
                }
                for (receiver, best) in row[1..].iter_mut().zip(steepest) {
                    *receiver = receiver.wrapping_add_signed(best.1);
                }
            }
        })?;
        let mut pits = Vec::new();
        let mut trail = Vec::new();
        for start in 0..count {
            let mut cell = start;
            while labels[cell] == UNKNOWN && receivers[cell] as usize != cell {
                trail.push(cell);
                cell = receivers[cell] as usize;
            }
            if labels[cell] == UNKNOWN {
                let is_inside =
                    (1..size.x - 1).contains(&(cell % size.x)) && (1..size.y - 1).contains(&(cell / size.x));
                if is_inside {
                    pits.push(cell as u32);
                }
                labels[cell] = if is_inside { pits.len() as u32 } else { OUTSIDE };
            }
            for passed in trail.drain(..) {
                labels[passed] = labels[cell];
            }
        }
        let mut basins = Self { receivers, labels, spill_levels: vec![f32::MIN; pits.len() + 1], pits };
        workers.progress.check()?;
        basins.connect(heights);
        workers.progress.check()?;
        Ok(basins)
    }

    /// Returns the lowest pass between each pair of basins, once in each direction, sorted by the basin of
    /// the first cell.
    fn passes(&self, heights: &Raster) -> Vec<(u32, Pass)> {
        let width = heights.size().x;
        let labels = &self.labels;
        let mut lowest = FxHashMap::<(u32, u32), Pass>::default();
        // A pair of cells that wraps around the end of a row is on the rim, so both are in the same basin.
        for step in [1, width - 1, width, width + 1] {
            for (cell, (&a, &b)) in
                labels.iter().zip(&labels[step..]).enumerate().filter(|(_, (a, b))| a != b)
            {
                let level = sort_key(heights.values[cell].max(heights.values[cell + step]));
                let pass = Pass { level, cells: [cell as u32, (cell + step) as u32] };
                lowest
                    .entry((a.min(b), a.max(b)))
                    .and_modify(|known| *known = pass.min(*known))
                    .or_insert(pass);
            }
        }
        let both_ways = lowest
            .into_values()
            .flat_map(|pass| [pass, Pass { cells: [pass.cells[1], pass.cells[0]], ..pass }]);
        let mut passes: Vec<_> = both_ways.map(|pass| (labels[pass.cells[0] as usize], pass)).collect();
        passes.sort_unstable();
        passes
    }

    /// Floods inward from the rim. In each basin, it reverses the flow path from the pass down to the pit.
    fn connect(&mut self, heights: &Raster) {
        let passes = self.passes(heights);
        let mut is_reached = vec![false; self.spill_levels.len()];
        let leaving = |basin: u32| {
            let first = passes.partition_point(|(from, _)| *from < basin);
            passes[first..].iter().take_while(move |(from, _)| *from == basin).map(|(_, pass)| Reverse(*pass))
        };
        let mut queue: BinaryHeap<_> = leaving(OUTSIDE).collect();
        is_reached[OUTSIDE as usize] = true;
        while let Some(Reverse(Pass { cells: [outer, inner], .. })) = queue.pop() {
            let basin = self.labels[inner as usize];
            let below = self.labels[outer as usize];
            if std::mem::replace(&mut is_reached[basin as usize], true) {
                continue;
            }
            let level = heights.values[outer as usize].max(heights.values[inner as usize]);
            self.spill_levels[basin as usize] = level.max(self.spill_levels[below as usize]);
            let mut downstream = outer;
            let mut cell = inner;
            while downstream != cell {
                let old_receiver = std::mem::replace(&mut self.receivers[cell as usize], downstream);
                downstream = cell;
                cell = old_receiver;
            }
            queue.extend(
                leaving(basin)
                    .filter(|Reverse(pass)| !is_reached[self.labels[pass.cells[1] as usize] as usize]),
            );
        }
    }

    /// Raises the floor of each hollow by this share of the water that it would hold.
    pub fn fill(&self, heights: &mut Raster, share: f32) {
        for (height, &label) in heights.values.iter_mut().zip(&self.labels) {
            *height += (self.spill_levels[label as usize] - *height).max(0.0) * share;
        }
    }

    /// Cuts channels that fall by at least `fall` from cell to cell.
    pub fn carve(&self, heights: &mut Raster, fall: f32) {
        let heights = &mut heights.values;
        let mut pits = self.pits.clone();
        // The deepest pit goes first, so that the others soon meet a channel that is low enough.
        pits.sort_by_key(|&pit| sort_key(heights[pit as usize]));
        for mut cell in pits.into_iter().map(|pit| pit as usize) {
            loop {
                let next = self.receivers[cell] as usize;
                if next == cell || heights[next] < heights[cell] {
                    break;
                }
                heights[next] = (heights[cell] - fall).min(heights[cell].next_down());
                cell = next;
            }
        }
    }
}

/// Carves once for each of `radii` and blurs that cut, so that the final sharp cut has little left to do.
pub fn breach(mut heights: Raster, radii: &[f32], fall: f32, workers: Workers) -> Result<Raster, Cancelled> {
    for &radius in radii {
        let mut carved = heights.clone();
        Basins::of(&heights, workers)?.carve(&mut carved, fall);
        let cut = carved.zip(&heights, |after, before| before - after);
        // A blur spreads a trench of one cell thin, so it is deepened a little.
        heights = heights.zip(&cut.blurred(radius, workers)?, |height, cut| height - cut.max(0.0) * 1.5);
    }
    Basins::of(&heights, workers)?.carve(&mut heights, fall);
    Ok(heights)
}
