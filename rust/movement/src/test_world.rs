//! A world of boxes for the tests of this crate.

use glam::Vec3;

use crate::body::{AgentBody, ObjectId, UprightCapsule};
use crate::path::Path;
use crate::queries::{NavigationMap, PathResult, RayCaster, RayHit};

#[derive(Default)]
pub struct BoxMap {
    /// Each box is given by its lowest and its highest corner.
    boxes: Vec<[Vec3; 2]>,
    /// Every path leads straight to this point. Without one, there is no map.
    pub path_end: Option<Vec3>,
    pub water_level: Option<f32>,
    pub map_revision: u64,
    pub ray_count: u32,
    pub search_count: u32,
}

impl BoxMap {
    pub fn floor() -> Self {
        Self::default().with(Vec3::new(-99.0, -1.0, -99.0), Vec3::new(99.0, 0.0, 99.0))
    }

    pub fn with(mut self, low: Vec3, high: Vec3) -> Self {
        self.boxes.push([low, high]);
        self
    }
}

impl RayCaster for BoxMap {
    fn cast_ray(&mut self, from: Vec3, to: Vec3) -> Option<RayHit> {
        self.ray_count += 1;
        let hits = self.boxes.iter().filter_map(|corners| {
            let [a, b] = corners.map(|corner| (corner - from) / (to - from));
            let entry = a.min(b).max_element();
            let is_hit = (0.0..=1.0).contains(&entry) && entry <= a.max(b).min_element();
            is_hit.then_some((entry, a.min(b).max_position()))
        });
        let (entry, axis) = hits.min_by(|a, b| a.0.total_cmp(&b.0))?;
        Some(RayHit { position: from.lerp(to, entry), normal: Vec3::AXES[axis] * (from - to)[axis].signum() })
    }

    fn water_depth(&mut self, point: Vec3) -> f32 {
        self.water_level.map_or(0.0, |level| (level - point.y).max(0.0))
    }
}

impl NavigationMap for BoxMap {
    fn find_path(&mut self, from: Vec3, _to: Vec3) -> PathResult {
        self.search_count += 1;
        self.path_end.map_or(PathResult::NoMap, |end| {
            PathResult::Found(Path { points: vec![from, end], ..Path::default() })
        })
    }

    fn map_revision(&mut self) -> u64 {
        self.map_revision
    }
}

/// Makes a person who faces −Z.
pub fn walker_at(feet: Vec3) -> AgentBody {
    AgentBody::new(ObjectId(1), UprightCapsule { feet, height: 1.8, radius: 0.4 }, Vec3::NEG_Z)
}
