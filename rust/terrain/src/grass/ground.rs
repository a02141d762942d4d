//! What grass needs to know of a rectangle of land.

use std::sync::Arc;

use glam::{DVec2, Vec2, Vec3, Vec3Swizzles};
use karst_base::{Cancelled, Progress};

use super::GrassSettings;
use crate::channels::Selection;
use crate::cover::{LandMasks, SurfaceField};
use crate::noise::Window;
use crate::raster::Workers;
use crate::{CellRect, Heightfield, Landscape, Raster};

/// One of the drawn triangles, at a point.
#[derive(Clone, Copy)]
pub struct Plane {
    pub height: f32,
    /// The rise over a metre along X and along Z.
    pub slope: Vec2,
}

pub struct Ground<'a> {
    pub land: &'a Landscape,
    pub surfaces: SurfaceField,
    needs_grassy_surface: bool,
    avoids_water: bool,
    masks: LandMasks<'a>,
    field: Heightfield,
    /// The heights have one more vertex on every side.
    padded: Arc<Raster>,
    first: DVec2,
    stride: f64,
}

impl<'a> Ground<'a> {
    /// Returns `None` if the rectangle has no land.
    pub fn read(
        settings: &'a GrassSettings,
        land: &'a Landscape,
        level: u32,
        [low, high]: CellRect,
        progress: &'a Progress,
    ) -> Result<Option<Self>, Cancelled> {
        let stride = f64::from(1 << level);
        let [lowest, highest] = land.limits();
        let end = (highest / stride).ceil();
        let first = (low.max(lowest) / stride).floor().min(end - 1.0);
        let last = ((high / stride).floor() + 1.0).min(end);
        if !(low.cmple(highest).all() && high.is_finite() && first.cmplt(last).all()) {
            return Ok(None);
        }
        let window = Window { first: first.as_i64vec2(), size: (last - first).as_usizevec2() + 1 };
        let workers = Workers { threads: 1, progress };
        let padded = land.sampler.sample(level, window.grown(1), Selection::HEIGHTS, workers)?.heights;
        Ok(Some(Self {
            land,
            surfaces: land.surface_field(level, window, workers)?,
            needs_grassy_surface: settings.needs_grassy_surface,
            avoids_water: settings.avoids_water,
            masks: land.masks_on(&settings.masks, level, window.grown(1), workers)?,
            field: Heightfield::from_padded(Arc::clone(&padded), land.cell_size() * stride as f32),
            padded,
            first,
            stride,
        }))
    }

    /// Whether a cell is on the land, and in no hole.
    pub fn is_whole_at(&self, cell: DVec2) -> bool {
        let [first, last] = self.land.limits();
        cell.cmpge(first).all()
            && cell.cmple(last).all()
            && !(self.land.has_holes() && self.land.is_hole_at(cell))
    }

    /// The share of the tufts that the surfaces and the masks allow.
    pub fn share_at(&self, cell: DVec2) -> f32 {
        let by_surface = if self.needs_grassy_surface { self.surfaces.grass_at(cell) } else { 1.0 };
        let by_surface = by_surface * self.surfaces.open_ground_at(cell, self.avoids_water);
        if by_surface > 0.0 { by_surface * self.masks.share_at(cell) } else { 0.0 }
    }

    /// The surface whose colour a tuft takes. One that strays over a border keeps that of its meadow.
    pub fn surface_at(&self, cell: DVec2) -> usize {
        if self.needs_grassy_surface {
            self.surfaces.grassiest_at(cell)
        } else {
            self.surfaces.strongest_at(cell)
        }
    }

    pub fn plane_at(&self, cell: DVec2) -> Plane {
        let point = self.field.on_quad(cell / self.stride - self.first);
        Plane { height: point.position.y as f32, slope: -point.normal.xz() / point.normal.y }
    }

    /// The normal with which the ground is shaded, which is smoother than its triangles.
    pub fn shading_normal_at(&self, cell: DVec2) -> Vec3 {
        let place = cell / self.stride - self.first;
        let quad = place.as_usizevec2().min(self.field.size() - 2);
        let within = (place - quad.as_dvec2()).as_vec2();
        let fall = |right: usize, down: usize| {
            let at = |x: usize, z: usize| self.padded.at(quad.x + right + x, quad.y + down + z);
            Vec2::new(at(0, 1) - at(2, 1), at(1, 0) - at(1, 2))
        };
        let [near, far] = [0, 1].map(|down| fall(0, down).lerp(fall(1, down), within.x));
        let fall = near.lerp(far, within.y);
        Vec3::new(fall.x, 2.0 * self.field.cell_size(), fall.y).normalize()
    }
}
