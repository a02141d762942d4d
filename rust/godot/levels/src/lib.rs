//! Dungeons, platform levels, loot, quests and the difficulty director.

mod director;
mod dungeon;
mod grammar;
mod inventory;
mod items;
mod level_node;
mod loot;
mod map_writes;
mod markov;
mod node_ref;
mod platform;
mod properties;
mod reporting;
mod resources;
mod spawning;

pub use dungeon::register;
pub use resources::{FILE_CLASSES, class_of_file, files_in};
