//! The `KarstInventory` node, and items as dictionaries.

use godot::builtin::AnyDictionary;
use godot::global::Error;
use godot::prelude::*;
use karst_base::SettingError;
use karst_levels::loot::{Inventory, Item, ItemKind, Stack};

use karst_scene::convert::dictionary;
use karst_scene::last_error::{Failure, LastError};
use karst_scene::objects::emit;
use karst_scene::threads::threads;

const CLASS: &str = "KarstInventory";

pub fn describe(Stack { item, count }: &Stack) -> VarDictionary {
    let mut stats = VarDictionary::new();
    item.stats.iter().for_each(|(name, value)| stats.set(name.as_str(), *value));
    let mut data = VarDictionary::new();
    item.data.iter().for_each(|(name, value)| data.set(name.as_str(), value.as_str()));
    dictionary([
        ("id", item.id.to_variant()),
        ("name", item.name.to_variant()),
        ("kind", item.kind.name().to_variant()),
        ("slot", item.slot.to_variant()),
        ("stats", stats.to_variant()),
        ("data", data.to_variant()),
        ("count", count.to_variant()),
    ])
}

fn read(entries: &AnyDictionary) -> Result<Stack, SettingError> {
    let (mut item, mut count) = (Item::default(), 1);
    for (key, value) in entries.iter_shared() {
        let wrong = |wanted: &str| SettingError(format!("an item's {key} is {value}, but must be {wanted}"));
        let text = || value.try_to_relaxed::<GString>().map(String::from).map_err(|_| wrong("text"));
        match key.stringify().to_string().as_str() {
            "id" => item.id = text()?,
            "name" => item.name = text()?,
            "slot" => item.slot = text()?,
            "kind" => {
                let kind = ItemKind::ALL
                    .into_iter()
                    .find(|kind| text().is_ok_and(|text| text.eq_ignore_ascii_case(kind.name())));
                item.kind = kind.ok_or_else(|| {
                    wrong(&format!("one of {}", ItemKind::ALL.map(ItemKind::name).join(", ")))
                })?;
            }
            "count" => count = value.try_to_relaxed().map_err(|_| wrong("a number"))?,
            "stats" => {
                let stat = |(name, value): (Variant, Variant)| {
                    Some((name.stringify().to_string(), value.try_to_relaxed().ok()?))
                };
                let stats = value
                    .try_to::<AnyDictionary>()
                    .ok()
                    .and_then(|stats| stats.iter_shared().map(stat).collect());
                item.stats = stats.ok_or_else(|| wrong("a dictionary of numbers"))?;
            }
            "data" => {
                let entry = |(name, value): (Variant, Variant)| {
                    Some((name.stringify().to_string(), value.try_to_relaxed::<GString>().ok()?.into()))
                };
                let data = value
                    .try_to::<AnyDictionary>()
                    .ok()
                    .and_then(|data| data.iter_shared().map(entry).collect());
                item.data = data.ok_or_else(|| wrong("a dictionary of texts"))?;
            }
            _ => {
                return Err(SettingError(format!(
                    "an item has no \"{key}\"; it has id, name, kind, slot, stats, data and count"
                )));
            }
        }
    }
    Ok(Stack { item, count })
}

/// What a character carries. Consumables pile up, and an accessory or a weapon replaces the one in its slot.
///
/// Items are dictionaries, as `KarstLoot` gives them. One of your own needs only an `id`.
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
    /// Anything has come or gone.
    #[signal]
    fn changed();

    /// A new item has taken the slot of an old one, which is no longer carried. A game may drop that on the floor.
    #[signal]
    fn item_replaced(old_item: VarDictionary, new_item: VarDictionary);

    /// `consume()` has taken one of a consumable.
    #[signal]
    fn item_consumed(item: VarDictionary);

    /// Takes an item.
    #[func(gd_self)]
    fn add(mut this: Gd<Self>, item: AnyDictionary) -> Error {
        let mut node = this.bind_mut();
        let outcome = read(&item).and_then(|stack| node.carried.add(stack));
        let old = match node.last_error.settle(CLASS, outcome.map_err(Failure::from)) {
            Ok(old) => old,
            Err(code) => return code,
        };
        let pair = old.map(|old| {
            [describe(&old), node.get_equipped(GString::from(&old.item.slot))].map(|item| item.to_variant())
        });
        drop(node);
        if let Some(pair) = pair {
            emit(&this, "item_replaced", &pair);
        }
        emit(&this, "changed", &[]);
        Error::OK
    }

    /// Takes `count` of an item away and returns them. If there are fewer, it takes none, and the result is empty.
    #[func(gd_self)]
    fn remove(mut this: Gd<Self>, id: GString, #[opt(default = 1)] count: i64) -> VarDictionary {
        let taken = this.bind_mut().carried.take(&id.to_string(), count);
        let cause = taken.is_none().then(|| format!("it does not hold {count} of \"{id}\""));
        this.bind_mut().last_error.note(&cause.unwrap_or_default());
        taken.inspect(|_| _ = emit(&this, "changed", &[])).as_ref().map(describe).unwrap_or_default()
    }

    /// Uses up one of a consumable, and returns it for its `stats`. Empty if there is none.
    #[func(gd_self)]
    fn consume(mut this: Gd<Self>, id: GString) -> VarDictionary {
        if !this.bind().stacks_of(&id).any(|stack| stack.item.kind == ItemKind::Consumable) {
            this.bind_mut().last_error.note(&format!("it holds no consumable \"{id}\""));
            return VarDictionary::new();
        }
        let item = Self::remove(this.clone(), id, 1);
        emit(&this, "item_consumed", vslice![item]);
        item
    }

    /// Takes everything away, as for a new run.
    #[func(gd_self)]
    fn clear(mut this: Gd<Self>) {
        this.bind_mut().carried = Inventory::default();
        emit(&this, "changed", &[]);
    }

    /// In the order in which they came.
    #[func]
    fn get_items(&self) -> Array<VarDictionary> {
        self.carried.stacks().iter().map(describe).collect()
    }

    /// How many of an item it has.
    #[func]
    fn get_count(&self, id: GString) -> i64 {
        self.stacks_of(&id).map(|stack| stack.count).sum()
    }

    /// What is in a slot, or nothing. Weapons are in `melee` and `ranged`, unless they name another.
    #[func]
    fn get_equipped(&self, slot: GString) -> VarDictionary {
        let mut stacks = self.carried.stacks().iter();
        stacks
            .find(|stack| !slot.is_empty() && slot == stack.item.slot.as_str())
            .map(describe)
            .unwrap_or_default()
    }

    /// The sum of one stat over all that is in a slot.
    #[func]
    fn get_stat(&self, stat: GString) -> f64 {
        self.carried.stat(&stat.to_string())
    }

    /// All of it as text, for a saved game.
    #[func]
    fn save_state(&mut self) -> GString {
        let text = self.carried.save().map_err(|cause| Failure::new(Error::ERR_BUG, cause));
        GString::from(&self.last_error.settle(CLASS, text).unwrap_or_default())
    }

    /// Replaces all of it with what `save_state()` gave. On an error, it stays as it was.
    #[func(gd_self)]
    fn load_state(mut this: Gd<Self>, text: GString) -> Error {
        let loaded = Inventory::load(&text.to_string())
            .map_err(|cause| Failure::in_file(&"the saved inventory".into(), cause));
        let loaded = this.bind_mut().last_error.settle(CLASS, loaded);
        let replace = |carried| {
            this.bind_mut().carried = carried;
            emit(&this, "changed", &[])
        };
        loaded.map(replace).err().unwrap_or(Error::OK)
    }

    /// Why the last change failed, or nothing if it worked.
    #[func]
    fn get_last_error(&self) -> GString {
        self.last_error.get()
    }
}

impl KarstInventory {
    fn stacks_of(&self, id: &GString) -> impl Iterator<Item = &Stack> {
        self.carried.stacks().iter().filter(move |stack| *id == stack.item.id.as_str())
    }
}
