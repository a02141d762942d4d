//! `DebtCollectorAI`, and the other classes that sense, think and steer.

#[macro_use]
mod shared;

mod actions;
mod behavior_player;
mod blackboard;
mod collector;
mod crowd;
mod member;
mod perception;
mod placeholder;
mod placing;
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

pub use probe::{register_probe, unregister_probe};
pub use tree::KarstBehaviorTree;

pub fn register() {
    crowd::register_settings();
    karst_scene::origin::SHIFT_CHARACTER.get_or_init(|| member::Member::shift_origin);
}
