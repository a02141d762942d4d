//! Floors in the manner of The Binding of Isaac: a tree of rooms on a grid, each furnished from a template.

mod furnishing;
mod growth;
mod plan;
mod rules;
mod templates;

pub use self::furnishing::{Dungeon, FurnishSettings, Furnisher, Room, Spawn, SpawnKind, Tile};
pub use self::plan::{Kind, Plan, PlanSettings, PlannedRoom, Planner};
pub use self::rules::{broken_plan_rule, broken_rule};
pub use self::templates::{Pool, Template, Templates};
