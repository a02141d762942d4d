//! Work on another thread whose results arrive in frames that do not depend on that thread's timing.
//!
//! Requests run one after another, and count their work through a [`Progress`]. A result is due in the frame in which
//! it would have been ready, had each frame done a fixed amount of that work. In a game the worker is far ahead of
//! that pace. Where frames run faster than real time, the caller waits for it.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::job::{Job, JobPanicked};
use crate::progress::Progress;
use crate::sync::lock;

/// A worker that is kept from running must not hold up the game. Its results then come later than they are due.
const LONGEST_WAIT_IN_FRAME: Duration = Duration::from_millis(6);

/// A result, with the time at which it is due. Times are counted in units of work.
type Answer<T> = Arc<Mutex<Option<(u64, Result<T, JobPanicked>)>>>;
type Work<S, T> = Box<dyn FnOnce(&mut S, &Progress) -> T + Send>;

struct Request<S, T> {
    time: u64,
    work: Work<S, T>,
    answer: Answer<T>,
}

struct Lane<S, T> {
    waiting: VecDeque<Request<S, T>>,
    /// The worker takes this while it runs.
    state: Option<S>,
    /// The time is this plus the progress's count.
    idle_time: u64,
}

pub struct PacedTicket<T> {
    answer: Answer<T>,
    frame: u64,
}

/// All requests share one state `S`. Dropping the queue cancels its work without waiting.
pub struct PacedQueue<S, T> {
    lane: Arc<Mutex<Lane<S, T>>>,
    progress: Arc<Progress>,
    work_per_frame: u64,
    /// The frame that last waited, and when it has to stop.
    deadline: Option<(u64, Instant)>,
}

impl<S: Default + Send + 'static, T: Send + 'static> PacedQueue<S, T> {
    pub fn new(work_per_frame: u64) -> Self {
        let lane = Lane { waiting: VecDeque::new(), state: Some(S::default()), idle_time: 0 };
        Self { lane: Arc::new(Mutex::new(lane)), progress: Arc::default(), work_per_frame, deadline: None }
    }

    /// Counts the requests that have not been started.
    pub fn waiting_count(&self) -> usize {
        lock(&self.lane).waiting.len()
    }

    /// The result is due in a later frame than this one. The work is done even if its ticket is dropped.
    pub fn submit(
        &self,
        frame: u64,
        work: impl FnOnce(&mut S, &Progress) -> T + Send + 'static,
    ) -> PacedTicket<T> {
        let answer = Answer::default();
        let mut lane = lock(&self.lane);
        let time = frame * self.work_per_frame;
        lane.waiting.push_back(Request { time, work: Box::new(work), answer: Arc::clone(&answer) });
        if let Some(state) = lane.state.take() {
            let (lane, progress) = (Arc::clone(&self.lane), Arc::clone(&self.progress));
            // It has a thread of its own, so that it never waits behind other work.
            Job::start(move |_| work_through(&lane, state, &progress));
        }
        PacedTicket { answer, frame }
    }

    /// Returns the result if it is due. Do not ask again after that.
    pub fn take(&mut self, ticket: &PacedTicket<T>, frame: u64) -> Option<Result<T, JobPanicked>> {
        let now = frame * self.work_per_frame;
        if frame <= ticket.frame {
            return None;
        }
        loop {
            // The time is read first, since it only bounds a result that is still missing afterwards.
            let lane = lock(&self.lane);
            let worker_time = lane.idle_time + self.progress.done();
            drop(lane);
            let mut answer = lock(&ticket.answer);
            if answer.is_some() || worker_time > now {
                return answer.take_if(|(due, _)| *due <= now).map(|(_, result)| result);
            }
            drop(answer);
            let known = self.deadline.filter(|(waiting_frame, _)| *waiting_frame == frame);
            let (_, deadline) =
                *self.deadline.insert(known.unwrap_or((frame, Instant::now() + LONGEST_WAIT_IN_FRAME)));
            if Instant::now() >= deadline {
                return None;
            }
            std::thread::sleep(Duration::from_micros(50));
        }
    }
}

fn work_through<S, T>(lane: &Mutex<Lane<S, T>>, mut state: S, progress: &Progress) {
    loop {
        let mut locked = lock(lane);
        let Some(Request { time, work, answer }) =
            locked.waiting.pop_front().filter(|_| progress.check().is_ok())
        else {
            locked.state = Some(state);
            return;
        };
        locked.idle_time = locked.idle_time.max(time.saturating_sub(progress.done()));
        let idle_time = locked.idle_time;
        drop(locked);
        let result = catch_unwind(AssertUnwindSafe(|| work(&mut state, progress))).map_err(|_| JobPanicked);
        *lock(&answer) = Some((idle_time + progress.done(), result));
    }
}

impl<S, T> Drop for PacedQueue<S, T> {
    fn drop(&mut self) {
        self.progress.cancel();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_are_due_by_their_work_however_early_they_are_ready() {
        let mut queue = PacedQueue::<u64, u64>::new(100);
        let tickets = [(5, 30), (5, 250), (6, 30), (20, 0)].map(|(frame, units)| {
            queue.submit(frame, move |sum, progress| {
                progress.advance(units).unwrap();
                *sum += units;
                *sum
            })
        });
        while lock(&tickets[3].answer).is_none() {
            std::thread::yield_now();
        }
        let arrivals =
            tickets.map(|ticket| (0..99).find_map(|frame| Some((frame, queue.take(&ticket, frame)?))));
        assert_eq!(arrivals, [(6, Ok(30)), (8, Ok(280)), (9, Ok(310)), (21, Ok(310))].map(Some));
    }

    #[test]
    fn a_stuck_worker_does_not_hold_the_caller_and_a_panic_ends_only_its_request() {
        let mut queue = PacedQueue::<(), ()>::new(100);
        let (release, gate) = std::sync::mpsc::channel::<()>();
        let stuck = queue.submit(0, move |_, _| gate.recv().unwrap());
        let next = queue.submit(0, |_, _| ());
        assert_eq!(queue.take(&stuck, 9), None);
        drop(release);
        assert_eq!((10..).find_map(|frame| queue.take(&stuck, frame)), Some(Err(JobPanicked)));
        assert_eq!((10..).find_map(|frame| queue.take(&next, frame)), Some(Ok(())));
    }
}
