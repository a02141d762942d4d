//! How roads, water and stamps tell the designer what is wrong with them.

use godot::prelude::*;
use karst_base::SettingError;
use karst_scene::last_error::LastError;
use karst_scene::objects::in_editor;

pub const NEEDS_TERRAIN_PARENT: &str = "Make this a child of a ProceduralTerrain.";

pub fn left_out(cause: &SettingError) -> String {
    format!("It is left out, since {cause}.")
}

/// Notes a problem, and tells the designer if it is new. An empty message clears it.
pub fn report_problem<T>(this: &Gd<T>, last_error: fn(&T) -> &LastError, message: &str)
where
    T: Inherits<Node> + godot::obj::WithBaseField,
{
    if last_error(&this.bind()).get() == message {
        return;
    }
    last_error(&this.bind()).note(message);
    let mut node = this.clone().upcast::<Node>();
    if in_editor() {
        node.call_deferred("update_configuration_warnings", &[]);
    } else if !message.is_empty() {
        godot::global::push_warning(vslice![format!("{} {}: {message}", node.get_class(), node.get_name())]);
    }
}
