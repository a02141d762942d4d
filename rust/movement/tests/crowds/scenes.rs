//! The crowds that are hard to get through.

use std::f32::consts::TAU;

use glam::{Quat, Vec3, vec3};
use karst_base::Stream;
use karst_movement::{TravelStatus, UprightCapsule};

use crate::level::Level;
use crate::simulation::{STEP, Simulation};

pub fn circle(count: u16, seed: u64) -> Simulation {
    let radius = (f32::from(count) * 0.16).max(5.0);
    let starts = (0..count)
        .map(|index| Quat::from_rotation_y(TAU * f32::from(index) / f32::from(count)) * Vec3::X * radius);
    Simulation::new(Level::new(&[]), seed, starts.map(|start| (start, -start)))
}

pub fn crossing(count: u16, seed: u64) -> Simulation {
    let trips = (0..count).map(|index| {
        let (start, goal) = eastward_trip(index / 2, 8.0);
        let turn = Quat::from_rotation_y(f32::from(index % 2) * TAU / 4.0);
        (turn * start, turn * goal)
    });
    Simulation::new(Level::new(&[]), seed, trips)
}

/// Two rooms are joined by a passage of this width and length, and the walkers swap rooms.
pub fn passage(count: u16, seed: u64, width: f32, length: f32) -> Simulation {
    let trips = (0..count).map(|index| {
        let (start, goal) = eastward_trip(index / 2, length / 2.0 + 4.0);
        let mirror = vec3(if index % 2 == 0 { 1.0 } else { -1.0 }, 1.0, 1.0);
        (start * mirror, goal * mirror)
    });
    Simulation::new(two_rooms(width, length), seed, trips)
}

pub fn two_rooms(width: f32, length: f32) -> Level {
    Level::new(&[
        [-length / 2.0, -99.0, length / 2.0, -width / 2.0],
        [-length / 2.0, width / 2.0, length / 2.0, 99.0],
    ])
}

/// Four rooms lie along a corridor of 1.6 m, with doors of 1 m. Starts and goals are anywhere.
pub fn rooms(count: usize, seed: u64) -> Simulation {
    let mut walls = vec![
        [-99.0, -99.0, 99.0, -9.0],
        [-99.0, 9.0, 99.0, 99.0],
        [-99.0, -99.0, -9.0, 99.0],
        [9.0, -99.0, 99.0, 99.0],
    ];
    for (from, to) in [(-99.0, -5.0), (-4.0, 4.0), (5.0, 99.0)] {
        walls.extend([[-0.1, from, 0.1, to], [from, -0.9, to, -0.8], [from, 0.8, to, 0.9]]);
    }
    let level = Level::new(&walls);
    let mut random = Stream::new(seed, "places");
    let mut places: Vec<Vec3> = Vec::new();
    while places.len() < 2 * count {
        let place = vec3(random.between(-9.0, 9.0), 0.0, random.between(-9.0, 9.0));
        if level.depth_outside(place) == 0.0 && places.iter().all(|other| other.distance(place) > 1.0) {
            places.push(place);
        }
    }
    Simulation::new(level, seed, places.chunks(2).map(|ends| (ends[0], ends[1])))
}

/// Fifty drones fly at 9 down to 3 m/s.
pub fn swarm() -> Simulation {
    let starts = (0..50_u8)
        .map(|index| vec3(-27.0, f32::from(index / 10), f32::from(index % 10)) * vec3(1.0, 1.5, 1.5));
    let mut simulation = Simulation::new(Level::new(&[]), 1, starts.map(|start| (start, Vec3::ZERO)));
    for (index, drone) in (0_u8..).zip(&mut simulation.walkers) {
        drone.body.flies = true;
        drone.body.capsule = UprightCapsule { height: 0.6, radius: 0.3, ..drone.body.capsule };
        drone.speed = 9.0 - 6.0 * f32::from(index) / 49.0;
    }
    simulation
}

/// Has all chase a goal that circles at 4 m/s. Returns the mean distance of those above 5 m/s, once they have caught up.
pub fn trailing_distance(simulation: &mut Simulation) -> f32 {
    let mut distances = Vec::new();
    for tick in 0..2400_u16 {
        let goal = Quat::from_rotation_y(f32::from(tick) * STEP * 4.0 / 17.5) * vec3(17.5, 5.0, 0.0);
        for chaser in &mut simulation.walkers {
            chaser.goal = goal;
            chaser.status = TravelStatus::Moving;
        }
        simulation.tick();
        let fast = simulation.walkers.iter().filter(|chaser| tick > 1200 && chaser.speed > 5.0);
        distances.extend(fast.map(|chaser| chaser.body.position().distance(goal)));
    }
    distances.iter().sum::<f32>() / distances.len() as f32
}

/// The walkers stand in rows of seven, and keep their order.
fn eastward_trip(index: u16, distance: f32) -> (Vec3, Vec3) {
    let row = f32::from(index / 7) * 1.5;
    let across = (f32::from((index + 3) % 7) - 3.0) * 1.5;
    (vec3(-distance - row, 0.0, across), vec3(distance + 10.5 - row, 0.0, across))
}
