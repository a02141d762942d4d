mod common;

use common::{at, bake_with, block, route};
use glam::{DAffine3, Vec3};
use karst_nav::{BakeSettings, Collider, NavVolume, PathStatus, Shape, WalkSettings};

fn bake(cell_size: f32, mut colliders: Vec<Collider>) -> NavVolume {
    colliders.push(block([24.0, 1.0, 12.0], at(0.0, -0.5, 0.0)));
    let walking = Some(WalkSettings { height: 1.8, step_height: 0.35, max_slope: 40.0 });
    bake_with(
        &BakeSettings {
            size: Vec3::new(30.0, 20.0, 12.0),
            cell_size,
            agent_radius: 0.4,
            walking,
            ..BakeSettings::default()
        },
        colliders,
    )
}

fn reaches(colliders: Vec<Collider>, goal: [f64; 3]) -> bool {
    let found = route(&bake(0.25, colliders), [-10.0, 0.0, 0.0], goal);
    assert!(found.points.last().is_none_or(|end| end.distance(goal.into()) < 0.01), "{:?}", found.points);
    found.status == PathStatus::Found
}

#[test]
fn a_step_is_taken_up_to_its_limit_wherever_its_edge_is() {
    for (height, edge) in [0.1, 0.34, 0.37, 0.6, 1.0, 2.5]
        .into_iter()
        .flat_map(|height| [0.0, 0.11, 0.2].map(|edge| (height, edge)))
    {
        let platform = block([10.0, height as f32 * 2.0, 12.0], at(5.0 + edge, 0.0, 0.0));
        assert_eq!(reaches(vec![platform], [8.0, height, 0.0]), height < 0.35, "{height} at {edge}");
    }
}

#[test]
fn a_slope_is_taken_up_to_its_limit() {
    for (degrees, passes) in [(20.0, true), (39.0, true), (42.0, false)] {
        let tilt = f64::to_radians(degrees);
        let ramp = block([8.0, 0.2, 12.0], DAffine3::from_rotation_z(tilt) * at(4.0, -0.1, 0.0));
        let landing = block([4.0, 0.2, 12.0], at(8.0 * tilt.cos() + 2.0, 8.0 * tilt.sin() - 0.1, 0.0));
        assert_eq!(reaches(vec![ramp, landing], [10.0, 8.0 * tilt.sin(), 0.0]), passes, "{degrees}");
    }
}

#[test]
fn it_needs_headroom_and_does_not_cross_a_gap() {
    for (clearance, passes) in [(1.7, false), (1.9, true)] {
        assert_eq!(
            reaches(vec![block([0.1, 2.0, 12.0], at(0.0, clearance + 1.0, 0.0))], [8.0, 0.0, 0.0]),
            passes
        );
    }
    assert!(!reaches(vec![block([2.0, 1.0, 12.0], at(14.0, -0.5, 0.0))], [14.0, 0.0, 0.0]));
}

#[test]
fn the_way_to_the_floor_above_is_by_the_stairs() {
    let storey = block([14.0, 0.2, 12.0], at(-5.0, 2.9, 0.0));
    assert!(!reaches(vec![storey.clone()], [-10.0, 3.0, 0.0]));
    let stair = |index: i32| {
        block([0.3, 0.2, 2.0], at(2.15 + f64::from(index) * 0.3, 2.7 - f64::from(index) * 0.2, 4.0))
    };
    let found = route(
        &bake(0.25, (0..14).map(stair).chain([storey]).collect()),
        [-10.0, 0.0, 0.0],
        [-10.0, 3.0, 0.0],
    );
    assert!(found.points.iter().any(|point| point.x > 5.0 && point.z > 2.5), "{:?}", found.points);
}

#[test]
fn points_on_hills_are_on_the_ground_even_with_large_cells() {
    let height = |x: f64| 3.0 + 2.0 * (x * 0.3).sin();
    let heights = (0..31 * 13).map(|index| height(f64::from(index % 31 - 15)) as f32).collect();
    let volume = bake(1.0, vec![(Shape::HeightMap { width: 31, heights }, DAffine3::IDENTITY)]);
    let found = route(&volume, [-12.0, height(-12.0) - 0.05, 0.0], [12.0, height(12.0) + 1.5, 3.0]);
    assert_eq!(found.status, PathStatus::Found);
    assert!(found.points.iter().all(|point| (point.y - height(point.x)).abs() < 0.05), "{:?}", found.points);
}
