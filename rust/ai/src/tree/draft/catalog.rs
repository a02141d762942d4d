//! Every part that a tree can have, with its fields, for a palette and an inspector.

use self::Input::*;
use self::Role::{Composite, Decorator, Task, TaskOrService};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Composite,
    Task,
    TaskOrService,
    Decorator,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Input {
    Flag,
    Whole,
    Number,
    Text,
    /// One of these words.
    Word(&'static str),
    /// With this filter.
    File(&'static str),
    AnyKey,
    /// A key of type Vector or Object.
    Place,
    /// A key that the tree declares.
    OwnKey,
    Value,
    Test,
    Values,
    Behaviors,
    Properties,
}

/// Its name, its kind, and as RON what it is when left out. That is `!` before what a new one has, if it cannot be.
pub type Field = (&'static str, Input, &'static str);

pub struct Entry {
    pub kind: &'static str,
    pub role: Role,
    pub help: &'static str,
    pub fields: &'static [Field],
}

impl Entry {
    pub fn find(kind: &str, is_decorator: bool) -> Option<&'static Self> {
        CATALOG.iter().find(|entry| entry.kind == kind && (entry.role == Decorator) == is_decorator)
    }

    /// A new one, as RON.
    pub fn template(&self) -> String {
        let needed = self
            .fields
            .iter()
            .filter_map(|(name, _, default)| Some(format!("{name}: {}", default.strip_prefix('!')?)));
        if self.fields.is_empty() {
            self.kind.into()
        } else {
            format!("{}({})", self.kind, needed.collect::<Vec<_>>().join(", "))
        }
    }
}

const PLACE: Field = ("key", Place, "!\"home_position\"");
const OWN_KEY: Field = ("key", OwnKey, "!\"\"");
const PACE: Field = ("pace", Word("Patrol Chase"), "Patrol");
const SECONDS: Field = ("seconds", Number, "!1.0");
const DEVIATION: Field = ("deviation", Number, "0.0");
const DISTANCE: Field = ("distance", Number, "0.0");
const NEGATE: Field = ("negate", Flag, "false");
const ABORTS: Field = ("aborts", Word("None Self LowerPriority Both"), "None");
const TREE: Field = ("path", File("*.ron"), "!\"\"");
const SCRIPT: Field = ("path", File("*.gd"), "!\"\"");
const PROPERTIES: Field = ("properties", Properties, "{}");
const BEHAVIOR: Field = (
    "behavior",
    Word(
        "Idle Wander Seek Flee Arrive Depart Pursuit Evasion Interpose Hide Separation Alignment Cohesion AvoidObstacles Attraction Repulsion",
    ),
    "!Wander",
);
const ABOUT: [Field; 3] = [("key", Place, "None"), ("other", Place, "None"), ("distance", Number, "None")];

pub const NODE_FIELDS: [Field; 3] = [
    ("name", Text, "None"),
    ("state", Word("Patrol Chase Investigate Search Idle"), "None"),
    ("weight", Number, "1.0"),
];
pub const SERVICE_FIELDS: [Field; 2] = [("interval", Number, "!0.5"), DEVIATION];
pub const BLEND_FIELDS: [Field; 6] =
    [BEHAVIOR, ABOUT[0], ABOUT[1], ABOUT[2], ("weight", Number, "1.0"), ("priority", Whole, "0")];

macro_rules! catalog {
    ($($role:ident $kind:ident $help:literal [$($field:expr),*])*) => {
        pub const CATALOG: &[Entry] = &[$(Entry { kind: stringify!($kind), role: $role, help: $help, fields: &[$($field),*] }),*];
    };
}

catalog! {
    Composite Selector "Runs its children in order until one succeeds." []
    Composite Sequence "Runs its children in order until one fails." []
    Composite RandomSelector "Draws its children by weight until one succeeds." []
    Composite SimpleParallel "Runs its first child, and repeats its second meanwhile."
        [("finish", Word("Immediate Delayed"), "Immediate")]
    Task Subtree "Runs the tree in another file." [TREE]
    Task Wait "Does nothing for a time." [SECONDS, DEVIATION]
    Task WaitAtStop "Waits for as long as the patrol's stop says." []
    Task LookAround "Turns to one side and then the other." [SECONDS]
    Task MoveTo "Goes to a place, and fails if there is no way." [PLACE, PACE, DISTANCE]
    Task Follow "Stays with a place until it is aborted." [PLACE, PACE, DISTANCE]
    Task RotateToFace "Turns toward a place." [PLACE]
    Task Investigate "Goes to the latest clue, and looks around." [SECONDS, PACE]
    Task Steer "Wanders, flees, pursues, hides or flocks, without a map."
        [BEHAVIOR, ABOUT[0], ABOUT[1], ABOUT[2], PACE, ("blend", Behaviors, "[]")]
    Task TileStep "Walks one tile toward or away from a place."
        [PLACE, ("way", Word("Chase Flee Line"), "Chase"), ("tile_size", Number, "1.0"), PACE]
    TaskOrService FindPatrolPoint "Stores the next stop of the patrol in a key." [OWN_KEY]
    TaskOrService FindPoint "Stores a random reachable point near a place in a key."
        [OWN_KEY, ("around", Place, PLACE.2), ("radius", Number, "None")]
    TaskOrService SetKey "Stores a value in a key." [OWN_KEY, ("value", Value, "!Unset")]
    TaskOrService MakeNoise "Makes a noise that others hear." [("loudness", Number, "1.0")]
    TaskOrService CatchTarget "Catches the target if it is in reach." []
    Task PlayAnimation "Plays an animation of an AnimationPlayer."
        [("name", Text, "!\"\""), ("player", Text, "None"), ("wait", Flag, "true")]
    TaskOrService CallMethod "Calls a method of the character or another node."
        [("method", Text, "!\"\""), ("node", Text, "None"), ("arguments", Values, "[]"), ("result", OwnKey, "None")]
    TaskOrService EmitEvent "Emits the signal event_emitted." [("name", Text, "!\"event\""), ("value", Value, "Unset")]
    Task SetTree "Swaps the character's tree for another." [TREE]
    TaskOrService Script "Runs a script of your own." [SCRIPT, PROPERTIES]
    Decorator Blackboard "Lets its node run only if a key passes a test."
        [("key", AnyKey, "!\"has_line_of_sight\""), ("test", Test, "IsSet"), ABORTS]
    Decorator Compare "Lets its node run only if two keys compare so."
        [("key", AnyKey, "!\"player_debt\""), ("test", Word("Equals NotEquals Above AtLeast Below AtMost"), "!Above"),
         ("other", AnyKey, "!\"annoyance_level\""), ABORTS]
    Decorator InRange "Lets its node run only if a place is that far away."
        [PLACE, ("min", Number, "0.0"), ("max", Number, "!5.0"), NEGATE, ABORTS]
    Decorator InCone "Lets its node run only if a place is ahead." [PLACE, ("angle", Number, "!90.0"), NEGATE, ABORTS]
    Decorator PathExists "Lets its node run only if there is a way to a place." [PLACE, NEGATE, ABORTS]
    Decorator Script "Lets its node run only if a script of your own says so." [SCRIPT, PROPERTIES, NEGATE, ABORTS]
    Decorator Cooldown "Keeps its node from running again for a time." [SECONDS, ("aborts", Word("None LowerPriority"), "None")]
    Decorator TimeLimit "Aborts and fails its node after a time." [SECONDS]
    Decorator Chance "Lets its node start only some of the time." [("probability", Number, "!0.5")]
    Decorator Loop "Repeats its node while that succeeds." [("times", Whole, "!2")]
    Decorator LoopForever "Repeats its node until that fails." []
    Decorator Invert "Swaps success and failure." []
    Decorator ForceSuccess "Turns failure into success." []
}
