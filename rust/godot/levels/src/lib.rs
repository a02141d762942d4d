//! Dungeons, platform levels, loot, quests and the difficulty director.

mod cells;
mod director;
mod draws;
mod dungeon;
mod files;
mod grammar;
mod inventory;
mod loot;
mod markov;
mod platform;
mod seeds;
mod spawning;

use dungeon::DUNGEON_GROUP;
pub use dungeon::register;
pub use files::{FILE_CLASSES, class_of_file, files_in};

use godot::global::Error;
use godot::obj::WithBaseField;
use godot::prelude::*;

use karst_scene::last_error::{Failure, LastError, fail};
use karst_scene::objects::emit;

/// The end of a level's `generate()`. A scene that it has added may have freed it.
fn announce<T: WithBaseField + Inherits<Node> + Inherits<Object>>(
    mut node: Gd<T>,
    outcome: Result<(), Failure>,
    last_error: fn(&mut T) -> &mut LastError,
) -> Error {
    if !node.is_instance_valid() {
        return Error::OK;
    }
    if let Err(failure) = outcome {
        return fail(&node, last_error, "generation_failed", failure);
    }
    last_error(&mut node.bind_mut()).clear();
    node.clone().upcast::<Node>().update_configuration_warnings();
    emit(&node, "generated", &[]);
    Error::OK
}
