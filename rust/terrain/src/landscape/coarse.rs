//! The window's ground with rows and columns left out, as a navmesh is baked from it.

use glam::{DVec2, USizeVec2, Vec3};
use karst_base::{Cancelled, Progress};
use rustc_hash::FxHashSet;

use super::Landscape;
use super::piece::ParentGrid;
use crate::change::CellRect;
use crate::heightfield::TRIANGLES;
use crate::noise::Window;
use crate::raster::Workers;

impl Landscape {
    /// How many cells wide a quad is if the window may have `side` vertices along a side.
    fn coarse_step(&self, side: usize) -> usize {
        (self.size() - 1).max_element().div_ceil(side - 1)
    }

    /// Grows a rectangle to whole coarse quads, and cuts it to the window. `None` if nothing is left.
    pub fn coarse_quads_around(&self, side: usize, [low, high]: CellRect) -> Option<CellRect> {
        let step = self.coarse_step(side) as f64;
        let first = self.first.as_dvec2();
        let low = (((low - first) / step).floor() * step).max(DVec2::ZERO);
        let high = (((high - first) / step).ceil() * step).min((self.size() - 1).as_dvec2());
        low.cmplt(high).all().then_some([first + low, first + high])
    }

    /// Returns the corners of the clockwise triangles of [`Self::coarse_quads_around`]. A quad that has any hole is
    /// left out.
    pub fn coarse_triangles(
        &self,
        side: usize,
        cells: CellRect,
        progress: &Progress,
    ) -> Result<Vec<Vec3>, Cancelled> {
        let Some([low, high]) = self.coarse_quads_around(side, cells) else { return Ok(Vec::new()) };
        let last = (high - low).as_usizevec2();
        let window = Window { first: low.as_i64vec2(), size: last + 1 };
        let ground = if window.size == self.size() {
            self.field()
        } else {
            &self.sampler.heightfield(window, Workers { threads: 1, progress: &progress.uncounted() })?
        };
        let within = ParentGrid { offset: (window.first - self.first).as_usizevec2(), size: self.size() };
        let step = self.coarse_step(side);
        let holed: FxHashSet<_> =
            self.sampler.holes(0, window).into_iter().map(|quad| quad / step * step).collect();
        let quads = (0..last.y)
            .step_by(step)
            .flat_map(|z| (0..last.x).step_by(step).map(move |x| USizeVec2::new(x, z)));
        let corners = |quad: USizeVec2| {
            TRIANGLES.map(|corner| within.vertex(ground, (quad + USizeVec2::from(corner) * step).min(last)))
        };
        Ok(quads.filter(|quad| !holed.contains(quad)).flat_map(corners).collect())
    }
}
