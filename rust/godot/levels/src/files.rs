//! The resources that hold the text of a `.ron` file, and reading them.

use godot::prelude::*;
use karst_base::{RonText, TextError};
use karst_levels::{dungeon, grammar, loot, platform};

use karst_scene::last_error::Failure;

/// The insides of a `KarstDungeon`'s rooms, as loaded from a `.ron` file that begins with `RoomTemplates`.
#[derive(GodotClass)]
#[class(init, tool, base = Resource)]
pub struct KarstRoomTemplates {
    /// The RON text.
    #[export(storage)]
    source: GString,
}

/// The rooms and spawns of a `KarstPlatformLevel`, as loaded from a `.ron` file that begins with `PlatformTemplates`.
#[derive(GodotClass)]
#[class(init, tool, base = Resource)]
pub struct KarstPlatformTemplates {
    /// The RON text.
    #[export(storage)]
    source: GString,
}

/// The items and tables of a `KarstLoot`, as loaded from a `.ron` file that begins with `LootTables`.
#[derive(GodotClass)]
#[class(init, tool, base = Resource)]
pub struct KarstLootTables {
    /// The RON text.
    #[export(storage)]
    source: GString,
}

/// The rules of a `KarstGrammar`, as loaded from a `.ron` file that begins with `Grammar`.
#[derive(GodotClass)]
#[class(init, tool, base = Resource)]
pub struct KarstGrammarRules {
    /// The RON text.
    #[export(storage)]
    source: GString,
}

/// The name that a file begins with, and the class that it loads as.
pub const FILE_CLASSES: [(&str, &str); 4] = [
    (dungeon::Templates::TITLE, "KarstRoomTemplates"),
    (platform::Templates::TITLE, "KarstPlatformTemplates"),
    (loot::Tables::TITLE, "KarstLootTables"),
    (grammar::Grammar::TITLE, "KarstGrammarRules"),
];

pub fn class_of_file(text: &str) -> Option<&'static str> {
    // Even with a mistake in or before that name, so that its own reader can say so.
    let own = RonText::new(text).title();
    let titles = [own]
        .into_iter()
        .chain(text.lines().filter(|_| own.is_empty()).map(|line| RonText::new(line).title()));
    let class_of = |own: &str| FILE_CLASSES.iter().find(|(title, _)| title.eq_ignore_ascii_case(own));
    titles.take(20).find_map(class_of).map(|(_, class)| *class)
}

/// The scenes that a text names.
pub fn files_in(text: &str) -> Vec<GString> {
    let rooms = dungeon::Templates::parse(text).into_iter().flat_map(|all| all.rooms);
    rooms.filter_map(|room| Some(GString::from(&room.scene?))).collect()
}

/// What one of those resources holds, with the path of its file. It is empty for Karst's own text.
#[derive(Clone, PartialEq)]
pub struct Source(Option<(GString, GString)>);

impl Source {
    pub fn of<T: Inherits<Resource>>(file: &Option<Gd<T>>) -> Self {
        let file = file.clone().map(Gd::upcast::<Resource>);
        Self(file.map(|file| (file.get("source").stringify(), file.get_path())))
    }

    pub fn is_built_in(&self) -> bool {
        self.0.is_none()
    }

    /// Its path, or else the name of the property that holds it.
    pub fn origin(&self, property: &str) -> GString {
        self.0
            .as_ref()
            .map(|(_, path)| path.clone())
            .filter(|path| !path.is_empty())
            .unwrap_or(property.into())
    }

    pub fn parse<T>(
        &self,
        property: &str,
        built_in: &str,
        parse: fn(&str) -> Result<T, TextError>,
    ) -> Result<T, Failure> {
        let own = self.0.as_ref().map(|(text, _)| text.to_string());
        parse(own.as_deref().unwrap_or(built_in))
            .map_err(|cause| Failure::in_file(&self.origin(property), cause))
    }
}
