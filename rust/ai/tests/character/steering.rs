use glam::Vec3;
use karst_ai::BehaviorKind::{self, *};
use karst_ai::*;
use karst_base::Stream;
use karst_movement::RayCaster;
use karst_movement::{AgentBody, ObjectId};

use crate::simulation::{BoxWorld, STEP, Simulation, person};

/// Some who all steer alike.
struct Herd {
    bodies: Vec<(AgentBody, Steerer)>,
    goals: Vec<SteeringGoal>,
    limits: SteeringLimits,
    world: BoxWorld,
    random: Stream,
}

impl Herd {
    fn new(kinds: &[BehaviorKind], target: Vec3) -> Self {
        let goal = |&kind| SteeringGoal {
            behavior: SteeringBehavior::new(kind),
            target: SteeringTarget::at(target),
            other: SteeringTarget::at(Vec3::X * 8.0),
        };
        Self {
            bodies: vec![(AgentBody::new(ObjectId(0), person(0.0, 0.0), Vec3::NEG_Z), Steerer::default())],
            goals: kinds.iter().map(goal).collect(),
            limits: SteeringLimits::default(),
            world: BoxWorld::floor(),
            random: Stream::new(1, ""),
        }
    }

    /// Checks the limits, and returns whether the first is content.
    fn tick(&mut self) -> bool {
        let mut crowd_index = CrowdIndex::default();
        let mut is_content = false;
        for (body, steerer) in &self.bodies {
            crowd_index.add_neighbor(
                Neighbor {
                    id: body.id,
                    position: body.position(),
                    velocity: steerer.velocity,
                    radius: 0.4,
                    ..Neighbor::default()
                },
                NameTag::NONE,
            );
        }
        for (body, steerer) in self.bodies.iter_mut().rev() {
            let before = steerer.velocity;
            let world = &mut self.world;
            let random = &mut self.random;
            let mut context = SteeringContext {
                body,
                home: Vec3::ZERO,
                flock: NameTag::NONE,
                crowd_index: &crowd_index,
                world,
                random,
            };
            is_content = steerer.steer(&self.goals, &self.limits, &mut context, STEP);
            let after = steerer.velocity;
            assert!(after.length() <= self.limits.speed + 1e-4);
            assert!(after.distance(before) <= self.limits.force * STEP + 1e-3);
            if before.length() > 0.06 && after.length() > 0.01 {
                assert!(before.angle_between(after) <= self.limits.turn_speed.to_radians() * STEP + 2e-3);
            }
            body.capsule.feet += after * STEP;
        }
        self.goals.iter_mut().for_each(|goal| goal.target.position += goal.target.velocity * STEP);
        is_content
    }

    fn run(&mut self, seconds: f32) -> Vec3 {
        (0..(seconds / STEP) as u32).for_each(|_| _ = self.tick());
        self.position()
    }

    fn position(&self) -> Vec3 {
        self.bodies[0].0.capsule.feet
    }

    fn speed(&self) -> f32 {
        self.bodies[0].1.velocity.length()
    }
}

#[test]
fn each_behaviour_comes_to_rest_where_it_should() {
    let target = Vec3::NEG_Z * 4.0;
    for (kind, rest, tolerance) in [
        (Idle, Vec3::ZERO, 0.0),
        (Arrive, target, 0.02),
        (Attraction, target, 0.02),
        (Depart, Vec3::Z * 6.0, 0.02),
        (Flee, Vec3::Z * 6.9, 0.3),
        (Evasion, Vec3::Z * 6.9, 0.3),
        (Interpose, Vec3::new(4.0, 0.0, -2.0), 0.02),
    ] {
        let mut field = Herd::new(&[kind], target);
        assert!(
            field.run(12.0).distance(rest) <= tolerance && field.speed() < 0.01,
            "{kind:?}: {}",
            field.position()
        );
    }
}

#[test]
fn arriving_does_not_overshoot_but_seeking_does() {
    for (kind, overshoots) in [(Arrive, false), (Seek, true)] {
        let mut field = Herd::new(&[kind], Vec3::NEG_Z * 9.0);
        assert_eq!((0..600).any(|_| field.run(1.5 * STEP).z < -9.05), overshoots);
    }
}

#[test]
fn pursuit_catches_a_crossing_target_sooner_than_seek() {
    let [seek, pursuit] = [Seek, Pursuit].map(|kind| {
        let mut field = Herd::new(&[kind], Vec3::new(0.0, 0.0, -12.0));
        field.goals[0].target.velocity = Vec3::X * 3.0;
        (1..9999).find(|_| field.tick()).unwrap() as f32 * STEP
    });
    // In theory 12/√7 = 4.5 s against 12·4/7 = 6.9 s, less the last half metre, plus getting up to speed.
    assert!((4.3..5.2).contains(&pursuit) && seek > 1.3 * pursuit, "{pursuit} s against {seek} s");
}

#[test]
fn pursuit_keeps_up_with_an_equal_and_heads_off_a_faster_target() {
    let mut field = Herd::new(&[Pursuit], Vec3::NEG_Z * 5.0);
    field.goals[0].target.velocity = Vec3::NEG_Z * 4.0;
    field.bodies[0].1.velocity = Vec3::NEG_Z * 4.0;
    assert!(field.run(5.0).distance(Vec3::NEG_Z * 20.0) < 0.1);

    let mut field = Herd::new(&[Pursuit], Vec3::new(-40.0, 0.0, -10.0));
    field.goals[0].target.velocity = Vec3::X * 8.0;
    assert!((0..600).any(|_| field.tick()));
}

#[test]
fn evasion_gets_out_of_the_way_of_a_fast_threat_where_fleeing_runs_along_it() {
    let [fled, evaded] = [Flee, Evasion].map(|kind| {
        let mut field = Herd::new(&[kind], Vec3::new(-9.0, 0.0, -1.0));
        field.goals[0].target.velocity = Vec3::X * 8.0;
        field.run(1.0).z
    });
    assert!(evaded > 1.5 * fled, "{evaded} against {fled}");
}

#[test]
fn a_wanderer_roams_widely_within_its_distance_on_the_ground_and_in_flight() {
    for flies in [false, true] {
        let mut field = Herd::new(&[Wander], Vec3::ZERO);
        field.bodies[0].0.flies = flies;
        let places: Vec<Vec3> = (0..300).map(|_| field.run(0.3)).collect();
        let spread =
            places.iter().fold(Vec3::MIN, |a, b| a.max(*b)) - places.iter().fold(Vec3::MAX, |a, b| a.min(*b));
        assert!(
            places.iter().all(|place| place.length() < 11.0) && spread.x > 10.0 && spread.z > 10.0,
            "{spread}"
        );
        assert_eq!(spread.y > 1.0, flies);
    }
}

#[test]
fn a_hider_gets_a_box_between_itself_and_the_threat() {
    for threat in [Vec3::new(0.0, 0.0, -9.0), Vec3::new(12.0, 0.0, 0.0), Vec3::new(-6.0, 0.0, 0.0)] {
        let mut field = Herd::new(&[Hide], threat);
        field.world.boxes.push((Vec3::new(4.0, 0.0, -1.0), Vec3::new(6.0, 2.5, 1.0)));
        for _ in 0..600 {
            let feet = field.run(1.5 * STEP);
            assert!(
                !(4.0..6.0).contains(&feet.x) || feet.z.abs() > 1.0,
                "{threat}: through the box at {feet}"
            );
        }
        let feet = field.position();
        assert!(
            field.world.cast_ray(threat + Vec3::Y, feet + Vec3::Y).is_some() && field.speed() < 0.1,
            "{threat}: {feet}"
        );
    }
}

#[test]
fn avoidance_and_repulsion_take_a_seeker_round_an_obstacle() {
    for (kind, flies) in [(AvoidObstacles, false), (AvoidObstacles, true), (Repulsion, false)] {
        let mut field = Herd::new(&[Seek, kind], Vec3::new(0.0, 0.9, -16.0));
        field.bodies[0].0.flies = flies;
        field.goals[1].behavior.priority = 1;
        field.goals[1].target.position = Vec3::new(0.1, 0.0, -8.0);
        field.world.boxes.push((Vec3::new(-1.0, 0.0, -9.0), Vec3::new(1.0, 5.0, -7.0)));
        let arrives = (0..900).any(|_| {
            let feet = field.position();
            assert!(feet.x.abs() > 1.1 || (feet.z + 8.0).abs() > 1.1, "{kind:?}: {feet}");
            field.tick()
        });
        assert!(arrives, "{kind:?}: {}", field.position());
    }
}

#[test]
fn a_flock_spreads_from_one_spot_lines_up_and_stays_together() {
    let mut field = Herd::new(&[Separation, Alignment, Cohesion], Vec3::ZERO);
    field.goals[0].behavior.weight = 2.0;
    field.bodies =
        (0..20).map(|id| (AgentBody { id: ObjectId(id), ..field.bodies[0].0 }, Steerer::default())).collect();
    field.run(15.0);
    let first = field.position();
    let heading = field.bodies[0].1.velocity;
    for (body, steerer) in &field.bodies {
        let others = field.bodies.iter().filter(|(other, _)| other.id != body.id);
        let nearest =
            others.map(|(other, _)| other.position().distance(body.position())).fold(99.0, f32::min);
        assert!((0.9..2.0).contains(&nearest), "{nearest}");
        assert!(body.position().distance(first) > 9.0 || steerer.velocity.angle_between(heading) < 0.2);
    }
}

#[test]
fn weights_blend_and_a_higher_priority_takes_the_force_first() {
    for (weight, priority, course) in [(1.0, 0, -1.0), (3.0, 0, -1.0 / 3.0), (1.0, 1, 0.0)] {
        let mut field = Herd::new(&[Seek, Seek], Vec3::NEG_Z * 1e4);
        field.goals[1].target.position = Vec3::X * 1e4;
        field.goals[1].behavior.weight = weight;
        field.goals[1].behavior.priority = priority;
        let place = field.run(0.1);
        assert!((place.z / place.x - course).abs() < 0.01, "{place}");
    }
}

#[test]
fn smoothing_eases_the_force_in() {
    let [sharp, smooth] = [0.0, 0.5].map(|smoothing| {
        let mut field = Herd::new(&[Seek], Vec3::X * 99.0);
        field.limits.smoothing = smoothing;
        field.run(0.11);
        field.speed()
    });
    assert!((sharp - 1.2).abs() < 0.01 && (0.1..0.2).contains(&smooth), "{sharp} and {smooth}");
}

#[test]
fn every_behaviour_runs_as_a_task() {
    for kind in BehaviorKind::ALL {
        let keys = match kind {
            Interpose => r#", key: "spot", other: "home_position""#,
            _ if kind.has_target() => r#", key: "spot""#,
            _ => "",
        };
        let mut simulation = Simulation::with_tree(&format!(
            r#"kind: Sequence, children: [(kind: SetKey(key: "spot", value: Vector(3, 0, 0))),
            (kind: Steer(behavior: {kind:?}{keys})), (kind: Wait(seconds: 99))]"#
        ));
        simulation.run(1.0);
        let way = match kind {
            Seek | Arrive | Pursuit | Interpose | Attraction => 1,
            Flee | Depart | Evasion | Hide | Repulsion => -1,
            _ => 0,
        };
        let feet = simulation.body.capsule.feet;
        assert_eq!(
            if kind == Wander { 0 } else { (feet.x * 10.0).clamp(-1.0, 1.0) as i32 },
            way,
            "{kind:?}: {feet}"
        );
        assert_eq!(feet.length() > 0.1, way != 0 || kind == Wander, "{kind:?}");
    }
}
