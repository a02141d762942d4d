//! Moves bodies without an engine. Where it needs physics or a map, it declares a trait.
//!
//! A [`Navigator`] turns a goal into a velocity, [`LocalAvoidance`] bends that around other characters, and the
//! [`Motor`] carries it out on a body. Lengths are in metres and times in seconds, and +Y is up.

mod avoidance;
mod body;
pub mod burial;
mod follower;
mod footing;
mod intent;
mod link_curve;
mod motor;
mod navigator;
mod path;
mod queries;
mod spawn;
#[cfg(test)]
mod test_world;
mod wall_follower;

pub use avoidance::{LocalAvoidance, Neighbor, NeighborQuery};
pub use body::{AgentBody, ObjectId, UprightCapsule, WorldId};
pub use follower::PathFollower;
pub use footing::{MAX_DROP, STEP_HEIGHT, walk_straight};
pub use intent::MoveIntent;
pub use link_curve::{LinkCurve, LinkShape};
pub use motor::{Contact, KinematicBody, Motor, MotorState, MovableNode, MovementMode};
pub use navigator::{ARRIVAL_DISTANCE, Navigator, OFF_MAP_REACH, TravelStatus};
pub use path::{LinkKind, Path, PathLink};
pub use queries::{MapBorder, NavigationMap, PathResult, RayCaster, RayHit};
pub use spawn::SpawnSeparator;
pub use wall_follower::WallFollower;

/// The highest speed that a setting can have.
pub const MAX_SPEED: f32 = 1000.0;
/// The longest distance that a setting can have.
pub const MAX_DISTANCE: f32 = 100_000.0;
