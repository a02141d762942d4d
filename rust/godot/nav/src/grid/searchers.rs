//! The search memory that a grid reuses from query to query.

use std::sync::{Arc, Mutex};

use karst_base::{Job, Progress, lock};
use karst_nav::agent::SearchQueue;
use karst_nav::{FlowFields, Searcher};

/// The searchers of queries on other threads. There are only as many as have ever run at once.
#[derive(Clone, Default)]
pub struct IdleSearchers(Arc<Mutex<Vec<Searcher>>>);

impl IdleSearchers {
    pub fn lend<T>(&self, search: impl FnOnce(&mut Searcher) -> T) -> T {
        let reused = lock(&self.0).pop();
        let mut searcher = reused.unwrap_or_default();
        let result = search(&mut searcher);
        lock(&self.0).push(searcher);
        result
    }
}

#[derive(Default)]
pub struct Searchers {
    /// A grid that is never asked allocates nothing.
    blocking: Option<Box<Searcher>>,
    pub idle: IdleSearchers,
    pub flow_fields: FlowFields,
    pub of_agents: SearchQueue,
}

impl Searchers {
    pub fn blocking(&mut self) -> &mut Searcher {
        self.blocking.get_or_insert_default()
    }

    pub fn blocking_memory_bytes(&self) -> usize {
        self.blocking.as_ref().map_or(0, |searcher| searcher.memory_bytes()) + self.flow_fields.memory_bytes()
    }

    pub fn queue<T: Send + 'static>(
        &self,
        search: impl FnOnce(&mut Searcher, &Progress) -> T + Send + 'static,
    ) -> Job<T> {
        let idle = self.idle.clone();
        Job::queue(move |progress| idle.lend(|searcher| search(searcher, progress)))
    }
}
