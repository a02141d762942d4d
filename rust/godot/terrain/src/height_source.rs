//! A terrain's land as far travel reads it.

use std::sync::Arc;

use glam::{DAffine3, DVec2, DVec3, USizeVec2, Vec3Swizzles};
use karst_base::{Cancelled, Progress};
use karst_scene::colliders::FootingSample;
use karst_scene::far_grounds::{HeightSource, Land, LandVersion, VertexSquare};
use karst_terrain::{Column, Landscape};

use crate::view::TerrainView;

struct LandHeights(Arc<Landscape>);

/// Returns `None` for a terrain that is tilted.
pub fn far_land(view: &TerrainView, version: LandVersion) -> Option<Land> {
    let scale = DVec3::splat(view.land.cell_size().into()).with_y(1.0);
    let to_world = view.to_world_from(DVec2::ZERO) * DAffine3::from_scale(scale);
    Land::new(Arc::new(LandHeights(Arc::clone(&view.land))), version, to_world)
}

impl HeightSource for LandHeights {
    fn limits(&self) -> [DVec2; 2] {
        self.0.limits()
    }

    fn is_costly(&self) -> bool {
        self.0.is_slow_to_compute()
    }

    fn heights(&self, square: VertexSquare, progress: &Progress) -> Result<Vec<f32>, Cancelled> {
        Ok(self.0.heights(square.level, square.first, USizeVec2::splat(square.side), progress)?.values)
    }

    fn cached_heights(&self, square: VertexSquare) -> Option<Vec<f32>> {
        Some(self.0.cached_heights(square.level, square.first, USizeVec2::splat(square.side))?.values)
    }

    fn footing(
        &self,
        square: VertexSquare,
        progress: Option<&Progress>,
    ) -> Result<Vec<FootingSample>, Cancelled> {
        crate::footing::samples(
            &self.0,
            square.level,
            (square.first, USizeVec2::splat(square.side)),
            progress,
        )
    }

    fn has_water(&self) -> bool {
        self.0.overlay().geography.water.is_some()
    }

    fn has_roads(&self) -> bool {
        !self.0.overlay().geography.roads.is_empty()
    }

    fn water_level_at(&self, cell: DVec2) -> Option<f64> {
        self.0.overlay().geography.water.as_ref()?;
        self.0.column_at(cell).filter(Column::is_wet).map(|column| column.level.into())
    }

    fn has_caves(&self) -> bool {
        self.0.has_caves() || self.0.has_holes()
    }

    fn is_near_mouth(&self, point: DVec3) -> bool {
        self.0.is_near_mouth(point.xz(), point.y as f32)
    }

    fn is_in_cave(&self, point: DVec3) -> bool {
        let metres = (point.xz() - self.0.centre()) * f64::from(self.0.cell_size());
        self.0.is_in_cave(DVec3::new(metres.x, point.y, metres.y))
    }
}
