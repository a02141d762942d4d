//! The main thread's time for streaming in one frame.

use std::cell::Cell;
use std::time::{Duration, Instant};

use godot::classes::Engine;
use godot::prelude::*;

/// In the order of a frame.
#[derive(Clone, Copy)]
pub enum Work {
    Ground,
    Chunks,
    Obstacles,
    Stand,
}

/// How full the frame's budget may get with each work, so that none starves those after it. The rest is for a step
/// that takes longer than those before it.
const SHARES: [f64; 4] = [0.55, 0.65, 0.72, 0.8];
/// For colliders that are behind. What is seen can wait, but a missing collider stalls a frame.
const CATCHING_UP: f64 = 0.9;

#[derive(Default)]
pub struct Budget {
    pub limit: Cell<Duration>,
    frame: Cell<u64>,
    spent: Cell<Duration>,
    spent_before: Cell<Duration>,
    has_stepped: Cell<bool>,
    /// Of each work, lately.
    longest_steps: [Cell<Duration>; 4],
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
    pub fn steps(&self, work: Work, is_behind: bool, mut step: impl FnMut() -> bool) {
        self.turn_page();
        let (longest, limit) = (&self.longest_steps[work as usize], self.limit.get());
        longest.set(longest.get().mul_f64(0.9));
        let share = if is_behind { CATCHING_UP } else { SHARES[work as usize] };
        while !self.has_stepped.get() || self.spent.get() + longest.get() < limit.mul_f64(share) {
            let before = self.spent.get();
            if !self.spend(&mut step) {
                return;
            }
            longest.set(longest.get().max(self.spent.get().saturating_sub(before).min(limit / 2)));
            self.has_stepped.set(true);
        }
    }
}
