//! Paths through 3D space without an engine: a voxel octree, voxelising, searches and smoothing.

mod components;
mod faces;
mod frame;
mod geometry;
mod grid;
mod guide;
mod map_file;
mod octree;
mod route;
mod search;
mod sight_line;
mod snap;
pub mod team;
mod volume;
mod voxelise;
mod walkable;
mod weights;

pub use faces::{Face, surface_faces};
pub use frame::{Frame, MAX_SIDE};
pub use geometry::{Collider, ObstacleId, Shape};
pub use grid::Grid;
pub use guide::{Coarse, Guide};
pub use map_file::read_map;
pub use octree::Octree;
pub use route::{Route, Status};
pub use search::{Algorithm, Heuristic, Planner, Searcher};
pub use volume::{Agent, BakeFileError, BakeSettings, Change, Colliders, Onward, SavedBake, Volume};
pub use voxelise::BakeError;
pub use walkable::Walking;
pub use weights::{CostVolume, Weights};
