//! Items, and the inventory of a character.

use std::collections::BTreeMap;

use karst_base::{RonText, SettingError, TextError, check_range, write_ron};
use serde::{Deserialize, Serialize};

const MAX_COUNT: i64 = 1 << 52;

#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize, PartialEq, Eq)]
pub enum ItemKind {
    #[default]
    Consumable,
    Accessory,
    Melee,
    Ranged,
}

impl ItemKind {
    pub const ALL: [Self; 4] = [Self::Consumable, Self::Accessory, Self::Melee, Self::Ranged];

    pub fn name(self) -> &'static str {
        ["consumable", "accessory", "melee", "ranged"][self as usize]
    }
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, PartialEq)]
#[serde(default, deny_unknown_fields)]
pub struct Item {
    pub id: String,
    pub name: String,
    pub kind: ItemKind,
    /// A slot holds one item at a time. A consumable has no slot.
    pub slot: String,
    pub stats: BTreeMap<String, f64>,
    /// Free-form values for the game, such as a description or the path of an icon.
    pub data: BTreeMap<String, String>,
    /// A locked item does not drop until it has been unlocked.
    pub locked: bool,
}

impl Item {
    /// Checks the item and fills in its defaults: the name is the id, and a weapon's slot is its kind.
    pub fn validated(mut self) -> Result<Self, SettingError> {
        let error = |cause| Err(SettingError(format!("\"{}\" {cause}", self.id)));
        if self.id.is_empty() {
            return Err(SettingError("an item needs an id".into()));
        }
        if !self.stats.values().all(|value| value.is_finite()) {
            return error("has a stat that is not a finite number");
        }
        match (self.kind, self.slot.is_empty()) {
            (ItemKind::Accessory, true) => return error("is an accessory, and needs a slot"),
            (ItemKind::Consumable, false) => return error("is a consumable, and cannot have a slot"),
            (ItemKind::Melee | ItemKind::Ranged, true) => self.slot = self.kind.name().into(),
            _ => {}
        }
        if self.name.is_empty() {
            self.name.clone_from(&self.id);
        }
        Ok(self)
    }
}

#[derive(Clone, Debug, Deserialize, Serialize, PartialEq)]
#[serde(deny_unknown_fields)]
pub struct Stack {
    pub item: Item,
    pub count: i64,
}

/// The stacks are in the order in which they were added.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Inventory(Vec<Stack>);

#[derive(Deserialize, Serialize)]
#[serde(rename = "Inventory", deny_unknown_fields)]
struct Saved {
    version: u32,
    stacks: Vec<Stack>,
}

impl Inventory {
    pub fn stacks(&self) -> &[Stack] {
        &self.0
    }

    pub fn count_of(&self, id: &str) -> i64 {
        self.0.iter().filter(|held| held.item.id == id).map(|held| held.count).sum()
    }

    pub fn has_consumable(&self, id: &str) -> bool {
        self.0.iter().any(|held| held.item.id == id && held.item.kind == ItemKind::Consumable)
    }

    pub fn equipped(&self, slot: &str) -> Option<&Stack> {
        self.0.iter().find(|held| !slot.is_empty() && held.item.slot == slot)
    }

    /// A consumable joins its stack. Any other item takes its slot, and the item that it replaces is
    /// returned.
    pub fn add(&mut self, Stack { item, count }: Stack) -> Result<Option<Stack>, SettingError> {
        let item = item.validated()?;
        let is_equipment = !item.slot.is_empty();
        check_range(
            &format!(
                "the count of \"{}\"{}",
                item.id,
                if is_equipment { ", which does not pile up," } else { "" }
            ),
            count,
            1..=if is_equipment { 1 } else { MAX_COUNT },
        )?;
        match self
            .0
            .iter_mut()
            .find(|held| held.item.slot == item.slot && (is_equipment || held.item.id == item.id))
        {
            Some(held) if is_equipment => return Ok(Some(std::mem::replace(held, Stack { item, count }))),
            Some(held) => held.count = (held.count + count).min(MAX_COUNT),
            None => self.0.push(Stack { item, count }),
        }
        Ok(None)
    }

    /// Removes `count` of an item, or nothing if there are fewer.
    pub fn take(&mut self, id: &str, count: i64) -> Option<Stack> {
        let index = self.0.iter().position(|held| held.item.id == id && (1..=held.count).contains(&count))?;
        self.0[index].count -= count;
        let item = self.0[index].item.clone();
        self.0.retain(|held| held.count > 0);
        Some(Stack { item, count })
    }

    /// Sums one stat over the equipped items.
    pub fn stat(&self, name: &str) -> f64 {
        let worn = self.0.iter().filter(|held| !held.item.slot.is_empty());
        worn.filter_map(|held| held.item.stats.get(name)).fold(0.0, |sum, value| sum + value)
    }

    pub fn save(&self) -> Result<String, String> {
        write_ron(&Saved { version: 1, stacks: self.0.clone() }, 2, false)
            .map(|text| format!("Inventory{text}\n"))
    }

    pub fn load(text: &str) -> Result<Self, TextError> {
        let Saved { stacks, .. } = RonText::new(text).of_kind("Inventory", 1)?.parse()?;
        let mut all = Self::default();
        for stack in stacks {
            if let Some(Stack { item, .. }) =
                all.add(stack).map_err(|cause| TextError::at(text, text, cause.0))?
            {
                return Err(TextError::at(
                    text,
                    text,
                    format!("two items are in the slot \"{}\"", item.slot),
                ));
            }
        }
        Ok(all)
    }
}
