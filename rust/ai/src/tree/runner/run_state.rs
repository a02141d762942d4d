//! Where one character is in a tree.
//!
//! It is all in cells, so that a scripted task can read the active branch in the middle of a tick.

use std::cell::Cell;
use std::sync::Arc;

use crate::states::BehaviorState;
use crate::task_support::task::TaskMemory;
use crate::tree::definition::{BehaviorTree, DecoratorRule};

#[derive(Clone, Copy, Default)]
pub struct NamedState<'a> {
    pub state: Option<BehaviorState>,
    /// The tree's own name for it.
    pub name: Option<&'a Arc<str>>,
}

impl NamedState<'_> {
    /// A node that gives a state, but no name, ends the name from above.
    pub fn below(self, above: Self) -> Self {
        Self {
            state: self.state.or(above.state),
            name: self.name.or(above.name.filter(|_| self.state.is_none())),
        }
    }
}

#[derive(Default)]
pub struct NodeState {
    /// Its decorators have let it in, and its services run.
    pub is_active: Cell<bool>,
    /// Its task or children run. Between two rounds of a loop, they do not.
    pub has_begun: Cell<bool>,
    /// Its random selector has drawn it, its parallel has seen it end, or its utility selector has seen it fail.
    pub was_drawn: Cell<bool>,
    /// The index of the running child. Zero means none, since the root is nobody's child.
    pub child: Cell<u32>,
    pub memory: Cell<TaskMemory>,
}

#[derive(Default)]
pub struct DecoratorState {
    /// Execution has reached this decorator's node, so the decorator may abort later branches.
    pub is_watching: Cell<bool>,
    pub was_passing: Cell<bool>,
    /// A cooldown or time limit ends at this time, and a cached path check expires.
    pub deadline: Cell<f64>,
    pub rounds: Cell<u32>,
}

#[derive(Clone, Copy, Default)]
pub struct ServiceTimer {
    pub last: f64,
    pub due: f64,
}

/// Each list has an entry for every node, decorator or service of the tree, at the same index.
pub struct RunState {
    pub tree: Arc<BehaviorTree>,
    pub nodes: Box<[NodeState]>,
    pub decorators: Box<[DecoratorState]>,
    pub services: Box<[Cell<ServiceTimer>]>,
    /// The earliest time at which anything wants a tick, as far as the current tick has found.
    pub wake_at: Cell<f64>,
}

impl RunState {
    pub fn new(tree: Arc<BehaviorTree>) -> Self {
        Self {
            nodes: tree.nodes.iter().map(|_| NodeState::default()).collect(),
            decorators: tree.decorators.iter().map(|_| DecoratorState::default()).collect(),
            services: tree.services.iter().map(|_| Cell::default()).collect(),
            wake_at: Cell::new(f64::INFINITY),
            tree,
        }
    }

    pub fn wake_by(&self, time: f64) {
        self.wake_at.set(self.wake_at.get().min(time));
    }

    /// Walks from the root to the running task. At a parallel node it takes the main branch while that runs.
    fn branch(&self) -> impl Iterator<Item = usize> {
        let active = |node: usize| self.nodes[node].is_active.get().then_some(node);
        let below = move |&node: &usize| match self.nodes[node].child.get() {
            0 => None,
            child => active(child as usize),
        };
        std::iter::successors(active(0), below)
    }

    /// Returns what the deepest running nodes name as the state, or `None` between two runs of the tree.
    pub fn named_state(&self) -> Option<NamedState<'_>> {
        self.branch().fold(None, |above, node| {
            let node = &self.tree.nodes[node];
            Some(
                NamedState { state: node.state, name: node.state_name.as_ref() }
                    .below(above.unwrap_or_default()),
            )
        })
    }

    /// Names every running node, each before its children, and a main branch before its background.
    pub fn branch_names(&self) -> impl Iterator<Item = &str> {
        let nodes = self.tree.nodes.iter().zip(&self.nodes);
        nodes.filter(|(_, state)| state.is_active.get()).map(|(node, _)| node.name.as_str())
    }

    /// Lists what is counting down, with the seconds left.
    pub fn timers(&self, now: f64) -> Vec<(String, f64)> {
        let nodes = self.tree.nodes.iter().zip(&self.nodes).filter(|(_, state)| state.has_begun.get());
        let tasks = nodes.map(|(node, state)| (node.name.clone(), state.memory.get().deadline));
        let decorators =
            self.tree.decorators.iter().zip(&self.decorators).filter_map(|(decorator, state)| {
                let kind = match decorator.rule {
                    DecoratorRule::Cooldown(_) => "cooldown",
                    DecoratorRule::TimeLimit(_) if self.nodes[decorator.node].is_active.get() => "time limit",
                    _ => return None,
                };
                Some((format!("{} {kind}", self.tree.nodes[decorator.node].name), state.deadline.get()))
            });
        let left = tasks.chain(decorators).map(|(name, deadline)| (name, deadline - now));
        left.filter(|(_, left)| left.is_finite() && *left > 0.0).collect()
    }
}
