//! The `KarstGrammar` node.

use std::collections::BTreeMap;

use godot::builtin::AnyArray;
use godot::prelude::*;
use karst_base::derive_seed;
use karst_levels::grammar::{Facts, Grammar, Step, Tale};

use super::draws::{Turns, warnings};
use super::files::{KarstGrammarRules, Source};
use karst_scene::cached::Cached;
use karst_scene::convert::dictionary;
use karst_scene::last_error::{Failure, LastError};
use karst_scene::threads::threads;
use karst_scene::watched::LooseDictionary;

const BUILT_IN: &str = include_str!("../../../../addons/karst/data/quests.ron");
const CLASS: &str = "KarstGrammar";

/// Makes quests and other text from rules, with variables and bounded recursion.
#[derive(GodotClass)]
#[class(init, tool, base = Node)]
pub struct KarstGrammar {
    /// Any number.
    #[export]
    seed: i64,
    /// Your own rules, from a `.ron` file. Without any, it makes Karst's quests.
    #[export]
    rules: Option<Gd<KarstGrammarRules>>,
    /// What the game has, by the name of a rule that it stands in for: a value, or an array to draw from. An alternative that needs an
    /// empty array is not used, so a quest asks only for what is there. Values stay text, and are never read as rules.
    #[export]
    facts: LooseDictionary<GString, Variant>,

    parsed: Cached<Source, Grammar>,
    turns: Turns,
    last_error: LastError,
    base: Base<Node>,
}

fn parse(source: &Source) -> Result<Grammar, Failure> {
    source.parse("rules", BUILT_IN, Grammar::parse)
}

fn texts(all: &BTreeMap<String, String>) -> Variant {
    let mut entries = VarDictionary::new();
    all.iter().for_each(|(name, value)| entries.set(name.as_str(), value.as_str()));
    entries.to_variant()
}

fn describe(tale: Tale) -> VarDictionary {
    let step = |step: &Step| {
        dictionary([
            ("action", step.action.to_variant()),
            ("target", step.target.to_variant()),
            ("variables", texts(&step.variables)),
        ])
    };
    let steps: Array<_> = tale.steps.iter().map(step).collect();
    dictionary([
        ("text", tale.text.to_variant()),
        ("steps", steps.to_variant()),
        ("variables", texts(&tale.variables)),
    ])
}

#[godot_api]
impl INode for KarstGrammar {
    fn get_configuration_warnings(&self) -> PackedStringArray {
        warnings(parse(&Source::of(&self.rules)))
    }
}

#[threads(any)]
#[godot_api]
impl KarstGrammar {
    /// Expands a rule, by default the file's first. The result has the `text`, the `variables` that were set, and `steps`, each with an
    /// `action`, a `target` and `variables`. Without a `key` it is that rule's next result, and with one always the same. Empty on an error.
    #[func]
    fn expand(
        &mut self,
        #[opt(default = "")] rule: GString,
        #[opt(default = "")] key: GString,
    ) -> VarDictionary {
        self.tell(&rule, &key).map(describe).unwrap_or_default()
    }

    /// The text alone.
    #[func]
    fn expand_text(
        &mut self,
        #[opt(default = "")] rule: GString,
        #[opt(default = "")] key: GString,
    ) -> GString {
        GString::from(&self.tell(&rule, &key).unwrap_or_default().text)
    }

    /// Those of its chains too.
    #[func]
    fn get_rule_names(&mut self) -> PackedStringArray {
        let grammar = self.last_error.settle(CLASS, self.parsed.get(Source::of(&self.rules), parse));
        grammar.into_iter().flat_map(Grammar::rule_names).map(GString::from).collect()
    }

    /// Has the results without a key start again from the first. A new `seed` does that too.
    #[func]
    fn reset(&mut self) {
        self.turns = Turns::default();
    }

    /// Why the last call failed, with the line and column of a bad rule, or nothing if it worked.
    #[func]
    fn get_last_error(&self) -> GString {
        self.last_error.get()
    }
}

impl KarstGrammar {
    fn read_facts(&self) -> Facts {
        let choices = |value: Variant| match value
            .try_to_relaxed::<VarArray>()
            .map(Array::upcast_any_array)
            .or_else(|_| value.try_to::<AnyArray>())
        {
            Ok(all) => all
                .iter_shared()
                .filter(|choice| !choice.is_nil())
                .map(|choice| choice.stringify().to_string())
                .collect(),
            Err(_) if value.is_nil() => Vec::new(),
            Err(_) => vec![value.stringify().to_string()],
        };
        self.facts.0.iter_shared().map(|(name, value)| (name.to_string(), choices(value))).collect()
    }

    fn tell(&mut self, rule: &GString, key: &GString) -> Option<Tale> {
        let (facts, source) = (self.read_facts(), Source::of(&self.rules));
        let tale = self.parsed.get(source.clone(), parse).and_then(|grammar| {
            let rule = if rule.is_empty() { grammar.start.clone() } else { rule.to_string() };
            let seed = derive_seed(self.seed as u64, &self.turns.key([self.seed, 0], &rule, key));
            grammar
                .tell(&rule, seed as i64, &facts)
                .map_err(|cause| Failure::in_file(&source.origin("rules"), cause))
        });
        self.last_error.settle(CLASS, tale).ok()
    }
}
