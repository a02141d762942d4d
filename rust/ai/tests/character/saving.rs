use karst_ai::*;
use karst_movement::ObjectId;
use proptest::prelude::*;

use crate::simulation::{PLAYER, STEP, Simulation};

fn save(simulation: &Simulation) -> String {
    let name = |id: ObjectId| Some(NodeName { relative: id.0.to_string(), absolute: String::new() });
    let mut state = SavedState::default();
    state.set_senses(&simulation.senses(), 0.0, &name);
    state.set_brain(&simulation.brain, None, 0.0, &name);
    state.text().unwrap()
}

fn load(simulation: &mut Simulation, text: &str) -> Result<(), String> {
    let find = |name: &NodeName, _| name.relative.parse().ok().map(ObjectId);
    let state = SavedState::parse(text).map_err(|cause| cause.to_string())?;
    let (restored, _) = state.restore_brain(&simulation.brain.tree(), &find)?;
    state.load_senses(&mut simulation.senses(), &find, &mut Vec::new());
    simulation.with_input(|brain, input, world| brain.load(restored, input, world));
    Ok(())
}

fn giving_up() -> Simulation {
    let mut simulation = Simulation::chasing(-9.0);
    simulation.put_player(90.0, 0.0);
    simulation.run(2.0);
    simulation
}

fn check_gives_up_in_two_seconds(text: &str) {
    let mut loaded = Simulation::new();
    loaded.put_player(90.0, 0.0);
    load(&mut loaded, text).unwrap();
    assert_eq!((loaded.brain.behavior_state(), loaded.target()), (BehaviorState::Chase, Some(PLAYER)));
    let time =
        loaded.time_until(|simulation| simulation.brain.behavior_state() == BehaviorState::Patrol).unwrap();
    assert!((time - 2.0).abs() < 2.5 * STEP, "{time}");
}

#[test]
fn saved_two_seconds_into_giving_up_it_gives_up_two_seconds_after_loading() {
    check_gives_up_in_two_seconds(&save(&giving_up()));
}

#[test]
fn the_sample_of_format_version_1_still_loads() {
    check_gives_up_in_two_seconds(include_str!("giving_up.v1.ron"));
}

#[test]
fn a_loaded_patrol_goes_where_the_saved_one_does() {
    let mut first = Simulation::new();
    let mut second = Simulation::new();
    first.settings.patrol_radius = 10.0;
    second.settings.patrol_radius = 10.0;
    first.run(33.3);
    second.brain.reseed(99);
    load(&mut second, &save(&first)).unwrap();
    second.body = first.body;
    for _ in 0..10 {
        assert_eq!(first.run(7.0), second.run(7.0));
        assert!(first.body.capsule.feet.distance(second.body.capsule.feet) < 0.01);
    }
}

#[test]
fn a_tree_that_was_edited_since_starts_from_its_root_and_keeps_the_rest() {
    let mut edited = Simulation::with_tree("kind: Wait(seconds: 9)");
    edited.put_player(90.0, 0.0);
    load(&mut edited, &save(&giving_up())).unwrap();
    edited.run(STEP);
    assert_eq!((edited.brain.branch_names(), edited.target()), (vec!["Wait".into()], Some(PLAYER)));
}

#[test]
fn impossible_values_are_refused() {
    let text = save(&giving_up());
    for (good, bad, cause) in [
        ("version: 1", "version: 2", "format version 2"),
        ("grudge: 0.0", "grudge: NaN", "from 0 to"),
        ("child: 1,", "child: 3,", "does not fit"),
        ("index: 3,", "index: 300,", "does not fit"),
        ("state: Chase", "mood: Chase", "`mood`"),
    ] {
        assert!(text.contains(good), "{good} in {text}");
        let error = load(&mut Simulation::new(), &text.replacen(good, bad, 1)).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

proptest! {
    #[test]
    fn no_number_in_a_save_makes_it_panic(place in any::<prop::sample::Index>(), number in "-?(0|1|2|7|4294967295|1e38|1e300|inf)") {
        let text = save(&giving_up());
        let is_numeric = |letter: char| letter.is_ascii_digit() || letter == '.';
        let starts: Vec<usize> = text.match_indices(is_numeric).map(|(at, _)| at).filter(|&at| !text[..at].ends_with(is_numeric)).collect();
        let start = *place.get(&starts);
        let damaged = format!("{}{number}{}", &text[..start], text[start..].trim_start_matches(is_numeric));
        let mut simulation = Simulation::new();
        simulation.put_player(90.0, 0.0);
        if load(&mut simulation, &damaged).is_ok() {
            simulation.run(5.0);
        }
        prop_assert!(simulation.body.capsule.feet.is_finite());
    }
}
