//! The colliders that a grid is baked from, in frame space.

mod bounds;
mod buckets;
mod convex;
mod floor_probe;
mod footing;
mod group;
mod height_field;
mod mesh;
mod part;
mod patch;
mod scene;
mod shape;

pub(crate) use bounds::Bounds;
pub(crate) use convex::{Convex, separation};
pub(crate) use floor_probe::FloorHit;
pub(crate) use footing::FootingField;
pub use footing::{FootingSample, FootingSettings};
pub(crate) use group::ColliderGroup;
pub(crate) use height_field::HeightField;
pub(crate) use mesh::nudged;
pub(crate) use part::{ColliderPart, winding_change};
pub use patch::GeometryPatch;
pub(crate) use patch::merge_overlapping;
pub(crate) use scene::ColliderScene;
pub use scene::{ObstacleId, ProviderId, StaticGeometry};
pub use shape::{Collider, Shape};
