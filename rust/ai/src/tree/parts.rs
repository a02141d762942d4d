//! The leaves of a tree, which a runner hands to its host: tasks, conditions and actions.

use serde::{Deserialize, Serialize};

use crate::blackboard::{Key, Value};
use crate::steering::Behavior;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Running,
    Succeeded,
    Failed,
}

impl From<bool> for Outcome {
    fn from(success: bool) -> Self {
        if success { Self::Succeeded } else { Self::Failed }
    }
}

/// What a character shows to scripts while a branch runs.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize, PartialEq, Eq)]
pub enum State {
    #[default]
    Patrol,
    Chase,
    Idle,
    Investigate,
    Search,
}

impl State {
    pub const ALL: [Self; 5] = [Self::Patrol, Self::Chase, Self::Idle, Self::Investigate, Self::Search];

    pub fn name(self) -> &'static str {
        ["patrol", "chase", "idle", "investigate", "search"][self as usize]
    }
}

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
pub enum Pace {
    #[default]
    Patrol,
    Chase,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
pub enum TileWay {
    #[default]
    Chase,
    Flee,
    Line,
}

/// A steering behaviour, with the keys of what it is about.
#[derive(Clone, Debug, PartialEq)]
pub struct Steer {
    pub behavior: Behavior,
    pub key: Option<Key>,
    pub other: Option<Key>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Task {
    Wait {
        seconds: f32,
        deviation: f32,
    },
    WaitAtStop,
    LookAround {
        seconds: f32,
    },
    MoveTo {
        key: Key,
        pace: Pace,
        distance: f32,
    },
    Follow {
        key: Key,
        pace: Pace,
        distance: f32,
    },
    RotateToFace {
        key: Key,
    },
    Investigate {
        seconds: f32,
        pace: Pace,
    },
    /// The first is the main one, which ends the task.
    Steer {
        blend: Vec<Steer>,
        pace: Pace,
    },
    TileStep {
        key: Key,
        way: TileWay,
        tile_size: f32,
        pace: Pace,
    },
    FindPatrolPoint {
        key: Key,
    },
    FindPoint {
        key: Key,
        around: Key,
        radius: Option<f32>,
    },
    SetKey {
        key: Key,
        value: Value,
    },
    CopyKey {
        key: Key,
        from: Key,
    },
    MakeNoise {
        loudness: f32,
    },
    CatchTarget,
    /// An index into the tree's actions.
    Act(usize),
}

#[derive(Clone, Debug)]
pub enum Condition {
    IsSet(Key),
    Test { key: Key, relation: Relation, value: Value },
    Compare { key: Key, relation: Relation, other: Key },
    InRange { key: Key, min: f32, max: f32 },
    InCone { key: Key, least_cosine: f32 },
    PathExists { key: Key },
    Act(usize),
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
pub enum Relation {
    Equals,
    NotEquals,
    Above,
    AtLeast,
    Below,
    AtMost,
}

impl Relation {
    pub fn holds(self, left: &Value, right: &Value) -> bool {
        let order = || left.number()?.partial_cmp(&right.number()?);
        match self {
            Self::Equals => left.equals(right),
            Self::NotEquals => !left.equals(right),
            Self::Above => order().is_some_and(|order| order.is_gt()),
            Self::AtLeast => order().is_some_and(|order| order.is_ge()),
            Self::Below => order().is_some_and(|order| order.is_lt()),
            Self::AtMost => order().is_some_and(|order| order.is_le()),
        }
    }
}

/// Something that only the engine can do.
#[derive(Clone, Debug, PartialEq)]
pub struct Action {
    /// Its place among the actions of its tree.
    pub index: usize,
    pub kind: ActionKind,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ActionKind {
    Script { path: String, properties: Vec<(String, Value)> },
    PlayAnimation { name: String, player: Option<String>, wait: bool },
    CallMethod { method: String, node: Option<String>, arguments: Vec<Argument>, result: Option<Key> },
    EmitEvent { name: String, value: Argument },
    SetTree { path: String },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Argument {
    Value(Value),
    Key(Key),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Hook {
    Enter,
    /// With the seconds since the last one.
    Tick(f32),
    /// A tick of a service, whose result does not count.
    Serve(f32),
    Check,
    Exit,
}
