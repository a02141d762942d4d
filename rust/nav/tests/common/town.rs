//! A seeded level for crowds: a block of rooms with doors, windows and crates.

use glam::{DAffine3, DVec3, Vec3};
use karst_base::{Progress, Stream};
use karst_nav::{BakeSettings, Collider, NavVolume, SceneColliders, Shape, WalkSettings};

const ROOM: f32 = 12.0;
const HEIGHT: f32 = 12.0;

pub struct Town {
    pub rooms: u32,
    pub cell_size: f32,
    pub is_for_walking: bool,
    /// Without walls, each room has only a pillar at its corner.
    pub has_walls: bool,
}

fn block(low: Vec3, high: Vec3) -> Collider {
    (Shape::Box { size: high - low }, DAffine3::from_translation(((low + high) / 2.0).as_dvec3()))
}

impl Town {
    fn side(&self) -> f32 {
        self.rooms as f32 * ROOM
    }

    /// It reaches from the origin along +X and +Z, and its floor is at a height of 0.
    pub fn bake(&self) -> NavVolume {
        let mut random = Stream::new(1, "town");
        let side = self.side();
        let mut static_colliders = vec![block(Vec3::splat(-2.0), Vec3::new(side + 2.0, 0.0, side + 2.0))];
        for room in 0..self.rooms * self.rooms {
            let corner = Vec3::new((room % self.rooms) as f32, 0.0, (room / self.rooms) as f32) * ROOM;
            let mut add = |low: Vec3, high: Vec3| static_colliders.push(block(corner + low, corner + high));
            add(Vec3::ZERO, Vec3::new(1.5, HEIGHT, 1.5));
            for (along, across) in [(Vec3::X, Vec3::Z * 0.4), (Vec3::Z, Vec3::X * 0.4)] {
                let door = random.between(2.0, ROOM - 5.0);
                if self.has_walls {
                    let top = across + Vec3::Y * HEIGHT;
                    add(Vec3::ZERO, along * door + top);
                    add(along * door + Vec3::Y * 4.0, along * (door + 3.0) + top);
                    add(along * (door + 3.0), along * ROOM + top);
                }
            }
            for _ in 0..2 {
                let place = Vec3::new(random.between(3.0, 8.0), 0.0, random.between(3.0, 8.0));
                add(place, place + Vec3::new(1.5, random.between(1.0, HEIGHT), 1.5));
            }
        }
        let settings = BakeSettings {
            transform: DAffine3::from_translation(Vec3::new(side, HEIGHT - 1.0, side).as_dvec3() / 2.0),
            size: Vec3::new(side, HEIGHT + 1.0, side),
            cell_size: self.cell_size,
            agent_radius: 0.35,
            walking: self.is_for_walking.then_some(WalkSettings {
                height: 1.8,
                step_height: 0.3,
                max_slope: 45.0,
            }),
            ..BakeSettings::default()
        };
        let colliders = SceneColliders { static_colliders: static_colliders.into(), obstacles: Vec::new() };
        NavVolume::bake(&settings, colliders, &Progress::default()).unwrap()
    }

    /// Returns a free point in the middle room.
    pub fn goal(&self) -> DVec3 {
        let corner = (self.rooms / 2) as f32 * ROOM;
        Vec3::new(corner + 10.6, if self.is_for_walking { 0.0 } else { 2.2 }, corner + 10.6).as_dvec3()
    }

    /// Returns points all over the town, from each of which a path leads to the goal.
    pub fn starts(&self, volume: &NavVolume, count: usize) -> Vec<DVec3> {
        let mut random = Stream::new(2, "starts");
        let query = volume.query(Default::default(), 0.0).unwrap();
        let top = if self.is_for_walking { 0.02 } else { HEIGHT };
        let anywhere =
            || Vec3::from([self.side(), top, self.side()].map(|end| random.between(0.01, end))).as_dvec3();
        let is_open = |&point: &DVec3| {
            !volume.cells().is_solid(volume.frame().world_to_cell(point))
                && query.is_reachable(point, self.goal())
        };
        std::iter::repeat_with(anywhere).filter(is_open).take(count).collect()
    }
}
