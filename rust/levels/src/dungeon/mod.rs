//! Dungeons in the manner of The Binding of Isaac: a tree of rooms on a grid, each filled from a template.

mod exploration;
mod generator;
mod growth;
mod level;
mod plan;
mod planner;
mod rules;
mod templates;

pub use self::exploration::{Exploration, Visibility};
pub use self::generator::{ContentSettings, Generator};
pub use self::level::{Dungeon, Room, Spawn, SpawnKind, Tile};
pub use self::plan::{FloorPlan, PlanSettings, PlannedRoom, RoomKind};
pub use self::planner::FloorPlanner;
pub use self::rules::{broken_plan_rule, broken_rule};
pub use self::templates::{Pool, Template, Templates};
