//! The RON form of a tree.

use std::collections::BTreeMap;

use karst_base::Unparsed;
use serde::Deserialize;

use crate::blackboard::ValueType;
use crate::conditions::Relation;
use crate::states::BehaviorState;
use crate::task_support::compiler::ValueSyntax;
use crate::tree::definition::AbortMode;
use crate::tree::file::kind::KindSyntax;
use crate::tree::utility::ConsiderationSyntax;

/// This is read first, so that a newer file is reported as that and not by its first unknown field.
#[derive(Deserialize)]
#[serde(rename = "BehaviorTree")]
pub struct TreeHeader<'a> {
    #[serde(borrow)]
    pub version: Unparsed<'a>,
}

#[derive(Deserialize)]
#[serde(rename = "BehaviorTree", deny_unknown_fields)]
pub struct TreeSyntax<'a> {
    #[serde(rename = "version")]
    _version: u32,
    #[serde(borrow, default)]
    pub blackboard: BTreeMap<String, Unparsed<'a>>,
    #[serde(borrow, default)]
    pub starting_values: BTreeMap<String, Unparsed<'a>>,
    /// These have been put into the text by the time that it is read.
    #[serde(borrow, default, rename = "parameters")]
    _parameters: BTreeMap<String, Unparsed<'a>>,
    #[serde(borrow)]
    pub root: Unparsed<'a>,
}

#[derive(Deserialize)]
#[serde(rename = "Node", deny_unknown_fields)]
pub struct NodeSyntax<'a> {
    pub name: Option<String>,
    pub kind: KindSyntax,
    pub state: Option<BehaviorState>,
    pub state_name: Option<String>,
    pub weight: Option<f32>,
    #[serde(default)]
    pub scores: Vec<ConsiderationSyntax>,
    #[serde(borrow, default)]
    pub decorators: Vec<Unparsed<'a>>,
    #[serde(borrow, default)]
    pub services: Vec<Unparsed<'a>>,
    #[serde(borrow, default)]
    pub children: Vec<Unparsed<'a>>,
}

/// The type of a key that a squad shares. Any other key has a bare [`ValueType`].
#[derive(Deserialize)]
pub enum SharedKeySyntax {
    Shared(ValueType),
}

#[derive(Default, Deserialize)]
#[serde(rename = "test")]
pub enum TestSyntax {
    #[default]
    IsSet,
    IsNotSet,
    Equals(ValueSyntax),
    NotEquals(ValueSyntax),
    Above(f64),
    AtLeast(f64),
    Below(f64),
    AtMost(f64),
}

#[derive(Deserialize)]
#[serde(rename = "decorator", deny_unknown_fields)]
pub enum DecoratorSyntax {
    Blackboard {
        key: String,
        #[serde(default)]
        test: TestSyntax,
        #[serde(default)]
        aborts: AbortMode,
    },
    Compare {
        key: String,
        test: Relation,
        other: String,
        #[serde(default)]
        aborts: AbortMode,
    },
    InRange {
        key: String,
        #[serde(default)]
        min: f32,
        max: f32,
        #[serde(default)]
        negate: bool,
        #[serde(default)]
        aborts: AbortMode,
    },
    InCone {
        key: String,
        angle: f32,
        #[serde(default)]
        negate: bool,
        #[serde(default)]
        aborts: AbortMode,
    },
    PathExists {
        key: String,
        #[serde(default)]
        negate: bool,
        #[serde(default)]
        aborts: AbortMode,
    },
    Script {
        path: String,
        #[serde(default)]
        properties: BTreeMap<String, ValueSyntax>,
        #[serde(default)]
        negate: bool,
        #[serde(default)]
        aborts: AbortMode,
    },
    Cooldown {
        seconds: f32,
        #[serde(default)]
        aborts: AbortMode,
    },
    TimeLimit {
        seconds: f32,
    },
    Chance {
        probability: f32,
    },
    Loop {
        times: u32,
    },
    LoopForever,
    ForEach {
        key: String,
        item: String,
    },
    Token {
        name: String,
        count: u32,
        key: Option<String>,
        #[serde(default)]
        aborts: AbortMode,
    },
    ScriptDecorator {
        path: String,
        #[serde(default)]
        properties: BTreeMap<String, ValueSyntax>,
    },
    Invert,
    ForceSuccess,
}

#[derive(Deserialize)]
#[serde(rename = "Service", deny_unknown_fields)]
pub struct ServiceSyntax {
    pub kind: KindSyntax,
    pub interval: f32,
    #[serde(default)]
    pub deviation: f32,
}
