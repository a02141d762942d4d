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

#[derive(Default)]
struct TraceRecording {
    last_results: Vec<Option<NodeResult>>,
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
        let describe = |node: usize| TraceNode {
            name: nodes[node].name.clone(),
            depth: std::iter::successors(nodes[node].parent, |&parent| nodes[parent].parent).count(),
            is_running: run.nodes[node].is_active.get(),
            last_result: recording.last_results[node],
        };
        let events =
            recording.events.iter().map(|&(time, node, result)| TraceEvent { age: now - time, node, result });
        TreeTrace { nodes: (0..nodes.len()).map(describe).collect(), events: events.collect() }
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
