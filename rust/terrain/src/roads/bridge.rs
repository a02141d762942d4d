//! A plain wooden bridge, as boxes.

use glam::{Affine3A, DVec2, DVec3, Mat3, Vec3, Vec3Swizzles};
use karst_base::mix;

use crate::Landscape;

/// All of these are in metres.
const PLANK_WIDTH: f32 = 0.3;
const DECK_THICKNESS: f32 = 0.1;
const DECK_LIFT: f32 = 0.02;
const RAIL_HEIGHT: f32 = 1.05;

/// A stretch of a road that crosses water.
#[derive(Clone, Debug, PartialEq)]
pub struct Bridge {
    /// World cells in X and Z, with the height of the deck in Y. There are at least two.
    pub line: Vec<DVec3>,
    pub width: f32,
}

#[derive(Clone, Copy, Debug)]
pub struct Beam {
    /// This places its middle, without any scale.
    pub pose: Affine3A,
    pub size: Vec3,
    /// Multiplies the colour of the wood.
    pub shade: f32,
}

/// A straight piece of the deck. X is across it, and its top is at the origin.
struct Span {
    pose: Affine3A,
    length: f32,
}

impl Span {
    fn beam(&self, middle: Vec3, size: Vec3, shade: f32) -> Beam {
        Beam { pose: self.pose * Affine3A::from_translation(middle), size, shade }
    }
}

impl Bridge {
    /// The world cell from which its beams are placed, in metres.
    pub fn origin(&self) -> DVec2 {
        self.line[0].xz()
    }

    /// Returns its line in metres from its origin.
    pub fn points(&self, cell_size: f32) -> Vec<Vec3> {
        let from_origin = |point: &DVec3| {
            let metres = (point.xz() - self.origin()) * f64::from(cell_size);
            DVec3::new(metres.x, point.y, metres.y).as_vec3()
        };
        self.line.iter().map(from_origin).collect()
    }

    fn deck_sections(&self, cell_size: f32) -> Vec<Span> {
        let span = |ends: &[Vec3]| {
            let (along, length) = (ends[1] - ends[0]).normalize_and_length();
            let across = Vec3::Y.cross(along).normalize();
            let basis = Mat3::from_cols(across, along.cross(across), along);
            Span {
                pose: Affine3A::from_mat3_translation(basis, ends[0].midpoint(ends[1]) + Vec3::Y * DECK_LIFT),
                length,
            }
        };
        self.points(cell_size).windows(2).map(span).collect()
    }

    /// Lists the boxes that bodies collide with: the deck, and with `has_rails` a wall along each side.
    pub fn colliders(&self, cell_size: f32, has_rails: bool) -> Vec<Beam> {
        let mut beams = Vec::new();
        for span in self.deck_sections(cell_size) {
            // The pieces overlap, or a bend would leave a gap at its outer edge.
            let length = span.length + 0.1 * self.width;
            beams.push(span.beam(Vec3::NEG_Y * 0.2, Vec3::new(self.width + 0.3, 0.4, length), 1.0));
            for side in [-1.0, 1.0].into_iter().filter(|_| has_rails) {
                let middle = Vec3::new(side * (0.5 * self.width + 0.08), 0.5 * RAIL_HEIGHT, 0.0);
                beams.push(span.beam(middle, Vec3::new(0.14, RAIL_HEIGHT, span.length), 1.0));
            }
        }
        beams
    }

    /// Lists the boxes that are seen. Its piles reach down into the land.
    pub fn beams(&self, land: &Landscape) -> Vec<Beam> {
        let spans = self.deck_sections(land.cell_size());
        let edge = 0.5 * self.width + 0.08;
        let mut beams = Vec::new();
        for span in &spans {
            let planks = (span.length / PLANK_WIDTH).round().max(1.0);
            for plank in (0..planks as u32).map(|plank| plank as f32) {
                let random = (mix(beams.len() as u64) >> 56) as f32 / 255.0;
                let middle = Vec3::new(
                    0.1 * (random - 0.5),
                    -0.5 * DECK_THICKNESS,
                    span.length * ((plank + 0.5) / planks - 0.5),
                );
                let size = Vec3::new(self.width + 0.5, DECK_THICKNESS, 0.94 * span.length / planks);
                beams.push(span.beam(middle, size, 0.8 + 0.35 * random));
            }
            let length = span.length + 0.1;
            for side in [-edge, edge] {
                beams.push(span.beam(Vec3::new(side, RAIL_HEIGHT, 0.0), Vec3::new(0.16, 0.09, length), 0.85));
                beams.push(span.beam(
                    Vec3::new(side, 0.55 * RAIL_HEIGHT, 0.0),
                    Vec3::new(0.06, 0.13, length),
                    0.75,
                ));
                beams.push(span.beam(Vec3::new(side, -0.3, 0.0), Vec3::new(0.24, 0.4, length), 0.55));
            }
            beams.push(span.beam(Vec3::NEG_Y * 0.16, Vec3::new(self.width, 0.12, length), 0.3));
        }
        let last = spans.last().map(|span| (span, 0.5));
        for (index, (span, end)) in spans.iter().map(|span| (span, -0.5)).chain(last).enumerate() {
            for side in [-edge, edge] {
                let top = span.pose.transform_point3(Vec3::new(side, RAIL_HEIGHT, end * span.length));
                let cell =
                    self.origin() - land.origin().as_dvec2() + (top.xz() / land.cell_size()).as_dvec2();
                let ground =
                    land.column_at(cell).filter(|_| index % 2 == 0).map_or(f32::MAX, |column| column.ground);
                let height = (top.y - ground + 0.5).max(RAIL_HEIGHT + 0.5);
                let across = Vec3::from(span.pose.x_axis);
                let pose = Affine3A::from_mat3_translation(
                    Mat3::from_cols(across, Vec3::Y, across.cross(Vec3::Y)),
                    top - Vec3::Y * (0.5 * height - 0.1),
                );
                let thickness = if index % 2 == 0 { 0.27 } else { 0.14 };
                beams.push(Beam { pose, size: Vec3::new(thickness, height, thickness), shade: 0.65 });
            }
        }
        beams
    }
}
