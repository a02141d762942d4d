//! Tells navigation grids when a dungeon has a new floor.

use godot::prelude::*;
use karst_scene::changes::ChangeSource;
use karst_scene::colliders::{COLLIDER_PROVIDERS, ColliderProvider};

use super::{DUNGEON_GROUP, KarstDungeon};

struct DungeonHandle(Gd<KarstDungeon>);

pub fn register() {
    COLLIDER_PROVIDERS.add(DUNGEON_GROUP, |node| Some(Box::new(DungeonHandle(node.try_cast().ok()?))));
}

impl ChangeSource for DungeonHandle {
    fn id(&self) -> InstanceId {
        self.0.instance_id()
    }

    fn revision(&self) -> Option<u64> {
        Some(self.0.bind().revision)
    }
}

/// Its walls are ordinary nodes, which a bake finds by itself.
impl ColliderProvider for DungeonHandle {}
