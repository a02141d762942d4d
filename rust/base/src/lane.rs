//! Background work on a wish list that keeps changing, such as the chunks around a moving camera.

use std::collections::{HashSet, VecDeque};
use std::hash::Hash;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};

use crate::parallel::{spare_cores, stream};
use crate::{Cancelled, JobPanicked, Progress, lock};

/// With this many results waiting, work rests until the next wish.
const MAX_UNTAKEN: usize = 32;

type Work<K, T> = Box<dyn Fn(K, &Progress) -> Result<T, Cancelled> + Send + Sync>;

struct Lists<K, T> {
    waiting: VecDeque<K>,
    /// Being worked on, or done and not taken.
    begun: HashSet<K>,
    done: VecDeque<(K, Result<T, JobPanicked>)>,
    workers: usize,
}

struct Shared<K, T> {
    lists: Mutex<Lists<K, T>>,
    work: Work<K, T>,
    progress: Progress,
}

/// Lanes share a few threads, and take turns on them. Dropping one cancels its work without waiting.
pub struct Lane<K, T> {
    shared: Arc<Shared<K, T>>,
    threads: usize,
    is_urgent: bool,
}

impl<K: Copy + Eq + Hash + Send + 'static, T: Send + 'static> Lane<K, T> {
    /// 0 threads means all that can be spared. Urgent lanes take turns only with each other.
    pub fn new(
        threads: usize,
        is_urgent: bool,
        work: impl Fn(K, &Progress) -> Result<T, Cancelled> + Send + Sync + 'static,
    ) -> Self {
        let lists =
            Lists { waiting: VecDeque::new(), begun: HashSet::new(), done: VecDeque::new(), workers: 0 };
        let shared = Shared { lists: Mutex::new(lists), work: Box::new(work), progress: Progress::default() };
        Self {
            shared: Arc::new(shared),
            is_urgent,
            threads: if threads == 0 { spare_cores() } else { threads },
        }
    }

    /// Replaces the list, whose first is the most urgent.
    pub fn wish(&self, keys: impl IntoIterator<Item = K>) {
        let mut lists = lock(&self.shared.lists);
        let Lists { waiting, begun, workers, .. } = &mut *lists;
        waiting.clear();
        waiting.extend(keys.into_iter().filter(|key| !begun.contains(key)));
        let more = self.threads.min(waiting.len()).saturating_sub(*workers);
        *workers += more;
        drop(lists);
        for shared in std::iter::repeat_n(&self.shared, more).cloned() {
            stream(self.is_urgent, move || shared.work_on());
        }
    }

    /// The oldest result.
    pub fn take(&self) -> Option<(K, Result<T, JobPanicked>)> {
        let mut lists = lock(&self.shared.lists);
        let (key, result) = lists.done.pop_front()?;
        lists.begun.remove(&key);
        Some((key, result))
    }

    pub fn untaken(&self) -> usize {
        lock(&self.shared.lists).done.len()
    }
}

impl<K: Copy + Eq + Hash + Send + 'static, T: Send + 'static> Shared<K, T> {
    /// Does one item, and goes to the back of the line.
    fn work_on(self: Arc<Self>) {
        let mut lists = lock(&self.lists);
        let is_wanted = lists.done.len() < MAX_UNTAKEN && self.progress.check().is_ok();
        let Some(key) = lists.waiting.pop_front().filter(|_| is_wanted) else {
            lists.workers -= 1;
            return;
        };
        let is_new = lists.begun.insert(key);
        drop(lists);
        if is_new {
            match catch_unwind(AssertUnwindSafe(|| (self.work)(key, &self.progress))) {
                Ok(Err(Cancelled)) => {}
                Ok(Ok(made)) => lock(&self.lists).done.push_back((key, Ok(made))),
                Err(_) => lock(&self.lists).done.push_back((key, Err(JobPanicked))),
            }
        }
        rayon::spawn_fifo(move || self.work_on());
    }
}

impl<K, T> Drop for Lane<K, T> {
    fn drop(&mut self) {
        self.shared.progress.cancel();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::channel;

    use super::*;

    fn next(lane: &Lane<u32, u32>) -> (u32, Result<u32, JobPanicked>) {
        std::iter::repeat_with(|| lane.take()).flatten().next().unwrap()
    }

    #[test]
    fn a_new_list_replaces_what_has_not_been_begun() {
        let ((started, has_started), (release, gate)) = (channel(), channel());
        let gate = Mutex::new(gate);
        let lane = Lane::new(1, false, move |key: u32, _: &Progress| {
            if key == 1 {
                started.send(()).unwrap();
                lock(&gate).recv().unwrap()
            }
            assert_ne!(key, 8, "on purpose");
            Ok(10 * key)
        });
        lane.wish([1, 2, 3]);
        has_started.recv().unwrap();
        lane.wish([9, 1, 8, 7]);
        release.send(()).unwrap();
        let results = [(); 4].map(|()| next(&lane));
        assert_eq!(results, [(1, Ok(10)), (9, Ok(90)), (8, Err(JobPanicked)), (7, Ok(70))]);
        assert_eq!(lane.untaken(), 0);
    }
}
