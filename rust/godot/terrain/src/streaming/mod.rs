//! What terrains and scatters share: their viewers, the frame's budget, and tiles that come and go as nodes.

mod bodies;
mod budget;
mod builder;
mod colliders;
mod free_queue;
mod viewers;
mod visible;

pub use bodies::ShapeSource;
pub use budget::{FrameBudget, StreamingTask};
pub use builder::{PartTarget, TileFactory, TileHolder, TileNode, TileNodes, TileSource};
pub use colliders::{ColliderSource, ColliderTiles};
pub use free_queue::FreeQueue;
pub use viewers::{
    MAX_VIEWERS, MOVING_GROUP, TrackedBodies, VIEWER_GROUP, ViewerTracker, note_if_moving, track_all_bodies,
};
pub use visible::{TileEvent, VisibleTiles};
