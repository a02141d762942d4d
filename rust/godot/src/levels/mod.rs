mod dungeon;
mod files;

pub use dungeon::{DUNGEON_GROUP, KarstDungeon};
pub use files::{FILE_CLASSES, class_of_file, files_in};
