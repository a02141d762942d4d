//! Weighted loot tables, and their RON format.

use std::collections::BTreeMap;

use karst_base::{RonText, SettingError, Stream, TextError, Unparsed, check_range, derive_seed, mix};
use serde::Deserialize;

use super::inventory::{Item, ItemKind, Stack};
use super::unlocks::Unlocks;
use crate::named::{NamedMap, unknown_name};
use crate::progression::{MAX_LEVEL, check_level, scale_with_level};
use crate::random::{between_inclusive, choose_weighted};
use crate::template_text::check_weight;

/// One roll of a table makes at most this many draws, including those from nested tables.
const MAX_DRAWS: i64 = 10_000;
const MAX_NESTING: usize = 32;

#[derive(Deserialize)]
#[serde(rename = "LootTables", deny_unknown_fields)]
struct FileText<'a> {
    #[serde(rename = "version")]
    _version: u32,
    #[serde(borrow)]
    items: Vec<Unparsed<'a>>,
    tables: NamedMap<'a>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TableText<'a> {
    rolls: Option<Span>,
    #[serde(borrow)]
    entries: Vec<Unparsed<'a>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct EntryText {
    item: Option<String>,
    table: Option<String>,
    weight: Option<f32>,
    per_level: Option<f32>,
    min_level: Option<i64>,
    max_level: Option<i64>,
    count: Option<Span>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(untagged, expecting = "expected a whole number, or the least and the most as `(1, 3)`")]
enum Span {
    Exactly(i64),
    Between(i64, i64),
}

#[derive(Clone, Copy)]
enum EntryKind {
    Nothing,
    Item(usize),
    Table(usize),
}

struct Entry {
    kind: EntryKind,
    weight: f32,
    per_level: f32,
    levels: std::ops::RangeInclusive<i64>,
    count: (i64, i64),
}

struct Table {
    rolls: (i64, i64),
    entries: Vec<Entry>,
}

pub struct Tables {
    pub items: Vec<Item>,
    pub names: Vec<String>,
    tables: Vec<Table>,
    /// The table indices in dependency order: each table comes after those that it refers to.
    order: Vec<usize>,
}

#[derive(Clone, Copy)]
pub struct RollContext<'a> {
    pub level: i64,
    pub unlocks: &'a Unlocks,
}

fn check_span(name: &str, span: Option<Span>, limit: i64) -> Result<(i64, i64), SettingError> {
    let (min, max) = match span.unwrap_or(Span::Exactly(1)) {
        Span::Exactly(count) => return check_range(name, count, 0..=limit).map(|count| (count, count)),
        Span::Between(min, max) => (min, max),
    };
    check_range(&format!("the first number of {name}"), min, 0..=limit)?;
    Ok((min, check_range(&format!("the second number of {name}"), max, min..=limit)?))
}

impl Entry {
    fn from_text(
        text: EntryText,
        items: &[Item],
        item_indices: &BTreeMap<&str, usize>,
        table_indices: &BTreeMap<&str, usize>,
    ) -> Result<Self, SettingError> {
        let find = |kind, name: &str, known: &BTreeMap<&str, usize>| {
            known.get(name).copied().ok_or_else(|| SettingError(unknown_name(kind, name, known.keys())))
        };
        let kind = match (text.item, text.table) {
            (Some(_), Some(_)) => {
                return Err(SettingError("an entry has an item or a table, not both".into()));
            }
            (Some(id), _) => EntryKind::Item(find("item", &id, item_indices)?),
            (_, Some(name)) => EntryKind::Table(find("table", &name, table_indices)?),
            _ => EntryKind::Nothing,
        };
        let (name, max) = match kind {
            EntryKind::Item(item) if items[item].kind != ItemKind::Consumable => {
                ("count, for an item that does not pile up,", 1)
            }
            _ => ("count", 1_000_000_000),
        };
        let min_level = check_range("min_level", text.min_level.unwrap_or(0), 0..=MAX_LEVEL)?;
        Ok(Self {
            kind,
            weight: check_weight(text.weight)?,
            per_level: check_range("per_level", text.per_level.unwrap_or(0.0), -1e6..=1e6)?,
            levels: min_level
                ..=check_range("max_level", text.max_level.unwrap_or(MAX_LEVEL), min_level..=MAX_LEVEL)?,
            count: check_span(name, text.count, max)?,
        })
    }
}

impl Tables {
    pub const TITLE: &str = "LootTables";

    pub fn parse(text: &str) -> Result<Self, TextError> {
        let file = RonText::new(text).of_kind(Self::TITLE, 1)?;
        let FileText { items: item_parts, tables: NamedMap(parts), .. } = file.parse()?;
        let at = |part| move |SettingError(cause)| file.error_at(part, cause);
        let items =
            item_parts.iter().map(|&part| file.parse_part::<Item>(part)?.validated().map_err(at(part)));
        let items: Vec<_> = items.collect::<Result<_, _>>()?;
        let table_indices = parts.iter().map(|(name, _)| name.as_str()).zip(0..).collect();
        let mut item_indices = BTreeMap::new();
        for (index, item) in items.iter().enumerate() {
            if item_indices.insert(item.id.as_str(), index).is_some() {
                return Err(
                    file.error_at(item_parts[index], format!("two items have the id \"{}\"", item.id))
                );
            }
        }
        let table = |&(_, part): &(String, _)| {
            let TableText { rolls, entries } = file.parse_part(part)?;
            let entry = |part| {
                Entry::from_text(file.parse_part(part)?, &items, &item_indices, &table_indices)
                    .map_err(at(part))
            };
            let rolls = check_span("rolls", rolls, MAX_DRAWS).map_err(at(part))?;
            Ok(Table { rolls, entries: entries.into_iter().map(entry).collect::<Result<_, _>>()? })
        };
        let tables: Vec<_> = parts.iter().map(table).collect::<Result<_, TextError>>()?;
        let order = dependency_order(&tables).map_err(|(index, cause)| {
            file.error_at(parts[index].1, format!("the table \"{}\" {cause}", parts[index].0))
        })?;
        Ok(Self { items, names: parts.into_iter().map(|(name, _)| name).collect(), tables, order })
    }

    fn find(&self, name: &str, level: i64) -> Result<usize, SettingError> {
        check_level(level)?;
        let index = self.names.iter().position(|known| known == name);
        index.ok_or_else(|| SettingError(unknown_name("table", name, &self.names)))
    }

    /// Returns the weight of each entry of each table. The weight is 0 for a locked item, for an entry
    /// outside its levels, and for a nested table whose weights are all 0.
    fn weights(&self, RollContext { level, unlocks }: RollContext) -> Vec<Vec<f32>> {
        let mut all = vec![Vec::new(); self.tables.len()];
        for &index in &self.order {
            let weigh = |entry: &Entry| {
                let is_available = match entry.kind {
                    EntryKind::Nothing => true,
                    EntryKind::Item(item) => {
                        !self.items[item].locked || unlocks.0.contains(&self.items[item].id)
                    }
                    EntryKind::Table(table) => all[table].iter().any(|&weight| weight > 0.0),
                };
                let weight = scale_with_level(entry.weight, entry.per_level, level);
                if is_available && entry.levels.contains(&level) { weight.max(0.0) } else { 0.0 }
            };
            all[index] = self.tables[index].entries.iter().map(weigh).collect();
        }
        all
    }

    /// The same seed, level, table and `key` give the same loot, whatever was rolled before.
    pub fn roll(
        &self,
        name: &str,
        context: RollContext,
        seed: i64,
        key: &str,
    ) -> Result<Vec<Stack>, SettingError> {
        let mut pending = vec![self.find(name, context.level)?];
        let weights = self.weights(context);
        let seed = derive_seed(derive_seed(mix(seed as u64) ^ context.level as u64, name), key);
        let mut random = Stream::new(seed, "loot");
        let mut found = Vec::<Stack>::new();
        while let Some(index) = pending.pop() {
            let Table { rolls, entries } = &self.tables[index];
            for _ in 0..between_inclusive(&mut random, *rolls) {
                let Some(entry) =
                    choose_weighted(&mut random, entries.iter().zip(weights[index].iter().copied()))
                else {
                    break;
                };
                match (entry.kind, between_inclusive(&mut random, entry.count)) {
                    (EntryKind::Nothing, _) | (_, 0) => {}
                    (EntryKind::Table(table), count) => pending.extend((0..count).map(|_| table)),
                    (EntryKind::Item(item), count) => {
                        let item = &self.items[item];
                        match found.iter_mut().find(|pile| item.slot.is_empty() && pile.item.id == item.id) {
                            Some(pile) => pile.count += count,
                            None => found.push(Stack { item: item.clone(), count }),
                        }
                    }
                }
            }
        }
        Ok(found)
    }

    /// Returns the expected count of each item from one roll.
    pub fn expected_counts(&self, name: &str, context: RollContext) -> Result<Vec<f64>, SettingError> {
        let mut rolled = vec![0.0; self.tables.len()];
        let mut means = vec![0.0; self.items.len()];
        rolled[self.find(name, context.level)?] = 1.0;
        let weights = self.weights(context);
        let mean = |(min, max): (i64, i64)| (min + max) as f64 / 2.0;
        for &index in self.order.iter().rev() {
            let table = &self.tables[index];
            let total = f64::from(weights[index].iter().sum::<f32>());
            for (entry, &weight) in
                table.entries.iter().zip(&weights[index]).filter(|(_, weight)| **weight > 0.0)
            {
                let share = rolled[index] * mean(table.rolls) * f64::from(weight) / total * mean(entry.count);
                match entry.kind {
                    EntryKind::Nothing => {}
                    EntryKind::Item(item) => means[item] += share,
                    EntryKind::Table(table) => rolled[table] += share,
                }
            }
        }
        Ok(means)
    }
}

/// Sorts the tables so that each comes after those that it refers to. An error holds the index of the table
/// that causes it.
fn dependency_order(tables: &[Table]) -> Result<Vec<usize>, (usize, String)> {
    let mut order = Vec::new();
    let mut max_draws = vec![None::<i64>; tables.len()];
    for _ in 0..MAX_NESTING {
        let known = max_draws.clone();
        for (index, table) in tables.iter().enumerate().filter(|(index, _)| known[*index].is_none()) {
            let draws = |entry: &Entry| match entry.kind {
                EntryKind::Table(inner) => known[inner].map(|draws| 1 + draws.max(1) * entry.count.1),
                _ => Some(1),
            };
            let max = table.entries.iter().try_fold(0, |max, entry| Some(draws(entry)?.max(max)));
            max_draws[index] = max.map(|max| max * table.rolls.1);
            if max_draws[index] > Some(MAX_DRAWS) {
                return Err((index, format!("can come to more than {MAX_DRAWS} draws")));
            }
            order.extend(max.map(|_| index));
        }
    }
    match max_draws.iter().position(Option::is_none) {
        Some(index) => {
            Err((index, format!("leads into a circle of tables, or more than {MAX_NESTING} deep")))
        }
        None => Ok(order),
    }
}
