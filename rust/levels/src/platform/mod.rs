//! Levels in the manner of Spelunky: rooms along a path downward, and a solver that proves that each can be finished.

mod arcs;
mod flight;
mod generator;
mod level;
mod path;
mod route;
mod rules;
mod solver;
mod spawns;
mod templates;
mod terrain;

pub use self::flight::Moves;
pub use self::generator::Generator;
pub use self::level::{Level, Room, Settings, Tile};
pub use self::route::{Action, Route, Step, feet_in};
pub use self::rules::{broken_route_rule, broken_rule};
pub use self::solver::Solver;
pub use self::spawns::{Group, Spawn, SpawnRule, Surroundings};
pub use self::templates::{Role, Template, Templates};
pub use self::terrain::{Surface, Terrain};
