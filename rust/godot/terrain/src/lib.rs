//! `ProceduralTerrain`, its layers and its elevation maps.

mod chunks;
mod collider;
mod elevation_map;
mod fields;
mod follower;
mod layer;
mod look;
mod mesh;
mod node;
mod outlook;
mod pictures;
mod preset;
pub mod streaming;

pub use elevation_map::KarstElevationMap;
pub use fields::Reader;
pub use follower::{TERRAIN_FOLLOWERS, TerrainFollower};
pub use node::{ProceduralTerrain, TERRAIN_GROUP, register};
pub use outlook::Outlook;
pub use pictures::Pictures;
pub use preset::KarstTerrainPreset;
