//! The shape that each of a scatter's things collides with.

use std::cell::RefCell;

use godot::classes::{CylinderShape3D, Shape3D};
use godot::prelude::*;
use karst_base::{SettingError, check_range};

use super::KarstScatter;

/// The cylinder is kept while its size stays, so that the editor sees no change.
#[derive(Default)]
pub struct TrunkShape(RefCell<Option<Gd<CylinderShape3D>>>);

impl TrunkShape {
    fn of_size(&self, radius: f32, height: f32) -> Gd<Shape3D> {
        let mut known = self.0.borrow_mut();
        known.take_if(|shape| shape.get_radius() != radius || shape.get_height() != height);
        let new = || {
            let mut shape = CylinderShape3D::new_gd();
            shape.set_radius(radius);
            shape.set_height(height);
            shape
        };
        known.get_or_insert_with(new).clone().upcast()
    }
}

impl KarstScatter {
    pub(super) fn has_colliders(&self) -> bool {
        self.collision_shape.is_some() || self.collision_trunk_radius > 0.0
    }

    /// Returns the shape, and the offset from a foot to its middle.
    pub(super) fn collider(&self) -> Result<Option<(Gd<Shape3D>, Vector3)>, SettingError> {
        if let Some(shape) = &self.collision_shape {
            return Ok(Some((shape.clone(), self.collision_offset)));
        }
        if self.collision_trunk_radius == 0.0 {
            return Ok(None);
        }
        let radius =
            check_range("collision_trunk_radius", self.collision_trunk_radius, 0.001..=100.0)? as f32;
        let height =
            check_range("collision_trunk_height", self.collision_trunk_height, 0.01..=1000.0)? as f32;
        Ok(Some((self.trunk.of_size(radius, height), self.collision_offset + Vector3::UP * height / 2.0)))
    }
}
