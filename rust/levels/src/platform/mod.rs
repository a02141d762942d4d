//! Levels in the manner of Spelunky: rooms along a path downward, and a solver that proves that each can be finished.

mod arcs;
pub mod atlas;
mod collision;
mod flight;
mod generator;
mod level;
mod path;
mod reachability;
mod route;
mod rules;
mod solver;
mod spawns;
mod templates;

pub use self::collision::{CollisionMap, Surface};
pub use self::flight::Moves;
pub use self::generator::Generator;
pub use self::level::{Level, Room, Settings, Spawn, Tile};
pub use self::route::{Action, Route, Step, feet_in};
pub use self::rules::{broken_route_rule, broken_rule};
pub use self::solver::Solver;
pub use self::spawns::{Group, SpawnRule, Surroundings};
pub use self::templates::{Role, Template, Templates};
