//! An object's one background job, polled once a frame.

use godot::global::Error;
use godot::obj::WithBaseField;
use godot::prelude::*;
use karst_base::{Job, Progress};

use crate::last_error::Failure;
use crate::objects::{emit, set_ticking};

/// Each owner has a method of this name that calls [`poll`].
const POLL_METHOD: &str = "_poll_job";

enum JobEvent<T> {
    Nothing,
    Progressed(f64),
    Ended(Result<T, Failure>),
}

/// Dropping or replacing the job cancels it.
pub struct Background<T> {
    job: Option<Job<Result<T, Failure>>>,
    reported: f64,
}

impl<T> Default for Background<T> {
    fn default() -> Self {
        Self { job: None, reported: 0.0 }
    }
}

impl<T: Send + 'static> Background<T> {
    pub fn start(
        &mut self,
        owner: &Gd<Object>,
        work: impl FnOnce(&Progress) -> Result<T, Failure> + Send + 'static,
    ) {
        *self = Self { job: Some(Job::start(work)), reported: 0.0 };
        set_polling(owner, true);
    }

    pub fn cancel(&mut self) {
        self.job = None;
    }

    pub fn is_running(&self) -> bool {
        self.job.is_some()
    }

    pub fn ratio(&self) -> f64 {
        self.job.as_ref().map_or(0.0, Job::ratio)
    }

    fn next_event(&mut self, owner: &Gd<Object>) -> JobEvent<T> {
        let Some(job) = &self.job else {
            set_polling(owner, false);
            return JobEvent::Nothing;
        };
        if let Some(result) = job.poll() {
            self.job = None;
            return JobEvent::Ended(result.unwrap_or_else(|cause| Err(Failure::new(Error::ERR_BUG, cause))));
        }
        let ratio = job.ratio();
        if std::mem::replace(&mut self.reported, ratio) < ratio {
            JobEvent::Progressed(ratio)
        } else {
            JobEvent::Nothing
        }
    }
}

/// Emits the job's progress as `signal`. Returns its result once it has ended, if the owner is still alive.
pub fn poll<O, T>(
    owner: &Gd<O>,
    signal: &str,
    job: fn(&mut O) -> &mut Background<T>,
) -> Option<Result<T, Failure>>
where
    O: Inherits<Object> + WithBaseField,
    T: Send + 'static,
{
    let node = owner.clone().upcast();
    let event = job(&mut owner.clone().bind_mut()).next_event(&node);
    match event {
        JobEvent::Nothing => None,
        JobEvent::Progressed(ratio) => {
            emit(owner, signal, vslice![ratio]);
            None
        }
        JobEvent::Ended(result) => (result.is_err() || emit(owner, signal, vslice![1.0])).then_some(result),
    }
}

/// Polling uses the tree's signal, which also comes while the node is paused or outside the tree.
fn set_polling(owner: &Gd<Object>, wanted: bool) {
    set_ticking(owner, "process_frame", POLL_METHOD, wanted);
}
