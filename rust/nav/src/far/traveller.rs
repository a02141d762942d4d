//! What far travel needs to know of a body.

use glam::Vec3;

use crate::FootingSettings;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Traveller {
    pub radius: f32,
    pub height: f32,
    pub step_height: f32,
    /// The steepest ground that it walks on, as rise over run.
    pub max_grade: f32,
    pub flies: bool,
    pub footing: FootingSettings,
}

impl Traveller {
    pub(super) fn can_stand_on(&self, normal: Vec3) -> bool {
        normal.y > 0.0 && grade_of(normal) <= self.max_grade + 1e-3
    }

    /// For a walker, height does not count.
    pub(super) fn distance(&self, from: Vec3, to: Vec3) -> f32 {
        if self.flies { from.distance(to) } else { (to - from).with_y(0.0).length() }
    }
}

pub(super) fn grade_of(normal: Vec3) -> f32 {
    normal.with_y(0.0).length() / normal.y
}
