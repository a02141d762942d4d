//! Behaviour trees: shared definitions, read from RON, and a runner for each character.

pub mod draft;
mod file;
mod parts;
mod runner;

use std::ops::Range;
use std::sync::{Arc, LazyLock};

pub use parts::{Action, ActionKind, Argument, Hook, Outcome, State};
pub(crate) use parts::{Condition, Pace, Steer, Task, TileWay};
pub use runner::{Ending, Trace};
pub(crate) use runner::{Host, Memory, Runner, SavedRun};
use serde::Deserialize;

use crate::blackboard::Schema;

pub static DEFAULT_TREE: LazyLock<Arc<Tree>> = LazyLock::new(|| {
    let text = include_str!("../../../../addons/karst/trees/debt_collector.ron");
    Arc::new(Tree::parse(text).expect("the built-in tree is tested"))
});

/// A checked tree. Its nodes are in priority order: each before its children.
#[derive(Debug, Default)]
pub struct Tree {
    nodes: Vec<Node>,
    /// In the order of their nodes, as are the services.
    decorators: Vec<Decorator>,
    services: Vec<Service>,
    /// The decorators that abort lower priorities.
    observers: Vec<usize>,
    actions: Vec<Action>,
    files: Vec<String>,
    pub(crate) schema: Arc<Schema>,
}

impl Tree {
    /// One that waits for ever.
    pub fn idle() -> Arc<Self> {
        static IDLE: LazyLock<Arc<Tree>> = LazyLock::new(|| {
            let text = r#"(version: 1, root: (name: "No tree", kind: Wait(seconds: 1e6)))"#;
            Arc::new(Tree::parse(text).expect("the idle tree is tested"))
        });
        Arc::clone(&IDLE)
    }

    pub fn actions(&self) -> &[Action] {
        &self.actions
    }

    /// Whether any of its tasks goes somewhere.
    pub fn has_moving_tasks(&self) -> bool {
        use Task::{Follow, Investigate, MoveTo, Steer, TileStep};
        let moves = |task: &Task| {
            matches!(
                task,
                MoveTo { .. } | Follow { .. } | Investigate { .. } | Steer { .. } | TileStep { .. }
            )
        };
        self.nodes.iter().any(|node| matches!(&node.role, Role::Task(task) if moves(task)))
    }

    /// The subtrees, scripts and other trees that it names.
    pub fn files(&self) -> &[String] {
        &self.files
    }

    fn children(&self, node: usize) -> impl Iterator<Item = usize> + Clone {
        let end = self.nodes[node].end;
        let inside = move |child: usize| (child < end).then_some(child);
        std::iter::successors(inside(node + 1), move |&child| inside(self.nodes[child].end))
    }
}

#[derive(Debug)]
struct Node {
    name: String,
    kind_name: &'static str,
    role: Role,
    parent: Option<usize>,
    /// The index after the last node below this one.
    end: usize,
    state: Option<State>,
    /// Its share of the draws of a random selector.
    weight: f32,
    decorators: Range<usize>,
    services: Range<usize>,
    /// The observers on it and below it.
    observers: Range<usize>,
}

#[derive(Debug)]
enum Role {
    Selector,
    Sequence,
    RandomSelector,
    SimpleParallel(Finish),
    Task(Task),
}

/// What becomes of a background branch when the main one ends.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
enum Finish {
    #[default]
    Immediate,
    Delayed,
}

#[derive(Debug)]
struct Service {
    task: Task,
    interval: f32,
    deviation: f32,
}

#[derive(Debug)]
struct Decorator {
    node: usize,
    rule: Rule,
    aborts: Aborts,
}

#[derive(Debug)]
enum Rule {
    Holds {
        condition: Condition,
        negate: bool,
    },
    Cooldown(f32),
    Chance(f32),
    TimeLimit(f32),
    /// `None` is for ever.
    Loop(Option<u32>),
    Invert,
    ForceSuccess,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
enum Aborts {
    #[default]
    None,
    #[serde(rename = "Self")]
    OwnBranch,
    LowerPriority,
    Both,
}

impl Aborts {
    fn own_branch(self) -> bool {
        matches!(self, Self::OwnBranch | Self::Both)
    }

    fn lower_priority(self) -> bool {
        matches!(self, Self::LowerPriority | Self::Both)
    }
}
