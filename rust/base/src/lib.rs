//! What every area of Karst shares: seeds, text and RON reading, limits and background work.

mod job;
mod lane;
mod limits;
mod parallel;
mod random;
mod ron_paths;
mod ron_text;
mod text;

pub use job::{Cancelled, Job, JobPanicked, Progress};
pub use lane::Lane;
pub use limits::{SettingError, check_above_zero, check_range};
pub use parallel::{for_each_parallel, in_pool, limit_pool};
pub use random::{Stream, derive_seed, mix};
pub use ron_paths::{follow_moves, named_files, resolve_path};
pub use ron_text::{RonText, Unparsed, write_ron};
pub use text::{TextError, decode_text};

/// Cancels all background work and waits for every thread. Call it before the library unloads.
pub fn shut_down() {
    job::cancel_and_join_all();
    parallel::join_pool();
}

/// Locks past a poisoning: the data behind our locks is valid after any panic.
pub fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
