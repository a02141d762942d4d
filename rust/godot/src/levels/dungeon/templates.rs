//! The `KarstRoomTemplates` resource.

use godot::prelude::*;
use karst_levels::dungeon::Templates;

/// The insides of a `KarstDungeon`'s rooms, as loaded from a `.ron` file that begins with `RoomTemplates`.
#[derive(GodotClass)]
#[class(init, tool, base = Resource)]
pub struct KarstRoomTemplates {
    /// The RON text.
    #[export(storage)]
    pub source: GString,
    base: Base<Resource>,
}

impl KarstRoomTemplates {
    pub fn of_text(text: &str) -> Gd<Self> {
        Gd::from_init_fn(|base| Self { source: text.into(), base })
    }

    /// The scenes that a text names.
    pub fn files_in(text: &str) -> Vec<GString> {
        Templates::parse(text)
            .into_iter()
            .flat_map(|all| all.rooms)
            .filter_map(|room| Some(GString::from(&room.scene?)))
            .collect()
    }
}
