//! The rules of an agent that follows paths: when it plans, plans again, arrives and fails.

mod convoy_state;
mod events;
mod grid;
mod replanner;
mod state;

pub use events::AgentEvent;
pub use grid::AgentGrid;
pub use replanner::AgentSettings;
pub use state::NavAgent;
