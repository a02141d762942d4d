//! Background work that reports progress and can be cancelled.

use std::sync::mpsc::{Receiver, TryRecvError, channel};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use crate::background::{self, Priority};
use crate::progress::Progress;
use crate::sync::lock;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the worker thread stopped without a result")]
pub struct JobPanicked;

static RUNNING: Mutex<Vec<(Arc<Progress>, JoinHandle<()>)>> = Mutex::new(Vec::new());

/// Work on another thread. Dropping the job cancels it without waiting.
pub struct Job<T> {
    progress: Arc<Progress>,
    result: Receiver<T>,
}

impl<T: Send + 'static> Job<T> {
    fn prepare(work: impl FnOnce(&Progress) -> T + Send + 'static) -> (Self, impl FnOnce() + Send + 'static) {
        let progress = Arc::new(Progress::default());
        let (sender, result) = channel();
        let shared = Arc::clone(&progress);
        let run = move || {
            // Nobody listens to a job that was dropped.
            let _ = sender.send(work(&shared));
        };
        (Self { progress, result }, run)
    }

    /// Queues short work, such as a path query, on the background pool.
    pub fn queue(work: impl FnOnce(&Progress) -> T + Send + 'static) -> Self {
        let (job, run) = Self::prepare(work);
        background::submit(Priority::Query, run);
        job
    }

    /// Queues work that may take seconds, of which many can ask for some at once.
    pub fn queue_slow(work: impl FnOnce(&Progress) -> T + Send + 'static) -> Self {
        let (job, run) = Self::prepare(work);
        background::submit(Priority::Slow, run);
        job
    }

    /// Starts long work, such as a bake, on a thread of its own.
    pub fn start(work: impl FnOnce(&Progress) -> T + Send + 'static) -> Self {
        let (job, run) = Self::prepare(work);
        let mut running = lock(&RUNNING);
        for (_, finished) in running.extract_if(.., |(_, thread)| thread.is_finished()) {
            let _ = finished.join();
        }
        // If the system refuses a thread, the sender is dropped and `poll` reports that.
        if let Ok(thread) = std::thread::Builder::new().name("karst job".into()).spawn(run) {
            running.push((Arc::clone(&job.progress), thread));
        }
        job
    }

    pub fn ratio(&self) -> f64 {
        self.progress.ratio()
    }

    /// Returns the result once the work has ended. Do not poll again after that.
    pub fn poll(&self) -> Option<Result<T, JobPanicked>> {
        match self.result.try_recv() {
            Ok(result) => Some(Ok(result)),
            Err(TryRecvError::Empty) => None,
            Err(TryRecvError::Disconnected) => Some(Err(JobPanicked)),
        }
    }

    /// Blocks until the work has ended.
    pub fn wait(self) -> Result<T, JobPanicked> {
        self.result.recv().map_err(|_| JobPanicked)
    }
}

impl<T> Drop for Job<T> {
    fn drop(&mut self) {
        self.progress.cancel();
    }
}

pub(crate) fn cancel_and_join_all() {
    let running = std::mem::take(&mut *lock(&RUNNING));
    running.iter().for_each(|(progress, _)| progress.cancel());
    for (_, thread) in running {
        let _ = thread.join();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_job_hands_back_its_result_and_progress() {
        let job = Job::start(|progress| {
            progress.set_total(4);
            progress.advance(3).map(|()| "done")
        });
        let result = std::iter::repeat_with(|| job.poll()).flatten().next();
        assert_eq!(result, Some(Ok(Ok("done"))));
        assert_eq!(job.ratio(), 0.75);
    }

    #[test]
    fn dropping_a_job_cancels_it() {
        let (sender, stopped) = channel();
        drop(Job::start(move |progress| {
            while progress.check().is_ok() {
                std::thread::yield_now();
            }
            sender.send(()).unwrap();
        }));
        assert_eq!(stopped.recv_timeout(std::time::Duration::from_secs(60)), Ok(()));
    }

    #[test]
    fn a_panic_becomes_an_error() {
        assert_eq!(Job::<()>::start(|_| panic!("on purpose")).wait(), Err(JobPanicked));
        assert_eq!(Job::<()>::queue(|_| panic!("on purpose")).wait(), Err(JobPanicked));
    }
}
