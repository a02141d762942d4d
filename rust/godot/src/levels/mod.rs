mod dungeon;

pub use dungeon::{DUNGEON_GROUP, KarstDungeon, KarstRoomTemplates};
