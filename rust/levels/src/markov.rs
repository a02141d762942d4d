//! Markov chains over the letters or the words of a designer's examples.
//!
//! There is no rejection sampling. Each step is weighted by the probability that the result can still end
//! within the allowed lengths without copying an example. A draw therefore never fails, and settings that
//! allow no result are detected when the chain is built.

use std::collections::BTreeMap;

use karst_base::{SettingError, Stream, check_range};
use serde::Deserialize;

use crate::random::choose_weighted;

const MAX_UNITS: usize = 500_000;
const MAX_TABLE: usize = 1 << 23;
/// This unit pads the start of each example and follows its end.
const BOUNDARY: u32 = 0;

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
    /// The number of preceding units that the next one depends on.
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
struct Transition {
    unit: u32,
    state: usize,
    probability: f64,
}

/// A node in the trie of the examples.
#[derive(Default)]
struct Prefix {
    state: usize,
    length: usize,
    /// The child nodes, by their next unit. A child under `BOUNDARY` marks a complete example.
    children: BTreeMap<u32, usize>,
    /// The probability of a valid ending from here.
    end_probability: f64,
}

pub struct Chain {
    pub unit: Unit,
    texts: Vec<String>,
    /// The transitions out of each state. A state stands for the last `order` units.
    transitions: Vec<Vec<Transition>>,
    min_length: usize,
    /// The probability of ending within the allowed lengths, indexed by the length so far and then by state.
    end_probabilities: Vec<Vec<f64>>,
    /// The trie is empty if copies are allowed.
    prefixes: Vec<Prefix>,
}

/// Splits an example into units. A letter keeps the combining marks that follow it.
fn split(example: &str, unit: Unit) -> Vec<&str> {
    if unit == Unit::Words {
        return example.split_whitespace().collect();
    }
    let is_mark = |letter| matches!(letter, '\u{300}'..='\u{36f}' | '\u{3099}' | '\u{309a}' | '\u{fe0f}');
    let starts = example.char_indices().filter(|&(at, letter)| at == 0 || !is_mark(letter)).map(|(at, _)| at);
    starts.clone().zip(starts.skip(1).chain([example.len()])).map(|(from, to)| &example[from..to]).collect()
}

/// Returns a key's index, and gives a new key the next one.
fn intern<K: Ord>(known: &mut BTreeMap<K, usize>, key: K) -> usize {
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

        let mut units = BTreeMap::from([("", 0)]);
        let mut states = BTreeMap::from([([BOUNDARY; 8], 0)]);
        let mut counts = BTreeMap::new();
        let mut prefixes = vec![Prefix::default()];
        for example in examples {
            let mut recent = [BOUNDARY; 8];
            let mut state = 0;
            let mut prefix = 0;
            for text in example.into_iter().chain([""]) {
                let unit = intern(&mut units, text) as u32;
                recent[..order].rotate_left(1);
                recent[order - 1] = unit;
                let next = intern(&mut states, recent);
                let new_prefix = prefixes.len();
                let length = prefixes[prefix].length + 1;
                *counts.entry((state, unit, next)).or_insert(0.0) += 1.0;
                state = next;
                prefix = *prefixes[prefix].children.entry(unit).or_insert(new_prefix);
                if prefix == new_prefix {
                    prefixes.push(Prefix { state, length, ..Prefix::default() });
                }
            }
        }
        check_range("max_length times the number of states", max_length * states.len(), 0..=MAX_TABLE)?;
        let mut transitions = vec![Vec::new(); states.len()];
        let mut texts = vec![String::new(); units.len()];
        for (text, unit) in units {
            texts[unit] = text.into();
        }
        for ((from, unit, state), probability) in counts {
            transitions[from].push(Transition { unit, state, probability });
        }
        for outgoing in &mut transitions {
            let total: f64 = outgoing.iter().map(|transition| transition.probability).sum();
            for transition in outgoing {
                transition.probability /= total;
            }
        }
        if settings.allows_copies {
            prefixes.clear();
        }
        let end_probabilities = vec![Vec::new(); max_length + 1];
        let mut chain =
            Self { unit: settings.unit, texts, transitions, min_length, end_probabilities, prefixes };
        chain.compute_end_probabilities()?;
        Ok(chain)
    }

    fn compute_end_probabilities(&mut self) -> Result<(), SettingError> {
        let max_length = self.end_probabilities.len() - 1;
        for length in (0..=max_length).rev() {
            let chance = |state| self.options(state, length, None).map(|option| option.1).sum();
            self.end_probabilities[length] = (0..self.transitions.len()).map(chance).collect();
        }
        for index in (0..self.prefixes.len()).rev() {
            let Prefix { state, length, .. } = self.prefixes[index];
            self.prefixes[index].end_probability =
                self.options(state, length, Some(index)).map(|option| option.1).sum();
        }
        let cause = match self.prefixes.first() {
            _ if self.end_probabilities[0][0] == 0.0 => {
                "nothing; give each example a line of its own, or widen min_length and max_length"
            }
            Some(start) if start.end_probability == 0.0 => {
                "only copies of the examples; lower order, add examples or set allows_copies"
            }
            _ => return Ok(()),
        };
        Err(SettingError(format!(
            "at a length from {} to {max_length}, the chain makes {cause}",
            self.min_length
        )))
    }

    /// Returns each transition, the prefix that it leads to, and the probability that it is taken and leads
    /// to a valid ending.
    fn options(
        &self,
        state: usize,
        length: usize,
        prefix: Option<usize>,
    ) -> impl Iterator<Item = ((Transition, Option<usize>), f64)> + Clone {
        self.transitions[state].iter().map(move |&transition| {
            let child =
                prefix.and_then(|prefix| self.prefixes[prefix].children.get(&transition.unit).copied());
            let chance = match (transition.unit, child) {
                (BOUNDARY, None) => {
                    f64::from((self.min_length..self.end_probabilities.len()).contains(&length))
                }
                (BOUNDARY, Some(_)) => 0.0,
                (_, Some(child)) => self.prefixes[child].end_probability,
                (_, None) => {
                    self.end_probabilities.get(length + 1).map_or(0.0, |by_state| by_state[transition.state])
                }
            };
            ((transition, child), transition.probability * chance)
        })
    }

    pub fn units(&self, random: &mut Stream) -> Vec<&str> {
        let mut units = Vec::new();
        let mut state = 0;
        let mut prefix = self.prefixes.first().map(|_| 0);
        loop {
            let options = self.options(state, units.len(), prefix);
            let total: f64 = options.clone().map(|option| option.1).sum();
            match choose_weighted(random, options.map(|(option, chance)| (option, (chance / total) as f32))) {
                Some((transition, child)) if transition.unit != BOUNDARY => {
                    units.push(self.texts[transition.unit as usize].as_str());
                    state = transition.state;
                    prefix = child;
                }
                _ => return units,
            }
        }
    }

    pub fn text(&self, random: &mut Stream) -> String {
        self.units(random).join(if self.unit == Unit::Words { " " } else { "" })
    }
}
