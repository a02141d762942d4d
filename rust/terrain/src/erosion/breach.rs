//! Depression breaching, which gives every hollow an outlet.
//!
//! Each pit has a basin. The lowest passes between basins form a tree that ends at the rim, and a channel
//! is cut from each pit over its pass.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;
use std::sync::Mutex;

use karst_base::{Cancelled, for_each_parallel, lock};
use multiversion::multiversion;
use rustc_hash::FxHashMap;

use super::flow::{NEARNESS, neighbour_rows, offsets};
use crate::Raster;
use crate::math::sort_key;
use crate::raster::Workers;

/// The basin of all that drains off the rim.
const OUTSIDE: u32 = 0;
const UNKNOWN: u32 = u32::MAX;
/// One thread looks for passes among this many cells at a time.
const CELLS_IN_BAND: usize = 1 << 17;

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
        workers.rows(&mut receivers, size.x, |z, row| find_receivers(heights, z, row))?;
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
        basins.connect(heights, &basins.passes(heights, workers)?);
        workers.progress.check()?;
        Ok(basins)
    }

    /// Returns the lowest pass between each pair of basins, once in each direction, sorted by the basin of
    /// the first cell.
    fn passes(&self, heights: &Raster, workers: Workers) -> Result<Vec<(u32, Pass)>, Cancelled> {
        let labels = &self.labels;
        let both_ways = Mutex::new(Vec::new());
        for_each_parallel(workers.threads, (0..labels.len()).step_by(CELLS_IN_BAND), |first| {
            let lowest = self.lowest_passes(heights, first..first + CELLS_IN_BAND);
            let reversed = lowest.iter().map(|pass| Pass { cells: [pass.cells[1], pass.cells[0]], ..*pass });
            lock(&both_ways).extend(reversed.chain(lowest.iter().copied()));
            workers.progress.check()
        })?;
        let mut passes: Vec<_> =
            lock(&both_ways).iter().map(|&pass| (labels[pass.cells[0] as usize], pass)).collect();
        // Two basins that meet in several bands have a pass from each, and only the lowest is wanted.
        let unordered =
            |pass: &Pass| (pass.level, pass.cells[0].min(pass.cells[1]), pass.cells[0].max(pass.cells[1]));
        let basins = |(from, pass): &(u32, Pass)| (*from, labels[pass.cells[1] as usize]);
        passes.sort_unstable_by_key(|entry| (basins(entry), unordered(&entry.1)));
        passes.dedup_by_key(|entry| basins(entry));
        Ok(passes)
    }

    /// Returns the lowest pass between each pair of basins, of those whose first cell is in a range.
    fn lowest_passes(&self, heights: &Raster, cells: Range<usize>) -> Vec<Pass> {
        let width = heights.size().x;
        let mut lowest = FxHashMap::<(u32, u32), Pass>::default();
        // A pair of cells that wraps around the end of a row is on the rim, so both are in the same basin.
        for step in [1, width - 1, width, width + 1] {
            let end = cells.end.min(self.labels.len() - step);
            for first in (cells.start..end).step_by(32) {
                let own = &self.labels[first..end.min(first + 32)];
                let pairs = own.iter().zip(&self.labels[first + step..]).enumerate();
                let mut differing =
                    pairs.fold(0_u32, |bits, (index, (a, b))| bits | u32::from(a != b) << index);
                while differing != 0 {
                    let cell = first + differing.trailing_zeros() as usize;
                    differing &= differing - 1;
                    let [a, b] = [self.labels[cell], self.labels[cell + step]];
                    let level = sort_key(heights.values[cell].max(heights.values[cell + step]));
                    let pass = Pass { level, cells: [cell as u32, (cell + step) as u32] };
                    lowest
                        .entry((a.min(b), a.max(b)))
                        .and_modify(|known| *known = pass.min(*known))
                        .or_insert(pass);
                }
            }
        }
        lowest.into_values().collect()
    }

    /// Floods inward from the rim. In each basin, it reverses the flow path from the pass down to the pit.
    fn connect(&mut self, heights: &Raster, passes: &[(u32, Pass)]) {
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

#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl", "x86_64+avx2"))]
fn find_receivers(heights: &Raster, z: usize, row: &mut [u32]) {
    let size = heights.size();
    row.fill(0);
    if z > 0 && z < size.y - 1 {
        let mut steepest = vec![0.0_f32; size.x - 2];
        let neighbours =
            neighbour_rows(heights, z, 1, size.x - 2).into_iter().zip(NEARNESS).zip(offsets(size.x));
        for ((others, nearness), offset) in neighbours {
            let cells = steepest.iter_mut().zip(&mut row[1..]).zip(&heights.row(z)[1..]).zip(others);
            for (((max, step), height), other) in cells {
                let slope = (height - other) * nearness;
                *step = if slope > *max { offset as u32 } else { *step };
                *max = if slope > *max { slope } else { *max };
            }
        }
    }
    for (cell, step) in (z as u32 * size.x as u32..).zip(row) {
        *step = cell.wrapping_add(*step);
    }
}

/// Carves once for each of `radii` and blurs that cut, so that the final sharp cut has little left to do.
pub fn breach(mut heights: Raster, radii: &[f32], fall: f32, workers: Workers) -> Result<Raster, Cancelled> {
    for &radius in radii {
        let mut carved = heights.clone();
        Basins::of(&heights, workers)?.carve(&mut carved, fall);
        let cut = workers.zip(carved, &heights, |after, before| before - after)?;
        // A blur spreads a trench of one cell thin, so it is deepened a little.
        heights = workers
            .zip(heights, &cut.blurred(radius, workers)?, |height, cut| height - cut.max(0.0) * 1.5)?;
    }
    Basins::of(&heights, workers)?.carve(&mut heights, fall);
    Ok(heights)
}
