//! Replacing tiles of a navigation mesh.

use std::collections::HashMap;

use glam::{Vec2, Vec3, Vec3Swizzles};
use karst_nav::navmesh::{TILE_CELLS, TiledNavmesh, tiles_between};
use proptest::prelude::*;

const CELL: f32 = 0.25;
const TILE: f32 = CELL * TILE_CELLS as f32;
const HALF: f32 = 2.0 * TILE;

/// Covers a square with `count` by `count` pairs of triangles, whose inner vertices are off any lattice.
fn sheet(low: Vec2, side: f32, count: i32, height: f32) -> Vec<Vec<Vec3>> {
    let vertex = |x: i32, z: i32| {
        let shaken = |own: i32, other: i32| {
            let shake = if own % count == 0 { 0.0 } else { ((own * 7 + other * 13) as f32).sin() * 0.2 };
            (own as f32 + shake) * side / count as f32
        };
        let place = low + Vec2::new(shaken(x, z), shaken(z, x));
        Vec3::new(place.x, height + (place.x * 0.1).sin(), place.y)
    };
    let quads = (0..count * count).map(|index| (index % count, index / count));
    quads
        .flat_map(|(x, z)| [[(x, z), (x + 1, z), (x, z + 1)], [(x + 1, z), (x + 1, z + 1), (x, z + 1)]])
        .map(|corners| corners.map(|(x, z)| vertex(x, z)).into())
        .collect()
}

fn storeys(low: Vec2, side: f32, count: i32, heights: &[f32]) -> Vec<Vec<Vec3>> {
    heights.iter().flat_map(|&height| sheet(low, side, count, height)).collect()
}

fn tile(key: [i32; 2], count: i32, heights: &[f32]) -> ([i32; 2], Vec<Vec<Vec3>>) {
    (key, storeys(Vec2::new(key[0] as f32, key[1] as f32) * TILE, TILE, count, heights))
}

fn triangles(mesh: &TiledNavmesh) -> Vec<[Vec3; 3]> {
    mesh.corners().collect::<Vec<_>>().as_chunks().0.to_vec()
}

/// Returns the edges that only one triangle has, apart from those on the rim.
fn open_edges(mesh: &TiledNavmesh) -> Vec<[Vec3; 2]> {
    let mut uses = HashMap::<_, Vec<[Vec3; 2]>>::new();
    for edge in triangles(mesh).into_iter().flat_map(|[a, b, c]| [[a, b], [b, c], [c, a]]) {
        let mut key = edge.map(|end| (end + 0.0).to_array().map(f32::to_bits));
        key.sort();
        uses.entry(key).or_default().push(edge);
    }
    assert!(uses.values().all(|edges| edges.len() <= 2));
    let open = uses.into_values().filter(|edges| edges.len() == 1).map(|edges| edges[0]);
    open.filter(|[a, b]| a.midpoint(*b).xz().abs().max_element() < HALF).collect()
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(200))]

    #[test]
    fn tiles_join_their_neighbours_on_each_storey_and_cover_the_same_ground(
        whole_count in 1..14,
        changes in prop::collection::vec(([-2..2, -2..2], 1..9, -2.5..2.5_f32), 0..8),
    ) {
        let mut mesh = TiledNavmesh::new(CELL, 1.0, storeys(Vec2::splat(-HALF), 2.0 * HALF, whole_count, &[0.0, 20.0]));
        for (key, count, error) in changes {
            mesh.replace([tile(key, count, &[error, 20.0 - error])]);
        }
        prop_assert_eq!(open_edges(&mesh), Vec::<[Vec3; 2]>::new());
        let triangles = triangles(&mesh);
        prop_assert!(triangles.iter().all(|corners| corners.iter().all(|at| (at.y < 10.0) == (corners[0].y < 10.0))));
        let area: f32 = triangles.iter().map(|[a, b, c]| (b - a).xz().perp_dot((c - a).xz()).abs() / 2.0).sum();
        prop_assert!((area / (8.0 * HALF * HALF) - 1.0).abs() < 0.002, "{area}");
    }
}

#[test]
fn a_floor_that_only_one_side_has_is_not_joined_to_another() {
    let mut mesh = TiledNavmesh::new(CELL, 1.0, sheet(Vec2::splat(-HALF), 2.0 * HALF, 12, 0.0));
    mesh.replace([tile([0, 0], 3, &[0.0, 20.0])]);
    let open = open_edges(&mesh);
    assert_eq!(open.len(), 12);
    assert!(open.as_flattened().iter().all(|end| end.y > 18.0));
}

#[test]
fn earlier_contents_of_a_tile_leave_no_trace() {
    let whole = || TiledNavmesh::new(CELL, 1.0, sheet(Vec2::splat(-HALF), 2.0 * HALF, 5, 0.0));
    let mut often = whole();
    (1..9).rev().for_each(|count| often.replace([tile([0, -1], count, &[0.3])]));
    let mut once = whole();
    once.replace([tile([0, -1], 1, &[0.3])]);
    assert_eq!(triangles(&often), triangles(&once));
    assert_ne!(triangles(&once), triangles(&whole()));
}

#[test]
fn damaged_polygons_are_left_out() {
    let damaged = [vec![], vec![Vec3::ONE; 2], vec![Vec3::NAN; 3], vec![Vec3::ZERO, Vec3::X * 1e30, Vec3::Z]];
    assert_eq!(TiledNavmesh::new(CELL, 1.0, damaged).corners().count(), 0);
}

#[test]
fn a_rectangle_names_the_tiles_that_it_reaches_into() {
    let tiles: Vec<_> = tiles_between(CELL, Vec2::new(-1.0, 17.0), Vec2::new(1.0, 31.0)).collect();
    assert_eq!(tiles, [[-1, 1], [0, 1]]);
}

#[test]
fn a_sliver_that_is_thinner_than_a_cell_is_closed() {
    let [west, east, near, far] =
        [(1.0, 5.0), (9.0, 5.0), (5.05, 5.05), (5.1, 5.15)].map(|(x, z)| Vec3::new(x, 0.0, z));
    let south = Vec3::new(5.0, 0.0, 9.0);
    let polygons = [[west, near, far], [near, east, far], [west, far, south], [far, east, south]];
    let mesh = TiledNavmesh::new(CELL, 1.0, polygons.map(Vec::from));
    assert_eq!((triangles(&mesh).len(), open_edges(&mesh).len()), (2, 4));
}
