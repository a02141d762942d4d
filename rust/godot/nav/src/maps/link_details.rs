//! What `link_reached` tells a script.

use godot::prelude::*;
use karst_movement::{LinkKind, ReachedLink};
use karst_scene::convert::ToEngine;
use karst_scene::objects::object_of;

/// The keys are those of `KarstPath.get_links()`, and `position` as `NavigationAgent3D` has it.
pub fn link_details(link: ReachedLink) -> VarDictionary {
    let (kind, owner) = match link.kind {
        LinkKind::Placed(id) => ("link", object_of::<Object>(id)),
        LinkKind::Drop => ("drop", None),
        LinkKind::Jump => ("jump", None),
    };
    vdict! {
        "index" => link.index as i64,
        "kind" => kind,
        "owner" => &owner.to_variant(),
        "position" => link.entry.engine(),
        "link_entry_position" => link.entry.engine(),
        "link_exit_position" => link.exit.engine(),
    }
}
