//! Background work on a list of requests that keeps changing, such as the chunks around a moving camera.

use std::collections::{HashSet, VecDeque};
use std::hash::Hash;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};

use crate::background::{self, Priority, thread_quota};
use crate::job::JobPanicked;
use crate::progress::{Cancelled, Progress};
use crate::sync::lock;

/// Work pauses while this many results are waiting, and resumes with the next list of requests.
const MAX_FINISHED: usize = 32;

type Work<K, T> = Box<dyn Fn(K, &Progress) -> Result<T, Cancelled> + Send + Sync>;

struct Items<K, T> {
    waiting: VecDeque<K>,
    /// The keys that are being worked on, or whose results have not been taken.
    started: HashSet<K>,
    done: VecDeque<(K, Result<T, JobPanicked>)>,
    workers: usize,
}

struct Shared<K, T> {
    items: Mutex<Items<K, T>>,
    work: Work<K, T>,
    progress: Progress,
    priority: Priority,
}

/// A prioritised queue of work items. Queues take turns on the background pool, one item at a time. Dropping a
/// queue cancels its work without waiting.
pub struct WorkQueue<K, T> {
    shared: Arc<Shared<K, T>>,
    threads: usize,
}

impl<K: Copy + Eq + Hash + Send + 'static, T: Send + 'static> WorkQueue<K, T> {
    /// `threads` limits how many items run at once; 0 means as many as the pool allows. An urgent queue waits
    /// only for other urgent queues.
    pub fn new(
        threads: usize,
        is_urgent: bool,
        work: impl Fn(K, &Progress) -> Result<T, Cancelled> + Send + Sync + 'static,
    ) -> Self {
        let items =
            Items { waiting: VecDeque::new(), started: HashSet::new(), done: VecDeque::new(), workers: 0 };
        let priority = if is_urgent { Priority::Urgent } else { Priority::Streaming };
        let shared = Shared {
            items: Mutex::new(items),
            work: Box::new(work),
            progress: Progress::default(),
            priority,
        };
        Self { shared: Arc::new(shared), threads: if threads == 0 { thread_quota() } else { threads } }
    }

    /// Replaces the requests that have not been started. The first key is the most urgent.
    pub fn set_requests(&self, keys: impl IntoIterator<Item = K>) {
        let mut items = lock(&self.shared.items);
        let Items { waiting, started, workers, .. } = &mut *items;
        waiting.clear();
        waiting.extend(keys.into_iter().filter(|key| !started.contains(key)));
        let more = self.threads.min(waiting.len()).saturating_sub(*workers);
        *workers += more;
        drop(items);
        for shared in std::iter::repeat_n(&self.shared, more).cloned() {
            background::submit(shared.priority, move || shared.work_on());
        }
    }

    /// Takes the oldest finished result.
    pub fn take_finished(&self) -> Option<(K, Result<T, JobPanicked>)> {
        let mut items = lock(&self.shared.items);
        let (key, result) = items.done.pop_front()?;
        items.started.remove(&key);
        Some((key, result))
    }

    /// Lists the keys that are being worked on, or whose results have not been taken.
    pub fn started(&self) -> Vec<K> {
        lock(&self.shared.items).started.iter().copied().collect()
    }

    pub fn finished_count(&self) -> usize {
        lock(&self.shared.items).done.len()
    }
}

impl<K: Copy + Eq + Hash + Send + 'static, T: Send + 'static> Shared<K, T> {
    /// Does one item and then queues itself again, so that other queues get their turn.
    fn work_on(self: Arc<Self>) {
        let mut items = lock(&self.items);
        let is_wanted = items.done.len() < MAX_FINISHED && self.progress.check().is_ok();
        let Some(key) = items.waiting.pop_front().filter(|_| is_wanted) else {
            items.workers -= 1;
            return;
        };
        let is_new = items.started.insert(key);
        drop(items);
        if is_new {
            match catch_unwind(AssertUnwindSafe(|| (self.work)(key, &self.progress))) {
                Ok(Err(Cancelled)) => {}
                Ok(Ok(result)) => lock(&self.items).done.push_back((key, Ok(result))),
                Err(_) => lock(&self.items).done.push_back((key, Err(JobPanicked))),
            }
        }
        background::submit(self.priority, move || self.work_on());
    }
}

impl<K, T> Drop for WorkQueue<K, T> {
    fn drop(&mut self) {
        self.shared.progress.cancel();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::channel;

    use super::*;

    fn next(queue: &WorkQueue<u32, u32>) -> (u32, Result<u32, JobPanicked>) {
        std::iter::repeat_with(|| queue.take_finished()).flatten().next().unwrap()
    }

    #[test]
    fn a_new_list_replaces_what_has_not_been_begun() {
        let (started, has_started) = channel();
        let (release, gate) = channel();
        let gate = Mutex::new(gate);
        let queue = WorkQueue::new(1, false, move |key: u32, _: &Progress| {
            if key == 1 {
                started.send(()).unwrap();
                lock(&gate).recv().unwrap()
            }
            assert_ne!(key, 8, "on purpose");
            Ok(10 * key)
        });
        queue.set_requests([1, 2, 3]);
        has_started.recv().unwrap();
        queue.set_requests([9, 1, 8, 7]);
        release.send(()).unwrap();
        let results = [(); 4].map(|()| next(&queue));
        assert_eq!(results, [(1, Ok(10)), (9, Ok(90)), (8, Err(JobPanicked)), (7, Ok(70))]);
        assert_eq!(queue.finished_count(), 0);
    }
}
