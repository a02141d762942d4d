//! The RON form of a tree.

use std::collections::BTreeMap;

use karst_base::Unparsed;
use serde::Deserialize;

use crate::blackboard::Value;
use crate::steering::BehaviorKind;
use crate::tree::parts::Relation;
use crate::tree::{Aborts, Finish, Pace, State, TileWay};

fn one() -> f32 {
    1.0
}

fn yes() -> bool {
    true
}

/// Read first, so that a newer file is reported as that and not by its first unknown field.
#[derive(Deserialize)]
#[serde(rename = "BehaviorTree")]
pub struct Header<'a> {
    #[serde(borrow)]
    pub version: Unparsed<'a>,
}

#[derive(Deserialize)]
#[serde(rename = "BehaviorTree", deny_unknown_fields)]
pub struct TreeText<'a> {
    #[serde(rename = "version")]
    _version: u32,
    #[serde(borrow, default)]
    pub blackboard: BTreeMap<String, Unparsed<'a>>,
    #[serde(borrow)]
    pub root: Unparsed<'a>,
}

#[derive(Deserialize)]
#[serde(rename = "Node", deny_unknown_fields)]
pub struct NodeText<'a> {
    pub name: Option<String>,
    pub kind: KindText,
    pub state: Option<State>,
    pub weight: Option<f32>,
    #[serde(borrow, default)]
    pub decorators: Vec<Unparsed<'a>>,
    #[serde(borrow, default)]
    pub services: Vec<Unparsed<'a>>,
    #[serde(borrow, default)]
    pub children: Vec<Unparsed<'a>>,
}

/// Declares the kinds together with their names.
macro_rules! kinds {
    ($($kind:ident $({ $($fields:tt)* })?,)*) => {
        #[derive(Deserialize)]
        #[serde(rename = "kind", deny_unknown_fields)]
        pub enum KindText {
            $($kind $({ $($fields)* })?,)*
        }

        impl KindText {
            pub fn name(&self) -> &'static str {
                match self {
                    $(Self::$kind { .. } => stringify!($kind),)*
                }
            }
        }
    };
}

kinds! {
    Selector,
    Sequence,
    RandomSelector,
    SimpleParallel { #[serde(default)] finish: Finish },
    Subtree { path: String },
    Wait { seconds: f32, #[serde(default)] deviation: f32 },
    WaitAtStop,
    LookAround { seconds: f32 },
    MoveTo { key: String, #[serde(default)] pace: Pace, #[serde(default)] distance: f32 },
    Follow { key: String, #[serde(default)] pace: Pace, #[serde(default)] distance: f32 },
    RotateToFace { key: String },
    Investigate { seconds: f32, #[serde(default)] pace: Pace },
    Steer {
        behavior: BehaviorKind,
        key: Option<String>,
        other: Option<String>,
        distance: Option<f32>,
        #[serde(default)] pace: Pace,
        #[serde(default)] blend: Vec<SteerText>
    },
    TileStep {
        key: String,
        #[serde(default)] way: TileWay,
        #[serde(default = "one")] tile_size: f32,
        #[serde(default)] pace: Pace
    },
    FindPatrolPoint { key: String },
    FindPoint { key: String, around: String, radius: Option<f32> },
    SetKey { key: String, value: ValueText },
    MakeNoise { #[serde(default = "one")] loudness: f32 },
    CatchTarget,
    PlayAnimation { name: String, player: Option<String>, #[serde(default = "yes")] wait: bool },
    CallMethod {
        method: String,
        node: Option<String>,
        #[serde(default)] arguments: Vec<ValueText>,
        result: Option<String>
    },
    EmitEvent { name: String, #[serde(default)] value: ValueText },
    SetTree { path: String },
    Script { path: String, #[serde(default)] properties: BTreeMap<String, ValueText> },
}

#[derive(Deserialize)]
#[serde(rename = "Behavior", deny_unknown_fields)]
pub struct SteerText {
    pub behavior: BehaviorKind,
    pub key: Option<String>,
    pub other: Option<String>,
    pub distance: Option<f32>,
    #[serde(default = "one")]
    pub weight: f32,
    #[serde(default)]
    pub priority: i64,
}

#[derive(Default, Deserialize)]
#[serde(rename = "value")]
pub enum ValueText {
    #[default]
    Unset,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(String),
    Vector(f32, f32, f32),
    /// The value that this key has at the time.
    Key(String),
}

impl ValueText {
    /// The value, or else the name of the key that it stands for.
    pub fn literal(self) -> Result<Value, String> {
        Ok(match self {
            Self::Unset => Value::Unset,
            Self::Bool(value) => Value::Bool(value),
            Self::Int(value) => Value::Int(value),
            Self::Float(value) => Value::Float(value),
            Self::Text(value) => Value::Text(value),
            Self::Vector(x, y, z) => Value::Vector(glam::Vec3::new(x, y, z)),
            Self::Key(name) => return Err(name),
        })
    }
}

#[derive(Default, Deserialize)]
#[serde(rename = "test")]
pub enum TestText {
    #[default]
    IsSet,
    IsNotSet,
    Equals(ValueText),
    NotEquals(ValueText),
    Above(f64),
    AtLeast(f64),
    Below(f64),
    AtMost(f64),
}

#[derive(Deserialize)]
#[serde(rename = "decorator", deny_unknown_fields)]
pub enum DecoratorText {
    Blackboard {
        key: String,
        #[serde(default)]
        test: TestText,
        #[serde(default)]
        aborts: Aborts,
    },
    Compare {
        key: String,
        test: Relation,
        other: String,
        #[serde(default)]
        aborts: Aborts,
    },
    InRange {
        key: String,
        #[serde(default)]
        min: f32,
        max: f32,
        #[serde(default)]
        negate: bool,
        #[serde(default)]
        aborts: Aborts,
    },
    InCone {
        key: String,
        angle: f32,
        #[serde(default)]
        negate: bool,
        #[serde(default)]
        aborts: Aborts,
    },
    PathExists {
        key: String,
        #[serde(default)]
        negate: bool,
        #[serde(default)]
        aborts: Aborts,
    },
    Script {
        path: String,
        #[serde(default)]
        properties: BTreeMap<String, ValueText>,
        #[serde(default)]
        negate: bool,
        #[serde(default)]
        aborts: Aborts,
    },
    Cooldown {
        seconds: f32,
        #[serde(default)]
        aborts: Aborts,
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
    Invert,
    ForceSuccess,
}

#[derive(Deserialize)]
#[serde(rename = "Service", deny_unknown_fields)]
pub struct ServiceText {
    pub kind: KindText,
    pub interval: f32,
    #[serde(default)]
    pub deviation: f32,
}
