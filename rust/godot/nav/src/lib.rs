//! `NavGrid3D`, `KarstNavAgent`, and the nodes that change a grid.

mod agent;
mod bake_data;
mod colliders;
mod convoy;
mod cost_volume;
mod grid;
mod link_overlay;
mod links;
pub mod maps;
mod model;
mod obstacle;
mod overlay;
mod path;
mod request;

pub use grid::NavGrid3D;
pub use grid::register_monitors;
pub use links::reached_link_details;
