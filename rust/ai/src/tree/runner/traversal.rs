//! Ticks a tree: starts, repeats and ends its nodes.

use std::sync::Arc;

use crate::states::TaskStatus;
use crate::tree::definition::{BehaviorTree, DecoratorRule, NodeBehavior};
use crate::tree::runner::decorators::{
    end_decorators, final_status, loops_again, may_start, start_decorators,
};
use crate::tree::runner::host::{NodeAttachment, TreeHost};
use crate::tree::runner::run_state::{RunState, ServiceTimer};
use crate::tree::runner::trace::{NodeResult, TraceRecorder, TreeTrace};

use super::decorators::{begin_round, forced_result, resume_decorators, scripted_result};

/// What goes down the tree with a tick.
#[derive(Clone, Copy)]
pub(super) struct TickPass {
    pub elapsed: f32,
    /// The node of the observer that caused an abort. Sequences on the way to it skip their earlier steps.
    pub heading_for: usize,
}

impl TickPass {
    const FRESH: Self = Self { elapsed: 0.0, heading_for: 0 };
}

pub struct TreeRunner {
    pub(super) run: RunState,
    pub recorder: TraceRecorder,
}

impl From<RunState> for TreeRunner {
    fn from(run: RunState) -> Self {
        Self { run, recorder: TraceRecorder::default() }
    }
}

impl TreeRunner {
    pub fn new(tree: Arc<BehaviorTree>) -> Self {
        RunState::new(tree).into()
    }

    pub fn tree(&self) -> &Arc<BehaviorTree> {
        &self.run.tree
    }

    pub fn run_state(&self) -> &RunState {
        &self.run
    }

    /// The first call starts the recording.
    pub fn trace(&self, now: f64) -> TreeTrace {
        self.recorder.trace(&self.run, now)
    }

    /// Starts again what was running when a game was saved, since the engine has kept nothing of it.
    pub fn resume(&self, host: &mut impl TreeHost) {
        for (index, state) in self.run.nodes.iter().enumerate().filter(|(_, state)| state.is_active.get()) {
            resume_decorators(&self.run, host, index);
            self.attachments(index).for_each(|attachment| host.enter_attachment(attachment));
            if let NodeBehavior::Task(task) = &self.run.tree.nodes[index].behavior
                && state.has_begun.get()
            {
                host.resume(task);
            }
        }
    }

    /// Runs until its tasks need more time, and returns when a timer next wants a tick. A tree that
    /// ends starts again on the next one.
    pub fn tick(&self, host: &mut impl TreeHost, elapsed: f32) -> f64 {
        let was_running = self.run.nodes[0].is_active.get();
        if self.tick_root(host, elapsed) != TaskStatus::Running && was_running {
            self.run.wake_by(host.now());
        }
        self.run.wake_at.get()
    }

    /// Does the same for a tree that runs inside a task, and returns its status.
    pub fn tick_root(&self, host: &mut impl TreeHost, elapsed: f32) -> TaskStatus {
        self.run.wake_at.set(f64::INFINITY);
        self.run_node(host, 0, TickPass { elapsed, heading_for: 0 })
    }

    /// Exits all that runs.
    pub fn stop(&self, host: &mut impl TreeHost) {
        self.abort(host, 0);
    }

    pub(super) fn run_node(&self, host: &mut impl TreeHost, index: usize, pass: TickPass) -> TaskStatus {
        if host.is_interrupted() {
            return TaskStatus::Running;
        }
        let status = if !self.run.nodes[index].is_active.get() {
            if !may_start(&self.run, host, index) {
                self.recorder.record(host.now(), index, NodeResult::Blocked);
                return final_status(&self.run, index, TaskStatus::Failed);
            }
            self.activate(host, index);
            self.run_rounds(host, index, TickPass { elapsed: 0.0, ..pass })
        } else if let Some(result) = forced_result(&self.run, host, index, pass.elapsed) {
            self.abort(host, index);
            return final_status(&self.run, index, result);
        } else {
            self.run_services(host, index);
            self.run_rounds(host, index, pass)
        };
        if status == TaskStatus::Running {
            return status;
        }
        self.end(host, index, status.into());
        final_status(&self.run, index, status)
    }

    /// A round that took no time is followed by the next only in the next tick, so no loop can hang.
    fn run_rounds(&self, host: &mut impl TreeHost, index: usize, mut pass: TickPass) -> TaskStatus {
        loop {
            let took_time = self.run.nodes[index].has_begun.get();
            if !took_time && let Some(result) = begin_round(&self.run, host, index) {
                return result;
            }
            let status = self.run_body(host, index, pass);
            if status == TaskStatus::Running {
                return status;
            }
            let status = scripted_result(&self.run, host, index, status);
            if status == TaskStatus::Failed
                || status == TaskStatus::Succeeded && !loops_again(&self.run, index)
            {
                return status;
            }
            self.end_body(host, index);
            if !took_time {
                return TaskStatus::Running;
            }
            pass = TickPass::FRESH;
        }
    }

    fn run_body(&self, host: &mut impl TreeHost, index: usize, pass: TickPass) -> TaskStatus {
        if host.is_interrupted() {
            return TaskStatus::Running;
        }
        let state = &self.run.nodes[index];
        let is_new = !state.has_begun.replace(true);
        let pass = if is_new { TickPass { elapsed: 0.0, ..pass } } else { pass };
        if is_new {
            state.memory.take();
        }
        match &self.run.tree.nodes[index].behavior {
            NodeBehavior::Selector => self.run_in_order(host, index, pass, TaskStatus::Failed),
            NodeBehavior::Sequence => self.run_in_order(host, index, pass, TaskStatus::Succeeded),
            NodeBehavior::RandomSelector => self.run_at_random(host, index, pass),
            &NodeBehavior::SimpleParallel(finish) => self.run_in_parallel(host, index, pass, finish),
            &NodeBehavior::Parallel(until) => self.run_all(host, index, pass, until),
            &NodeBehavior::UtilitySelector { inertia } => self.run_by_score(host, index, pass, inertia),
            NodeBehavior::Task(task) => {
                let mut memory = state.memory.get();
                if is_new {
                    host.enter(index, task, &mut memory);
                }
                if is_new && host.is_interrupted() {
                    return TaskStatus::Running;
                }
                let status = host.tick(index, task, &mut memory, pass.elapsed);
                state.memory.set(memory);
                if status == TaskStatus::Running {
                    self.run.wake_by(memory.deadline);
                }
                status
            }
        }
    }

    fn activate(&self, host: &mut impl TreeHost, index: usize) {
        self.run.nodes[index].is_active.set(true);
        start_decorators(&self.run, host, index);
        self.attachments(index).for_each(|attachment| host.enter_attachment(attachment));
        for number in self.run.tree.nodes[index].services.clone() {
            self.run.services[number].set(ServiceTimer { last: host.now(), due: host.now() });
        }
        self.run_services(host, index);
    }

    fn run_services(&self, host: &mut impl TreeHost, index: usize) {
        for number in self.run.tree.nodes[index].services.clone() {
            let service = &self.run.tree.services[number];
            let ServiceTimer { last, due } = self.run.services[number].get();
            let now = host.now();
            if due <= now && !host.is_interrupted() {
                host.serve(&service.task, (now - last) as f32);
                let due = (due + host.vary(service.interval, service.deviation)).max(now);
                self.run.services[number].set(ServiceTimer { last: now, due });
            }
        }
    }

    fn attachments(&self, index: usize) -> impl DoubleEndedIterator<Item = NodeAttachment<'_>> {
        let tree = &*self.run.tree;
        let node = &tree.nodes[index];
        let conditions =
            tree.decorators[node.decorators.clone()].iter().filter_map(|decorator| match &decorator.rule {
                DecoratorRule::Holds { condition, .. } => Some(NodeAttachment::Condition(condition)),
                DecoratorRule::Scripted(script) => Some(NodeAttachment::Script(script)),
                _ => None,
            });
        conditions.chain(
            tree.services[node.services.clone()].iter().map(|service| NodeAttachment::Service(&service.task)),
        )
    }

    fn end_body(&self, host: &mut impl TreeHost, index: usize) {
        let state = &self.run.nodes[index];
        if state.has_begun.replace(false) {
            match &self.run.tree.nodes[index].behavior {
                NodeBehavior::Task(task) => host.exit(index, task),
                _ => self.run.tree.children(index).for_each(|child| self.abort(host, child)),
            }
            state.child.set(0);
        }
    }

    pub(super) fn abort(&self, host: &mut impl TreeHost, index: usize) {
        self.end(host, index, NodeResult::Aborted);
    }

    /// Takes a node off the branch, with all that is below it.
    fn end(&self, host: &mut impl TreeHost, index: usize, ending: NodeResult) {
        if self.run.nodes[index].is_active.get() {
            self.end_body(host, index);
            self.attachments(index).rev().for_each(|attachment| host.exit_attachment(attachment));
            self.run.nodes[index].is_active.set(false);
            host.release_claims(index);
            end_decorators(&self.run, host, index);
            self.recorder.record(host.now(), index, ending);
        }
    }
}
