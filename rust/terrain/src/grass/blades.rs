//! The mesh of a built-in tuft. It only says which part of which blade each vertex is, and the shader gives it a shape.

use glam::{Vec2, Vec3};

use crate::plants::sin_cos_degrees;

/// Tiles of the later levels all have the last mesh.
pub const DETAIL_LEVELS: usize = 3;
const BLADES: u32 = 20;
/// On each level, a blade has a pair of vertices at these shares of its length, and one at its tip.
const ROWS: [&[f32]; DETAIL_LEVELS] = [&[0.0, 0.42, 0.75], &[0.0, 0.58], &[0.0]];
const GOLDEN_ANGLE: f64 = 137.507_764;

/// The shader knows the parts by these numbers.
#[derive(Clone, Copy)]
enum Part {
    Blade,
    Stalk,
    Head,
}

#[derive(Default)]
pub struct BladeMesh {
    /// Each vertex has the place of its blade's root, within a circle of radius 1.
    pub roots: Vec<Vec3>,
    /// X goes from −1 to 1 across a blade, and Y from 0 to 1 along it. On a head, both go from −1 to 1.
    pub uvs: Vec<Vec2>,
    /// X is the number of the blade, and Y that of the part.
    pub parts: Vec<Vec2>,
    pub indices: Vec<u32>,
}

impl BladeMesh {
    pub fn new(level: usize) -> Self {
        let mut mesh = Self::default();
        for blade in 0..BLADES {
            mesh.add_strip(blade, Part::Blade, ROWS[level]);
        }
        // Stalks have gone before the last level begins.
        if level + 1 < DETAIL_LEVELS {
            mesh.add_strip(BLADES, Part::Stalk, ROWS[level]);
            mesh.add_head();
        }
        mesh
    }

    fn add_vertex(&mut self, blade: u32, part: Part, uv: Vec2) {
        // The roots lie as a sunflower's seeds do, but closer together in the middle.
        let (sin, cos) = sin_cos_degrees(f64::from(blade) * GOLDEN_ANGLE);
        let share = ((blade % BLADES) as f32 + 0.5) / BLADES as f32;
        self.roots.push(Vec3::new(cos, 0.0, sin) * share.midpoint(share.sqrt()));
        self.uvs.push(uv);
        self.parts.push(Vec2::new(blade as f32, f32::from(part as u8)));
    }

    fn add_strip(&mut self, blade: u32, part: Part, rows: &[f32]) {
        let first = self.roots.len() as u32;
        let sides = rows.iter().flat_map(|&row| [Vec2::new(-1.0, row), Vec2::new(1.0, row)]);
        sides.chain([Vec2::Y]).for_each(|uv| self.add_vertex(blade, part, uv));
        for start in first..self.roots.len() as u32 - 2 {
            let is_odd = (start - first) % 2;
            self.indices.extend([start + is_odd, start + 1 - is_odd, start + 2]);
        }
    }

    fn add_head(&mut self) {
        let first = self.roots.len() as u32;
        for corner in 0..6 {
            let (sin, cos) = sin_cos_degrees(f64::from(corner) * 60.0);
            self.add_vertex(BLADES, Part::Head, Vec2::new(sin, cos));
        }
        self.indices.extend((1..5).flat_map(|corner| [first, first + corner, first + corner + 1]));
    }
}
