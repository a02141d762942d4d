//! Keeps a volume in step with a world that changes: obstacles, edits, rebakes and a box that follows a target.

mod backlog;
mod scroll_job;
mod tracked_scene;
mod volume;

pub use scroll_job::{ScrollError, ScrollStep};
pub use tracked_scene::TrackedScene;
pub use volume::{CellEdit, DynamicVolume, EditError};
