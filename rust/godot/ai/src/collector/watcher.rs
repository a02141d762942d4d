//! A child that takes a collector's notifications for it.
//!
//! With a handler of its own, a collector would also be told of every move, and the bindings lock the
//! object for each notification. That costs more than its thinking does.

use godot::classes::notify::NodeNotification;
use godot::prelude::*;
use karst_scene::children::{add_generated_child, generated_child};
use karst_scene::objects::{connect_ready, unborrowed};

use super::DebtCollectorAI;
use crate::systems::commands;

#[derive(GodotClass)]
#[class(init, tool, internal, base = Node)]
pub struct KarstWatcher {
    base: Base<Node>,
}

#[godot_api]
impl INode for KarstWatcher {
    fn on_notification(&mut self, what: NodeNotification) {
        use NodeNotification as N;
        if !matches!(
            what,
            N::ENTER_TREE | N::EXIT_TREE | N::PAUSED | N::UNPAUSED | N::DISABLED | N::ENABLED | N::PREDELETE
        ) {
            return;
        }
        let parent = self.base().get_parent();
        let collector = parent.and_then(|parent| parent.try_cast::<DebtCollectorAI>().ok());
        if let Some(character) =
            collector.and_then(|collector| collector.bind().character.on_notification(what.into()))
        {
            unborrowed(self, |_| commands::retire(&character));
        }
    }
}

/// Call it once the collector's node exists. After a reload of the library, all is in place already.
pub fn add_watcher(mut collector: Gd<Node>) -> InstanceId {
    // In the middle of a reload it is a plain node.
    if generated_child::<Node>(&collector, "Watcher").is_none() {
        add_generated_child(&mut collector, "Watcher", &KarstWatcher::new_alloc());
    }
    connect_ready(&collector);
    let handler = Callable::from_object_method(&collector, "_queue_placeholders");
    if !collector.is_connected("child_order_changed", &handler) {
        collector.connect("child_order_changed", &handler);
    }
    collector.instance_id()
}
