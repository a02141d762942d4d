//! Marching cubes. The cases are traced from the six faces, so two cubes always agree on the face between
//! them.
//!
//! A corner's number has one bit each for X, depth and Z. An air mask has a bit for each corner that is in
//! air.

use std::sync::LazyLock;

/// An edge is its two corners, with the lower number first.
pub type Edge = [u8; 2];

/// The corners of the top face, clockwise when seen from above.
pub const TOP: [u8; 4] = [0, 1, 5, 4];
/// The corners of each face, clockwise when seen from outside the cube.
const FACES: [[u8; 4]; 6] = [TOP, [2, 6, 7, 3], [0, 4, 6, 2], [1, 3, 7, 5], [0, 2, 3, 1], [4, 5, 7, 6]];

pub fn is_air(air: u8, corner: u8) -> bool {
    air >> corner & 1 == 1
}

/// Returns each run of rock corners around a face, with the edges on which it begins and ends. Two rock
/// corners that are diagonally opposite form separate runs.
pub fn rock_runs(face: [u8; 4], air: u8) -> impl Iterator<Item = (Edge, Vec<u8>, Edge)> {
    let corner = move |index: usize| face[index % 4];
    let edge =
        move |index: usize| [corner(index).min(corner(index + 1)), corner(index).max(corner(index + 1))];
    let starts = (0..4).filter(move |&index| is_air(air, corner(index)) && !is_air(air, corner(index + 1)));
    starts.map(move |start| {
        let run: Vec<u8> = (start + 1..).map(corner).take_while(|&corner| !is_air(air, corner)).collect();
        let end = edge(start + run.len());
        (edge(start), run, end)
    })
}

/// Returns the wall polygons of a cube, clockwise when seen from the air.
pub fn walls(air: u8) -> &'static [Vec<Edge>] {
    static CASES: LazyLock<Vec<Vec<Vec<Edge>>>> = LazyLock::new(|| (0..=255).map(trace).collect());
    &CASES[usize::from(air)]
}

fn trace(air: u8) -> Vec<Vec<Edge>> {
    let mut links: Vec<(Edge, Edge)> =
        FACES.into_iter().flat_map(|face| rock_runs(face, air)).map(|(from, _, to)| (from, to)).collect();
    let mut polygons = Vec::new();
    while let Some((first, mut next)) = links.pop() {
        let mut polygon = vec![first];
        while let Some(index) = links.iter().position(|(from, _)| *from == next) {
            polygon.push(next);
            next = links.swap_remove(index).1;
        }
        polygons.push(polygon);
    }
    polygons
}
