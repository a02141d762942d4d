//! `ProceduralTerrain`, its layers and its elevation maps.
//!
//! The node in `node` holds the properties and a set of parts, and decides in which order those run. Each part owns
//! its state, and none of them knows the node's class.

mod biome;
mod body_shapes;
mod brush;
mod chunks;
mod collision;
mod collision_shapes;
mod data;
mod disk_cache;
mod edits;
mod elevation_map;
mod export;
mod footing;
mod footprint;
mod functions;
mod generation;
mod geography;
mod grid_colliders;
mod height_request;
mod height_source;
mod layer;
mod look;
mod mask;
mod mask_shape;
mod mesh;
mod mesher;
mod navmesh;
mod node;
mod part;
mod pictures;
mod preset;
mod preset_nodes;
mod preview;
mod problems;
mod properties;
mod road;
mod settings;
mod stamp;
mod stamp_roster;
pub mod streaming;
mod surface;
mod view;
mod water;
mod whole_mesh;

pub use elevation_map::KarstElevationMap;
pub use functions::release_all as release_layer_scripts;
pub use mask::KarstMask;
pub use node::{
    ProceduralTerrain, TERRAIN_FOLLOWERS, TERRAIN_GROUP, TerrainFollower, register, register_monitors,
};
pub use pictures::Pictures;
pub use preset::KarstTerrainPreset;
pub use properties::PropertyReader;
pub use view::TerrainView;
