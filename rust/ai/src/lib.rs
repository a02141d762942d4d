//! Characters without an engine: behaviour trees, senses, steering and the debt collector's rules.

mod annoyance;
mod blackboard;
mod character;
mod event;
mod patrol;
mod senses;
mod spatial;
pub mod steering;
mod tree;
mod turns;
mod world;

pub use annoyance::{Annoyance, Temper};
pub use blackboard::{Blackboard, BlackboardError, Key, Kind, Value};
pub use character::{
    Character, CharacterSettings, Mood, NodeName, Placement, SavedState, ScheduleEntry, Situation,
};
pub use event::Event;
pub use karst_movement::{
    AgentBody, MAX_DISTANCE, MoveIntent, ObjectId, PathResult, STEP_HEIGHT, UprightCapsule, WorldId,
};
pub use patrol::{PatrolOrder, Stop};
pub use senses::{
    Alarm, Attitude, Band, Contact, Fellow, Meter, Noise, Perception, Presence, Roster, Sense, SenseSettings,
    Sighting, Stage, Tag, Traits, Verdict, Zone,
};
pub use tree::{
    Action, ActionKind, Argument, DEFAULT_TREE, Ending, Hook, Outcome, State, Trace, Tree, draft,
};
pub use turns::Turns;
pub use world::{Occluder, World};
