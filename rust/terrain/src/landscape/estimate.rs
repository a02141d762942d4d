//! Heights for a caller who cannot wait for land to be computed.

use glam::{DVec2, I64Vec2, USizeVec2};

use super::Landscape;
use crate::channels::Selection;
use crate::chunks::MAX_LEVELS;
use crate::noise::Window;
use crate::{Raster, SurfacePoint};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HeightEstimate {
    pub height: f64,
    pub is_exact: bool,
}

impl Landscape {
    /// Whether [`Self::surface_at`] can take more than about a millisecond.
    pub fn may_keep_waiting(&self) -> bool {
        self.is_slow_to_compute() || !self.is_bounded() && self.overlay().geography.water.is_some()
    }

    /// Whether this is the stand-in of [`TerrainSettings::coarse`](crate::TerrainSettings::coarse).
    pub fn is_coarse(&self) -> bool {
        self.is_coarse
    }

    /// Reads the finest level that is cached, or else the layers that are quick. Returns `None` off the land.
    pub fn estimate_height(&self, position: DVec2) -> Option<HeightEstimate> {
        if !self.may_keep_waiting() {
            let height = self.surface_at(position)?.position.y;
            return Some(HeightEstimate { height, is_exact: !self.is_coarse });
        }
        let (quad, within) = self.sampler.quad_at(self.cell_at(position))?;
        let window = |level: u32| Window { first: quad >> level, size: USizeVec2::splat(2) };
        let height_on = |level: u32, corners: &Raster| {
            let past_corner: I64Vec2 = quad - (window(level).first << level);
            let within = (past_corner.as_dvec2() + within) / f64::from(1 << level);
            SurfacePoint::on_quad(corners.quad(USizeVec2::ZERO), within, position, self.cell_size())
                .position
                .y
        };
        let cached = (0..MAX_LEVELS as u32 / 2).find_map(|level| {
            let land = self.sampler.cached(level, window(level), Selection::HEIGHTS)?;
            Some(HeightEstimate {
                height: height_on(level, &land.heights),
                is_exact: level == 0 && !self.is_coarse,
            })
        });
        cached.or_else(|| {
            Some(HeightEstimate { height: height_on(0, &self.sampler.guessed(window(0))?), is_exact: false })
        })
    }
}
