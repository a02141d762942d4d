//! The `KarstInventory` node.

use godot::builtin::AnyDictionary;
use godot::global::Error;
use godot::prelude::*;
use karst_levels::loot::Inventory;
use karst_scene::last_error::{Failure, LastError};
use karst_scene::objects::emit;
use karst_scene::threads::threads;

use crate::items::{stack_from_dictionary, stack_to_dictionary};

const CLASS: &str = "KarstInventory";

/// The items that a character carries. Consumables stack, and an accessory or a weapon replaces the one in
/// its slot.
///
/// Items are dictionaries, as `KarstLoot` returns them. An item of your own needs only an `id`.
#[derive(GodotClass)]
#[class(init, tool, base = Node)]
pub struct KarstInventory {
    carried: Inventory,
    last_error: LastError,
    base: Base<Node>,
}

#[threads(any)]
#[godot_api]
impl KarstInventory {
    /// Emitted when any item is added or removed.
    #[signal]
    fn changed();

    /// Emitted when a new item takes the slot of an old one, which is no longer carried. A game may drop the
    /// old one on the floor.
    #[signal]
    fn item_replaced(old_item: VarDictionary, new_item: VarDictionary);

    /// Emitted when `consume()` has used up one consumable.
    #[signal]
    fn item_consumed(item: VarDictionary);

    /// Adds an item.
    #[func(gd_self)]
    fn add(mut this: Gd<Self>, item: AnyDictionary) -> Error {
        let mut node = this.bind_mut();
        let result = stack_from_dictionary(&item).and_then(|stack| node.carried.add(stack));
        let replaced = match node.last_error.settle(CLASS, result.map_err(Failure::from)) {
            Ok(replaced) => replaced,
            Err(code) => return code,
        };
        drop(node);
        if let Some(old) = replaced {
            let new_item = this.bind().get_equipped(GString::from(&old.item.slot));
            emit(&this, "item_replaced", vslice![stack_to_dictionary(&old), new_item]);
        }
        emit(&this, "changed", &[]);
        Error::OK
    }

    /// Removes `count` of an item and returns them. If there are fewer, it removes none, and the result is
    /// empty.
    #[func(gd_self)]
    fn remove(mut this: Gd<Self>, id: GString, #[opt(default = 1)] count: i64) -> VarDictionary {
        let taken = this.bind_mut().carried.take(&id.to_string(), count);
        let Some(taken) = taken else {
            this.bind().last_error.note(&format!("it does not hold {count} of \"{id}\""));
            return VarDictionary::new();
        };
        this.bind().last_error.clear();
        emit(&this, "changed", &[]);
        stack_to_dictionary(&taken)
    }

    /// Uses up one consumable, and returns it so that you can apply its `stats`. The result is empty if there
    /// is none.
    #[func(gd_self)]
    fn consume(this: Gd<Self>, id: GString) -> VarDictionary {
        if !this.bind().carried.has_consumable(&id.to_string()) {
            this.bind().last_error.note(&format!("it holds no consumable \"{id}\""));
            return VarDictionary::new();
        }
        let item = Self::remove(this.clone(), id, 1);
        emit(&this, "item_consumed", vslice![item]);
        item
    }

    /// Removes everything, for example for a new run.
    #[func(gd_self)]
    fn clear(mut this: Gd<Self>) {
        this.bind_mut().carried = Inventory::default();
        emit(&this, "changed", &[]);
    }

    /// Returns the items in the order in which they were added.
    #[func]
    fn get_items(&self) -> Array<VarDictionary> {
        self.carried.stacks().iter().map(stack_to_dictionary).collect()
    }

    /// Returns how many of an item the inventory holds.
    #[func]
    fn get_count(&self, id: GString) -> i64 {
        self.carried.count_of(&id.to_string())
    }

    /// Returns the item in a slot, or an empty dictionary. Weapons are in `melee` and `ranged`, unless they
    /// name another slot.
    #[func]
    fn get_equipped(&self, slot: GString) -> VarDictionary {
        self.carried.equipped(&slot.to_string()).map(stack_to_dictionary).unwrap_or_default()
    }

    /// Returns the sum of one stat over all items that are in a slot.
    #[func]
    fn get_stat(&self, stat: GString) -> f64 {
        self.carried.stat(&stat.to_string())
    }

    /// Returns the whole inventory as text, for a saved game.
    #[func]
    fn save_state(&mut self) -> GString {
        let text = self.carried.save().map_err(|cause| Failure::new(Error::ERR_BUG, cause));
        GString::from(&self.last_error.settle(CLASS, text).unwrap_or_default())
    }

    /// Replaces the inventory with what `save_state()` returned. On an error, it stays as it was.
    #[func(gd_self)]
    fn load_state(mut this: Gd<Self>, text: GString) -> Error {
        let loaded = Inventory::load(&text.to_string())
            .map_err(|cause| Failure::in_file(&"the saved inventory".into(), cause));
        let loaded = this.bind().last_error.settle(CLASS, loaded);
        match loaded {
            Ok(carried) => {
                this.bind_mut().carried = carried;
                emit(&this, "changed", &[]);
                Error::OK
            }
            Err(code) => code,
        }
    }

    /// Returns why the last change failed, or an empty string if it worked.
    #[func]
    fn get_last_error(&self) -> GString {
        self.last_error.get()
    }
}
