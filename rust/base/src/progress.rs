//! Progress and cancellation of long work.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the work was cancelled")]
pub struct Cancelled;

/// The state that a piece of work shares with whoever waits for it.
#[derive(Debug, Default)]
pub struct Progress {
    cancelled: Arc<AtomicBool>,
    done: AtomicU64,
    total: AtomicU64,
}

impl Progress {
    /// Announces how many units the work has.
    pub fn set_total(&self, units: u64) {
        self.total.store(units, Relaxed);
    }

    /// Counts finished units, and tells the worker whether to go on.
    pub fn advance(&self, units: u64) -> Result<(), Cancelled> {
        self.done.fetch_add(units, Relaxed);
        self.check()
    }

    /// Like [`Self::advance`], for work that keeps its own count of finished units.
    pub fn set_done(&self, units: u64) -> Result<(), Cancelled> {
        self.done.store(units, Relaxed);
        self.check()
    }

    #[inline]
    pub fn check(&self) -> Result<(), Cancelled> {
        if self.cancelled.load(Relaxed) { Err(Cancelled) } else { Ok(()) }
    }

    /// Returns a `Progress` for part of the work. It is cancelled along with this one, but its units do not
    /// count.
    pub fn uncounted(&self) -> Self {
        Self { cancelled: Arc::clone(&self.cancelled), ..Self::default() }
    }

    pub fn done(&self) -> u64 {
        self.done.load(Relaxed)
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// The finished share of the work, from 0 to 1.
    pub fn ratio(&self) -> f64 {
        (self.done.load(Relaxed) as f64 / self.total.load(Relaxed).max(1) as f64).min(1.0)
    }
}
