//! The children that Karst makes for its nodes. They are internal and have no owner, so neither `get_children()` nor a saved scene has them.

use godot::classes::node::InternalMode;
use godot::classes::object::ConnectFlags;
use godot::obj::NewAlloc;
use godot::prelude::*;

const GENERATED: &str = "_karst_generated";
/// Under this key a parent lists the children that it cannot take yet.
const WAITING: &str = "_karst_waiting";

/// Marks a generated child whose colliders a `NavGrid3D` reads as any others.
pub const SOLID: &str = "_karst_solid";

fn waiting(parent: &Node) -> Array<Gd<Node>> {
    parent.has_meta(WAITING).then(|| parent.get_meta(WAITING).try_to().ok()).flatten().unwrap_or_default()
}

/// Whether the call may come from a child's `_enter_tree()` or `_ready()`, when the engine lets no child be added or removed.
fn is_setting_up(parent: &Node) -> bool {
    let has_begun = |node: Gd<Node>| {
        let first_child = |node: &Gd<Node>| (node.get_child_count() > 0).then(|| node.get_child(0)).flatten();
        std::iter::successors(Some(node), first_child).any(|node| node.is_node_ready())
    };
    if !parent.is_inside_tree() || parent.is_node_ready() || parent.get_child_count() == 0 {
        return false;
    }
    let entering = std::iter::successors(parent.get_parent(), |node| node.get_parent());
    let is_anothers_turn = entering.take_while(|node| !node.is_node_ready()).any(has_begun);
    !is_anothers_turn || parent.get_child(0).is_some_and(has_begun)
}

/// A child is found by its mark, so it survives a reload of the library.
pub fn generated_child<C: Inherits<Node>>(parent: &Node, role: &str) -> Option<Gd<C>> {
    let has_role = |child: &Gd<Node>| is_generated(child) && child.get_meta(GENERATED) == role.to_variant();
    // Such children come last, so a parent's thousands of others need not be looked at.
    let all = parent.get_child_count_ex().include_internal(true).done();
    let mut last = (parent.get_child_count()..all)
        .filter_map(|index| parent.get_child_ex(index).include_internal(true).done());
    let added = last.find(has_role);
    added.or_else(|| waiting(parent).iter_shared().find(has_role))?.try_cast().ok()
}

pub fn is_generated(node: &Node) -> bool {
    node.has_meta(GENERATED)
}

pub fn add_generated_child<C: Inherits<Node>>(parent: &mut Node, role: &str, child: &Gd<C>) {
    let mut child = child.clone().upcast::<Node>();
    child.set_name(role);
    child.set_meta(GENERATED, &role.to_variant());
    if !is_setting_up(parent) {
        return parent.add_child_ex(&child).internal(InternalMode::BACK).done();
    }
    let mut all = waiting(parent);
    all.push(&child);
    if !parent.has_meta(WAITING) {
        parent.set_meta(WAITING, &all.to_variant());
        let id = parent.call("get_instance_id", &[]).to::<InstanceId>();
        let add_all = Callable::from_fn("add_waiting_children", move |_| {
            let Ok(mut parent) = Gd::<Node>::try_from_instance_id(id) else { return };
            let all = waiting(&parent);
            parent.remove_meta(WAITING);
            all.iter_shared()
                .for_each(|child| parent.add_child_ex(&child).internal(InternalMode::BACK).done());
        });
        parent.connect_flags("ready", &add_all, ConnectFlags::ONE_SHOT);
    }
}

pub fn child_or_new<C: Inherits<Node> + NewAlloc>(parent: &mut Node, role: &str) -> Gd<C> {
    generated_child(parent, role).unwrap_or_else(|| {
        let child = C::new_alloc();
        add_generated_child(parent, role, &child);
        child
    })
}

pub fn remove_generated_child(parent: &mut Node, role: &str) {
    let Some(mut child) = generated_child::<Node>(parent, role) else { return };
    if child.get_parent().is_none() {
        waiting(parent).erase(&child);
    } else if is_setting_up(parent) {
        child.set_meta(GENERATED, &"".to_variant());
    } else {
        parent.remove_child(&child);
    }
    // It is only queued for freeing, because a signal handler may be in the middle of using it.
    child.queue_free();
}

/// Has a generated child take the place of the one with this role. That one is returned, still in the tree.
pub fn take_over_role(parent: &Node, role: &str, successor: &Gd<Node3D>) -> Option<Gd<Node3D>> {
    let mut old = generated_child::<Node3D>(parent, role);
    if let Some(old) = &mut old {
        old.set_meta(GENERATED, &"".to_variant());
        old.set_name(&format!("Old{role}"));
    }
    let mut successor = successor.clone();
    successor.set_meta(GENERATED, &role.to_variant());
    successor.set_name(role);
    old
}
