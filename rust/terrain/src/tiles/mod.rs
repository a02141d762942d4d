//! Land that is worked out piece by piece, and the pieces that are kept.

mod cache;
mod lattice;

pub use cache::Cache;
pub use lattice::Lattice;
