//! Keeps the drops and jumps of each tile, until something changes that the tile has looked at.

use std::sync::{Arc, OnceLock};

use glam::{DVec3, IVec2, IVec3, Vec3Swizzles};
use karst_base::{Cancelled, Progress, in_pool};
use rayon::prelude::*;

use super::CellLink;
use super::finder::{Columns, FoundLink, LinkFinder, TileLinks};
use crate::octree::CellBox;

/// It has no tiles while the grid looks for no drops or jumps.
#[derive(Clone, Default)]
pub(crate) struct FoundLinks {
    /// A tile is searched when it is next needed, so a run of edits costs one search.
    tiles: Vec<OnceLock<Arc<TileLinks>>>,
    count: IVec2,
}

impl FoundLinks {
    pub fn new(size: IVec3) -> Self {
        let count = (size.xz() + 7) / 8;
        Self { tiles: vec![OnceLock::new(); count.element_product() as usize], count }
    }

    pub fn all<'a>(&'a self, finder: LinkFinder<'a>) -> impl Iterator<Item = &'a FoundLink> {
        (0..self.tiles.len()).flat_map(move |index| &self.tile(index, &finder).links)
    }

    /// Searches the tiles that need it now, on all threads.
    pub fn prepare(&self, finder: &LinkFinder, progress: &Progress) -> Result<(), Cancelled> {
        let missing: Vec<usize> =
            (0..self.tiles.len()).filter(|&index| self.tiles[index].get().is_none()).collect();
        in_pool(|| {
            missing.par_iter().try_for_each(|&index| progress.check().map(|()| _ = self.tile(index, finder)))
        })
    }

    /// Forgets the tiles that have looked into a box. None looks more than `reach` columns beyond its own.
    pub fn invalidate(&mut self, changed: CellBox, reach: i32) {
        let low = ((changed.low.xz() - reach) >> 3_i32).max(IVec2::ZERO);
        let high = ((changed.high.xz() + reach) >> 3_i32).min(self.count - 1);
        for (x, z) in (low.y..=high.y).flat_map(|z| (low.x..=high.x).map(move |x| (x, z))) {
            let tile = &mut self.tiles[(z * self.count.x + x) as usize];
            if tile.get().is_some_and(|tile| tile.footprint.iter().any(|seen| seen.overlaps(changed))) {
                tile.take();
            }
        }
    }

    /// Returns the tiles for a box that has moved by `shift` cells. The columns from `first` to `last` of the new
    /// box are as they were, and a tile that has looked only at those is kept.
    pub fn scrolled(&self, shift: IVec3, [first, last]: Columns, cell_size: DVec3) -> Self {
        let moved = |index: usize| {
            let old = self.position_of(index).saturating_add(shift.xz() / 8);
            let is_inside = shift.y == 0 && old.cmpge(IVec2::ZERO).all() && old.cmplt(self.count).all();
            let tile = is_inside.then(|| self.tiles[(old.y * self.count.x + old.x) as usize].get())??;
            let moved_box = |seen: &CellBox| CellBox { low: seen.low - shift, high: seen.high - shift };
            let footprint: Vec<CellBox> = tile.footprint.iter().map(moved_box).collect();
            let is_kept = |seen: &CellBox| {
                (seen.low.xz().cmpge(first) & seen.high.xz().cmple(last) | shift.xz().cmpeq(IVec2::ZERO))
                    .all()
            };
            let moved_link = |FoundLink { link, feet }: &FoundLink| FoundLink {
                link: CellLink {
                    from: link.from - shift,
                    to: link.to - shift,
                    anchors: link.anchors.map(|anchor| anchor - shift.as_dvec3()),
                    ..*link
                },
                feet: feet.map(|feet| feet - shift.as_dvec3() * cell_size),
            };
            footprint.iter().all(is_kept).then(|| {
                Arc::new(TileLinks { links: tile.links.iter().map(moved_link).collect(), footprint })
            })
        };
        let tiles =
            (0..self.tiles.len()).map(|index| moved(index).map_or_else(OnceLock::new, OnceLock::from));
        Self { tiles: tiles.collect(), count: self.count }
    }

    fn position_of(&self, index: usize) -> IVec2 {
        IVec2::new(index as i32 % self.count.x, index as i32 / self.count.x)
    }

    fn tile(&self, index: usize, finder: &LinkFinder) -> &TileLinks {
        self.tiles[index].get_or_init(|| Arc::new(finder.tile(self.position_of(index))))
    }
}
