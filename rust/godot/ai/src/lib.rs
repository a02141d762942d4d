//! `DebtCollectorAI`, and the other classes that sense, think and steer.
//!
//! Each layer uses only those before it: `character` and `crowd` are data, `systems` works on that data, and the
//! node classes declare properties and pass calls on to the systems.

#[macro_use]
mod shared;

mod behavior_player;
mod blackboard;
mod character;
mod clock;
mod collector;
mod crowd;
mod debugger_feed;
mod perception;
mod route;
mod scene_index;
mod schedule;
mod slot;
mod slot_table;
mod smart_object;
mod steering;
mod stimulus;
mod systems;
mod tags;
mod tree;
pub mod values;
mod zone;

pub use debugger_feed::DebuggerFeed;
pub use tree::KarstBehaviorTree;

pub fn register() {
    systems::ticker::RAY_BUDGET.register();
    karst_scene::origin::SHIFT_CHARACTER.get_or_init(|| systems::handle::shift_origin);
    karst_scene::far_grounds::PREPARE_NEW_CHARACTERS.get_or_init(|| systems::far_travel::prepare_newcomers);
}
