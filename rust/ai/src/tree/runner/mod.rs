//! One character's way through a tree, with Unreal's rules for aborts.
//!
//! Its state is in cells, so that a scripted task can read the active branch in the middle of a tick.

mod composites;
mod decorators;
mod saved;
#[cfg(test)]
mod tests;
mod trace;

use std::cell::{Cell, RefCell};
use std::sync::Arc;

pub use saved::SavedRun;
pub use trace::{Ending, Trace};

use super::{Condition, Hook, Outcome, Role, Rule, State, Task, Tree};

/// What a running task keeps. It is saved with the game.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Memory {
    /// A time on the host's clock at which the task wants a tick.
    pub until: f64,
    pub count: u32,
}

impl Default for Memory {
    fn default() -> Self {
        Self { until: f64::INFINITY, count: 0 }
    }
}

/// Carries out tasks, conditions and services. Exactly one `exit` follows each `enter`.
pub trait Host {
    /// In seconds of game time.
    fn now(&self) -> f64;
    /// Uniform from 0 up to 1.
    fn draw(&mut self) -> f32;
    fn holds(&mut self, condition: &Condition) -> bool;
    fn enter(&mut self, task: &Task, memory: &mut Memory);
    /// `elapsed` is the time since the last tick of this task, so zero on the first.
    fn tick(&mut self, node: usize, task: &Task, memory: &mut Memory, elapsed: f32) -> Outcome;
    fn exit(&mut self, node: usize, task: &Task);
    fn serve(&mut self, task: &Task, elapsed: f32);
    /// The enter or exit hook of an action.
    fn hook(&mut self, action: usize, hook: Hook);
    /// Whether the run is about to be stopped, so that nothing more should start.
    fn is_interrupted(&self) -> bool;

    /// A random time within `deviation` of `seconds`.
    fn vary(&mut self, seconds: f32, deviation: f32) -> f64 {
        if deviation > 0.0 { seconds + deviation * (2.0 * self.draw() - 1.0) } else { seconds }.into()
    }
}

#[derive(Default)]
struct Slot {
    /// Its decorators have let it in, and its services run.
    is_active: Cell<bool>,
    /// Its task or children run. Between two rounds of a loop, they do not.
    has_begun: Cell<bool>,
    /// Its random selector has drawn it.
    was_drawn: Cell<bool>,
    child: Cell<u32>,
    memory: Cell<Memory>,
}

#[derive(Default)]
struct Guard {
    /// Its node was reached, so it may abort what runs after that.
    is_watching: Cell<bool>,
    was_passing: Cell<bool>,
    until: Cell<f64>,
    rounds: Cell<u32>,
}

#[derive(Clone, Copy, Default)]
struct Timer {
    last: f64,
    due: f64,
}

/// What goes down the tree with a tick.
#[derive(Clone, Copy)]
struct Pass {
    elapsed: f32,
    /// The observer that caused an abort. Sequences on the way to it skip their earlier steps.
    heading_for: usize,
}

impl Pass {
    const FRESH: Self = Self { elapsed: 0.0, heading_for: 0 };
}

pub struct Runner {
    tree: Arc<Tree>,
    slots: Box<[Slot]>,
    guards: Box<[Guard]>,
    timers: Box<[Cell<Timer>]>,
    wake_at: Cell<f64>,
    recording: RefCell<Option<Box<trace::Recording>>>,
}

impl Runner {
    pub fn new(tree: Arc<Tree>) -> Self {
        Self {
            slots: tree.nodes.iter().map(|_| Slot::default()).collect(),
            guards: tree.decorators.iter().map(|_| Guard::default()).collect(),
            timers: tree.services.iter().map(|_| Cell::default()).collect(),
            wake_at: Cell::new(f64::INFINITY),
            recording: RefCell::default(),
            tree,
        }
    }

    pub fn tree(&self) -> &Arc<Tree> {
        &self.tree
    }

    /// From the root to the running task. At a parallel node it takes the main branch while that runs.
    fn branch(&self) -> impl Iterator<Item = usize> {
        let active = |node: usize| self.slots[node].is_active.get().then_some(node);
        let below = move |&node: &usize| match self.slots[node].child.get() {
            0 => None,
            child => active(child as usize),
        };
        std::iter::successors(active(0), below)
    }

    /// That of the deepest running node that names one. `None` between two runs of the tree.
    pub fn state(&self) -> Option<State> {
        self.branch().fold(None, |state, node| self.tree.nodes[node].state.or(state).or(Some(State::Idle)))
    }

    /// Every running node, each before its children, and a main branch before its background.
    pub fn branch_names(&self) -> impl Iterator<Item = &str> {
        let nodes = self.tree.nodes.iter().zip(&self.slots);
        nodes.filter(|(_, slot)| slot.is_active.get()).map(|(node, _)| node.name.as_str())
    }

    /// What is counting down, and the seconds left.
    pub fn timers(&self, now: f64) -> Vec<(String, f64)> {
        let nodes = self.tree.nodes.iter().zip(&self.slots).filter(|(_, slot)| slot.has_begun.get());
        let tasks = nodes.map(|(node, slot)| (node.name.clone(), slot.memory.get().until));
        let guards = self.tree.decorators.iter().zip(&self.guards).filter_map(|(decorator, guard)| {
            let kind = match decorator.rule {
                Rule::Cooldown(_) => "cooldown",
                Rule::TimeLimit(_) if self.slots[decorator.node].is_active.get() => "time limit",
                _ => return None,
            };
            Some((format!("{} {kind}", self.tree.nodes[decorator.node].name), guard.until.get()))
        });
        let left = tasks.chain(guards).map(|(name, until)| (name, until - now));
        left.filter(|(_, left)| left.is_finite() && *left > 0.0).collect()
    }

    /// Runs until its tasks need more time, and returns when a timer next wants a tick. A tree that
    /// ends starts again on the next one.
    pub fn tick(&self, host: &mut impl Host, elapsed: f32) -> f64 {
        self.wake_at.set(f64::INFINITY);
        let was_running = self.slots[0].is_active.get();
        if self.run(host, 0, Pass { elapsed, heading_for: 0 }) != Outcome::Running && was_running {
            self.wake_by(host.now());
        }
        self.wake_at.get()
    }

    /// Exits all that runs.
    pub fn stop(&self, host: &mut impl Host) {
        self.leave(host, 0);
    }

    fn wake_by(&self, time: f64) {
        self.wake_at.set(self.wake_at.get().min(time));
    }

    fn run(&self, host: &mut impl Host, index: usize, pass: Pass) -> Outcome {
        if host.is_interrupted() {
            return Outcome::Running;
        }
        let outcome = if !self.slots[index].is_active.get() {
            if !self.admits(host, index) {
                self.record(host.now(), index, Ending::Blocked);
                return self.amend(index, Outcome::Failed);
            }
            self.activate(host, index);
            self.run_rounds(host, index, Pass { elapsed: 0.0, ..pass })
        } else if self.still_holds(host, index) {
            self.run_services(host, index);
            self.run_rounds(host, index, pass)
        } else {
            self.leave(host, index);
            return self.amend(index, Outcome::Failed);
        };
        if outcome == Outcome::Running {
            return outcome;
        }
        self.end(host, index, outcome.into());
        self.amend(index, outcome)
    }

    /// A round that took no time is followed by the next only in the next tick, so no loop can hang.
    fn run_rounds(&self, host: &mut impl Host, index: usize, mut pass: Pass) -> Outcome {
        loop {
            let took_time = self.slots[index].has_begun.get();
            let outcome = self.run_body(host, index, pass);
            if outcome != Outcome::Succeeded || !self.goes_round_again(index) {
                return outcome;
            }
            self.end_body(host, index);
            if !took_time {
                return Outcome::Running;
            }
            pass = Pass::FRESH;
        }
    }

    fn run_body(&self, host: &mut impl Host, index: usize, pass: Pass) -> Outcome {
        if host.is_interrupted() {
            return Outcome::Running;
        }
        let slot = &self.slots[index];
        let is_new = !slot.has_begun.replace(true);
        let pass = if is_new { Pass { elapsed: 0.0, ..pass } } else { pass };
        if is_new {
            slot.memory.take();
        }
        match &self.tree.nodes[index].role {
            Role::Selector => self.run_in_order(host, index, pass, Outcome::Failed),
            Role::Sequence => self.run_in_order(host, index, pass, Outcome::Succeeded),
            Role::RandomSelector => self.run_at_random(host, index, pass),
            &Role::SimpleParallel(finish) => self.run_in_parallel(host, index, pass, finish),
            Role::Task(task) => {
                let mut memory = slot.memory.get();
                if is_new {
                    host.enter(task, &mut memory);
                }
                if is_new && host.is_interrupted() {
                    return Outcome::Running;
                }
                let outcome = host.tick(index, task, &mut memory, pass.elapsed);
                slot.memory.set(memory);
                if outcome == Outcome::Running {
                    self.wake_by(memory.until);
                }
                outcome
            }
        }
    }

    fn activate(&self, host: &mut impl Host, index: usize) {
        self.slots[index].is_active.set(true);
        self.start_decorators(host, index);
        self.scripts_around(index).for_each(|action| host.hook(action, Hook::Enter));
        for number in self.tree.nodes[index].services.clone() {
            self.timers[number].set(Timer { last: host.now(), due: host.now() });
        }
        self.run_services(host, index);
    }

    fn run_services(&self, host: &mut impl Host, index: usize) {
        for number in self.tree.nodes[index].services.clone() {
            let (service, Timer { last, due }) = (&self.tree.services[number], self.timers[number].get());
            let now = host.now();
            if due <= now && !host.is_interrupted() {
                host.serve(&service.task, (now - last) as f32);
                let due = (due + host.vary(service.interval, service.deviation)).max(now);
                self.timers[number].set(Timer { last: now, due });
            }
        }
    }

    /// The actions among a node's conditions and services, which enter and exit with it.
    fn scripts_around(&self, index: usize) -> impl DoubleEndedIterator<Item = usize> {
        let node = &self.tree.nodes[index];
        let conditions = self.tree.decorators[node.decorators.clone()].iter().filter_map(|decorator| {
            let Rule::Holds { condition: Condition::Act(action), .. } = decorator.rule else { return None };
            Some(action)
        });
        let services = self.tree.services[node.services.clone()]
            .iter()
            .filter_map(|service| if let Task::Act(action) = service.task { Some(action) } else { None });
        conditions.chain(services)
    }

    fn end_body(&self, host: &mut impl Host, index: usize) {
        let slot = &self.slots[index];
        if slot.has_begun.replace(false) {
            match &self.tree.nodes[index].role {
                Role::Task(task) => host.exit(index, task),
                _ => self.tree.children(index).for_each(|child| self.leave(host, child)),
            }
            slot.child.set(0);
        }
    }

    fn leave(&self, host: &mut impl Host, index: usize) {
        self.end(host, index, Ending::Aborted);
    }

    /// Takes a node off the branch, with all that is below it.
    fn end(&self, host: &mut impl Host, index: usize, ending: Ending) {
        if self.slots[index].is_active.get() {
            self.end_body(host, index);
            self.scripts_around(index).rev().for_each(|action| host.hook(action, Hook::Exit));
            self.slots[index].is_active.set(false);
            self.end_decorators(host, index);
            self.record(host.now(), index, ending);
        }
    }
}
