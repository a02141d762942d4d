//! A tree once it has been read and checked.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use serde::Deserialize;

use super::utility::Consideration;
use crate::blackboard::BlackboardSchema;
use crate::blackboard::{BlackboardKey, KeyDeclaration};
use crate::claims::TokenRule;
use crate::conditions::Condition;
use crate::environment::ScriptCall;
use crate::states::BehaviorState;
use crate::tasks::Task;

/// A checked tree. Its nodes are in priority order: each before its children.
#[derive(Debug, Default)]
pub struct BehaviorTree {
    pub(super) nodes: Vec<TreeNode>,
    /// Decorators and services are in the order of their nodes.
    pub(super) decorators: Vec<Decorator>,
    pub(super) services: Vec<Service>,
    /// The indices of the decorators that abort lower priorities.
    pub(super) observers: Vec<usize>,
    pub(super) has_moving_tasks: bool,
    pub(super) calls_scene: bool,
    pub(super) files: Vec<String>,
    pub(super) source: TreeSource,
    pub(crate) schema: Arc<BlackboardSchema>,
}

/// The text of a tree and of its subtrees, from which it can be read again with the keys of another tree.
#[derive(Debug, Default)]
pub struct TreeSource {
    pub path: String,
    pub text: String,
    pub subtrees: BTreeMap<String, String>,
}

impl BehaviorTree {
    /// Returns the keys that it declares.
    pub fn keys(&self) -> &[KeyDeclaration] {
        self.schema.declared()
    }

    /// Checks whether any of its parts calls a script or a node, which might move or free the character.
    pub fn calls_scene(&self) -> bool {
        self.calls_scene
    }

    pub fn has_moving_tasks(&self) -> bool {
        self.has_moving_tasks
    }

    /// Returns the paths of the subtrees, scripts and other trees that it names.
    pub fn files(&self) -> &[String] {
        &self.files
    }

    pub(super) fn children(&self, node: usize) -> impl Iterator<Item = usize> + Clone {
        let end = self.nodes[node].end;
        let inside = move |child: usize| (child < end).then_some(child);
        std::iter::successors(inside(node + 1), move |&child| inside(self.nodes[child].end))
    }
}

#[derive(Debug)]
pub struct TreeNode {
    pub(super) name: String,
    pub(super) kind_name: &'static str,
    pub(super) behavior: NodeBehavior,
    pub(super) parent: Option<usize>,
    /// The index after the last node below this one.
    pub(super) end: usize,
    pub(super) state: Option<BehaviorState>,
    /// The tree's own name for the state.
    pub(super) state_name: Option<Arc<str>>,
    /// A utility selector multiplies these with the weight.
    pub(super) scores: Vec<Consideration>,
    /// A random selector draws this node in proportion to its weight.
    pub(super) weight: f32,
    pub(super) decorators: Range<usize>,
    pub(super) services: Range<usize>,
    /// This range of the tree's observers is on this node or below it.
    pub(super) observers: Range<usize>,
}

#[derive(Debug)]
pub enum NodeBehavior {
    Selector,
    Sequence,
    RandomSelector,
    SimpleParallel(ParallelFinish),
    Parallel(ParallelEnd),
    /// Another child must beat the running one by this much.
    UtilitySelector {
        inertia: f32,
    },
    Task(Task),
}

/// When a parallel of any number of children ends.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(rename = "Until")]
pub enum ParallelEnd {
    /// It fails as soon as one child does.
    #[default]
    AllSucceed,
    /// It fails once all children have.
    AnySucceeds,
    /// It has the result of the first child that ends.
    AnyEnds,
}

/// What becomes of a background branch when the main one ends.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(rename = "Finish")]
pub enum ParallelFinish {
    #[default]
    Immediate,
    Delayed,
}

#[derive(Debug)]
pub struct Service {
    pub(super) task: Task,
    pub(super) interval: f32,
    pub(super) deviation: f32,
}

#[derive(Debug)]
pub struct Decorator {
    pub(super) node: usize,
    pub(super) rule: DecoratorRule,
    pub(super) aborts: AbortMode,
}

#[derive(Debug)]
pub enum DecoratorRule {
    Holds {
        condition: Condition,
        negate: bool,
    },
    Cooldown(f32),
    Chance(f32),
    TimeLimit(f32),
    /// A loop without a count runs for ever.
    Loop(Option<u32>),
    /// A loop with a round for each item of an array.
    ForEach {
        array: BlackboardKey,
        item: BlackboardKey,
    },
    Token(TokenRule),
    /// A script that can refuse, abort and repeat its node, and change its result.
    Scripted(ScriptCall),
    Invert,
    ForceSuccess,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(rename = "Aborts")]
pub enum AbortMode {
    #[default]
    None,
    #[serde(rename = "Self")]
    OwnBranch,
    LowerPriority,
    Both,
}

impl AbortMode {
    pub(super) fn own_branch(self) -> bool {
        matches!(self, Self::OwnBranch | Self::Both)
    }

    pub(super) fn lower_priority(self) -> bool {
        matches!(self, Self::LowerPriority | Self::Both)
    }
}
