//! Finds the things near a box without looking at all of them.

use std::sync::Arc;

use glam::{DVec2, IVec2, Vec3Swizzles};
use rustc_hash::FxHashMap;

use super::Bounds;

/// So few things are quicker to scan than to look up.
const MAX_LISTED: usize = 16;
/// The side of the smallest squares, in metres. Each level's are four times as wide as the last's.
const SMALLEST_SIDE: f64 = 8.0;
const LEVELS: usize = 6;

type Bucket<T> = Arc<Vec<(Bounds, T)>>;

/// A loose grid over X and Z. A thing is in the square that holds its middle, on the first level that is as wide as
/// the thing. A clone shares the buckets.
#[derive(Clone)]
pub struct Buckets<T> {
    /// The first few things, and those too wide for any square.
    listed: Vec<(Bounds, T)>,
    levels: Vec<FxHashMap<IVec2, Bucket<T>>>,
}

impl<T> Default for Buckets<T> {
    fn default() -> Self {
        Self { listed: Vec::new(), levels: Vec::new() }
    }
}

fn side_on(level: usize) -> f64 {
    SMALLEST_SIDE * f64::from(1 << (2 * level))
}

fn square_of(point: DVec2, level: usize) -> IVec2 {
    (point / side_on(level)).floor().as_ivec2()
}

/// Visits the squares of a level that may hold something within `bounds`.
fn for_each_square<T>(
    squares: &FxHashMap<IVec2, Bucket<T>>,
    level: usize,
    bounds: Bounds,
    mut visit: impl FnMut(IVec2),
) {
    let loose = bounds.grown(0.51 * side_on(level));
    let first = square_of(loose.low.xz(), level);
    let last = square_of(loose.high.xz(), level);
    let span = (last.as_dvec2() - first.as_dvec2() + 1.0).abs().max(DVec2::ONE);
    if span.element_product() > squares.len() as f64 {
        squares.keys().copied().filter(|key| key.cmpge(first).all() && key.cmple(last).all()).for_each(visit);
        return;
    }
    for z in first.y..=last.y {
        (first.x..=last.x).for_each(|x| visit(IVec2::new(x, z)));
    }
}

impl<T: Clone> Buckets<T> {
    pub fn insert(&mut self, bounds: Bounds, thing: T) {
        let width = (bounds.high - bounds.low).xz().max_element();
        let level = (0..LEVELS).find(|&level| (0.0..=side_on(level)).contains(&width));
        let Some(level) = level.filter(|_| self.listed.len() >= MAX_LISTED) else {
            return self.listed.push((bounds, thing));
        };
        self.levels.resize_with(self.levels.len().max(level + 1), FxHashMap::default);
        let square = square_of(bounds.low.midpoint(bounds.high).xz(), level);
        Arc::make_mut(self.levels[level].entry(square).or_default()).push((bounds, thing));
    }

    /// Visits the things that overlap `bounds`, in no particular order.
    pub fn for_each_near<'a>(&'a self, bounds: Bounds, mut visit: impl FnMut(&'a T)) {
        let mut scan = |things: &'a [(Bounds, T)]| {
            things.iter().filter(|(own, _)| own.overlaps(bounds)).for_each(|(_, thing)| visit(thing));
        };
        scan(&self.listed);
        for (level, squares) in self.levels.iter().enumerate() {
            for_each_square(squares, level, bounds, |square| {
                if let Some(bucket) = squares.get(&square) {
                    scan(bucket);
                }
            });
        }
    }

    /// Removes the things that overlap `bounds` and are unwanted, and returns their bounds.
    pub fn remove_near(&mut self, bounds: Bounds, is_unwanted: impl Fn(&T) -> bool) -> Vec<Bounds> {
        let goes = |entry: &(Bounds, T)| entry.0.overlaps(bounds) && is_unwanted(&entry.1);
        let mut removed: Vec<_> = self.listed.extract_if(.., |entry| goes(entry)).collect();
        for (level, squares) in self.levels.iter_mut().enumerate() {
            let mut near = Vec::new();
            for_each_square(squares, level, bounds, |square| near.push(square));
            for square in near {
                if let Some(bucket) = squares.get_mut(&square).filter(|bucket| bucket.iter().any(goes)) {
                    removed.extend(Arc::make_mut(bucket).extract_if(.., |entry| goes(entry)));
                }
            }
        }
        removed.into_iter().map(|(bounds, _)| bounds).collect()
    }
}
