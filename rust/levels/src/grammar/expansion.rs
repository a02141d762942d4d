//! Expands a rule into text. An alternative is drawn only if it can end within the remaining depth.

use std::collections::{BTreeMap, BTreeSet};

use karst_base::{SettingError, Stream, TextError, derive_seed};

use super::phrase::{Part, Source, Tag};
use super::rules::{Alternative, Grammar};
use crate::named::unknown_name;
use crate::random::{between_inclusive, choose_weighted};

/// After this many tags, each rule ends as soon as it can.
const SOFT_TAG_LIMIT: usize = 2_000;
const MAX_TAGS: usize = 200_000;
const MAX_BYTES: usize = 16 << 20;

/// Values that the game supplies in place of rules. An alternative that needs a fact with no values is never
/// drawn.
pub type Facts = BTreeMap<String, Vec<String>>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    pub action: String,
    pub target: String,
    /// The variables as they were when this step was recorded.
    pub variables: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Expansion {
    pub text: String,
    pub steps: Vec<Step>,
    pub variables: BTreeMap<String, String>,
}

struct Expander<'a> {
    grammar: &'a Grammar,
    facts: &'a Facts,
    /// For each rule that can end, the smallest depth that it needs.
    min_depths: BTreeMap<&'a str, u32>,
    random: Stream,
    expansion: Expansion,
    tags: usize,
    bytes: usize,
}

impl Grammar {
    pub fn expand(&self, rule: &str, seed: i64, facts: &Facts) -> Result<Expansion, SettingError> {
        let random = Stream::new(derive_seed(seed as u64, rule), "grammar");
        let mut expander = Expander {
            grammar: self,
            facts,
            min_depths: BTreeMap::new(),
            random,
            expansion: Expansion::default(),
            tags: 0,
            bytes: 0,
        };
        if !self.rule_names().any(|name| name == rule) {
            return Err(SettingError(unknown_name("rule", rule, self.rule_names())));
        }
        let is_referenced = |fact: &String| {
            self.rules.values().flatten().flat_map(Alternative::names).any(|name| name == fact)
        };
        if let Some(fact) =
            facts.keys().find(|fact| !self.rule_names().any(|name| name == *fact) && !is_referenced(fact))
        {
            return Err(SettingError(format!(
                "no rule uses the fact \"{fact}\", and {}",
                unknown_name("rule", fact, self.rule_names())
            )));
        }
        expander.compute_min_depths(rule)?;
        let text = expander.expand_name(rule, self.max_depth)?;
        Ok(Expansion { text, ..expander.expansion })
    }
}

impl<'a> Expander<'a> {
    /// Fills `min_depths`, and checks every name that `start` can lead to, so that a misspelt name fails for
    /// every seed.
    fn compute_min_depths(&mut self, start: &'a str) -> Result<(), SettingError> {
        let Grammar { rules, chains, variables, max_depth, .. } = self.grammar;
        let mut used = BTreeSet::from([start]);
        let mut pending = vec![start];
        while let Some(rule) = pending.pop() {
            for alternative in
                rules.get(rule).filter(|_| !self.facts.contains_key(rule)).into_iter().flatten()
            {
                for name in alternative.names().filter(|name| used.insert(name)) {
                    if !(rules.contains_key(name)
                        || chains.contains_key(name)
                        || variables.contains(name)
                        || self.facts.contains_key(name))
                    {
                        let message = unknown_name("rule, variable or fact", name, self.grammar.rule_names());
                        return Err(SettingError(
                            TextError { message, ..alternative.location.clone() }.to_string(),
                        ));
                    }
                    pending.push(name);
                }
            }
        }
        for depth in 1..=*max_depth {
            let ends = |name: &&str| {
                rules.get(*name).into_iter().flatten().any(|alternative| self.fits(alternative, depth))
            };
            let ending: Vec<_> = used
                .iter()
                .copied()
                .filter(|name| !self.min_depths.contains_key(name))
                .filter(ends)
                .collect();
            if ending.is_empty() {
                break;
            }
            self.min_depths.extend(ending.into_iter().map(|name| (name, depth)));
        }
        let endless: Vec<_> = used.into_iter().filter(|name| self.min_depth(name).is_none()).collect();
        let empty: Vec<_> = endless.iter().copied().filter(|name| self.facts.contains_key(*name)).collect();
        match self.min_depth(start) {
            Some(_) => Ok(()),
            None if !empty.is_empty() => Err(SettingError(format!(
                "\"{start}\" cannot end with these facts empty: {}",
                empty.join(", ")
            ))),
            None => Err(SettingError(format!(
                "\"{start}\" cannot end within a max_depth of {max_depth}; these have no choice that ends: {}",
                endless.join(", ")
            ))),
        }
    }

    fn min_depth(&self, name: &str) -> Option<u32> {
        match self.facts.get(name) {
            Some(choices) => (!choices.is_empty()).then_some(0),
            None if self.grammar.rules.contains_key(name) => self.min_depths.get(name).copied(),
            None => Some(0),
        }
    }

    fn fits(&self, alternative: &Alternative, depth: u32) -> bool {
        alternative.names().all(|name| self.min_depth(name).is_some_and(|needed| needed < depth))
    }

    fn expand_name(&mut self, name: &str, depth: u32) -> Result<String, SettingError> {
        let grammar = self.grammar;
        if let Some(value) = self.expansion.variables.get(name) {
            return Ok(value.clone());
        } else if let Some(choices) = self.facts.get(name) {
            return Ok(choices[self.random.below(choices.len() as u64) as usize].clone());
        } else if let Some(chain) = grammar.chains.get(name) {
            return Ok(chain.text(&mut self.random));
        }
        let depth = if self.tags > SOFT_TAG_LIMIT { self.min_depth(name).unwrap_or(depth) } else { depth };
        let fitting =
            grammar.rules.get(name).into_iter().flatten().filter(|alternative| self.fits(alternative, depth));
        let fitting: Vec<_> = fitting.map(|alternative| (alternative, alternative.weight)).collect();
        let alternative = choose_weighted(&mut self.random, fitting.into_iter())
            .ok_or_else(|| SettingError(format!("the variable \"{name}\" is used before it is set")))?;
        let mut text = String::new();
        for part in &alternative.parts {
            let before = text.len();
            match part {
                Part::Text(plain) => text += plain,
                Part::Tag(tag) => text += &self.expand_tag(tag, depth - 1)?,
            }
            self.bytes += text.len() - before;
            if self.tags > MAX_TAGS || self.bytes > MAX_BYTES {
                return Err(SettingError(format!(
                    "\"{name}\" makes too much text, of more than {MAX_TAGS} tags or {MAX_BYTES} bytes; lower max_depth"
                )));
            }
        }
        Ok(text)
    }

    fn expand_tag(&mut self, tag: &Tag, depth: u32) -> Result<String, SettingError> {
        self.tags += 1;
        let value = match &tag.source {
            Source::Number(min, max) => between_inclusive(&mut self.random, (*min, *max)).to_string(),
            // `{hero = hero}` draws a new value instead of reading the variable.
            Source::Name(name) if tag.variable.as_ref() == Some(name) => {
                self.expansion.variables.remove(name);
                self.expand_name(name, depth)?
            }
            Source::Name(name) => self.expand_name(name, depth)?,
        };
        let Expansion { steps, variables, .. } = &mut self.expansion;
        if let Some(variable) = &tag.variable {
            variables.insert(variable.clone(), value.clone());
        }
        self.bytes += value.len();
        if let Some(action) = tag.action.clone() {
            self.bytes += variables.iter().map(|(name, value)| name.len() + value.len() + 64).sum::<usize>();
            steps.push(Step { action, target: value.clone(), variables: variables.clone() });
        }
        Ok(tag.filters.iter().fold(value, |text, filter| filter.apply(text)))
    }
}
