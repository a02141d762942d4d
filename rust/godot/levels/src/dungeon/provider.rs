//! Tells navigation grids when a dungeon has a new floor.

use godot::prelude::*;
use karst_scene::changes::ChangeSource;
use karst_scene::colliders::{COLLIDER_PROVIDERS, ColliderProvider};

use super::KarstDungeon;
use crate::level_node::LevelNode;

struct DungeonHandle(Gd<KarstDungeon>);

pub fn register() {
    COLLIDER_PROVIDERS.add(KarstDungeon::GROUP, |node| Some(Box::new(DungeonHandle(node.try_cast().ok()?))));
}

impl ChangeSource for DungeonHandle {
    fn id(&self) -> InstanceId {
        self.0.instance_id()
    }

    fn revision(&self) -> Option<u64> {
        Some(self.0.bind().revision)
    }
}

/// A dungeon's walls are ordinary collision nodes, which a bake finds without help.
impl ColliderProvider for DungeonHandle {}
