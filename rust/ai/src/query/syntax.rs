//! The RON form of a query, and its fields as the editor shows them.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use karst_base::RonText;
use serde::Deserialize;

use crate::catalog::{CatalogField, FieldInput};
use crate::task_support::compiler::ValueSyntax;

static PRESETS: LazyLock<BTreeMap<Preset, QuerySyntax>> =
    LazyLock::new(|| RonText::new(include_str!("presets.ron")).parse().expect("the presets are tested"));

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename = "preset")]
pub enum Preset {
    Cover,
    FiringPosition,
    Flank,
    Flee,
    Search,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(rename = "generator")]
pub enum GeneratorKind {
    Ring,
    Grid,
    Reachable,
    Group,
}

/// The order is that in which they are made, from the cheapest on.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename = "test")]
pub enum TestKind {
    Distance,
    Angle,
    AllyDistance,
    Height,
    Surface,
    SeenFrom,
    HiddenFrom,
    Unsearched,
    ObstacleDistance,
    PathLength,
    Script,
}

#[derive(Clone, Default, Deserialize)]
#[serde(rename = "FindSpot", deny_unknown_fields)]
pub struct QuerySyntax {
    pub key: Option<String>,
    pub preset: Option<Preset>,
    pub about: Option<String>,
    pub generator: Option<GeneratorKind>,
    pub around: Option<String>,
    pub around_subject: Option<bool>,
    pub radius: Option<f32>,
    pub inner_radius: Option<f32>,
    pub spacing: Option<f32>,
    pub group: Option<String>,
    pub height: Option<f32>,
    #[serde(default)]
    pub tests: Vec<TestSyntax>,
    pub reserves: Option<bool>,
}

#[derive(Clone, Deserialize)]
#[serde(rename = "Test", deny_unknown_fields)]
pub struct TestSyntax {
    pub test: TestKind,
    pub key: Option<String>,
    #[serde(default)]
    pub from_self: bool,
    pub min: Option<f32>,
    pub max: Option<f32>,
    pub ideal: Option<f32>,
    pub weight: Option<f32>,
    pub height: Option<f32>,
    pub eye_height: Option<f32>,
    pub surface: Option<usize>,
    pub path: Option<String>,
    pub properties: Option<BTreeMap<String, ValueSyntax>>,
}

impl QuerySyntax {
    /// Fills in what its preset has. Its own tests come on top of the preset's.
    pub fn with_preset(self) -> Self {
        let Some(preset) = self.preset.map(|preset| PRESETS[&preset].clone()) else { return self };
        Self {
            about: self.about.or(preset.about),
            generator: self.generator.or(preset.generator),
            around_subject: self.around_subject.or(preset.around_subject.filter(|_| self.around.is_none())),
            // The preset's ring keeps its proportions at another radius.
            inner_radius: self
                .inner_radius
                .or_else(|| Some(preset.inner_radius? * self.radius.or(preset.radius)? / preset.radius?)),
            radius: self.radius.or(preset.radius),
            tests: [preset.tests, self.tests].concat(),
            ..self
        }
    }
}

const WITH_SUBJECT: &str = "Distance Angle Height SeenFrom HiddenFrom ObstacleDistance";
const WITH_NUMBER: &str = "Distance Angle AllyDistance Height ObstacleDistance PathLength Script";

const fn number(name: &'static str) -> CatalogField {
    CatalogField::optional(name, FieldInput::Float, "None")
}

pub const TEST_FIELDS: &[CatalogField] = &[
    CatalogField::required(
        "test",
        FieldInput::Choice(
            "Distance Angle AllyDistance Height Surface SeenFrom HiddenFrom Unsearched ObstacleDistance PathLength Script",
        ),
        "Distance",
    ),
    CatalogField::optional("key", FieldInput::PlaceKey, "None").only_for(WITH_SUBJECT),
    CatalogField::optional("from_self", FieldInput::Bool, "false").only_for(WITH_SUBJECT),
    number("min").only_for(WITH_NUMBER),
    number("max").only_for(WITH_NUMBER),
    number("ideal").only_for(WITH_NUMBER),
    number("weight"),
    number("height").only_for("SeenFrom HiddenFrom Unsearched ObstacleDistance"),
    number("eye_height").only_for("SeenFrom HiddenFrom ObstacleDistance"),
    CatalogField::optional("surface", FieldInput::Int, "0").only_for("Surface"),
    CatalogField::optional("path", FieldInput::File("*.gd"), "None").only_for("Script"),
    CatalogField::optional("properties", FieldInput::Ron, "{}").only_for("Script"),
];

pub const QUERY_FIELDS: &[CatalogField] = &[
    CatalogField::DECLARED_KEY,
    CatalogField::optional("preset", FieldInput::Choice("Cover FiringPosition Flank Flee Search"), "None"),
    CatalogField::optional("about", FieldInput::PlaceKey, "None"),
    CatalogField::optional("generator", FieldInput::Choice("Ring Grid Reachable Group"), "None"),
    CatalogField::optional("around", FieldInput::PlaceKey, "None"),
    CatalogField::optional("around_subject", FieldInput::Choice("true false"), "None"),
    number("radius"),
    number("inner_radius"),
    number("spacing"),
    CatalogField::optional("group", FieldInput::Text, "None"),
    number("height"),
    CatalogField::optional("reserves", FieldInput::Bool, "true"),
    CatalogField::optional(
        "tests",
        FieldInput::Structs { fields: TEST_FIELDS, new_entry: "(test: Distance, weight: -1.0)" },
        "[]",
    ),
];
