mod common;

use common::{at, bake_with, cells_of, route, solids};
use glam::{DAffine3, DQuat, DVec3, IVec3, Vec3};
use karst_base::Progress;
use karst_nav::{BakeError, BakeSettings, Collider, NavVolume, PathStatus, SceneColliders, Shape};
use proptest::prelude::*;

fn settings(agent_radius: f32) -> BakeSettings {
    BakeSettings { size: Vec3::splat(20.0), agent_radius, ..BakeSettings::default() }
}

fn bake(agent_radius: f32, colliders: Vec<Collider>) -> NavVolume {
    bake_with(&settings(agent_radius), colliders)
}

fn box_mesh(size: Vec3, filled: bool) -> Shape {
    let mut corners = Vec::new();
    for (axis, sign) in (0..3).flat_map(|axis| [(axis, 1.0), (axis, -1.0)]) {
        let out = Vec3::AXES[axis] * sign;
        let u = Vec3::AXES[(axis + 1) % 3];
        let v = Vec3::AXES[(axis + 2) % 3] * sign;
        corners
            .extend([-u - v, -u + v, u + v, -u - v, u + v, u - v].map(|corner| (out + corner) * size / 2.0));
    }
    Shape::Triangles { corners, filled }
}

/// Each shape with the formula for a point's distance from it.
fn measured_shape(kind: usize) -> (Shape, fn(DVec3) -> f64) {
    let size = Vec3::new(7.0, 0.3, 4.0);
    let from_box = |point: DVec3| (point.abs() - DVec3::new(3.5, 0.15, 2.0)).max(DVec3::ZERO).length();
    match kind {
        0 => (Shape::Box { size }, from_box),
        1 => (box_mesh(size, true), from_box),
        2 => (Shape::Sphere { radius: 3.0 }, |point| point.length() - 3.0),
        3 => (Shape::Capsule { radius: 1.0, height: 8.0 }, |point| {
            point.distance(DVec3::Y * point.y.clamp(-3.0, 3.0)) - 1.0
        }),
        4 => (Shape::Cylinder { radius: 3.0, height: 2.0 }, |point| {
            (point.x.hypot(point.z) - 3.0).max(0.0).hypot((point.y.abs() - 1.0).max(0.0))
        }),
        5 => (Shape::HalfSpace { normal: Vec3::Y, distance: -4.0 }, |point| point.y + 4.0),
        _ => {
            let heights = (0..61 * 61).map(|index| (index % 61 - 30) as f32 * 0.75 - 5.0).collect();
            (Shape::HeightMap { width: 61, heights }, |point| point.y * 0.8 - point.x * 0.6 + 4.0)
        }
    }
}

fn pose() -> impl Strategy<Value = DAffine3> {
    let triple = || [-3.0..3.0, -3.0..3.0, -3.0..3.0];
    (triple(), triple()).prop_map(|(turn, place)| {
        DAffine3::from_rotation_translation(DQuat::from_scaled_axis(turn.into()), place.into())
    })
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(70))]

    #[test]
    fn a_cell_is_solid_when_it_is_within_the_radius(kind in 0..7_usize, pose in pose(), radius in 0.0..1.5_f32) {
        let (shape, distance) = measured_shape(kind);
        let volume = bake(radius, vec![(shape, pose)]);
        let inverse = pose.inverse();
        for cell in cells_of(IVec3::splat(20)) {
            let sample = |index| IVec3::new(index % 5, index / 5 % 5, index / 25).as_dvec3() / 4.0 + cell.as_dvec3() - 10.0;
            let nearest = (0..125).map(|index| distance(inverse.transform_point3(sample(index)))).fold(f64::MAX, f64::min);
            let excess = nearest - f64::from(radius);
            let solid = volume.cells().is_solid(cell);
            prop_assert!(if solid { excess < 0.22 } else { excess > -1e-3 }, "{cell} {solid} {excess}");
        }
    }

    #[test]
    fn the_agent_fits_along_every_path(
        shapes in prop::collection::vec((0..5_usize, pose()), 1..4),
        node in pose(),
        stretch in 0.8..1.3,
        ends in prop::collection::vec([-4.0..4.0, -4.0..4.0, -4.0..4.0], 30),
    ) {
        let transform = node * DAffine3::from_scale(DVec3::new(stretch, 1.0, -1.1));
        let colliders = shapes.iter().map(|&(kind, pose)| (measured_shape(kind).0, pose)).collect();
        let volume = bake_with(&BakeSettings { transform, ..settings(0.6) }, colliders);
        for pair in ends.chunks(2) {
            for leg in route(&volume, pair[0], pair[1]).points.windows(2) {
                for (step, &(kind, pose)) in (0..=200).flat_map(|step| shapes.iter().map(move |shape| (step, shape))) {
                    let point = leg[0].lerp(leg[1], f64::from(step) / 200.0);
                    prop_assert!(measured_shape(kind).1(pose.inverse().transform_point3(point)) > 0.599);
                }
            }
        }
    }

    #[test]
    fn a_filled_mesh_bakes_like_the_same_box(pose in pose(), mirror: bool) {
        let pose = pose * DAffine3::from_scale(DVec3::new(if mirror { -2.0 } else { 2.0 }, 1.0, 1.5));
        let size = Vec3::new(9.0, 17.0, 8.0);
        let [mesh, solid] = [box_mesh(size, true), Shape::Box { size }].map(|shape| solids(&bake(0.3, vec![(shape, pose)])));
        prop_assert_eq!(mesh, solid);
    }
}

#[test]
fn a_box_on_cell_boundaries_takes_only_its_own_cells() {
    let cube = || vec![(Shape::Box { size: Vec3::splat(4.0) }, at(0.0, 0.0, 0.0))];
    assert_eq!(solids(&bake(0.0, cube())).len(), 4 * 4 * 4);
    assert_eq!(solids(&bake(1.0, cube())).len(), 6 * 6 * 6);
}

#[test]
fn a_paper_thin_wall_blocks_wherever_it_stands() {
    let size = Vec3::new(0.0, 30.0, 30.0);
    for x in [0.0, 0.5, 1e-4, -2.0, 3.999] {
        for wall in [Shape::Box { size }, box_mesh(size, false)] {
            let volume = bake(0.0, vec![(wall, at(x, 0.0, 0.0))]);
            assert_eq!(route(&volume, [-8.0, 0.0, 0.0], [8.0, 0.0, 0.0]).status, PathStatus::Unreachable);
        }
    }
}

#[test]
fn a_trimesh_room_is_open_inside_and_a_goal_by_its_wall_stays_in() {
    let volume = bake(0.5, vec![(box_mesh(Vec3::splat(11.2), false), at(0.0, 0.0, 0.0))]);
    for goal in [[5.55, 0.0, 0.0], [0.0, -5.6, 0.0], [-5.5, 5.5, 5.5]] {
        let inside = route(&volume, [0.0; 3], goal);
        assert!(inside.points.last().unwrap().abs().max_element() <= 5.1);
    }
    assert_eq!(route(&volume, [0.0; 3], [5.65, 0.0, 0.0]).status, PathStatus::Unreachable);
}

#[test]
fn a_point_inside_a_wall_leaves_by_the_nearer_face() {
    let size = Vec3::new(0.4, 30.0, 30.0);
    for (middle, filled_mesh) in [0.0, 0.25, 0.5, 0.75].into_iter().flat_map(|x| [(x, false), (x, true)]) {
        let wall = if filled_mesh { box_mesh(size, true) } else { Shape::Box { size } };
        let volume = bake(0.4, vec![(wall, at(middle, 0.0, 0.0))]);
        for side in [-1.0, 1.0] {
            let found = route(&volume, [middle + side * 0.1, 0.3, 0.3], [side * 8.0, 0.0, 0.0]);
            assert_eq!(found.status, PathStatus::Found, "{middle} {side}");
        }
    }
}

#[test]
fn a_point_deep_in_a_collider_is_blocked() {
    let volume = bake(0.0, vec![(Shape::Sphere { radius: 7.0 }, at(0.0, 0.0, 0.0))]);
    assert_eq!(route(&volume, [0.0; 3], [9.0; 3]).status, PathStatus::StartBlocked);
    assert_eq!(route(&volume, [9.0; 3], [0.0; 3]).status, PathStatus::GoalBlocked);
}

#[test]
fn an_empty_volume_gives_a_straight_line_between_the_very_points() {
    let ends = [[-10.0, 3.3, 1.2], [9.1, -4.7, 10.0]];
    let points = route(&bake(0.5, Vec::new()), ends[0], ends[1]).points;
    assert_eq!(points.len(), 2);
    assert!(points.iter().zip(ends).all(|(point, end)| point.abs_diff_eq(end.into(), 1e-9)));
}

#[test]
fn a_hole_in_a_height_map_is_open_all_the_way_down() {
    let height =
        |index: i32| if (index % 21 - 10).abs() < 2 && (index / 21 - 10).abs() < 2 { f32::NAN } else { 0.0 };
    let volume = bake(
        0.0,
        vec![(Shape::HeightMap { width: 21, heights: (0..441).map(height).collect() }, at(0.0, 0.0, 0.0))],
    );
    assert_eq!(route(&volume, [8.0, 5.0, 8.0], [0.0, -9.0, 0.0]).status, PathStatus::Found);
    assert!(volume.cells().is_solid(IVec3::ZERO));
}

#[test]
fn positions_outside_or_not_finite_are_outside() {
    for x in [10.1, -1e30, f64::NAN, f64::INFINITY] {
        assert_eq!(route(&bake(0.0, Vec::new()), [0.0; 3], [x, 0.0, 0.0]).status, PathStatus::Outside);
    }
}

#[test]
fn bad_settings_name_their_cause() {
    let good = settings(0.5);
    for (bad, cause) in [
        (BakeSettings { size: Vec3::new(1.0, 0.0, 1.0), ..good.clone() }, "size.y"),
        (BakeSettings { size: Vec3::NAN, ..good.clone() }, "size.x"),
        (BakeSettings { size: Vec3::splat(1e8), ..good.clone() }, "size.x / cell_size"),
        (BakeSettings { cell_size: -1.0, ..good.clone() }, "cell_size"),
        (BakeSettings { agent_radius: f32::INFINITY, ..good.clone() }, "agent_radius"),
        (BakeSettings { transform: DAffine3::ZERO, ..good.clone() }, "transform"),
    ] {
        assert!(bad.frame().unwrap_err().to_string().contains(cause));
    }
}

#[test]
fn broken_colliders_are_left_out() {
    let mut colliders: Vec<_> = (0..7).map(|kind| (measured_shape(kind).0, DAffine3::NAN)).collect();
    let empty = [Shape::Hull(Vec::new()), Shape::HeightMap { width: 0, heights: Vec::new() }];
    colliders.extend(empty.map(|shape| (shape, DAffine3::IDENTITY)));
    assert_eq!(solids(&bake(0.5, colliders)), []);
}

#[test]
fn a_cancelled_bake_stops() {
    let progress = Progress::default();
    progress.cancel();
    assert!(matches!(
        NavVolume::bake(&settings(0.0), SceneColliders::default(), &progress),
        Err(BakeError::Cancelled(_))
    ));
}

#[test]
fn an_open_mesh_is_never_filled() {
    let Shape::Triangles { corners, .. } = box_mesh(Vec3::splat(12.0), true) else { unreachable!() };
    // A box without one side, and a tube without two.
    for open in [&corners[6..], &corners[12..]] {
        let volume =
            bake(0.0, vec![(Shape::Triangles { corners: open.to_vec(), filled: true }, at(0.0, 0.0, 0.0))]);
        assert!(!volume.cells().is_solid(IVec3::splat(10)));
    }
}

#[test]
fn a_path_round_a_wall_is_pulled_taut() {
    let wall = common::block([2.0, 30.0, 12.0], at(0.0, 0.0, -4.0));
    let points = route(&bake(0.0, vec![wall]), [-9.0, -8.0, -9.0], [9.0, 8.0, -9.0]).points;
    let length: f64 = points.windows(2).map(|leg| leg[0].distance(leg[1])).sum();
    let shortest = (2.0 * f64::hypot(8.0, 11.0) + 2.0).hypot(16.0);
    assert!(length > shortest && length < shortest * 1.05, "{length} for {shortest}: {points:?}");
}
