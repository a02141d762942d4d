//! The main thread's time for streaming in one frame.

use std::cell::Cell;
use std::time::{Duration, Instant};

use godot::classes::Engine;
use godot::prelude::*;

/// The rest is for a step that takes longer than those before it.
const PLANNED_SHARE: f64 = 0.7;

#[derive(Default)]
pub struct Budget {
    pub limit: Cell<Duration>,
    frame: Cell<u64>,
    spent: Cell<Duration>,
    spent_before: Cell<Duration>,
    has_stepped: Cell<bool>,
    /// What a step takes at most, lately.
    step: Cell<Duration>,
}

impl Budget {
    fn turn_page(&self) {
        let now = Engine::singleton().get_process_frames();
        let before = self.frame.replace(now);
        if before != now {
            self.spent_before.set(self.spent.take() * u32::from(before + 1 == now));
            self.has_stepped.set(false);
        }
    }

    pub fn last_frame(&self) -> Duration {
        self.turn_page();
        self.spent_before.get()
    }

    /// For work that cannot wait.
    pub fn spend<T>(&self, work: impl FnOnce() -> T) -> T {
        self.turn_page();
        let (start, result) = (Instant::now(), work());
        self.spent.set(self.spent.get() + start.elapsed());
        result
    }

    /// Repeats `step` while it says that it did something, and another would fit. Every frame has room for one.
    pub fn steps(&self, mut step: impl FnMut() -> bool) {
        self.turn_page();
        while !self.has_stepped.get()
            || self.spent.get() + self.step.get() < self.limit.get().mul_f64(PLANNED_SHARE)
        {
            let before = self.spent.get();
            if !self.spend(&mut step) {
                return;
            }
            let took = self.spent.get().saturating_sub(before).min(self.limit.get() / 2);
            self.step.set(took.max(self.step.get().mul_f64(0.95)));
            self.has_stepped.set(true);
        }
    }
}
