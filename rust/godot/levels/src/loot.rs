//! The `KarstLoot` node.

use godot::classes::{DirAccess, FileAccess};
use godot::global::Error;
use godot::prelude::*;
use karst_base::SettingError;
use karst_levels::loot::{Context, Stack, Tables, Unlocks};

use super::draws::{Turns, warnings};
use super::files::{KarstLootTables, Source};
use super::inventory::describe;
use karst_scene::cached::Cached;
use karst_scene::files::{read_text, write_file};
use karst_scene::last_error::{Failure, LastError};
use karst_scene::objects::emit;
use karst_scene::threads::threads;

const BUILT_IN: &str = include_str!("../../../../addons/karst/data/loot.ron");
const CLASS: &str = "KarstLoot";

/// Draws items from weighted tables, by level, and keeps what has been unlocked from run to run.
///
/// An item is a dictionary with `id`, `name`, `kind`, `slot`, `stats`, `data` and `count`, which a `KarstInventory` takes as it is.
#[derive(GodotClass)]
#[class(init, tool, base = Node)]
pub struct KarstLoot {
    /// Any number. It may be the level's own, since loot has its own random stream.
    #[export]
    seed: i64,
    /// How far down the player is. Tables weigh their entries by it.
    #[export(range = (0.0, 20.0, 1.0, or_greater))]
    #[init(val = 1)]
    level: i64,
    /// Your own items and tables, from a `.ron` file. Without any, it uses Karst's.
    #[export]
    tables: Option<Gd<KarstLootTables>>,
    /// The file that keeps the unlocks. If this is empty, they last only as long as the node.
    #[export]
    #[init(val = "user://karst_unlocks.ron".into())]
    unlocks_path: GString,

    parsed: Cached<Source, Tables>,
    turns: Turns,
    unsaved: Unlocks,
    last_error: LastError,
    base: Base<Node>,
}

fn parse(source: &Source) -> Result<Tables, Failure> {
    source.parse("tables", BUILT_IN, Tables::parse)
}

#[godot_api]
impl INode for KarstLoot {
    fn get_configuration_warnings(&self) -> PackedStringArray {
        warnings(parse(&Source::of(&self.tables)))
    }
}

#[threads(any)]
#[godot_api]
impl KarstLoot {
    /// `unlock()` has saved an id that was locked before.
    #[signal]
    fn unlocked(id: GString);

    /// The items of one roll, which may be none. Without a `key` it is that table's next roll. With one, such as a chest's tile as
    /// text, it is always the same for this seed and level, whatever was rolled before.
    #[func]
    fn roll(
        &mut self,
        #[opt(default = "chest")] table: GString,
        #[opt(default = "")] key: GString,
    ) -> Array<VarDictionary> {
        let (table, seed) = (table.to_string(), self.seed);
        let key = self.turns.key([seed, self.level], &table, &key);
        self.with_tables(|tables, context| {
            Ok(tables.roll(&table, context, seed, &key)?.iter().map(describe).collect())
        })
    }

    /// How many of each item, by its id, a roll gives on average at this level. For balancing.
    #[func]
    fn get_averages(&mut self, #[opt(default = "chest")] table: GString) -> VarDictionary {
        self.with_tables(|tables, context| {
            let (means, mut all) = (tables.means(&table.to_string(), context)?, VarDictionary::new());
            let found = tables.items.iter().zip(means).filter(|(_, mean)| *mean > 0.0);
            found.for_each(|(item, mean)| all.set(item.id.as_str(), mean));
            Ok(all)
        })
    }

    /// One of an item, locked or not. Empty if there is no such id.
    #[func]
    fn get_item(&mut self, id: GString) -> VarDictionary {
        self.with_tables(|tables, _| {
            let item = tables.items.iter().find(|item| id == item.id.as_str()).cloned();
            let item = item.ok_or_else(|| SettingError(format!("there is no item \"{id}\"")))?;
            Ok(describe(&Stack { item, count: 1 }))
        })
    }

    /// In the order of the file.
    #[func]
    fn get_table_names(&mut self) -> PackedStringArray {
        self.with_tables(|tables, _| Ok(tables.names.iter().map(GString::from).collect()))
    }

    /// Lets a locked item be found, in this run and all later ones. The id may also be one of your own, such as a character's.
    #[func(gd_self)]
    fn unlock(mut this: Gd<Self>, id: GString) -> Error {
        let is_new = this.bind_mut().change_unlocks(|unlocks| unlocks.0.insert(id.to_string()));
        if is_new == Ok(true) {
            emit(&this, "unlocked", vslice![id]);
        }
        is_new.err().unwrap_or(Error::OK)
    }

    /// Takes an unlock back.
    #[func]
    fn lock(&mut self, id: GString) -> Error {
        self.change_unlocks(|unlocks| unlocks.0.remove(&id.to_string())).err().unwrap_or(Error::OK)
    }

    /// The ids that have been unlocked, in alphabetical order.
    #[func]
    fn get_unlocks(&mut self) -> PackedStringArray {
        let unlocks = self.read_unlocks();
        self.last_error.settle(CLASS, unlocks).unwrap_or_default().0.iter().map(GString::from).collect()
    }

    /// Has the rolls without a key start again from the first. A new `seed` or `level` does that too.
    #[func]
    fn reset(&mut self) {
        self.turns = Turns::default();
    }

    /// Why the last call failed, with the line and column of a bad file, or nothing if it worked.
    #[func]
    fn get_last_error(&self) -> GString {
        self.last_error.get()
    }
}

impl KarstLoot {
    /// Each time from the file, which other nodes may share.
    fn read_unlocks(&self) -> Result<Unlocks, Failure> {
        let path = &self.unlocks_path;
        if path.is_empty() {
            return Ok(self.unsaved.clone());
        }
        let text = if FileAccess::file_exists(path) { read_text(path)? } else { String::new() };
        Unlocks::load(&text).map_err(|cause| Failure::in_file(path, cause))
    }

    /// Whether that changed them. A file that cannot be read is not overwritten.
    fn change_unlocks(&mut self, change: impl FnOnce(&mut Unlocks) -> bool) -> Result<bool, Error> {
        let outcome = self.read_unlocks().and_then(|mut unlocks| {
            let (has_changed, path) = (change(&mut unlocks), &self.unlocks_path);
            if path.is_empty() {
                self.unsaved = unlocks;
            } else if has_changed {
                DirAccess::make_dir_recursive_absolute(&path.get_base_dir());
                write_file(path, unlocks.save().map_err(SettingError)?.as_bytes())?;
            }
            Ok(has_changed)
        });
        self.last_error.settle(CLASS, outcome)
    }

    /// Unlocks that cannot be read are reported and count as none, so that chests are not left empty.
    fn with_tables<T: Default>(&mut self, work: impl FnOnce(&Tables, Context) -> Result<T, Failure>) -> T {
        let (unlocks, none) = (self.read_unlocks(), Unlocks::default());
        let context = Context { level: self.level, unlocks: unlocks.as_ref().unwrap_or(&none) };
        let mut result = T::default();
        let outcome =
            self.parsed.get(Source::of(&self.tables), parse).and_then(|tables| work(tables, context));
        let _ = self.last_error.settle(CLASS, outcome.map(|made| result = made).and(unlocks));
        result
    }
}
