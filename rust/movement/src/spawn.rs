//! Separates characters that were spawned on the same spot, as new nodes all are.
//!
//! Physics would push two such bodies apart upward, each over the other in turn, without end.

use glam::{IVec2, Quat, Vec3, Vec3Swizzles};
use rustc_hash::FxHashMap;

use crate::body::{AgentBody, UprightCapsule, WorldId};
use crate::queries::RayCaster;

/// Bodies that are wider than a cell may be left overlapping at their rims.
const CELL_SIZE: f32 = 2.0;
const MAX_TRIED_SPOTS: u16 = 4096;
/// Turning by this many radians from one spot to the next fills a spiral evenly.
const GOLDEN_ANGLE: f32 = 2.4;
/// The offsets of the cells to look in. A body's own cell comes first, since it is the likeliest to be taken.
const NEARBY_CELLS: [[i32; 2]; 9] =
    [[0, 0], [-1, -1], [0, -1], [1, -1], [-1, 0], [1, 0], [-1, 1], [0, 1], [1, 1]];

/// Knows where characters stand, and finds room for new ones.
#[derive(Default)]
pub struct SpawnSeparator {
    cells: FxHashMap<(WorldId, IVec2), Vec<UprightCapsule>>,
    /// For each spiral, how many of its first spots are of no use. A heap would otherwise try them again for each body.
    used_spots: FxHashMap<(WorldId, [u32; 8]), u16>,
}

fn cell_of(capsule: &UprightCapsule) -> IVec2 {
    (capsule.feet.xz() / CELL_SIZE).floor().as_ivec2()
}

impl SpawnSeparator {
    pub fn occupy(&mut self, world_id: WorldId, capsule: UprightCapsule) {
        self.cells.entry((world_id, cell_of(&capsule))).or_default().push(capsule);
    }

    /// Returns how far a new body must move to be clear of all others and of `obstacles`, and reserves that spot.
    ///
    /// The body stays if it only grazes another, or if no spot is free. It never moves through a wall.
    pub fn place(
        &mut self,
        rays: &mut impl RayCaster,
        body: &AgentBody,
        obstacles: &[UprightCapsule],
    ) -> Vec3 {
        let spacing = 2.0 * body.capsule.radius + 0.3;
        // The spiral starts on the spot itself, and goes on straight behind the body.
        let spot = |index: u16| {
            let turn = Quat::from_rotation_y(f32::from(index.saturating_sub(1)) * GOLDEN_ANGLE);
            turn * -body.forward * spacing * f32::from(index).sqrt()
        };
        let UprightCapsule { feet, radius, height } = body.capsule;
        let numbers =
            [feet.x, feet.y, feet.z, radius, height, body.forward.x, body.forward.y, body.forward.z];
        let spiral = (body.world_id, numbers.map(f32::to_bits));
        let head = body.capsule.head();
        let mut is_reachable = |offset: Vec3| {
            offset == Vec3::ZERO
                || rays.cast_ray(head, head + offset + offset.normalize() * body.capsule.radius).is_none()
        };
        let first = self.used_spots.get(&spiral).copied().unwrap_or(0);
        let free = (first..MAX_TRIED_SPOTS)
            .find(|&index| !self.is_taken(body, spot(index), obstacles) && is_reachable(spot(index)));
        if free != Some(0) {
            self.used_spots.insert(spiral, free.unwrap_or(MAX_TRIED_SPOTS));
        }
        let offset = free.map_or(Vec3::ZERO, spot);
        self.occupy(body.world_id, body.capsule.translated(offset));
        offset
    }

    fn is_taken(&self, body: &AgentBody, offset: Vec3, obstacles: &[UprightCapsule]) -> bool {
        let capsule = body.capsule.translated(offset);
        let cells = NEARBY_CELLS.into_iter().map(|step| cell_of(&capsule).saturating_add(step.into()));
        let characters = cells.filter_map(|cell| self.cells.get(&(body.world_id, cell))).flatten();
        characters.chain(obstacles).any(|other| {
            let is_on_same_spot =
                (capsule.feet - other.feet).xz().length() < 0.5 * (capsule.radius + other.radius);
            (offset != Vec3::ZERO || is_on_same_spot) && capsule.gap(other) < 0.0
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test_world::{BoxMap, walker_at};

    fn spawn_all(world: &mut BoxMap, count: usize) -> Vec<UprightCapsule> {
        let body = walker_at(Vec3::ZERO);
        let mut separator = SpawnSeparator::default();
        (0..count).map(|_| body.capsule.translated(separator.place(world, &body, &[]))).collect()
    }

    #[test]
    fn a_heap_spreads_out_and_the_first_stays() {
        let capsules = spawn_all(&mut BoxMap::floor(), 100);
        assert_eq!(capsules[0].feet, Vec3::ZERO);
        for (index, capsule) in capsules.iter().enumerate() {
            assert!(capsule.feet.length() < 15.0);
            assert!(capsules[..index].iter().all(|other| capsule.gap(other) >= 0.0));
        }
    }

    #[test]
    fn nobody_is_put_behind_a_wall() {
        let mut world = BoxMap::floor().with(Vec3::new(-99.0, 0.0, 0.5), Vec3::new(99.0, 3.0, 0.6));
        assert!(spawn_all(&mut world, 30).iter().all(|capsule| capsule.feet.z < 0.5));
    }

    #[test]
    fn it_steps_back_from_an_obstacle_on_its_spot_but_not_from_one_that_it_grazes() {
        let body = walker_at(Vec3::ZERO);
        for (x, expected) in [(0.0, Vec3::Z * 1.1), (0.6, Vec3::ZERO)] {
            let obstacle = body.capsule.translated(Vec3::X * x);
            let offset = SpawnSeparator::default().place(&mut BoxMap::floor(), &body, &[obstacle]);
            assert!(offset.abs_diff_eq(expected, 1e-5), "{offset}");
        }
    }

    #[test]
    fn a_character_in_another_world_is_not_in_the_way() {
        let body = walker_at(Vec3::ZERO);
        let mut separator = SpawnSeparator::default();
        separator.occupy(WorldId(7), body.capsule);
        assert_eq!(separator.place(&mut BoxMap::floor(), &body, &[]), Vec3::ZERO);
    }
}
