//! Connects a mover with a grid, and holds the rules of `KarstNavAgent`: when it arrives and fails, and what it tells.

mod convoy_state;
mod events;
mod grid;
mod planner;
mod search_queue;
mod solo;
mod state;
mod travel_map;

pub use events::AgentEvent;
pub use grid::AgentGrid;
pub use planner::GridPlanner;
pub use search_queue::{SearchQueue, SearchRequest, SearchTicket};
pub use solo::agent_settings;
pub use state::NavAgent;
pub use travel_map::{Surroundings, TravelMap};
