use glam::Vec3;
use karst_ai::*;

use crate::simulation::{OTHER, PLAYER, STEP, Simulation};

const GAVE_UP: [CharacterEvent; 2] =
    [CharacterEvent::StateChanged(BehaviorState::Patrol), CharacterEvent::ChaseAbandoned];

#[test]
fn it_sees_within_its_range_and_field_of_view_only() {
    for (distance, degrees, seen) in
        [(11.9, 0.0, true), (12.1, 0.0, false), (8.0, 59.0, true), (8.0, -61.0, false), (1.0, 180.0, false)]
    {
        let mut simulation = Simulation::new();
        let angle = f32::to_radians(degrees);
        simulation.put_player(distance * angle.sin(), -distance * angle.cos());
        assert_eq!(!simulation.run(STEP).is_empty(), seen, "{distance} m at {degrees}");
    }
}

#[test]
fn head_or_chest_is_enough_to_be_seen() {
    for (low, high, seen) in [(0.0, 1.5, true), (1.5, 3.0, true), (0.0, 1.7, false)] {
        let mut simulation = Simulation::new();
        simulation.world.boxes.push((Vec3::new(-5.0, low, -7.0), Vec3::new(5.0, high, -6.9)));
        simulation.put_player(0.0, -8.0);
        assert_eq!(!simulation.run(STEP).is_empty(), seen, "a wall from {low} to {high}");
    }
}

#[test]
fn it_goes_to_the_last_known_position_and_gives_up_on_time() {
    let mut simulation = Simulation::chasing(-6.0);
    simulation.put_player(90.0, 0.0);
    assert_eq!(simulation.run(3.95), [CharacterEvent::TargetLost(PLAYER)]);
    assert!(simulation.body.capsule.feet.distance(Vec3::NEG_Z * 6.0) < 0.3);
    assert_eq!(simulation.run(0.1), GAVE_UP);
}

#[test]
fn seeing_the_target_again_cancels_the_timer() {
    let mut simulation = Simulation::chasing(-11.0);
    for _ in 0..3 {
        simulation.put_player(90.0, 0.0);
        assert_eq!(simulation.run(3.0), [CharacterEvent::TargetLost(PLAYER)]);
        simulation.put_player(0.0, simulation.body.capsule.feet.z - 11.0);
        assert_eq!(simulation.run(STEP), [CharacterEvent::TargetSpotted(PLAYER)]);
    }
}

#[test]
fn a_bystander_never_ends_a_chase() {
    let mut simulation = Simulation::chasing(-11.0);
    simulation.put(OTHER, 1.0, -5.0);
    assert_eq!(simulation.run(1.0), []);
    simulation.targets.pop();
    assert_eq!(simulation.run(1.0), []);
    assert_eq!(simulation.target(), Some(PLAYER));
}

#[test]
fn speed_and_the_radius_of_losing_sight_follow_annoyance_mid_chase() {
    let mut simulation = Simulation::chasing(-11.0);
    for (level, speed) in Annoyance::ALL.into_iter().zip([2.3, 3.3, 4.9, 5.9]) {
        simulation.set_annoyance(level);
        simulation.put_player(
            0.0,
            simulation.body.capsule.feet.z - level.default_profile().lose_sight_radius + 0.1,
        );
        assert_eq!(simulation.run(0.1), []);
        assert!((simulation.speed - speed).abs() < 1e-4);
    }
    simulation.set_annoyance(Annoyance::Angry);
    assert_eq!(simulation.run(STEP), [CharacterEvent::TargetLost(PLAYER)]);
}

#[test]
fn a_catch_comes_once_and_again_only_after_the_cooldown() {
    let mut simulation = Simulation::chasing(-2.0);
    assert_eq!(simulation.run(5.0), [CharacterEvent::TargetCaught { target: PLAYER, debt: 0 }]);
    assert_eq!(simulation.run(1.0), [CharacterEvent::TargetCaught { target: PLAYER, debt: 0 }]);
}

#[test]
fn a_target_that_ceases_to_exist_ends_the_chase_at_once() {
    let mut simulation = Simulation::chasing(-9.0);
    simulation.targets.clear();
    assert_eq!(simulation.run(STEP), [&[CharacterEvent::TargetLost(PLAYER)], &GAVE_UP[..]].concat());
}

#[test]
fn a_guard_returns_to_its_post_and_faces_as_before() {
    let mut simulation = Simulation::chasing(-9.0);
    simulation.put_player(90.0, 0.0);
    simulation.run(25.0);
    assert!(
        simulation.body.capsule.feet.length() < 0.3 && simulation.body.forward.abs_diff_eq(Vec3::NEG_Z, 0.01)
    );
}

#[test]
fn a_patrol_keeps_to_its_radius_and_floor_and_waits_three_to_five_seconds() {
    let mut simulation = Simulation::new();
    simulation.settings.patrol_radius = 10.0;
    simulation.world.boxes[0].1.x = 3.0;
    let mut waits = Vec::new();
    let mut waited = 0.0;
    for _ in 0..60 * 300 {
        simulation.run(STEP);
        assert!(simulation.body.capsule.feet.length() <= 10.0 && simulation.body.capsule.feet.x < 3.0);
        if simulation.speed == 0.0 {
            waited += STEP;
        } else if waited > 0.0 {
            waits.push(std::mem::take(&mut waited));
        }
    }
    assert!(waits.len() > 15 && waits.iter().all(|wait| (3.0..5.05).contains(wait)), "{waits:?}");
    assert!(waits.iter().any(|&wait| wait < 3.5) && waits.iter().any(|&wait| wait > 4.5));
}

#[test]
fn with_nowhere_to_go_it_stays_put() {
    let mut simulation = Simulation::new();
    simulation.settings.patrol_radius = 10.0;
    simulation.world.boxes = vec![(Vec3::new(-0.4, -1.0, -0.4), Vec3::new(0.4, 0.0, 0.4))];
    simulation.run(20.0);
    assert_eq!((simulation.body.capsule.feet, simulation.body.forward), (Vec3::ZERO, Vec3::NEG_Z));
}

#[test]
fn without_a_map_it_steers_round_a_low_wall() {
    let mut simulation = Simulation::chasing(-9.0);
    simulation.world.boxes.push((Vec3::new(-2.0, 0.0, -5.0), Vec3::new(2.0, 0.8, -4.0)));
    let caught = (0..600).any(|_| {
        let feet = simulation.body.capsule.feet;
        assert!(feet.x.abs() > 2.0 || !(-5.0..-4.0).contains(&feet.z));
        simulation.run(STEP).contains(&CharacterEvent::TargetCaught { target: PLAYER, debt: 0 })
    });
    assert!(caught);
}

#[test]
fn without_a_map_it_follows_a_long_wall_and_gets_out_of_a_pocket() {
    let mut simulation = Simulation::chasing(-9.0);
    simulation.senses().settings.sight.lose = 99.0;
    simulation.world.boxes.push((Vec3::new(-9.0, 0.0, -5.0), Vec3::new(9.0, 0.8, -4.0)));
    simulation
        .world
        .boxes
        .extend([-9.0, 8.0].map(|x| (Vec3::new(x, 0.0, -5.0), Vec3::new(x + 1.0, 0.8, 1.0))));
    assert!(
        simulation.run(30.0).contains(&CharacterEvent::TargetCaught { target: PLAYER, debt: 0 }),
        "{}",
        simulation.body.capsule.feet
    );
}

#[test]
fn timers_end_on_time_at_any_think_rate() {
    for ticks in [1, 7, 45, 600] {
        let mut simulation = Simulation::with_tree(
            r#"kind: Sequence, decorators: [LoopForever],
            children: [(kind: Wait(seconds: 0.995)), (kind: MakeNoise(loudness: 1))]"#,
        );
        simulation.think_every = ticks;
        assert_eq!(
            simulation.run_all(10.1).iter().filter(|&&event| event == CharacterEvent::NoiseMade(1.0)).count(),
            10,
            "{ticks}"
        );
    }
}

#[test]
fn it_walks_as_smoothly_between_turns_as_in_them() {
    let mut simulation = Simulation::with_tree(
        r#"kind: Sequence, children: [(kind: SetKey(key: "spot", value: Vector(0, 0, -6))),
        (kind: MoveTo(key: "spot")), (kind: MakeNoise()), (kind: Wait(seconds: 99))]"#,
    );
    simulation.think_every = 1000;
    assert!(!simulation.run_all(4.7).contains(&CharacterEvent::NoiseMade(1.0)));
    assert!(simulation.run_all(0.2).contains(&CharacterEvent::NoiseMade(1.0)));
    assert!((simulation.body.capsule.feet.z + 5.75).abs() < 0.03);
}

#[test]
fn a_schedule_sends_it_to_the_place_of_the_hour() {
    let mut simulation = Simulation::new();
    simulation.settings.schedule =
        [8.0, 20.0].map(|hour| ScheduleEntry { hour, radius: 0.0, tag: String::new() }).into();
    simulation.settings.patrol_wait = 1000.0;
    for (hour, x) in [(12.0, 5.0), (21.0, 10.0), (3.0, 10.0), (8.0, 5.0)] {
        simulation.hour = hour;
        simulation.run(6.0);
        assert!(
            (simulation.body.capsule.feet.x - x).abs() < 0.3,
            "at {hour}: {}",
            simulation.body.capsule.feet
        );
    }
}

#[test]
fn tile_steps_go_from_middle_to_middle() {
    for (way, after_three) in [("Chase", [3.5, 3.5]), ("Line", [3.5, 0.5]), ("Flee", [-2.5, -2.5])] {
        let step = format!(r#"(kind: TileStep(key: "spot", way: {way}), decorators: [Loop(times: 3)])"#);
        let mut simulation = Simulation::with_tree(&format!(
            r#"kind: Sequence, children: [(kind: SetKey(key: "spot", value: Vector(20.5, 0, 3.5))), {step},
            (kind: Wait(seconds: 99))]"#
        ));
        simulation.run(9.0);
        let feet = simulation.body.capsule.feet;
        assert!(feet.distance(Vec3::new(after_three[0], 0.0, after_three[1])) < 0.26, "{way}: {feet}");
    }
}

#[test]
fn conditions_judge_range_cone_way_and_keys() {
    for (decorator, passes) in [
        (r#"InRange(key: "spot", max: 5.1)"#, true),
        (r#"InRange(key: "spot", max: 4.9)"#, false),
        (r#"InRange(key: "spot", min: 5.1, max: 9)"#, false),
        (r#"InRange(key: "spot", max: 4.9, negate: true)"#, true),
        (r#"InCone(key: "spot", angle: 76)"#, true),
        (r#"InCone(key: "spot", angle: 72)"#, false),
        (r#"PathExists(key: "spot")"#, false),
        (r#"PathExists(key: "home_position")"#, true),
        (r#"Compare(key: "suspicion", test: AtMost, other: "player_debt")"#, true),
        (r#"Compare(key: "suspicion", test: Above, other: "player_debt")"#, false),
        (r#"Compare(key: "spot", test: NotEquals, other: "home_position")"#, true),
        (r#"Blackboard(key: "player_debt", test: Equals(Float(0)))"#, true),
        (r#"Blackboard(key: "spot", test: Equals(Vector(3, 0, -4)))"#, true),
    ] {
        let mut simulation = Simulation::with_tree(&format!(
            r#"kind: Sequence, children: [(kind: SetKey(key: "spot", value: Vector(3, 0, -4))),
            (kind: MakeNoise(), decorators: [{decorator}])]"#
        ));
        simulation.world.boxes.push((Vec3::new(-9.0, 0.0, -2.2), Vec3::new(9.0, 2.0, -2.0)));
        assert_eq!(simulation.run_all(STEP).contains(&CharacterEvent::NoiseMade(1.0)), passes, "{decorator}");
    }
}
