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

pub use dungeon::{DUNGEON_GROUP, KarstDungeon};
pub use files::{FILE_CLASSES, class_of_file, files_in};

use godot::global::Error;
use godot::obj::WithBaseField;
use godot::prelude::*;

use crate::last_error::{Failure, LastError};
use crate::objects::emit;

/// The end of a level's `generate()`. A scene that it has added may have freed it.
fn announce<T: WithBaseField + Inherits<Node> + Inherits<Object>>(
    mut node: Gd<T>,
    outcome: Result<(), Failure>,
    last_error: fn(&mut T) -> &mut LastError,
) -> Error {
    if !node.is_instance_valid() {
        return Error::OK;
    }
    let cause = outcome.as_ref().err().map(|failure| failure.message.to_variant());
    let code = last_error(&mut node.bind_mut()).settle(&T::class_id().to_string(), outcome).err();
    node.clone().upcast::<Node>().update_configuration_warnings();
    emit(&node, if cause.is_some() { "generation_failed" } else { "generated" }, cause.as_slice());
    code.unwrap_or(Error::OK)
}
