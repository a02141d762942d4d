//! Gives a blackboard the starting values that its node overrides.

use godot::prelude::*;
use karst_ai::{BehaviorTree, Blackboard, BlackboardValue};
use karst_scene::threads;

use crate::character::Character;
use crate::values::from_variant;

/// Does nothing unless the character is in the scene tree, and has a tree that has not been given them yet.
pub fn apply(character: &Character) {
    let Some(part) =
        character.parts.brain.as_ref().filter(|part| part.needs_starting_values.get() && threads::is_main())
    else {
        return;
    };
    let Some(owner) = character.owner().filter(|owner| owner.is_inside_tree()) else { return };
    part.needs_starting_values.set(false);
    let values = owner.get("starting_values").try_to::<VarDictionary>().unwrap_or_default();
    // The values are meant for the first tree, and a later one may lack their keys.
    let is_first_tree = !part.has_had_starting_values.replace(true);
    for (key, value) in values.iter_shared() {
        let name = key.stringify().to_string();
        let set = |value| {
            part.brain
                .blackboard()
                .borrow_mut()
                .override_start(&name, value)
                .map_err(|cause| cause.to_string())
        };
        if let Err(cause) = with_nodes(&owner, &value).and_then(set)
            && is_first_tree
        {
            character.report_message(format!("starting_values: {cause}"));
        }
    }
}

/// Returns the first value that a tree has no key for. Node paths are not followed.
pub fn find_mistake(tree: &BehaviorTree, values: &VarDictionary) -> Option<String> {
    let mut blackboard = Blackboard::of_tree(tree);
    values.iter_shared().find_map(|(key, value)| {
        let value = from_variant(&value).unwrap_or_default();
        blackboard
            .set_named(&key.stringify().to_string(), value)
            .err()
            .map(|cause| format!("In starting_values, {cause}."))
    })
}

/// A path, also one in an array, stands for the node that it leads to from the character.
fn with_nodes(owner: &Gd<Node>, value: &Variant) -> Result<BlackboardValue, String> {
    let node_for = |value: Variant| match value.try_to::<NodePath>() {
        Ok(path) if path.is_empty() => Ok(Variant::nil()),
        Ok(path) => owner
            .get_node_or_null(&path)
            .map(|node| node.to_variant())
            .ok_or(format!("there is no node at \"{path}\"")),
        Err(_) => Ok(value),
    };
    match value.try_to::<godot::builtin::AnyArray>() {
        Ok(items) => {
            from_variant(&items.iter_shared().map(node_for).collect::<Result<VarArray, _>>()?.to_variant())
        }
        Err(_) => from_variant(&node_for(value.clone())?),
    }
}
