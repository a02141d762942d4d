//! A rectangle of the land at full detail, for colliders and navigation.

use glam::{USizeVec2, Vec3};

use crate::Heightfield;
use crate::caves::CaveMesh;

pub struct LandPiece {
    pub field: Heightfield,
    /// This is empty on land without caves.
    pub caves: CaveMesh,
}

impl LandPiece {
    /// Returns the corners of clockwise triangles around all of its rock, down to `floor`. The piece must be sealed.
    pub fn closed_surface(&self, floor: f32) -> Vec<Vec3> {
        let field = &self.field;
        let quads = self.field.size() - 1;
        let open: rustc_hash::FxHashSet<_> = self.caves.open.iter().collect();
        let all = (0..quads.y).flat_map(|z| (0..quads.x).map(move |x| USizeVec2::new(x, z)));
        let mut corners: Vec<Vec3> =
            all.filter(|quad| !open.contains(quad)).flat_map(|quad| field.quad_corners(quad)).collect();
        corners.extend(self.caves.corners());
        let rim: Vec<Vec3> = crate::heightfield::rim(field.size()).map(|at| field.vertex(at)).collect();
        for (&from, &to) in rim.iter().zip(rim.iter().cycle().skip(1)) {
            let under_from = from.with_y(floor);
            let under_to = to.with_y(floor);
            corners.extend([to, from, under_from, to, under_from, under_to]);
        }
        let (low, high) = field.bounds();
        let [a, b, c, d] = [(low.x, low.z), (low.x, high.z), (high.x, high.z), (high.x, low.z)]
            .map(|(x, z)| Vec3::new(x, floor, z));
        corners.extend([a, b, c, a, c, d]);
        corners
    }
}
