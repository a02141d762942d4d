//! Ticks a tree. Nodes and composites call each other, so they share this file.

use std::sync::Arc;

use crate::states::TaskStatus;
use crate::task_support::task::TaskMemory;
use crate::tree::definition::{BehaviorTree, DecoratorRule, NodeBehavior, ParallelFinish};
use crate::tree::runner::decorators::{
    aborting_branch, end_decorators, final_status, loops_again, may_continue, may_start, start_decorators,
};
use crate::tree::runner::host::{NodeAttachment, TreeHost};
use crate::tree::runner::run_state::{RunState, ServiceTimer};
use crate::tree::runner::trace::{NodeResult, TraceRecorder, TreeTrace};

/// What goes down the tree with a tick.
#[derive(Clone, Copy)]
struct TickPass {
    elapsed: f32,
    /// The node of the observer that caused an abort. Sequences on the way to it skip their earlier steps.
    heading_for: usize,
}

impl TickPass {
    const FRESH: Self = Self { elapsed: 0.0, heading_for: 0 };
}

pub struct TreeRunner {
    run: RunState,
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
        self.run.wake_at.set(f64::INFINITY);
        let was_running = self.run.nodes[0].is_active.get();
        if self.run_node(host, 0, TickPass { elapsed, heading_for: 0 }) != TaskStatus::Running && was_running
        {
            self.run.wake_by(host.now());
        }
        self.run.wake_at.get()
    }

    /// Exits all that runs.
    pub fn stop(&self, host: &mut impl TreeHost) {
        self.abort(host, 0);
    }

    fn run_node(&self, host: &mut impl TreeHost, index: usize, pass: TickPass) -> TaskStatus {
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
        } else if may_continue(&self.run, host, index) {
            self.run_services(host, index);
            self.run_rounds(host, index, pass)
        } else {
            self.abort(host, index);
            return final_status(&self.run, index, TaskStatus::Failed);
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
            let status = self.run_body(host, index, pass);
            if status != TaskStatus::Succeeded || !loops_again(&self.run, index) {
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
            NodeBehavior::Task(task) => {
                let mut memory = state.memory.get();
                if is_new {
                    host.enter(task, &mut memory);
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
        let conditions = tree.decorators[node.decorators.clone()].iter().filter_map(|decorator| {
            let DecoratorRule::Holds { condition, .. } = &decorator.rule else { return None };
            Some(NodeAttachment::Condition(condition))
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

    fn abort(&self, host: &mut impl TreeHost, index: usize) {
        self.end(host, index, NodeResult::Aborted);
    }

    /// Takes a node off the branch, with all that is below it.
    fn end(&self, host: &mut impl TreeHost, index: usize, ending: NodeResult) {
        if self.run.nodes[index].is_active.get() {
            self.end_body(host, index);
            self.attachments(index).rev().for_each(|attachment| host.exit_attachment(attachment));
            self.run.nodes[index].is_active.set(false);
            end_decorators(&self.run, host, index);
            self.recorder.record(host.now(), index, ending);
        }
    }

    /// A selector goes on after a failure, and a sequence after a success.
    fn run_in_order(
        &self,
        host: &mut impl TreeHost,
        index: usize,
        mut pass: TickPass,
        continues_on: TaskStatus,
    ) -> TaskStatus {
        let nodes = &self.run.tree.nodes;
        let state = &self.run.nodes[index];
        let mut child = state.child.get() as usize;
        if child == 0 {
            child = index + 1;
            // A selector tries its earlier children anyway, so that they keep observing.
            while continues_on == TaskStatus::Succeeded
                && (nodes[child].end..nodes[index].end).contains(&pass.heading_for)
            {
                child = nodes[child].end;
            }
        } else if let Some((top, observer)) = aborting_branch(&self.run, host, index, child) {
            self.abort(host, child);
            child = top;
            pass.heading_for = observer;
        }
        loop {
            state.child.set(child as u32);
            let status = self.run_node(host, child, pass);
            child = nodes[child].end;
            if status != continues_on || child == nodes[index].end {
                return status;
            }
        }
    }

    /// Draws its children by weight, without putting any back, until one succeeds.
    fn run_at_random(&self, host: &mut impl TreeHost, index: usize, pass: TickPass) -> TaskStatus {
        let state = &self.run.nodes[index];
        let mut running = Some(state.child.get() as usize).filter(|&child| child != 0);
        if running.is_none() {
            self.run.tree.children(index).for_each(|child| self.run.nodes[child].was_drawn.set(false));
        }
        while let Some(child) = running.take().or_else(|| self.draw_child(host, index)) {
            state.child.set(child as u32);
            self.run.nodes[child].was_drawn.set(true);
            match self.run_node(host, child, pass) {
                TaskStatus::Failed => {}
                status => return status,
            }
        }
        TaskStatus::Failed
    }

    fn draw_child(&self, host: &mut impl TreeHost, index: usize) -> Option<usize> {
        let weight = |child: usize| self.run.tree.nodes[child].weight;
        let left = self
            .run
            .tree
            .children(index)
            .filter(|&child| !self.run.nodes[child].was_drawn.get() && weight(child) > 0.0);
        let mut draw = host.draw() * left.clone().map(weight).sum::<f32>();
        let drawn = left.clone().find(|&child| {
            draw -= weight(child);
            draw < 0.0
        });
        drawn.or(left.last())
    }

    /// The background starts again each time that it ends, for as long as the main branch runs.
    fn run_in_parallel(
        &self,
        host: &mut impl TreeHost,
        index: usize,
        pass: TickPass,
        finish: ParallelFinish,
    ) -> TaskStatus {
        let state = &self.run.nodes[index];
        let main = index + 1;
        let background = self.run.tree.nodes[main].end;
        if state.child.get() as usize != background {
            state.child.set(main as u32);
            let status = self.run_node(host, main, pass);
            if status == TaskStatus::Running {
                let was_running = self.run.nodes[background].is_active.get();
                if self.run_node(host, background, pass) != TaskStatus::Running && was_running {
                    self.run.wake_by(host.now());
                }
                return status;
            }
            if finish == ParallelFinish::Immediate || !self.run.nodes[background].is_active.get() {
                return status;
            }
            state.child.set(background as u32);
            state.memory.set(TaskMemory {
                counter: (status == TaskStatus::Succeeded).into(),
                ..TaskMemory::default()
            });
        }
        match self.run_node(host, background, pass) {
            TaskStatus::Running => TaskStatus::Running,
            _ => (state.memory.get().counter == 1).into(),
        }
    }
}
