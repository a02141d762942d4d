mod chunks;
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
pub use fields::Reader;
pub use node::{Outlook, ProceduralTerrain, TERRAIN_GROUP, generation_count};
pub use pictures::Pictures;
pub use preset::KarstTerrainPreset;
