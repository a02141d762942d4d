//! Which pages are kept, and the table in which the shader finds them.

use glam::{DVec2, I64Vec2, Vec4};

use super::PAGE_CELLS;
use crate::Landscape;
use crate::chunks::{MAX_LEVELS, Tile, TileLayout};

/// Every graphics card takes this many layers in one texture.
pub const MAX_PAGES: usize = 256;
/// The table wraps around after this many pages on each level.
pub const TABLE_SIDE: usize = 64;
/// Level 0 is used this many cells far, which is twice as far as chunks of the default size have those cells.
const REACH: f64 = 320.0;
/// Pages are built within this multiple of their level's reach, so they are ready before they are seen.
const BUILD_WITHIN: f64 = 1.1;
/// A level with at most this many pages is kept whole. That is all of a terrain of 1025 by 1025.
const MAX_RESIDENT_PAGES: usize = 81;
/// One viewer has at most about this many pages on a level.
const PAGES_ON_LEVEL: usize = 44;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PageLayout {
    pub tiles: TileLayout,
    /// All pages from this level up are always kept. For endless land it lies above the top level.
    pub resident_level: u32,
}

impl PageLayout {
    /// Covers the land's window, which for finite land is all of it.
    pub fn of_window(land: &Landscape) -> Self {
        let half = (land.size() - 1).as_dvec2() / 2.0;
        let limits = [land.centre() - half, land.centre() + half];
        let side = PAGE_CELLS as f64;
        let tiles = TileLayout { side, reach: REACH, top: 0, view: f64::INFINITY, limits };
        let tiles = tiles.stacked_to(2.0 * half.max_element() / side);
        let is_small = |&level: &u32| whole_level(&tiles, level).nth(MAX_RESIDENT_PAGES).is_none();
        Self { tiles, resident_level: (0..tiles.top).find(is_small).unwrap_or(tiles.top) }
    }

    /// `view_distance` is in metres, and counts only for endless land.
    pub fn of_land(land: &Landscape, view_distance: f32) -> Self {
        if land.is_bounded() {
            return Self::of_window(land);
        }
        let view = f64::from(view_distance / land.cell_size());
        let tiles = TileLayout { side: PAGE_CELLS as f64, reach: REACH, top: 0, view, limits: land.limits() };
        let tiles = tiles.stacked_to(view / REACH);
        Self { tiles, resident_level: tiles.top + 1 }
    }

    fn resident(&self) -> impl Iterator<Item = Tile> {
        (self.resident_level..=self.tiles.top).rev().flat_map(|level| whole_level(&self.tiles, level))
    }

    /// How many pages so many viewers need.
    pub fn capacity(&self, viewers: usize) -> usize {
        (self.resident().count() + self.resident_level as usize * PAGES_ON_LEVEL * viewers).min(MAX_PAGES)
    }

    /// Lists the pages within a share of each level's reach from any viewer. Those that are missed most come first.
    pub fn wanted(&self, viewers: &[DVec2], share: f64) -> Vec<Tile> {
        let mut near = Vec::new();
        for (level, &viewer) in
            (0..self.resident_level).flat_map(|level| viewers.iter().map(move |viewer| (level, viewer)))
        {
            let reach = self.tiles.reach_of(level);
            // The top level stands in for all others, so it has no gaps.
            let (share, urgency) = if level == self.tiles.top { (1.0, 0.0) } else { (share, 1.0) };
            let pages = self.tiles.tiles_near(level, viewer, BUILD_WITHIN * share * reach);
            near.extend(pages.map(|page| (urgency + self.tiles.distance(page, viewer) / reach, page)));
        }
        near.sort_by(|a, b| a.0.total_cmp(&b.0).then(b.1.level.cmp(&a.1.level)));
        let mut listed = rustc_hash::FxHashSet::default();
        let near = near.into_iter().map(|(_, page)| page).filter(|&page| listed.insert(page));
        self.resident().chain(near).take(self.capacity(viewers.len())).collect()
    }

    /// Makes an image of `TABLE_SIDE` squared texels for each level, one under the other. A texel has a page's layer,
    /// the next byte of its column and of its row, and 255.
    pub fn table(&self, pages: impl Iterator<Item = (Tile, usize)>) -> Vec<[u8; 4]> {
        let side = TABLE_SIDE as i64;
        let mut table = vec![[0; 4]; TABLE_SIDE * TABLE_SIDE * (self.tiles.top as usize + 1)];
        for (Tile { level, place }, layer) in pages {
            let slot = place.rem_euclid(I64Vec2::splat(side));
            let lap = place.div_euclid(I64Vec2::splat(side));
            table[((i64::from(level) * side + slot.y) * side + slot.x) as usize] =
                [layer as u8, lap.x as u8, lap.y as u8, 255];
        }
        table
    }

    /// Says for each level where a cell is: the shares of the way across its page, and then that page within the
    /// period of the table. The shader could not work that out in its floats.
    pub fn origins(&self, cell: DVec2) -> [Vec4; MAX_LEVELS] {
        std::array::from_fn(|level| {
            let place = cell / (PAGE_CELLS << level) as f64;
            let within = (place - place.floor()).as_vec2();
            let page = place.floor().rem_euclid(DVec2::splat(TABLE_SIDE as f64 * 256.0)).as_vec2();
            Vec4::new(within.x, within.y, page.x, page.y)
        })
    }
}

fn whole_level(tiles: &TileLayout, level: u32) -> impl Iterator<Item = Tile> {
    tiles.tiles_near(level, tiles.limits[0], f64::INFINITY)
}
