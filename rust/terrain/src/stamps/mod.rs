//! Shapes that a designer places on the land. Each cell's result depends only on that cell, so they need no cache.

mod shapes;
mod stamp;

use std::sync::{Arc, OnceLock};

use glam::{DVec2, I64Vec2};
use rustc_hash::FxHashMap;

pub use self::shapes::StampShape;
pub use self::stamp::{Stamp, StampBlend, StampPose, StampSettings};
use crate::Raster;
use crate::change::CellRect;

/// Questions about one cell look stamps up in squares of this many cells.
const BUCKET_CELLS: f64 = 128.0;
/// A stamp that covers more squares than this is tried for every cell.
const MAX_BUCKETS: f64 = 64.0;

#[derive(Debug, Default)]
struct StampIndex {
    buckets: FxHashMap<I64Vec2, Vec<usize>>,
    large: Vec<usize>,
}

#[derive(Debug, Default)]
struct StampList {
    stamps: Vec<Arc<Stamp>>,
    /// These are kept side by side, so that a scan of them is quick.
    bounds: Vec<CellRect>,
    index: OnceLock<StampIndex>,
}

/// Stamps in the order in which they are applied. Clones share them.
#[derive(Clone, Debug, Default)]
pub struct Stamps(Arc<StampList>);

impl PartialEq for Stamps {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
            || self.0.stamps.len() == other.0.stamps.len() && self.difference(other).is_empty()
    }
}

impl FromIterator<Arc<Stamp>> for Stamps {
    fn from_iter<I: IntoIterator<Item = Arc<Stamp>>>(stamps: I) -> Self {
        let stamps: Vec<_> = stamps.into_iter().collect();
        let bounds = stamps.iter().map(|stamp| stamp.bounds).collect();
        Self(Arc::new(StampList { stamps, bounds, index: OnceLock::new() }))
    }
}

fn bucket_of(cell: DVec2) -> I64Vec2 {
    (cell / BUCKET_CELLS).floor().as_i64vec2()
}

impl Stamps {
    pub fn is_empty(&self) -> bool {
        self.0.stamps.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Arc<Stamp>> {
        self.0.stamps.iter()
    }

    fn within(&self, [first, last]: CellRect) -> impl Iterator<Item = &Stamp> {
        let all = self.0.bounds.iter().zip(&self.0.stamps);
        all.filter(move |([low, high], _)| low.cmple(last).all() && first.cmple(*high).all())
            .map(|(_, stamp)| &**stamp)
    }

    /// Stamps a grid with these rising columns and rows of world cells.
    pub(crate) fn apply(&self, lines: [&[i64]; 2], heights: &mut Arc<Raster>) {
        let [columns, rows] = lines;
        let corners = [[columns[0], rows[0]], [columns[columns.len() - 1], rows[rows.len() - 1]]];
        for stamp in self.within(corners.map(|corner| I64Vec2::from(corner).as_dvec2())) {
            let [across, down] = [0, 1].map(|axis| {
                let [low, high] = stamp.bounds.map(|corner| corner[axis]);
                let before = lines[axis].partition_point(|&line| (line as f64) < low);
                before..lines[axis].partition_point(|&line| line as f64 <= high)
            });
            let values = &mut Arc::make_mut(heights).values;
            for z in down {
                for x in across.clone() {
                    let height = &mut values[z * columns.len() + x];
                    *height = stamp.apply(DVec2::new(columns[x] as f64, rows[z] as f64), *height);
                }
            }
        }
    }

    /// Returns the same height as [`Self::apply`] for one world cell.
    pub(crate) fn height_at(&self, cell: DVec2, ground: f32) -> f32 {
        if self.is_empty() {
            return ground;
        }
        let index = self.0.index.get_or_init(|| self.make_index());
        let mut near =
            [index.buckets.get(&bucket_of(cell)).map_or(&[][..], Vec::as_slice), &index.large].concat();
        near.retain(|&near| {
            self.0.bounds[near][0].cmple(cell).all() && cell.cmple(self.0.bounds[near][1]).all()
        });
        near.sort_unstable();
        near.into_iter().fold(ground, |height, near| self.0.stamps[near].apply(cell, height))
    }

    fn make_index(&self) -> StampIndex {
        let mut index = StampIndex::default();
        for (number, &[low, high]) in self.0.bounds.iter().enumerate() {
            if ((high - low) / BUCKET_CELLS + 1.0).element_product() > MAX_BUCKETS {
                index.large.push(number);
                continue;
            }
            let [low, high] = [low, high].map(bucket_of);
            for bucket in (low.y..=high.y).flat_map(|z| (low.x..=high.x).map(move |x| I64Vec2::new(x, z))) {
                index.buckets.entry(bucket).or_default().push(number);
            }
        }
        index
    }

    /// Returns a test of whether a world cell within a rectangle is on a pad.
    pub(crate) fn pads_within(&self, cells: CellRect) -> impl Fn(DVec2) -> bool {
        let pads: Vec<_> = self.within(cells).filter(|stamp| stamp.settings.shape.is_pad()).collect();
        move |cell| pads.iter().any(|pad| pad.is_pad_at(cell))
    }

    /// Those within a rectangle move the ground by no more than this together, besides bringing it nearer to zero.
    pub(crate) fn reach_within(&self, cells: CellRect) -> f32 {
        self.within(cells).map(Stamp::reach).sum()
    }

    /// Lists rectangles of world cells that hold all in which two lists differ.
    pub(crate) fn difference(&self, before: &Self) -> Vec<CellRect> {
        if Arc::ptr_eq(&self.0, &before.0) {
            return Vec::new();
        }
        let is_same = |(a, b): &(&Arc<Stamp>, &Arc<Stamp>)| Arc::ptr_eq(a, b) || a == b;
        let start = self.0.stamps.iter().zip(&before.0.stamps).take_while(is_same).count();
        let [own, other] = [self, before].map(|list| &list.0.stamps[start..]);
        let end = own.iter().rev().zip(other.iter().rev()).take_while(is_same).count();
        let [own, other] = [own, other].map(|rest| &rest[..rest.len() - end]);
        if own.len() != other.len() {
            return own.iter().chain(other).map(|stamp| stamp.bounds).collect();
        }
        own.iter().zip(other).filter(|pair| !is_same(pair)).flat_map(|(a, b)| [a.bounds, b.bounds]).collect()
    }
}
