//! The index of everyone in the scene, with the names that its tags stand for.

use std::cell::RefCell;

use godot::prelude::*;
use karst_ai::{CrowdIndex, IndexFilter, NameTag};

use crate::tags::TagTable;

#[derive(Default)]
pub struct SceneIndex {
    pub crowd_index: RefCell<CrowdIndex>,
    pub tags: TagTable,
    /// Steering has asked for these groups in this tick, and the next census lists their members.
    pub requested_groups: RefCell<Vec<NameTag>>,
}

impl SceneIndex {
    /// Returns the filter for a group, which finds its members from the next census on.
    pub fn request_group(&self, name: &StringName) -> IndexFilter {
        let group = self.tags.tag(name);
        let mut requested = self.requested_groups.borrow_mut();
        if !requested.contains(&group) {
            requested.push(group);
        }
        IndexFilter::Group(group)
    }
}
