//! The engine's side of the maps that characters and agents travel on.

mod grid_handle;
mod navmesh;
mod navmesh_path;

pub use grid_handle::GridHandle;
pub use navmesh::{Navmesh, NavmeshFallback};
