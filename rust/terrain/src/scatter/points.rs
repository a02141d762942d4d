//! Points that keep their distance, as a pure function of a seed and the place.

use glam::{I64Vec2, Vec2};
use karst_base::mix;

const TRIES: u64 = 6;

/// Each square of a lattice has at most one point, and no two points are nearer than a square's side.
pub struct Points {
    first: I64Vec2,
    size: I64Vec2,
    /// Each point's place within its square goes from 0 to 1.
    spots: Vec<Option<Vec2>>,
}

pub fn hash_of(seed: u64, square: I64Vec2) -> u64 {
    mix(mix(seed ^ square.x as u64) ^ square.y as u64)
}

pub fn unit(hash: u64, draw: u64) -> f32 {
    (mix(hash ^ draw.wrapping_mul(0x9E37_79B9_7F4A_7C15)) >> 40) as f32 / (1 << 24) as f32
}

impl Points {
    /// The squares take four turns, so that none has a neighbour in its own turn. Each keeps clear of the turns
    /// before, so none depends on a square more than three away.
    pub fn between(seed: u64, low: I64Vec2, high: I64Vec2) -> Self {
        let first = low - 4;
        let size = high - low + 9;
        let mut points = Self { first, size, spots: vec![None; size.element_product() as usize] };
        for turn in [(0, 0), (1, 1), (1, 0), (0, 1)].map(I64Vec2::from) {
            let start = first + 1 + ((first + 1 - turn) & 1);
            for z in (start.y..first.y + size.y - 1).step_by(2) {
                for square in (start.x..first.x + size.x - 1).step_by(2).map(|x| I64Vec2::new(x, z)) {
                    let hash = hash_of(seed, square);
                    let index = points.index(square);
                    let mut tries =
                        (0..TRIES).map(|round| Vec2::new(unit(hash, 2 * round), unit(hash, 2 * round + 1)));
                    points.spots[index] = tries.find(|&spot| points.has_room(square, spot));
                }
            }
        }
        points
    }

    pub fn spot(&self, square: I64Vec2) -> Option<Vec2> {
        self.spots[self.index(square)]
    }

    fn index(&self, square: I64Vec2) -> usize {
        ((square.y - self.first.y) * self.size.x + square.x - self.first.x) as usize
    }

    fn has_room(&self, square: I64Vec2, spot: Vec2) -> bool {
        (0..9).map(|index| I64Vec2::new(index % 3, index / 3) - 1).all(|step| {
            self.spots[self.index(square + step)]
                .is_none_or(|other| (step.as_vec2() + other).distance_squared(spot) >= 1.0)
        })
    }
}
