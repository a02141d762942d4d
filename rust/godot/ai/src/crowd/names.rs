//! Numbers for the names of groups, teams, flocks and disguises.

use std::cell::RefCell;

use godot::prelude::*;
use karst_ai::Tag;
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Names {
    tags: RefCell<FxHashMap<StringName, Tag>>,
    names: RefCell<Vec<StringName>>,
}

impl Names {
    pub fn tag(&self, name: &StringName) -> Tag {
        if name.is_empty() {
            return Tag::NONE;
        }
        *self.tags.borrow_mut().entry(name.clone()).or_insert_with(|| {
            self.names.borrow_mut().push(name.clone());
            Tag(self.names.borrow().len() as u32)
        })
    }

    /// Replaces `tags`, leaving out empty names.
    pub fn fill(&self, tags: &mut Vec<Tag>, names: &Array<StringName>) {
        tags.clear();
        tags.extend(names.iter_shared().map(|name| self.tag(&name)).filter(|&tag| tag != Tag::NONE));
    }

    pub fn name(&self, tag: Tag) -> Option<StringName> {
        self.names.borrow().get((tag.0 as usize).checked_sub(1)?).cloned()
    }
}
