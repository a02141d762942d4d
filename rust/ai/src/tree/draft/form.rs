//! The fields of one part of a tree, as an inspector shows and sets them.

use glam::Vec3;
use karst_base::RonText;

use crate::blackboard::{BlackboardValue, ValueType};
use crate::catalog::{CatalogField, FieldDefault, FieldInput};
use crate::task_support::compiler::ValueSyntax;
use crate::tree::catalog::{NODE_FIELDS, SERVICE_FIELDS, find_catalog_entry};
use crate::tree::draft::editing::{KeyRow, PartKind, TreeDraft};
use crate::tree::draft::term::{RonStep, RonTerm, quoted, unquoted};

use crate::tree::catalog::{PARAMETERS, SCORES, WEIGHT};
use crate::tree::file::parameters::{PARAMETER, declared_parameters, parameter_name};

const NOTHING: &str = "(none)";
/// This marks a value that is required whenever its parent is present.
const REQUIRED: FieldDefault = FieldDefault::Required("");
const MAX_LIST: i64 = 32;
const VALUE_KINDS: [&str; 8] = [
    "Unset",
    "Bool(true)",
    "Int(0)",
    "Float(0.0)",
    "Text(\"\")",
    "Vector(0.0, 0.0, 0.0)",
    "Array([])",
    "Key(\"target\")",
];

#[derive(Clone, Debug, PartialEq)]
pub enum FormWidget {
    /// The inspector shows whatever suits the type of the value.
    Plain,
    /// Each option has a name and its RON.
    Options(Vec<(String, String)>),
    File(&'static str),
    /// The field is the length of a list, whose new entries are this RON.
    Count(&'static str),
    /// The field is RON, as text.
    Ron,
}

#[derive(Clone, Debug)]
pub struct FormField {
    pub name: String,
    pub widget: FormWidget,
    pub value: BlackboardValue,
    place: Vec<RonStep>,
    /// The field is left out of the text when it has this value. It is `None` if the field must be there.
    default: Option<&'static str>,
}

fn literal(value: &BlackboardValue) -> Option<String> {
    Some(match value {
        BlackboardValue::Bool(value) => value.to_string(),
        BlackboardValue::Int(value) => value.to_string(),
        // Sliders give numbers such as 0.30000000000000004.
        BlackboardValue::Float(value) => format!("{:?}", format!("{value:.9e}").parse().unwrap_or(*value)),
        BlackboardValue::Text(text) => quoted(text),
        BlackboardValue::Vector(Vec3 { x, y, z }) => format!("Vector({x:?}, {y:?}, {z:?})"),
        BlackboardValue::Unset | BlackboardValue::Object(_) | BlackboardValue::Array(_) => return None,
    })
}

/// Writes a value with its type, as a tree does for a field that can have any type.
fn tagged(value: &BlackboardValue) -> Option<String> {
    let text = literal(value)?;
    Some(if let BlackboardValue::Vector(_) = value { text } else { format!("{:?}({text})", value.kind()?) })
}

fn untagged(term: &RonTerm) -> BlackboardValue {
    RonText::new(&term.flat())
        .parse::<ValueSyntax>()
        .ok()
        .and_then(|text| text.literal().ok())
        .unwrap_or_default()
}

fn below(place: &[RonStep], step: RonStep) -> Vec<RonStep> {
    [place, &[step]].concat()
}

struct FormBuilder<'a> {
    whole: &'a RonTerm,
    keys: Vec<KeyRow>,
    fields: Vec<FormField>,
}

impl FormBuilder<'_> {
    fn add_all(&mut self, prefix: &str, place: &[RonStep], fields: &[CatalogField]) {
        let written = |field: &CatalogField| self.whole.at(place)?.get(field.name);
        let first = fields.first().and_then(written).map_or("", |term| &term.word);
        let shown: Vec<_> =
            fields.iter().filter(|field| field.applies_to(first) || written(field).is_some()).collect();
        for &CatalogField { name, input, default, .. } in shown {
            self.add(&format!("{prefix}{name}"), below(place, RonStep::Label(name.into())), input, default);
        }
    }

    /// Adds what belongs to the whole tree.
    fn add_tree_fields(&mut self) {
        self.add_all("tree/", &[], &[PARAMETERS]);
        for key in self
            .keys
            .clone()
            .into_iter()
            .filter(|key| !key.is_built_in && key.kind != Some(ValueType::Object))
        {
            let place = vec![RonStep::Label("starting_values".into()), RonStep::Label(quoted(&key.name))];
            self.add(
                &format!("starting_values/{}", key.name),
                place,
                FieldInput::Value,
                FieldDefault::Optional("Unset"),
            );
            let own_kind = key.kind.map(|kind| format!("{kind:?}"));
            let choice = self
                .fields
                .iter_mut()
                .rfind(|field| field.name == format!("starting_values/{}_type", key.name));
            if let Some(FormField { widget: FormWidget::Options(options), value, .. }) = choice {
                options.retain(|(name, _)| {
                    name == "Unset"
                        || Some(name) == own_kind.as_ref()
                        || *value == BlackboardValue::Text(name.clone())
                });
            }
        }
    }

    /// Adds a choice for each field of a kind, which lets one of the tree's parameters stand for it.
    fn add_parameter_choices(&mut self, place: &[RonStep], fields: &[CatalogField]) {
        let parameters = declared_parameters(self.whole);
        for field in fields.iter().filter(|_| !parameters.is_empty()) {
            let place = below(place, RonStep::Label(field.name.into()));
            let uses = parameters.keys().map(|name| (name.clone(), format!("{PARAMETER}({})", quoted(name))));
            let chosen = self.whole.at(&place).and_then(parameter_name).unwrap_or(NOTHING.into());
            self.fields.push(FormField {
                name: format!("from_parameters/{}", field.name),
                widget: FormWidget::Options(
                    [(NOTHING.into(), field.default.text().into())].into_iter().chain(uses).collect(),
                ),
                value: BlackboardValue::Text(chosen),
                place,
                default: if let FieldDefault::Optional(text) = field.default { Some(text) } else { None },
            });
        }
    }

    fn add(&mut self, name: &str, place: Vec<RonStep>, input: FieldInput, default: FieldDefault) {
        let term = self.whole.at(&place).cloned().unwrap_or_else(|| RonTerm::of(default.text()));
        let input = if parameter_name(&term).is_some() { FieldInput::Ron } else { input };
        let default = if let FieldDefault::Optional(text) = default { Some(text) } else { None };
        let text = unquoted(&term.word).unwrap_or_default();
        let by_word = |texts: &[&str]| {
            texts.iter().map(|&text| (RonTerm::of(text).word, text.to_owned())).collect::<Vec<_>>()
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
            (FormWidget::Options(options), BlackboardValue::Text(chosen))
        };
        let count = |template| (FormWidget::Count(template), BlackboardValue::Int(term.items.len() as i64));
        let (widget, value) = match input {
            FieldInput::Bool => (FormWidget::Plain, BlackboardValue::Bool(term.word == "true")),
            FieldInput::Int => {
                (FormWidget::Plain, BlackboardValue::Int(RonText::new(&term.word).parse().unwrap_or(0)))
            }
            FieldInput::Float => {
                (FormWidget::Plain, BlackboardValue::Float(RonText::new(&term.word).parse().unwrap_or(0.0)))
            }
            FieldInput::Text => (FormWidget::Plain, BlackboardValue::Text(text)),
            FieldInput::File(filter) => (FormWidget::File(filter), BlackboardValue::Text(text)),
            FieldInput::Choice(words) => choice(by_word(&words.split(' ').collect::<Vec<_>>())),
            FieldInput::AnyKey => choice(keys(|_| true)),
            FieldInput::PlaceKey => {
                choice(keys(|key| matches!(key.kind, Some(ValueType::Vector | ValueType::Object))))
            }
            FieldInput::DeclaredKey => choice(keys(|key| !key.is_built_in)),
            FieldInput::Value => choice(by_word(&VALUE_KINDS)),
            FieldInput::Test => choice(by_word(&[
                "IsSet",
                "IsNotSet",
                "Equals(Bool(true))",
                "NotEquals(Bool(true))",
                "Above(0.0)",
                "AtLeast(0.0)",
                "Below(0.0)",
                "AtMost(0.0)",
            ])),
            FieldInput::Values => count("Unset"),
            FieldInput::Ron => (FormWidget::Ron, BlackboardValue::Text(term.flat())),
            FieldInput::Structs { new_entry, .. } => count(new_entry),
            FieldInput::Properties => return self.add_properties(&place, &term),
        };
        let own_name = if input == FieldInput::Value { format!("{name}_type") } else { name.to_owned() };
        self.fields.push(FormField { name: own_name, widget, value, place: place.clone(), default });
        self.add_inside(name, &place, input, &term);
    }

    /// Adds the fields that depend on what was chosen.
    fn add_inside(&mut self, name: &str, place: &[RonStep], input: FieldInput, term: &RonTerm) {
        let nth = |index| below(place, RonStep::Index(index));
        match (input, &*term.word) {
            (FieldInput::Value, "Bool") => self.add(name, nth(0), FieldInput::Bool, REQUIRED),
            (FieldInput::Value, "Int") => self.add(name, nth(0), FieldInput::Int, REQUIRED),
            (FieldInput::Value, "Float") => self.add(name, nth(0), FieldInput::Float, REQUIRED),
            (FieldInput::Value, "Text") => self.add(name, nth(0), FieldInput::Text, REQUIRED),
            (FieldInput::Value, "Array") => self.add(name, nth(0), FieldInput::Ron, REQUIRED),
            (FieldInput::Value, "Key") => self.add(name, nth(0), FieldInput::AnyKey, REQUIRED),
            (FieldInput::Value, "Vector") => self.add_plain(name.into(), place.to_vec(), term),
            (FieldInput::Test, "Equals" | "NotEquals") => {
                self.add("value", nth(0), FieldInput::Value, REQUIRED)
            }
            (FieldInput::Test, "Above" | "AtLeast" | "Below" | "AtMost") => {
                self.add("number", nth(0), FieldInput::Float, REQUIRED)
            }
            (FieldInput::Values, _) => (0..term.items.len()).for_each(|index| {
                self.add(&format!("argument_{}", index + 1), nth(index), FieldInput::Value, REQUIRED)
            }),
            (FieldInput::Structs { fields, .. }, _) => (0..term.items.len())
                .for_each(|index| self.add_all(&format!("{name}_{}/", index + 1), &nth(index), fields)),
            _ => {}
        }
    }

    fn add_plain(&mut self, name: String, place: Vec<RonStep>, term: &RonTerm) {
        self.fields.push(FormField {
            name,
            widget: FormWidget::Plain,
            value: untagged(term),
            place,
            default: None,
        });
    }

    fn add_properties(&mut self, place: &[RonStep], map: &RonTerm) {
        for (label, term) in map.items.iter().filter_map(|item| Some((item.label.clone()?, &item.term))) {
            self.add_plain(
                format!("properties/{}", unquoted(&label).unwrap_or_default()),
                below(place, RonStep::Label(label)),
                term,
            );
        }
    }
}

impl TreeDraft {
    pub fn is_ron(text: &str) -> bool {
        RonTerm::read_all(text).is_ok_and(|all| all.items.len() <= 1)
    }

    pub fn form(&self, address: &str) -> Vec<FormField> {
        let Some((place, part, kind)) = self.resolve(address) else { return Vec::new() };
        let mut form = FormBuilder { whole: self.tree(), keys: self.keys(), fields: Vec::new() };
        if part == PartKind::Node {
            let parent =
                self.tree().at(&place[..place.len().saturating_sub(2)]).and_then(|parent| parent.get("kind"));
            let parent = parent.map_or("", |kind| &kind.word);
            let has = |field: &str| self.tree().at(&place).is_some_and(|node| node.get(field).is_some());
            form.add_all("", &place, &NODE_FIELDS);
            if parent == "RandomSelector" || parent == "UtilitySelector" || has("weight") {
                form.add_all("", &place, &[WEIGHT]);
            }
            if parent == "UtilitySelector" || has("scores") {
                form.add_all("", &place, &[SCORES]);
            }
            // A task's own `name` is another field.
            form.fields[0].name = "title".into();
        }
        let word = self.tree().at(&kind).map_or("", |kind| &kind.word);
        if ["Selector", "Sequence", "RandomSelector"].contains(&word) {
            form.add("kind", kind.clone(), FieldInput::Choice("Selector Sequence RandomSelector"), REQUIRED);
        }
        let fields =
            find_catalog_entry(word, part == PartKind::Decorator).map_or(&[][..], |entry| entry.fields);
        form.add_all("", &kind, fields);
        form.add_all("", &place, if part == PartKind::Service { &SERVICE_FIELDS } else { &[] });
        form.add_parameter_choices(&kind, fields);
        if place.len() == 1 {
            form.add_tree_fields();
        }
        form.fields
    }

    /// `properties/NAME` sets any property of a script, or with `Unset` takes it away.
    pub fn set_field(&mut self, address: &str, name: &str, value: &BlackboardValue) -> Result<(), String> {
        let missing = || format!("there is no field `{name}` at `{address}`");
        if let Some(property) = name.strip_prefix("properties/") {
            let (_, _, kind) = self.resolve(address).ok_or_else(missing)?;
            let place =
                [kind, vec![RonStep::Label("properties".into()), RonStep::Label(quoted(property))]].concat();
            return self.write_field(&place, tagged(value));
        }
        let field = self.form(address).into_iter().find(|field| field.name == name).ok_or_else(missing)?;
        let text = match (&field.widget, value) {
            _ if field.value.equals(value) => return Ok(()),
            (FormWidget::Options(options), BlackboardValue::Text(chosen)) => {
                options.iter().find(|(name, _)| name == chosen).map(|(_, text)| text.clone())
            }
            (FormWidget::Ron, BlackboardValue::Text(text)) => {
                let all = RonTerm::read_all(text).map_err(|cause| format!("`{name}`: {}", cause.message))?;
                match &all.items[..] {
                    [] => field.default.map(String::from),
                    [only] => Some(only.term.flat()),
                    _ => None,
                }
            }
            (FormWidget::Count(template), &BlackboardValue::Int(count)) => {
                return self.resize(&field.place, count.clamp(0, MAX_LIST) as usize, template);
            }
            (_, &BlackboardValue::Int(whole)) if field.value.kind() == Some(ValueType::Float) => {
                literal(&BlackboardValue::Float(whole as f64))
            }
            _ => literal(value).filter(|_| value.kind() == field.value.kind()),
        };
        let text = text.ok_or_else(|| format!("`{name}` cannot be {value:?}"))?;
        let is_default = field
            .default
            .is_some_and(|default| default == text || default == "None" && ["\"\"", "0.0"].contains(&&*text));
        self.write_field(&field.place, (!is_default).then_some(text))
    }

    fn write_field(&mut self, place: &[RonStep], text: Option<String>) -> Result<(), String> {
        self.edit(|tree| {
            match text {
                Some(text) => tree.put(place, RonTerm::of(&text)),
                None => drop(tree.take(place)),
            }
            Ok(())
        })
    }

    fn resize(&mut self, list: &[RonStep], count: usize, template: &str) -> Result<(), String> {
        self.edit(|tree| {
            let length = tree.at(list).map_or(0, |list| list.items.len());
            (length..count)
                .for_each(|index| tree.put(&below(list, RonStep::Index(index)), RonTerm::of(template)));
            (count..length).rev().for_each(|index| drop(tree.take(&below(list, RonStep::Index(index)))));
            Ok(())
        })
    }
}
