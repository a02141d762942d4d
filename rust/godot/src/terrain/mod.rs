mod collider;
mod elevation_map;
mod fields;
mod layer;
mod look;
mod mesh;
mod node;
mod pictures;
mod preset;

pub use elevation_map::KarstElevationMap;
pub use node::{ProceduralTerrain, TERRAIN_GROUP, generation_count};
pub use preset::KarstTerrainPreset;
