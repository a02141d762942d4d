//! Gives numbers to the names of groups, teams, flocks and disguises.

use std::cell::RefCell;

use godot::prelude::*;
use karst_ai::NameTag;
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct TagTable {
    tags: RefCell<FxHashMap<StringName, NameTag>>,
    names: RefCell<Vec<StringName>>,
}

impl TagTable {
    pub fn tag(&self, name: &StringName) -> NameTag {
        if name.is_empty() {
            return NameTag::NONE;
        }
        *self.tags.borrow_mut().entry(name.clone()).or_insert_with(|| {
            self.names.borrow_mut().push(name.clone());
            NameTag(self.names.borrow().len() as u32)
        })
    }

    /// Replaces `tags`, leaving out empty names.
    pub fn fill(&self, tags: &mut Vec<NameTag>, names: &Array<StringName>) {
        tags.clear();
        tags.extend(names.iter_shared().map(|name| self.tag(&name)).filter(|&tag| tag != NameTag::NONE));
    }

    pub fn name(&self, tag: NameTag) -> Option<StringName> {
        self.names.borrow().get((tag.0 as usize).checked_sub(1)?).cloned()
    }
}
