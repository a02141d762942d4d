//! Markov chains over the letters or the words of a designer's examples.
//!
//! Nothing is drawn and thrown away. Each step is weighed by the chance that it can still end within the lengths, and
//! as something new, so a draw never fails and settings that allow nothing are known at once.

use std::collections::BTreeMap;

use karst_base::{SettingError, Stream, check_range};
use serde::Deserialize;

use crate::dice::weighted;

const MAX_UNITS: usize = 500_000;
const MAX_TABLE: usize = 1 << 23;
/// It pads the start, and follows the end.
const EDGE: u32 = 0;

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
pub enum Unit {
    #[default]
    Letters,
    Words,
}

#[derive(Clone, Debug, Deserialize, PartialEq)]
#[serde(default, deny_unknown_fields)]
pub struct ChainSettings {
    pub examples: Vec<String>,
    pub unit: Unit,
    /// How many units the next one depends on.
    pub order: i64,
    pub min_length: i64,
    pub max_length: i64,
    pub allows_copies: bool,
}

impl Default for ChainSettings {
    fn default() -> Self {
        Self {
            examples: Vec::new(),
            unit: Unit::Letters,
            order: 2,
            min_length: 4,
            max_length: 10,
            allows_copies: false,
        }
    }
}

#[derive(Clone, Copy)]
struct Link {
    unit: u32,
    state: usize,
    share: f64,
}

/// The start of some examples.
#[derive(Default)]
struct Prefix {
    state: usize,
    length: usize,
    /// By the next unit. One that leads by `EDGE` is a whole example.
    longer: BTreeMap<u32, usize>,
    chance: f64,
}

pub struct Chain {
    pub unit: Unit,
    texts: Vec<String>,
    /// From each state, which stands for the last `order` units.
    links: Vec<Vec<Link>>,
    min_length: usize,
    /// By length so far and state, the chance of ending within the lengths.
    chances: Vec<Vec<f64>>,
    /// Empty if copies are allowed.
    prefixes: Vec<Prefix>,
}

/// A letter keeps the accents that follow it.
fn split(example: &str, unit: Unit) -> Vec<&str> {
    if unit == Unit::Words {
        return example.split_whitespace().collect();
    }
    let is_mark = |letter| matches!(letter, '\u{300}'..='\u{36f}' | '\u{3099}' | '\u{309a}' | '\u{fe0f}');
    let starts = example.char_indices().filter(|&(at, letter)| at == 0 || !is_mark(letter)).map(|(at, _)| at);
    starts.clone().zip(starts.skip(1).chain([example.len()])).map(|(from, to)| &example[from..to]).collect()
}

fn number_of<K: Ord>(known: &mut BTreeMap<K, usize>, key: K) -> usize {
    let next = known.len();
    *known.entry(key).or_insert(next)
}

impl Chain {
    pub fn new(settings: &ChainSettings) -> Result<Self, SettingError> {
        let order = check_range("order", settings.order, 1..=8)? as usize;
        let min_length = check_range("min_length", settings.min_length, 1..=200)? as usize;
        let max_length = check_range("max_length", settings.max_length, settings.min_length..=200)? as usize;
        let examples = settings.examples.iter().map(|example| split(example.trim(), settings.unit));
        let examples: Vec<_> = examples.filter(|units| !units.is_empty()).collect();
        check_range("the number of examples", examples.len(), 1..=MAX_UNITS)?;
        check_range("the length of all examples", examples.iter().map(Vec::len).sum(), 1..=MAX_UNITS)?;

        let (mut units, mut states) = (BTreeMap::from([("", 0)]), BTreeMap::from([([EDGE; 8], 0)]));
        let (mut counts, mut prefixes) = (BTreeMap::new(), vec![Prefix::default()]);
        for example in examples {
            let (mut recent, mut state, mut prefix) = ([EDGE; 8], 0, 0);
            for text in example.into_iter().chain([""]) {
                let unit = number_of(&mut units, text) as u32;
                recent[..order].rotate_left(1);
                recent[order - 1] = unit;
                let (next, fresh, length) =
                    (number_of(&mut states, recent), prefixes.len(), prefixes[prefix].length + 1);
                *counts.entry((state, unit, next)).or_insert(0.0) += 1.0;
                (state, prefix) = (next, *prefixes[prefix].longer.entry(unit).or_insert(fresh));
                prefixes.extend((prefix == fresh).then(|| Prefix { state, length, ..Prefix::default() }));
            }
        }
        check_range("max_length times the number of states", max_length * states.len(), 0..=MAX_TABLE)?;
        let (mut links, mut texts) = (vec![Vec::new(); states.len()], vec![String::new(); units.len()]);
        units.into_iter().for_each(|(text, unit)| texts[unit] = text.into());
        counts
            .into_iter()
            .for_each(|((from, unit, state), share)| links[from].push(Link { unit, state, share }));
        for all in &mut links {
            let total: f64 = all.iter().map(|link| link.share).sum();
            all.iter_mut().for_each(|link| link.share /= total);
        }
        prefixes.retain(|_| !settings.allows_copies);
        let chances = vec![Vec::new(); max_length + 1];
        let mut chain = Self { unit: settings.unit, texts, links, min_length, chances, prefixes };
        chain.weigh().map(|()| chain)
    }

    fn weigh(&mut self) -> Result<(), SettingError> {
        let max_length = self.chances.len() - 1;
        for length in (0..=max_length).rev() {
            let chance = |state| self.options(state, length, None).map(|option| option.1).sum();
            self.chances[length] = (0..self.links.len()).map(chance).collect();
        }
        for index in (0..self.prefixes.len()).rev() {
            let Prefix { state, length, .. } = self.prefixes[index];
            self.prefixes[index].chance =
                self.options(state, length, Some(index)).map(|option| option.1).sum();
        }
        let cause = match self.prefixes.first() {
            _ if self.chances[0][0] == 0.0 => {
                "nothing; give each example a line of its own, or widen min_length and max_length"
            }
            Some(start) if start.chance == 0.0 => {
                "only copies of the examples; lower order, add examples or set allows_copies"
            }
            _ => return Ok(()),
        };
        Err(SettingError(format!(
            "at a length from {} to {max_length}, the chain makes {cause}",
            self.min_length
        )))
    }

    /// Each link with the prefix that it leads to, and its chance of being taken and of ending well.
    fn options(
        &self,
        state: usize,
        length: usize,
        prefix: Option<usize>,
    ) -> impl Iterator<Item = ((Link, Option<usize>), f64)> + Clone {
        self.links[state].iter().map(move |&link| {
            let longer = prefix.and_then(|prefix| self.prefixes[prefix].longer.get(&link.unit).copied());
            let chance = match (link.unit, longer) {
                (EDGE, None) => f64::from((self.min_length..self.chances.len()).contains(&length)),
                (EDGE, Some(_)) => 0.0,
                (_, Some(longer)) => self.prefixes[longer].chance,
                (_, None) => self.chances.get(length + 1).map_or(0.0, |chances| chances[link.state]),
            };
            ((link, longer), link.share * chance)
        })
    }

    pub fn units(&self, random: &mut Stream) -> Vec<&str> {
        let (mut made, mut state, mut prefix) = (Vec::new(), 0, self.prefixes.first().map(|_| 0));
        loop {
            let options = self.options(state, made.len(), prefix);
            let total: f64 = options.clone().map(|option| option.1).sum();
            match weighted(random, options.map(|(option, chance)| (option, (chance / total) as f32))) {
                Some((link, longer)) if link.unit != EDGE => {
                    made.push(self.texts[link.unit as usize].as_str());
                    (state, prefix) = (link.state, longer);
                }
                _ => return made,
            }
        }
    }

    pub fn text(&self, random: &mut Stream) -> String {
        self.units(random).join(if self.unit == Unit::Words { " " } else { "" })
    }
}
