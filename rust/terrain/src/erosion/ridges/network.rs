//! A drainage network that is grown uphill from its outlets, with Dijkstra's algorithm.

use std::cmp::Reverse;
use std::f32::consts::SQRT_2;

use glam::USizeVec2;
use karst_base::{Cancelled, Progress};
use radix_heap::RadixHeapMap;

use crate::Raster;
use crate::erosion::flow::NEIGHBOURS;
use crate::heightfield::rim;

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
    /// What the caller has given for that cell.
    pub value: f32,
    pub to_height: f32,
    /// In cells.
    pub distance: f32,
    /// How much lower the ground is beside that neighbour. The steepest way lies between the two, unless this is 0.
    pub side_drop: f32,
}

impl Descent {
    /// The height from which the ground falls by `drop` for each cell in its steepest direction.
    #[inline]
    pub fn height_for(&self, drop: f32) -> f32 {
        let sideways = (self.side_drop * self.side_drop).min(0.5 * drop * drop);
        self.to_height + self.distance * (drop * drop - sideways).sqrt()
    }
}

/// All that the search reads of a cell lies together, since it jumps all over the land and mostly waits for memory.
#[derive(Clone, Copy)]
struct Cell {
    height: f32,
    value: f32,
    receiver: u32,
    grain: u16,
    is_settled: bool,
}

/// What a network is grown from.
pub struct Growth<'a> {
    /// The height of each outlet, and NaN elsewhere. All of the rim must be outlets.
    pub outlets: &'a Raster,
    /// Each cell's [`Descent::value`].
    pub values: &'a Raster,
    /// A random number from 0 to 1 for each cell.
    pub grain: &'a Raster,
    /// Cells whose heights are closer than this may be settled in any order, which makes the queue much faster.
    pub tolerance: f32,
}

impl Network {
    /// `climb` returns the height that a cell gets from a descent. Each cell takes the lowest, so the land has no hollows,
    /// and a crest wherever two slopes meet.
    pub fn grow(
        Growth { outlets, values, grain, tolerance }: Growth,
        progress: &Progress,
        climb: impl Fn(&Descent) -> f32,
    ) -> Result<Self, Cancelled> {
        let width = outlets.size().x;
        let cell_at = |index: usize| Cell {
            height: outlets.values[index].min(f32::MAX),
            value: values.values[index],
            receiver: index as u32,
            grain: (grain.values[index] * f32::from(u16::MAX)) as u16,
            is_settled: false,
        };
        let mut cells: Vec<_> = (0..outlets.values.len()).map(cell_at).collect();
        let mut order: Vec<u32> = rim(outlets.size()).map(|cell| (cell.y * width + cell.x) as u32).collect();
        order.iter().for_each(|&cell| cells[cell as usize].is_settled = true);
        let floor = cells.iter().fold(f32::MAX, |floor, cell| floor.min(cell.height));
        let key_of = |height: f32| Reverse(((height - floor) / tolerance) as u32);
        // An inner outlet can still be captured by a lower river, or it would be left standing on a wall.
        let inner = cells.iter().filter(|cell| cell.height < f32::MAX && !cell.is_settled);
        let mut queue: RadixHeapMap<_, _> = inner.map(|cell| (key_of(cell.height), cell.receiver)).collect();
        let mut next = 0;
        while let Some(&from) = order.get(next) {
            let from = from as usize;
            let to_height = cells[from].height;
            // For a step along each axis, this is the lowest known cell among `from` and the two beside it.
            let lowest_beside = [width, 1].map(|across| {
                let mut lowest = (from, to_height);
                for index in [from.wrapping_sub(across), from + across] {
                    if let Some(cell) =
                        cells.get(index).filter(|cell| cell.is_settled && cell.height < lowest.1)
                    {
                        lowest = (index, cell.height);
                    }
                }
                lowest
            });
            for (x, z) in NEIGHBOURS {
                // A step that wraps around the end of a row lands on the rim, which is settled.
                let index = from.wrapping_add_signed(z * width as isize + x);
                let Some(cell) = cells.get_mut(index).filter(|cell| !cell.is_settled) else { continue };
                let is_diagonal = x != 0 && z != 0;
                let (beside, beside_height) =
                    if is_diagonal { (from, to_height) } else { lowest_beside[usize::from(x == 0)] };
                let side_drop = to_height - beside_height;
                let distance = if is_diagonal { SQRT_2 } else { 1.0 };
                let height =
                    climb(&Descent { cell: index, value: cell.value, to_height, distance, side_drop });
                if height < cell.height {
                    cell.height = height;
                    // Chance picks one of the two, so that water follows the slope and not the grid.
                    let turns =
                        side_drop * f32::from(u16::MAX) > f32::from(cell.grain) * (height - to_height);
                    cell.receiver = if turns { beside } else { from } as u32;
                    // The queue takes no key that is ahead of one that has left it.
                    let key = key_of(height);
                    queue.push(queue.top().map_or(key, |top| key.min(top)), index as u32);
                }
            }
            next += 1;
            while next == order.len()
                && let Some((_, lowest)) = queue.pop()
            {
                if !std::mem::replace(&mut cells[lowest as usize].is_settled, true) {
                    order.push(lowest);
                }
            }
            if next % 65_536 == 0 {
                progress.check()?;
            }
        }
        let heights = Raster::new(outlets.size(), cells.iter().map(|cell| cell.height).collect());
        Ok(Self { heights, receivers: cells.iter().map(|cell| cell.receiver).collect(), order })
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
