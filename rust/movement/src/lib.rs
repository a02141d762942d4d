//! Moves bodies without an engine. Where it needs physics or a map, it declares a trait.
//!
//! A [`Mover`] turns a goal into a velocity that keeps clear of the others in a [`Crowd`], and the [`Motor`] carries
//! that out on a body. Lengths are in metres and times in seconds, and +Y is up.

mod avoidance;
mod body;
pub mod burial;
mod carry;
mod detour;
mod flight;
mod flood;
mod floors;
mod follower;
mod footing;
mod intent;
mod known_way;
mod link_crossing;
mod link_curve;
mod motor;
mod mover;
mod navigator;
mod navmesh_borders;
mod path;
mod queries;
mod recovery;
mod route;
mod settings;
mod spatial;
mod spawn;
mod status;
mod steady_move;
#[cfg(test)]
mod test_world;
mod wall_follower;

pub use avoidance::{Crowd, CrowdBody, ObstacleTracker, is_worth_avoiding};
pub use body::{AgentBody, ObjectId, UprightCapsule, WorldId};
pub use flood::{MapFlood, PathLength, RayFlood};
pub use floors::is_on_floor_of;
pub use follower::PathFollower;
pub use footing::{MAX_DROP, MAX_WADE_DEPTH, STEP_HEIGHT, has_room, probe_border, walk_straight};
pub use intent::MoveIntent;
pub use known_way::KnownWay;
pub use link_crossing::LinkCrossing;
pub use link_curve::{LinkCurve, LinkShape};
pub use motor::{Contact, KinematicBody, Motor, MotorState, MovableNode, MovementMode};
pub use mover::Mover;
pub use navmesh_borders::NavmeshBorders;
pub use path::{LinkKind, Path, PathLink, match_links};
pub use queries::{LateAnswer, MapBorder, NavigationMap, PathResult, RayCaster, RayHit, RouteCheck};
pub use settings::{
    ARRIVAL_DISTANCE, AvoidanceSettings, FlightLimits, MoverSettings, OFF_MAP_REACH, ReplanPolicy,
};
pub use spatial::SpatialHash;
pub use spawn::SpawnSeparator;
pub use status::{MoveFailure, MoverEvents, ReachedLink, TravelStatus};
pub use steady_move::MoveRequest;
pub use wall_follower::WallFollower;

/// The highest speed that a setting can have.
pub const MAX_SPEED: f32 = 1000.0;
/// The longest distance that a setting can have.
pub const MAX_DISTANCE: f32 = 100_000.0;
