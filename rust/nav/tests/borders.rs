mod common;

use common::{at, bake_with, block};
use glam::{DAffine3, DVec3, Vec3};
use karst_movement::MapBorder;
use karst_nav::{BakeSettings, Collider, NavVolume, SearchSettings, WalkSettings};

fn bake(cell_size: f32, walks: bool, colliders: Vec<Collider>) -> NavVolume {
    let walking = walks.then_some(WalkSettings { height: 1.8, step_height: 0.3, max_slope: 45.0 });
    let size = Vec3::splat(18.0);
    bake_with(
        &BakeSettings { size, cell_size, agent_radius: 0.35, walking, ..BakeSettings::default() },
        colliders,
    )
}

fn border(volume: &NavVolume, from: impl Into<DVec3>, to: impl Into<DVec3>) -> Option<MapBorder> {
    volume.query(SearchSettings::default(), 0.0).unwrap().find_border(from.into(), to.into())
}

/// The wall's face is at X = 3.
fn floor_and_wall() -> Vec<Collider> {
    vec![block([30.0, 1.0, 30.0], at(0.0, -0.5, 0.0)), block([1.0, 30.0, 30.0], at(3.5, 0.0, 0.0))]
}

#[test]
fn a_wall_stops_walkers_and_flyers_but_the_side_of_the_box_does_not() {
    for (walks, y, distance) in [(true, 0.0, 2.75), (false, 2.0, 2.5)] {
        let volume = bake(0.25, walks, floor_and_wall());
        let found = border(&volume, [0.0, y, 0.1], [5.0, y, 0.1]).unwrap();
        assert_eq!(found, MapBorder { distance, normal: Vec3::NEG_X });
        assert_eq!(border(&volume, [0.0, y, 0.1], [2.4, y, 3.0]), None);
        assert_eq!(border(&volume, [0.0, y, 0.1], [-50.0, y, 0.1]), None);
        assert_eq!(border(&volume, [0.0, y, 0.1], [f64::NAN, y, 0.1]), None);
    }
}

#[test]
fn from_outside_the_free_cells_only_moves_further_out_are_stopped() {
    for (walks, y) in [(true, 0.0), (false, 2.5)] {
        let volume = bake(1.0, walks, floor_and_wall());
        let from = [2.6, y, 0.1];
        assert_eq!(border(&volume, from, [2.6, y, 4.0]), None);
        assert_eq!(border(&volume, from, [1.0, y, 1.0]), None);
        let found = border(&volume, from, [2.7, y, 1.0]).unwrap();
        assert!(found.distance < 0.01 && found.normal == Vec3::NEG_X, "{found:?}");
    }
}

#[test]
fn a_drop_stops_a_walker_over_the_real_floor() {
    for cell_size in [0.15, 0.25, 0.5, 1.0] {
        for (offset, turn) in [(0.0, 0.0), (0.27, 0.0), (0.71, 0.0), (0.1, 0.5), (0.4, 0.8)] {
            let place = DAffine3::from_rotation_y(turn) * at(0.0, 3.0, offset);
            let bridge = block([30.0, 0.2, 1.6], place * at(0.0, -0.1, 0.0));
            let volume = bake(cell_size, true, vec![block([30.0, 1.0, 30.0], at(0.0, -0.5, 0.0)), bridge]);
            for (x, side) in [(0.0, 1.0), (0.4, -1.0), (1.3, 1.0), (2.7, -1.0)] {
                let [from, to] = [0.0, side * 3.0].map(|z| place.transform_point3(DVec3::new(x, 0.0, z)));
                let found = border(&volume, from, to).unwrap();
                assert!(found.distance < 0.78, "{cell_size} {offset} {turn}: {found:?}");
                assert!(cell_size > 0.25 || found.distance > 0.45, "{cell_size} {offset} {turn}: {found:?}");
                assert_eq!(border(&volume, from.with_y(0.0), to), None);
            }
        }
    }
}

#[test]
fn a_walker_follows_stairs_and_crosses_a_plank() {
    let mut colliders = floor_and_wall();
    for index in 0..10 {
        let along = f64::from(index);
        colliders.push(block([0.3, 0.2, 2.0], at(-5.85 + along * 0.3, 0.05 + along * 0.15, 0.0)));
    }
    colliders.push(block([6.0, 0.1, 0.3], at(0.0, 1.45, 0.0)));
    let volume = bake(0.15, true, colliders);
    let up = border(&volume, [-8.0, 0.0, 0.05], [8.0, 0.0, 0.05]).unwrap();
    assert!((10.55..10.75).contains(&up.distance), "{up:?}");
    assert_eq!(border(&volume, [2.0, 1.5, 0.05], [-8.0, 1.5, 0.05]), None);
}
