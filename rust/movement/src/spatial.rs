//! Finds what is near a point, in a hashed grid of level cells that is filled anew in each tick.

use std::ops::ControlFlow;

use glam::{IVec2, Vec3, Vec3Swizzles};

/// Up to this many entries, a linear search is faster than sorting them.
const MAX_UNSORTED: usize = 16;

#[derive(Clone, Copy, Debug, Default)]
struct HashedPoint {
    position: Vec3,
    cell: IVec2,
    index: u32,
}

#[derive(Debug)]
pub struct SpatialHash {
    cells_per_metre: f32,
    /// These are in the order in which they were added.
    added: Vec<HashedPoint>,
    /// These are the same entries, sorted by bucket.
    sorted: Vec<HashedPoint>,
    /// Bucket `i` is `sorted[starts[i]..starts[i + 1]]`. This is empty while the entries are unsorted.
    starts: Vec<u32>,
}

impl SpatialHash {
    pub fn new(cell_size: f32) -> Self {
        Self { cells_per_metre: 1.0 / cell_size, added: Vec::new(), sorted: Vec::new(), starts: Vec::new() }
    }

    pub fn clear(&mut self) {
        self.added.clear();
        self.starts.clear();
    }

    /// Indices must rise from call to call.
    pub fn add(&mut self, index: usize, position: Vec3) {
        self.starts.clear();
        self.added.push(HashedPoint { position, cell: self.cell_of(position), index: index as u32 });
    }

    pub fn contains(&self, index: usize) -> bool {
        self.added.binary_search_by_key(&(index as u32), |entry| entry.index).is_ok()
    }

    pub fn indices(&self) -> impl Iterator<Item = usize> {
        self.added.iter().map(|entry| entry.index as usize)
    }

    /// Call it after the last `add`. Without it, searches are right but slow.
    pub fn sort(&mut self) {
        if self.added.len() <= MAX_UNSORTED || !self.starts.is_empty() {
            return;
        }
        let buckets = self.added.len().next_power_of_two();
        self.starts.resize(buckets + 1, 0);
        self.added.iter().for_each(|entry| self.starts[bucket(entry.cell, buckets)] += 1);
        (1..=buckets).for_each(|index| self.starts[index] += self.starts[index - 1]);
        self.sorted.resize(self.added.len(), HashedPoint::default());
        for &entry in &self.added {
            let start = &mut self.starts[bucket(entry.cell, buckets)];
            *start -= 1;
            self.sorted[*start as usize] = entry;
        }
    }

    /// Visits the index of each entry within `radius`, until told to stop.
    pub fn near(&self, centre: Vec3, radius: f32, mut visit: impl FnMut(usize) -> ControlFlow<()>) {
        let mut check = |entry: &HashedPoint| {
            let is_near = entry.position.distance_squared(centre) <= radius * radius;
            if is_near { visit(entry.index as usize) } else { ControlFlow::Continue(()) }
        };
        let span = 2.0 * radius * self.cells_per_metre + 1.0;
        if self.starts.is_empty() || span * span > self.added.len() as f32 {
            let _ = self.added.iter().try_for_each(check);
            return;
        }
        let low = self.cell_of(centre - radius);
        let high = self.cell_of(centre + radius);
        for cell in (low.y..=high.y).flat_map(|z| (low.x..=high.x).map(move |x| IVec2::new(x, z))) {
            let bucket = bucket(cell, self.starts.len() - 1);
            let entries = &self.sorted[self.starts[bucket] as usize..self.starts[bucket + 1] as usize];
            if entries.iter().filter(|entry| entry.cell == cell).try_for_each(&mut check).is_break() {
                return;
            }
        }
    }

    /// Truncating is quicker than rounding down. It only makes the cells along the axes twice as wide.
    fn cell_of(&self, position: Vec3) -> IVec2 {
        (position.xz() * self.cells_per_metre).as_ivec2()
    }
}

/// Neighbours along X are in neighbouring buckets.
fn bucket(cell: IVec2, buckets: usize) -> usize {
    (cell.x as u32).wrapping_add((cell.y as u32).wrapping_mul(0x9E37_79B1) >> 12) as usize & (buckets - 1)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn it_finds_exactly_what_is_in_range(
            points in prop::collection::vec(prop::array::uniform3(-30.0..30.0_f32), 1..300),
            radius in 0.0..20.0_f32,
        ) {
            let points: Vec<Vec3> = points.into_iter().map(Vec3::from).collect();
            let mut grid = SpatialHash::new(3.0);
            let mut found = Vec::new();
            points.iter().enumerate().for_each(|(index, &point)| grid.add(index, point));
            grid.sort();
            grid.near(points[0], radius, |index| {
                found.push(index);
                ControlFlow::Continue(())
            });
            found.sort_unstable();
            let is_near = |&index: &usize| points[index].distance_squared(points[0]) <= radius * radius;
            prop_assert_eq!(found, (0..points.len()).filter(is_near).collect::<Vec<_>>());
        }
    }
}
