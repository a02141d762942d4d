//! The agents that avoid each other on one grid.

use godot::prelude::*;
use karst_nav::team::ConvoyCoordinator;

#[derive(Default)]
pub struct ConvoyRoster {
    /// The agents are in the order in which they joined, so that plans do not depend on their ids.
    pub agents: Vec<InstanceId>,
    pub coordinator: ConvoyCoordinator,
}
