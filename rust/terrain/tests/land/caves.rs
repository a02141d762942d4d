use std::collections::HashMap;

use glam::{DVec3, I64Vec2, USizeVec2, Vec3};
use karst_base::Progress;
use karst_terrain::{LandPiece, Landscape, Preset};

use crate::{described, endless, fingerprint, generated};

fn caves(terrain: &str) -> Landscape {
    generated(&described(&format!("cave_enabled: true, resolution: (193, 193), {terrain}"), ""))
}

fn piece(land: &Landscape, first: [i64; 2], side: usize, is_sealed: bool) -> LandPiece {
    land.piece((I64Vec2::from(first), USizeVec2::splat(side)), is_sealed, 0, &Progress::default()).unwrap()
}

fn facing([a, b, c]: &[Vec3; 3]) -> Vec3 {
    (c - a).cross(b - a)
}

#[test]
fn ground_and_walls_are_one_closed_skin() {
    for terrain in
        ["seed: 1, cave_mouth_share: 1", "seed: 2, amplitude: 150", "seed: 3, amplitude: 0, cave_density: 1"]
    {
        let whole = piece(&caves(terrain), [0; 2], 193, true);
        assert!(whole.caves.open.len() > 20, "{terrain}");
        // The bottom is two triangles, whose edges span many of the sides'.
        let (skin, mut edges) = (whole.closed_surface(-500.0), HashMap::new());
        for [a, b, c] in skin.as_chunks().0 {
            for (from, to) in
                [(a, b), (b, c), (c, a)].into_iter().filter(|(from, to)| from.y.max(to.y) > -500.0)
            {
                let [from, to] = [from, to].map(|point| (point + 0.0).to_array().map(f32::to_bits));
                *edges.entry((from.min(to), from.max(to))).or_insert(0) += if from < to { 1 } else { -1 };
            }
        }
        assert_eq!(edges.values().filter(|&&count| count != 0).count(), 0, "{terrain}");
    }
}

#[test]
fn with_wide_cells_the_skin_has_no_gap_either() {
    let skin = piece(&caves("cell_size: 5, amplitude: 90, frequency: 0.004"), [20; 2], 90, true)
        .closed_surface(-500.0);
    let sum: DVec3 = skin.as_chunks().0.iter().map(|triangle| facing(triangle).as_dvec3()).sum();
    assert!(sum.length() < 0.1, "{sum}");
}

#[test]
fn walls_face_the_air_and_most_floors_can_be_walked() {
    let land = caves("seed: 4, amplitude: 60");
    let carved = piece(&land, [0; 2], 193, false).caves;
    let (mut right, mut all, mut floor, mut gentle) = (0.0, 0.0, 0.0, 0.0);
    for corners in
        carved.triangles.iter().map(|triangle| triangle.map(|index| carved.vertices[index as usize]))
    {
        let (face, middle) = (
            facing(&corners.map(|at| at.position)),
            corners.iter().map(|at| at.position).sum::<Vec3>() / 3.0,
        );
        if corners.iter().all(|at| at.depth > 2.0) && middle.abs().max_element() < 94.0 {
            let is_air = |side: f32| land.is_in_cave((middle + face.normalize() * side).as_dvec3());
            all += face.length();
            right +=
                face.length() * f32::from(is_air(0.6) && !is_air(-0.6) && face.dot(corners[0].normal) > 0.0);
            floor += face.y.max(0.0);
            gentle += face.y.max(0.0) * f32::from(face.normalize().y > 0.8);
        }
    }
    assert!(right > 0.97 * all && gentle > 0.8 * floor, "{right} of {all}, {gentle} of {floor}");
}

#[test]
fn the_settings_do_what_they_say() {
    let carve = |terrain: &str| piece(&caves(terrain), [0; 2], 193, false).caves;
    let deep = carve("cave_depth_range: (12, 30)");
    let depths = deep.vertices.iter().map(|vertex| vertex.depth);
    assert!(
        deep.open.is_empty()
            && depths.clone().count() > 1000
            && depths.into_iter().all(|depth| (11.9..30.1).contains(&depth))
    );
    assert!(carve("cave_mouth_share: 0").open.is_empty());
    assert!(carve("cave_mouth_share: 1").open.len() > 2 * carve("cave_mouth_share: 0.2").open.len());
    assert!(carve("cave_density: 0").triangles.is_empty());
    assert!(carve("cave_density: 0.9").triangles.len() > 2 * carve("cave_density: 0.2").triangles.len());
    let headroom = |width: u32| {
        let land = caves(&format!("amplitude: 0, cave_tunnel_width: {width}, cave_depth_range: (1, 100)"));
        let column = |x: i32| {
            (0..400)
                .map(|y| land.is_in_cave(DVec3::new(x.into(), f64::from(y) * -0.25, 3.0)))
                .collect::<Vec<_>>()
        };
        let runs =
            (-96..96).flat_map(|x| column(x).split(|is_air| !is_air).map(<[bool]>::len).collect::<Vec<_>>());
        runs.max().unwrap() as f32 * 0.25 / width as f32
    };
    let shares = [4, 12].map(headroom);
    assert!(shares.iter().all(|share| (0.6..1.3).contains(share)), "{shares:?}");
}

#[test]
fn endless_caves_meet_across_pieces_and_a_seed_keeps_them() {
    let land = endless(&described("seed: 5, cave_enabled: true, cave_density: 1, cell_size: 3", ""));
    let on_border = |first: [i64; 2], column: f32| {
        let vertices = piece(&land, first, 33, false)
            .caves
            .vertices
            .into_iter()
            .filter(|vertex| vertex.place.x == column);
        let mut points: Vec<_> =
            vertices.map(|at| [at.place.y, at.position.y, at.normal.x].map(f32::to_bits)).collect();
        points.sort();
        points.dedup();
        points
    };
    let west = on_border([999_968, -32], 32.0);
    assert!(west.len() > 10 && west == on_border([1_000_000, -32], 0.0));
    let corners: Vec<f32> =
        piece(&land, [0; 2], 33, false).caves.corners().flat_map(|corner| corner.to_array()).collect();
    assert_eq!(fingerprint(&corners), 10157220858911958766);
}

#[test]
fn physics_gets_the_ground_that_holes_take_with_them() {
    let whole = piece(&caves("seed: 1, amplitude: 0, cave_mouth_share: 1"), [0; 2], 193, false);
    let (holed, patches) = whole.caves.for_physics(&whole.field);
    let (heights, patched) = (holed.heights(), patches.len() - 3 * whole.caves.triangles.len());
    let is_lost = |x: usize, z: usize| {
        [(0, 0), (1, 0), (0, 1), (1, 1)].iter().any(|(right, down)| heights.at(x + right, z + down).is_nan())
    };
    let lost = (0..192 * 192).filter(|quad| is_lost(quad % 192, quad / 192)).count();
    assert!(patched > 0 && lost == whole.caves.open.len() + patched / 6);
}

#[test]
fn caves_that_cannot_be_meshed_are_refused() {
    for (terrain, cause) in [
        ("cell_size: 40", "cave_tunnel_width is 8.0, but must be from 20.0"),
        ("cave_depth_range: (0, 9000)", "at most 64 tunnel widths deep"),
        ("cave_depth_range: (50, 40)", "cave_depth_range.x is 50.0"),
        ("cave_density: NaN", "cave_density is NaN"),
    ] {
        let error =
            Preset::parse(&format!("TerrainPreset(version: 1, terrain: (cave_enabled: true, {terrain}))"))
                .unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}
