//! Converts between stacks of items and the dictionaries that scripts use.

use std::collections::BTreeMap;

use godot::builtin::AnyDictionary;
use godot::prelude::*;
use karst_base::SettingError;
use karst_levels::loot::{Item, ItemKind, Stack};
use karst_scene::convert::dictionary;

use crate::reporting::map_to_variant;

pub fn stack_to_dictionary(Stack { item, count }: &Stack) -> VarDictionary {
    dictionary([
        ("id", item.id.to_variant()),
        ("name", item.name.to_variant()),
        ("kind", item.kind.name().to_variant()),
        ("slot", item.slot.to_variant()),
        ("stats", map_to_variant(&item.stats)),
        ("data", map_to_variant(&item.data)),
        ("count", count.to_variant()),
    ])
}

fn read_text(value: &Variant) -> Option<String> {
    value.try_to_relaxed::<GString>().ok().map(String::from)
}

fn read_map<T>(value: &Variant, read_value: impl Fn(&Variant) -> Option<T>) -> Option<BTreeMap<String, T>> {
    let entries = value.try_to::<AnyDictionary>().ok()?;
    entries
        .iter_shared()
        .map(|(name, value)| Some((name.stringify().to_string(), read_value(&value)?)))
        .collect()
}

pub fn stack_from_dictionary(entries: &AnyDictionary) -> Result<Stack, SettingError> {
    let mut item = Item::default();
    let mut count = 1;
    for (key, value) in entries.iter_shared() {
        let must_be =
            |wanted: &str| SettingError(format!("an item's {key} is {value}, but must be {wanted}"));
        let text = || read_text(&value).ok_or_else(|| must_be("text"));
        match key.stringify().to_string().as_str() {
            "id" => item.id = text()?,
            "name" => item.name = text()?,
            "slot" => item.slot = text()?,
            "kind" => {
                let name = read_text(&value).unwrap_or_default();
                let kind = ItemKind::ALL.into_iter().find(|kind| name.eq_ignore_ascii_case(kind.name()));
                let names = ItemKind::ALL.map(ItemKind::name).join(", ");
                item.kind = kind.ok_or_else(|| must_be(&format!("one of {names}")))?;
            }
            "count" => count = value.try_to_relaxed().map_err(|_| must_be("a number"))?,
            "stats" => {
                let stats = read_map(&value, |stat| stat.try_to_relaxed().ok());
                item.stats = stats.ok_or_else(|| must_be("a dictionary of numbers"))?;
            }
            "data" => {
                item.data = read_map(&value, read_text).ok_or_else(|| must_be("a dictionary of texts"))?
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
