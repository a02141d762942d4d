//! Runs the searches of a grid's agents and characters on a worker, with results that can be repeated.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use glam::{DVec3, IVec3};
use karst_base::{PacedQueue, PacedTicket};

use crate::{Continuation, FlowFields, PathStatus, QuerySnapshot, Route, Searcher};

/// Results come as if each physics frame made this many expansions, which takes JPS about 2 ms.
const EXPANSIONS_PER_FRAME: u64 = 2000;
/// Snapping and smoothing count as this many expansions.
const REQUEST_COST: u64 = 40;

pub type SearchTicket = PacedTicket<Route>;

/// The snapshot's settings and radius must suit its volume.
pub struct SearchRequest {
    pub snapshot: QuerySnapshot,
    pub layers: u32,
    pub ends: [DVec3; 2],
    /// This and the next are those of a [`Continuation`].
    pub coarse: Vec<IVec3>,
    pub budget_doublings: u32,
    pub shares_searches: bool,
}

pub struct SearchQueue {
    queue: PacedQueue<(Searcher, FlowFields), Route>,
    shared_count: Arc<AtomicU64>,
}

impl Default for SearchQueue {
    fn default() -> Self {
        Self { queue: PacedQueue::new(EXPANSIONS_PER_FRAME), shared_count: Arc::default() }
    }
}

impl SearchQueue {
    pub fn waiting_count(&self) -> usize {
        self.queue.waiting_count()
    }

    /// Returns how many paths have come from a flow field.
    pub fn shared_count(&self) -> u64 {
        self.shared_count.load(Relaxed)
    }

    pub fn submit(&self, frame: u64, request: SearchRequest) -> SearchTicket {
        let shared_count = Arc::clone(&self.shared_count);
        self.queue.submit(frame, move |(searcher, fields), progress| {
            let SearchRequest { snapshot, coarse, budget_doublings, .. } = &request;
            let (Ok(()), Some(query)) = (progress.advance(REQUEST_COST), snapshot.query(searcher)) else {
                return Route::failed(PathStatus::Cancelled);
            };
            fields.keep_up_with(request.shares_searches.then_some(&snapshot.volume));
            let continuation = Some(Continuation { coarse, budget_doublings: *budget_doublings });
            let route = fields.counted_route(
                &query.with_layers(request.layers),
                searcher,
                request.ends,
                continuation,
                progress,
            );
            shared_count.store(fields.shared_count(), Relaxed);
            route
        })
    }

    /// Returns the route in the frame in which it is due, or in any later one.
    pub fn take(&mut self, ticket: &SearchTicket, frame: u64) -> Option<Route> {
        Some(self.queue.take(ticket, frame)?.unwrap_or_else(|_| Route::failed(PathStatus::OutOfBudget)))
    }
}
