//! Reading a scene's `NavigationLink3D` nodes, and describing links to scripts.

use glam::DVec3;
use godot::classes::NavigationLink3D;
use godot::prelude::*;
use karst_movement::{LinkKind, ReachedLink};
use karst_nav::PlacedLink;
use karst_scene::convert::{ToEngine, precise};
use karst_scene::objects::{global_transform, id_of, members_in_world_of, object_of, scene_tree};

/// Every `NavigationLink3D` joins this group, once a grid has asked for them. The navigation server would only
/// list a new link after its next step.
const LINK_GROUP: &str = "_karst_links";
const FAR_AWAY: DVec3 = DVec3::splat(1e9);

pub fn note_if_link(node: Gd<Node>) {
    if let Ok(mut link) = node.try_cast::<NavigationLink3D>() {
        link.add_to_group(LINK_GROUP);
    }
}

/// Notes every link in the tree, now and later. `on_node_added` must call [`note_if_link`].
pub fn track_links(on_node_added: &Callable) {
    let Some(mut tree) = scene_tree().filter(|tree| !tree.is_connected("node_added", on_node_added)) else {
        return;
    };
    tree.connect("node_added", on_node_added);
    if let Some(root) = tree.get_root() {
        root.find_children_ex("*")
            .type_("NavigationLink3D")
            .owned(false)
            .done()
            .iter_shared()
            .for_each(note_if_link);
    }
}

pub fn untrack_links(on_node_added: &Callable) {
    if let Some(mut tree) = scene_tree().filter(|tree| tree.is_connected("node_added", on_node_added)) {
        tree.disconnect("node_added", on_node_added);
    }
}

/// Lists the links that are enabled in the world of `grid`.
pub fn enabled_links(grid: &Gd<Node>) -> Vec<PlacedLink> {
    let read = |node: Gd<NavigationLink3D>| {
        let transform = global_transform(&node);
        // NaN would make the link seem to change in every frame, so it becomes a far place or a high cost.
        let in_world = |end: Vector3| {
            Some(transform.transform_point3(precise(end))).filter(|end| end.is_finite()).unwrap_or(FAR_AWAY)
        };
        PlacedLink {
            id: id_of(&node),
            ends: [node.get_start_position(), node.get_end_position()].map(in_world),
            is_bidirectional: node.is_bidirectional(),
            layers: node.get_navigation_layers(),
            enter_cost: node.get_enter_cost().min(f32::MAX).into(),
            travel_cost: node.get_travel_cost().min(f32::MAX).into(),
        }
    };
    members_in_world_of::<NavigationLink3D>(grid, LINK_GROUP)
        .into_iter()
        .filter(|node| node.is_enabled())
        .map(read)
        .collect()
}

/// Returns the dictionary by which scripts know a link. Its `owner` is null for a drop or a jump.
pub fn link_details(kind: LinkKind, [entry, exit]: [DVec3; 2]) -> VarDictionary {
    let (name, owner) = match kind {
        LinkKind::Placed(id) => ("link", object_of::<Object>(id)),
        LinkKind::Drop => ("drop", None),
        LinkKind::Jump => ("jump", None),
    };
    let mut details = VarDictionary::new();
    details.set("kind", name);
    details.set("owner", &owner.to_variant());
    details.set("link_entry_position", entry.engine());
    details.set("link_exit_position", exit.engine());
    details
}

/// Returns what `link_reached` tells a script: the keys of `KarstPath.get_links()`, and `position` as
/// `NavigationAgent3D` has it.
pub fn reached_link_details(link: ReachedLink) -> VarDictionary {
    let mut details = link_details(link.kind, [link.entry.as_dvec3(), link.exit.as_dvec3()]);
    details.set("index", link.index as i64);
    details.set("position", link.entry.engine());
    details
}
