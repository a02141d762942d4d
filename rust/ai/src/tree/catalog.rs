//! Lists every part that a tree can have. Tasks bring their own entries.

use std::sync::LazyLock;

use crate::catalog::{CatalogEntry, CatalogField, FieldInput, PartCategory};
use crate::tasks::TASK_CATALOG;

pub static CATALOG: LazyLock<Vec<CatalogEntry>> =
    LazyLock::new(|| [STRUCTURE, TASK_CATALOG, DECORATORS].concat());

pub fn find_catalog_entry(kind: &str, is_decorator: bool) -> Option<&'static CatalogEntry> {
    CATALOG
        .iter()
        .find(|entry| entry.kind == kind && (entry.category == PartCategory::Decorator) == is_decorator)
}

/// Checks whether a field of this name holds the name of a blackboard key, in any part.
pub fn is_key_field(name: &str) -> bool {
    CATALOG.iter().flat_map(|entry| entry.fields).any(|field| {
        field.name == name
            && matches!(field.input, FieldInput::AnyKey | FieldInput::PlaceKey | FieldInput::DeclaredKey)
    })
}

pub const NODE_FIELDS: [CatalogField; 3] = [
    CatalogField::optional("name", FieldInput::Text, "None"),
    CatalogField::optional("state", FieldInput::Choice("Patrol Chase Investigate Search Idle"), "None"),
    CatalogField::optional("state_name", FieldInput::Text, "None"),
];

pub const WEIGHT: CatalogField = CatalogField::optional("weight", FieldInput::Float, "1.0");

pub const SCORES: CatalogField = CatalogField::optional(
    "scores",
    FieldInput::Structs {
        fields: &[
            CatalogField::required("key", FieldInput::AnyKey, r#""suspicion""#),
            CatalogField::optional("from", FieldInput::Float, "0.0"),
            CatalogField::optional("to", FieldInput::Float, "1.0"),
            CatalogField::optional(
                "curve",
                FieldInput::Choice("Linear Quadratic Root Smooth Bell Step"),
                "Linear",
            ),
        ],
        new_entry: r#"(key: "suspicion")"#,
    },
    "[]",
);

/// A tree declares these, and a subtree is given them.
pub const PARAMETERS: CatalogField = CatalogField::optional("parameters", FieldInput::Ron, "{}");
pub const SERVICE_FIELDS: [CatalogField; 2] =
    [CatalogField::required("interval", FieldInput::Float, "0.5"), CatalogField::DEVIATION];

const NEGATE: CatalogField = CatalogField::optional("negate", FieldInput::Bool, "false");
const ABORTS: CatalogField =
    CatalogField::optional("aborts", FieldInput::Choice("None Self LowerPriority Both"), "None");

const fn composite(kind: &'static str, help: &'static str, fields: &'static [CatalogField]) -> CatalogEntry {
    CatalogEntry { kind, category: PartCategory::Composite, help, fields }
}

const fn decorator(kind: &'static str, help: &'static str, fields: &'static [CatalogField]) -> CatalogEntry {
    CatalogEntry { kind, category: PartCategory::Decorator, help, fields }
}

const STRUCTURE: &[CatalogEntry] = &[
    composite("Selector", "Runs its children in order until one succeeds.", &[]),
    composite("Sequence", "Runs its children in order until one fails.", &[]),
    composite("RandomSelector", "Draws its children by weight until one succeeds.", &[]),
    composite(
        "SimpleParallel",
        "Runs its first child, and repeats its second meanwhile.",
        &[CatalogField::optional("finish", FieldInput::Choice("Immediate Delayed"), "Immediate")],
    ),
    composite(
        "Parallel",
        "Runs all its children side by side.",
        &[CatalogField::optional(
            "until",
            FieldInput::Choice("AllSucceed AnySucceeds AnyEnds"),
            "AllSucceed",
        )],
    ),
    composite(
        "UtilitySelector",
        "Runs the child with the best score.",
        &[CatalogField::optional("inertia", FieldInput::Float, "0.1")],
    ),
    // A subtree takes no children in the editor, so it is listed among the tasks.
    CatalogEntry {
        kind: "Subtree",
        category: PartCategory::Task,
        help: "Runs the tree in another file.",
        fields: &[CatalogField::TREE_PATH, PARAMETERS],
    },
];

const DECORATORS: &[CatalogEntry] = &[
    decorator(
        "Blackboard",
        "Lets its node run only if a key passes a test.",
        &[
            CatalogField::required("key", FieldInput::AnyKey, r#""has_line_of_sight""#),
            CatalogField::optional("test", FieldInput::Test, "IsSet"),
            ABORTS,
        ],
    ),
    decorator(
        "Compare",
        "Lets its node run only if two keys compare so.",
        &[
            CatalogField::required("key", FieldInput::AnyKey, r#""player_debt""#),
            CatalogField::required(
                "test",
                FieldInput::Choice("Equals NotEquals Above AtLeast Below AtMost"),
                "Above",
            ),
            CatalogField::required("other", FieldInput::AnyKey, r#""annoyance_level""#),
            ABORTS,
        ],
    ),
    decorator(
        "InRange",
        "Lets its node run only if a place is that far away.",
        &[
            CatalogField::PLACE,
            CatalogField::optional("min", FieldInput::Float, "0.0"),
            CatalogField::required("max", FieldInput::Float, "5.0"),
            NEGATE,
            ABORTS,
        ],
    ),
    decorator(
        "InCone",
        "Lets its node run only if a place is ahead.",
        &[CatalogField::PLACE, CatalogField::required("angle", FieldInput::Float, "90.0"), NEGATE, ABORTS],
    ),
    decorator(
        "PathExists",
        "Lets its node run only if there is a way to a place.",
        &[CatalogField::PLACE, NEGATE, ABORTS],
    ),
    decorator(
        "Script",
        "Lets its node run only if a script of your own says so.",
        &[CatalogField::SCRIPT_PATH, CatalogField::PROPERTIES, NEGATE, ABORTS],
    ),
    decorator(
        "Cooldown",
        "Keeps its node from running again for a time.",
        &[
            CatalogField::SECONDS,
            CatalogField::optional("aborts", FieldInput::Choice("None LowerPriority"), "None"),
        ],
    ),
    decorator("TimeLimit", "Aborts and fails its node after a time.", &[CatalogField::SECONDS]),
    decorator(
        "Chance",
        "Lets its node start only some of the time.",
        &[CatalogField::required("probability", FieldInput::Float, "0.5")],
    ),
    decorator(
        "Loop",
        "Repeats its node while that succeeds.",
        &[CatalogField::required("times", FieldInput::Int, "2")],
    ),
    decorator("LoopForever", "Repeats its node until that fails.", &[]),
    decorator(
        "ForEach",
        "Runs its node once for each item of an array.",
        &[
            CatalogField::required("key", FieldInput::AnyKey, r#""""#),
            CatalogField { name: "item", ..CatalogField::DECLARED_KEY },
        ],
    ),
    decorator(
        "Token",
        "Lets only so many of a squad run their node at once.",
        &[
            CatalogField::required("name", FieldInput::Text, r#""attack""#),
            CatalogField::required("count", FieldInput::Int, "2"),
            CatalogField::optional("key", FieldInput::PlaceKey, "None"),
            CatalogField::optional("aborts", FieldInput::Choice("None LowerPriority"), "None"),
        ],
    ),
    decorator(
        "ScriptDecorator",
        "Lets a script of your own abort or repeat its node, or change the result.",
        &[CatalogField::SCRIPT_PATH, CatalogField::PROPERTIES],
    ),
    decorator("Invert", "Swaps success and failure.", &[]),
    decorator("ForceSuccess", "Turns failure into success.", &[]),
];
