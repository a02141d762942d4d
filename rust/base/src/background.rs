//! The pool for queued work that no caller blocks on: streamed tiles and path queries.
//!
//! It is separate from the fork-join pool in `parallel.rs`, and keeps a quota of threads for each priority,
//! because running work cannot be interrupted. The table gives median latencies in milliseconds with the
//! thread counts of a 2-core machine, while streaming items that sleep for 200 ms fill every thread that
//! they may use.
//!
//! | Layout | Collider tile | Path query | 40 ms parallel loop | Collider tile behind long queries |
//! |---|---|---|---|---|
//! | one pool, first come first served | 106 | 96 | 99 | 309 |
//! | one pool, priority queue | 106 | 111 | 111 | 97 |
//! | one pool, one thread kept from each priority | 0.1 | 0.1 | 57 | 76 |
//! | two pools, priority queue | 126 | 131 | 55 | 116 |
//! | two pools, a quota for each priority (this one) | 0.1 | 0.1 | 54 | 0.1 |
//! | a pool for each kind of work | 0.1 | 0.1 | 54 | 0.1 |
//!
//! These are plain threads, not rayon's. A rayon thread that waits for a parallel loop runs other queued
//! work meanwhile, which deadlocks if both need the lock of the same terrain tile.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Condvar, LazyLock, Mutex, PoisonError};
use std::thread::JoinHandle;

use crate::sync::lock;

/// Work of one priority never waits for work of another.
#[derive(Clone, Copy)]
pub(crate) enum Priority {
    /// Streamed work that the game needs at once, such as the colliders under a moving body.
    Urgent,
    Query,
    Streaming,
    /// Work that may compute land for seconds, such as a far route. Queries and streaming must not wait for that.
    Slow,
}

type Work = Box<dyn FnOnce() + Send>;

struct Queue {
    waiting: VecDeque<Work>,
    running: usize,
}

struct PoolState {
    /// Indexed by [`Priority`].
    queues: [Queue; 4],
    threads: Vec<JoinHandle<()>>,
    is_shutting_down: bool,
}

static STATE: Mutex<PoolState> = Mutex::new(PoolState {
    queues: [const { Queue { waiting: VecDeque::new(), running: 0 } }; 4],
    threads: Vec::new(),
    is_shutting_down: false,
});
static WORK_ADDED: Condvar = Condvar::new();

/// How many items of one priority may run at once. This leaves a core to the game.
pub(crate) fn thread_quota() -> usize {
    static QUOTA: LazyLock<usize> = LazyLock::new(|| {
        std::thread::available_parallelism().map_or(1, |cores| (cores.get() - 1).clamp(1, 4))
    });
    *QUOTA
}

/// Runs `work` after all earlier work of its priority has started. If the system refuses to start any thread,
/// the work is dropped.
pub(crate) fn submit(priority: Priority, work: impl FnOnce() + Send + 'static) {
    let mut state = lock(&STATE);
    state.queues[priority as usize].waiting.push_back(Box::new(work));
    if state.threads.len() < state.threads_needed() {
        match std::thread::Builder::new().name("karst background".into()).spawn(run_worker) {
            Ok(thread) => state.threads.push(thread),
            Err(_) if state.threads.is_empty() => {
                let refused = state.queues[priority as usize].waiting.pop_back();
                // Dropping work runs its owner's code, which must not happen under the pool's lock.
                drop(state);
                drop(refused);
                return;
            }
            Err(_) => {}
        }
    }
    drop(state);
    WORK_ADDED.notify_one();
}

/// Counts the items that wait for a thread or are running.
pub fn queued_work() -> usize {
    lock(&STATE).queues.iter().map(|queue| queue.running + queue.waiting.len()).sum()
}

/// Frees a large value on another thread, since handing its memory back can take milliseconds.
pub fn drop_in_background(value: impl Send + 'static) {
    submit(Priority::Streaming, move || drop(value));
}

/// Finishes the queued work and joins every thread. Later work starts the pool again.
pub(crate) fn shut_down() {
    // Work that is still running may submit more and so start another thread, hence the loop.
    loop {
        let mut state = lock(&STATE);
        let threads = std::mem::take(&mut state.threads);
        state.is_shutting_down = !threads.is_empty();
        drop(state);
        if threads.is_empty() {
            return;
        }
        WORK_ADDED.notify_all();
        for thread in threads {
            let _ = thread.join();
        }
    }
}

impl PoolState {
    fn threads_needed(&self) -> usize {
        self.queues.iter().map(|queue| (queue.running + queue.waiting.len()).min(thread_quota())).sum()
    }

    /// Takes the most urgent work whose priority is below its quota, with the index of its queue.
    fn start_next(&mut self) -> Option<(usize, Work)> {
        let can_start = |queue: &Queue| queue.running < thread_quota() && !queue.waiting.is_empty();
        let index = self.queues.iter().position(can_start)?;
        self.queues[index].running += 1;
        Some((index, self.queues[index].waiting.pop_front()?))
    }
}

fn run_worker() {
    let mut state = lock(&STATE);
    loop {
        if let Some((index, work)) = state.start_next() {
            drop(state);
            // The owner of the work learns of a panic from its missing result.
            let _ = catch_unwind(AssertUnwindSafe(work));
            state = lock(&STATE);
            state.queues[index].running -= 1;
        } else if state.is_shutting_down {
            return;
        } else {
            state = WORK_ADDED.wait(state).unwrap_or_else(PoisonError::into_inner);
        }
    }
}
