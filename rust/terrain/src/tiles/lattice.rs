//! Square tiles on a fixed lattice, and assembling a window from them.

use std::collections::BTreeMap;

use glam::{I64Vec2, USizeVec2};
use karst_base::Cancelled;

use crate::Raster;
use crate::channels::{Channels, Selection};
use crate::math::smoothstep;
use crate::noise::Window;

/// All lengths are in cells.
#[derive(Clone, Copy, PartialEq)]
pub struct Lattice {
    /// The distance from one tile to the next.
    pub pitch: i64,
    /// A tile fades out over this much on each side of its border.
    pub fade: i64,
    /// A tile is computed this far beyond its border.
    pub margin: i64,
}

impl Lattice {
    /// Cell (0, 0) is in the middle of a tile, so that a game that starts there waits for few.
    fn border(self, tile: I64Vec2) -> I64Vec2 {
        tile * self.pitch - self.pitch / 2
    }

    pub fn window_of(self, tile: I64Vec2) -> Window {
        Window { first: self.border(tile) - self.margin, size: USizeVec2::splat(self.side()) }
    }

    pub fn side(self) -> usize {
        (self.pitch + 2 * self.margin + 1) as usize
    }

    /// Lists the tiles that count within a window, row by row.
    pub fn tiles_in(self, window: Window) -> Vec<I64Vec2> {
        let [low, high] = [window.first - self.fade, window.last() + self.fade]
            .map(|cell| (cell + self.pitch / 2).div_euclid(I64Vec2::splat(self.pitch)));
        (low.y..=high.y).flat_map(|z| (low.x..=high.x).map(move |x| I64Vec2::new(x, z))).collect()
    }

    /// The weight of a tile at a cell that is this far from its first border.
    fn weight(self, cell: i64) -> f32 {
        let past = |border: i64| smoothstep(-self.fade as f32, self.fade as f32, (cell - border) as f32);
        past(0) - past(self.pitch)
    }

    /// A cell's tiles are always added in the same order, so its bits do not depend on the window.
    pub fn assemble(
        self,
        window: Window,
        selection: Selection,
        mut tile_at: impl FnMut(I64Vec2) -> Result<Channels, Cancelled>,
    ) -> Result<Channels, Cancelled> {
        self.blend(window, selection, |place, _| Ok((tile_at(place)?, self.border(place) - self.margin)))
    }

    /// Unlike [`Self::assemble`], this asks only for the part of each tile that is in the window.
    pub fn assemble_parts(
        self,
        window: Window,
        mut part_at: impl FnMut(Window) -> Result<Channels, Cancelled>,
    ) -> Result<Channels, Cancelled> {
        self.blend(window, Selection::All, |_, part| Ok((part_at(part)?, part.first)))
    }

    /// `source` returns land that covers a part of a tile, and the cell at which that land begins.
    fn blend(
        self,
        window: Window,
        selection: Selection,
        mut source: impl FnMut(I64Vec2, Window) -> Result<(Channels, I64Vec2), Cancelled>,
    ) -> Result<Channels, Cancelled> {
        let blank = || Raster::filled(window.size, 0.0);
        let mut heights = blank();
        let mut others = BTreeMap::new();
        for place in self.tiles_in(window) {
            let border = self.border(place);
            let low = (border - self.fade).max(window.first);
            let high = (border + self.pitch + self.fade - 1).min(window.last());
            let (tile, first) = source(place, Window { first: low, size: (high - low + 1).as_usizevec2() })?;
            let column_weights: Vec<f32> = (low.x..=high.x).map(|x| self.weight(x - border.x)).collect();
            let add = |sums: &mut Raster, source: &Raster| {
                for z in low.y..=high.y {
                    let row_weight = self.weight(z - border.y);
                    let [from, to] =
                        [first, window.first].map(|first| (I64Vec2::new(low.x, z) - first).as_usizevec2());
                    let sums = &mut sums.values[to.y * window.size.x + to.x..];
                    for ((sum, value), column_weight) in
                        sums.iter_mut().zip(&source.row(from.y)[from.x..]).zip(&column_weights)
                    {
                        *sum += value * (column_weight * row_weight);
                    }
                }
            };
            add(&mut heights, &tile.heights);
            for (channel, raster) in tile.selected(selection) {
                add(others.entry(channel).or_insert_with(blank), raster);
            }
        }
        Ok(others
            .into_iter()
            .fold(heights.into(), |all: Channels, (channel, raster)| all.with(channel, raster)))
    }
}
