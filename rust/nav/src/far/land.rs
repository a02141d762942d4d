//! A terrain's heights, and where they lie in the world.
//!
//! Land space has the terrain's cells along X and Z, and its heights along Y. An origin shift does not change it.

use std::sync::Arc;

use glam::{DAffine3, DVec2, DVec3, I64Vec2, Vec3, Vec3Swizzles};
use karst_base::{Cancelled, Progress};

use crate::FootingSample;

/// No route is searched for on cells smaller than this, in metres, unless a coarser search has failed.
const FINEST_ROUTE_CELL: f64 = 2.0;
/// Costly land is read with about this spacing in metres, or on [`COSTLY_LEVEL`] if that is coarser.
const COSTLY_CELL: f64 = 8.0;
/// This level has a sixteenth of the vertices of full detail.
const COSTLY_LEVEL: u32 = 2;
/// Cells wider than this many metres hide too many cliffs to be worth what they save.
const WIDEST_COSTLY_CELL: f64 = 32.0;
/// A longer route than this many cells is searched for on a coarser level.
const MAX_ROUTE_CELLS: f64 = 1024.0;
const MAX_LEVEL: u32 = 24;

/// A square of vertices. Level `n` has every 2ⁿth vertex, and `first` is counted in those.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VertexSquare {
    pub level: u32,
    pub first: I64Vec2,
    pub side: usize,
}

/// Positions are in land space. A quad is split from its corner (1, 0) to its corner (0, 1).
pub trait HeightSource: Send + Sync {
    /// The first cell and the last.
    fn limits(&self) -> [DVec2; 2];

    /// Whether new heights take so long that full detail must be avoided.
    fn is_costly(&self) -> bool;

    /// Returns the heights row by row, and caches them for all readers. This can take seconds.
    fn heights(&self, square: VertexSquare, progress: &Progress) -> Result<Vec<f32>, Cancelled>;

    /// Like [`Self::heights`], but it neither computes nor waits.
    fn cached_heights(&self, square: VertexSquare) -> Option<Vec<f32>>;

    /// Returns the water and the roads row by row, or nothing for land that has neither. On a coarse level, a river or a
    /// road that passes near a vertex counts. Without `progress`, it fails rather than compute or wait.
    fn footing(
        &self,
        _square: VertexSquare,
        _progress: Option<&Progress>,
    ) -> Result<Vec<FootingSample>, Cancelled> {
        Ok(Vec::new())
    }

    fn has_water(&self) -> bool {
        false
    }

    fn has_roads(&self) -> bool {
        false
    }

    /// Returns the height of the water at a cell whose heights are cached in full detail.
    fn water_level_at(&self, _cell: DVec2) -> Option<f64> {
        None
    }

    fn has_caves(&self) -> bool {
        false
    }

    /// Whether a point of the surface is in the mouth of a cave, or close to one.
    fn is_near_mouth(&self, _point: DVec3) -> bool {
        false
    }

    /// This may compute the heights there in full detail.
    fn is_in_cave(&self, _point: DVec3) -> bool {
        false
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LandVersion {
    /// Tells terrains apart. It is 0 for flat land.
    pub id: i64,
    /// Grows with each change of the heights.
    pub revision: u64,
}

#[derive(Clone)]
pub struct Land {
    pub(super) source: Arc<dyn HeightSource>,
    pub version: LandVersion,
    to_world: DAffine3,
    from_world: DAffine3,
    /// The metres in a unit of land space, along each axis.
    pub(super) scale: DVec3,
}

impl Land {
    /// Returns `None` for land that is tilted, upside down or squashed flat.
    pub fn new(source: Arc<dyn HeightSource>, version: LandVersion, to_world: DAffine3) -> Option<Self> {
        let scale = DVec3::new(to_world.x_axis.length(), to_world.y_axis.y, to_world.z_axis.length());
        let tilt = DVec3::new(to_world.x_axis.y, to_world.y_axis.xz().length(), to_world.z_axis.y) / scale;
        let from_world = to_world.inverse();
        let is_upright = scale.y > 0.0 && tilt.abs().max_element() < 1e-4 && from_world.is_finite();
        is_upright.then_some(Self { source, version, to_world, from_world, scale })
    }

    /// Stands in where there is no terrain. Routes over it are straight until they meet a barrier.
    pub fn flat() -> Self {
        Self {
            source: Arc::new(FlatLand),
            version: LandVersion::default(),
            to_world: DAffine3::IDENTITY,
            from_world: DAffine3::IDENTITY,
            scale: DVec3::ONE,
        }
    }

    /// Flat land that follows the origin as this does.
    pub(super) fn flattened(&self) -> Self {
        Self { source: Arc::new(FlatLand), version: LandVersion::default(), ..*self }
    }

    /// The same land after its world has moved.
    pub fn translated(&self, by: Vec3) -> Self {
        let to_world = DAffine3::from_translation(by.as_dvec3()) * self.to_world;
        Self { to_world, from_world: to_world.inverse(), ..self.clone() }
    }

    pub(super) fn is_flat(&self) -> bool {
        self.version.id == 0
    }

    /// Whether a global position is above or below the land.
    pub fn covers(&self, position: Vec3) -> bool {
        let [first, last] = self.source.limits();
        let cell = self.to_land(position).xz();
        cell.cmpge(first).all() && cell.cmple(last).all()
    }

    pub(super) fn to_land(&self, position: Vec3) -> DVec3 {
        self.from_world.transform_point3(position.as_dvec3())
    }

    pub(super) fn to_world(&self, point: DVec3) -> Vec3 {
        self.to_world.transform_point3(point).as_vec3()
    }

    /// Returns how many metres of water stand over a global position. It is 0 above the water.
    pub(super) fn depth_over(&self, position: Vec3) -> f32 {
        let point = self.to_land(position);
        self.source
            .water_level_at(point.xz())
            .map_or(0.0, |level| ((level - point.y) * self.scale.y).max(0.0) as f32)
    }

    /// Returns the global normal of ground that rises by so much along a cell of level 0.
    pub(super) fn normal(&self, rise: DVec2) -> Vec3 {
        (self.from_world.matrix3.transpose() * DVec3::new(-rise.x, 1.0, -rise.y)).normalize().as_vec3()
    }

    /// The longer side of a level's cells, in metres.
    pub(super) fn cell_size(&self, level: u32) -> f64 {
        self.scale.xz().max_element() * f64::from(1 << level)
    }

    /// The finest level whose cells are at least so many metres wide.
    pub(super) fn level_for(&self, metres: f64) -> u32 {
        (0..MAX_LEVEL).find(|&level| self.cell_size(level) >= metres * (1.0 - 1e-6)).unwrap_or(MAX_LEVEL)
    }

    /// The level that is computed for a traveller whom nobody sees.
    pub(super) fn travel_level(&self) -> u32 {
        if !self.source.is_costly() {
            return 0;
        }
        let widest = self.level_for(WIDEST_COSTLY_CELL * 1.01).saturating_sub(1);
        self.level_for(COSTLY_CELL).max(COSTLY_LEVEL.min(widest))
    }

    /// The level on which a route of so many metres is searched for first.
    pub(super) fn route_level(&self, distance: f64) -> u32 {
        self.travel_level().max(self.finest_level(distance))
    }

    /// The finest level on which a search for a route of so many metres stays short.
    pub(super) fn finest_level(&self, distance: f64) -> u32 {
        self.level_for(FINEST_ROUTE_CELL.max(distance / MAX_ROUTE_CELLS))
    }
}

/// Returns the cell of a level that holds a point of land space.
pub(super) fn cell_of(point: DVec3, level: u32) -> I64Vec2 {
    point.xz().floor().as_i64vec2() >> level
}

struct FlatLand;

impl HeightSource for FlatLand {
    fn limits(&self) -> [DVec2; 2] {
        [DVec2::splat(-1e12), DVec2::splat(1e12)]
    }

    fn is_costly(&self) -> bool {
        false
    }

    fn heights(&self, square: VertexSquare, _: &Progress) -> Result<Vec<f32>, Cancelled> {
        Ok(vec![0.0; square.side * square.side])
    }

    fn cached_heights(&self, square: VertexSquare) -> Option<Vec<f32>> {
        Some(vec![0.0; square.side * square.side])
    }
}
