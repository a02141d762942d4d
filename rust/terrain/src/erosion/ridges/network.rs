//! A drainage network that is grown uphill from its outlets, with Dijkstra's algorithm.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::f32::consts::SQRT_2;

use glam::USizeVec2;
use karst_base::{Cancelled, Progress};

use crate::Raster;
use crate::erosion::flow::NEIGHBOURS;
use crate::heightfield::rim;
use crate::math::sort_key;

pub struct Network {
    pub heights: Raster,
    /// The cell that each cell drains to. An outlet drains to itself.
    pub receivers: Vec<u32>,
    /// Every cell comes after its receiver.
    pub order: Vec<u32>,
}

/// A way down from a cell to a neighbour whose height is known.
pub struct Descent {
    pub cell: usize,
    pub to_height: f32,
    /// In cells.
    pub distance: f32,
    /// How much lower the ground is beside that neighbour. The steepest way lies between the two, unless this is 0.
    pub side_drop: f32,
}

impl Descent {
    /// The height from which the ground falls by `drop` for each cell in its steepest direction.
    pub fn height_for(&self, drop: f32) -> f32 {
        let sideways = (self.side_drop * self.side_drop).min(0.5 * drop * drop);
        self.to_height + self.distance * (drop * drop - sideways).sqrt()
    }
}

impl Network {
    /// `outlets` has the height of each outlet and NaN elsewhere, and all of its rim must be outlets. `climb` returns the
    /// height that a cell gets from a descent. Each cell takes the lowest, so the land has no hollows, and a crest wherever
    /// two slopes meet. `grain` has a random number from 0 to 1 for each cell.
    pub fn grow(
        outlets: &Raster,
        grain: &Raster,
        progress: &Progress,
        climb: impl Fn(&Descent) -> f32,
    ) -> Result<Self, Cancelled> {
        let count = outlets.values.len();
        let entry = |cell: usize, height: f32| Reverse(u64::from(sort_key(height)) << 32 | cell as u64);
        let mut heights = outlets.clone().map(|height| if height.is_nan() { f32::MAX } else { height });
        let width = outlets.size().x;
        let mut order: Vec<u32> = rim(outlets.size()).map(|cell| (cell.y * width + cell.x) as u32).collect();
        let mut is_settled = vec![false; count];
        order.iter().for_each(|&cell| is_settled[cell as usize] = true);
        let mut receivers: Vec<u32> = (0..count as u32).collect();
        // An inner outlet can still be captured by a lower river, or it would be left standing on a wall.
        let inner =
            outlets.values.iter().enumerate().filter(|(cell, height)| !height.is_nan() && !is_settled[*cell]);
        let mut queue: BinaryHeap<_> = inner.map(|(cell, &height)| entry(cell, height)).collect();
        let mut next = 0;
        while let Some(&from) = order.get(next) {
            let from = from as usize;
            let to_height = heights.values[from];
            // For a step along each axis, this is the lowest known cell among `from` and the two beside it.
            let lowest_beside = [width, 1].map(|across| {
                let known = [from.wrapping_sub(across), from + across]
                    .into_iter()
                    .filter(|&cell| is_settled.get(cell) == Some(&true));
                known.fold(
                    from,
                    |lowest, cell| if heights.values[cell] < heights.values[lowest] { cell } else { lowest },
                )
            });
            for (x, z) in NEIGHBOURS {
                // A step that wraps around the end of a row lands on the rim, which is settled.
                let cell = from.wrapping_add_signed(z * width as isize + x);
                if is_settled.get(cell) != Some(&false) {
                    continue;
                }
                let is_diagonal = x != 0 && z != 0;
                let beside = if is_diagonal { from } else { lowest_beside[usize::from(x == 0)] };
                let side_drop = to_height - heights.values[beside];
                let distance = if is_diagonal { SQRT_2 } else { 1.0 };
                let height = climb(&Descent { cell, to_height, distance, side_drop });
                if height < heights.values[cell] {
                    heights.values[cell] = height;
                    // Chance picks one of the two, so that water follows the slope and not the grid.
                    let turns = side_drop > grain.values[cell] * (height - to_height);
                    receivers[cell] = if turns { beside } else { from } as u32;
                    queue.push(entry(cell, height));
                }
            }
            next += 1;
            while next == order.len()
                && let Some(Reverse(lowest)) = queue.pop()
            {
                if !std::mem::replace(&mut is_settled[lowest as u32 as usize], true) {
                    order.push(lowest as u32);
                }
            }
            if next % 65_536 == 0 {
                progress.check()?;
            }
        }
        Ok(Self { heights, receivers, order })
    }

    pub fn size(&self) -> USizeVec2 {
        self.heights.size()
    }

    /// Lists each cell that is no outlet with its receiver, from the outlets up.
    pub fn links(&self) -> impl DoubleEndedIterator<Item = (usize, usize)> {
        let link = |&cell: &u32| (cell as usize, self.receivers[cell as usize] as usize);
        self.order.iter().map(link).filter(|(cell, receiver)| cell != receiver)
    }

    /// Counts the cells that drain through each cell.
    pub fn drainage(&self) -> Raster {
        let mut drainage = Raster::filled(self.size(), 1.0);
        self.links().rev().for_each(|(cell, receiver)| drainage.values[receiver] += drainage.values[cell]);
        drainage
    }

    /// Finds the height of the outlet that each cell drains to.
    pub fn base_levels(&self) -> Raster {
        let mut levels = self.heights.clone();
        self.links().for_each(|(cell, receiver)| levels.values[cell] = levels.values[receiver]);
        levels
    }
}
