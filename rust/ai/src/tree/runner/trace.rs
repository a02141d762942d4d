//! What a debugger sees of a run. Nothing is recorded until it asks.

use std::cell::RefCell;
use std::collections::VecDeque;

use crate::states::TaskStatus;
use crate::tree::runner::run_state::RunState;

const MAX_EVENTS: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeResult {
    Succeeded,
    Failed,
    Aborted,
    /// A decorator kept the node from starting.
    Blocked,
}

impl From<TaskStatus> for NodeResult {
    fn from(status: TaskStatus) -> Self {
        if status == TaskStatus::Succeeded { Self::Succeeded } else { Self::Failed }
    }
}

pub struct TraceNode {
    pub name: String,
    pub depth: usize,
    pub is_running: bool,
    pub last_result: Option<NodeResult>,
    /// The last that a utility selector gave it.
    pub score: Option<f32>,
}

/// The node at this index ended `age` seconds ago.
#[derive(Debug, PartialEq)]
pub struct TraceEvent {
    pub age: f64,
    pub node: usize,
    pub result: NodeResult,
}

pub struct TreeTrace {
    pub nodes: Vec<TraceNode>,
    /// The latest event comes first.
    pub events: Vec<TraceEvent>,
}

impl TreeTrace {
    /// Lists the tree that runs inside a task below that task.
    pub(crate) fn insert_below(&mut self, task: usize, inner: Self) {
        let depth = self.nodes[task].depth + 1;
        let count = inner.nodes.len();
        self.nodes.splice(
            task + 1..task + 1,
            inner.nodes.into_iter().map(|node| TraceNode { depth: node.depth + depth, ..node }),
        );
        self.events.iter_mut().filter(|event| event.node > task).for_each(|event| event.node += count);
        self.events.extend(
            inner.events.into_iter().map(|event| TraceEvent { node: event.node + task + 1, ..event }),
        );
        self.events.sort_by(|a, b| a.age.total_cmp(&b.age));
    }
}

#[derive(Default)]
struct TraceRecording {
    last_results: Vec<Option<NodeResult>>,
    scores: Vec<Option<f32>>,
    /// Each event has its time, its node and its result.
    events: VecDeque<(f64, usize, NodeResult)>,
}

#[derive(Default)]
pub struct TraceRecorder(RefCell<Option<Box<TraceRecording>>>);

impl TraceRecorder {
    /// Returns what has been recorded, and goes on recording from now on.
    pub fn trace(&self, run: &RunState, now: f64) -> TreeTrace {
        let nodes = &run.tree.nodes;
        let mut recording = self.0.borrow_mut();
        let recording = recording.get_or_insert_default();
        recording.last_results.resize(nodes.len(), None);
        recording.scores.resize(nodes.len(), None);
        let describe = |node: usize| TraceNode {
            name: nodes[node].name.clone(),
            depth: std::iter::successors(nodes[node].parent, |&parent| nodes[parent].parent).count(),
            is_running: run.nodes[node].is_active.get(),
            last_result: recording.last_results[node],
            score: recording.scores[node],
        };
        let events =
            recording.events.iter().map(|&(time, node, result)| TraceEvent { age: now - time, node, result });
        TreeTrace { nodes: (0..nodes.len()).map(describe).collect(), events: events.collect() }
    }

    pub fn record_score(&self, node: usize, score: f32) {
        if let Some(recording) = self.0.borrow_mut().as_mut() {
            recording.scores[node] = Some(score);
        }
    }

    pub fn stop(&self) {
        self.0.take();
    }

    #[inline]
    pub fn record(&self, now: f64, node: usize, result: NodeResult) {
        if let Some(recording) = self.0.borrow_mut().as_mut() {
            recording.last_results[node] = Some(result);
            if result != NodeResult::Blocked {
                recording.events.truncate(MAX_EVENTS - 1);
                recording.events.push_front((now, node, result));
            }
        }
    }
}
