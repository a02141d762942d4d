use glam::Vec3;
use karst_ai::{Stage as Alertness, *};

use crate::stage::{OTHER, PLAYER, STEP, Stage, person};

const GUARDS: Tag = Tag(7);

fn noise(z: f32, loudness: f32, source: Option<ObjectId>) -> Noise {
    Noise {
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
        let mut stage = Stage::new();
        let wall =
            |index| (Vec3::new(-9.0, 0.0, 2.0 + index as f32), Vec3::new(9.0, 3.0, 2.3 + index as f32));
        stage.world.boxes.extend((0..walls).map(wall));
        stage.senses().hear(noise(z, loudness, None), stage.body.eye);
        stage.run(STEP);
        assert_eq!(stage.character.state() == State::Investigate, heard, "{z} m, {loudness}, {walls} walls");
    }
}

#[test]
fn it_goes_to_a_noise_looks_around_and_returns() {
    let mut stage = Stage::new();
    stage.senses().hear(noise(7.0, 1.0, None), stage.body.eye);
    stage.run(6.0);
    assert!(
        (stage.body.capsule.feet.z - 6.0).abs() < 0.1 && stage.senses().stage() == Alertness::Investigating
    );
    stage.run(12.0);
    assert!(stage.body.capsule.feet.length() < 0.3 && stage.senses().stage() == Alertness::Calm);
}

#[test]
fn a_target_that_it_hears_keeps_the_chase_going() {
    let mut stage = Stage::chasing(-9.0);
    stage.settings.chase_speed = 0.0;
    stage.put_player(0.0, 20.0);
    for _ in 0..4 {
        stage.run(3.0);
        stage.senses().hear(noise(20.0, 2.0, Some(PLAYER)), stage.body.eye);
    }
    stage.run(STEP);
    assert_eq!(
        stage.senses().target().map(|target| (target.sense, target.capsule.feet.z)),
        Some((Sense::Hearing, 20.0))
    );
}

#[test]
fn a_bump_from_behind_is_felt_unless_touch_is_off() {
    for feels in [true, false] {
        let mut stage = Stage::new();
        stage.senses().settings.feels_touch = feels;
        stage.put_player(0.0, 0.85);
        assert_eq!(stage.run_all(STEP).contains(&Event::Sensed(PLAYER, Sense::Touch)), feels);
    }
}

#[test]
fn whoever_hurts_it_takes_over_as_the_target() {
    let mut stage = Stage::chasing(-3.0);
    stage.put(OTHER, 0.0, 40.0);
    stage.senses().suffer(Some(OTHER));
    assert!(stage.run_all(STEP).contains(&Event::Sensed(OTHER, Sense::Damage)));
    assert_eq!(stage.target(), Some(OTHER));
}

#[test]
fn it_keeps_its_target_unless_another_is_clearly_more_urgent() {
    for (debt, chosen) in [(None, PLAYER), (Some(50), PLAYER), (Some(2000), OTHER)] {
        let mut stage = Stage::chasing(-11.0);
        stage.put(OTHER, 1.0, -4.0).traits.debt = debt;
        stage.run(0.5);
        assert_eq!(stage.target(), Some(chosen), "{debt:?}");
    }
}

#[test]
fn only_an_ally_in_range_is_believed() {
    for (team, distance, believed) in [(GUARDS, 19.0, true), (GUARDS, 21.0, false), (Tag(8), 5.0, false)] {
        let mut stage = Stage::new();
        stage.senses().settings.team = GUARDS;
        stage.put_player(0.0, 30.0);
        let witness = Fellow { position: Vec3::X * distance, ..Fellow::default() };
        let sighting = Sighting { target: PLAYER, capsule: person(0.0, 30.0), velocity: Vec3::ZERO };
        stage.tick(|roster| roster.add_witness(&witness, team, sighting));
        assert_eq!(stage.target().is_some(), believed);
        assert_eq!(stage.senses().sighting(&stage.body, &stage.roster), None, "hearsay is not passed on");
    }
}

#[test]
fn teams_sort_others_into_hostile_neutral_and_friendly() {
    for (team, attitude) in
        [(7, Attitude::Friendly), (8, Attitude::Friendly), (9, Attitude::Hostile), (10, Attitude::Neutral)]
    {
        let mut stage = Stage::new();
        let settings = &mut stage.perception.get_mut().settings;
        (settings.team, settings.friendly_teams, settings.hostile_teams) =
            (GUARDS, vec![Tag(8)], vec![Tag(9)]);
        (settings.notices_friends, settings.notices_neutrals) = (true, true);
        let other =
            Presence { id: OTHER, capsule: person(0.0, -5.0), team: Tag(team), ..Presence::default() };
        stage.tick(|roster| roster.add(other, []));
        assert_eq!(stage.senses().contact(OTHER).unwrap().attitude, attitude);
        assert_eq!(stage.target().is_some(), attitude == Attitude::Hostile);
    }
}

#[test]
fn it_searches_where_a_lost_target_should_be_and_then_returns() {
    for (wall, x) in [(50.0, 6.0), (4.0, 3.2)] {
        let mut stage = Stage::chasing(-9.0);
        stage.senses().settings.search_time = 10.0;
        stage.world.boxes.push((Vec3::new(wall, 0.0, -20.0), Vec3::new(wall + 1.0, 3.0, -5.0)));
        stage.put_player(0.0, -9.0).velocity = Vec3::X * 3.0;
        stage.run(STEP);
        stage.put_player(90.0, 90.0);
        assert!(stage.run_all(4.1).contains(&Event::Sensed(PLAYER, Sense::Prediction)));
        assert_eq!(stage.character.state(), State::Search);
        let predicted = Vec3::new(x, 0.0, -9.0);
        assert!(stage.time_until(|stage| stage.body.capsule.feet.distance(predicted) < 0.3).unwrap() < 4.0);
        assert!(stage.time_until(|stage| stage.character.state() == State::Patrol).unwrap() > 6.0);
        assert!(stage.time_until(|stage| stage.body.capsule.feet.length() < 0.3).is_some());
    }
}

#[test]
fn what_it_no_longer_senses_is_forgotten_in_time() {
    let mut stage = Stage::chasing(-9.0);
    stage.put_player(90.0, 90.0);
    assert!(!stage.run_all(19.9).contains(&Event::Forgotten(PLAYER)));
    assert!(stage.run_all(0.2).contains(&Event::Forgotten(PLAYER)));
}

#[test]
fn one_in_the_open_is_found_behind_any_number_of_hidden_ones() {
    let mut stage = Stage::new();
    stage.world.boxes.push((Vec3::new(0.5, 0.0, -2.0), Vec3::new(9.0, 3.0, -1.9)));
    for index in 0..40 {
        stage.put(ObjectId(200 + index), 2.0, -3.0 - index as f32 / 20.0);
    }
    stage.put(ObjectId(999), -1.0, -11.0);
    stage.run(0.2);
    assert_eq!(stage.target(), Some(ObjectId(999)));
}
