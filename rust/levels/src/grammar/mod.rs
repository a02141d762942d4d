//! A generative grammar for quests and text, as RON.

mod phrase;
mod telling;

use std::collections::{BTreeMap, BTreeSet};

use karst_base::{RonText, TextError, Unparsed, check_range};
use serde::Deserialize;

use self::phrase::{Part, Source, Tag};
pub use self::telling::{Facts, Step, Tale};
use crate::markov::Chain;
use crate::named::Named;

#[derive(Deserialize)]
#[serde(rename = "Grammar", deny_unknown_fields)]
struct FileText<'a> {
    #[serde(rename = "version")]
    _version: u32,
    #[serde(borrow)]
    max_depth: Option<Unparsed<'a>>,
    rules: Named<'a>,
    chains: Option<Named<'a>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WeightedText {
    text: String,
    weight: Option<f32>,
}

struct Alternative {
    parts: Vec<Part>,
    weight: f32,
    /// Without a message yet.
    place: TextError,
}

pub struct Grammar {
    /// The first of the file.
    pub start: String,
    max_depth: u32,
    rules: BTreeMap<String, Vec<Alternative>>,
    chains: BTreeMap<String, Chain>,
    /// All that any tag sets.
    variables: BTreeSet<String>,
}

impl Alternative {
    fn parse<'a>(file: RonText<'a>, part: Unparsed<'a>) -> Result<Self, TextError> {
        let WeightedText { text, weight } = if part.text().starts_with('(') {
            file.parse_part(part)?
        } else {
            WeightedText { text: file.parse_part(part)?, weight: None }
        };
        let weight = check_range("weight", weight.unwrap_or(1.0), 0.0..=1e6)
            .map_err(|cause| file.error_at(part, cause.0))?;
        let parts = phrase::parse(&text).map_err(|cause| file.error_at(part, cause))?;
        // Finding a place reads the file up to it, which a long list of plain words can do without.
        let place = if parts.len() > 1 { file.error_at(part, "") } else { TextError::at("", "", "") };
        Ok(Self { parts, weight, place })
    }

    fn tags(&self) -> impl Iterator<Item = &Tag> {
        self.parts.iter().filter_map(|part| if let Part::Tag(tag) = part { Some(tag) } else { None })
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.tags()
            .filter_map(|tag| if let Source::Name(name) = &tag.source { Some(name.as_str()) } else { None })
    }
}

impl Grammar {
    pub const TITLE: &str = "Grammar";

    pub fn parse(text: &str) -> Result<Self, TextError> {
        let file = RonText::new(text).of_kind(Self::TITLE, 1)?;
        let FileText { max_depth, rules: Named(rules), chains, .. } = file.parse()?;
        let read_depth = |part| {
            check_range("max_depth", file.parse_part(part)?, 1..=64)
                .map_err(|cause| file.error_at(part, cause.0))
        };
        let mut grammar = Self {
            start: rules.first().map(|(name, _)| name.clone()).unwrap_or_default(),
            max_depth: max_depth.map_or(Ok(12), read_depth)?,
            rules: BTreeMap::new(),
            chains: BTreeMap::new(),
            variables: BTreeSet::new(),
        };
        for (name, part) in rules {
            let alternatives = file
                .parse_part::<Vec<Unparsed>>(part)?
                .into_iter()
                .map(|part| Alternative::parse(file, part));
            let mut alternatives: Vec<_> = alternatives.collect::<Result<_, _>>()?;
            alternatives.retain(|alternative| alternative.weight > 0.0);
            grammar.variables.extend(
                alternatives.iter().flat_map(Alternative::tags).filter_map(|tag| tag.variable.clone()),
            );
            grammar
                .rules
                .insert(phrase::name(&name).map_err(|cause| file.error_at(part, cause))?, alternatives);
        }
        for (name, part) in chains.unwrap_or_default().0 {
            let mistake = |cause: String| file.error_at(part, format!("in \"{name}\", {cause}"));
            let chain = Chain::new(&file.parse_part(part)?).map_err(|cause| mistake(cause.0))?;
            if grammar.rules.contains_key(&name) {
                return Err(mistake("a chain has the name of a rule".into()));
            }
            grammar.chains.insert(phrase::name(&name).map_err(mistake)?, chain);
        }
        Ok(grammar)
    }

    pub fn rule_names(&self) -> impl Iterator<Item = &String> {
        self.rules.keys().chain(self.chains.keys())
    }
}
