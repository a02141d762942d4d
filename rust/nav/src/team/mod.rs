//! Timed paths for many agents, of whom no two share a cell, swap places or cross in one step.

mod assignment;
mod best_first;
mod convoy;
mod coordinator;
mod distances;
mod graph;
mod known_map;
mod lacam;
mod lns;
mod local_repair;
mod observation;
mod partial_sight;
mod pibt;
mod plan;
mod policy;
mod problem;
mod request;
mod reservations;
mod settings;
mod stepping;
mod task;
mod training;
mod windowed;

pub use convoy::{ConvoyMember, MoveOrder};
pub use coordinator::{ConvoyAgent, ConvoyCoordinator, ConvoyGrid, GridVersion, PlanView};
pub use plan::plan_team;
pub use policy::Policy;
pub use request::{TeamPlanRequest, TeamRoutes};
pub use settings::{TeamAlgorithm, TeamSettings};
pub use task::{MAX_AGENTS, TeamError, TeamPlan, TeamTask};
pub use training::{TrainingStep, record_episode};
