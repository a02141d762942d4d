//! What terrains and scatters share: who is looking, the frame's budget, and tiles that come and go as nodes.

mod bodies;
mod budget;
mod scenery;
mod solids;
mod watchers;
mod works;

pub use bodies::ShapeSource;
pub use budget::{Budget, Work};
pub use scenery::{Change, Scenery};
pub use solids::Solids;
pub use watchers::{BODY_GROUP, MAX_VIEWERS, Movers, VIEWER_GROUP, Watchers, note_if_moving};
pub use works::{Maker, Member, Members, Parts, Site, Spot};
