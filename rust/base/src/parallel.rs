//! Karst's own thread pool. Rayon's global one cannot be joined, and its threads would outlive
//! the library when the editor reloads it.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::{Cancelled, lock};

struct Pool {
    workers: Arc<ThreadPool>,
    threads: Vec<JoinHandle<()>>,
}

/// For work that a caller waits for.
static POOL: Mutex<Option<Pool>> = Mutex::new(None);
/// For small jobs in the background. A pool of its own, so that nobody waits behind them.
static QUEUE: Mutex<Option<Pool>> = Mutex::new(None);
/// For lanes, whose items can be long, and for those lanes that must not wait behind them.
static STREAM: Mutex<Option<Pool>> = Mutex::new(None);
static URGENT: Mutex<Option<Pool>> = Mutex::new(None);
/// 0 for as many as there are cores.
static POOL_THREADS: AtomicUsize = AtomicUsize::new(0);

/// For benchmarks. It counts only before the first parallel work.
pub fn limit_pool(threads: usize) {
    POOL_THREADS.store(threads, Relaxed);
}

fn started(slot: &Mutex<Option<Pool>>, count: impl FnOnce() -> usize) -> Option<Arc<ThreadPool>> {
    let mut pool = lock(slot);
    if pool.is_none() {
        let mut threads = Vec::new();
        let builder =
            ThreadPoolBuilder::new().num_threads(count()).panic_handler(drop).spawn_handler(|worker| {
                threads.push(std::thread::Builder::new().name("karst worker".into()).spawn(|| worker.run())?);
                Ok(())
            });
        let workers = Arc::new(builder.build().ok()?);
        *pool = Some(Pool { workers, threads });
    }
    pool.as_ref().map(|pool| Arc::clone(&pool.workers))
}

fn pool() -> Option<Arc<ThreadPool>> {
    started(&POOL, || POOL_THREADS.load(Relaxed))
}

/// Leaves a core to the game.
pub(crate) fn spare_cores() -> usize {
    static COUNT: std::sync::OnceLock<usize> = std::sync::OnceLock::new();
    *COUNT
        .get_or_init(|| std::thread::available_parallelism().map_or(1, |cores| (cores.get() - 1).clamp(1, 4)))
}

/// If the system refuses threads, the work is dropped.
pub(crate) fn enqueue(work: impl FnOnce() + Send + 'static) {
    started(&QUEUE, spare_cores).inspect(|queue| queue.spawn_fifo(work));
}

pub(crate) fn stream(is_urgent: bool, work: impl FnOnce() + Send + 'static) {
    started(if is_urgent { &URGENT } else { &STREAM }, spare_cores).inspect(|pool| pool.spawn_fifo(work));
}

pub(crate) fn join_pool() {
    for slot in [&URGENT, &STREAM, &QUEUE, &POOL] {
        let Some(Pool { workers, threads }) = lock(slot).take() else { continue };
        drop(workers);
        for thread in threads {
            let _ = thread.join();
        }
    }
}

/// Runs `work` so that the rayon calls inside it use Karst's pool.
pub fn in_pool<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    match pool() {
        Some(pool) => pool.install(work),
        None => work(),
    }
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
                scope.spawn(|_| drain());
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
