//! The engine's side of the maps that characters and agents travel on.

mod grid_handle;
mod link_details;
mod navmesh;
mod navmesh_path;

pub use grid_handle::GridHandle;
pub use link_details::link_details;
pub use navmesh::{Navmesh, NavmeshFallback};
