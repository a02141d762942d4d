mod agent;
mod bake_data;
mod colliders;
mod cost_volume;
mod grid;
mod obstacle;
mod overlay;
mod path;
mod request;

pub use colliders::shape_bounds;
pub use colliders::{LaterColliders, read_shape};
pub use grid::NavGrid3D;
