//! Axis-aligned bounding boxes.

use glam::{BVec3, DAffine3, DVec3};

#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    pub low: DVec3,
    pub high: DVec3,
}

impl Bounds {
    pub const NOTHING: Self = Self { low: DVec3::INFINITY, high: DVec3::NEG_INFINITY };
    pub const EVERYTHING: Self = Self { low: DVec3::NEG_INFINITY, high: DVec3::INFINITY };

    pub fn around(points: &[DVec3]) -> Self {
        points.iter().fold(Self::NOTHING, |all, &point| all.merged(Self { low: point, high: point }))
    }

    pub fn merged(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    pub fn grown(self, margin: f64) -> Self {
        Self { low: self.low - margin, high: self.high + margin }
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.low.cmple(other.high).all() && other.low.cmple(self.high).all()
    }

    pub fn corners(self) -> [DVec3; 8] {
        let corner = |index: usize| BVec3::new(index & 1 != 0, index & 2 != 0, index & 4 != 0);
        std::array::from_fn(|index| DVec3::select(corner(index), self.high, self.low))
    }

    pub fn transformed(self, transform: &DAffine3) -> Self {
        Self::around(&self.corners().map(|corner| transform.transform_point3(corner)))
    }
}
