//! A grammar's rules, and their RON format.

use std::collections::{BTreeMap, BTreeSet};

use karst_base::{RonText, TextError, Unparsed, check_range};
use serde::Deserialize;

use super::phrase::{self, Part, Source, Tag};
use crate::markov::Chain;
use crate::named::NamedMap;
use crate::template_text::check_weight;

#[derive(Deserialize)]
#[serde(rename = "Grammar", deny_unknown_fields)]
struct FileText<'a> {
    #[serde(rename = "version")]
    _version: u32,
    #[serde(borrow)]
    max_depth: Option<Unparsed<'a>>,
    rules: NamedMap<'a>,
    chains: Option<NamedMap<'a>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WeightedText {
    text: String,
    weight: Option<f32>,
}

pub(super) struct Alternative {
    pub parts: Vec<Part>,
    pub weight: f32,
    /// The alternative's line and column, as an error whose message is still empty.
    pub location: TextError,
}

pub struct Grammar {
    /// The name of the file's first rule.
    pub start: String,
    pub(super) max_depth: u32,
    pub(super) rules: BTreeMap<String, Vec<Alternative>>,
    pub(super) chains: BTreeMap<String, Chain>,
    /// The names of all variables that any tag sets.
    pub(super) variables: BTreeSet<String>,
}

impl Alternative {
    fn parse<'a>(file: RonText<'a>, part: Unparsed<'a>) -> Result<Self, TextError> {
        let WeightedText { text, weight } = if part.text().starts_with('(') {
            file.parse_part(part)?
        } else {
            WeightedText { text: file.parse_part(part)?, weight: None }
        };
        let weight = check_weight(weight).map_err(|cause| file.error_at(part, cause.0))?;
        let parts = phrase::parse(&text).map_err(|cause| file.error_at(part, cause))?;
        // Finding a location scans the file up to it. Only an alternative with tags can fail later, so long
        // lists of plain words skip that cost.
        let location = if parts.len() > 1 { file.error_at(part, "") } else { TextError::at("", "", "") };
        Ok(Self { parts, weight, location })
    }

    fn tags(&self) -> impl Iterator<Item = &Tag> {
        self.parts.iter().filter_map(|part| if let Part::Tag(tag) = part { Some(tag) } else { None })
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.tags()
            .filter_map(|tag| if let Source::Name(name) = &tag.source { Some(name.as_str()) } else { None })
    }
}

impl Grammar {
    pub const TITLE: &str = "Grammar";

    pub fn parse(text: &str) -> Result<Self, TextError> {
        let file = RonText::new(text).of_kind(Self::TITLE, 1)?;
        let FileText { max_depth, rules: NamedMap(rules), chains, .. } = file.parse()?;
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
                .insert(phrase::parse_name(&name).map_err(|cause| file.error_at(part, cause))?, alternatives);
        }
        for (name, part) in chains.unwrap_or_default().0 {
            let error = |cause: String| file.error_at(part, format!("in \"{name}\", {cause}"));
            let chain = Chain::new(&file.parse_part(part)?).map_err(|cause| error(cause.0))?;
            if grammar.rules.contains_key(&name) {
                return Err(error("a chain has the name of a rule".into()));
            }
            grammar.chains.insert(phrase::parse_name(&name).map_err(error)?, chain);
        }
        Ok(grammar)
    }

    pub fn rule_names(&self) -> impl Iterator<Item = &String> {
        self.rules.keys().chain(self.chains.keys())
    }
}
