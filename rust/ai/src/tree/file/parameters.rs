//! Puts the values of a tree's parameters into its text, wherever that says `Parameter("name")`.
//!
//! A parameter can thus stand for any field: a number, a choice, a path or the name of a key.

use std::borrow::Cow;
use std::collections::BTreeMap;

use karst_base::TextError;
use ron::value::RawValue;

use crate::tree::draft::term::{RonTerm, unquoted};

pub const PARAMETER: &str = "Parameter";

/// What a `Subtree` node passes, by the names of the parameters.
pub type Arguments = BTreeMap<String, Box<RawValue>>;

/// Returns the name that a term stands for, if it is the use of a parameter.
pub fn parameter_name(term: &RonTerm) -> Option<String> {
    unquoted(&term.items.first().filter(|_| term.word == PARAMETER && term.items.len() == 1)?.term.word)
}

/// Returns each parameter that a tree declares, with its default.
pub fn declared_parameters(tree: &RonTerm) -> BTreeMap<String, String> {
    let items = tree.get("parameters").into_iter().flat_map(|map| &map.items);
    items.filter_map(|item| Some((unquoted(item.label.as_ref()?)?, item.term.flat()))).collect()
}

/// Every line keeps its number, so that a mistake is found where the designer wrote it.
pub fn with_arguments<'a>(text: &'a str, arguments: &Arguments) -> Result<Cow<'a, str>, TextError> {
    if arguments.is_empty() && !text.contains(PARAMETER) {
        return Ok(text.into());
    }
    let text = text.trim_start_matches('\u{feff}');
    let mut file = RonTerm::read_all(text)?;
    let mut values = file.items.first().map(|tree| declared_parameters(&tree.term)).unwrap_or_default();
    let known: Vec<String> = values.keys().map(|name| format!("`{name}`")).collect();
    let unknown = |name: &str, at: usize| {
        let known = if known.is_empty() { "none".into() } else { known.join(", ") };
        TextError::at(text, &text[at..], format!("the tree has no parameter `{name}`; it declares {known}"))
    };
    for (name, argument) in arguments {
        *values.get_mut(name).ok_or_else(|| unknown(name, 0))? = RonTerm::of(argument.get_ron()).flat();
    }
    let mut uses = Vec::new();
    file.visit(&mut |_, term| uses.extend(parameter_name(term).map(|name| (name, term.span))));
    let mut result = String::new();
    let mut copied = 0;
    for (name, [start, end]) in uses {
        let value = values.get(&name).ok_or_else(|| unknown(&name, start))?;
        let line_breaks = "\n".repeat(text[start..end].matches('\n').count());
        let width = text[start..end].chars().count().min(u16::MAX.into());
        result += &format!("{}{value:width$}{line_breaks}", &text[copied..start]);
        copied = end;
        if result.len() > super::reader::MAX_TEXT_BYTES {
            return Err(TextError::at(text, &text[start..], "the text grows too long with its parameters"));
        }
    }
    Ok((result + &text[copied..]).into())
}
