//! The fields of one part of a tree, as an inspector shows and sets them.

use glam::Vec3;
use karst_base::RonText;

use super::catalog::{BLEND_FIELDS, Entry, Field, Input, NODE_FIELDS, SERVICE_FIELDS};
use super::term::{Step, Term, quoted, unquoted};
use super::{Draft, KeyRow, Part};
use crate::tree::file::syntax::ValueText;
use crate::{Kind, Value};

const NOTHING: &str = "(none)";
const MAX_LIST: i64 = 32;
const VALUE_KINDS: [&str; 7] =
    ["Unset", "Bool(true)", "Int(0)", "Float(0.0)", "Text(\"\")", "Vector(0.0, 0.0, 0.0)", "Key(\"target\")"];

#[derive(Clone, Debug, PartialEq)]
pub enum Widget {
    /// Whatever suits the type of its value.
    Plain,
    /// Each option's name, and its RON.
    Options(Vec<(String, String)>),
    File(&'static str),
    /// The length of a list, whose new entries are this RON.
    Count(&'static str),
}

#[derive(Clone, Debug)]
pub struct FormField {
    pub name: String,
    pub widget: Widget,
    pub value: Value,
    place: Vec<Step>,
    /// The RON that need not be written, or `None` if it must be there.
    default: Option<&'static str>,
}

fn literal(value: &Value) -> Option<String> {
    Some(match value {
        Value::Bool(value) => value.to_string(),
        Value::Int(value) => value.to_string(),
        // Sliders give numbers such as 0.30000000000000004.
        Value::Float(value) => format!("{:?}", format!("{value:.9e}").parse().unwrap_or(*value)),
        Value::Text(text) => quoted(text),
        Value::Vector(Vec3 { x, y, z }) => format!("Vector({x:?}, {y:?}, {z:?})"),
        Value::Unset | Value::Object(_) => return None,
    })
}

/// As a tree writes a value of any type.
fn tagged(value: &Value) -> Option<String> {
    let text = literal(value)?;
    Some(if let Value::Vector(_) = value { text } else { format!("{:?}({text})", value.kind()?) })
}

fn untagged(term: &Term) -> Value {
    RonText::new(&term.flat())
        .parse::<ValueText>()
        .ok()
        .and_then(|text| text.literal().ok())
        .unwrap_or_default()
}

fn below(place: &[Step], step: Step) -> Vec<Step> {
    [place, &[step]].concat()
}

struct Form<'a> {
    whole: &'a Term,
    keys: Vec<KeyRow>,
    fields: Vec<FormField>,
}

impl Form<'_> {
    fn add_all(&mut self, prefix: &str, place: &[Step], fields: &[Field]) {
        for &(name, input, default) in fields {
            self.add(&format!("{prefix}{name}"), below(place, Step::Label(name.into())), input, default);
        }
    }

    fn add(&mut self, name: &str, place: Vec<Step>, input: Input, written: &'static str) {
        let default = (!written.starts_with('!')).then_some(written);
        let term =
            self.whole.at(&place).cloned().unwrap_or_else(|| Term::of(written.trim_start_matches('!')));
        let text = unquoted(&term.word).unwrap_or_default();
        let by_word = |texts: &[&str]| {
            texts.iter().map(|&text| (Term::of(text).word, text.to_owned())).collect::<Vec<_>>()
        };
        let keys = |fits: fn(&KeyRow) -> bool| {
            self.keys
                .iter()
                .filter(|key| fits(key))
                .map(|key| (key.name.clone(), quoted(&key.name)))
                .collect()
        };
        let choice = |mut options: Vec<(String, String)>| {
            let is_optional = default == Some("None") && options.iter().all(|(name, _)| name != "None");
            options.splice(..0, is_optional.then(|| (NOTHING.into(), "None".into())));
            let chosen = match unquoted(&term.word).unwrap_or(term.word.clone()) {
                word if word.is_empty() || is_optional && term.word == "None" => NOTHING.into(),
                word => word,
            };
            // What is there stays on offer, even if it is wrong.
            options.extend(
                options.iter().all(|(name, _)| *name != chosen).then(|| (chosen.clone(), term.flat())),
            );
            (Widget::Options(options), Value::Text(chosen))
        };
        let count = |template| (Widget::Count(template), Value::Int(term.items.len() as i64));
        let (widget, value) = match input {
            Input::Flag => (Widget::Plain, Value::Bool(term.word == "true")),
            Input::Whole => (Widget::Plain, Value::Int(RonText::new(&term.word).parse().unwrap_or(0))),
            Input::Number => (Widget::Plain, Value::Float(RonText::new(&term.word).parse().unwrap_or(0.0))),
            Input::Text => (Widget::Plain, Value::Text(text)),
            Input::File(filter) => (Widget::File(filter), Value::Text(text)),
            Input::Word(words) => choice(by_word(&words.split(' ').collect::<Vec<_>>())),
            Input::AnyKey => choice(keys(|_| true)),
            Input::Place => choice(keys(|key| matches!(key.kind, Some(Kind::Vector | Kind::Object)))),
            Input::OwnKey => choice(keys(|key| !key.is_built_in)),
            Input::Value => choice(by_word(&VALUE_KINDS)),
            Input::Test => choice(by_word(&[
                "IsSet",
                "IsNotSet",
                "Equals(Bool(true))",
                "NotEquals(Bool(true))",
                "Above(0.0)",
                "AtLeast(0.0)",
                "Below(0.0)",
                "AtMost(0.0)",
            ])),
            Input::Values => count("Unset"),
            Input::Behaviors => count("(behavior: Separation)"),
            Input::Properties => return self.add_properties(&place, &term),
        };
        let own_name = if input == Input::Value { format!("{name}_type") } else { name.to_owned() };
        self.fields.push(FormField { name: own_name, widget, value, place: place.clone(), default });
        self.add_inside(name, &place, input, &term);
    }

    /// The fields that depend on what was chosen.
    fn add_inside(&mut self, name: &str, place: &[Step], input: Input, term: &Term) {
        let nth = |index| below(place, Step::Index(index));
        match (input, &*term.word) {
            (Input::Value, "Bool") => self.add(name, nth(0), Input::Flag, "!"),
            (Input::Value, "Int") => self.add(name, nth(0), Input::Whole, "!"),
            (Input::Value, "Float") => self.add(name, nth(0), Input::Number, "!"),
            (Input::Value, "Text") => self.add(name, nth(0), Input::Text, "!"),
            (Input::Value, "Key") => self.add(name, nth(0), Input::AnyKey, "!"),
            (Input::Value, "Vector") => self.add_plain(name.into(), place.to_vec(), term),
            (Input::Test, "Equals" | "NotEquals") => self.add("value", nth(0), Input::Value, "!"),
            (Input::Test, "Above" | "AtLeast" | "Below" | "AtMost") => {
                self.add("number", nth(0), Input::Number, "!")
            }
            (Input::Values, _) => (0..term.items.len()).for_each(|index| {
                self.add(&format!("argument_{}", index + 1), nth(index), Input::Value, "!")
            }),
            (Input::Behaviors, _) => (0..term.items.len())
                .for_each(|index| self.add_all(&format!("blend_{}/", index + 1), &nth(index), &BLEND_FIELDS)),
            _ => {}
        }
    }

    fn add_plain(&mut self, name: String, place: Vec<Step>, term: &Term) {
        self.fields.push(FormField {
            name,
            widget: Widget::Plain,
            value: untagged(term),
            place,
            default: None,
        });
    }

    fn add_properties(&mut self, place: &[Step], map: &Term) {
        for (label, term) in map.items.iter().filter_map(|item| Some((item.label.clone()?, &item.term))) {
            self.add_plain(
                format!("properties/{}", unquoted(&label).unwrap_or_default()),
                below(place, Step::Label(label)),
                term,
            );
        }
    }
}

impl Draft {
    pub fn form(&self, address: &str) -> Vec<FormField> {
        let Some((place, part, kind)) = self.resolve(address) else { return Vec::new() };
        let mut form = Form { whole: self.tree(), keys: self.keys(), fields: Vec::new() };
        if part == Part::Node {
            let parent =
                self.tree().at(&place[..place.len().saturating_sub(2)]).and_then(|parent| parent.get("kind"));
            let has_weight = parent.is_some_and(|kind| kind.word == "RandomSelector")
                || self.tree().at(&place).is_some_and(|node| node.get("weight").is_some());
            form.add_all("", &place, &NODE_FIELDS[..2 + usize::from(has_weight)]);
            // A task's own `name` is another field.
            form.fields[0].name = "title".into();
        }
        let word = self.tree().at(&kind).map_or("", |kind| &kind.word);
        if ["Selector", "Sequence", "RandomSelector"].contains(&word) {
            form.add("kind", kind.clone(), Input::Word("Selector Sequence RandomSelector"), "!");
        }
        form.add_all("", &kind, Entry::find(word, part == Part::Decorator).map_or(&[], |entry| entry.fields));
        form.add_all("", &place, if part == Part::Service { &SERVICE_FIELDS } else { &[] });
        form.fields
    }

    /// `properties/NAME` sets any property of a script, or with `Unset` takes it away.
    pub fn set_field(&mut self, address: &str, name: &str, value: &Value) -> Result<(), String> {
        let missing = || format!("there is no field `{name}` at `{address}`");
        if let Some(property) = name.strip_prefix("properties/") {
            let (_, _, kind) = self.resolve(address).ok_or_else(missing)?;
            let place =
                [kind, vec![Step::Label("properties".into()), Step::Label(quoted(property))]].concat();
            return self.write_field(&place, tagged(value));
        }
        let field = self.form(address).into_iter().find(|field| field.name == name).ok_or_else(missing)?;
        let text = match (&field.widget, value) {
            _ if field.value.equals(value) => return Ok(()),
            (Widget::Options(options), Value::Text(chosen)) => {
                options.iter().find(|(name, _)| name == chosen).map(|(_, text)| text.clone())
            }
            (Widget::Count(template), &Value::Int(count)) => {
                return self.resize(&field.place, count.clamp(0, MAX_LIST) as usize, template);
            }
            (_, &Value::Int(whole)) if field.value.kind() == Some(Kind::Float) => {
                literal(&Value::Float(whole as f64))
            }
            _ => literal(value).filter(|_| value.kind() == field.value.kind()),
        };
        let text = text.ok_or_else(|| format!("`{name}` cannot be {value:?}"))?;
        let is_default = field
            .default
            .is_some_and(|default| default == text || default == "None" && ["\"\"", "0.0"].contains(&&*text));
        self.write_field(&field.place, (!is_default).then_some(text))
    }

    fn write_field(&mut self, place: &[Step], text: Option<String>) -> Result<(), String> {
        self.edit(|tree| {
            match text {
                Some(text) => tree.put(place, Term::of(&text)),
                None => drop(tree.take(place)),
            }
            Ok(())
        })
    }

    fn resize(&mut self, list: &[Step], count: usize, template: &str) -> Result<(), String> {
        self.edit(|tree| {
            let length = tree.at(list).map_or(0, |list| list.items.len());
            (length..count).for_each(|index| tree.put(&below(list, Step::Index(index)), Term::of(template)));
            (count..length).rev().for_each(|index| drop(tree.take(&below(list, Step::Index(index)))));
            Ok(())
        })
    }
}
