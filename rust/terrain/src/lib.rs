//! Terrain without an engine: noise, layers, elevation files, erosion, and the mesh data made from them.

mod caves;
pub mod chunks;
pub mod elevation;
mod erosion;
pub mod fields;
mod heightfield;
mod landscape;
pub mod layers;
pub mod learned;
mod math;
mod noise;
pub mod plants;
mod preset;
mod raster;
mod scatter;
mod settings;
mod surface;
mod terrain;
mod tiles;
mod world;

pub use caves::{Carved, CaveSettings, CaveVertex};
pub use erosion::ErosionMaps;
pub use heightfield::{CollisionTile, Heightfield, SurfacePoint};
pub use landscape::{Landscape, MAX_CAVE_COLUMNS, Piece};
pub use noise::{Fractal, NoiseKind};
pub use preset::{Palette, Preset, PresetTerrain};
pub use raster::Raster;
pub use scatter::{ScatterMask, ScatterSettings, Strewn};
pub use settings::TerrainSettings;
pub use surface::{ByteBuffer, Surface};
pub use terrain::Terrain;
pub use world::World;
