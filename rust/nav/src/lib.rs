//! Paths through 3D space without an engine: a voxel octree, voxelising, searches and smoothing.

pub mod agent;
mod capacity;
mod cell_line;
mod clusters;
mod components;
mod dynamic;
mod faces;
pub mod far;
mod floors;
mod frame;
mod geometry;
mod grid;
mod guide;
mod links;
mod map_file;
mod moves;
pub mod navmesh;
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

pub use dynamic::{CellEdit, DynamicVolume, EditError, ScrollStep, TrackedScene, UpdateOutcome, WorkerError};
pub use faces::{Face, surface_faces};
pub use frame::{GridFrame, MAX_SIDE};
pub use geometry::{
    Collider, FootingSample, FootingSettings, GeometryPatch, ObstacleId, ProviderId, Shape, StaticGeometry,
};
pub use grid::SearchGrid;
pub use guide::{CoarseGrid, Guide};
pub use links::{JumpSettings, LinkEndError, PlacedLink, curve_of};
pub use map_file::read_map;
pub use octree::Octree;
pub use route::{PathStatus, QueryError, QueryResult, QueryStatus, Route};
pub use search::{Algorithm, Heuristic, Planner, PlannerTuning, SearchSettings, Searcher};
pub use volume::{
    BakeFileError, BakeSettings, ChangedBox, Continuation, FlowFields, GridFlood, LocalChange, NavQuery,
    NavVolume, Obstacles, PatchError, QuerySnapshot, SavedBake, SceneColliders, WorldBox,
};
pub use voxelise::BakeError;
pub use walkable::WalkSettings;
pub use weights::{CellWeights, CostVolume};
