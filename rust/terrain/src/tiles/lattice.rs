//! Square tiles on a fixed lattice, and putting a window together from them.

use std::sync::Arc;

use glam::{I64Vec2, USizeVec2};
use karst_base::Cancelled;

use crate::layers::Stage;
use crate::math::smoothstep;
use crate::noise::Window;
use crate::{ErosionMaps, Raster};

/// In cells.
#[derive(Clone, Copy)]
pub struct Lattice {
    /// From one tile to the next.
    pub pitch: i64,
    /// A tile fades out over this much on each side of its border.
    pub fade: i64,
    /// How far beyond its border it is worked out.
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

    /// Row by row.
    pub fn tiles_in(self, window: Window) -> Vec<I64Vec2> {
        let [low, high] = [window.first - self.fade, window.last() + self.fade]
            .map(|cell| (cell + self.pitch / 2).div_euclid(I64Vec2::splat(self.pitch)));
        (low.y..=high.y).flat_map(|z| (low.x..=high.x).map(move |x| I64Vec2::new(x, z))).collect()
    }

    /// For a cell this far from a tile's first border.
    fn weight(self, cell: i64) -> f32 {
        let past = |border: i64| smoothstep(-self.fade as f32, self.fade as f32, (cell - border) as f32);
        past(0) - past(self.pitch)
    }

    /// A cell's tiles are always added in the same order, so its bits do not depend on the window.
    pub fn assemble(
        self,
        window: Window,
        mut tile_at: impl FnMut(I64Vec2) -> Result<Arc<Stage>, Cancelled>,
    ) -> Result<Stage, Cancelled> {
        self.blend(window, |place, _| Ok((tile_at(place)?, self.border(place) - self.margin)))
    }

    /// The same from only those parts of the tiles that are in the window.
    pub fn assemble_parts(
        self,
        window: Window,
        mut part_at: impl FnMut(Window) -> Result<Stage, Cancelled>,
    ) -> Result<Stage, Cancelled> {
        self.blend(window, |_, part| Ok((Arc::new(part_at(part)?), part.first)))
    }

    /// `source` gives land that covers a part of a tile, and the cell at which that land begins.
    fn blend(
        self,
        window: Window,
        mut source: impl FnMut(I64Vec2, Window) -> Result<(Arc<Stage>, I64Vec2), Cancelled>,
    ) -> Result<Stage, Cancelled> {
        let blank = || Raster::filled(window.size, 0.0);
        let (mut heights, mut maps) = (blank(), None);
        for place in self.tiles_in(window) {
            let border = self.border(place);
            let (low, high) = (
                (border - self.fade).max(window.first),
                (border + self.pitch + self.fade - 1).min(window.last()),
            );
            let (tile, first) = source(place, Window { first: low, size: (high - low + 1).as_usizevec2() })?;
            let across: Vec<f32> = (low.x..=high.x).map(|x| self.weight(x - border.x)).collect();
            let add = |sums: &mut Raster, source: &Raster| {
                for z in low.y..=high.y {
                    let (cell, down) = (I64Vec2::new(low.x, z), self.weight(z - border.y));
                    let (from, to) = ((cell - first).as_usizevec2(), (cell - window.first).as_usizevec2());
                    let sums = &mut sums.values[to.y * window.size.x + to.x..];
                    for ((sum, value), across) in
                        sums.iter_mut().zip(&source.row(from.y)[from.x..]).zip(&across)
                    {
                        *sum += value * (across * down);
                    }
                }
            };
            add(&mut heights, &tile.heights);
            if let Some(own) = &tile.maps {
                let maps = maps.get_or_insert_with(|| ErosionMaps { flow: blank(), sediment: blank() });
                add(&mut maps.flow, &own.flow);
                add(&mut maps.sediment, &own.sediment);
            }
        }
        Ok(Stage { heights, maps: maps.map(Arc::new) })
    }
}
