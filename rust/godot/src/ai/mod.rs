#[macro_use]
mod shared;

mod actions;
mod behavior_player;
mod blackboard;
mod collector;
mod crowd;
mod figure;
mod frame;
mod member;
mod motion;
mod perception;
mod placeholder;
mod placing;
#[cfg(feature = "editor")]
mod probe;
mod reports;
mod route;
mod schedule;
mod sight_log;
mod steering;
mod stimulus;
mod tree;
pub mod values;
mod world;
mod zone;

pub use crowd::register_settings;
pub use motion::{Gait, drive};
#[cfg(feature = "editor")]
pub use probe::{register_probe, unregister_probe};
pub use tree::KarstBehaviorTree;

use crate::watched;
pub use member::Member;
pub use placing::teleport;
