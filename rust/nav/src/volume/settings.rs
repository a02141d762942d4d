//! What a bake depends on.

use glam::{DAffine3, IVec3, Vec3};
use karst_base::{SettingError, check_above_zero, check_range};

use crate::{Collider, FootingSettings, GridFrame, MAX_SIDE, ObstacleId, StaticGeometry, WalkSettings};

pub(super) const MAX_RADII: usize = 8;
/// A walking bake looks down every column.
const MAX_WALKING_COLUMNS: i64 = 4096 * 4096;

#[derive(Clone, Debug, PartialEq)]
pub struct BakeSettings {
    /// Places the middle of the box in the world.
    pub transform: DAffine3,
    /// The box in metres. It is rounded up to whole cells, at most [`MAX_SIDE`] a side.
    pub size: Vec3,
    /// The side of a cell, from 0.001 to 10,000 metres.
    pub cell_size: f32,
    /// The clearance from colliders, from 0 to 10,000 metres.
    pub agent_radius: f32,
    /// Up to 7 more radii, each of which gets cells of its own.
    pub extra_radii: Vec<f32>,
    /// This is `None` for agents that fly.
    pub walking: Option<WalkSettings>,
    pub footing: FootingSettings,
}

impl Default for BakeSettings {
    fn default() -> Self {
        Self {
            transform: DAffine3::IDENTITY,
            size: Vec3::new(128.0, 64.0, 128.0),
            cell_size: 1.0,
            agent_radius: 0.5,
            extra_radii: Vec::new(),
            walking: None,
            footing: FootingSettings::DEFAULT,
        }
    }
}

impl BakeSettings {
    /// Checks every setting, and returns the frame that a bake would have.
    pub fn frame(&self) -> Result<GridFrame, SettingError> {
        let cell_size = check_cell_size(self.cell_size)?;
        check_radius("agent_radius", self.agent_radius)?;
        check_range("the number of extra_radii", self.extra_radii.len(), 0..=MAX_RADII - 1)?;
        for &radius in &self.extra_radii {
            check_radius("one of extra_radii", radius)?;
        }
        self.footing.check()?;
        let mut cells = IVec3::ZERO;
        for (axis, name) in ["size.x", "size.y", "size.z"].into_iter().enumerate() {
            let side = f64::from(check_above_zero(name, self.size[axis], 1e9)?);
            // A size that is a whole number of cells stays so despite rounding.
            let count = (side / cell_size * (1.0 - 1e-6)).ceil() as i64;
            cells[axis] = check_range(&format!("{name} / cell_size"), count, 1..=MAX_SIDE.into())? as i32;
        }
        if let Some(walking) = self.walking {
            walking.check()?;
            let columns = i64::from(cells.x) * i64::from(cells.z);
            check_range("for walking, size.x * size.z / cell_size²", columns, 1..=MAX_WALKING_COLUMNS)?;
        }
        GridFrame::new(self.transform, cells, cell_size)
    }

    pub(super) fn radii(&self) -> impl Iterator<Item = f32> {
        [self.agent_radius].into_iter().chain(self.extra_radii.iter().copied())
    }
}

pub(super) fn check_radius(name: &str, radius: f32) -> Result<f32, SettingError> {
    check_range(name, radius, 0.0..=10_000.0)
}

pub(super) fn check_cell_size(cell_size: f32) -> Result<f64, SettingError> {
    check_range("cell_size", cell_size, 0.001..=10_000.0).map(f64::from)
}

#[derive(Clone, Debug, Default)]
pub struct SceneColliders {
    pub static_colliders: StaticGeometry,
    /// The colliders that may move or vanish.
    pub obstacles: Vec<(ObstacleId, Vec<Collider>)>,
}
