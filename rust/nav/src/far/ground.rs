//! Reads the ground from the finest heights that anybody has computed, and never waits for more.
//!
//! Chunks are built from the same cache, so a traveller in sight stands on the land that is drawn.

use std::sync::Arc;

use glam::{DVec2, I64Vec2, Vec3, Vec3Swizzles};
use karst_base::{Job, Progress};
use rustc_hash::FxHashMap;

use super::land::{Land, LandVersion, VertexSquare, cell_of};

/// Heights are copied from the terrain's cache in blocks of 2 to the power of this many cells.
const BLOCK_LEVEL: u32 = 4;
const MAX_BLOCKS: usize = 64;
/// A request covers this many metres to each side, but no more vertices than the limit.
const REQUEST_REACH: f64 = 32.0;
const MAX_REQUEST_VERTICES: i64 = 256;

#[derive(Clone, Copy, Debug)]
pub(super) struct GroundPoint {
    pub position: Vec3,
    pub normal: Vec3,
    /// On level 0, this is the surface that colliders have.
    pub level: u32,
}

struct Block {
    square: VertexSquare,
    heights: Vec<f32>,
}

#[derive(Default)]
pub(super) struct GroundReader {
    version: LandVersion,
    blocks: FxHashMap<I64Vec2, Block>,
    request: Option<Job<()>>,
}

impl GroundReader {
    /// Returns `None` off the land, on flat land, and where no heights are cached.
    pub fn at(&mut self, land: &Land, position: Vec3) -> Option<GroundPoint> {
        if land.is_flat() || !land.covers(position) {
            return None;
        }
        let point = land.to_land(position);
        let place = cell_of(point, BLOCK_LEVEL);
        if self.version != land.version || !self.blocks.contains_key(&place) {
            if self.version != land.version || self.blocks.len() >= MAX_BLOCKS {
                self.version = land.version;
                self.blocks.clear();
            }
            self.blocks.insert(place, Block::read(land, place, land.travel_level())?);
        }
        let block = &self.blocks[&place];
        let (height, rise) = block.surface_at(point.xz());
        Some(GroundPoint {
            position: position.with_y(land.to_world(point.with_y(height)).y),
            normal: land.normal(rise),
            level: block.square.level,
        })
    }

    /// Takes finer heights wherever somebody has computed them since they were read.
    pub fn refine(&mut self, land: &Land) {
        for (&place, block) in self.blocks.iter_mut().filter(|_| self.version == land.version) {
            if let Some(finer) =
                block.square.level.checked_sub(1).and_then(|level| Block::read(land, place, level))
            {
                *block = finer;
            }
        }
    }

    /// Returns the ground if it is known on `level` or finer. Otherwise a worker computes it, once any earlier request is done.
    pub fn require(&mut self, land: &Land, position: Vec3, level: u32) -> Option<GroundPoint> {
        let is_enough = |ground: &GroundPoint| ground.level <= level;
        let known = self.at(land, position).filter(is_enough).or_else(|| {
            self.refine(land);
            self.at(land, position).filter(is_enough)
        });
        let is_busy = || self.request.as_ref().is_some_and(|job| job.poll().is_none());
        if known.is_none() && !land.is_flat() && land.covers(position) && !is_busy() {
            let source = Arc::clone(&land.source);
            let square = square_around(land, position, level);
            self.request = Some(Job::queue_slow(move |progress| _ = source.heights(square, progress)));
        }
        known
    }

    /// Computes full detail around a position on this thread.
    pub fn wait_for_detail(&mut self, land: &Land, position: Vec3) {
        let block = Block::square(cell_of(land.to_land(position), BLOCK_LEVEL), 0);
        // Nothing can cancel this.
        let _ = land.source.heights(block, &Progress::default());
        self.refine(land);
    }
}

/// The square is made of whole blocks.
fn square_around(land: &Land, position: Vec3, level: u32) -> VertexSquare {
    let own = Block::square(cell_of(land.to_land(position), BLOCK_LEVEL), level);
    let quads = own.side as i64 - 1;
    let reach = ((REQUEST_REACH / land.cell_size(level)).ceil() as i64).min(MAX_REQUEST_VERTICES);
    let margin = (reach + quads - 1) / quads * quads;
    VertexSquare { level, first: own.first - margin, side: own.side + 2 * margin as usize }
}

impl Block {
    fn square(place: I64Vec2, level: u32) -> VertexSquare {
        let quads = 1 << BLOCK_LEVEL.saturating_sub(level);
        VertexSquare { level, first: (place << BLOCK_LEVEL) >> level, side: quads + 1 }
    }

    fn read(land: &Land, place: I64Vec2, coarsest_level: u32) -> Option<Self> {
        (0..=coarsest_level).find_map(|level| {
            let square = Self::square(place, level);
            Some(Self { square, heights: land.source.cached_heights(square)? })
        })
    }

    /// Returns the height, and how much it rises along a cell of level 0.
    fn surface_at(&self, cell: DVec2) -> (f64, DVec2) {
        let VertexSquare { level, first, side } = self.square;
        let stride = f64::from(1 << level);
        let place = cell / stride - first.as_dvec2();
        let quad = place.floor().clamp(DVec2::ZERO, DVec2::splat(side as f64 - 2.0));
        let within = place - quad;
        let index = quad.y as usize * side + quad.x as usize;
        let [corner, right, below, opposite] =
            [0, 1, side, side + 1].map(|offset| f64::from(self.heights[index + offset]));
        if within.element_sum() <= 1.0 {
            let rise = DVec2::new(right, below) - corner;
            (corner + rise.dot(within), rise / stride)
        } else {
            let rise = opposite - DVec2::new(below, right);
            (opposite + rise.dot(within - 1.0), rise / stride)
        }
    }
}
