//! How much of the sky each part of a crown sees, and from where. This darkens its inside, and shades it in clumps.

use glam::{IVec3, Vec3};

use super::Shape;
use crate::math::exp2;

const SIDE: i32 = 20;
/// The share of a card's area that stops light from an average direction, as a power of two.
const OPACITY: f32 = 0.3;

pub struct CrownLight {
    low: Vec3,
    cell: Vec3,
    /// For each corner of a cell, the mean direction of the light, and the share of it that arrives.
    light: Vec<(Vec3, f32)>,
}

fn corners() -> impl Iterator<Item = IVec3> {
    (0..SIDE.pow(3)).map(|index| IVec3::new(index % SIDE, index / SIDE % SIDE, index / (SIDE * SIDE)))
}

fn index_of(corner: IVec3) -> Option<usize> {
    (corner.min_element() >= 0 && corner.max_element() < SIDE)
        .then(|| corner.dot(IVec3::new(1, SIDE, SIDE * SIDE)) as usize)
}

impl CrownLight {
    /// Each card has four vertices.
    pub fn new(cards: &Shape) -> Self {
        let low = cards.positions.iter().copied().fold(Vec3::MAX, Vec3::min);
        let high = cards.positions.iter().copied().fold(Vec3::MIN, Vec3::max);
        let cell = (high - low).max(Vec3::splat(1e-3)) / (SIDE - 3) as f32;
        let mut crown = Self { low: low - cell, cell, light: Vec::new() };
        let mut density = vec![0.0; SIDE.pow(3) as usize];
        for card in cards.positions.chunks(4) {
            let area = (card[1] - card[0]).cross(card[3] - card[0]).length();
            for corner in card {
                for (index, weight) in crown.around(corner.lerp(card[0].midpoint(card[2]), 0.5)) {
                    density[index] += weight * area / 4.0 / cell.element_product();
                }
            }
        }
        let steps = (0..27).map(|index| IVec3::new(index % 3, index / 3 % 3, index / 9) - 1);
        let steps: Vec<_> = steps.filter(|step| *step != IVec3::ZERO).collect();
        let light_at = |corner: IVec3| {
            let mut direction = Vec3::ZERO;
            let mut arriving = 0.0;
            let mut total = 0.0;
            for &step in &steps {
                let (toward, length) = (step.as_vec3() * cell).normalize_and_length();
                let way = (1..).map_while(|count| index_of(corner + step * count));
                let passing = exp2(-OPACITY * length * way.map(|index| density[index]).sum::<f32>());
                let brightness = 1.0 + 0.7 * toward.y;
                direction += toward * passing;
                arriving += brightness * passing;
                total += brightness;
            }
            (direction / steps.len() as f32, arriving / total)
        };
        crown.light = corners().map(light_at).collect();
        crown
    }

    fn around(&self, position: Vec3) -> impl Iterator<Item = (usize, f32)> + use<> {
        let place = ((position - self.low) / self.cell).clamp(Vec3::ZERO, Vec3::splat((SIDE - 1) as f32));
        (0..8).filter_map(move |index| {
            let corner = place.as_ivec3() + IVec3::new(index & 1, index >> 1 & 1, index >> 2);
            Some((index_of(corner)?, (1.0 - (place - corner.as_vec3()).abs()).element_product()))
        })
    }

    /// Returns the direction in which the crown is most open, and a brightness of at most 1.25.
    pub fn at(&self, position: Vec3) -> (Vec3, f32) {
        let (direction, share) = self.around(position).fold((Vec3::ZERO, 0.0), |sum, (index, weight)| {
            (sum.0 + self.light[index].0 * weight, sum.1 + self.light[index].1 * weight)
        });
        (direction.normalize_or_zero(), (0.14 + 1.3 * share).min(1.25))
    }
}
