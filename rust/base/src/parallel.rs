//! The fork-join pool, for work that a caller waits for. `background.rs` explains why queued work has its own.
//!
//! Karst does not use rayon's global pool. That one cannot be joined, so its threads would outlive the library
//! when the editor reloads it.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::progress::Cancelled;
use crate::sync::lock;

const LINGER_TIME: Duration = Duration::from_millis(4);

struct Pool {
    workers: Arc<ThreadPool>,
    threads: Vec<JoinHandle<()>>,
}

static POOL: Mutex<Option<Pool>> = Mutex::new(None);
/// Zero means one thread for each core.
static POOL_THREADS: AtomicUsize = AtomicUsize::new(0);

/// Sets the pool's thread count. It has no effect once the pool has started.
///
/// Only benchmarks use this.
#[doc(hidden)]
pub fn limit_pool(threads: usize) {
    POOL_THREADS.store(threads, Relaxed);
}

/// Starts the pool on first use. Returns `None` if the system refuses its threads.
fn pool() -> Option<Arc<ThreadPool>> {
    let mut pool = lock(&POOL);
    if pool.is_none() {
        let mut threads = Vec::new();
        let builder = ThreadPoolBuilder::new()
            .num_threads(POOL_THREADS.load(Relaxed))
            .panic_handler(drop)
            .spawn_handler(|worker| {
                threads.push(std::thread::Builder::new().name("karst worker".into()).spawn(|| worker.run())?);
                Ok(())
            });
        let workers = Arc::new(builder.build().ok()?);
        *pool = Some(Pool { workers, threads });
    }
    pool.as_ref().map(|pool| Arc::clone(&pool.workers))
}

pub(crate) fn shut_down() {
    let Some(Pool { workers, threads }) = lock(&POOL).take() else { return };
    drop(workers);
    for thread in threads {
        let _ = thread.join();
    }
}

/// Returns how many threads [`for_each_parallel`] uses at most, given its `threads`.
pub fn usable_threads(threads: usize) -> usize {
    let in_pool = || pool().map_or(1, |pool| pool.current_num_threads());
    match threads {
        0 => in_pool(),
        1 => 1,
        _ => threads.min(in_pool()),
    }
}

/// Runs `work` so that the rayon calls inside it use Karst's pool.
pub fn in_pool<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    match pool() {
        Some(pool) => pool.install(work),
        None => work(),
    }
}

/// Keeps a worker awake for the next loop. One that sleeps is often woken on the caller's core, and gains nothing there.
fn linger() {
    thread_local!(static IS_LINGERING: Cell<bool> = const { Cell::new(false) });
    if IS_LINGERING.replace(true) {
        return;
    }
    let start = Instant::now();
    while start.elapsed() < LINGER_TIME && rayon::yield_now() == Some(rayon::Yield::Idle) {
        std::thread::yield_now();
    }
    IS_LINGERING.set(false);
}

/// Works through `items` on at most `threads` threads, the caller's among them; 0 means all cores.
pub fn for_each_parallel<I: Send>(
    threads: usize,
    items: impl ExactSizeIterator<Item = I> + Send,
    work: impl Fn(I) -> Result<(), Cancelled> + Sync,
) -> Result<(), Cancelled> {
    let wanted = if threads == 0 { items.len() } else { threads.min(items.len()) };
    let queue = Mutex::new(items);
    let outcome = Mutex::new(Ok(()));
    let drain = || {
        if let Err(cancelled) = std::iter::from_fn(|| lock(&queue).next()).try_for_each(&work) {
            *lock(&outcome) = Err(cancelled);
        }
    };
    match (wanted > 1).then(pool).flatten() {
        Some(pool) => pool.in_place_scope(|scope| {
            for _ in 1..wanted.min(pool.current_num_threads()) {
                scope.spawn(|_| {
                    drain();
                    rayon::spawn(linger);
                });
            }
            drain();
        }),
        None => drain(),
    }
    *lock(&outcome)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_item_is_worked_once_on_any_number_of_threads() {
        for threads in [0, 1, 2, 99] {
            let mut counts = [0; 500];
            let count = |count: &mut i32| {
                *count += 1;
                Ok(())
            };
            assert_eq!(for_each_parallel(threads, counts.iter_mut(), count), Ok(()));
            assert_eq!(counts, [1; 500]);
        }
    }

    #[test]
    fn one_thread_means_the_callers() {
        let caller = std::thread::current().id();
        let on_caller = |_| if std::thread::current().id() == caller { Ok(()) } else { Err(Cancelled) };
        assert_eq!(for_each_parallel(1, 0..10_000, on_caller), Ok(()));
    }

    #[test]
    fn a_cancelled_item_is_reported() {
        let work = |item| if item == 7 { Err(Cancelled) } else { Ok(()) };
        assert_eq!(for_each_parallel(0, 0..100, work), Err(Cancelled));
    }
}
