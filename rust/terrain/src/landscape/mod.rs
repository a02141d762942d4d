//! Generated land, finite or endless, and all that can be asked of it.
//!
//! Cells are counted as [`Extent`] says. Positions are in metres from the middle of the window, which is the part of
//! the land that `resolution` and `offset` select.

mod changes;
mod coarse;
mod estimate;
mod line;
mod mouths;
mod piece;
mod ray;
mod wetness;

use std::sync::{Arc, OnceLock};

use glam::{DVec2, DVec3, I64Vec2, USizeVec2, Vec3Swizzles};
use karst_base::{Cancelled, Progress};

pub use self::estimate::HeightEstimate;
pub use self::line::meet_line;
pub use self::mouths::find_cave_mouths;
pub use self::piece::LandPiece;
pub(crate) use self::piece::ParentGrid;
pub use self::wetness::{Column, Footing};
use crate::caves::{CaveMesh, Tunnels};
use crate::change::CellRect;
use crate::channels::{Channel, Channels, Selection};
use crate::cover::Cover;
use crate::evaluator::{Extent, LandRecipe};
use crate::layers::{FlattenLayer, Layer, LayerKind};
use crate::noise::Window;
use crate::raster::Workers;
use crate::sampler::Sampler;
use crate::water::CacheMissPolicy;
use crate::{Edits, Heightfield, Overlay, Raster, SurfacePoint};

/// One mesh holds caves of at most this many columns.
pub const MAX_CAVE_COLUMNS: usize = 1025 * 1025;

#[derive(Clone)]
pub struct Landscape {
    /// The window's heights as the layers leave them.
    pub(crate) layers_field: Heightfield,
    /// The same under the overlay. An edit must not cost as much as the whole window, so this is made on demand.
    pub(crate) field: OnceLock<Heightfield>,
    /// All channels that the layers make in the window, with one more vertex on every side.
    pub(crate) padded_window: Channels,
    /// The cell of the window's first vertex.
    pub(crate) first: I64Vec2,
    pub(crate) sampler: Sampler,
    pub(crate) recipe: Arc<LandRecipe>,
    pub(crate) tunnels: Option<Arc<Tunnels>>,
    /// Scatters can keep clear of these layers, whose footprints are counted from the middle of the window.
    pub(crate) clearings: Arc<[FlattenLayer]>,
    pub(crate) cover: Arc<Cover>,
    pub(crate) threads: usize,
    pub(crate) is_coarse: bool,
}

impl Landscape {
    pub fn cell_size(&self) -> f32 {
        self.layers_field.cell_size()
    }

    /// The window's heights. After a change of the overlay, the first call goes over all of them.
    pub fn field(&self) -> &Heightfield {
        if self.overlay().is_empty() {
            return &self.layers_field;
        }
        self.field.get_or_init(|| {
            let mut heights = Arc::clone(&self.padded_window.heights);
            let workers = Workers { threads: self.threads, progress: &Progress::default() };
            self.sampler
                .cover(
                    0,
                    self.window().grown(1),
                    &mut heights,
                    CacheMissPolicy::Computing(workers),
                    |_, _| {},
                )
                .expect("nothing can cancel it");
            Heightfield::from_padded(heights, self.cell_size())
        })
    }

    /// The number of the window's vertices.
    pub fn size(&self) -> USizeVec2 {
        self.layers_field.size()
    }

    fn window(&self) -> Window {
        Window { first: self.first, size: self.size() }
    }

    pub fn overlay(&self) -> &Overlay {
        &self.sampler.overlay
    }

    pub fn cover(&self) -> &Cover {
        &self.cover
    }

    pub fn edits(&self) -> &Edits {
        &self.overlay().edits
    }

    /// The world cell at the land's cell (0, 0).
    pub fn origin(&self) -> I64Vec2 {
        self.extent().origin
    }

    pub fn threads(&self) -> usize {
        self.threads
    }

    pub(crate) fn extent(&self) -> &Extent {
        &self.sampler.extent
    }

    /// The land's first cell and its last.
    pub fn limits(&self) -> CellRect {
        self.extent().limits
    }

    /// Bounded land can be drawn and collided with as a whole. Other land exists only around those who need it.
    pub fn is_bounded(&self) -> bool {
        self.extent().is_bounded
    }

    /// The cell in the middle of the window.
    pub fn centre(&self) -> DVec2 {
        self.first.as_dvec2() + self.layers_field.half_cells()
    }

    pub fn cell_at(&self, position: DVec2) -> DVec2 {
        position / f64::from(self.cell_size()) + self.centre()
    }

    /// The lowest and the highest ground that the layers make. For endless land this is an estimate from before erosion.
    pub fn height_range(&self) -> (f32, f32) {
        let (low, high) = self.layers_field.bounds();
        self.sampler.estimated_height_range().unwrap_or((low.y, high.y))
    }

    pub fn cache_bytes(&self) -> usize {
        self.sampler.cache_bytes()
    }

    /// A channel's values at the window's vertices. `None` if no layer makes the channel.
    pub fn window_channel(&self, channel: Channel) -> Option<Raster> {
        self.padded_window.get(channel).map(Raster::without_rim)
    }

    /// Reads a rectangle of vertices on a level, on all of the land's threads.
    pub fn sample(
        &self,
        level: u32,
        first: I64Vec2,
        size: USizeVec2,
        progress: &Progress,
    ) -> Result<Channels, Cancelled> {
        self.sampler.sample(
            level,
            Window { first, size },
            Selection::All,
            Workers { threads: self.threads, progress },
        )
    }

    /// Reads only the heights of [`Self::sample`], and only on the calling thread.
    pub fn heights(
        &self,
        level: u32,
        first: I64Vec2,
        size: USizeVec2,
        progress: &Progress,
    ) -> Result<Raster, Cancelled> {
        let workers = Workers { threads: 1, progress: &progress.uncounted() };
        self.sampler
            .sample(level, Window { first, size }, Selection::HEIGHTS, workers)
            .map(Channels::into_heights)
    }

    /// Like [`Self::heights`], but it gives `None` rather than compute a tile or wait for one.
    pub fn cached_heights(&self, level: u32, first: I64Vec2, size: USizeVec2) -> Option<Raster> {
        self.sampler.cached(level, Window { first, size }, Selection::HEIGHTS).map(Channels::into_heights)
    }

    /// Whether heights that are not cached take long, as those of eroded or learned endless land do.
    pub fn is_slow_to_compute(&self) -> bool {
        !self.is_bounded() && self.recipe.layers.iter().any(Layer::is_slow)
    }

    /// Finds the first vertex and the size of the grid that holds all land between two cells.
    pub fn vertices_between(&self, low: DVec2, high: DVec2) -> Option<(I64Vec2, USizeVec2)> {
        let [first, last] = self.limits();
        let low = low.floor().max(first);
        let high = high.ceil().min(last);
        low.cmplt(high).all().then(|| (low.as_i64vec2(), (high - low).as_usizevec2() + 1))
    }

    /// Finds the surface above or below a position. Endless land that is not cached is computed first.
    pub fn surface_at(&self, position: DVec2) -> Option<SurfacePoint> {
        self.sampler.surface_at(self.cell_at(position), position, self.threads)
    }

    /// Reads a rectangle at full detail, with its caves. `is_sealed` walls the tunnels up at its rim.
    pub fn piece(
        &self,
        (first, size): (I64Vec2, USizeVec2),
        is_sealed: bool,
        threads: usize,
        progress: &Progress,
    ) -> Result<LandPiece, Cancelled> {
        let uncounted = Workers { threads, progress: &progress.uncounted() };
        let field = self.sampler.heightfield(Window { first, size }, uncounted)?;
        let caves = self.carve(&field, first, is_sealed, Workers { threads, progress })?;
        Ok(LandPiece { within: ParentGrid::whole(&field), field, caves })
    }

    pub fn has_caves(&self) -> bool {
        self.tunnels.is_some()
    }

    /// How many columns the caves' grid has along a cell.
    pub fn cave_steps(&self) -> usize {
        self.tunnels.as_ref().map_or(1, |tunnels| tunnels.settings.steps_in_cell(self.cell_size()))
    }

    /// Meshes the caves under some ground, whose first vertex is at the cell `first`, and opens its holes.
    pub(crate) fn carve(
        &self,
        ground: &Heightfield,
        first: I64Vec2,
        is_sealed: bool,
        workers: Workers,
    ) -> Result<CaveMesh, Cancelled> {
        self.carve_within(ground, first, ParentGrid::whole(ground), is_sealed, workers)
    }

    fn carve_within(
        &self,
        ground: &Heightfield,
        first: I64Vec2,
        within: ParentGrid,
        is_sealed: bool,
        workers: Workers,
    ) -> Result<CaveMesh, Cancelled> {
        let carve =
            |tunnels: &Tunnels| tunnels.carve(ground, self.origin() + first, within, is_sealed, workers);
        let caves = self.tunnels.as_deref().map_or(Ok(CaveMesh::default()), carve)?;
        Ok(caves.with_holes(self.sampler.holes(0, Window { first, size: ground.size() }), ground.size()))
    }

    /// Meshes the caves under the whole window. It leaves them out if they are too large for one mesh.
    pub fn window_caves(&self, progress: &Progress) -> Result<CaveMesh, Cancelled> {
        if self.size().element_product() * self.cave_steps().pow(2) > MAX_CAVE_COLUMNS {
            return Ok(CaveMesh::default().with_holes(self.sampler.holes(0, self.window()), self.size()));
        }
        self.carve(self.field(), self.first, false, Workers { threads: self.threads, progress })
    }

    /// Returns a test of whether a world cell within a rectangle is on a stamp's pad.
    pub(crate) fn pads_within(&self, cells: CellRect) -> impl Fn(DVec2) -> bool {
        let early = self.recipe.layers.iter().filter_map(|layer| match &layer.kind {
            LayerKind::Stamps(early) => Some(&early.stamps),
            _ => None,
        });
        let tests: Vec<_> =
            early.chain([&self.overlay().stamps]).map(|stamps| stamps.pads_within(cells)).collect();
        move |cell| tests.iter().any(|is_on_pad| is_on_pad(cell))
    }

    pub fn has_holes(&self) -> bool {
        self.edits().has_holes()
    }

    pub fn is_hole_at(&self, cell: DVec2) -> bool {
        self.edits().is_hole(cell.floor().as_i64vec2() + self.origin())
    }

    /// Tells whether a point is in the air of a tunnel.
    pub fn is_in_cave(&self, point: DVec3) -> bool {
        let ground =
            self.surface_at(point.xz()).map(|ground| ground.position.y).filter(|&ground| ground >= point.y);
        ground.is_some_and(|ground| {
            self.rock_at(self.cell_at(point.xz()), ground as f32, (ground - point.y) as f32) < 0.0
        })
    }

    /// Tells whether a point is in a tunnel or just under its floor, as a foot may be.
    pub(crate) fn is_on_cave_floor(&self, point: DVec3) -> bool {
        self.has_caves() && [0.0, 0.5].into_iter().any(|lift| self.is_in_cave(point + DVec3::Y * lift))
    }

    /// `ground` is the height of the surface at the cell. A hole counts as a mouth.
    pub fn is_near_mouth(&self, cell: DVec2, ground: f32) -> bool {
        self.rock_at(cell, ground, 0.0) < 0.15 || self.is_hole_at(cell)
    }

    /// Estimates how far into the rock a point is, in tunnel widths. It is negative in a tunnel.
    fn rock_at(&self, cell: DVec2, ground: f32, depth: f32) -> f32 {
        let mut value = [1.0];
        if let Some(tunnels) = &self.tunnels {
            let place = (cell + self.extent().origin.as_dvec2()) * f64::from(self.cell_size());
            tunnels.fill_column(place, ground, depth, &mut value);
        }
        value[0]
    }
}
