//! Weighted tables of loot, as RON.

use std::collections::BTreeMap;

use karst_base::{RonText, SettingError, Stream, TextError, Unparsed, check_range, derive_seed, mix};
use serde::Deserialize;

use super::{Item, ItemKind, Stack, Unlocks};
use crate::dice::{from_to, weighted};
use crate::named::{Named, unknown_name};

/// That one roll of a table can come to, with the tables that it names.
const MAX_DRAWS: i64 = 10_000;
const MAX_LEVEL: i64 = 1_000_000;
const MAX_NESTING: usize = 32;

#[derive(Deserialize)]
#[serde(rename = "LootTables", deny_unknown_fields)]
struct FileText<'a> {
    #[serde(rename = "version")]
    _version: u32,
    #[serde(borrow)]
    items: Vec<Unparsed<'a>>,
    tables: Named<'a>,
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
    Just(i64),
    Between(i64, i64),
}

#[derive(Clone, Copy)]
enum Outcome {
    Nothing,
    Item(usize),
    Table(usize),
}

struct Entry {
    outcome: Outcome,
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
    /// Each table comes after those that it names.
    order: Vec<usize>,
}

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub level: i64,
    pub unlocks: &'a Unlocks,
}

fn check_span(name: &str, span: Option<Span>, limit: i64) -> Result<(i64, i64), SettingError> {
    let (least, most) = match span.unwrap_or(Span::Just(1)) {
        Span::Just(count) => return check_range(name, count, 0..=limit).map(|count| (count, count)),
        Span::Between(least, most) => (least, most),
    };
    check_range(&format!("the first number of {name}"), least, 0..=limit)?;
    Ok((least, check_range(&format!("the second number of {name}"), most, least..=limit)?))
}

impl Entry {
    fn of(
        text: EntryText,
        items: &[Item],
        [ids, names]: &[BTreeMap<&str, usize>; 2],
    ) -> Result<Self, SettingError> {
        let find = |kind, name: &str, known: &BTreeMap<&str, usize>| {
            known.get(name).copied().ok_or_else(|| SettingError(unknown_name(kind, name, known.keys())))
        };
        let outcome = match (text.item, text.table) {
            (Some(_), Some(_)) => {
                return Err(SettingError("an entry has an item or a table, not both".into()));
            }
            (Some(id), _) => Outcome::Item(find("item", &id, ids)?),
            (_, Some(name)) => Outcome::Table(find("table", &name, names)?),
            _ => Outcome::Nothing,
        };
        let (name, most) = match outcome {
            Outcome::Item(item) if items[item].kind != ItemKind::Consumable => {
                ("count, for an item that does not pile up,", 1)
            }
            _ => ("count", 1_000_000_000),
        };
        let least_level = check_range("min_level", text.min_level.unwrap_or(0), 0..=MAX_LEVEL)?;
        Ok(Self {
            outcome,
            weight: check_range("weight", text.weight.unwrap_or(1.0), 0.0..=1e6)?,
            per_level: check_range("per_level", text.per_level.unwrap_or(0.0), -1e6..=1e6)?,
            levels: least_level
                ..=check_range("max_level", text.max_level.unwrap_or(MAX_LEVEL), least_level..=MAX_LEVEL)?,
            count: check_span(name, text.count, most)?,
        })
    }
}

impl Tables {
    pub const TITLE: &str = "LootTables";

    pub fn parse(text: &str) -> Result<Self, TextError> {
        let file = RonText::new(text).of_kind(Self::TITLE, 1)?;
        let FileText { items: item_parts, tables: Named(parts), .. } = file.parse()?;
        let at = |part| move |SettingError(cause)| file.error_at(part, cause);
        let items =
            item_parts.iter().map(|&part| file.parse_part::<Item>(part)?.completed().map_err(at(part)));
        let items: Vec<_> = items.collect::<Result<_, _>>()?;
        let mut known = [BTreeMap::new(), parts.iter().map(|(name, _)| name.as_str()).zip(0..).collect()];
        for (index, item) in items.iter().enumerate() {
            if known[0].insert(item.id.as_str(), index).is_some() {
                return Err(
                    file.error_at(item_parts[index], format!("two items have the id \"{}\"", item.id))
                );
            }
        }
        let table = |&(_, part): &(String, _)| {
            let TableText { rolls, entries } = file.parse_part(part)?;
            let entry = |part| Entry::of(file.parse_part(part)?, &items, &known).map_err(at(part));
            let rolls = check_span("rolls", rolls, MAX_DRAWS).map_err(at(part))?;
            Ok(Table { rolls, entries: entries.into_iter().map(entry).collect::<Result<_, _>>()? })
        };
        let tables: Vec<_> = parts.iter().map(table).collect::<Result<_, TextError>>()?;
        let order = order_of(&tables).map_err(|(index, cause)| {
            file.error_at(parts[index].1, format!("the table \"{}\" {cause}", parts[index].0))
        })?;
        Ok(Self { items, names: parts.into_iter().map(|(name, _)| name).collect(), tables, order })
    }

    fn find(&self, name: &str, level: i64) -> Result<usize, SettingError> {
        check_range("level", level, 0..=MAX_LEVEL)?;
        let index = self.names.iter().position(|known| known == name);
        index.ok_or_else(|| SettingError(unknown_name("table", name, &self.names)))
    }

    /// For each entry of each table. What is locked or out of its level weighs nothing, and so does a table of only such.
    fn weights(&self, Context { level, unlocks }: Context) -> Vec<Vec<f32>> {
        let mut all = vec![Vec::new(); self.tables.len()];
        for &index in &self.order {
            let weigh = |entry: &Entry| {
                let is_there = match entry.outcome {
                    Outcome::Nothing => true,
                    Outcome::Item(item) => {
                        !self.items[item].locked || unlocks.0.contains(&self.items[item].id)
                    }
                    Outcome::Table(table) => all[table].iter().any(|&weight| weight > 0.0),
                };
                let weight = entry.weight + entry.per_level * (level - 1).max(0) as f32;
                if is_there && entry.levels.contains(&level) { weight.max(0.0) } else { 0.0 }
            };
            all[index] = self.tables[index].entries.iter().map(weigh).collect();
        }
        all
    }

    /// The same seed, level, table and `key` give the same loot, whatever was rolled before.
    pub fn roll(
        &self,
        name: &str,
        context: Context,
        seed: i64,
        key: &str,
    ) -> Result<Vec<Stack>, SettingError> {
        let (mut waiting, weights) = (vec![self.find(name, context.level)?], self.weights(context));
        let seed = derive_seed(derive_seed(mix(seed as u64) ^ context.level as u64, name), key);
        let (mut random, mut found) = (Stream::new(seed, "loot"), Vec::<Stack>::new());
        while let Some(index) = waiting.pop() {
            let Table { rolls, entries } = &self.tables[index];
            for _ in 0..from_to(&mut random, *rolls) {
                let Some(entry) = weighted(&mut random, entries.iter().zip(weights[index].iter().copied()))
                else {
                    break;
                };
                match (entry.outcome, from_to(&mut random, entry.count)) {
                    (Outcome::Nothing, _) | (_, 0) => {}
                    (Outcome::Table(table), count) => waiting.extend((0..count).map(|_| table)),
                    (Outcome::Item(item), count) => {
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

    /// How many of each item a roll gives on average.
    pub fn means(&self, name: &str, context: Context) -> Result<Vec<f64>, SettingError> {
        let (mut rolled, mut means) = (vec![0.0; self.tables.len()], vec![0.0; self.items.len()]);
        rolled[self.find(name, context.level)?] = 1.0;
        let (weights, mean) =
            (self.weights(context), |(least, most): (i64, i64)| (least + most) as f64 / 2.0);
        for &index in self.order.iter().rev() {
            let (table, total) = (&self.tables[index], f64::from(weights[index].iter().sum::<f32>()));
            for (entry, &weight) in
                table.entries.iter().zip(&weights[index]).filter(|(_, weight)| **weight > 0.0)
            {
                let share = rolled[index] * mean(table.rolls) * f64::from(weight) / total * mean(entry.count);
                match entry.outcome {
                    Outcome::Nothing => {}
                    Outcome::Item(item) => means[item] += share,
                    Outcome::Table(table) => rolled[table] += share,
                }
            }
        }
        Ok(means)
    }
}

/// An error has the table that is at fault.
fn order_of(tables: &[Table]) -> Result<Vec<usize>, (usize, String)> {
    let (mut order, mut most_draws) = (Vec::new(), vec![None::<i64>; tables.len()]);
    for _ in 0..MAX_NESTING {
        let known = most_draws.clone();
        for (index, table) in tables.iter().enumerate().filter(|(index, _)| known[*index].is_none()) {
            let draws = |entry: &Entry| match entry.outcome {
                Outcome::Table(inner) => known[inner].map(|draws| 1 + draws.max(1) * entry.count.1),
                _ => Some(1),
            };
            let most = table.entries.iter().try_fold(0, |most, entry| Some(draws(entry)?.max(most)));
            most_draws[index] = most.map(|most| most * table.rolls.1);
            if most_draws[index] > Some(MAX_DRAWS) {
                return Err((index, format!("can come to more than {MAX_DRAWS} draws")));
            }
            order.extend(most.map(|_| index));
        }
    }
    match most_draws.iter().position(Option::is_none) {
        Some(index) => {
            Err((index, format!("leads into a circle of tables, or more than {MAX_NESTING} deep")))
        }
        None => Ok(order),
    }
}
