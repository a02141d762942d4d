//! Keeps a volume in step with a world that changes: obstacles, edits, rebakes and a box that follows a target.

mod backlog;
mod scroll_job;
mod tracked_scene;
mod update_job;
mod volume;

pub use scroll_job::{ScrollStep, WorkerError};
pub use tracked_scene::TrackedScene;
pub use update_job::UpdateOutcome;
pub use volume::{CellEdit, DynamicVolume, EditError};
