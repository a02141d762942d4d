//! How each kind of composite chooses among its children.

use super::decorators::{aborting_branch, would_start};
use super::host::TreeHost;
use super::traversal::{TickPass, TreeRunner};
use crate::states::TaskStatus;
use crate::task_support::task::TaskMemory;
use crate::tree::definition::{ParallelEnd, ParallelFinish};

impl TreeRunner {
    /// A selector goes on after a failure, and a sequence after a success.
    pub(super) fn run_in_order(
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
    pub(super) fn run_at_random(&self, host: &mut impl TreeHost, index: usize, pass: TickPass) -> TaskStatus {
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
    pub(super) fn run_in_parallel(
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

    /// Runs each child once, side by side. One that has ended counts as drawn.
    pub(super) fn run_all(
        &self,
        host: &mut impl TreeHost,
        index: usize,
        pass: TickPass,
        until: ParallelEnd,
    ) -> TaskStatus {
        let nodes = &self.run.nodes;
        let children = self.run.tree.children(index);
        if nodes[index].child.get() == 0 {
            children.clone().for_each(|child| nodes[child].was_drawn.set(false));
            nodes[index].child.set(index as u32 + 1);
        }
        let mut first_running = None;
        for child in children.filter(|&child| !nodes[child].was_drawn.get()) {
            match (self.run_node(host, child, pass), until) {
                (TaskStatus::Running, _) => first_running = first_running.or(Some(child)),
                (TaskStatus::Succeeded, ParallelEnd::AllSucceed)
                | (TaskStatus::Failed, ParallelEnd::AnySucceeds) => {
                    nodes[child].was_drawn.set(true);
                }
                (status, _) => return status,
            }
        }
        let Some(child) = first_running else { return (until == ParallelEnd::AllSucceed).into() };
        nodes[index].child.set(child as u32);
        TaskStatus::Running
    }

    /// Runs the child with the best score. One that has failed counts as drawn, and leaves the turn to the next best.
    pub(super) fn run_by_score(
        &self,
        host: &mut impl TreeHost,
        index: usize,
        pass: TickPass,
        inertia: f32,
    ) -> TaskStatus {
        let nodes = &self.run.nodes;
        let mut running = Some(nodes[index].child.get() as usize).filter(|&child| child != 0);
        if running.is_none() {
            self.run.tree.children(index).for_each(|child| nodes[child].was_drawn.set(false));
        }
        loop {
            let chosen = self.best_child(host, index, running, inertia);
            if let Some(beaten) = running.take().filter(|&running| Some(running) != chosen) {
                self.abort(host, beaten);
            }
            let Some(child) = chosen else { return TaskStatus::Failed };
            nodes[index].child.set(child as u32);
            match self.run_node(host, child, pass) {
                TaskStatus::Failed => nodes[child].was_drawn.set(true),
                status => return status,
            }
        }
    }

    fn best_child(
        &self,
        host: &mut impl TreeHost,
        index: usize,
        running: Option<usize>,
        inertia: f32,
    ) -> Option<usize> {
        let running = running.map(|child| (child, self.score(host, child))).filter(|&(_, score)| score > 0.0);
        let to_beat = running.map_or(0.0, |(_, score)| score + inertia);
        let mut best = running.map(|(child, _)| (child, to_beat));
        for child in
            self.run.tree.children(index).filter(|&child| running.is_none_or(|running| running.0 != child))
        {
            let score = self.score(host, child);
            let has_failed = &self.run.nodes[child].was_drawn;
            // One that has failed may interrupt another only after its score has fallen and risen again.
            if running.is_some() && score <= to_beat {
                has_failed.set(false);
            }
            if !has_failed.get()
                && score > best.map_or(0.0, |(_, score)| score)
                && would_start(&self.run, host, child)
            {
                best = Some((child, score));
            }
        }
        best.map(|(child, _)| child)
    }

    fn score(&self, host: &mut impl TreeHost, index: usize) -> f32 {
        let node = &self.run.tree.nodes[index];
        let factors = node
            .scores
            .iter()
            .map(|factor| host.measure(factor.key).map_or(0.0, |value| factor.score(value)));
        let score = node.weight * factors.product::<f32>();
        self.recorder.record_score(index, score);
        score
    }
}
