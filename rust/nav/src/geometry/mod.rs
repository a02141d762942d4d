//! The colliders that a grid is baked from, in frame space.

mod bounds;
mod convex;
mod floor_probe;
mod height_field;
mod mesh;
mod part;
mod scene;
mod shape;

pub(crate) use bounds::Bounds;
pub(crate) use convex::{Convex, separation};
pub(crate) use floor_probe::FloorHit;
pub(crate) use mesh::nudged;
pub(crate) use part::{ColliderPart, winding_change};
pub use scene::ObstacleId;
pub(crate) use scene::{ColliderGroup, ColliderScene};
pub use shape::{Collider, Shape};
