mod common;

use std::collections::BTreeMap;

use common::{at, bake_with, block, route, solids};
use glam::{DAffine3, DQuat, DVec3, IVec3, Vec3};
use karst_base::{Progress, Stream};
use karst_nav::{
    Algorithm, BakeFileError, BakeSettings, Collider, Continuation, CostVolume, NavVolume, ObstacleId,
    PathStatus, SavedBake, SceneColliders, SearchSettings, Searcher, Shape, WalkSettings, read_map,
};
use proptest::prelude::*;

fn settings() -> BakeSettings {
    BakeSettings { size: Vec3::new(30.0, 13.0, 21.0), cell_size: 0.5, ..BakeSettings::default() }
}

fn ground() -> Collider {
    let heights = (0..41 * 41).map(|index| ((index % 41) as f32 * 0.3).sin() - 4.0).collect();
    (Shape::HeightMap { width: 41, heights }, DAffine3::IDENTITY)
}

fn wall() -> Collider {
    block([1.0, 30.0, 30.0], at(0.0, 0.0, 0.0))
}

fn obstacle() -> impl Strategy<Value = Collider> {
    ([0.0..9.0_f32, 0.0..5.0, 0.0..5.0], [-18.0..18.0, -6.0..6.0, -12.0..12.0], -3.0..3.0, any::<bool>())
        .prop_map(|(size, place, turn, round)| {
            let pose = DAffine3::from_rotation_translation(
                DQuat::from_scaled_axis(DVec3::new(0.2, turn, 0.1)),
                place.into(),
            );
            if round {
                (Shape::Capsule { radius: size[1], height: size[0] }, pose)
            } else {
                block(size, pose)
            }
        })
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(40))]

    #[test]
    fn after_any_changes_the_cells_equal_a_fresh_bake(
        changes in prop::collection::vec((0..4_i64, prop::option::weighted(0.8, obstacle())), 1..12),
        walks: bool,
    ) {
        let walking = walks.then_some(WalkSettings { height: 1.8, step_height: 0.4, max_slope: 45.0 });
        let settings = BakeSettings { walking, ..settings() };
        let mut volume = bake_with(&settings, vec![ground()]);
        let mut present = BTreeMap::new();
        for (id, collider) in changes {
            let colliders: Vec<Collider> = collider.into_iter().collect();
            volume.set_obstacle(ObstacleId(id), colliders.clone()).unwrap();
            present.insert(id, colliders);
        }
        let fresh = bake_with(&settings, present.into_values().flatten().chain([ground()]).collect());
        prop_assert!(solids(&volume) == solids(&fresh));
    }
}

#[test]
fn a_region_is_baked_anew_and_the_rest_is_left() {
    let mut volume = bake_with(&settings(), Vec::new());
    let rocks = vec![block([1.0; 3], at(-10.0, 0.0, 0.0)), block([1.0; 3], at(10.0, 0.0, 0.0))];
    let [low, high] = volume
        .rebake_regions(&[[DVec3::new(-11.0, -1.0, -1.0), DVec3::new(-9.0, 1.0, 1.0)]], rocks.clone())
        .unwrap()
        .unwrap();
    assert!(low.x < -11.0 && high.x < 0.0);
    assert_eq!(solids(&volume), solids(&bake_with(&settings(), rocks[..1].to_vec())));
}

#[test]
fn a_maps_cells_and_a_scripts_edits_outlast_a_passing_obstacle() {
    let mut volume =
        NavVolume::from_map(read_map(b"voxel 20 20 20\n9 9 9\n10 9 9").unwrap(), &settings()).unwrap();
    volume.set_solid(IVec3::new(10, 9, 9), false);
    volume.set_solid(IVec3::splat(11), true);
    volume.set_obstacle(ObstacleId(1), vec![block([3.0; 3], at(0.0, 0.0, 0.0))]).unwrap();
    assert!(solids(&volume).len() > 200);
    volume.set_obstacle(ObstacleId(1), Vec::new()).unwrap();
    assert_eq!(solids(&volume), [IVec3::splat(9), IVec3::splat(11)]);
}

#[test]
fn one_moving_obstacle_does_not_turn_other_paths_straight_and_cuts_only_its_own() {
    let mut volume = bake_with(&settings(), vec![block([1.0, 30.0, 12.0], at(0.0, 0.0, 0.0))]);
    let before = route(&volume, [-9.0, 0.0, 0.0], [9.0, 0.0, 0.0]);
    let is_open =
        |volume: &NavVolume| volume.query(SearchSettings::default(), 0.0).unwrap().is_open(&before, 0);
    for x in -3..3 {
        volume.set_obstacle(ObstacleId(1), vec![block([2.0; 3], at(x.into(), 4.0, 0.0))]).unwrap();
        assert!(is_open(&volume) && route(&volume, [-9.0, 0.0, 0.0], [9.0, 0.0, 0.0]).cost == before.cost);
    }
    volume
        .set_obstacle(ObstacleId(1), vec![block([2.0; 3], DAffine3::from_translation(before.points[1]))])
        .unwrap();
    assert!(!is_open(&volume));
}

#[test]
fn a_snapshot_does_not_see_later_changes() {
    let mut volume = bake_with(&settings(), Vec::new());
    let snapshot = volume.clone();
    volume.set_obstacle(ObstacleId(1), vec![wall()]).unwrap();
    let statuses = [snapshot, volume].map(|volume| route(&volume, [-9.0, 0.0, 0.0], [9.0, 0.0, 0.0]).status);
    assert_eq!(statuses, [PathStatus::Found, PathStatus::Unreachable]);
}

#[test]
fn each_radius_has_its_own_ways() {
    let halves = [-1.0, 1.0].map(|side| block([1.0, 30.0, 20.0], at(0.0, 0.0, side * 11.25)));
    let volume = bake_with(&BakeSettings { extra_radii: vec![1.5, 0.2], ..settings() }, halves.into());
    let passes = |radius| {
        volume
            .query(SearchSettings::default(), radius)
            .map(|agent| agent.is_reachable(DVec3::X * -9.0, DVec3::X * 9.0))
    };
    assert_eq!(
        [0.0, 0.1, 0.5, 0.6, 1.5].map(|radius| passes(radius).unwrap()),
        [true, true, true, false, false]
    );
    assert!(passes(1.6).is_err() && passes(f64::NAN).is_err());
}

#[test]
fn smoothing_goes_round_a_heavy_volume_and_along_a_light_one() {
    let mut volume = bake_with(&settings(), Vec::new());
    let shape = |half: [f64; 3], place: DAffine3| place * DAffine3::from_scale(half.into());
    volume.set_cost_volumes(&[CostVolume {
        transform: shape([3.0; 3], at(0.0, 0.0, 0.0)),
        is_round: true,
        weight: 10.0,
        ..CostVolume::default()
    }]);
    let points = route(&volume, [-9.0, 0.0, 0.0], [9.0, 0.0, 0.0]).points;
    let samples =
        points.windows(2).flat_map(|leg| (0..50).map(|step| leg[0].lerp(leg[1], f64::from(step) / 50.0)));
    assert!(samples.map(DVec3::length).fold(f64::MAX, f64::min) > 2.5 && points.len() < 8, "{points:?}");

    volume.set_cost_volumes(&[CostVolume {
        transform: shape([14.0, 1.0, 1.0], at(0.0, 0.0, 4.0)),
        is_round: false,
        weight: 0.1,
        ..CostVolume::default()
    }]);
    let agent = volume.query(SearchSettings::default(), 0.0).unwrap();
    let points = agent.route_points(&mut Searcher::default(), DVec3::X * -12.0, DVec3::X * 12.0).points;
    assert!(points.iter().any(|point| point.z > 3.0), "{points:?}");
}

#[test]
fn pra_hands_out_stretches_that_join_up_and_end_at_the_goal() {
    let long = BakeSettings { size: Vec3::new(200.0, 10.0, 50.0), ..settings() };
    let volume = bake_with(&long, vec![block([1.0, 30.0, 40.0], at(0.0, 0.0, 0.0))]);
    let agent = volume.query(Algorithm::Pra.into(), 0.0).unwrap();
    let mut searcher = Searcher::default();
    let goal = DVec3::X * 95.0;
    let mut stretches =
        vec![agent.segment(&mut searcher, [-goal, goal], Continuation::default(), &Progress::default())];
    while let Some(last) = stretches.last().filter(|last| last.status == PathStatus::Partial) {
        assert!(!last.coarse.is_empty() && last.cost < 130.0 && stretches.len() < 30);
        stretches.push(agent.segment(
            &mut searcher,
            [last.points[last.points.len() - 1], goal],
            Continuation { coarse: &last.coarse, budget_doublings: 0 },
            &Progress::default(),
        ));
    }
    assert!(stretches.len() > 2 && stretches.last().unwrap().points.last().unwrap().abs_diff_eq(goal, 1e-9));
}

#[test]
fn helpers_keep_to_free_and_reachable_space() {
    let volume = bake_with(&settings(), vec![wall(), block([12.0, 30.0, 30.0], at(12.0, 0.0, 0.0))]);
    let agent = volume.query(SearchSettings::default(), 0.0).unwrap();
    let west = DVec3::X * -2.0;
    assert_eq!(agent.nearest_free_point(west), Some(west));
    assert_eq!(agent.nearest_free_point(DVec3::X * 99.0).unwrap().x, 5.25);
    assert_eq!(agent.nearest_free_point(DVec3::NAN), None);
    assert!(agent.has_line_of_sight(west, west * 4.0) && !agent.has_line_of_sight(west, -west));
    let mut random = Stream::new(0, "test");
    let points: Vec<DVec3> =
        (0..200).map(|_| agent.random_reachable_point(west, 5.0, &mut random).unwrap()).collect();
    assert!(points.iter().all(|point| point.x <= -1.0 && point.distance(west) <= 5.0));
    assert!(points.iter().any(|point| point.x < -6.0) && points.iter().any(|point| point.z > 3.5));
}

#[test]
fn a_saved_bake_comes_back_whole_and_knows_its_scene() {
    let settings = BakeSettings { extra_radii: vec![1.0], ..settings() };
    let scene = vec![ground(), wall()];
    let bytes = SavedBake::bake(&settings, scene.clone(), &Progress::default()).unwrap().to_bytes();
    let saved = SavedBake::from_bytes(&bytes).unwrap();
    assert_eq!(saved.to_bytes(), bytes);
    assert_eq!(
        solids(&saved.to_volume(DAffine3::IDENTITY, SceneColliders::default()).unwrap()),
        solids(&bake_with(&settings, scene))
    );

    let shift = at(100.3, 7.0, 0.0) * DAffine3::from_rotation_y(1.0);
    let moved =
        [wall(), block([1.0; 3], at(500.0, 0.0, 0.0)), ground()].map(|(shape, place)| (shape, shift * place));
    assert!(saved.matches(&BakeSettings { transform: shift, ..settings.clone() }, &moved));
    assert!(!saved.matches(&settings, &[ground(), (wall().0, at(0.1, 0.0, 0.0))]));
    assert!(!saved.matches(&BakeSettings { agent_radius: 0.4, ..settings }, &[ground(), wall()]));
}

#[test]
fn any_damage_to_a_saved_bake_is_refused() {
    let bytes = SavedBake::bake(&settings(), vec![block([1.0; 3], at(0.0, 0.0, 0.0))], &Progress::default())
        .unwrap()
        .to_bytes();
    for index in 0..bytes.len() {
        let mut flipped = bytes.clone();
        flipped[index] ^= 2;
        let expected = match index {
            0..4 => BakeFileError::NoBake,
            4..8 => BakeFileError::UnknownVersion(1 ^ 2 << (8 * (index - 4))),
            _ => BakeFileError::Damaged,
        };
        assert_eq!(SavedBake::from_bytes(&flipped).err(), Some(expected));
        assert!(SavedBake::from_bytes(&bytes[..index]).is_err());
    }
}
