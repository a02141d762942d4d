//! Behaviour trees, point queries and saved characters.

use std::sync::Arc;

use karst_ai::{BehaviorTree, NodeName, PointQuery, QueryAbout, SavedState, TreeDraft};
use karst_base::decode_text;
use karst_movement::ObjectId;

use self::simulation::{PLAYER, Simulation, collector_brain};

#[allow(dead_code)]
#[path = "../../ai/tests/character/simulation.rs"]
mod simulation;

/// A sample passes parameters to one of the shipped trees. Every other subtree is read as a single task.
fn read_subtree(path: &str) -> Result<String, String> {
    Ok(match path {
        "res://addons/karst/trees/take_spot.ron" => include_str!("../../../addons/karst/trees/take_spot.ron"),
        _ => "(version: 1, root: (kind: Wait(seconds: 0.1)))",
    }
    .into())
}

fn play_and_save(mut simulation: Simulation) {
    simulation.put_player(0.0, -5.0);
    simulation.run(0.5);
    assert!(simulation.body.capsule.feet.is_finite());
    let name = |id: ObjectId| Some(NodeName { relative: id.0.to_string(), absolute: String::new() });
    let mut state = SavedState::default();
    state.set_senses(&simulation.senses(), 0.0, &name);
    state.set_brain(&simulation.brain, None, 0.0, &name);
    let state = SavedState::parse(&state.text().expect("it can be saved")).expect("a save loads");
    state.restore_brain(&simulation.brain.tree(), &|_, _| Some(PLAYER)).expect("a save fits its tree");
}

pub fn tree(bytes: &[u8]) -> Option<()> {
    let tree = BehaviorTree::parse_file(&decode_text(bytes), "res://tree.ron", &mut read_subtree).ok()?;
    let mut simulation = Simulation::new();
    simulation.brain = collector_brain(Arc::new(tree));
    play_and_save(simulation);
    Some(())
}

pub const QUERIES: [&str; 2] = [
    "(preset: Cover, radius: 6.0, height: 1.0)",
    "(generator: Ring, radius: 5.0, spacing: 2.0, tests: [(test: Distance, min: 1.0, ideal: 4.0, weight: 2.0), (test: SeenFrom)])",
];

pub fn query(bytes: &[u8]) -> Option<()> {
    let mut simulation = Simulation::new();
    let query = PointQuery::parse(&decode_text(bytes), &simulation.brain.blackboard().borrow()).ok()?;
    let threat = QueryAbout::Eye(glam::Vec3::new(0.0, 1.6, -8.0));
    let spot = simulation.with_input(|brain, input, world| brain.find_spot(&query, &threat, input, world));
    assert!(spot.is_none_or(glam::Vec3::is_finite));
    Some(())
}

pub fn draft(bytes: &[u8]) -> Option<()> {
    let mut draft = TreeDraft::parse(&decode_text(bytes)).ok()?;
    let (rows, _) = draft.outline("res://tree.ron", &mut read_subtree);
    rows.iter().for_each(|row| drop(draft.form(&row.address)));
    if let Some(key) = draft.keys().first() {
        let _ = draft.set_key(&key.name, "renamed", key.kind.unwrap_or(karst_ai::ValueType::Bool));
    }
    if let Some(last) = rows.last() {
        let _ = draft.copy(&last.address).and_then(|copy| draft.insert(&copy, &last.address, 1));
        let _ = draft.remove(&last.address);
    }
    Some(())
}

pub fn state(bytes: &[u8]) -> Option<()> {
    let mut state = SavedState::parse(&decode_text(bytes)).ok()?;
    let mut simulation = Simulation::new();
    state.set_origin(glam::DVec3::X).ok()?;
    let find = |_: &NodeName, _| Some(PLAYER);
    if state.has_senses() {
        state.load_senses(&mut simulation.senses(), &find, &mut Vec::new());
    }
    if let Ok((restored, _)) = state.restore_brain(&simulation.brain.tree(), &find) {
        simulation.with_input(|brain, input, world| brain.load(restored, input, world));
    }
    play_and_save(simulation);
    Some(())
}
