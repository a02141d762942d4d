//! Questions about the water and the roads on the finished land.

use glam::{DVec2, I64Vec2, USizeVec2, Vec2};
use karst_base::{Cancelled, Progress};

use super::Landscape;
use crate::channels::{Channel, Selection};
use crate::heightfield::SurfacePoint;
use crate::noise::Window;
use crate::raster::Workers;
use crate::{Raster, WaterField, rect_around};

/// The ground and the water at one place.
#[derive(Clone, Copy, Debug)]
pub struct Column {
    pub ground: f32,
    /// The water table, which is minus infinity far from all water.
    pub level: f32,
    /// In metres a second.
    pub flow: Vec2,
}

impl Column {
    pub fn is_wet(&self) -> bool {
        self.level > self.ground
    }
}

/// What a walker finds at the vertices of a window.
pub struct Footing {
    pub ground: Raster,
    /// The water's depth, which is negative on dry land. On a coarse level, a river that passes near a vertex counts.
    pub depths: Raster,
    /// The height of the road at or near each vertex, and NaN where there is none.
    pub roads: Raster,
}

impl Landscape {
    /// Reads a rectangle of vertices on the calling thread. Returns `None` if the land has no water.
    pub fn water_field(
        &self,
        level: u32,
        first: I64Vec2,
        size: USizeVec2,
        progress: &Progress,
    ) -> Result<Option<WaterField>, Cancelled> {
        let workers = Workers { threads: 1, progress: &progress.uncounted() };
        self.overlay()
            .geography
            .water
            .as_ref()
            .map(|_| self.sampler.water_field(level, Window { first, size }, workers))
            .transpose()
    }

    /// Interpolates as the drawn triangles do. Returns `None` off the land.
    pub fn column_at(&self, cell: DVec2) -> Option<Column> {
        let (quad, within) = self.sampler.quad_at(cell)?;
        let workers = Workers { threads: self.threads, progress: &Progress::default() };
        let field =
            self.sampler.water_field(0, Window { first: quad, size: USizeVec2::splat(2) }, workers).ok()?;
        let on_quad = |corners| SurfacePoint::on_quad(corners, within, DVec2::ZERO, 1.0).position.y as f32;
        let levels = field.levels.quad(USizeVec2::ZERO);
        let [near, far] = [0, 2].map(|row| field.flows[row].lerp(field.flows[row + 1], within.x as f32));
        Some(Column {
            ground: on_quad(field.ground.quad(USizeVec2::ZERO)),
            level: if levels.iter().all(|level| level.is_finite()) {
                on_quad(levels)
            } else {
                f32::NEG_INFINITY
            },
            flow: near.lerp(far, within.y as f32),
        })
    }

    /// Returns `None` for land without water and roads. Without `progress`, it fails rather than compute or wait.
    pub fn footing(
        &self,
        level: u32,
        first: I64Vec2,
        size: USizeVec2,
        progress: Option<&Progress>,
    ) -> Result<Option<Footing>, Cancelled> {
        let geography = &self.overlay().geography;
        if geography.is_empty() {
            return Ok(None);
        }
        let window = Window { first, size };
        let channels = match progress {
            Some(progress) => self.sampler.sample(
                level,
                window,
                Selection::Only(&[Channel::Water]),
                Workers { threads: 1, progress: &progress.uncounted() },
            )?,
            None => {
                self.sampler.cached(level, window, Selection::Only(&[Channel::Water])).ok_or(Cancelled)?
            }
        };
        let depths = channels.get(Channel::Water).cloned().unwrap_or_else(|| Raster::filled(size, -1.0));
        let cell_at = |index: usize| {
            ((first + USizeVec2::new(index % size.x, index / size.x).as_i64vec2()) << level).as_dvec2()
                + self.origin().as_dvec2()
        };
        let near = geography.roads_within([cell_at(0), cell_at(size.element_product() - 1)]);
        let slack = if level > 0 { 0.7 * self.cell_size() * (1 << level) as f32 } else { 0.0 };
        let road_at = |index: usize| {
            let mut points = near.iter().filter_map(|road| road.nearest_to(cell_at(index)));
            points.find(|point| point.to_edge <= slack).map_or(f32::NAN, |point| point.height)
        };
        let roads = Raster::new(size, (0..size.element_product()).map(road_at).collect());
        Ok(Some(Footing { ground: channels.into_heights(), depths, roads }))
    }

    /// Returns a test of whether a world cell near a line of them is on a pad or a flatten layer.
    pub(crate) fn level_sites_along(&self, line: &[DVec2]) -> impl Fn(DVec2) -> bool {
        let corners = rect_around(line.iter().copied());
        let from_centre = |cell: DVec2| {
            ((cell - self.origin().as_dvec2() - self.centre()) * f64::from(self.cell_size())).as_vec2()
        };
        let clearings: Vec<_> =
            self.clearings.iter().map(|layer| layer.covers(corners.map(from_centre))).collect();
        let is_on_pad = self.pads_within(corners);
        move |cell| is_on_pad(cell) || clearings.iter().any(|covers| covers(from_centre(cell)))
    }
}
