//! Between a terrain's cells and global positions.

use std::sync::Arc;

use glam::{DAffine3, DVec2, DVec3, Vec3Swizzles};
use godot::builtin::Vector3;
use karst_terrain::Landscape;
use karst_terrain::chunks::Mover;

use karst_scene::convert::precise;

/// A terrain's land as it stands in the scene.
pub struct Outlook {
    pub land: Arc<Landscape>,
    /// The cell under the node.
    pub centre: DVec2,
    pub to_world: DAffine3,
}

impl Outlook {
    /// Heights are in cells too.
    pub fn to_cells(&self) -> DAffine3 {
        let shift = DAffine3::from_translation(DVec3::new(self.centre.x, 0.0, self.centre.y));
        shift
            * DAffine3::from_scale(DVec3::splat(1.0 / f64::from(self.land.cell_size())))
            * self.to_world.inverse()
    }

    /// From metres around a cell.
    pub fn to_world_from(&self, cell: DVec2) -> DAffine3 {
        let level = (cell - self.centre) * f64::from(self.land.cell_size());
        self.to_world * DAffine3::from_translation(DVec3::new(level.x, 0.0, level.y))
    }

    /// The first and last cell under a global box.
    pub fn cells_under(&self, [low, high]: [DVec3; 2]) -> [DVec2; 2] {
        let corner = |index: u8| {
            DVec3::select(glam::BVec3::new(index & 1 > 0, index & 2 > 0, index & 4 > 0), high, low)
        };
        let cells = (0..8).map(|index| self.to_cells().transform_point3(corner(index)).xz());
        let [first, last] =
            cells.fold([DVec2::MAX, DVec2::MIN], |[first, last], cell| [first.min(cell), last.max(cell)]);
        [first.max(self.land.limits()[0]), last.min(self.land.limits()[1])]
    }

    /// One who stands at a global position, and may touch all within `radius` metres.
    pub fn mover_at(&self, position: Vector3, radius: f64) -> Mover {
        let size = radius * self.to_cells().x_axis.length();
        Mover {
            place: self.to_cells().transform_point3(precise(position)).xz(),
            velocity: DVec2::ZERO,
            size,
            reach: size,
        }
    }
}
