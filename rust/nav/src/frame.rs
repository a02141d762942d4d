//! Where a grid stands in the world.
//!
//! Frame space has its origin at the box's lowest corner and its axes along the grid, but keeps
//! the world's metres, so that a radius means the same however the node is scaled.

use glam::{DAffine3, DMat3, DVec3, IVec3};
use karst_base::SettingError;

/// The most cells along one side of a grid.
pub const MAX_SIDE: i32 = 32_768;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GridFrame {
    pub(crate) to_world: DAffine3,
    pub(crate) from_world: DAffine3,
    /// A cell's sides in metres.
    pub(crate) cell: DVec3,
    size: IVec3,
}

impl GridFrame {
    /// Creates the frame of a box of `size` cells that is centred on a node.
    pub fn new(node: DAffine3, size: IVec3, cell_size: f64) -> Result<Self, SettingError> {
        let axes = [node.x_axis, node.y_axis, node.z_axis];
        let scale = DVec3::from_array(axes.map(DVec3::length));
        let [x, y, z] = axes.map(DVec3::normalize_or_zero);
        let skew = DVec3::new(x.dot(y), y.dot(z), z.dot(x)).abs().max_element();
        if !node.is_finite() || scale.min_element() < 1e-6 || skew > 1e-3 {
            return Err(SettingError("the transform is skewed, not finite, or has a scale of zero".into()));
        }
        let corner = node.transform_point3(size.as_dvec3() * (-0.5 * cell_size));
        let to_world = DAffine3::from_mat3_translation(DMat3::from_cols(x, y, z), corner);
        Ok(Self { to_world, from_world: to_world.inverse(), cell: scale * cell_size, size })
    }

    pub(crate) fn scrolled(&self, cells: DVec3) -> Self {
        let to_world = self.to_world * DAffine3::from_translation(cells * self.cell);
        Self { to_world, from_world: to_world.inverse(), ..*self }
    }

    /// Returns how far the box must move to be centred on `position`, in blocks of 8 cells and in world
    /// metres. It stays still along each axis on which the position is within a sixth of the box from the
    /// centre.
    pub fn scroll_toward(&self, position: DVec3) -> (IVec3, DVec3) {
        let offset = self.in_cells(position) - self.size.as_dvec3() / 2.0;
        let is_far = offset.abs().cmpgt((self.size.as_dvec3() / 6.0).max(DVec3::splat(5.0)));
        let blocks = DVec3::select(
            is_far,
            (offset / 8.0).round().clamp(DVec3::splat(-1e8), DVec3::splat(1e8)),
            DVec3::ZERO,
        );
        (blocks.as_ivec3(), self.to_world.transform_vector3(blocks * 8.0 * self.cell))
    }

    /// Returns the corners of an axis-aligned world box that encloses this one.
    pub fn world_bounds(&self) -> [DVec3; 2] {
        let own = crate::geometry::Bounds { low: DVec3::ZERO, high: self.size.as_dvec3() * self.cell };
        let world = own.transformed(&self.to_world);
        [world.low, world.high]
    }

    pub fn size(&self) -> IVec3 {
        self.size
    }

    /// Converts a world position to cells, measured from the box's lowest corner.
    pub(crate) fn in_cells(&self, position: DVec3) -> DVec3 {
        self.from_world.transform_point3(position) / self.cell
    }

    pub(crate) fn in_world(&self, cells: DVec3) -> DVec3 {
        self.to_world.transform_point3(cells * self.cell)
    }

    /// Returns the cell at a position. The cell may be outside the box, and always is for a position that is
    /// not finite. The box's faces count as inside.
    pub fn world_to_cell(&self, position: DVec3) -> IVec3 {
        let cells = self.in_cells(position);
        let inside = cells.clamp(DVec3::ZERO, self.size.as_dvec3() - 0.5);
        match cells.is_finite() {
            true if cells.cmpge(DVec3::splat(-1e-4)).all()
                && cells.cmple(self.size.as_dvec3() + 1e-4).all() =>
            {
                inside.as_ivec3()
            }
            true => cells.floor().as_ivec3(),
            false => IVec3::NEG_ONE,
        }
    }

    pub fn contains(&self, position: DVec3) -> bool {
        let cell = self.world_to_cell(position);
        cell.cmpge(IVec3::ZERO).all() && cell.cmplt(self.size).all()
    }

    pub fn cell_to_world(&self, cell: IVec3) -> DVec3 {
        self.in_world(cell.as_dvec3() + 0.5)
    }

    /// Clamps a position that is outside the box. One that is not finite stays so, and a query then refuses it.
    pub fn clamp_if_outside(&self, position: DVec3) -> DVec3 {
        if self.contains(position) || !position.is_finite() { position } else { self.clamp(position) }
    }

    /// The nearest position that is at least half a cell inside the box.
    pub fn clamp(&self, position: DVec3) -> DVec3 {
        self.in_world(self.in_cells(position).max(DVec3::splat(0.5)).min(self.size.as_dvec3() - 0.5))
    }
}
