//! The `KarstGrammar` node.

use godot::builtin::AnyArray;
use godot::prelude::*;
use karst_levels::DrawCounter;
use karst_levels::grammar::{Expansion, Facts, Grammar, Step};
use karst_scene::cached::Cached;
use karst_scene::convert::dictionary;
use karst_scene::last_error::{Failure, LastError};
use karst_scene::threads::threads;
use karst_scene::watched::LooseDictionary;

use crate::reporting::{map_to_variant, warnings};
use crate::resources::{KarstGrammarRules, RonSource};

const CLASS: &str = "KarstGrammar";

/// Makes quests and other text from rules, with variables and bounded recursion.
#[derive(GodotClass)]
#[class(init, tool, base = Node)]
pub struct KarstGrammar {
    /// The random seed, which can be any number.
    #[export]
    seed: i64,
    /// Your own rules, from a `.ron` file. If this is empty, the node makes Karst's quests.
    #[export]
    rules: Option<Gd<KarstGrammarRules>>,
    /// Values from the game, each under the name of the rule that it replaces. A fact is a single value, or
    /// an array to draw from. An alternative that needs an empty array is not used, so a quest asks only for
    /// what exists. Values stay text, and are never read as rules.
    #[export]
    facts: LooseDictionary<GString, Variant>,

    parsed: Cached<RonSource<Grammar>, Grammar>,
    draws: DrawCounter,
    last_error: LastError,
    base: Base<Node>,
}

fn expansion_dictionary(expansion: Expansion) -> VarDictionary {
    let step_dictionary = |step: &Step| {
        dictionary([
            ("action", step.action.to_variant()),
            ("target", step.target.to_variant()),
            ("variables", map_to_variant(&step.variables)),
        ])
    };
    let steps: Array<_> = expansion.steps.iter().map(step_dictionary).collect();
    dictionary([
        ("text", expansion.text.to_variant()),
        ("steps", steps.to_variant()),
        ("variables", map_to_variant(&expansion.variables)),
    ])
}

/// A fact is an array of any type, or a single value. Null stands for no value.
fn fact_choices(fact: &Variant) -> Vec<String> {
    let array =
        fact.try_to_relaxed::<VarArray>().map(Array::upcast_any_array).or_else(|_| fact.try_to::<AnyArray>());
    let values = array.map_or_else(|_| vec![fact.clone()], |array| array.iter_shared().collect());
    values.iter().filter(|value| !value.is_nil()).map(|value| value.stringify().to_string()).collect()
}

#[godot_api]
impl INode for KarstGrammar {
    fn get_configuration_warnings(&self) -> PackedStringArray {
        warnings(self.source().parse())
    }
}

#[threads(any)]
#[godot_api]
impl KarstGrammar {
    /// Expands a rule, by default the file's first. The result has the `text`, the `variables` that were set,
    /// and `steps`, each with an `action`, a `target` and `variables`. Without a `key`, each call gives the
    /// rule's next result. With one, it always gives the same. The result is empty on an error.
    #[func]
    fn expand(
        &mut self,
        #[opt(default = "")] rule: GString,
        #[opt(default = "")] key: GString,
    ) -> VarDictionary {
        self.expand_rule(&rule, &key).map(expansion_dictionary).unwrap_or_default()
    }

    /// Works like `expand()`, but returns only the text.
    #[func]
    fn expand_text(
        &mut self,
        #[opt(default = "")] rule: GString,
        #[opt(default = "")] key: GString,
    ) -> GString {
        GString::from(&self.expand_rule(&rule, &key).unwrap_or_default().text)
    }

    /// Returns the names of the rules and of the chains.
    #[func]
    fn get_rule_names(&mut self) -> PackedStringArray {
        let grammar = self.last_error.settle(CLASS, self.parsed.get(self.source(), RonSource::parse));
        grammar.into_iter().flat_map(Grammar::rule_names).map(GString::from).collect()
    }

    /// Restarts the sequence of results that have no key. Changing `seed` does that too.
    #[func]
    fn reset(&mut self) {
        self.draws.reset();
    }

    /// Returns why the last call failed, or an empty string if it worked. For a bad rule, it gives the line
    /// and column.
    #[func]
    fn get_last_error(&self) -> GString {
        self.last_error.get()
    }
}

impl KarstGrammar {
    fn source(&self) -> RonSource<Grammar> {
        RonSource::new(&self.rules)
    }

    fn expand_rule(&mut self, rule: &GString, key: &GString) -> Option<Expansion> {
        let facts: Facts =
            self.facts.0.iter_shared().map(|(name, fact)| (name.to_string(), fact_choices(&fact))).collect();
        let source = self.source();
        let expansion = self.parsed.get(source.clone(), RonSource::parse).and_then(|grammar| {
            let rule = if rule.is_empty() { grammar.start.clone() } else { rule.to_string() };
            let seed = self.draws.next_seed(self.seed, &rule, &key.to_string());
            grammar
                .expand(&rule, seed as i64, &facts)
                .map_err(|cause| Failure::in_file(&source.name(), cause))
        });
        self.last_error.settle(CLASS, expansion).ok()
    }
}
