//! Terrain without an engine: noise, layers, elevation files, erosion, and the mesh data made from them.

pub mod elevation;
mod erosion;
pub mod fields;
mod heightfield;
pub mod layers;
mod math;
mod noise;
pub mod plants;
mod preset;
mod raster;
mod settings;
mod surface;
mod terrain;
mod world;

pub use erosion::ErosionMaps;
pub use heightfield::{CollisionTile, Heightfield, SurfacePoint};
pub use noise::{Fractal, NoiseKind};
pub use preset::{Palette, Preset, PresetTerrain};
pub use raster::Raster;
pub use settings::TerrainSettings;
pub use surface::{ByteBuffer, Surface};
pub use terrain::{Generated, Terrain};
pub use world::World;
