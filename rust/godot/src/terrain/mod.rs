mod chunks;
mod collider;
mod elevation_map;
mod fields;
mod layer;
mod look;
mod mesh;
mod node;
mod outlook;
mod pictures;
mod preset;

pub use elevation_map::KarstElevationMap;
pub use fields::Reader;
pub use node::{ProceduralTerrain, TERRAIN_GROUP, generation_count};
pub use outlook::Outlook;
pub use pictures::Pictures;
pub use preset::KarstTerrainPreset;
