//! A run as it stands in a saved game.

use std::sync::Arc;

use karst_base::derive_seed;
use serde::{Deserialize, Serialize};

use crate::saved_values::SavedTime;
use crate::task_support::task::TaskMemory;
use crate::tree::definition::{BehaviorTree, DecoratorRule, NodeBehavior};
use crate::tree::runner::run_state::{DecoratorState, RunState, ServiceTimer};

#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct SavedRun {
    /// The tree's fingerprint. The numbers below mean nothing in a tree with another.
    shape: String,
    nodes: Vec<SavedNode>,
    decorators: Vec<SavedDecorator>,
    /// Each service has the time of its last run and that of its next.
    services: Vec<(SavedTime, SavedTime)>,
}

#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct SavedNode {
    index: usize,
    active: bool,
    begun: bool,
    drawn: bool,
    child: u32,
    until: SavedTime,
    count: u32,
}

#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct SavedDecorator {
    watching: bool,
    passing: bool,
    until: SavedTime,
    rounds: u32,
}

/// Trees that differ only in names, numbers and keys have the same fingerprint.
fn fingerprint(tree: &BehaviorTree) -> String {
    let nodes = tree.nodes.iter().fold(0, |hash: u64, node| {
        let counts = [node.end, node.decorators.end, node.services.end];
        derive_seed(hash, &format!("{} {counts:?}", node.kind_name))
    });
    let all = tree.decorators.iter().fold(nodes, |hash, decorator| match decorator.rule {
        DecoratorRule::Cooldown(_) => derive_seed(hash, "Cooldown"),
        DecoratorRule::TimeLimit(_) => derive_seed(hash, "TimeLimit"),
        _ => derive_seed(hash, ""),
    });
    format!("{all:016x}")
}

impl SavedRun {
    pub fn fits(&self, tree: &BehaviorTree) -> bool {
        self.shape == fingerprint(tree)
    }

    pub fn capture(run: &RunState) -> Self {
        let nodes = run.nodes.iter().enumerate().map(|(index, state)| SavedNode {
            index,
            active: state.is_active.get(),
            begun: state.has_begun.get(),
            drawn: state.was_drawn.get(),
            child: state.child.get(),
            until: SavedTime(state.memory.get().deadline),
            count: state.memory.get().counter,
        });
        let decorator = |decorator: &DecoratorState| SavedDecorator {
            watching: decorator.is_watching.get(),
            passing: decorator.was_passing.get(),
            until: SavedTime(decorator.deadline.get()),
            rounds: decorator.rounds.get(),
        };
        Self {
            shape: fingerprint(&run.tree),
            nodes: nodes.filter(|node| node.active || node.drawn).collect(),
            decorators: run.decorators.iter().map(decorator).collect(),
            services: run
                .services
                .iter()
                .map(|timer| (SavedTime(timer.get().last), SavedTime(timer.get().due)))
                .collect(),
        }
    }

    /// A tree whose shape has changed since starts from its root. Returns `None` if the run is impossible.
    pub fn restore(&self, tree: &Arc<BehaviorTree>) -> Option<RunState> {
        let run = RunState::new(Arc::clone(tree));
        if !self.fits(tree) {
            return Some(run);
        }
        for node in &self.nodes {
            let state = run.nodes.get(node.index)?;
            state.is_active.set(node.active);
            state.has_begun.set(node.begun);
            state.was_drawn.set(node.drawn);
            state.child.set(node.child);
            state.memory.set(TaskMemory { deadline: node.until.0, counter: node.count });
        }
        for (decorator, saved) in run.decorators.iter().zip(&self.decorators) {
            decorator.is_watching.set(saved.watching);
            decorator.was_passing.set(saved.passing);
            decorator.deadline.set(saved.until.0);
            decorator.rounds.set(saved.rounds);
        }
        for (timer, &(last, due)) in run.services.iter().zip(&self.services) {
            timer.set(ServiceTimer { last: last.0, due: due.0 });
        }
        let is_whole =
            (self.decorators.len(), self.services.len()) == (run.decorators.len(), run.services.len());
        (is_whole && (0..tree.nodes.len()).all(|index| is_possible(&run, index))).then_some(run)
    }
}

/// Checks that a tick could have left this node as it is.
fn is_possible(run: &RunState, index: usize) -> bool {
    let state = &run.nodes[index];
    let child = run.nodes[index].child.get() as usize;
    let is_reached = run.tree.nodes[index].parent.is_none_or(|parent| {
        let is_parallel = matches!(
            run.tree.nodes[parent].behavior,
            NodeBehavior::SimpleParallel(_) | NodeBehavior::Parallel(_)
        );
        run.nodes[parent].has_begun.get() && (is_parallel || run.nodes[parent].child.get() as usize == index)
    });
    (child == 0 || state.has_begun.get() && run.tree.children(index).any(|known| known == child))
        && (state.is_active.get() || !state.has_begun.get())
        && (is_reached || !state.is_active.get())
}
