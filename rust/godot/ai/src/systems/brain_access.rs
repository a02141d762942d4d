//! What scripts can read and set of a character's brain. A character without one gives empty answers.

use godot::global::Error;
use godot::prelude::*;
use karst_ai::Brain;
use karst_scene::convert::{ToEngine, ToGlam};
use karst_scene::objects::global_transform;

use crate::blackboard::{KarstBlackboard, read_key, write_key};
use crate::character::Character;
use crate::systems::starting_values;

pub fn key_value(character: &Character, key: &StringName) -> Variant {
    let Some(brain) = character.brain() else { return Variant::nil() };
    starting_values::apply(character);
    read_key(brain.blackboard(), key).unwrap_or_else(|failure| {
        character.report(failure);
        Variant::nil()
    })
}

pub fn set_key_value(character: &Character, key: &StringName, value: &Variant) -> Error {
    let Some(part) = &character.parts.brain else { return Error::ERR_UNAVAILABLE };
    starting_values::apply(character);
    if let Err(failure) = write_key(part.brain.blackboard(), key, value) {
        return character.report(failure);
    }
    part.emit_blackboard_changes();
    Error::OK
}

pub fn blackboard_object(character: &Character) -> Option<Gd<KarstBlackboard>> {
    starting_values::apply(character);
    character.parts.brain.as_ref().map(|part| part.blackboard_object(character.owner_id))
}

/// Before its first turn, a character's home is where it stands.
pub fn home(character: &Character) -> Vector3 {
    let position =
        || character.agent_as::<Node3D>().map(|node| global_transform(&node).translation.as_vec3());
    character.brain().and_then(Brain::home).or_else(position).unwrap_or_default().engine()
}

pub fn set_home(character: &Character, position: Vector3) {
    if !position.is_finite() {
        character.report_message(format!("home_position is {position}, but must be finite"));
    } else if let Some(brain) = character.brain() {
        brain.set_home(position.glam());
    }
}

pub fn active_branch(character: &Character) -> PackedStringArray {
    character.brain().map(Brain::branch_names).unwrap_or_default().iter().map(GString::from).collect()
}

pub fn current_path(character: &Character) -> PackedVector3Array {
    character
        .brain()
        .map(Brain::remaining_path)
        .unwrap_or_default()
        .iter()
        .map(|point| point.engine())
        .collect()
}

pub fn is_on_link(character: &Character) -> bool {
    character.brain().is_some_and(|brain| brain.mover().crossing.is_some())
}

pub fn hold_link(character: &Character) -> bool {
    character.brain().is_some_and(|brain| brain.mover_mut().hold_link())
}

pub fn release_link(character: &Character) {
    if let Some(brain) = character.brain() {
        brain.mover_mut().release_link();
    }
}

pub fn claimed_slot(character: &Character) -> Option<Gd<Node3D>> {
    karst_scene::objects::object_of(crate::slot_table::slot_of(karst_scene::objects::id_of(
        &character.agent()?,
    ))?)
}
