use glam::{Affine3A, Vec3};
use karst_ai::*;
use karst_movement::{AgentBody, ObjectId};

use crate::simulation::{PLAYER, STEP, Simulation};

const UNIFORM: NameTag = NameTag(20);
const APRON: NameTag = NameTag(21);

fn wary_guard() -> Simulation {
    let mut simulation = Simulation::new();
    simulation.senses().settings.meter.is_enabled = true;
    simulation.settings.patrol_speed = 0.0;
    simulation
}

fn everywhere(is_trespass: bool, allowed_disguises: Vec<NameTag>, alarm: AlarmMode) -> Zone {
    let to_unit = Affine3A::from_scale(Vec3::splat(0.01));
    Zone { id: ObjectId(50), to_unit, is_trespass, allowed_disguises, alarm, ..Zone::default() }
}

#[test]
fn the_meter_fills_by_distance_and_traits() {
    for (z, visibility, conspicuousness, seconds) in
        [(-6.0, 1.0, 1.0, 2.0), (-12.0, 1.0, 1.0, 4.0), (-6.0, 1.0, 2.0, 1.0), (-3.0, 0.5, 1.0, 4.0)]
    {
        let mut simulation = wary_guard();
        simulation.put_player(0.0, z).traits =
            StimulusTraits { visibility, conspicuousness, ..StimulusTraits::default() };
        let time = simulation.time_until(|simulation| simulation.target().is_some()).unwrap();
        assert!((time - seconds).abs() < 0.03, "{time} s at {z}");
    }
}

#[test]
fn visibility_scales_the_range() {
    for (visibility, z, seen) in [(0.5, -6.1, false), (2.0, -23.0, true), (0.0, -1.5, false)] {
        let mut simulation = Simulation::new();
        simulation.put_player(0.0, z).traits.visibility = visibility;
        assert_eq!(!simulation.run(STEP).is_empty(), seen);
    }
}

#[test]
fn the_stages_rise_with_the_meter_and_it_drains_unseen() {
    let mut simulation = wary_guard();
    simulation.put_player(0.0, -6.0);
    for (seconds, reached) in [(0.7, AlertStage::Calm), (0.3, AlertStage::Investigating)] {
        simulation.run(seconds);
        assert_eq!(simulation.senses().stage(), reached);
    }
    simulation.put_player(0.0, 50.0);
    let drained = simulation.time_until(|simulation| simulation.senses().suspicion() == 0.0).unwrap();
    assert!((drained - 3.0).abs() < 0.05, "{drained}");
    simulation.put_player(0.0, -6.0);
    simulation.body = AgentBody::new(simulation.body.id, simulation.body.capsule, Vec3::NEG_Z);
    assert!(simulation.run_all(2.1).contains(&CharacterEvent::StageChanged(AlertStage::Alerted)));
}

#[test]
fn a_disguise_works_where_it_is_allowed_and_on_those_who_do_not_know_it() {
    for (zone, known, fooled) in [
        (None, vec![], true),
        (None, vec![UNIFORM], false),
        (None, vec![APRON], true),
        (Some((false, vec![])), vec![], true),
        (Some((false, vec![APRON])), vec![], false),
        (Some((true, vec![])), vec![], false),
        (Some((true, vec![UNIFORM])), vec![], true),
    ] {
        let mut simulation = Simulation::new();
        simulation.senses().settings.known_disguises = known;
        simulation
            .crowd_index
            .zones
            .extend(zone.clone().map(|(trespass, allowed)| everywhere(trespass, allowed, AlarmMode::Allies)));
        simulation.put_player(0.0, -5.0).traits.disguise = UNIFORM;
        simulation.run(0.1);
        assert_eq!(simulation.target().is_none(), fooled, "{zone:?}");
    }
}

#[test]
fn a_disguise_ends_a_chase_only_if_it_is_put_on_unseen() {
    for (hides, escapes) in [(false, false), (true, true)] {
        let mut simulation = Simulation::chasing(-9.0);
        simulation.settings.chase_speed = 0.0;
        simulation.put_player(0.0, if hides { -90.0 } else { -9.0 });
        simulation.run(0.1);
        simulation.put_player(0.0, -9.0).traits.disguise = UNIFORM;
        assert_eq!(simulation.run(5.0).contains(&CharacterEvent::ChaseAbandoned), escapes);
    }
}

#[test]
fn a_neutral_becomes_a_target_by_trespassing() {
    for is_trespass in [false, true] {
        let mut simulation = Simulation::new();
        simulation.senses().settings.target_group = NameTag::NONE;
        simulation.crowd_index.zones.push(everywhere(is_trespass, vec![], AlarmMode::Allies));
        simulation.put_player(0.0, -5.0);
        assert_eq!(!simulation.run(0.1).is_empty(), is_trespass);
    }
}

#[test]
fn a_zone_decides_whom_a_witness_tells() {
    for (alarm, tells_allies, raises) in
        [(AlarmMode::Allies, true, 0), (AlarmMode::Raise, true, 1), (AlarmMode::Silent, false, 0)]
    {
        let mut simulation = Simulation::new();
        simulation.crowd_index.zones.push(everywhere(false, vec![], alarm));
        simulation.put_player(0.0, -9.0);
        assert_eq!(
            simulation
                .run(1.0)
                .iter()
                .filter(|event| matches!(event, CharacterEvent::AlarmRaised { .. }))
                .count(),
            raises
        );
        assert_eq!(
            simulation.senses().sighting(&simulation.body, &simulation.crowd_index).is_some(),
            tells_allies
        );
    }
}

#[test]
fn charisma_shortens_a_chase_and_gets_a_target_off() {
    let mut simulation = Simulation::new();
    simulation.put_player(0.0, -2.0).traits.charisma = 1.0;
    let events = simulation.run(3.0);
    assert!(
        events.contains(&CharacterEvent::TargetLetOff(PLAYER))
            && !events.contains(&CharacterEvent::TargetCaught { target: PLAYER, debt: 0 })
    );
    assert_eq!(simulation.target(), None);

    let mut simulation = Simulation::new();
    simulation.put_player(0.0, -9.0).traits.charisma = 1.0;
    simulation.run(0.1);
    simulation.put_player(90.0, 0.0);
    assert!((simulation.time_until(|simulation| simulation.target().is_none()).unwrap() - 1.0).abs() < 0.05);
}

#[test]
fn escapes_build_a_grudge_that_fades() {
    let mut simulation = Simulation::new();
    simulation.debt().settings.escapes_per_level = 2;
    simulation.debt().settings.escape_memory_time = 30.0;
    simulation.settings.chase_speed = 0.0;
    simulation.settings.patrol_speed = 0.0;
    for grudge in [0, 1, 1, 2] {
        simulation.put_player(0.0, -9.0);
        simulation.run(0.1);
        simulation.put_player(90.0, 0.0);
        simulation.run(4.1);
        assert_eq!(simulation.debt().modifiers().grudge, grudge);
    }
    for grudge in [1, 1, 0] {
        simulation.run(30.0);
        assert_eq!(simulation.debt().modifiers().grudge, grudge);
    }
}
