//! Nodes that new land has replaced. There can be thousands, so they are freed within the frame's budget.

use std::cell::RefCell;

use godot::prelude::*;

#[derive(Default)]
pub struct FreeQueue(RefCell<Vec<InstanceId>>);

impl FreeQueue {
    /// The node must be neither seen nor touched any more.
    pub fn add(&self, node: InstanceId) {
        self.0.borrow_mut().push(node);
    }

    pub fn is_empty(&self) -> bool {
        self.0.borrow().is_empty()
    }

    /// Frees a node, or one of its children first. Returns whether there was any.
    pub fn step(&self) -> bool {
        let Some(id) = self.0.borrow_mut().pop() else { return false };
        let Ok(node) = Gd::<Node>::try_from_instance_id(id) else { return true };
        match (node.get_child_count() > 0).then(|| node.get_child(-1)).flatten() {
            Some(child) => {
                self.0.borrow_mut().push(id);
                child.free();
            }
            None => node.free(),
        }
        true
    }
}
