//! Items, and those that a character carries.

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
    /// Only one item is in a slot. A consumable has none.
    pub slot: String,
    pub stats: BTreeMap<String, f64>,
    /// For the game: a description, or the path of an icon or a scene.
    pub data: BTreeMap<String, String>,
    /// It is not found until it has been unlocked.
    pub locked: bool,
}

impl Item {
    /// With its id for a name that it lacks, and a weapon with its kind for a slot.
    pub fn completed(mut self) -> Result<Self, SettingError> {
        let mistake = match (self.kind, self.slot.is_empty()) {
            _ if self.id.is_empty() => return Err(SettingError("an item needs an id".into())),
            _ if !self.stats.values().all(|value| value.is_finite()) => {
                "has a stat that is not a finite number"
            }
            (ItemKind::Accessory, true) => "is an accessory, and needs a slot",
            (ItemKind::Consumable, false) => "is a consumable, and cannot have a slot",
            (kind, has_no_slot) => {
                if has_no_slot && kind != ItemKind::Consumable {
                    self.slot = kind.name().into();
                }
                if self.name.is_empty() {
                    self.name.clone_from(&self.id);
                }
                return Ok(self);
            }
        };
        Err(SettingError(format!("\"{}\" {mistake}", self.id)))
    }
}

#[derive(Clone, Debug, Deserialize, Serialize, PartialEq)]
#[serde(deny_unknown_fields)]
pub struct Stack {
    pub item: Item,
    pub count: i64,
}

/// In the order in which they were taken.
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

    /// Consumables pile up. Anything else takes its slot, and what was there is returned.
    pub fn add(&mut self, Stack { item, count }: Stack) -> Result<Option<Stack>, SettingError> {
        let item = item.completed()?;
        let is_worn = !item.slot.is_empty();
        check_range(
            &format!(
                "the count of \"{}\"{}",
                item.id,
                if is_worn { ", which does not pile up," } else { "" }
            ),
            count,
            1..=if is_worn { 1 } else { MAX_COUNT },
        )?;
        match self
            .0
            .iter_mut()
            .find(|held| held.item.slot == item.slot && (is_worn || held.item.id == item.id))
        {
            Some(held) if is_worn => return Ok(Some(std::mem::replace(held, Stack { item, count }))),
            Some(held) => held.count = (held.count + count).min(MAX_COUNT),
            None => self.0.push(Stack { item, count }),
        }
        Ok(None)
    }

    /// All that is asked for, or nothing.
    pub fn take(&mut self, id: &str, count: i64) -> Option<Stack> {
        let index = self.0.iter().position(|held| held.item.id == id && (1..=held.count).contains(&count))?;
        self.0[index].count -= count;
        let item = self.0[index].item.clone();
        self.0.retain(|held| held.count > 0);
        Some(Stack { item, count })
    }

    /// The sum over all that is in a slot.
    pub fn stat(&self, name: &str) -> f64 {
        let worn = self.0.iter().filter(|held| !held.item.slot.is_empty());
        worn.filter_map(|held| held.item.stats.get(name)).fold(0.0, |sum, value| sum + value)
    }

    pub fn save(&self) -> Result<String, String> {
        write_ron(&Saved { version: 1, stacks: self.0.clone() }, 2, false)
            .map(|text| format!("Inventory{text}\n"))
    }

    pub fn load(text: &str) -> Result<Self, TextError> {
        let (Saved { stacks, .. }, mut all) =
            (RonText::new(text).of_kind("Inventory", 1)?.parse()?, Self::default());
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
