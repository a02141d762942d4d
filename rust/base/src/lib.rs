//! What every area of Karst shares: seeds, text and RON reading, limits and background work.

mod background;
mod job;
mod limits;
mod paced_queue;
mod parallel;
mod progress;
mod random;
mod ron_paths;
mod ron_text;
mod sync;
mod text;
mod work_queue;

pub use background::{drop_in_background, queued_work};
pub use job::{Job, JobPanicked};
pub use limits::{SettingError, check_above_zero, check_range};
pub use paced_queue::{PacedQueue, PacedTicket};
pub use parallel::{for_each_parallel, in_pool, limit_pool, usable_threads};
pub use progress::{Cancelled, Progress};
pub use random::{Stream, derive_seed, mix, unmix};
pub use ron_paths::{follow_moves, named_files, resolve_path};
pub use ron_text::{RonText, Unparsed, write_ron};
pub use sync::lock;
pub use text::{TextError, decode_text};
pub use work_queue::WorkQueue;

/// Cancels all background work and waits for every thread. Call it before the library unloads.
pub fn shut_down() {
    job::cancel_and_join_all();
    background::shut_down();
    parallel::shut_down();
}
