//! The `KarstLoot` node.

use godot::classes::{DirAccess, FileAccess};
use godot::global::Error;
use godot::prelude::*;
use karst_base::SettingError;
use karst_levels::DrawCounter;
use karst_levels::loot::{RollContext, Stack, Tables, Unlocks};
use karst_scene::cached::Cached;
use karst_scene::files::{read_text, write_file};
use karst_scene::last_error::{Failure, LastError};
use karst_scene::objects::emit;
use karst_scene::threads::threads;

use crate::items::stack_to_dictionary;
use crate::reporting::{error_code, warnings};
use crate::resources::{KarstLootTables, RonSource};

const CLASS: &str = "KarstLoot";

/// Draws items from weighted tables, by level, and keeps what has been unlocked from run to run.
///
/// An item is a dictionary with `id`, `name`, `kind`, `slot`, `stats`, `data` and `count`, which a `KarstInventory` takes as it is.
#[derive(GodotClass)]
#[class(init, tool, base = Node)]
pub struct KarstLoot {
    /// The random seed, which can be any number. It may be the level's own seed, since loot has its own
    /// random stream.
    #[export]
    seed: i64,
    /// The level that the player is on. Tables weigh their entries by it.
    #[export(range = (0.0, 20.0, 1.0, or_greater))]
    #[init(val = 1)]
    level: i64,
    /// Your own items and tables, from a `.ron` file. If this is empty, the node uses Karst's.
    #[export]
    tables: Option<Gd<KarstLootTables>>,
    /// The file that keeps the unlocks. If this is empty, they last only as long as the node.
    #[export]
    #[init(val = "user://karst_unlocks.ron".into())]
    unlocks_path: GString,

    parsed: Cached<RonSource<Tables>, Tables>,
    draws: DrawCounter,
    /// The unlocks are kept here while `unlocks_path` is empty.
    unsaved_unlocks: Unlocks,
    last_error: LastError,
    base: Base<Node>,
}

#[godot_api]
impl INode for KarstLoot {
    fn get_configuration_warnings(&self) -> PackedStringArray {
        warnings(self.source().parse())
    }
}

#[threads(any)]
#[godot_api]
impl KarstLoot {
    /// Emitted when `unlock()` has saved an id that was locked before.
    #[signal]
    fn unlocked(id: GString);

    /// Returns the items of one roll, which may be none. Without a `key`, each call gives the table's next
    /// roll. With one, such as a chest's tile as text, the roll is always the same for this seed and level,
    /// whatever was rolled before.
    #[func]
    fn roll(
        &mut self,
        #[opt(default = "chest")] table: GString,
        #[opt(default = "")] key: GString,
    ) -> Array<VarDictionary> {
        let table = table.to_string();
        let seed = self.seed;
        let key = self.draws.next_key(seed, self.level, &table, &key.to_string());
        self.with_tables(|tables, context| {
            Ok(tables.roll(&table, context, seed, &key)?.iter().map(stack_to_dictionary).collect())
        })
    }

    /// Returns how many of each item, by its id, a roll gives on average at this level. This helps with
    /// balancing.
    #[func]
    fn get_averages(&mut self, #[opt(default = "chest")] table: GString) -> VarDictionary {
        self.with_tables(|tables, context| {
            let counts = tables.expected_counts(&table.to_string(), context)?;
            let mut averages = VarDictionary::new();
            for (item, count) in tables.items.iter().zip(counts).filter(|(_, count)| *count > 0.0) {
                averages.set(item.id.as_str(), count);
            }
            Ok(averages)
        })
    }

    /// Returns one of an item, whether it is locked or not. The result is empty if there is no such id.
    #[func]
    fn get_item(&mut self, id: GString) -> VarDictionary {
        self.with_tables(|tables, _| {
            let item = tables.items.iter().find(|item| id == item.id.as_str()).cloned();
            let item = item.ok_or_else(|| SettingError(format!("there is no item \"{id}\"")))?;
            Ok(stack_to_dictionary(&Stack { item, count: 1 }))
        })
    }

    /// Returns the names of the tables, in the order of the file.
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
        error_code(is_new)
    }

    /// Locks an id again.
    #[func]
    fn lock(&mut self, id: GString) -> Error {
        error_code(self.change_unlocks(|unlocks| unlocks.0.remove(&id.to_string())))
    }

    /// Returns the ids that have been unlocked, in alphabetical order.
    #[func]
    fn get_unlocks(&mut self) -> PackedStringArray {
        let unlocks = self.read_unlocks();
        self.last_error.settle(CLASS, unlocks).unwrap_or_default().0.iter().map(GString::from).collect()
    }

    /// Restarts the sequence of rolls that have no key. Changing `seed` or `level` does that too.
    #[func]
    fn reset(&mut self) {
        self.draws.reset();
    }

    /// Returns why the last call failed, or an empty string if it worked. For a bad file, it gives the line
    /// and column.
    #[func]
    fn get_last_error(&self) -> GString {
        self.last_error.get()
    }
}

impl KarstLoot {
    fn source(&self) -> RonSource<Tables> {
        RonSource::new(&self.tables)
    }

    /// The file is read anew each time, because other nodes may share it.
    fn read_unlocks(&self) -> Result<Unlocks, Failure> {
        let path = &self.unlocks_path;
        if path.is_empty() {
            return Ok(self.unsaved_unlocks.clone());
        }
        let text = if FileAccess::file_exists(path) { read_text(path)? } else { String::new() };
        Unlocks::load(&text).map_err(|cause| Failure::in_file(path, cause))
    }

    /// Applies `change`, which returns whether it changed anything, and saves the result. A file that cannot
    /// be read is not overwritten.
    fn change_unlocks(&mut self, change: impl FnOnce(&mut Unlocks) -> bool) -> Result<bool, Error> {
        let result = self.read_unlocks().and_then(|mut unlocks| {
            let has_changed = change(&mut unlocks);
            let path = &self.unlocks_path;
            if path.is_empty() {
                self.unsaved_unlocks = unlocks;
            } else if has_changed {
                DirAccess::make_dir_recursive_absolute(&path.get_base_dir());
                write_file(path, unlocks.save().map_err(SettingError)?.as_bytes())?;
            }
            Ok(has_changed)
        });
        self.last_error.settle(CLASS, result)
    }

    /// Unlocks that cannot be read are reported and count as none, so that chests are not left empty.
    fn with_tables<T: Default>(
        &mut self,
        work: impl FnOnce(&Tables, RollContext) -> Result<T, Failure>,
    ) -> T {
        let unlocks = self.read_unlocks();
        let no_unlocks = Unlocks::default();
        let context = RollContext { level: self.level, unlocks: unlocks.as_ref().unwrap_or(&no_unlocks) };
        let result =
            self.parsed.get(self.source(), RonSource::parse).and_then(|tables| work(tables, context));
        match (result, unlocks) {
            (Ok(value), Err(failure)) => {
                self.last_error.report(CLASS, failure);
                value
            }
            (result, _) => self.last_error.settle(CLASS, result).unwrap_or_default(),
        }
    }
}
