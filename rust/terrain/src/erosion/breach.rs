//! Giving every hollow a way out.
//!
//! Each pit has a basin. The lowest passes between basins form a tree that ends at the rim, and a channel
//! is cut from each pit over its pass.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use karst_base::Cancelled;
use rustc_hash::FxHashMap;

use super::flow::{NEARNESS, neighbour_rows, offsets};
use crate::Raster;
use crate::raster::Workers;

/// The basin of all that drains off the rim.
const OUTSIDE: u32 = 0;
const UNKNOWN: u32 = u32::MAX;

/// Two neighbouring cells in different basins. Passes sort by height, and then by their cells.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Pass {
    level: i32,
    cells: [u32; 2],
}

/// A number that sorts as the height does.
fn rank(height: f32) -> i32 {
    let bits = height.to_bits() as i32;
    bits ^ ((bits >> 31) as u32 >> 1) as i32
}

pub struct Basins {
    /// A pit and a cell on the rim have themselves, until the pit is given its way out.
    receivers: Vec<u32>,
    labels: Vec<u32>,
    /// Of each basin but the outside.
    pits: Vec<u32>,
    /// The height to which each would fill.
    spills: Vec<f32>,
}

impl Basins {
    pub fn of(heights: &Raster, workers: Workers) -> Result<Self, Cancelled> {
        let (size, count) = (heights.size(), heights.values.len());
        let (mut receivers, mut labels, around) = (vec![0; count], vec![UNKNOWN; count], offsets(size.x));
        workers.rows(&mut receivers, size.x, |z, row| {
            (z * size.x..).zip(row.iter_mut()).for_each(|(cell, receiver)| *receiver = cell as u32);
            if z > 0 && z < size.y - 1 {
                let mut steepest = vec![(0.0, 0); size.x - 2];
                for (way, others) in neighbour_rows(heights, z, 1, size.x - 2).into_iter().enumerate() {
                    for ((best, height), other) in steepest.iter_mut().zip(&heights.row(z)[1..]).zip(others) {
                        let slope = (height - other) * NEARNESS[way];
                        *best = if slope > best.0 { (slope, around[way] as i32) } else { *best };
                    }
                }
                row[1..]
                    .iter_mut()
                    .zip(steepest)
                    .for_each(|(receiver, best)| *receiver = receiver.wrapping_add_signed(best.1));
            }
        })?;
        let (mut pits, mut trail) = (Vec::new(), Vec::new());
        for start in 0..count {
            let mut cell = start;
            while labels[cell] == UNKNOWN && receivers[cell] as usize != cell {
                trail.push(cell);
                cell = receivers[cell] as usize;
            }
            if labels[cell] == UNKNOWN {
                let is_inside =
                    (1..size.x - 1).contains(&(cell % size.x)) && (1..size.y - 1).contains(&(cell / size.x));
                pits.extend(is_inside.then_some(cell as u32));
                labels[cell] = if is_inside { pits.len() as u32 } else { OUTSIDE };
            }
            trail.drain(..).for_each(|passed| labels[passed] = labels[cell]);
        }
        let mut basins = Self { receivers, labels, spills: vec![f32::MIN; pits.len() + 1], pits };
        workers.progress.check()?;
        basins.connect(heights);
        workers.progress.check().map(|()| basins)
    }

    /// The lowest between each two basins, sorted by the basin of their first cell. Each is there both ways round.
    fn passes(&self, heights: &Raster) -> Vec<(u32, Pass)> {
        let (width, labels, mut lowest) =
            (heights.size().x, &self.labels, FxHashMap::<(u32, u32), Pass>::default());
        // Pairs that wrap round a row's end are both on the rim, and so in one basin.
        for step in [1, width - 1, width, width + 1] {
            for (cell, (&a, &b)) in
                labels.iter().zip(&labels[step..]).enumerate().filter(|(_, (a, b))| a != b)
            {
                let level = rank(heights.values[cell].max(heights.values[cell + step]));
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

    /// Floods inward from the rim, and turns the way from each pass down to its pit round.
    fn connect(&mut self, heights: &Raster) {
        let (passes, mut is_reached) = (self.passes(heights), vec![false; self.spills.len()]);
        let leaving = |basin: u32| {
            let first = passes.partition_point(|(from, _)| *from < basin);
            passes[first..].iter().take_while(move |(from, _)| *from == basin).map(|(_, pass)| Reverse(*pass))
        };
        let mut queue: BinaryHeap<_> = leaving(OUTSIDE).collect();
        is_reached[OUTSIDE as usize] = true;
        while let Some(Reverse(Pass { cells: [outer, inner], .. })) = queue.pop() {
            let (basin, below) = (self.labels[inner as usize], self.labels[outer as usize]);
            if std::mem::replace(&mut is_reached[basin as usize], true) {
                continue;
            }
            let level = heights.values[outer as usize].max(heights.values[inner as usize]);
            self.spills[basin as usize] = level.max(self.spills[below as usize]);
            let (mut onward, mut cell) = (outer, inner);
            while onward != cell {
                (onward, cell) = (cell, std::mem::replace(&mut self.receivers[cell as usize], onward));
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
            *height += (self.spills[label as usize] - *height).max(0.0) * share;
        }
    }

    /// Cuts channels that fall by at least `fall` from cell to cell.
    pub fn carve(&self, heights: &mut Raster, fall: f32) {
        let (heights, mut pits) = (&mut heights.values, self.pits.clone());
        // The deepest first, so that the others soon meet a channel that is low enough.
        pits.sort_by_key(|&pit| rank(heights[pit as usize]));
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

/// Cuts again and again, blurring each cut by one of `radii`, so that the last and sharp one has little left to do.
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
