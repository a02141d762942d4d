//! A run as it stands in a saved game.

use std::sync::Arc;

use karst_base::derive_seed;
use serde::{Deserialize, Serialize};

use super::{Guard, Host, Memory, Runner, Timer};
use crate::character::Time;
use crate::tree::{Hook, Role, Rule, Task, Tree};

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct SavedRun {
    /// The tree's fingerprint. The numbers below mean nothing in a tree with another.
    shape: String,
    nodes: Vec<SavedNode>,
    decorators: Vec<SavedGuard>,
    /// The last and next run of each.
    services: Vec<(Time, Time)>,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct SavedNode {
    index: usize,
    active: bool,
    begun: bool,
    drawn: bool,
    child: u32,
    until: Time,
    count: u32,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct SavedGuard {
    watching: bool,
    passing: bool,
    until: Time,
    rounds: u32,
}

impl Tree {
    /// The same for trees that differ only in names, numbers and keys.
    fn fingerprint(&self) -> String {
        let nodes = self.nodes.iter().fold(0, |hash: u64, node| {
            let counts = [node.end, node.decorators.end, node.services.end];
            derive_seed(hash, &format!("{} {counts:?}", node.kind_name))
        });
        let all = self.decorators.iter().fold(nodes, |hash, decorator| match decorator.rule {
            Rule::Cooldown(_) => derive_seed(hash, "Cooldown"),
            Rule::TimeLimit(_) => derive_seed(hash, "TimeLimit"),
            _ => derive_seed(hash, ""),
        });
        format!("{all:016x}")
    }
}

impl SavedRun {
    pub fn fits(&self, tree: &Tree) -> bool {
        self.shape == tree.fingerprint()
    }
}

impl Runner {
    pub fn save(&self) -> SavedRun {
        let nodes = self.slots.iter().enumerate().map(|(index, slot)| SavedNode {
            index,
            active: slot.is_active.get(),
            begun: slot.has_begun.get(),
            drawn: slot.was_drawn.get(),
            child: slot.child.get(),
            until: Time(slot.memory.get().until),
            count: slot.memory.get().count,
        });
        let guard = |guard: &Guard| SavedGuard {
            watching: guard.is_watching.get(),
            passing: guard.was_passing.get(),
            until: Time(guard.until.get()),
            rounds: guard.rounds.get(),
        };
        SavedRun {
            shape: self.tree.fingerprint(),
            nodes: nodes.filter(|node| node.active || node.drawn).collect(),
            decorators: self.guards.iter().map(guard).collect(),
            services: self
                .timers
                .iter()
                .map(|timer| (Time(timer.get().last), Time(timer.get().due)))
                .collect(),
        }
    }

    /// A tree whose shape has changed since starts from its root. `None` if the run is impossible.
    pub fn restored(tree: &Arc<Tree>, saved: &SavedRun) -> Option<Self> {
        let runner = Self::new(Arc::clone(tree));
        if !saved.fits(tree) {
            return Some(runner);
        }
        for node in &saved.nodes {
            let slot = runner.slots.get(node.index)?;
            slot.is_active.set(node.active);
            slot.has_begun.set(node.begun);
            slot.was_drawn.set(node.drawn);
            slot.child.set(node.child);
            slot.memory.set(Memory { until: node.until.0, count: node.count });
        }
        for (guard, saved) in runner.guards.iter().zip(&saved.decorators) {
            guard.is_watching.set(saved.watching);
            guard.was_passing.set(saved.passing);
            guard.until.set(saved.until.0);
            guard.rounds.set(saved.rounds);
        }
        for (timer, &(last, due)) in runner.timers.iter().zip(&saved.services) {
            timer.set(Timer { last: last.0, due: due.0 });
        }
        let is_whole =
            (saved.decorators.len(), saved.services.len()) == (runner.guards.len(), runner.timers.len());
        (is_whole && (0..tree.nodes.len()).all(|index| runner.is_possible(index))).then_some(runner)
    }

    fn is_possible(&self, index: usize) -> bool {
        let (slot, child) = (&self.slots[index], self.slots[index].child.get() as usize);
        let is_reached = self.tree.nodes[index].parent.is_none_or(|parent| {
            let is_parallel = matches!(self.tree.nodes[parent].role, Role::SimpleParallel(_));
            self.slots[parent].has_begun.get()
                && (is_parallel || self.slots[parent].child.get() as usize == index)
        });
        (child == 0 || slot.has_begun.get() && self.tree.children(index).any(|known| known == child))
            && (slot.is_active.get() || !slot.has_begun.get())
            && (is_reached || !slot.is_active.get())
    }

    /// Enters the actions that were running when the game was saved. The engine has kept nothing of them.
    pub fn resume(&self, host: &mut impl Host) {
        for (index, slot) in self.slots.iter().enumerate().filter(|(_, slot)| slot.is_active.get()) {
            self.scripts_around(index).for_each(|action| host.hook(action, Hook::Enter));
            if let (&Role::Task(Task::Act(action)), true) =
                (&self.tree.nodes[index].role, slot.has_begun.get())
            {
                host.hook(action, Hook::Enter);
            }
        }
    }
}
