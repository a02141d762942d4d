//! Land that is computed in tiles, and the cache that keeps them.

mod cache;
mod lattice;

pub use cache::{TileCache, TileKey};
pub use lattice::Lattice;
