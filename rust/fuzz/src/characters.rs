//! Behaviour trees and saved characters.

use std::sync::Arc;

use karst_ai::draft::Draft;
use karst_ai::{Character, NodeName, ObjectId, SavedState, Tree};
use karst_base::decode_text;

use self::stage::{PLAYER, Stage};

#[allow(dead_code)]
#[path = "../../ai/tests/character/stage.rs"]
mod stage;

/// Any subtree is this.
fn read_subtree(_path: &str) -> Result<String, String> {
    Ok("(version: 1, root: (kind: Wait(seconds: 0.1)))".into())
}

fn play_and_save(mut stage: Stage) {
    stage.put_player(0.0, -5.0);
    stage.run(0.5);
    assert!(stage.body.capsule.feet.is_finite());
    let name = |id: ObjectId| Some(NodeName { relative: id.0.to_string(), absolute: String::new() });
    let mut state = SavedState::default();
    state.set_senses(&stage.senses(), 0.0, &name);
    state.set_mind(&stage.character, None, 0.0, &name);
    let state = SavedState::parse(&state.text().expect("it can be saved")).expect("a save loads");
    state.restore(&stage.character.tree(), &|_, _| Some(PLAYER)).expect("a save fits its tree");
}

pub fn tree(bytes: &[u8]) -> Option<()> {
    let tree = Tree::parse_file(&decode_text(bytes), "res://tree.ron", &mut read_subtree).ok()?;
    let mut stage = Stage::new();
    stage.character = Character::new(Arc::new(tree), 7);
    play_and_save(stage);
    Some(())
}

pub fn draft(bytes: &[u8]) -> Option<()> {
    let mut draft = Draft::parse(&decode_text(bytes)).ok()?;
    let (rows, _) = draft.outline("res://tree.ron", &mut read_subtree);
    rows.iter().for_each(|row| drop(draft.form(&row.address)));
    if let Some(key) = draft.keys().first() {
        let _ = draft.set_key(&key.name, "renamed", key.kind.unwrap_or(karst_ai::Kind::Bool));
    }
    if let Some(last) = rows.last() {
        let _ = draft.copy(&last.address).and_then(|copy| draft.insert(&copy, &last.address, 1));
        let _ = draft.remove(&last.address);
    }
    Some(())
}

pub fn state(bytes: &[u8]) -> Option<()> {
    let (mut state, mut stage) = (SavedState::parse(&decode_text(bytes)).ok()?, Stage::new());
    state.set_origin(glam::DVec3::X).ok()?;
    let find = |_: &NodeName, _| Some(PLAYER);
    if state.has_senses() {
        state.load_senses(&mut stage.senses(), &find, &mut Vec::new());
    }
    if let Ok((mind, _)) = state.restore(&stage.character.tree(), &find) {
        stage.with_situation(|character, situation, world| character.load(mind, situation, world));
    }
    play_and_save(stage);
    Some(())
}
