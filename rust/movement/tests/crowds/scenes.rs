//! The crowds that are hard to get through.

use std::f32::consts::TAU;

use glam::{Quat, Vec3, vec3};
use karst_base::Stream;

use crate::level::Level;
use crate::simulation::Simulation;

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

/// The walkers stand in rows of seven, and keep their order.
fn eastward_trip(index: u16, distance: f32) -> (Vec3, Vec3) {
    let row = f32::from(index / 7) * 1.5;
    let across = (f32::from((index + 3) % 7) - 3.0) * 1.5;
    (vec3(-distance - row, 0.0, across), vec3(distance + 10.5 - row, 0.0, across))
}
