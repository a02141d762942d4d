//! What a debugger sees of a run. Nothing is recorded until it asks.

use std::collections::VecDeque;

use super::Runner;
use crate::tree::Outcome;

const MAX_EVENTS: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Succeeded,
    Failed,
    Aborted,
    /// A decorator kept it from starting.
    Blocked,
}

impl From<Outcome> for Ending {
    fn from(outcome: Outcome) -> Self {
        if outcome == Outcome::Succeeded { Self::Succeeded } else { Self::Failed }
    }
}

#[derive(Default)]
pub(super) struct Recording {
    last: Vec<Option<Ending>>,
    events: VecDeque<(f64, usize, Ending)>,
}

pub struct Trace {
    /// Each node's name and depth, whether it runs, and how it last ended.
    pub nodes: Vec<(String, usize, bool, Option<Ending>)>,
    /// The latest first: how many seconds ago which node ended, and how.
    pub events: Vec<(f64, usize, Ending)>,
}

impl Runner {
    /// Goes on recording from now on.
    pub fn trace(&self, now: f64) -> Trace {
        let (nodes, mut recording) = (&self.tree.nodes, self.recording.borrow_mut());
        let recording = recording.get_or_insert_default();
        recording.last.resize(nodes.len(), None);
        let depth =
            |node: usize| std::iter::successors(nodes[node].parent, |&parent| nodes[parent].parent).count();
        let row = |node: usize| {
            (nodes[node].name.clone(), depth(node), self.slots[node].is_active.get(), recording.last[node])
        };
        Trace {
            nodes: (0..nodes.len()).map(row).collect(),
            events: recording.events.iter().map(|&(time, node, ending)| (now - time, node, ending)).collect(),
        }
    }

    pub fn stop_tracing(&self) {
        self.recording.take();
    }

    #[inline]
    pub(super) fn record(&self, now: f64, node: usize, ending: Ending) {
        if let Some(recording) = self.recording.borrow_mut().as_mut() {
            recording.last[node] = Some(ending);
            if ending != Ending::Blocked {
                recording.events.truncate(MAX_EVENTS - 1);
                recording.events.push_front((now, node, ending));
            }
        }
    }
}
