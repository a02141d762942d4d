//! Expanding a rule. An alternative is drawn only if it can end within the depth that is left.

use std::collections::{BTreeMap, BTreeSet};

use karst_base::{SettingError, Stream, TextError, derive_seed};

use super::phrase::{Part, Source, Tag};
use super::{Alternative, Grammar};
use crate::dice::{from_to, weighted};
use crate::named::unknown_name;

/// After this many tags, each rule ends as soon as it can.
const LONG: usize = 2_000;
const MAX_TAGS: usize = 200_000;
const MAX_BYTES: usize = 16 << 20;

/// What the game says there is, in place of rules. Alternatives that need a name with no choices are not drawn.
pub type Facts = BTreeMap<String, Vec<String>>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    pub action: String,
    pub target: String,
    /// As they were then.
    pub variables: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tale {
    pub text: String,
    pub steps: Vec<Step>,
    pub variables: BTreeMap<String, String>,
}

struct Teller<'a> {
    grammar: &'a Grammar,
    facts: &'a Facts,
    /// For each rule that can end, the least depth that it needs.
    depths: BTreeMap<&'a str, u32>,
    random: Stream,
    tale: Tale,
    tags: usize,
    bytes: usize,
}

impl Grammar {
    pub fn tell(&self, rule: &str, seed: i64, facts: &Facts) -> Result<Tale, SettingError> {
        let random = Stream::new(derive_seed(seed as u64, rule), "grammar");
        let mut teller = Teller {
            grammar: self,
            facts,
            depths: BTreeMap::new(),
            random,
            tale: Tale::default(),
            tags: 0,
            bytes: 0,
        };
        if !self.rule_names().any(|name| name == rule) {
            return Err(SettingError(unknown_name("rule", rule, self.rule_names())));
        }
        let is_named = |fact: &String| {
            self.rules.values().flatten().flat_map(Alternative::names).any(|name| name == fact)
        };
        if let Some(fact) =
            facts.keys().find(|fact| !self.rule_names().any(|name| name == *fact) && !is_named(fact))
        {
            return Err(SettingError(format!(
                "no rule uses the fact \"{fact}\", and {}",
                unknown_name("rule", fact, self.rule_names())
            )));
        }
        teller.measure(rule)?;
        let text = teller.expand(rule, self.max_depth)?;
        Ok(Tale { text, ..teller.tale })
    }
}

impl<'a> Teller<'a> {
    /// Checks all that `start` can lead to, so that a misspelt name fails for every seed.
    fn measure(&mut self, start: &'a str) -> Result<(), SettingError> {
        let Grammar { rules, chains, variables, max_depth, .. } = self.grammar;
        let (mut used, mut waiting) = (BTreeSet::from([start]), vec![start]);
        while let Some(rule) = waiting.pop() {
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
                            TextError { message, ..alternative.place.clone() }.to_string(),
                        ));
                    }
                    waiting.push(name);
                }
            }
        }
        for depth in 1..=*max_depth {
            let ends = |name: &&str| {
                rules.get(*name).into_iter().flatten().any(|alternative| self.fits(alternative, depth))
            };
            let ending: Vec<_> =
                used.iter().copied().filter(|name| !self.depths.contains_key(name)).filter(ends).collect();
            if ending.is_empty() {
                break;
            }
            self.depths.extend(ending.into_iter().map(|name| (name, depth)));
        }
        let lacking: Vec<_> = used.into_iter().filter(|name| self.depth_of(name).is_none()).collect();
        let empty: Vec<_> = lacking.iter().copied().filter(|name| self.facts.contains_key(*name)).collect();
        match self.depth_of(start) {
            Some(_) => Ok(()),
            None if !empty.is_empty() => Err(SettingError(format!(
                "\"{start}\" cannot end with these facts empty: {}",
                empty.join(", ")
            ))),
            None => Err(SettingError(format!(
                "\"{start}\" cannot end within a max_depth of {max_depth}; these have no choice that ends: {}",
                lacking.join(", ")
            ))),
        }
    }

    fn depth_of(&self, name: &str) -> Option<u32> {
        match self.facts.get(name) {
            Some(choices) => (!choices.is_empty()).then_some(0),
            None if self.grammar.rules.contains_key(name) => self.depths.get(name).copied(),
            None => Some(0),
        }
    }

    fn fits(&self, alternative: &Alternative, depth: u32) -> bool {
        alternative.names().all(|name| self.depth_of(name).is_some_and(|needed| needed < depth))
    }

    fn expand(&mut self, name: &str, depth: u32) -> Result<String, SettingError> {
        let grammar = self.grammar;
        if let Some(value) = self.tale.variables.get(name) {
            return Ok(value.clone());
        } else if let Some(choices) = self.facts.get(name) {
            return Ok(choices[self.random.below(choices.len() as u64) as usize].clone());
        } else if let Some(chain) = grammar.chains.get(name) {
            return Ok(chain.text(&mut self.random));
        }
        let depth = if self.tags > LONG { self.depth_of(name).unwrap_or(depth) } else { depth };
        let fitting =
            grammar.rules.get(name).into_iter().flatten().filter(|alternative| self.fits(alternative, depth));
        let fitting: Vec<_> = fitting.map(|alternative| (alternative, alternative.weight)).collect();
        let alternative = weighted(&mut self.random, fitting.into_iter())
            .ok_or_else(|| SettingError(format!("the variable \"{name}\" is used before it is set")))?;
        let mut text = String::new();
        for part in &alternative.parts {
            let before = text.len();
            match part {
                Part::Text(plain) => text += plain,
                Part::Tag(tag) => text += &self.fill(tag, depth - 1)?,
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

    fn fill(&mut self, tag: &Tag, depth: u32) -> Result<String, SettingError> {
        self.tags += 1;
        let value = match &tag.source {
            Source::Number(least, most) => from_to(&mut self.random, (*least, *most)).to_string(),
            // `{hero = hero}` draws anew, and does not read the variable.
            Source::Name(name) if tag.variable.as_ref() == Some(name) => {
                self.tale.variables.remove(name);
                self.expand(name, depth)?
            }
            Source::Name(name) => self.expand(name, depth)?,
        };
        let Tale { steps, variables, .. } = &mut self.tale;
        variables.extend(tag.variable.clone().map(|variable| (variable, value.clone())));
        self.bytes += value.len();
        if let Some(action) = tag.action.clone() {
            self.bytes += variables.iter().map(|(name, value)| name.len() + value.len() + 64).sum::<usize>();
            steps.push(Step { action, target: value.clone(), variables: variables.clone() });
        }
        Ok(tag.filters.iter().fold(value, |text, filter| filter.apply(text)))
    }
}
