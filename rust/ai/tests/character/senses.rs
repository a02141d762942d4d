use glam::Vec3;
use karst_ai::*;
use karst_movement::{ObjectId, WorldId};

use crate::simulation::{OTHER, PLAYER, STEP, Simulation, person};

const GUARDS: NameTag = NameTag(7);

fn noise(z: f32, loudness: f32, source: Option<ObjectId>) -> NoiseEvent {
    NoiseEvent {
        world_id: WorldId::default(),
        position: Vec3::new(0.0, 1.62, z),
        loudness,
        source,
        is_footstep: false,
    }
}

#[test]
fn a_noise_carries_by_its_loudness_and_each_wall_halves_that() {
    for (z, loudness, walls, heard) in [
        (14.9, 1.0, 0, true),
        (15.1, 1.0, 0, false),
        (29.0, 2.0, 0, true),
        (7.4, 1.0, 1, true),
        (7.6, 1.0, 1, false),
        (7.4, 1.0, 2, false),
        (7.4, 2.0, 2, true),
        (0.0, 0.0, 0, false),
    ] {
        let mut simulation = Simulation::new();
        let wall =
            |index| (Vec3::new(-9.0, 0.0, 2.0 + index as f32), Vec3::new(9.0, 3.0, 2.3 + index as f32));
        simulation.world.boxes.extend((0..walls).map(wall));
        simulation.senses().hear(noise(z, loudness, None), simulation.body.eye);
        simulation.run(STEP);
        assert_eq!(
            simulation.brain.behavior_state() == BehaviorState::Investigate,
            heard,
            "{z} m, {loudness}, {walls} walls"
        );
    }
}

#[test]
fn it_goes_to_a_noise_looks_around_and_returns() {
    let mut simulation = Simulation::new();
    simulation.senses().hear(noise(7.0, 1.0, None), simulation.body.eye);
    simulation.run(6.0);
    assert!(
        (simulation.body.capsule.feet.z - 6.0).abs() < 0.1
            && simulation.senses().stage() == AlertStage::Investigating
    );
    simulation.run(12.0);
    assert!(simulation.body.capsule.feet.length() < 0.3 && simulation.senses().stage() == AlertStage::Calm);
}

#[test]
fn a_target_that_it_hears_keeps_the_chase_going() {
    let mut simulation = Simulation::chasing(-9.0);
    simulation.settings.chase_speed = 0.0;
    simulation.put_player(0.0, 20.0);
    for _ in 0..4 {
        simulation.run(3.0);
        simulation.senses().hear(noise(20.0, 2.0, Some(PLAYER)), simulation.body.eye);
    }
    simulation.run(STEP);
    assert_eq!(
        simulation.senses().target().map(|target| (target.sense, target.capsule.feet.z)),
        Some((Sense::Hearing, 20.0))
    );
}

#[test]
fn a_bump_from_behind_is_felt_unless_touch_is_off() {
    for feels in [true, false] {
        let mut simulation = Simulation::new();
        simulation.senses().settings.feels_touch = feels;
        simulation.put_player(0.0, 0.85);
        assert_eq!(simulation.run_all(STEP).contains(&CharacterEvent::Sensed(PLAYER, Sense::Touch)), feels);
    }
}

#[test]
fn whoever_hurts_it_takes_over_as_the_target() {
    let mut simulation = Simulation::chasing(-3.0);
    simulation.put(OTHER, 0.0, 40.0);
    simulation.senses().report_damage(Some(OTHER));
    assert!(simulation.run_all(STEP).contains(&CharacterEvent::Sensed(OTHER, Sense::Damage)));
    assert_eq!(simulation.target(), Some(OTHER));
}

#[test]
fn it_keeps_its_target_unless_another_is_clearly_more_urgent() {
    for (debt, chosen) in [(None, PLAYER), (Some(50), PLAYER), (Some(2000), OTHER)] {
        let mut simulation = Simulation::chasing(-11.0);
        simulation.put(OTHER, 1.0, -4.0).traits.debt = debt;
        simulation.run(0.5);
        assert_eq!(simulation.target(), Some(chosen), "{debt:?}");
    }
}

#[test]
fn only_an_ally_in_range_is_believed() {
    for (team, distance, believed) in [(GUARDS, 19.0, true), (GUARDS, 21.0, false), (NameTag(8), 5.0, false)]
    {
        let mut simulation = Simulation::new();
        simulation.senses().settings.team = GUARDS;
        simulation.put_player(0.0, 30.0);
        let witness = Neighbor { position: Vec3::X * distance, ..Neighbor::default() };
        let sighting = SharedSighting { target: PLAYER, capsule: person(0.0, 30.0), velocity: Vec3::ZERO };
        simulation.tick(|crowd_index| crowd_index.add_witness(&witness, team, sighting));
        assert_eq!(simulation.target().is_some(), believed);
        assert_eq!(
            simulation.senses().sighting(&simulation.body, &simulation.crowd_index),
            None,
            "hearsay is not passed on"
        );
    }
}

#[test]
fn teams_sort_others_into_hostile_neutral_and_friendly() {
    for (team, attitude) in
        [(7, Attitude::Friendly), (8, Attitude::Friendly), (9, Attitude::Hostile), (10, Attitude::Neutral)]
    {
        let mut simulation = Simulation::new();
        let settings = &mut simulation.perception.get_mut().settings;
        settings.team = GUARDS;
        settings.friendly_teams = vec![NameTag(8)];
        settings.hostile_teams = vec![NameTag(9)];
        settings.notices_friends = true;
        settings.notices_neutrals = true;
        let other = Perceivable {
            id: OTHER,
            capsule: person(0.0, -5.0),
            team: NameTag(team),
            ..Perceivable::default()
        };
        simulation.tick(|crowd_index| crowd_index.add(other, []));
        assert_eq!(simulation.senses().contact(OTHER).unwrap().attitude, attitude);
        assert_eq!(simulation.target().is_some(), attitude == Attitude::Hostile);
    }
}

#[test]
fn it_searches_where_a_lost_target_should_be_and_then_returns() {
    for (wall, x) in [(50.0, 6.0), (4.0, 3.2)] {
        let mut simulation = Simulation::chasing(-9.0);
        simulation.senses().settings.search_time = 10.0;
        simulation.world.boxes.push((Vec3::new(wall, 0.0, -20.0), Vec3::new(wall + 1.0, 3.0, -5.0)));
        simulation.put_player(0.0, -9.0).velocity = Vec3::X * 3.0;
        simulation.run(STEP);
        simulation.put_player(90.0, 90.0);
        assert!(simulation.run_all(4.1).contains(&CharacterEvent::Sensed(PLAYER, Sense::Prediction)));
        assert_eq!(simulation.brain.behavior_state(), BehaviorState::Search);
        let predicted = Vec3::new(x, 0.0, -9.0);
        assert!(
            simulation
                .time_until(|simulation| simulation.body.capsule.feet.distance(predicted) < 0.3)
                .unwrap()
                < 4.0
        );
        assert!(
            simulation
                .time_until(|simulation| simulation.brain.behavior_state() == BehaviorState::Patrol)
                .unwrap()
                > 6.0
        );
        assert!(simulation.time_until(|simulation| simulation.body.capsule.feet.length() < 0.3).is_some());
    }
}

#[test]
fn what_it_no_longer_senses_is_forgotten_in_time() {
    let mut simulation = Simulation::chasing(-9.0);
    simulation.put_player(90.0, 90.0);
    assert!(!simulation.run_all(19.9).contains(&CharacterEvent::Forgotten(PLAYER)));
    assert!(simulation.run_all(0.2).contains(&CharacterEvent::Forgotten(PLAYER)));
}

#[test]
fn one_in_the_open_is_found_behind_any_number_of_hidden_ones() {
    let mut simulation = Simulation::new();
    simulation.world.boxes.push((Vec3::new(0.5, 0.0, -2.0), Vec3::new(9.0, 3.0, -1.9)));
    for index in 0..40 {
        simulation.put(ObjectId(200 + index), 2.0, -3.0 - index as f32 / 20.0);
    }
    simulation.put(ObjectId(999), -1.0, -11.0);
    simulation.run(0.2);
    assert_eq!(simulation.target(), Some(ObjectId(999)));
}
