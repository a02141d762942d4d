use glam::{Affine3A, Vec3};
use karst_ai::{Stage as Alertness, *};

use crate::stage::{PLAYER, STEP, Stage};

const UNIFORM: Tag = Tag(20);
const APRON: Tag = Tag(21);

fn wary_guard() -> Stage {
    let mut stage = Stage::new();
    stage.senses().settings.meter.is_on = true;
    stage.settings.patrol_speed = 0.0;
    stage
}

fn everywhere(is_trespass: bool, allowed_disguises: Vec<Tag>, alarm: Alarm) -> Zone {
    let to_unit = Affine3A::from_scale(Vec3::splat(0.01));
    Zone { id: ObjectId(50), to_unit, is_trespass, allowed_disguises, alarm, ..Zone::default() }
}

#[test]
fn the_meter_fills_by_distance_and_traits() {
    for (z, visibility, conspicuousness, seconds) in
        [(-6.0, 1.0, 1.0, 2.0), (-12.0, 1.0, 1.0, 4.0), (-6.0, 1.0, 2.0, 1.0), (-3.0, 0.5, 1.0, 4.0)]
    {
        let mut stage = wary_guard();
        stage.put_player(0.0, z).traits = Traits { visibility, conspicuousness, ..Traits::default() };
        let time = stage.time_until(|stage| stage.target().is_some()).unwrap();
        assert!((time - seconds).abs() < 0.03, "{time} s at {z}");
    }
}

#[test]
fn visibility_scales_the_range() {
    for (visibility, z, seen) in [(0.5, -6.1, false), (2.0, -23.0, true), (0.0, -1.5, false)] {
        let mut stage = Stage::new();
        stage.put_player(0.0, z).traits.visibility = visibility;
        assert_eq!(!stage.run(STEP).is_empty(), seen);
    }
}

#[test]
fn the_stages_rise_with_the_meter_and_it_drains_unseen() {
    let mut stage = wary_guard();
    stage.put_player(0.0, -6.0);
    for (seconds, reached) in [(0.7, Alertness::Calm), (0.3, Alertness::Investigating)] {
        stage.run(seconds);
        assert_eq!(stage.senses().stage(), reached);
    }
    stage.put_player(0.0, 50.0);
    let drained = stage.time_until(|stage| stage.senses().suspicion() == 0.0).unwrap();
    assert!((drained - 3.0).abs() < 0.05, "{drained}");
    stage.put_player(0.0, -6.0);
    stage.body = AgentBody::new(stage.body.id, stage.body.capsule, Vec3::NEG_Z);
    assert!(stage.run_all(2.1).contains(&Event::StageChanged(Alertness::Alerted)));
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
        let mut stage = Stage::new();
        stage.senses().settings.known_disguises = known;
        stage
            .roster
            .zones
            .extend(zone.clone().map(|(trespass, allowed)| everywhere(trespass, allowed, Alarm::Allies)));
        stage.put_player(0.0, -5.0).traits.disguise = UNIFORM;
        stage.run(0.1);
        assert_eq!(stage.target().is_none(), fooled, "{zone:?}");
    }
}

#[test]
fn a_disguise_ends_a_chase_only_if_it_is_put_on_unseen() {
    for (hides, escapes) in [(false, false), (true, true)] {
        let mut stage = Stage::chasing(-9.0);
        stage.settings.chase_speed = 0.0;
        stage.put_player(0.0, if hides { -90.0 } else { -9.0 });
        stage.run(0.1);
        stage.put_player(0.0, -9.0).traits.disguise = UNIFORM;
        assert_eq!(stage.run(5.0).contains(&Event::ChaseAbandoned), escapes);
    }
}

#[test]
fn a_neutral_becomes_a_target_by_trespassing() {
    for is_trespass in [false, true] {
        let mut stage = Stage::new();
        stage.senses().settings.target_group = Tag::NONE;
        stage.roster.zones.push(everywhere(is_trespass, vec![], Alarm::Allies));
        stage.put_player(0.0, -5.0);
        assert_eq!(!stage.run(0.1).is_empty(), is_trespass);
    }
}

#[test]
fn a_zone_decides_whom_a_witness_tells() {
    for (alarm, tells_allies, raises) in
        [(Alarm::Allies, true, 0), (Alarm::Raise, true, 1), (Alarm::Silent, false, 0)]
    {
        let mut stage = Stage::new();
        stage.roster.zones.push(everywhere(false, vec![], alarm));
        stage.put_player(0.0, -9.0);
        assert_eq!(
            stage.run(1.0).iter().filter(|event| matches!(event, Event::AlarmRaised { .. })).count(),
            raises
        );
        assert_eq!(stage.senses().sighting(&stage.body, &stage.roster).is_some(), tells_allies);
    }
}

#[test]
fn charisma_shortens_a_chase_and_gets_a_target_off() {
    let mut stage = Stage::new();
    stage.put_player(0.0, -2.0).traits.charisma = 1.0;
    let events = stage.run(3.0);
    assert!(events.contains(&Event::TargetLetOff(PLAYER)) && !events.contains(&Event::TargetCaught(PLAYER)));
    assert_eq!(stage.target(), None);

    let mut stage = Stage::new();
    stage.put_player(0.0, -9.0).traits.charisma = 1.0;
    stage.run(0.1);
    stage.put_player(90.0, 0.0);
    assert!((stage.time_until(|stage| stage.target().is_none()).unwrap() - 1.0).abs() < 0.05);
}

#[test]
fn escapes_build_a_grudge_that_fades() {
    let mut stage = Stage::new();
    (stage.settings.escapes_per_level, stage.settings.escape_memory_time) = (2, 30.0);
    (stage.settings.chase_speed, stage.settings.patrol_speed) = (0.0, 0.0);
    for grudge in [0, 1, 1, 2] {
        stage.put_player(0.0, -9.0);
        stage.run(0.1);
        stage.put_player(90.0, 0.0);
        stage.run(4.1);
        assert_eq!(stage.character.mood().grudge, grudge);
    }
    for grudge in [1, 1, 0] {
        stage.run(30.0);
        assert_eq!(stage.character.mood().grudge, grudge);
    }
}
