//! The search memory that a grid reuses from query to query.

use std::sync::{Arc, Mutex};

use karst_base::{Job, Progress, lock};
use karst_nav::{FlowFields, Searcher};

#[derive(Default)]
pub struct Searchers {
    /// A grid that is never asked allocates nothing.
    blocking: Option<Box<Searcher>>,
    /// The idle searchers of async queries. There are only as many as have ever run at once.
    idle: Arc<Mutex<Vec<Searcher>>>,
    pub flow_fields: FlowFields,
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
        let idle = Arc::clone(&self.idle);
        Job::queue(move |progress| {
            let reused = lock(&idle).pop();
            let mut searcher = reused.unwrap_or_default();
            let result = search(&mut searcher, progress);
            lock(&idle).push(searcher);
            result
        })
    }
}
