//! The main thread's time for streaming in one frame.

use std::cell::Cell;
use std::time::{Duration, Instant};

use godot::classes::Engine;
use godot::prelude::*;
use karst_scene::monitors::{self, Area};

use super::free_queue::FreeQueue;

/// The tasks are listed in the order in which a frame does them.
#[derive(Clone, Copy)]
pub enum StreamingTask {
    TerrainColliders,
    Chunks,
    Pages,
    ScatterColliders,
    ScatterInstances,
    FreeQueue,
}

/// How full the frame's budget may get with each task, so that none starves those after it. The rest is for a step
/// that takes longer than those before it.
const SHARES: [f64; 6] = [0.55, 0.65, 0.7, 0.72, 0.8, 0.6];
/// Colliders that are behind get this share. What is seen can wait, but a missing collider stalls a frame.
const CATCHING_UP: f64 = 0.9;

#[derive(Default)]
pub struct FrameBudget {
    limit: Cell<Duration>,
    frame: Cell<u64>,
    spent: Cell<Duration>,
    spent_before: Cell<Duration>,
    has_stepped: Cell<bool>,
    /// Each task's longest step of late.
    longest_steps: [Cell<Duration>; SHARES.len()],
    pub free_queue: FreeQueue,
}

impl FrameBudget {
    fn begin_frame_if_new(&self) {
        let now = Engine::singleton().get_process_frames();
        let before = self.frame.replace(now);
        if before != now {
            self.spent_before.set(self.spent.take() * u32::from(before + 1 == now));
            self.has_stepped.set(false);
        }
    }

    pub fn set_limit(&self, milliseconds: f64) {
        let milliseconds = if milliseconds >= 0.0 { milliseconds.min(1000.0) } else { 0.0 };
        self.limit.set(Duration::from_secs_f64(milliseconds / 1000.0));
    }

    pub fn last_frame(&self) -> Duration {
        self.begin_frame_if_new();
        self.spent_before.get()
    }

    /// Runs and counts work that cannot wait.
    pub fn spend<T>(&self, work: impl FnOnce() -> T) -> T {
        self.begin_frame_if_new();
        let start = Instant::now();
        let result = work();
        let took = start.elapsed();
        self.spent.set(self.spent.get() + took);
        monitors::add_time(Area::Terrain, took);
        result
    }

    /// Repeats `step` while it says that it did something, and another would fit. Every frame has room for one.
    pub fn steps(&self, task: StreamingTask, is_behind: bool, mut step: impl FnMut() -> bool) {
        self.begin_frame_if_new();
        let longest = &self.longest_steps[task as usize];
        let limit = self.limit.get();
        longest.set(longest.get().mul_f64(0.9));
        let share = if is_behind { CATCHING_UP } else { SHARES[task as usize] };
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
