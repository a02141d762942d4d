//! The resources that hold the text of a `.ron` file, and the parsing of that text.

use std::marker::PhantomData;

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

/// The name that each kind of file begins with, and the class that it loads as.
pub const FILE_CLASSES: [(&str, &str); 4] = [
    (dungeon::Templates::TITLE, "KarstRoomTemplates"),
    (platform::Templates::TITLE, "KarstPlatformTemplates"),
    (loot::Tables::TITLE, "KarstLootTables"),
    (grammar::Grammar::TITLE, "KarstGrammarRules"),
];

pub fn class_of_file(text: &str) -> Option<&'static str> {
    // If the file does not begin with a name, its first lines are searched for one. A file with a mistake
    // near the top then still reaches its own parser, which can report the mistake.
    let first_title = RonText::new(text).title();
    let titles = [first_title]
        .into_iter()
        .chain(text.lines().filter(|_| first_title.is_empty()).map(|line| RonText::new(line).title()));
    let class_of =
        |first_title: &str| FILE_CLASSES.iter().find(|(title, _)| title.eq_ignore_ascii_case(first_title));
    titles.take(20).find_map(class_of).map(|(_, class)| *class)
}

/// Returns the paths of the scenes that a file depends on.
pub fn files_in(text: &str) -> Vec<GString> {
    let rooms = dungeon::Templates::parse(text).into_iter().flat_map(|all| all.rooms);
    rooms.filter_map(|room| Some(GString::from(&room.scene?))).collect()
}

/// The parsed form of one of these resources.
pub trait RonData: Sized {
    type Resource: Inherits<Resource>;
    /// The property that holds the resource. Errors use this name for a resource that has no path.
    const PROPERTY: &str;
    /// The text that is used while the property is empty.
    const BUILT_IN: &str;
    const PARSE: fn(&str) -> Result<Self, TextError>;
}

impl RonData for dungeon::Templates {
    type Resource = KarstRoomTemplates;
    const PROPERTY: &str = "templates";
    const BUILT_IN: &str = include_str!("../../../../addons/karst/rooms/dungeon.ron");
    const PARSE: fn(&str) -> Result<Self, TextError> = Self::parse;
}

impl RonData for platform::Templates {
    type Resource = KarstPlatformTemplates;
    const PROPERTY: &str = "templates";
    const BUILT_IN: &str = include_str!("../../../../addons/karst/rooms/platform.ron");
    const PARSE: fn(&str) -> Result<Self, TextError> = Self::parse;
}

impl RonData for loot::Tables {
    type Resource = KarstLootTables;
    const PROPERTY: &str = "tables";
    const BUILT_IN: &str = include_str!("../../../../addons/karst/data/loot.ron");
    const PARSE: fn(&str) -> Result<Self, TextError> = Self::parse;
}

impl RonData for grammar::Grammar {
    type Resource = KarstGrammarRules;
    const PROPERTY: &str = "rules";
    const BUILT_IN: &str = include_str!("../../../../addons/karst/data/quests.ron");
    const PARSE: fn(&str) -> Result<Self, TextError> = Self::parse;
}

/// A snapshot of a resource's text. Comparing two snapshots shows whether the file has been edited or replaced.
pub struct RonSource<T> {
    /// This is `None` for the built-in text.
    text: Option<GString>,
    path: GString,
    data: PhantomData<fn() -> T>,
}

impl<T: RonData> RonSource<T> {
    pub fn new(resource: &Option<Gd<T::Resource>>) -> Self {
        let resource = resource.clone().map(Gd::upcast::<Resource>);
        Self {
            text: resource.as_ref().map(|resource| resource.get("source").stringify()),
            path: resource.map(|resource| resource.get_path()).unwrap_or_default(),
            data: PhantomData,
        }
    }

    pub fn is_built_in(&self) -> bool {
        self.text.is_none()
    }

    /// Returns what errors call this source: its path, or else the name of its property.
    pub fn name(&self) -> GString {
        if self.path.is_empty() { T::PROPERTY.into() } else { self.path.clone() }
    }

    pub fn parse(&self) -> Result<T, Failure> {
        let text = self.text.as_ref().map(GString::to_string);
        T::PARSE(text.as_deref().unwrap_or(T::BUILT_IN))
            .map_err(|cause| Failure::in_file(&self.name(), cause))
    }
}

// Deriving these would require the parsed data to implement them too.
impl<T> Clone for RonSource<T> {
    fn clone(&self) -> Self {
        Self { text: self.text.clone(), path: self.path.clone(), data: PhantomData }
    }
}

impl<T> PartialEq for RonSource<T> {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text && self.path == other.path
    }
}
